# SPDX-License-Identifier: GPL-2.0-or-later
"""Reads a hypervisor's xen-syms with binutils, for the scripts that build the live patch."""
import collections
import os
import re
import subprocess
from pathlib import Path


class Refusal(Exception):
    """The payload would not be safe to load."""


def run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"})
    if result.returncode:
        raise Refusal(f"{command[0]} failed: {result.stderr.strip()}")
    return result.stdout


def sections(file: Path) -> list[str]:
    return re.findall(r"^ *\d+ (\S+)", run("objdump", "-h", file), re.MULTILINE)


def read_bytes(file: Path, start: int, end: int) -> bytes:
    for row in re.findall(r"^ *\d+ \S+ +(\w+) +(\w+) +\w+ +(\w+)", run("objdump", "-h", file), re.MULTILINE):
        size, address, offset = (int(number, 16) for number in row)
        if address <= start < address + size:
            return file.read_bytes()[offset + start - address:offset + end - address]
    raise Refusal(f"{file} has nothing at {start:#x}; name the whole xen-syms")


def build_id(file: Path) -> str:
    match = re.search(r"Build ID: (\w+)", run("readelf", "-n", file))
    if not match:
        raise Refusal(f"{file} has no build-id; name the xen-syms of a Xen that can be live patched")
    return match[1]


class Symbols:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.globals: dict[str, int] = {}
        self.statics: dict[str, set[int]] = collections.defaultdict(set)
        for address, kind, name in re.findall(r"^(\w+) (\w) (\S+)$", run("nm", file), re.MULTILINE):
            if kind.isupper():
                self.globals[name] = int(address, 16)
            elif kind != "t":  # Static functions are never imported, and can share names with data.
                self.statics[name].add(int(address, 16))

    def __getitem__(self, name: str) -> int:
        found = {self.globals[name]} if name in self.globals else self.statics[name]
        if len(found) != 1:
            raise Refusal(f"{self.file} has {len(found)} symbols called {name}, and the profiler needs one")
        return min(found)
