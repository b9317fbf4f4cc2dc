# SPDX-License-Identifier: GPL-2.0-or-later
"""
Runs "make check-full" in parts, and skips each that has passed with the same inputs.

    parts.py [--list] [PATTERN...]

The quick suite is four parts.  Each other part is the slow tests of one file, on one lab host.
"""
import contextlib
import fnmatch
import hashlib
import io
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pytest

TOP = Path(__file__).resolve().parent.parent
PASSED = TOP / "build/passed"
QUICK = ["lint", "check-unit", "check-cli", "check-lab"]
SHARED_BY_SCENARIOS = ["lib", "tmux"]
SOURCES = ["Config.mk", "Makefile", "completion", "debian", "lab", "linux-patches", "scripts", "systemd",
           "tests", "tools", "xen"]


class Part(NamedTuple):
    command: list[str]
    own_files: set[Path] | None  # Of the tests and scenarios; None for all, and the documents too.


class Collector:
    def __init__(self) -> None:
        self.parts: dict[str, Part] = {}

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            scenario = item.get_closest_marker("scenario")
            host = scenario.kwargs.get("host", "main") if scenario else "main"
            name = item.path.stem.removeprefix("test_").replace("_", "-")
            part = self.parts.setdefault(name if host == "main" else f"{name}.{host}",
                                         Part([sys.executable, "-m", "pytest", "-q"], set()))
            assert part.own_files is not None
            part.command.append(f"{item.path}::{item.name}")
            part.own_files.add(item.path)
            if scenario:
                part.own_files.add(item.path.parent / f"scenarios/{scenario.args[0]}.sh")


def find_parts() -> dict[str, Part]:
    collector, log = Collector(), io.StringIO()
    with contextlib.redirect_stdout(log):
        status = pytest.main(["--collect-only", "-m", "full", str(TOP / "tests")], plugins=[collector])
    if status:
        sys.exit(log.getvalue())
    return {name: Part(["make", "-s", name], None) for name in QUICK} | collector.parts


def is_anothers(path: Path, own_files: set[Path]) -> bool:
    is_scenario = path.parent.name == "scenarios" and path.stem not in SHARED_BY_SCENARIOS
    return (is_scenario or path.match("test_*.py")) and path not in own_files


def digest_of(part: Part) -> str:
    """Of the checkout, and of the Debian packages that are installed."""
    digest = hashlib.sha256(subprocess.check_output(["dpkg-query", "--show"]))
    roots = [TOP / name for name in SOURCES]
    if part.own_files is None:
        roots += [TOP / "bench", TOP / "docs", *TOP.glob("*.md")]
    else:
        roots += [TOP / "docs/security.md"]  # It has the FLASK rules that are tested.
    for path in sorted(path for root in roots for path in (root, *root.rglob("*"))):
        if path.is_file() and path.suffix != ".pyc" and not is_anothers(path, part.own_files or {path}):
            digest.update(bytes(path.relative_to(TOP)) + hashlib.sha256(path.read_bytes()).digest())

    # These test a clone.
    if any(path.name == "test_packages.py" for path in part.own_files or ()):
        digest.update(subprocess.check_output(["git", "-C", TOP, "rev-parse", "HEAD"]))
    return digest.hexdigest()


def minutes_if_passed(name: str, digest: str) -> float | None:
    with contextlib.suppress(FileNotFoundError, ValueError):
        stamp = json.loads((PASSED / name).read_text())
        return float(stamp["minutes"]) if stamp["inputs"] == digest else None
    return None


def run_part(name: str, part: Part, digest: str) -> bool:
    print(f"{name}: running", flush=True)
    (PASSED / name).unlink(missing_ok=True)
    began = time.monotonic()
    if subprocess.run(part.command, cwd=TOP).returncode:
        return False
    PASSED.mkdir(parents=True, exist_ok=True)
    (PASSED / name).write_text(json.dumps({"inputs": digest, "minutes": (time.monotonic() - began) / 60}))
    return True


def main(patterns: list[str], only_list: bool) -> None:
    parts, failed = find_parts(), []
    for pattern in patterns:
        if not fnmatch.filter(parts, pattern):
            sys.exit(f'no part is called {pattern}; see "make list-parts"')
    for name, part in parts.items():
        if patterns and not any(fnmatch.fnmatch(name, pattern) for pattern in patterns):
            continue
        digest = digest_of(part)
        minutes = minutes_if_passed(name, digest)
        if minutes is not None:
            print(f"{name}: passed, in {minutes:.1f} minutes")
        elif only_list:
            print(f"{name}: to run")
        elif not run_part(name, part, digest):
            failed.append(name)
    if failed:
        sys.exit(f"failed: {' '.join(failed)}")


if __name__ == "__main__":
    main([word for word in sys.argv[1:] if word != "--list"], "--list" in sys.argv)
