# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes the perf.data of hosts that the tests do not have, and changes a real one's byte order."""
import collections
import re
import struct
import subprocess

from support import run

KERNEL, USER, GUEST_KERNEL, GUEST_USER = 1, 2, 4, 5
IN_KERNEL, IN_USER = 2**64 - 128, 2**64 - 512
MMAP, LOST, COMM, EXIT, FORK, SAMPLE, MMAP2, LOST_SAMPLES, KSYMBOL, CGROUP = 1, 2, 3, 4, 7, 9, 10, 13, 17, 19
FINISHED_ROUND, COMPRESSED = 68, 81
BUILD_IDS, HOSTNAME, OSRELEASE, ARCH, NRCPUS, CMDLINE, EVENT_DESC, CLOCK_DATA = 2, 3, 4, 6, 7, 11, 12, 29
HOST = 2**32 - 1
MAGIC = int.from_bytes(b"PERFILE2", "little")
SECOND = 10**9

# Address, ids, time, call chain, CPU, period and cgroup.
SAMPLE_TYPE = 0x1 | 0x2 | 0x4 | 0x20 | 0x80 | 0x100 | 1 << 21
ATTR = "IIQQQQ8sIIQQQQIiQIHHIIQ"


def padded(text):
    data = text.encode()
    return data + bytes(8 - len(data) % 8)


def reverse_bits(flags):
    return bytes(int(f"{byte:08b}"[::-1], 2) for byte in flags)


def assemble(order, attrs, data, features):
    """Each attr comes with its ids."""
    def section(offset, size):
        return struct.pack(f"{order}QQ", offset, size)

    ids = table = b""
    for attr, own in attrs:
        table += attr + section(104 + len(ids), 8 * len(own))
        ids += struct.pack(f"{order}{len(own)}Q", *own)
    data_at = 104 + len(ids) + len(table)
    header = struct.pack(f"{order}13Q", MAGIC, 104, len(table) // len(attrs), 104 + len(ids), len(table),
                         data_at, len(data), 0, 0, sum(1 << bit for bit in features), 0, 0, 0)
    places = bodies = b""
    for _, body in sorted(features.items()):
        places += section(data_at + len(data) + 16 * len(features) + len(bodies), len(body))
        bodies += body
    return header + ids + table + data + places + bodies


class PerfData:
    """A recording of cpu-clock at 1 kHz.  Each sample moves the time on by one period."""

    def __init__(self, order="<", arch="x86_64"):
        self.order, self.time, self.records = order, 100 * SECOND, []
        self.features = {BUILD_IDS: b"", HOSTNAME: self.string("rack7"), ARCH: self.string(arch),
                         NRCPUS: self.pack("II", 4, 4)}

    def pack(self, form, *values):
        return struct.pack(self.order + form, *values)

    def string(self, text):
        return self.pack("I", len(padded(text))) + padded(text)

    def record(self, kind, misc, body):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, misc, body, time=None):
        trailer = self.pack("IIQII", 0, 0, self.time if time is None else time, 0, 0)
        self.records.append(self.record(kind, misc, body + trailer))

    def name(self, pid, name, tid=None, is_exec=False):
        self.add(COMM, is_exec << 13, self.pack("II", pid, tid or pid) + padded(name))

    def fork(self, pid, parent, tid=None):
        self.add(FORK, 0, self.pack("IIIIQ", pid, parent, tid or pid, parent, self.time))

    def map(self, pid, start, size, offset, path, mode=USER):
        self.add(MMAP, mode, self.pack("IIQQQ", pid, pid, start, size, offset) + padded(str(path)))

    def kernel(self, address, machine=HOST):
        prefix, mode = ("", KERNEL) if machine == HOST else ("guest.", GUEST_KERNEL)
        self.map(machine, address, 1 << 24, address, f"[{prefix}kernel.kallsyms]_text", mode)

    def build_id(self, path, digits, mode=USER):
        body = self.pack("I20sB3x", HOST, bytes.fromhex(digits), len(digits) // 2) + padded(str(path))
        self.features[BUILD_IDS] += self.record(0, mode | 1 << 15, body)

    def samples(self, count, mode, ip, pid, tid=None, chain=(), cgroup=0):
        for _ in range(count):
            self.time += SECOND // 1000
            self.records.append(self.record(SAMPLE, mode, self.pack(
                f"QIIQIIQQ{len(chain)}QQ", ip, pid, tid or pid, self.time, 1, 0, SECOND // 1000, len(chain),
                *chain, cgroup)))

    def attr(self):
        flags = (1 << 10 | 1 << 18).to_bytes(8, "little")  # By frequency, and with trailers.
        return self.pack(ATTR, 1, struct.calcsize("<" + ATTR), 0, 1000, SAMPLE_TYPE, 0,
                         reverse_bits(flags) if self.order == ">" else flags, *[0] * 15)

    def data(self, is_compressed=False):
        data = b"".join(self.records)
        if not is_compressed:
            return data
        packed = subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout
        return b"".join(self.record(COMPRESSED, 0, packed[at:at + 99]) for at in range(0, len(packed), 99))

    def file(self, is_compressed=False):
        return assemble(self.order, [(self.attr(), [1])], self.data(is_compressed), self.features)

    def pipe(self, is_compressed=False):
        features = [self.record(80, 0, self.pack("Q", bit) + body) for bit, body in self.features.items()]
        return b"".join([self.pack("QQ", MAGIC, 16), self.record(64, 0, self.attr() + self.pack("Q", 1)),
                         *features, self.data(is_compressed)])


def kvm_host(text, slide=0, **options):
    """Each kernel has a function at 0x100 and at 0x200.  Only the host's has moved."""
    made = PerfData(**options)
    first, second = text + slide + 0x110, text + slide + 0x210
    made.kernel(text + slide)
    made.name(50, "sshd")
    made.name(100, "web")
    made.name(100, "CPU 1/KVM", tid=103)
    made.name(200, "qemu-system-x86")
    made.name(300, "vhost-200")
    made.samples(100, KERNEL, first, 100, 103, chain=(IN_KERNEL, first, second))
    made.samples(400, GUEST_KERNEL, text + 0x110, 100, 103)
    made.samples(200, GUEST_KERNEL, text + 0x210, 200, 201)
    made.samples(150, GUEST_USER, 0x401000, 200, 202)
    made.samples(100, KERNEL, second, 50)
    made.samples(51, KERNEL, second, 300)
    return made


def swapped(data, form):
    """The bytes after the fields stay as they are."""
    return struct.pack(">" + form, *struct.unpack_from("<" + form, data)) + data[struct.calcsize("<" + form):]


def split_records(data):
    at = 0
    while at < len(data):
        kind, _, size = struct.unpack_from("<IHH", data, at)
        yield kind, data[at:at + size]
        at += size


def swap_record(kind, record):
    """For "perf record -g" of one command and one event.  Other types are dropped."""
    forms = {MMAP: "IIQQQ", COMM: "II", EXIT: "IIIIQ", FORK: "IIIIQ", MMAP2: "IIQQQIIQQII"}
    if kind == SAMPLE:
        return swapped(record, f"IHHQII{len(record) // 8 - 3}Q")
    if kind in forms:
        return swapped(record[:-16], "IHH" + forms[kind]) + swapped(record[-16:], "IIQ")
    return swapped(record, "IHH") if kind == FINISHED_ROUND else b""


def to_big_endian(file):
    _, _, attr_size, attrs_at, attrs_size, data_at, data_size, _, _, bits = struct.unpack_from("<10Q", file)
    attr = bytearray(swapped(file[attrs_at:attrs_at + attr_size - 16], ATTR))
    attr[40:48] = reverse_bits(attr[40:48])
    assert attrs_size == attr_size and struct.unpack_from(">Q", attr, 24) == (0x127,)

    features = {}
    for index, bit in enumerate(bit for bit in range(64) if bits >> bit & 1):
        at, size = struct.unpack_from("<QQ", file, data_at + data_size + 16 * index)
        body = file[at:at + size]
        if bit == BUILD_IDS:
            features[bit] = b"".join(swapped(record, "IHHI") for _, record in split_records(body))
        elif bit in (HOSTNAME, OSRELEASE, ARCH, NRCPUS):
            features[bit] = swapped(body, "II" if bit == NRCPUS else "I")
    data = b"".join(swap_record(*record) for record in split_records(file[data_at:data_at + data_size]))
    return assemble(">", [(bytes(attr), [])], data, features)


ANY_KERNEL = "kernel"


def perf_report(*command):
    """Samples by image and symbol over all events.  The kernel and its modules are the image ANY_KERNEL."""
    totals = collections.Counter()
    text = run(*command, "--stdio", "-n", "--no-children", "--no-group", "-g", "none", "--sort", "dso,sym",
               "--no-demangle").stdout
    for count, image, mode, name in re.findall(r"^ *[\d.]+% +(\d+) +(.*?) +\[(.)\] (\S+)", text, re.M):
        name = None if re.match("0x|0{8}", name) else name
        totals[ANY_KERNEL if mode == "k" else image, name] += int(count)
    return totals
