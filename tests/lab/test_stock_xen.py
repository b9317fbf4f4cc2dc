# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's own Xen, which has no profiler of ours; and old guests on ours."""
import re

import pytest

from checks import assert_exact, assert_split, on_hosts
from support import Session, assert_refused

polled = pytest.mark.scenario("polled", host="stock")
classic = on_hosts("classic", full=["stock-intel"])


@polled
@pytest.mark.parametrize("guest, functions", [("web", ["memchr", "strnlen", "memscan"]),
                                              ("cache", ["split_fifty", "split_thirty", "split_twenty"])])
def test_a_bare_recording_polls(evidence, guest, functions):
    session = evidence.session("bare")
    assert session.report()["source"] == "poll"
    assert "cannot see" in session.run("report").stdout

    assert_split(session.counts("symbol", "--domain", guest, "--mode", "kernel"), functions, points=5)
    assert_exact(session.report())


@polled
def test_a_blocked_vcpu_is_not_busy(evidence):
    session = evidence.session("bare")
    domains = session.domains()
    before, after = (float(evidence.command(name).stdout.split()[-1]) for name in ("before", "after"))
    # xl rounds to a tenth of a second.
    assert domains["quiet"]["cpus"] * session.report()["seconds"] <= after - before + 0.2
    assert domains["web"]["cpus"] > 0.3
    assert domains["quiet"]["samples"] < 0.05 * domains["web"]["samples"]
    assert any(line["count"] for line in evidence.session("running").lines("asleep_ns"))


@polled
def test_polled_samples_have_stacks(evidence):
    samples = [s for s in evidence.session("stacks").lines("sample") if s.get("symbol") == "memchr"]
    whole = [s for s in samples
             if [frame.get("symbol") for frame in s.get("stack", [])][:2] == ["run", "kthread"]]
    print(f"=> {len(whole)} of {len(samples)} have their stack")
    assert len(whole) > 50 and all(s.get("cut_short") for s in samples if s not in whole)


@polled
def test_killing_the_collector_leaves_no_guest_paused(evidence):
    states = re.findall(r"\s([-rbpscd]{6})\s", (evidence.directory / "after-kills").read_text())
    assert len(states) == 20 and not any("p" in state for state in states)


@polled
def test_opcontrol_works_beside_another_recording(evidence):
    for session in (Session(evidence.directory / "op"), evidence.session("beside")):
        report = session.report()
        assert report["source"] == "poll" and report["complete"] and report["kernel"] > 100


@polled
def test_what_needs_our_xen_says_so(evidence):
    assert_refused(evidence.command("counters"), "without the profiler", "make xen")
    doctor = evidence.command("doctor")
    assert doctor.returncode == 0 and re.search(r"^ok +poll", doctor.stdout, re.M)
    assert re.search(r"^absent +profiler .*make xen", doctor.stdout, re.M)
    events = evidence.command("events").stdout
    assert "make xen" in events and "cpu-clock" in events and "cycles" not in events


@classic
def test_the_classic_events_are_listed_also_while_a_recording_runs(evidence):
    events = evidence.command("events").stdout
    assert events.startswith("Counters: classic") and re.search(r"^cycles ", events, re.M)
    assert evidence.command("events-meanwhile").stdout == events


@classic
def test_the_classic_profiler_is_taken_only_when_it_is_named(evidence):
    assert evidence.session("auto").report()["source"] == "poll"
    assert "guests can read the counters" in evidence.command("start").stderr
    session = evidence.session("bare")
    report = session.report()
    assert report["source"] == "classic" and report["xen"] > 0
    assert_split(session.counts("symbol", "--domain", "web", "--mode", "kernel"),
                 ["memchr", "strnlen", "memscan"])
    assert_exact(report)
    assert_refused(evidence.command("tiny"), "5000", "100000", status=2)


@classic
def test_a_killed_collector_and_a_dead_guest_leave_nothing_behind(evidence):
    assert evidence.session("again").report()["source"] == "classic"
    assert evidence.command("gone").returncode == 0 and "(null)" not in evidence.command("list").stdout


@on_hosts("veteran", full=["slow", "stock-intel"])
def test_one_client_of_the_classic_protocol_works_on_both(evidence, host):
    assert evidence.command("uninvited").stdout == "0,0,0,0,0\n"
    user, kernel, xen, xen_addresses, interrupts = map(int, evidence.command("counts").stdout.split(","))
    print(f"=> {host}: {user} user, {kernel} kernel, {xen} Xen, in {interrupts} interrupts")
    assert kernel > 300 and xen > 0 and interrupts > 3
    assert "does not answer" not in evidence.command("start").stderr
    if host == "slow":
        assert xen_addresses == 0 and "(null)" not in evidence.command("list").stdout
        assert evidence.session("old").domains()["old"]["kernel"] >= kernel
    else:
        assert xen_addresses > 0
