# SPDX-License-Identifier: GPL-2.0-or-later
"""One recorder for all commands: side by side, under load, and out of its own profile."""
import json
import math
import re
import statistics

import pytest

from checks import assert_exact, on_hosts
from scrapers import assert_accepted
from support import Session, assert_refused, xenoprof

together = pytest.mark.scenario("together")
loaded = pytest.mark.scenario("loaded", host="loaded")
unobtrusive = pytest.mark.scenario("unobtrusive", host="quiet")
renamed = pytest.mark.scenario("renamed", host="slow")
CPUS = 2


def moment(evidence, name):
    return float((evidence.directory / name).read_text())


def sessions_in(directory):
    return [Session(directory, path.stem) for path in sorted(directory.glob("*.xenoprof"))]


def report_of_all(directory, *options):
    since = sessions_in(directory)[0].report()["since"]
    return json.loads(xenoprof("report", "--session-dir", directory, "--since", f"@{math.ceil(since)}",
                               "--format", "json", *options).stdout)


def assert_at_rate(reports, rate):
    """A busy emulator drops ticks.  Each rate here is twice the one before, so half of it still tells."""
    taken = sum(report["taken"] for report in reports)
    due = sum(report["seconds"] for report in reports) * rate * CPUS
    ticks = sum(report["seconds"] * report["achieved_rate"] for report in reports) * CPUS
    print(f"=> {taken} samples at {rate} Hz, of {ticks:.0f} ticks that came, and {due:.0f} that were due")
    assert {report["rate"] for report in reports} == {rate}
    assert due / 2 < taken < due + 4 * math.sqrt(due) and taken > ticks - 4 * math.sqrt(ticks)
    assert not any(report["lost"] for report in reports)


@together
def test_each_command_gets_its_own_rate_at_the_same_time(evidence):
    status = evidence.json("status")
    assert {each["command"]: each["rate"] for each in status["subscribers"]} == {
        "rotate": 19, "top": 499, "record": 997, "stat": 0, "serve": 199}

    stacks = evidence.session("stacks").report()
    assert_at_rate([stacks], 997)
    assert_exact(stacks)
    assert stacks["stacks"]["kernel_complete"] > 1000

    shown = [json.loads(line) for line in evidence.command("top").stdout.splitlines()]
    assert_at_rate(shown, 499)
    assert len(shown) == 8 and all(report["stacks"] is None and report["filtered"] for report in shown)

    scraped = assert_accepted((evidence.directory / "scraped").read_bytes()).totals("samples").total()
    assert 0.5 < scraped / (10 * 199 * CPUS) < 1 + 4 / math.sqrt(scraped)
    assert evidence.command("stat").returncode == 0 and "web" in evidence.command("stat").stdout


@together
def test_the_rotation_has_no_gap_whoever_comes_goes_or_is_killed(evidence):
    reports = [session.report() for session in sessions_in(evidence.directory / "rotation")]
    assert len(reports) > 4 and report_of_all(evidence.directory / "rotation")["gaps"] == []
    assert_at_rate(reports, 19)
    for report, following in zip(reports, reports[1:]):
        assert_exact(report)
        assert abs(following["since"] - report["until"]) < 0.01
        assert report["xen_symbols"]["resolved_percent"] in (None, 100)


@together
def test_stop_ends_only_what_start_began(evidence):
    assert_refused(evidence.command("stop"), "xenoprof start", "kill")
    assert {each["command"] for each in evidence.json("survivors")["subscribers"]} == {"rotate", "start"}


@together
def test_a_subscriber_that_is_killed_or_stopped_costs_no_sample(evidence):
    for name in ("witness", "stopped"):
        assert_at_rate([evidence.session(name).report()], 499)
        assert_exact(evidence.session(name).report())
    died, = evidence.json("survivors")["died"]
    assert (died["command"], died["file"]) == ("record", "/out/together/victim.xenoprof")


@together
def test_when_the_recorder_is_killed_all_go_on_or_say_why_not(evidence):
    for name in ("orphan-record", "orphan-stat"):
        assert evidence.command(name).returncode == 1 and "the recorder died" in evidence.command(name).stderr
    orphan = evidence.session("orphan").report()
    assert orphan["samples"] > 0 and "the recorder died" in " ".join(orphan["warnings"])

    top = evidence.command("orphan-top")
    assert top.returncode == 0 and "the recorder died" in top.stderr and len(top.stdout.splitlines()) == 8
    before, after = (session.report() for session in sessions_in(evidence.directory / "revived"))
    assert not before["complete"] and after["complete"] and after["samples"] > 0
    assert evidence.command("state").stdout == "state 0\npages 0\n"


@loaded
def test_stacks_of_busy_guests_lose_nothing_and_end_on_time(evidence):
    session = evidence.session("stacks")
    report, domains = session.report(), session.domains()
    took = moment(evidence, "ended") - moment(evidence, "began")
    print(f"=> {report['lost']} of {report['taken']} lost in {report['seconds']} s; it took {took:.1f} s")
    assert report["lost"] <= 0.005 * report["taken"] and 15 <= report["seconds"] <= 16
    assert_exact(report)

    guests = [domains[name] for name in ("one", "two", "three")]
    mean = statistics.mean(guest["samples"] for guest in guests)
    print("=>", [(guest["samples"], guest["stacks"]["kernel_complete_percent"]) for guest in guests])
    assert all(abs(guest["samples"] - mean) < 4 * math.sqrt(mean) for guest in guests)
    assert all(guest["stacks"]["kernel_complete"] > guest["samples"] / 2 for guest in guests)


@loaded
@pytest.mark.parametrize("name", ["early", "subscriber", "recorder"])
def test_a_kill_costs_two_seconds_at_most_and_status_tells(evidence, name):
    report = evidence.session(name).report()
    missing = moment(evidence, f"{name}.killed") - report["until"]
    print(f"=> the last {missing:.2f} s are missing")
    assert missing <= 2 and not report["complete"]
    assert_at_rate([report], 997)
    assert "died" in evidence.command(name).stdout + evidence.command(name).stderr


@unobtrusive
def test_a_second_recording_adds_little_to_dom0(evidence):
    second, rest = evidence.session("second"), float(evidence.command("rest").stdout)
    dom0, ours = second.domains()["Domain-0"]["cpus"], second.report()["profiler_cpus"]
    print(f"=> dom0 has {rest:.3f} CPUs at rest, and {dom0} then, with {ours} ours")
    assert dom0 - rest <= 0.1
    assert 0 < ours <= dom0


@unobtrusive
def test_its_own_rows_and_warnings_stay_out_of_the_way(evidence):
    shown = evidence.session("first").run("report")
    header, rows = shown.stdout.split("Hottest symbols")
    assert re.search(r"^Profiler: [\d.]+ CPUs", header, re.M) and "xenoprof" not in rows
    assert "stripped" not in shown.stderr
    own = evidence.session("first").run("report", "--process", "xenoprof").stdout
    assert "xenoprof" in own.split("Hottest symbols")[1]


@unobtrusive
def test_a_boundary_of_rotation_adds_as_little(evidence):
    directory = evidence.directory / "rotation"
    starts = [session.report()["since"] for session in sessions_in(directory)[1:]]
    rows = evidence.session("timeline").report("--by", "time", "--interval", "1s", "--domain", "0")["rows"]
    near, far = [], []
    for row in rows:
        if row["seconds"] > 0.99 and row["time"] > rows[1]["time"]:
            (near if any(-1 < row["time"] - start <= 0 for start in starts) else far).append(row["cpus"])
    at_boundary, usual = statistics.median(near), statistics.median(far)
    print(f"=> dom0 has {at_boundary:.3f} CPUs in a boundary's second, and {usual:.3f} in others")
    assert len(near) >= 10 and at_boundary - usual <= 0.1


@renamed
def test_a_domain_that_is_renamed_is_followed(evidence):
    session = evidence.session("renamed")
    assert "web" not in session.domains() and not session.domains()["shop"]["filtered"]
    assert session.domains()["shop"]["cpus"] > 0.5


@renamed
def test_a_silent_xenstored_gets_a_message_within_seconds(evidence):
    assert_refused(evidence.command("named"), "xenstored")
    assert moment(evidence, "refused") - moment(evidence, "began") < 10
    assert evidence.command("all").returncode == 0 and "xenstored" in evidence.command("all").stderr
    assert any(re.fullmatch(r"Domain-[1-9]\d*", name) and domain["cpus"] > 0.5
               for name, domain in evidence.session("all").domains().items())


@on_hosts("on_demand", full=["loaded", "stock"])
def test_no_page_that_is_on_demand_is_populated(evidence, host):
    assert evidence.command("before").stdout == evidence.command("after").stdout != ""
    symbols = evidence.session("lean").domains()["lean"]["symbols"]
    if host == "stock":
        assert "on demand" in symbols["note"].replace("-", " ")
    else:
        assert symbols["release"] and 0 < int(evidence.command("frames").stdout) < 128 * 256
