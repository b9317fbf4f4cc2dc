# SPDX-License-Identifier: GPL-2.0-or-later
"""Running one of bench/lab's scripts."""
import json
import shutil
from pathlib import Path

from measure import PROGRAMS, TOP, WORK, XENOPROF, lab_build, output_of


def boot(name: str, script: str, *options: str | Path) -> Path:
    """Returns the directory that the script has filled."""
    work = WORK / name
    shutil.rmtree(work, ignore_errors=True)
    shutil.copytree(TOP / "bench/lab", work / "in")
    for program in (PROGRAMS / "fixed_work", PROGRAMS / "seventy", lab_build("probes") / "host_probe"):
        shutil.copy(program, work / "in")
    (work / "script").write_text(f"cd /out && exec sh -e /in/{script} >&2\n")
    output_of(TOP / "lab/run", *options, "--in", work / "in", "--out", work / "out",
              "--console", work / "console", work / "script")
    return work / "out"


def samples_of(session: Path, *filters: str) -> int:
    report = json.loads(output_of(XENOPROF, "report", "--session", session, "--format", "json",
                                  "--by", "domain", *filters))
    return sum(row["samples"] for row in report["rows"])
