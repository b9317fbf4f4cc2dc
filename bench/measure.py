# SPDX-License-Identifier: GPL-2.0-or-later
"""Running programs side by side, and printing how they compare."""
import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

TOP = Path(__file__).resolve().parent.parent
XENOPROF = TOP / "build/bin/xenoprof"
PROGRAMS = TOP / "build/bench"
WORK = PROGRAMS / "work"

Command = Sequence[str | int | Path]


@dataclass
class Usage:
    seconds: float
    mib: float


def output_of(*command: str | int | Path) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def lab_build(*arguments: str) -> Path:
    return Path(output_of(TOP / "lab/build", *arguments).strip())


def use(command: Command, output: str = os.devnull) -> Usage:
    # A child of ours would start out with our own peak of memory.
    measured = ["/usr/bin/time", "--format=%M", f"--output={WORK}/kib", *map(str, command)]
    with open(output, "wb") as stream:
        start = time.perf_counter()
        subprocess.run(measured, stdout=stream, stderr=subprocess.DEVNULL, check=True,
                       env={"LC_ALL": "C", "PATH": os.defpath, "HOME": str(WORK)})
        seconds = time.perf_counter() - start
    return Usage(seconds, int((WORK / "kib").read_text()) / 1024)


def median(runs: Sequence[Usage]) -> Usage:
    return Usage(statistics.median(run.seconds for run in runs), statistics.median(run.mib for run in runs))


def in_turns(rounds: int, *commands: Command, output: str = os.devnull) -> list[Usage]:
    runs = [[use(command, output) for command in commands] for _ in range(rounds)]
    return [median(own) for own in zip(*runs)]


def around(quick: Command, slow: Command) -> tuple[Usage, Usage]:
    """For a program that takes minutes, and so runs once."""
    *own, other = [use(quick), use(quick), use(slow)]
    return median([*own, use(quick), use(quick)]), other


def print_heading() -> None:
    print("| What | xenoprof | Against | Result | Target | Holds |\n|---|---|---|---|---|---|", flush=True)


def print_row(what: str, ours: str, theirs: str, result: str, target: str = "", holds: bool = True) -> None:
    verdict = ("yes" if holds else "**no**") if target else ""
    print(f"| {what} | {ours} | {theirs} | {result} | {target} | {verdict} |", flush=True)


def print_ratio(what: str, unit: str, ours: float, theirs: float, peer: str, limit: float | None) -> None:
    """The unit is a format, like "{:.1f} s".  Less is better."""
    def spell(ratio: float) -> str:
        return f"1/{1 / ratio:.3g}" if 0 < ratio < 0.3 else f"{ratio:.2f}x"

    print_row(what, unit.format(ours), f"{peer}: {unit.format(theirs)}", spell(ours / theirs),
              spell(limit) if limit else "", ours <= theirs * (limit or 0))
