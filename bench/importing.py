# SPDX-License-Identifier: GPL-2.0-or-later
"""Importing a perf.data, against perf's own reading of it."""
import re
import shutil
import subprocess

from measure import WORK, XENOPROF, in_turns, print_ratio

ROUNDS = 3
FORMS: dict[str, list[str]] = {"": [], " with stacks": ["-g"], " with stacks, compressed": ["-g", "-z"]}
LOAD = "timeout 8 sh -c 'while :; do head -c 2M /dev/urandom | gzip | sha256sum; done' >/dev/null; true"


def main() -> None:
    data, sessions = WORK / "import.data", WORK / "imported"
    for what, options in FORMS.items():
        subprocess.run(["perf", "record", "-q", "-e", "cpu-clock", "-F", "20000", *options, "-o", str(data),
                        "sh", "-c", LOAD], check=True, env={"HOME": str(WORK), "PATH": "/usr/bin:/bin"})
        stats = subprocess.check_output(["perf", "report", "--stats", "-i", str(data)], text=True)
        samples = int(re.findall(r"SAMPLE events: +(\d+)", stats)[0])
        ours, theirs = in_turns(ROUNDS, [XENOPROF, "import", "--session-dir", sessions, data],
                                ["perf", "script", "-i", data])
        print_ratio(f"Import of {samples:,} samples{what}", "{:.2f} s", ours.seconds, theirs.seconds,
                    "`perf script`", 1.0)
        shutil.rmtree(sessions)
        data.unlink()
