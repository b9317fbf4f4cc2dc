# SPDX-License-Identifier: GPL-2.0-or-later
"""
Fails unless a payload sees Xen's structs as the hypervisor does.  A matching build-id is no
proof: it says nothing of the source and configuration that the payload was compiled with.

    prove_layouts.py types XEN-SYMS OBJECT     by the DWARF of both
    prove_layouts.py code XEN-SYMS REBUILT     for a XEN-SYMS without DWARF: a rebuild has the same code
    prove_layouts.py version XEN-SYMS VERSION  the constants, which DWARF lacks, are of the same release
"""
import collections
import itertools
import re
import sys
from pathlib import Path

from binutils import Refusal, read_bytes, run

# If any of these types is missing, the DWARF is incomplete and the comparison proves nothing.
ESSENTIAL = {"struct domain", "struct vcpu", "struct page_info", "struct cpu_info"}
REMEDY = "give the very source and configuration that this Xen was built from"

TYPE = re.compile(r"^/\* <\w+> (\S+):\d+ \*/\n((?:typedef )?(?:struct|union) [^\n]*\{\n.*?^\}[^\n]*)",
                  re.MULTILINE | re.DOTALL)
OFFSET_AND_SIZE = re.compile(r"^\s*(.*?;)\s*/\* ([\d: ]+)\*/$", re.MULTILINE)

Layout = tuple[str, ...]


def layouts(file: Path) -> dict[str, set[Layout]]:
    """The layouts of Xen's types, by name.  Several files can each define a type of the same name."""
    found: dict[str, set[Layout]] = collections.defaultdict(set)
    listing = run("pahole", "--show_decl_info", "--anon_include", "--suppress_aligned_attribute",
                  "--suppress_packed", "--suppress_force_paddings", file)
    for source, text in TYPE.findall(listing):
        if "/profiler/" in source or source.endswith("xenoprof2.h"):
            continue
        name = text.rsplit("}", 1)[1] if text.startswith("typedef") else text.split("{")[0]
        members = [f"{member} at {place}" for member, place in OFFSET_AND_SIZE.findall(text)]
        members += re.findall(r"/\* (size: \d+)", text)
        found[name.strip(" ;")].add(tuple(" ".join(member.split()) for member in members))
    return found


def prove_by_types(xen: Path, payload: Path) -> None:
    theirs, ours = layouts(xen), layouts(payload)
    shared = sorted(ours.keys() & theirs.keys())
    if not ESSENTIAL.issubset(shared):
        raise Refusal(f"the DWARF of {xen} lacks {', '.join(sorted(ESSENTIAL.difference(shared)))}")
    for name in shared:
        for layout in ours[name] - theirs[name]:
            here, there = next(pair for pair in itertools.zip_longest(layout, min(theirs[name]))
                               if pair[0] != pair[1])
            raise Refusal(f'{name} has "{here}" in the payload, and "{there}" in {xen}; {REMEDY}')
    print(f"{len(shared)} types match {xen}")


def instructions(file: Path) -> list[str]:
    """Addresses of data are left out: the build date and the builder's name can shift the data."""
    listing = run("objdump", "--disassemble", "--section=.text", "--no-show-raw-insn", file)
    return re.findall(r"\w+:\t.*", re.sub(r"-?\w+(?=\(%rip\))| *[#<].*", "", listing), re.MULTILINE)


def prove_by_code(xen: Path, rebuilt: Path) -> None:
    theirs = instructions(xen)
    if not theirs:
        raise Refusal(f"{xen} has no code; name the whole xen-syms, and not a separate debug file")
    for there, here in itertools.zip_longest(theirs, instructions(rebuilt)):
        if here != there:
            raise Refusal(f'{xen} has no DWARF, and has "{there}" where a rebuild has "{here}"; '
                          f"{REMEDY}, and build with its compiler")
    print(f"{len(theirs)} instructions match {xen}")


def prove_version(xen: Path, version: str) -> None:
    """For Xen 4.20.6-pre, xen_extra_version() returns ".6-pre" and then any vendor's suffix."""
    listing = run("objdump", "--disassemble=xen_extra_version", xen)
    address = int(re.findall(r"\(%rip\),%rax +# (\w+)", listing)[0], 16)
    theirs = read_bytes(xen, address, address + 16).split(b"\0")[0].decode(errors="replace")
    if re.findall(r"^\.(\d+)", theirs) != re.findall(r"^\d+\.\d+\.(\d+)", version):
        raise Refusal(f'the source is Xen {version}, and the version of {xen} ends with "{theirs}"; {REMEDY}')


def main(proof: str, xen: Path, other: str) -> None:
    if proof == "version":
        prove_version(xen, other)
    else:
        {"types": prove_by_types, "code": prove_by_code}[proof](xen, Path(other))


if __name__ == "__main__":
    try:
        main(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
    except Refusal as refusal:
        sys.exit(str(refusal))
