# SPDX-License-Identifier: GPL-2.0-or-later
"""The sources of samples, on each kind of host that the lab can be."""
import math
import re
from collections import Counter, defaultdict

import pytest

from checks import assert_exact, assert_split, on_hosts
from support import assert_refused


def return_path(session):
    """Samples in Xen's return to a PV guest, which runs with interrupts off throughout."""
    return session.counts("symbol", "--mode", "xen").get("restore_all_guest", 0)


@pytest.mark.scenario("sources")
@pytest.mark.parametrize("device", ["hpet", "pit"])
def test_nmi_timer_sees_code_with_interrupts_off(evidence, device):
    session = evidence.session(device)
    report = session.report()
    assert (report["source"], report["device"]) == ("nmi-timer", device)
    assert return_path(session) >= 10
    assert sum(row["irqs_off"] for row in report["rows"] if row["mode"] == "xen") >= 100
    assert set(session.counts("cpu")) == {0, 1}
    assert_exact(report)


@pytest.mark.scenario("sources")
def test_timer_misses_it_and_says_so(evidence):
    session = evidence.session("timer")
    report = session.report()
    assert report["source"] == "timer" and report["xen"] >= 100
    assert return_path(session) == 0
    assert not any(row["irqs_off"] for row in report["rows"] if row["mode"] == "xen")
    assert any("interrupts off" in warning for warning in report["warnings"])
    assert "cannot see Xen code that runs with interrupts off" in session.run("report").stdout
    assert_exact(report)


@pytest.mark.scenario("sources")
def test_xen_and_dom0_have_symbols_with_no_option(evidence):
    report = evidence.session("hpet").report()
    assert report["xen_symbols"]["resolved_percent"] >= 99
    dom0, = (entry for entry in report["domains"] if entry["domid"] == 0)
    assert dom0["symbols"]["resolved_percent"] >= 99 and dom0["symbols"]["verified"]
    assert min(dom0["xen"], dom0["kernel"], dom0["user"]) > 0


@pytest.mark.scenario("sources")
def test_the_ends_of_the_range_of_rates(evidence):
    slow, fast = evidence.session("slow").report(), evidence.session("fast").report()
    # The device fires every 50 ms at this rate; only every other shot is a sample.
    assert 0 < slow["taken"] <= 2 * (slow["seconds"] * 10 / 0.75 + 3)
    assert slow["idle"] > 0
    assert fast["taken"] > slow["taken"]
    assert_exact(fast)
    assert "too few" in " ".join(evidence.session("short").report()["warnings"])


@pytest.mark.scenario("sources")
def test_record_runs_a_command(evidence):
    result = evidence.command("command")
    assert (result.returncode, result.stdout) == (0, "done\n")
    assert "ended with status 3" in result.stderr
    assert evidence.session("command").report()["seconds"] >= 1


@pytest.mark.scenario("sources")
def test_start_stop_and_report_need_no_option(evidence):
    report = evidence.command("plain")
    assert report.returncode == 0 and re.search(r"Domain-0 +kernel +\S+ +vmlinux\S* +\w+", report.stdout)
    assert evidence.command("lock").returncode == 0


@pytest.mark.scenario("hotplug")
@pytest.mark.parametrize("source", ["pit", "timer"])
def test_a_cpu_that_comes_back_is_sampled_again(evidence, source):
    session = evidence.session(source)
    back_ns = evidence.json(source)["seconds"] * 1e9
    assert {s["cpu"] for s in session.lines("sample") if s["time_ns"] > back_ns} == {0, 1}
    assert_exact(session.report())


@pytest.mark.scenario("gated_pit", host="gated-pit")
def test_hpet_serves_through_irq0_where_it_replaces_the_pit(evidence):
    report = evidence.session("auto").report()
    assert report["device"] == "hpet" and report["samples"] > 100
    assert_refused(evidence.command("pit"), "--source auto")


@pytest.mark.scenario("no_legacy_ports", host="no-legacy-ports")
def test_timer_is_the_last_resort_where_an_nmi_would_look_like_a_hardware_error(evidence):
    assert evidence.session("auto").report()["source"] == "timer"
    assert_refused(evidence.command("nmi"), "--source auto")


@pytest.mark.scenario("remapping", host="remapping")
def test_pit_serves_beside_interrupt_remapping_and_the_watchdog(evidence):
    assert "Interrupt remapping enabled" in evidence.command("messages").stdout
    session = evidence.session("auto")
    assert session.report()["device"] == "pit"
    assert set(session.counts("cpu")) == {0, 1, 2, 3}
    assert_refused(evidence.command("hpet"), "--source auto")


@on_hosts("in_step", "main", full=["intel"])
def test_work_that_is_in_step_with_the_period_is_split_rightly(evidence, host):
    session, functions = evidence.session("in-step"), ["memchr", "strnlen", "memscan"]
    assert session.report()["source"] == {"main": "nmi-timer", "intel": "counters"}[host]
    assert_split(session.counts("symbol", "--mode", "kernel"), functions)

    # It really was in step: the phase of a sample tells its function.  The two clocks drift, so only
    # samples that are close in time are compared.  By chance, 38% of the pairs would agree.
    by_phase, period = defaultdict(Counter), 10**9 // 997
    for sample in session.lines("sample"):
        if sample.get("symbol") in functions:
            time = sample["time_ns"]
            by_phase[time // (50 * 10**6), time % period * 10 // period][sample["symbol"]] += 1
    pairs = sum(math.comb(counts.total(), 2) for counts in by_phase.values())
    agree = sum(math.comb(count, 2) for counts in by_phase.values() for count in counts.values())
    print(f"{agree} of {pairs} pairs agree")
    assert agree > 0.6 * pairs
