# SPDX-License-Identifier: GPL-2.0-or-later
"""For each fuzz target, a function that yields sound inputs.  It gets a directory to work in."""
import json
import os
import struct
import subprocess

import contention
import dwarf
import perf_data as perf
import programs
import stacks
from fixtures import compile_c, make_elf, make_module, map_text
from kallsyms import ARM64_LAYOUTS, LAYOUTS, make_arm64_image, make_stripped, make_vmlinuz, make_zboot
from support import Session, run
from traces import SVM_CPUID, arrive, depart, exits_of, record, window

MAGIC = b"\xc7XPC"


def json_lines():
    """One of each run of equal samples."""
    for host in (stacks.small_host(), stacks.hostile_host(), contention.crowded_host()):
        lines = [item for line in host for item in (line if isinstance(line, list) else [line])]
        distinct = {json.dumps({**line, "time_ns": 0}): line for line in lines}
        yield "".join(json.dumps(line) + "\n" for line in distinct.values())


def imported(directory):
    """The file, and its records by kind of chunk."""
    for number, lines in enumerate(json_lines()):
        made = Session(directory, str(number))
        made.run("import", "-", input=lines)
        data, offset, records = made.path.read_bytes(), 16, {1: b"", 2: b""}
        while offset < len(data):
            kind, _, _, size = struct.unpack_from("<4I", data, offset + 4)
            offset += 28 + size
            records[kind] += subprocess.check_output(["zstd", "-dc"], input=data[offset - size:offset])
        yield data, records


def session(directory):
    for data, records in imported(directory):
        yield from (data, records[2] + MAGIC + records[1])


def text(directory):
    yield from (b"i" + lines.encode() for lines in json_lines())
    yield b"ecycles:u,CPU_CLK_UNHALTED:100000:0:1:1\ncpu/event=0x1c0,umask=3,inv,period=9000/\nr01c2"
    yield b"eskl::br_misp_retired.near_call:7000"
    yield b"pimage:*.so,a\\,b\ncpu:1,2\n{\nsession:a\n}\n{\nevent:x\ntid:all\n}"
    yield b"sSESSION_DIR=/a\nCHOSEN_EVENTS_0=cycles:9000\nNR_CHOSEN=1\nSEPARATE_CPU=1\nCALLGRAPH=5\n"
    yield from (b"q2026-03-01 14:30", b"q2h ago", b"q1.5GiB")


def symbol_file(directory):
    yield map_text().encode() + b"ffffffffc0001000 t poll\t[m1]\n"
    yield make_elf(directory / "elf").read_bytes()
    yield make_module(directory / "module").read_bytes()
    yield compile_c(directory / "program", "int f(int (*g)(int), int n) { return g(n) + g(n + 1); }",
                    "-shared", "-fpic", "-g0").read_bytes()
    for flags in (["-r"], ["-r", "-gz"], ["-shared", "-Wl,-n"], ["-r", "-gsplit-dwarf"]):
        yield compile_c(directory / "lines", dwarf.HEADER + "int f(int *p) { return blend(p, *p); }",
                        *flags).read_bytes()
    for layout in LAYOUTS.values():
        make_stripped(directory / "kernel", layout, 30)
        yield (directory / "kernel").read_bytes()
    yield make_vmlinuz((directory / "kernel").read_bytes(), "gzip")
    for layout in ARM64_LAYOUTS.values():
        image, _ = make_arm64_image(layout, 30)
        yield image
    yield make_zboot(image, "gzip")


def guest_memory(directory):
    for page in range(6):
        yield struct.pack("<BHBQ", page, 8, 8, 0xffffffff83200008)


def side_band(directory):
    def part(kind, body):
        return struct.pack("<HHI", kind, 8 + len(body), 0) + body

    sp = 0x7ffc00001000
    sample = (bytes(48) + part(1, struct.pack("<II", 7, 7)) + part(2, struct.pack("<Q", 1 << 63)) +
              part(3, struct.pack("<3Q", stacks.BIAS + 0x1008, sp, sp + 16)) +
              part(4, struct.pack("<5Q", sp, 0, 0, sp + 32, stacks.BIAS + 0x1048)))
    rules, progress = bytes([19, 6, 2, 0, 0, 3, 16, 0]), bytes([20, 2, 100, 1])
    for _, records in imported(directory):
        yield struct.pack("<H", len(sample)) + sample + records[2] + rules + progress


def inspection(directory):
    """The kind of VMAs, the evicted pages, and changes to the leader's name and a file's offset."""
    programs.build(directory, "-fcf-protection", "-Wl,-z,ibtplt,-z,noseparate-code")
    programs.add_mini_debug_info(directory)
    (directory / "table").write_bytes(programs.small_go_table())
    run("objcopy", f"--add-section=.gopclntab={directory}/table", directory / "job")
    changes = struct.pack("<HQ", 12, 0x61) * 5 + struct.pack("<HQ", 512 + 36, 1)
    for name in ("job", "full"):
        for has_list, evicted in ((0, 0), (1, 0), (0, 0b1100)):
            yield struct.pack("<BQB", has_list, evicted, 6) + changes + (directory / name).read_bytes()


def perf_data(directory):
    text = 0xffffffff81000000
    for order in "<>":
        made = perf.kvm_host(text, order=order)
        made.records = [record for i, record in enumerate(made.records) if i < 8 or i % 90 == 0]
        made.fork(51, 50)
        made.kernel(text, machine=100)
        made.map(51, 0x400000, 0x1000, 0, "/usr/bin/absent")
        made.map(100, 0x400000, 0x1000, 0, "//anon")
        made.map(perf.HOST, text + (1 << 30), 0x1000, 0, "[kvm]", perf.KERNEL)
        made.build_id("/usr/bin/absent", "11" * 20)
        made.add(perf.LOST, 0, made.pack("QQ", 1, 5))
        made.add(perf.KSYMBOL, 0, made.pack("QIHH", text - 64, 64, 1, 0) + perf.padded("bpf_prog"))
        made.add(perf.CGROUP, 0, made.pack("Q", 9) + perf.padded("/machine-qemu-3-mail.scope"))
        for pid, tid in ((51, 51), (100, 103)):
            chain = (perf.IN_KERNEL, text, text + (1 << 30) + 9, perf.IN_USER, 0x400010, 0x400020)
            made.samples(1, perf.KERNEL, text, pid, tid, chain, cgroup=9)
        yield from (made.file(), made.pipe(), made.file(True))

    for events in ("{cpu-clock,page-faults}:S", "page-faults,task-clock"):
        run("perf", "record", "--no-bpf-event", "-B", "--synth=no", "-g", "-c", "300000", "-e", events, "-o",
            directory / "real", "true")
        # As if of another kernel, or each run would read this machine's kallsyms.
        release = os.uname().release.encode()
        yield (directory / "real").read_bytes().replace(release, b"0" * len(release))


def trace(directory):
    yield (window(0, arrive(1, 3), exits_of(SVM_CPUID, 10, 20), depart(10**7, 3)) +
           window(1, arrive(2, 4), record(0x20100d, 5, 17, 1), record(0x201103, 6, 1, 2, 14),
                  record(0x1f001, 7, 9, 4, 6, 0)))


def hypercalls(directory):
    def call(who, op, form="", *fields):
        argument = struct.pack(f"<{form}", *fields)
        return b"c" + bytes([who, op, 40, len(argument)]) + argument

    begin = call(0, 33, "II", 1, 1) + b"".join(call(0, 34, "HHI", domid, 0, 1) for domid in (0, 1, 2, 0x7fff))
    for guest in (1, 2):
        invite = call(0, 44, "IIQ", 0, 1, guest + 1) + call(0, 45, "I", guest - 1) + call(0, 37, "III", 1,
                                                                                          997, 2)
        join = call(guest, 64) + call(guest, 65, "QQI", 0, 1, 0)
        join += b"".join(call(guest, op) for op in (0, 5, 14))
        work = b"".join(b"s" + bytes([guest, mode, 90]) for mode in range(3)) + b"w\1\5\0\0\0\0\0t\0"
        talk = call(guest, 67, "QQII", 0, 0, 0, 9) + call(guest, 68, "QII", 0, 500, 1) + call(guest, 66)
        talk += call(0, 46, "HHI", guest, 0, 2) + work + call(0, 48, "HHIQQQ", guest, 2, 0, 0, 0, 99)
        talk += call(guest, 66) + call(0, 47, "Q", 5)
        talk += call(0, 50, "QIIQQQ", guest + 1, 2, 0, 1, 0, 1) + b"".join(
            b"r" + bytes([guest, state, 0]) + b"t\0s\0\1\5" for state in range(4))
        loads = (0, 8, 0, 1, 4, 4, 1, 8, 8, 3, 4, 4092, 3, 8, 16, 3, 8, 24)
        talk += call(0, 51, "QIIQQ" + "HHI" * 6, guest + 1, 0, 4, 0, 0x1000, *loads) + work
        talk += call(0, 49, "QII", 0, 0, 40) + call(0, 49, "QII", guest + 1, 1, 2)
        end = b"h\0h\2d" + bytes([guest]) + call(0, 36, "Q", guest + 1) + call(0, 38) + call(0, 39)
        reborn = (b"d" + bytes([guest]) + b"t\x50") * 3
        for extras in (b"\xff", b"\0"):
            yield extras + begin + invite + join + work + talk + b"m\0m\0" + reborn + work + end
        yield b"\xff" + begin + invite + join + work + talk + end


def guest_stacks(directory):
    """Each word is an offset in the fuzzer's memory, and what it is to hold."""
    def word(frame, index, value):
        return struct.pack("<HQ", 512 * frame + index, value)

    # One table serves for all levels and both halves, and leads to frame 1 from its entry 1.
    tables = word(0, 0, 1) + word(0, 511, 1) + word(0, 1, 0x1001) + word(0, 2, 0x3001)
    to_user = b"".join(word(1, 507 + i, value) for i, value in enumerate((9, 0x33, 2, 0x1100, 0x2b)))
    # An HVM guest's memory is one large page.
    nested = word(4, 0, 0x5001) + word(5, 0, 0x81)
    kernel_sp = 0xffffff8000001800
    frames = word(6, 10, 0x60100) + word(6, 32, 0x60ff0)
    for kind in (0, 1, 2, 3, 8, 17):
        for sp in (0x1800, kernel_sp):
            registers = struct.pack("<BHH4Q", kind, 8192, 4096, sp, 0x60040, 0x60050, 0x70010)
            yield registers + tables + to_user + nested + frames
