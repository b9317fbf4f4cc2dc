# SPDX-License-Identifier: GPL-2.0-or-later
"""A program of two units with inlined functions, and what llvm-symbolizer says of its addresses."""
import json
import os
import re

from fixtures import write
from support import run, xenoprof

HEADER = """#define INLINE static inline __attribute__((always_inline))
INLINE int stir(volatile int *p)
{
    return *p * 31 + (p[1] >> 3);
}
INLINE int blend(volatile int *p, int n)
{
    int sum = 0;
    while (n--)
        sum += stir(p + (n ^ sum) % 3);
    return sum;
}
int grind(volatile int *p, int n);
"""
MAIN = """#include "job.h"
volatile int cells[8];
int main(int count, char **words)
{
    return grind(cells, count) + blend(cells, count + 9);
}
"""
GRIND = """#include "job.h"
__attribute__((noinline)) int polish(volatile int *p)
{
    return stir(p) ^ p[2];
}
__attribute__((noinline)) int grind(volatile int *p, int n)
{
    return blend(p, n) * polish(p);
}
"""


def build(directory, *flags, compiler="gcc", main=MAIN, link_flags=()):
    """Returns the program, "job", which has its objects and .dwo files in "obj"."""
    (directory / "obj").mkdir(parents=True, exist_ok=True)
    write(directory / "job.h", HEADER)
    for name, text in (("main", main), ("grind", GRIND)):
        write(directory / f"{name}.c", text)
        run(compiler, "-O2", "-g", *flags, "-c", f"{name}.c", "-o", f"obj/{name}.o", cwd=directory)
    run(compiler, "-O2", "-g", "-Wl,--build-id", *flags, *link_flags, "obj/main.o", "obj/grind.o",
        "-o", "job", cwd=directory)
    return directory / "job"


def code_of(path, pattern="main|grind|polish"):
    """Every address in the functions whose names match."""
    rows = (line.split(maxsplit=3) for line in run("nm", "-nSC", path).stdout.splitlines())
    return sorted({int(row[0], 16) + offset for row in rows
                   if len(row) == 4 and row[2] in "tTW" and re.match(pattern, row[3])
                   for offset in range(int(row[1], 16))})


def symbolizer(path, addresses):
    """For each address: its file and line, and the inlined functions around it."""
    output = run("llvm-symbolizer", "--output-style=JSON", f"--obj={path}", *map(hex, addresses)).stdout
    places = [(f"{os.path.basename(frames[0]['FileName'])}:{frames[0]['Line']}",
               " < ".join(frame["FunctionName"] for frame in frames[:-1]) or None)
              for frames in (entry["Symbol"] for entry in json.loads(output))]
    assert any(inlined for _, inlined in places)
    return places


def reference(directory, *flags, **options):
    """Its addresses and their places.  llvm-symbolizer 14 misreads split units, so none is split."""
    path = build(directory / "reference", *(flag for flag in flags if "split" not in flag), **options)
    addresses = code_of(path)
    return addresses, symbolizer(path, addresses)


def places(path, addresses, *options):
    """The same from xenoprof, and its warnings."""
    result = xenoprof("symbols", "--lines", *options, path, *map(hex, addresses))
    found = (re.search(r"([^/ ]+:\d+)(?: \(inlined: (.*)\))?$", line) for line in result.stdout.splitlines())
    return [match.groups() if match else (None, None) for match in found], result.stderr


def without_inlined(expected):
    return [(place, None) for place, _ in expected]
