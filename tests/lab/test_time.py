# SPDX-License-Identifier: GPL-2.0-or-later
"""Windows of real recordings, and a rotation whose clock is set."""
import pytest

from checks import on_hosts
from session_bytes import as_first_released
from support import Session

windows = on_hosts("windows", "intel", full=["amd"])
clock_steps = on_hosts("clock_steps", full=["slow"])


def window(evidence, since, until):
    """The moments were noted to the second, so it keeps a second clear of the first."""
    def moment(name):
        return int((evidence.directory / name).read_text())

    return "--since", f"@{moment(since) + 1}", "--until", f"@{moment(until) - 1}"


@windows
@pytest.mark.parametrize("form", ["as recorded", "as first released"])
def test_a_guest_that_rests_and_then_runs_reads_so_in_each_window(evidence, form, tmp_path):
    session = evidence.session("two")
    if form == "as first released":
        Session(tmp_path).path.write_bytes(as_first_released(session.path.read_bytes()))
        session = Session(tmp_path)
    assert session.report()["source"] == "counters"
    resting = session.domains(*window(evidence, "resting", "rested"))["web"]["cpus"]
    running = session.domains(*window(evidence, "running", "ran"))["web"]["cpus"]
    print(f"{resting} CPUs at rest, and {running} flat out")
    assert resting < 0.05 and abs(running - 1) <= 0.07


@windows
def test_each_second_fits_the_host_and_they_add_up(evidence):
    session = evidence.session("two")
    whole = session.report()
    rows = session.report("--by", "time,domain", "--interval", "1s", "--domain", "web")["rows"]
    assert max(row["cpus"] for row in rows) <= 1
    assert sum(row["samples"] for row in rows) == session.domains()["web"]["samples"]
    assert whole["busy_cpus"] + whole["idle_cpus"] == pytest.approx(whole["cpus"], abs=0.05)


@clock_steps
def test_a_clock_that_is_set_deletes_and_hides_nothing(evidence):
    steps = evidence.directory / "steps"
    back, first, forward = (Session(steps, path.stem).report() for path in sorted(steps.iterdir()))
    recent = evidence.json("recent")
    assert recent["samples"] == first["samples"] + forward["samples"] + back["samples"]
    assert sum("clock was set" in warning for warning in recent["warnings"]) == 2
    assert evidence.json("plain")["since"] == back["since"]
