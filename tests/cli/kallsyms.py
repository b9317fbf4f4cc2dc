# SPDX-License-Identifier: GPL-2.0-or-later
"""Generates stripped kernels with each layout of kallsyms that Linux has had, and vmlinuz files."""
import struct
import subprocess
from collections import Counter
from dataclasses import dataclass

from fixtures import TEXT, link, write

TABLES_AT = 0x10000


@dataclass
class Layout:
    encoding: str  # absolute, base, percpu or self
    addresses_last: bool = False
    marker_size: int = 4
    sequence_size: int = 0
    long_lengths: bool = False
    alignment: int = 8
    pointer_size: int = 8
    text: int = 0  # 0 for where x86 has it.


LAYOUTS = {
    "4.4": Layout("absolute", marker_size=8),
    "4.9": Layout("percpu", marker_size=8),
    "4.9 uniprocessor": Layout("base", marker_size=8),
    "5.4": Layout("percpu"),
    "5.4 32-bit": Layout("base", alignment=4, pointer_size=4),
    "6.1": Layout("percpu", long_lengths=True),
    "6.1.50": Layout("percpu", sequence_size=4, long_lengths=True),
    "6.2": Layout("percpu", sequence_size=3, long_lengths=True),
    "6.4": Layout("percpu", True, sequence_size=3, long_lengths=True),
    "6.4 absolute": Layout("absolute", True, sequence_size=3, long_lengths=True),
    "6.15": Layout("base", True, sequence_size=3, long_lengths=True),
    "7.0": Layout("self", True, sequence_size=3, long_lengths=True, alignment=4),
}


def text_address(layout):
    return layout.text or (TEXT if layout.pointer_size == 8 else 0xc1000000)


def make_symbols(layout, count):
    text = text_address(layout)
    symbols = [(0, "A", "fixed_percpu_data"), (0x40, "A", "cpu_number")] * (layout.encoding == "percpu")
    symbols += [(text, "T", "_stext"), (text + 8, "t", "0123456789" + "zyxwvutsrq" * 15)]
    symbols += [(text + 16 * (i + 1), "tT"[i % 2], f"function_{i}") for i in range(count)]
    return symbols + [(text + 16 * (count + 1), "T", "_etext"), (text + TABLES_AT, "D", "data")]


def pack_names(names, layout):
    """Each character is its own token, and the free tokens stand for common pairs."""
    tokens = {ord(c): c for name in names for c in name}
    pairs = Counter(name[i:i + 2] for name in names for i in range(len(name) - 1))
    free = [n for n in range(255, -1, -1) if n not in tokens]
    tokens.update(zip(free, [pair for pair, _ in pairs.most_common(20)]))
    numbers = {text: n for n, text in tokens.items()}

    packed, markers = b"", []
    for i, name in enumerate(names):
        markers += [len(packed)] * (i % 256 == 0)
        entry = bytearray()
        while name:
            size = 2 if name[:2] in numbers else 1
            entry.append(numbers[name[:size]])
            name = name[size:]
        long = layout.long_lengths and len(entry) > 127
        packed += bytes([len(entry) & 0x7f | 0x80, len(entry) >> 7] if long else [len(entry)]) + entry
    return packed, markers, [tokens.get(n, "").encode() + b"\0" for n in range(256)]


def make_tables(symbols, layout):
    out = bytearray()
    text = text_address(layout)

    def table(values, size=None):
        out.extend(bytes(-len(out) % layout.alignment))
        out.extend(b"".join((v % 256**size).to_bytes(size, "little") for v in values) if size else values)

    def addresses():
        table(b"")
        here = text + TABLES_AT + len(out)
        if layout.encoding == "absolute":
            table([a for a, _, _ in symbols], layout.pointer_size)
        elif layout.encoding == "self":
            table([a - here - 4 * i for i, (a, _, _) in enumerate(symbols)], 4)
        else:
            table([{"base": a - text, "percpu": a if kind == "A" else text - 1 - a, "unknown": a * 7}
                   [layout.encoding] for a, kind, _ in symbols], 4)
            table([text], layout.pointer_size)

    def sequence():
        if layout.sequence_size:
            table(range(len(symbols)), layout.sequence_size)

    packed, markers, tokens = pack_names([kind + name for _, kind, name in symbols], layout)
    if not layout.addresses_last:
        addresses()
    table([len(symbols)], layout.marker_size)
    table(packed)
    table(markers, layout.marker_size)
    if not layout.addresses_last:
        sequence()
    table(b"".join(tokens))
    table([len(b"".join(tokens[:n])) for n in range(256)], 2)
    if layout.addresses_last:
        addresses()
        sequence()
    return bytes(out)


def make_stripped(path, layout=LAYOUTS["6.4"], count=700, **options):
    """Returns the symbols as nm would list them."""
    symbols = make_symbols(layout, count)
    tables = write(path.with_suffix(".tables"), make_tables(symbols, layout))
    link(path, f'.text\n.skip {TABLES_AT}, 0x90\n.incbin "{tables}"\n.skip 8192, 0x55\n',
         base=text_address(layout), flags=["-s"] + ["-m32"] * (layout.pointer_size == 4), **options)
    return "".join(f"{a:0{layout.pointer_size * 2}x} {kind} {name}\n" for a, kind, name in symbols)


ARM64_LAYOUTS = {
    "5.4": Layout("base", text=0xffff800010080000),
    "6.1": Layout("base", sequence_size=3, long_lengths=True, text=0xffff800008000000),
    "6.4": Layout("base", True, sequence_size=3, long_lengths=True, text=0xffffffc080000000),
    "7.0": Layout("self", True, sequence_size=3, long_lengths=True, alignment=4, text=0xffff800080000000),
}


def make_arm64_image(layout, count=700, in_place=False):
    """Returns the Image and its symbols.  Unless in_place, only a RELA entry has the tables' base."""
    def note(byte):
        return struct.pack("<3I4s", 4, 20, 3, b"GNU") + bytes([byte]) * 20

    symbols = [(layout.text, "T", "_text"), *make_symbols(layout, count)]
    image = (bytes(0x38) + b"ARM\x64" + note(0xdd) + b"Linux version 6.1.0-test (me)").ljust(TABLES_AT, b"U")
    image += make_tables(symbols, layout)
    image += bytes(-len(image) % 8) + note(0x11) + bytes(4)
    if layout.encoding == "base" and not in_place:
        at = image.index(struct.pack("<Q", layout.text))
        image = image[:at] + bytes(8) + image[at + 8:]
        image += struct.pack("<6Q", layout.text + at + 0x10000, 1027, layout.text + 0x10040,
                             layout.text + at, 1027, layout.text)
    return image, "".join(f"{a:016x} {kind} {name}\n" for a, kind, name in symbols)


def make_zboot(image, method, counts_size=False):
    payload = make_payload(image, method)
    length = len(payload) - (0 if method == "gzip" or counts_size else 4)
    return struct.pack("<4s4s2I8x104s", b"MZ", b"zimg", 128, length, method.encode()) + payload + b"the stub"


# As the kernel's build runs them.
COMPRESSORS = {
    "gzip": ["gzip", "-n", "-9"], "bzip2": ["bzip2", "-9"], "lzma": ["xz", "--format=lzma"],
    "xz": ["xz", "--check=crc32", "--x86", "--lzma2=dict=32MiB"], "lzo": ["lzop", "-9"],
    "lz4": ["lz4", "-l", "-9"], "zstd": ["zstd", "-19"],
}


def compress(data, method):
    return subprocess.run(COMPRESSORS[method], input=data, stdout=subprocess.PIPE, check=True).stdout


def make_payload(kernel, method, size=None, spoil=lambda stream: stream):
    """Like vmlinux.bin.xz in a kernel's build."""
    stream = compress(kernel, method)
    return spoil(stream[:-4] if method == "gzip" else stream) + struct.pack("<I", size or len(kernel))


def make_vmlinuz(kernel, method, **faults):
    payload = make_payload(kernel, method, **faults)
    setup = bytearray(1024)
    setup[0x1f1] = 1
    setup[0x1fe:0x208] = b"\x55\xaa\xeb\x66HdrS\x0f\x02"
    setup[0x248:0x250] = struct.pack("<II", 100, len(payload))
    return bytes(setup) + bytes(100) + payload + b"the decompressor"
