# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs fuzz targets.  As a program, it takes the seconds for each, and their names."""
import subprocess
import sys
import tempfile
from pathlib import Path

import seeds
from support import TOP

BUILD = TOP / "build/sanitized/fuzz"
TARGETS = sorted(path.stem for path in (TOP / "tests/fuzz/targets").glob("*.c"))


def fuzz(name, corpus, *options):
    """Returns the status, and the log, which names the file that a finding is kept in."""
    corpus.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for number, seed in enumerate(getattr(seeds, name)(Path(scratch))):
            (corpus / f"seed-{number}").write_bytes(seed)
    result = subprocess.run([BUILD / name, f"-artifact_prefix={BUILD}/{name}-", "-timeout=20", *options,
                             corpus], stderr=subprocess.PIPE, text=True, errors="replace")
    return result.returncode, result.stderr


if __name__ == "__main__":
    findings = 0
    for target in sys.argv[2:]:
        status, log = fuzz(target, BUILD / "corpus" / target, f"-max_total_time={sys.argv[1]}")
        print(f"{target}:", *log.splitlines()[-70 if status else -2:], sep="\n", flush=True)
        findings += bool(status)
    sys.exit(findings and 1)
