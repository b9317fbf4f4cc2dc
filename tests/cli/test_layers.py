# SPDX-License-Identifier: GPL-2.0-or-later
"""The tools' directories depend on each other only as the architecture says."""
import graphlib
import re

from support import TOP, run


def test_each_directory_uses_only_later_ones():
    rows = re.findall(r"^\| `tools/[^|]*", (TOP / "docs/architecture.md").read_text(), re.M)
    order = re.findall(r"(\w+)/`", "".join(rows))
    for path in (TOP / "tools/xenoprof").rglob("*.[ch]"):
        own = path.relative_to(TOP / "tools/xenoprof").parts[0]
        for used in re.findall(r'^#include "(\w+)/', path.read_text(), re.M):
            assert used == "xen" or order.index(used) >= order.index(own), path


def test_no_files_call_each_other_in_a_circle():
    """By the linker's symbols, so a pointer to a function counts as a call."""
    homes, wants = {}, {}
    for source in (TOP / "tools/xenoprof").rglob("*.c"):
        name = str(source.relative_to(TOP / "tools/xenoprof"))
        listing = run("nm", "-g", (TOP / "build/obj/tools/xenoprof" / name).with_suffix(".o")).stdout
        symbols = [line.split()[-2:] for line in listing.splitlines()]
        homes.update({symbol: name for kind, symbol in symbols if kind not in "Uw"})
        wants[name] = {symbol for kind, symbol in symbols if kind in "Uw"}

    graph = {name: {homes[symbol] for symbol in symbols & homes.keys()} for name, symbols in wants.items()}
    assert "recorder/arbiter.c" in graph["recorder/recorder.c"]
    graphlib.TopologicalSorter(graph).prepare()
