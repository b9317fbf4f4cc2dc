# SPDX-License-Identifier: GPL-2.0-or-later
"""Generates the inputs of the command-line tests."""
import re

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


MODULE = """
.section .modinfo, "a"
.asciz "license=GPL", "name={name}"
.text
.type {function}, @function
{function}: .skip 0x31, 0x90
.size {function}, 0x31
.section .init.text, "ax"
setup: .skip 0x500
.section .text.unlikely, "ax"
.balign 16
.type seldom, @function
seldom: .skip 0x10
.size seldom, 0x10
"""


def make_module(path, name="m1", function="poll", build_id="33" * 20):
    """Once loaded, it has its function at 0 and "seldom" at 0x40."""
    run("gcc", "-x", "assembler", "-", "-nostdlib", "-r", f"-Wl,--build-id=0x{build_id}", "-o", path,
        input=MODULE.format(name=name, function=function))
    return path


def compile_c(path, source, *flags, language="c"):
    source_path = write(path.with_name(f"{path.name}.{language}"), source)
    run("gcc", "-x", language, "-O2", "-g", "-nostdlib", "-Wl,--build-id", source_path.name, "-o", path,
        *(flags or ["-static", "-fpie", f"-Wl,-Ttext={TEXT:#x},-e,0"]), cwd=path.parent)
    return path


def build_id(path):
    found = re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)
    return found and found[1]


def address_of(path, name, *flags):
    """As nm has it."""
    [address] = [words[0] for words in map(str.split, run("nm", *flags, path).stdout.splitlines())
                 if words[2:] == [name]]
    return int(address, 16)


def process_running(program, addresses, path="/job", domid=1):
    """A process with a sample at each of the addresses of the program, which its guest has at the path."""
    bias = 0x7f0000000000
    process = {"type": "process", "domid": domid, "pid": 7}
    return [{"type": "program", "domid": domid, "program": domid, "path": path, "stripped": True,
             "build_id": build_id(program)},
            {**process, "time_ns": 1, "name": "job"},
            {**process, "time_ns": 2, "change": "map", "program": domid, "start": hex(bias),
             "end": hex(bias + 2**28), "bias": hex(bias)},
            *(samples(1, domid, bias + address, "user", pid=7, time_ns=3)[0] for address in addresses)]
