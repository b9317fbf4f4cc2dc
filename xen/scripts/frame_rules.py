# SPDX-License-Identifier: GPL-2.0-or-later
"""Turns .debug_frame into the rules of arch/x86/profiler/payload.h."""
import bisect
import re
import struct
from pathlib import Path
from typing import NamedTuple

from binutils import Refusal, Symbols, read_bytes, run

WORD = 8
BASES = {"rsp": 1, "rbp": 2}


class Rule(NamedTuple):
    cfa_offset: int = 0
    saved_bp: int = 0
    base: int = 0


AT_ENTRY = Rule(WORD, 0, BASES["rsp"])


def convert(row: dict[str, str]) -> Rule:
    cfa = re.fullmatch(r"(rsp|rbp)\+(\d+)", row["CFA"])
    saved_bp = re.fullmatch(r"c-(\d+)", row.get("rbp", ""))
    if not cfa or row["ra"] != f"c-{WORD}":
        return Rule()
    return Rule(int(cfa[2]), int(saved_bp[1]) // WORD if saved_bp else 0, BASES[cfa[1]])


def read_fixups(xen: Symbols) -> list[tuple[int, int]]:
    """For each instruction that may fault, returns its address and the address of its fixup code."""
    start, end = xen["__start___ex_table"], xen["__stop___ex_table"]
    table = read_bytes(xen.file, start, end)
    return [(start + 8 * i + faulting, start + 8 * i + 4 + fixup)
            for i, (faulting, fixup) in enumerate(struct.iter_unpack("<ii", table))]


def add_fixups(rules: dict[int, Rule], fixups: list[tuple[int, int]]) -> None:
    """Most fixups lie outside all functions, and run in the frame of the function that faulted."""
    addresses = sorted(rules)

    def rule_at(address: int) -> Rule:
        return rules[addresses[bisect.bisect_right(addresses, address) - 1]]

    rules.update({fixup: rule_at(faulting) for faulting, fixup in fixups if fixup >= addresses[-1]})


def read_rules(file: Path, start: int, end: int, fixups: list[tuple[int, int]]) -> list[tuple[int, Rule]]:
    """The rules for the code from start to end, by rising offset.  Gaps between functions have no rule."""
    rules: dict[int, Rule] = {start: Rule()}
    listing = run("readelf", "--wide", "--debug-dump=frames-interp", file)
    entries = re.findall(r" FDE .*pc=(\w+)\.\.(\w+)\n((?:.+\n)*)", listing)
    if not entries:
        raise Refusal(f"{file} has no .debug_frame; build it with CONFIG_DEBUG_INFO")

    for low, high, table in entries:
        if not start <= int(low, 16) < int(high, 16) <= end:
            continue
        rules.setdefault(int(high, 16), Rule())
        rules[int(low, 16)] = AT_ENTRY
        lines = [re.sub(r" \(\w+\)", "", line).split() for line in table.splitlines()]
        for line in lines[1:]:
            if int(line[0], 16) < int(high, 16):
                rules[int(line[0], 16)] = convert(dict(zip(lines[0], line)))

    add_fixups(rules, [pair for pair in fixups if max(pair) < end])
    ordered = [(address - start, rule) for address, rule in sorted(rules.items())]
    return [entry for i, entry in enumerate(ordered) if not i or entry[1] != ordered[i - 1][1]]
