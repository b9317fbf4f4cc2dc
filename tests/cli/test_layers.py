# SPDX-License-Identifier: GPL-2.0-or-later
"""The tools' directories depend on each other only as the architecture says."""
import re

from support import TOP


def test_each_directory_uses_only_later_ones():
    rows = re.findall(r"^\| `tools/[^|]*", (TOP / "docs/architecture.md").read_text(), re.M)
    order = re.findall(r"(\w+)/`", "".join(rows))
    for path in (TOP / "tools/xenoprof").rglob("*.[ch]"):
        own = path.relative_to(TOP / "tools/xenoprof").parts[0]
        for used in re.findall(r'^#include "(\w+)/', path.read_text(), re.M):
            assert used == "xen" or order.index(used) >= order.index(own), path
