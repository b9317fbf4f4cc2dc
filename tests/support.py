# SPDX-License-Identifier: GPL-2.0-or-later
"""What the command-line and the lab tests share."""
import json
import os
import shlex
import subprocess
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
XENOPROF = TOP / "build/sanitized/xenoprof"

# No test may reach a server that the user has configured.
os.environ.pop("DEBUGINFOD_URLS", None)


def run(*command, check=True, **options):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            errors="surrogateescape", **options)
    assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr, result.stderr
    assert not check or result.returncode == 0, result.stderr
    return result


def xenoprof(*arguments, **options):
    return run(XENOPROF, *arguments, **options)


def lab_build(*arguments, release=None, arch=None):
    """The directory of one part of the lab."""
    settings = {"LAB_RELEASE": release, "LAB_ARCH": arch}
    environment = {**os.environ, **{name: value for name, value in settings.items() if value}}
    return Path(run(TOP / "lab/build", *arguments, env=environment).stdout.strip())


def setting(name):
    """Of Config.mk."""
    listing = run("make", "-s", "-f", TOP / "Config.mk", "print-config").stdout
    return dict(word.split("=", 1) for word in shlex.split(listing))[name]


def assert_refused(result, *words, status=1):
    """One line on standard error with a cause and a remedy, and nothing else."""
    assert result.returncode == status, result.stderr
    assert result.stdout == ""
    assert result.stderr.startswith("xenoprof: ") and result.stderr.count("\n") == 1, result.stderr
    assert "; " in result.stderr
    for word in words:
        assert str(word) in result.stderr


class Session:
    def __init__(self, directory, name="current"):
        self.path = Path(directory) / f"{name}.xenoprof"
        self.options = ["--session-dir", directory, "--session", name]

    def run(self, command, *arguments, **options):
        return xenoprof(command, *self.options, *arguments, **options)

    def report(self, *arguments):
        return json.loads(self.run("report", "--format", "json", *arguments).stdout)

    def counts(self, keys, *arguments):
        """Samples by the values of the keys, the most first."""
        names = keys.split(",")
        return {tuple(row[name] for name in names) if len(names) > 1 else row[keys]: row["samples"]
                for row in self.report("--by", keys, *arguments)["rows"]}

    def domains(self, *arguments):
        return {entry["domain"]: entry for entry in self.report(*arguments)["domains"]}

    def script(self, *arguments):
        return [json.loads(line) for line in self.run("script", *arguments).stdout.splitlines()]

    def lines(self, kind, *arguments):
        return [line for line in self.script(*arguments) if line["type"] == kind]
