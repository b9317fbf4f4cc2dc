# SPDX-License-Identifier: GPL-2.0-or-later
"""Large hosts, made up from the lab's recordings.  Nothing here is emulated."""
import json
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Iterator

from measure import (PROGRAMS, WORK, XENOPROF, Command, around, in_turns, lab_build, output_of,
                     print_ratio, print_row, use)
from recordings import recording

ROUNDS = 3
MILLION = 10**6
FILES_A_WEEK = 7 * 24 * 4


@contextmanager
def made_up(name: str, domains: int, samples: int, repeats: int = 1) -> Iterator[Path]:
    with TemporaryDirectory(dir=WORK) as scratch:
        session = Path(scratch) / "made-up.xenoprof"
        output_of(PROGRAMS / "synthesize", recording(name), session, domains, samples, repeats)
        yield session


def ours(command: str, session: Path, *options: str | Path) -> Command:
    return [XENOPROF, command, "--session", session, *options]


def perf(command: str, session: Path, *options: str) -> Command:
    export = session.with_suffix(".data")
    if not export.exists():
        output_of(*ours("export", session, "--format", "perf", "-o", export))
    return [shutil.which("perf") or "perf", command, "-i", export, *options]


def report_of(*options: str | int | Path) -> Any:
    return json.loads(output_of(XENOPROF, "report", "--format", "json", *options))


def count_lines(command: Command) -> int:
    return output_of(*command).count("\n")


def count_addresses(session: Path) -> int:
    return count_lines(ours("report", session, "--by", "domain,address", "--mode", "xen,kernel",
                            "--format", "csv")) - 1


def collector() -> None:
    found = json.loads(output_of(PROGRAMS / "collector", recording("flat")))
    rate = found["samples"] / found["seconds"] / MILLION
    print_row("Recorder, 4,096 rings: drain, compress and write", f"{found['lost']} lost", "one core",
              f"{rate:.1f} million samples a second", "10 million", rate >= 10 and not found["lost"])
    print_ratio(f"Recorder's memory after {found['samples'] // MILLION} million samples", "{:.0f} MiB",
                found["last_kib"] / 1024, found["early_kib"] / 1024, "after a tenth of them", 1.1)


def flat() -> None:
    with made_up("flat", 64, 10 * MILLION) as session:
        mine, other = around(ours("report", session, "--limit", "0"), perf("report", session, "--stdio"))
        what = f"Flat report of 10 million samples at {count_addresses(session):,} addresses"
        print_ratio(what, "{:.2f} s", mine.seconds, other.seconds, "`perf report`", 1 / 30)
        print_ratio("Its memory", "{:.0f} MiB", mine.mib, other.mib, "`perf report`", 1 / 2)


def callgraph() -> None:
    with made_up("stacks", 64, MILLION) as session:
        folded = ours("export", session, "--format", "folded")
        mine, other = around(ours("report", session, "--callgraph", "--limit", "0"),
                             perf("report", session, "--stdio", "-g"))
        print_ratio(f"Call graph of 1 million stacks, {count_lines(folded):,} distinct by name", "{:.2f} s",
                    mine.seconds, other.seconds, "`perf report -g`", 1 / 30)


def exports() -> None:
    with made_up("stacks", 64, MILLION) as session:
        folded, script, other = in_turns(ROUNDS, ours("export", session, "--format", "folded"),
                                         ours("script", session), perf("script", session))
        print_ratio("Folded export of 1 million stacks", "{:.2f} s", folded.seconds, other.seconds,
                    "`perf script`", 1 / 15)
        print_ratio("Their `script`", "{:.2f} s", script.seconds, other.seconds, "`perf script`", 1)


def rotation() -> None:
    with TemporaryDirectory(dir=WORK) as scratch:
        output_of(PROGRAMS / "synthesize", recording("flat"), scratch, 8, FILES_A_WEEK)
        middle = Path(scratch) / f"auto-{FILES_A_WEEK // 2}.xenoprof"
        moment = int(report_of("--session", middle)["since"]) + 300
        minute = (f"--since=@{moment}", f"--until=@{moment + 60}")
        from_week: Command = ["--session-dir", scratch, *minute]
        from_file: Command = ["--session", middle, *minute]
        if report_of(*from_week)["rows"] != report_of(*from_file)["rows"]:
            sys.exit("the minute has other rows in the week than in its file")
        week, file = in_turns(5 * ROUNDS, [XENOPROF, "report", *from_week], [XENOPROF, "report", *from_file])
        print_ratio(f"Report of a minute out of a week's {FILES_A_WEEK} files", "{:.3f} s", week.seconds,
                    file.seconds, "out of its file", 2)

        first = report_of("--session", Path(scratch) / "auto-1.xenoprof")["since"]
        cost = use([XENOPROF, "report", "--session-dir", scratch, f"--since=@{first}", "--format=json"],
                   f"{scratch}/week.json")
        whole = json.loads(Path(scratch, "week.json").read_text())
        count = whole["samples"]
        warnings = [text for text in whole["warnings"] if " lost" not in text]
        print_row(f"Report of the whole week, {count:,} samples",
                  f"{cost.seconds:.1f} s, {cost.mib:.0f} MiB", "",
                  "; ".join(warnings) or "no limit met", "none met",
                  not warnings and count == FILES_A_WEEK * report_of("--session", middle)["samples"])


def growth() -> None:
    with made_up("flat", 64, 10 * MILLION) as small, made_up("flat", 64, 100 * MILLION) as large, \
            made_up("flat", 64, 10 * MILLION, repeats=10) as repeated:
        ten, hundred, same = in_turns(ROUNDS, *(ours("report", each) for each in (small, large, repeated)))
        print_ratio("Report of 100 million samples", "{:.2f} s", hundred.seconds, ten.seconds,
                    "10 million", 10)
        print_ratio("Its memory, per address", "{:.0f} bytes", hundred.mib * 2**20 / count_addresses(large),
                    ten.mib * 2**20 / count_addresses(small), "10 million", 1.1)
        print_ratio("Its memory, if the addresses are the same", "{:.0f} MiB", same.mib, ten.mib,
                    "10 million", 1.1)

    vmlinuz = lab_build("kernel", "6.1") / "vmlinuz"
    with made_up("flat", 1024, MILLION) as session:
        many, one = in_turns(ROUNDS, *(
            ours("report", session, "--force-symbols",
                 *(f"--vmlinux={i}={vmlinuz}" for i in range(1, count + 1)))
            for count in (1024, 1)))
        print_ratio("Report with one vmlinuz for 1,024 domains", "{:.2f} s", many.seconds, one.seconds,
                    "for one", None)
        print_ratio("Its memory", "{:.0f} MiB", many.mib, one.mib, "for one", 1.1)
