# SPDX-License-Identifier: GPL-2.0-or-later
"""Generates the inputs of the command-line tests."""
from support import run

TEXT = 0xffffffff81000000
P = TEXT + 0x110
XEN_TEXT = 0xffff82d040200000


def domain(domid, name, **more):
    return {"type": "domain", "domid": domid, "name": name, **more}


def samples(count, domid, ip=P, mode="kernel", **more):
    return [{"type": "sample", "domid": domid, "mode": mode, "ip": hex(ip), **more}] * count


def map_text(first="alpha", second="beta", base=TEXT):
    rows = [(0, "_text"), (0, "_stext"), (0x100, first), (0x200, second), (0x300, "_etext")]
    return "".join(f"{base + offset:016x} T {name}\n" for offset, name in rows)


def write(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def link(path, source, base=TEXT, build_id="11" * 20, flags=()):
    run("gcc", "-x", "assembler", "-", "-nostdlib", "-static", f"-Wl,-Ttext={base:#x},-e,0",
        f"-Wl,--build-id={'0x' + build_id if build_id else 'none'}", "-o", path, *flags, input=source)
    return path


def make_elf(path, first="alpha", second="beta", **options):
    """Like the map, except that each function ends 0x80 bytes before the next begins."""
    source = ".text\n.globl _text, _stext, _etext\n_text:\n_stext:\n.skip 0x100\n"
    for name in (first, second):
        source += f'.globl "{name}"\n.type "{name}", @function\n"{name}":\n.skip 0x80, 0x90\n'
        source += f'.size "{name}", 0x80\n.skip 0x80\n'
    return link(path, source + "_etext:\n.data\nvariable: .skip 64\n", **options)
