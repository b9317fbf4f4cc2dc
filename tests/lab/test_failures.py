# SPDX-License-Identifier: GPL-2.0-or-later
"""What goes wrong on a host: wrong calls, a frozen or killed recorder, a full disk."""
import re

import pytest

from checks import assert_exact
from support import assert_refused


@pytest.mark.scenario("errors")
@pytest.mark.parametrize("name, words", [
    ("not-root", ["root", "sudo"]),
    ("unknown-domain", ['"nosuch"', "Domain-0 (0)"]),
    ("unknown-domain-file", ['"nosuch"', "Domain-0 (0)"]),
    ("missing-file", ["/nowhere", "No such file"]),
    ("junk-file", ["/etc/passwd", "vmlinux"]),
    ("program-file", ["ordinary program"]),
    ("other-build", ["build-id", "--force-symbols"]),
    ("linux-as-xen", ["--vmlinux"]),
    ("stop-nothing", ["xenoprof start"]),
    ("second-start", ["already running", "xenoprof stop"]),
    ("disk-filled", ["No space left", "free some space"]),
    ("disk-full", ["No space left", "free some space"]),
])
def test_one_line_with_cause_and_remedy(evidence, name, words):
    assert_refused(evidence.command(name), *words)


@pytest.mark.scenario("errors")
def test_nothing_recorded_earlier_is_lost(evidence):
    assert evidence.command("before").stdout == evidence.command("after").stdout != ""
    assert evidence.command("first-lives").returncode == 0
    assert evidence.command("leftovers").stdout.split() == ["current.xenoprof", "filler"]
    report = evidence.session("filled").report()
    assert report["seconds"] >= 1 and report["samples"] > 0 and not report["complete"]


@pytest.mark.scenario("frozen")
def test_accounting_is_exact_when_the_rings_overflow(evidence):
    session = evidence.session("frozen")
    report = session.report()
    web = session.domains()["web"]
    assert web["lost"] > 0 and web["samples"] > 0 and report["filtered"] > 0
    assert any("lost" in warning for warning in report["warnings"])
    assert len(session.lines("sample")) == report["samples"]
    assert_exact(report)


@pytest.mark.scenario("frozen")
def test_a_filling_ring_wakes_the_recorder(evidence):
    # Drains on time alone, even four a second, would store at most this many.
    session = evidence.session("small-rings")
    on_time_only = 85 * (4 * session.report()["seconds"] + 1)
    assert session.domains()["web"]["samples"] > on_time_only


@pytest.mark.scenario("killed")
def test_a_killed_recorder_leaves_a_session_and_a_host_that_work(evidence):
    report = evidence.session("killed").report()
    assert report["samples"] > evidence.json("before")["samples"] > 0
    assert not report["complete"] and "cut short" in " ".join(report["warnings"])
    assert report["xen_symbols"]["resolved_percent"] >= 99

    assert evidence.command("at-once").returncode == evidence.command("later").returncode == 0
    assert evidence.command("state").stdout == "state 0\npages 0\n"
    assert re.fullmatch(r'Recording: none\nDied: +the recording by "start" .* died; .*next.xenoprof has .*\n',
                        evidence.command("status").stdout)
    assert_refused(evidence.command("stop"), "died")
    assert evidence.command("forgotten").stdout == "Recording: none\n"
