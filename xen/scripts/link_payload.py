# SPDX-License-Identifier: GPL-2.0-or-later
"""
Links the profiler's code into a live patch for one hypervisor.

    link_payload.py XEN-SYMS FRAMES CODE.o PAYLOAD

FRAMES is XEN-SYMS, or a rebuild of it that has .debug_frame.
"""
import re
import sys
import tempfile
from pathlib import Path

from binutils import Refusal, Symbols, build_id, run, sections
from frame_rules import Rule, read_fixups, read_rules

# Xen refuses a payload that has a symbol, even a static one, of the same name as one of its own.
PREFIX = "xenoprof.o#"

MAX_BYTES = 2 << 20
NT_GNU_BUILD_ID = 3

# Xen's loader treats these sections as plain data: it runs no init code and makes no per-CPU copies.
UNLOADABLE = re.compile(r"\.init|.*\.percpu")


def describe_code(name: str, start: str, end: str, rules: list[tuple[int, Rule]]) -> list[str]:
    rows = [f".long {offset}; .short {rule.cfa_offset}; .byte {rule.saved_bp}, {rule.base}"
            for offset, rule in rules]
    return [f".globl {name}", f"{name}: .quad {start}, {end}, 1f, {len(rules)}", "1:", *rows]


def find_idle_operands(xen: Path) -> list[int]:
    """
    The addresses of the displacements by which idle_loop() reads pm_idle.  Empty if idle_loop() does
    more than read pm_idle, since it might then keep our pointer past the unload.
    """
    listing = run("objdump", "--wide", "--disassemble=idle_loop", xen)
    uses = re.findall(r"^(\w+):\t([\w ]+)\t(.*)# \w+ <pm_idle>$", listing, re.MULTILINE)
    if not all(re.match(r"mov +\S+\(%rip\),|call +\*", instruction) for _, _, instruction in uses):
        return []
    return [int(address, 16) + len(code.split()) - 4 for address, code, _ in uses]


def depend_on(xen: Path) -> list[str]:
    digest = bytes.fromhex(build_id(xen))
    return [f'.section .livepatch.{name}, "a", @note; .balign 4; '
            f'.long 4, {len(digest)}, {NT_GNU_BUILD_ID}; .asciz "GNU"; .byte {", ".join(map(str, digest))}'
            for name in ("depends", "xen_depends")]


def describe_xen(xen: Symbols, frames: Path, code: Path) -> str:
    """Returns assembly source that defines all that payload.h declares."""
    start, end = xen["_stext"], xen["_etext"]
    own_rules = read_rules(code, 0, Symbols(code)["prof_text_end"], [])
    xen_rules = read_rules(frames, start, end, read_fixups(xen))
    return "\n".join([
        ".section .rodata", ".balign 8",
        *describe_code("prof_xen_code", hex(start), hex(end), xen_rules),
        *describe_code("prof_own_code", "prof_text_start", "prof_text_end", own_rules),
        ".globl prof_idle_operands",
        f"prof_idle_operands: .quad {', '.join(map(hex, [*find_idle_operands(xen.file), 0]))}",
        *depend_on(xen.file), '.section .note.GNU-stack, ""', ""])


def bind_imports(xen: Symbols, unbound: Path) -> list[str]:
    """
    Returns ld options that bind each import to its address, since Xen's loader finds a static symbol
    only by its file's name.  The build-id guarantees that the addresses are right.
    """
    options = []
    for name in run("nm", "--undefined-only", "--format=just-symbols", unbound).split():
        if name == "_GLOBAL_OFFSET_TABLE_":
            continue
        if xen["__init_begin"] <= xen[name] < xen["__init_end"]:
            raise Refusal(f"the profiler uses {name}, which this Xen frees once it has booted")
        options.append(f"--defsym={name}={xen[name]:#x}")
    return options


def link(xen_syms: Path, frames: Path, code: Path, payload: Path) -> None:
    xen = Symbols(xen_syms)
    for section in filter(UNLOADABLE.match, sections(code)):
        raise Refusal(f"the profiler has a section {section}, which a live patch cannot have")

    with tempfile.TemporaryDirectory() as directory:
        source, tables, unbound = (Path(directory, name) for name in ("tables.s", "tables.o", "unbound.o"))
        source.write_text(describe_xen(xen, frames, code))
        run("as", "-o", tables, source)
        run("ld", "-r", "--strip-debug", "-o", unbound, code, tables)
        run("ld", "-r", "--build-id=sha1", *bind_imports(xen, unbound), "-o", payload, unbound)
    run("objcopy", "--strip-unneeded-symbol=_GLOBAL_OFFSET_TABLE_", payload)
    run("objcopy", f"--prefix-symbols={PREFIX}", payload)
    if payload.stat().st_size > MAX_BYTES:
        raise Refusal(f"the payload is larger than Xen's limit of {MAX_BYTES} bytes")


if __name__ == "__main__":
    try:
        link(*map(Path, sys.argv[1:]))
    except Refusal as refusal:
        sys.exit(str(refusal))
