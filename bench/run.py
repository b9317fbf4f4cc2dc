# SPDX-License-Identifier: GPL-2.0-or-later
"""Prints the table of docs/performance.md, or the parts of it that are named."""
import sys

import costs
import importing
import recordings
import scale
import symbols
from measure import WORK, print_heading

PARTS = {"symbols": symbols.main, "sampling": costs.sampling, "nmi-timer": costs.nmi_timer,
         "inspection": costs.inspection,
         "stopped": costs.stopped, "recordings": recordings.main, "collector": scale.collector,
         "flat": scale.flat, "callgraph": scale.callgraph, "exports": scale.exports,
         "rotation": scale.rotation, "growth": scale.growth, "import": importing.main}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(f"the parts are: {' '.join(PARTS)}")
    WORK.mkdir(parents=True, exist_ok=True)
    print_heading()
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
