# SPDX-License-Identifier: GPL-2.0-or-later
"""Turns .debug_frame into the rules of arch/x86/profiler/payload.h."""
import re
from pathlib import Path
from typing import NamedTuple

from binutils import Refusal, run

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


def read_rules(file: Path, start: int, end: int) -> list[tuple[int, Rule]]:
    """For the code between these addresses, by rising offset.  What lies between functions has none."""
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

    ordered = [(address - start, rule) for address, rule in sorted(rules.items())]
    return [entry for i, entry in enumerate(ordered) if not i or entry[1] != ordered[i - 1][1]]
