# SPDX-License-Identifier: GPL-2.0-or-later
"""top, driven through tmux in dom0, and into pipes."""
import json
import math
import re
import signal
from collections import Counter

import pytest


top = pytest.mark.scenario("top")
ends = pytest.mark.scenario("top_ends", host="slow")
batch = pytest.mark.scenario("top_batch", host="slow")

# The main screen, a visible cursor, and the usual cursor keys.
USUAL_MODES = "0 1 0\n"


def read(evidence, name):
    return (evidence.directory / name).read_text()


def screen(evidence, name):
    return read(evidence, f"{name}.screen")


def symbols(text):
    """The rows of the last table."""
    return [line.split() for line in text.split("Symbol")[-1].splitlines() if re.match(r" +[\d.]+% ", line)]


def assert_tidy(evidence, name, status):
    assert int(read(evidence, f"{name}.status")) == status
    assert read(evidence, f"{name}.before") == read(evidence, f"{name}.after") != ""
    assert read(evidence, f"{name}.modes") == USUAL_MODES
    assert "CPUs idle" not in screen(evidence, name)
    assert "state 0\n" in read(evidence, f"{name}.xen")


@top
def test_keys_lead_from_the_host_to_a_process(evidence):
    assert re.search(r"^. web +\d+ +pv +[1-9]\d+ ", screen(evidence, "host"), re.M)
    assert re.search(r"^. brief +\d+ +pvh +0 +0\.00 ", screen(evidence, "host"), re.M)
    assert "All domains > web (paused)\n" in screen(evidence, "domain")
    assert "brief" not in screen(evidence, "domain")
    assert {("user_fifty", "shares"), ("user_thirty", "libshares.so")} <= {
        (row[3], row[4]) for row in symbols(screen(evidence, "process"))}
    assert {row[2] for row in symbols(screen(evidence, "kernel"))} <= {"kernel"}
    assert "user_fifty" not in screen(evidence, "kernel")


@top
def test_the_screen_follows_a_resize(evidence):
    small = screen(evidence, "small").splitlines()
    assert len(small) == 16 and small[0].startswith("xenoprof top") and small[-1].startswith("q quit")
    assert small[1] == screen(evidence, "paused").splitlines()[1][:50].rstrip()
    assert screen(evidence, "large").splitlines()[29].startswith("q quit")


@top
def test_a_pause_holds_the_picture(evidence):
    assert screen(evidence, "paused").splitlines()[:2] == screen(evidence, "large").splitlines()[:2]


@top
def test_a_domain_vanishes_while_it_is_open(evidence):
    assert "All domains\n" in screen(evidence, "gone")
    assert re.search(r"^. web ", screen(evidence, "forgotten"), re.M)


@top
def test_quitting_leaves_nothing_behind(evidence):
    assert_tidy(evidence, "quit", 0)
    assert read(evidence, "sessions.before") == read(evidence, "sessions.after")
    assert "xenoprof top" in evidence.command("status").stdout


@pytest.mark.full
@ends
@pytest.mark.parametrize("name, status", [
    ("interrupt", 0), ("TERM", 0), ("HUP", 0), ("count", 0), ("refused", 1),
    ("QUIT", 128 + signal.SIGQUIT), ("SEGV", 128 + signal.SIGSEGV)])
def test_any_end_restores_the_terminal_and_stops_sampling(evidence, name, status):
    assert_tidy(evidence, name, status)


@pytest.mark.full
@ends
def test_errors_and_the_shell_stay_readable(evidence):
    assert 'no domain "nobody"' in screen(evidence, "refused")
    assert read(evidence, "suspended.modes") == USUAL_MODES


@pytest.mark.full
@batch
def test_each_interval_is_a_report_of_its_own(evidence):
    reports = [json.loads(line) for line in evidence.command("json").stdout.splitlines()]
    assert len(reports) == 5
    counts = Counter()
    for report in reports:
        assert report["samples"] == sum(row["samples"] for row in report["rows"])
        assert report["samples"] < 1.2 * report["seconds"] * report["rate"] * report["cpus"]
        for row in report["rows"]:
            if row["domain"] == "web" and row["mode"] == "user":
                counts[row["process"], row["symbol"]] += row["samples"]

    # The first waits for Xen's symbols, but not for those that the agent sends.
    for report, mode in ((reports[0], "xen"), (reports[-1], "kernel")):
        assert any(row["mode"] == mode and row["symbol"] for row in report["rows"])
    shares = {"user_fifty": 0.5, "user_thirty": 0.3, "user_twenty": 0.2}
    total = sum(counts["shares", name] for name in shares)
    assert total >= 500
    for name, share in shares.items():
        assert abs(counts["shares", name] / total - share) < 4.5 * math.sqrt(0.25 / total), counts


@pytest.mark.full
@batch
def test_json_has_the_same_fields_before_any_agent_joins(evidence):
    passive = evidence.command("passive")
    rows = json.loads(passive.stdout)["rows"]
    joined = json.loads(evidence.command("json").stdout.splitlines()[-1])["rows"]
    assert {tuple(row) for row in rows} == {tuple(row) for row in joined}
    assert {row["process"] for row in rows} == {None}
    assert "knows no process" not in passive.stderr


@pytest.mark.full
@batch
def test_a_pipe_gets_plain_text(evidence):
    text = evidence.command("text").stdout
    assert text.count("xenoprof top on lab") == 2 and "\033" not in text
    assert re.search(r"^web ", text, re.M) and "Domain-0" not in text
    assert evidence.command("head").returncode == 0


@pytest.mark.full
@batch
def test_sessions_and_recordings_are_left_alone(evidence):
    assert read(evidence, "sessions.before") == read(evidence, "sessions.after") != ""
    assert evidence.json("beside")["samples"] > 0 and evidence.session("other").report()["complete"]


@pytest.mark.full
@batch
def test_brief_processes_are_named_although_they_are_soon_forgotten(evidence):
    reports = map(json.loads, evidence.command("churn").stdout.splitlines()[5:])
    counts = Counter()
    for row in (row for report in reports for row in report["rows"]):
        if row["domain"] == "web" and row["mode"] == "user":
            counts[row["process"]] += row["samples"]
    print(counts)
    assert counts["twin_a"] > 100 and counts[None] < 0.1 * counts["twin_a"], counts
