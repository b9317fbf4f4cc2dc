# SPDX-License-Identifier: GPL-2.0-or-later
"""Where vCPUs' time goes, against each guest's own count of its steal time."""
import json
import math
import re

import pytest

from checks import on_hosts

STATES = ("running", "waiting", "blocked", "offline")
TICKS_A_SECOND = 100


def on_schedulers(*hosts):
    return pytest.mark.parametrize("host, scheduler", [
        pytest.param(host, scheduler, marks=pytest.mark.scenario(f"waits_{scheduler}", host=host))
        for host in hosts for scheduler in ("credit2", "credit")])


everywhere = on_schedulers("waits", "waits-live", "waits-stock")
with_the_profiler = on_schedulers("waits", "waits-live")


def window_of(evidence, name):
    since, until = ((evidence.directory / f"{name}.{edge}").read_text().strip()
                    for edge in ("since", "until"))
    return "--since", f"@{since}", "--until", f"@{until}"


def waits_report(evidence, name):
    return evidence.session(name).report("--waits", *window_of(evidence, name))


def own_steal(evidence, name):
    text = (evidence.directory / f"{name}.stat").read_text()
    seconds = [float(number) for number in re.findall(r"^([\d.]+) [\d.]+$", text, re.M)]
    steal = [int(line.split()[8]) for line in re.findall(r"^cpu .*", text, re.M)]
    return (steal[1] - steal[0]) / TICKS_A_SECOND / (seconds[1] - seconds[0])


def entry_of(report, name):
    return next(entry for entry in report["domains"] if entry["domain"] == name)


def causes_of(report, name):
    waits = {wait["behind"]: wait["seconds"] for wait in report["waits"] if wait["domain"] == name}
    return {behind: seconds / sum(waits.values()) for behind, seconds in waits.items()}


@everywhere
@pytest.mark.parametrize("name", ["content", "capped", "neighbour", "three"])
def test_waiting_is_the_guests_own_steal_time(evidence, scheduler, name):
    shop, steal = entry_of(waits_report(evidence, name), "shop"), own_steal(evidence, name)
    waiting = shop["waiting"]
    print(f"{name} under {scheduler}: {100 * waiting:.1f}% waiting, {100 * steal:.1f}% steal")
    # To Linux, the moments for which poll stops it are stolen too.
    assert abs(waiting + shop["offline"] - steal) <= 0.05
    assert waiting < 0.02 if name == "content" else waiting > 0.5


@everywhere
def test_each_wait_is_charged_to_its_cause(evidence, scheduler):
    assert causes_of(waits_report(evidence, "capped"), "shop")[None] > 0.9
    assert causes_of(waits_report(evidence, "neighbour"), "shop")["batch"] > 0.9

    report = waits_report(evidence, "three")
    causes = causes_of(report, "shop")
    # Four standard errors, for the scans that found it waiting.
    bound = 4 * math.sqrt(0.25 / (50 * report["seconds"] * 2 / 3))
    assert abs(causes["batch"] - 0.5) < bound and abs(causes["mail"] - 0.5) < bound
    assert None not in causes


@with_the_profiler
def test_what_the_neighbour_was_running_is_shown(evidence, scheduler):
    report = waits_report(evidence, "neighbour")
    wait = next(wait for wait in report["waits"] if (wait["domain"], wait["behind"]) == ("shop", "batch"))
    assert wait["running"][0]["mode"] == "user"

    # It never stops waiting while batch runs, and dom0's CPU is not one that it waits for.
    session = evidence.session("neighbour")
    delaying, all_samples = session.counts("domain", "--waiter", "shop"), session.counts("domain")
    assert delaying["batch"] > 0.5 * all_samples["batch"] and not {"Domain-0", "shop"} & set(delaying)


@everywhere
@pytest.mark.parametrize("window", [(), ("--since", "+0.3", "--until", "+0.4"), ("--since", "+1.2"),
                                    ("--since", "+0.77", "--until", "+4.01")])
def test_the_four_states_add_up_to_the_time_that_passed(evidence, scheduler, window):
    for name in ("content", "capped", "three"):
        result = evidence.session(name).run("report", "--format", "json", "--waits", *window)
        assert "for which they are known" not in result.stderr
        report = json.loads(result.stdout)
        vcpus = [vcpu for entry in report["domains"] for vcpu in entry["vcpus"]]
        assert len(vcpus) == 5
        for vcpu in vcpus:
            assert sum(vcpu[state] for state in STATES) == pytest.approx(1, abs=0.001)
        assert entry_of(report, "Domain-0")["vcpus"][1]["offline"] == pytest.approx(1, abs=0.001)


@everywhere
def test_each_host_gets_the_finding_that_names_its_cause(evidence, scheduler):
    def findings(name):
        return [finding["text"] for finding in evidence.session(name).report()["findings"]]

    assert findings("content") == []
    assert re.fullmatch(r"shop waited for a CPU 7\d% of the time, mostly held back by its cap of 25%\.",
                        " ".join(findings("capped")))
    assert re.fullmatch(r"shop waited for a CPU \d\d% of the time, mostly behind batch, "
                        r"which is pinned to the same CPU\.", findings("neighbour")[0])
    assert sorted(text.split()[0] for text in findings("three")) == ["batch", "mail", "shop"]
    assert all("pinned to the same CPU" in text for text in findings("three"))


@everywhere
def test_the_settings_are_those_that_xl_made(evidence, scheduler):
    def settings(name, domain):
        (only,) = entry_of(waits_report(evidence, name), domain)["scheduling"]
        return [only[field] for field in ("scheduler", "pool", "weight", "cap", "affinity")]

    assert settings("capped", "shop") == [scheduler, 1, 256, 25, "1"]
    assert settings("neighbour", "batch") == [scheduler, 1, 512, 0, "1"]
    assert settings("three", "Domain-0") == ["credit2", 0, 256, 0, "all"]


@everywhere
def test_wake_up_delays_come_on_request(evidence, scheduler):
    assert entry_of(waits_report(evidence, "three"), "mail")["wake_delays"] is None

    # mail only sleeps and wakes, so its delays are all of its waiting.
    report = evidence.session("neighbour").report("--waits")
    mail = entry_of(report, "mail")
    least, most = (sum(bucket[edge] * bucket["count"] for bucket in mail["wake_delays"]) / 1e6
                   for edge in ("from_us", "below_us"))
    waited = mail["waiting"] * report["seconds"]
    print(f"{least:.4f} to {most:.4f} s of delays, {waited:.4f} s of waiting")
    assert 0 < least <= waited + 0.001


@on_hosts("settings", full=["waits"])
def test_changes_of_settings_have_their_times(evidence):
    capped, unpaused = (float((evidence.directory / name).read_text()) for name in ("capped", "unpaused"))
    changes = entry_of(evidence.session("changes").report("--waits"), "held")["scheduling"]
    assert [(change["weight"], change["cap"], change["soft_affinity"]) for change in changes] == [
        (256, 0, "all"), (100, 40, "all"), (100, 40, "1")]
    assert capped < changes[1]["since"] < capped + 4 and unpaused < changes[2]["since"]


@on_hosts("settings", full=["waits"])
def test_a_pause_is_not_taken_for_the_cap(evidence):
    def held(since, until):
        return evidence.session("changes").domains("--since", f"@{since}", "--until", f"@{until}")["held"]

    paused, unpaused = (float((evidence.directory / name).read_text()) for name in ("paused", "unpaused"))
    assert held(paused - 3, paused - 1.6)["capped"] == pytest.approx(0.6, abs=0.05)
    assert held(paused + 2, unpaused - 1.6)["offline"] == pytest.approx(1, abs=0.001)


@on_hosts("settings", full=["waits"])
def test_a_guest_that_comes_and_goes_has_the_time_that_xl_lists(evidence):
    report = evidence.session("changes").report()
    listed = float((evidence.directory / "listed").read_text().split()[-1])
    assert listed - 0.1 <= entry_of(report, "brief")["running"] * report["seconds"] <= listed + 1


@on_hosts("settings", full=["waits"])
def test_top_stat_and_the_metrics_show_waiting(evidence):
    top = json.loads(evidence.command("top").stdout.splitlines()[-1])
    for view in (top, evidence.json("stat")):
        assert entry_of(view, "held")["waiting"] == pytest.approx(0.6, abs=0.05)
        assert sum(entry_of(view, "held")[state] for state in STATES) == pytest.approx(1, abs=0.002)
    assert re.search(r"msec waiting +# +0\.[56]\d\d vCPUs waiting for a CPU",
                     evidence.command("stat-text").stdout)

    metrics = evidence.command("metrics").stdout
    seconds = {state: float(value) for state, value in re.findall(
        r'^xenoprof_domain_vcpu_seconds_total{domain="held",domid="\d+",state="(\w+)"} (.*)', metrics, re.M)}
    recorded = float(re.search(r"^xenoprof_recorded_seconds_total (.*)", metrics, re.M)[1])
    assert sum(seconds.values()) == pytest.approx(recorded, rel=0.002)
    assert seconds["waiting"] / recorded == pytest.approx(0.6, abs=0.05)


@on_hosts("borrowed_trace", full=["waits-stock"])
def test_a_recording_gives_the_trace_buffers_to_whoever_wants_them(evidence):
    assert evidence.command("during").stdout == "on 0x31800\n"
    for name in ("exits", "read"):
        assert evidence.command(name).stderr == "" and evidence.json(name)["rows"]
    assert evidence.command("xentrace").returncode == 0
    assert evidence.command("after").stdout == "off 0x2b1000\n"

    result = evidence.session("shared").run("report", "--format", "json")
    assert "another program took" in result.stderr and "for which they are known" in result.stderr
    dom0 = entry_of(json.loads(result.stdout), "Domain-0")
    assert sum(dom0[state] for state in STATES) == pytest.approx(2, abs=0.002)


@on_hosts("borrowed_trace", full=["waits-stock"])
def test_records_that_nobody_has_read_are_left_alone(evidence):
    refused = evidence.session("refused").report()
    assert entry_of(refused, "Domain-0")["waiting"] is None
    assert any("xentrace -T 1" in warning for warning in refused["warnings"])
    unasked = evidence.session("unasked").report()
    assert entry_of(unasked, "Domain-0")["waiting"] is None
    assert not any("xentrace" in warning for warning in unasked["warnings"])
    assert evidence.command("no-delays").returncode == 1
    assert "cannot time the wake-ups" in evidence.command("no-delays").stderr
    assert evidence.command("kept").stdout == "on 0x21000\n"

    for name in ("again", "mended"):
        assert evidence.session(name).domains()["Domain-0"]["waiting"] is not None
    assert evidence.command("mended").stdout.startswith("off ")
