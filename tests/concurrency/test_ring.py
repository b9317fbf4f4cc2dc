# SPDX-License-Identifier: GPL-2.0-or-later
"""The ring's code under ThreadSanitizer, and its protocol under spin."""
import re
import subprocess
from pathlib import Path

import pytest

from support import TOP, run

MODEL = Path(__file__).with_name("ring.pml")
FAULTS = sorted(set(re.findall(r"def (FAULT_\w+)", MODEL.read_text())))


@pytest.mark.parametrize("program, races", [("threads", False), ("threads_without_ordering", True)])
def test_real_threads(program, races):
    # The sanitizer's shadow memory does not fit beside a widely randomised layout.
    result = subprocess.run(["setarch", "-R", TOP / "build/tests" / program], capture_output=True, text=True,
                            env={"PATH": "/usr/bin", "TSAN_OPTIONS": "halt_on_error=1"})
    assert (bool(result.returncode), "data race" in result.stderr) == (races, races), result.stderr


def check_model(directory, *options):
    run("spin", *options, "-a", MODEL, cwd=directory)
    run("gcc", "-w", "-DSAFETY", "-o", "pan", "pan.c", cwd=directory)
    return run("./pan", "-w18", cwd=directory).stdout


def test_no_order_of_events_breaks_the_protocol(tmp_path):
    result = check_model(tmp_path)
    assert "errors: 0" in result and "Search not completed" not in result and "too small" not in result
    assert re.findall(r"\((\d+) of \d+ states\)", result) == ["0"] * 4, "some of the model is never reached"


@pytest.mark.parametrize("fault", FAULTS)
def test_the_model_needs_each_rule(tmp_path, fault):
    assert "assertion violated" in check_model(tmp_path, f"-D{fault}")
