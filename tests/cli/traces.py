# SPDX-License-Identifier: GPL-2.0-or-later
"""Generates traces, laid out as xentrace writes them."""
import struct

RUNNING, RUNNABLE, BLOCKED = range(3)
IDLE = 0x7fff
SVM_CPUID, SVM_HLT, VMX_CPUID, VMX_EPT = 0x72, 0x78, 10, 48


def record(event, time, *words):
    return struct.pack(f"<IQ{len(words)}I", 1 << 31 | len(words) << 28 | event, time, *words)


def state(time, domid, vcpu, old, new):
    return record(0x21001 | old << 8 | new << 4, time, domid << 16 | vcpu)


def arrive(time, domid, vcpu=0):
    return state(time, domid, vcpu, RUNNABLE, RUNNING)


def depart(time, domid, vcpu=0):
    return state(time, domid, vcpu, RUNNING, BLOCKED)


def leave(time, reason):
    return record(0x81102, time, reason, 0x81000000, 0xffffffff)


def enter(time):
    return record(0x81001, time)


def exits_of(reason, *microseconds, start=1000):
    return b"".join(leave(start + 10**6 * i, reason) + enter(start + 10**6 * i + round(1000 * length))
                    for i, length in enumerate(microseconds))


def window(cpu, *records):
    return struct.pack("<III", 0x2001f003, cpu, len(b"".join(records))) + b"".join(records)
