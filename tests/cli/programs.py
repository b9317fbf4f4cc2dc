# SPDX-License-Identifier: GPL-2.0-or-later
"""Stripped programs, as distributions ship them."""
import lzma
import os
import re
import struct

from support import run

SOURCE = """
#include <string.h>
static __attribute__((noipa)) int grind(int n) { int sum = 0; while (n--) sum += n ^ sum; return sum; }
static __attribute__((noipa)) int polish(int n) { return grind(n) * 3; }
int main(int count, char **words) { return polish(strlen(words[0])); }
"""

GO_SOURCE = """package main

//go:noinline
func grind(n int) int { return n * n }

func main() { println(grind(99)) }
"""


def build(directory, *flags):
    """The file with its symbols, and beside it "job", without."""
    (directory / "job.c").write_text(SOURCE)
    run("gcc", "-O1", *flags, "-o", directory / "full", directory / "job.c")
    run("strip", "-o", directory / "job", directory / "full")
    return directory / "full"


def add_mini_debug_info(directory):
    run("objcopy", "--only-keep-debug", directory / "full", directory / "mini")
    run("objcopy", "-S", "-K", "grind", directory / "mini")
    (directory / "mini.xz").write_bytes(lzma.compress((directory / "mini").read_bytes()))
    run("objcopy", f"--add-section=.gnu_debugdata={directory}/mini.xz", directory / "job")


def build_go(directory, *flags):
    (directory / "job.go").write_text(GO_SOURCE)
    environment = {**os.environ, "GOPROXY": "off", "GOCACHE": str(directory.parent / "go-cache")}
    run("go", "build", *flags, "-o", directory / "full", directory / "job.go", env=environment)
    run("strip", "-o", directory / "job", directory / "full")
    return directory / "full"


def small_go_table():
    """Of Go 1.20, with one function at 0x1000."""
    header = struct.pack("<I4B8Q", 0xfffffff1, 0, 0, 1, 8, 1, 0, 0x1000, 72, 0, 0, 80, 88)
    return header + b"main.f\0\0" + b"\0\2\4\x10\4\0\0\0" + struct.pack("<4I", 0, 16, 8, 0) + struct.pack(
        "<11I", 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0)


def address_of(file, name):
    return int(re.search(rf"^(\w+) \w {re.escape(name)}$", run("nm", file).stdout, re.M)[1], 16)
