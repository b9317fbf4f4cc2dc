# SPDX-License-Identifier: GPL-2.0-or-later
"""The sources of samples, on each kind of host that the lab can be."""
import json
import math
import re
from collections import Counter, defaultdict

import pytest

from checks import assert_exact, assert_split, on_hosts
from support import Session, assert_refused


def return_path(session):
    """Samples in Xen's return to a PV guest, which runs with interrupts off throughout."""
    return session.counts("symbol", "--mode", "xen").get("restore_all_guest", 0)


@on_hosts("sources", "main", "four-cpus")
def test_nmi_timer_sees_code_with_interrupts_off(evidence, host):
    session = evidence.session("nmi-timer")
    report = session.report()
    assert report["source"] == "nmi-timer"
    assert return_path(session) >= 10
    assert sum(row["irqs_off"] for row in report["rows"] if row["mode"] == "xen") >= 100
    assert set(session.counts("cpu")) == set(range(4 if host == "four-cpus" else 2))
    assert_exact(report)


@on_hosts("sources", "main", "four-cpus")
@pytest.mark.parametrize("source", ["nmi-timer", "timer"])
def test_late_ticks_do_not_come_in_bunches(evidence, source):
    by_cpu = defaultdict(list)
    for sample in evidence.session(source).lines("sample"):
        by_cpu[sample["cpu"]].append(sample["time_ns"])

    # Only the first of them can be late, and 50 intervals vary by one period, as a standard error.
    shortest = min(last - first for times in map(sorted, by_cpu.values())
                   for first, last in zip(times, times[50:]))
    print(f"=> 50 periods took {shortest / 1e6:.1f} ms at the least")
    assert shortest > 43 * 10**9 / 997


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
    report = evidence.session("nmi-timer").report()
    assert report["xen_symbols"]["resolved_percent"] >= 99
    dom0, = (entry for entry in report["domains"] if entry["domid"] == 0)
    assert dom0["symbols"]["resolved_percent"] >= 99 and dom0["symbols"]["verified"]
    assert min(dom0["xen"], dom0["kernel"], dom0["user"]) > 0


@pytest.mark.scenario("sources")
def test_the_ends_of_the_range_of_rates(evidence):
    slow, fast = evidence.session("slow").report(), evidence.session("fast").report()
    assert 0 < slow["taken"] <= 2 * (slow["seconds"] * 10 / 0.75 + 3)
    assert slow["idle"] > 0
    assert fast["taken"] > slow["taken"]
    assert_exact(fast)
    assert "too few" in " ".join(evidence.session("short").report()["warnings"])
    assert evidence.session("seldom").report()["taken"] == 2
    assert_refused(evidence.command("hpet"), "nmi-timer", status=2)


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
@pytest.mark.parametrize("source", ["nmi-timer", "timer"])
def test_a_cpu_that_comes_back_is_sampled_again(evidence, source):
    session = evidence.session(source)
    back_ns = evidence.json(source)["seconds"] * 1e9
    assert {s["cpu"] for s in session.lines("sample") if s["time_ns"] > back_ns} == {0, 1}
    assert_exact(session.report())


@pytest.mark.scenario("one_cpu", host="one-cpu")
def test_one_cpu_gets_counters_or_the_plain_timer(evidence):
    assert evidence.session("auto").report()["source"] == "counters"
    assert evidence.session("clock").report()["source"] == "timer"
    assert_refused(evidence.command("nmi"), "two CPUs")


@pytest.mark.scenario("own_events", host="icount")
def test_the_handlers_own_events_are_not_counted(evidence):
    def counted_in_each_nmi(name):
        cycles, in_nmi = evidence.session(name).report()["events"]
        assert cycles["samples"] > 900
        return in_nmi["count"] / (cycles["samples"] + in_nmi["samples"])

    flat, stacks = map(counted_in_each_nmi, ("flat", "stacks"))
    print(f"=> {flat:.0f} instructions of each NMI are counted, and {stacks:.0f} with stacks")
    # What is left is Xen's way in and out, whatever the sample costs.  It is known to a period in sixty.
    assert flat > 0 and stacks == pytest.approx(flat, rel=0.1)


giving_way = pytest.mark.scenario("giving_way", host="failing")


def reports_in(directory, pattern="*"):
    """Of all its sessions, the earliest first."""
    reports = [Session(directory, path.stem).report() for path in directory.glob(f"{pattern}.xenoprof")]
    return sorted(reports, key=lambda report: report["since"])


@giving_way
def test_a_source_that_fails_later_gives_way_and_nothing_is_lost(evidence):
    first, second, last = reports = reports_in(evidence.directory / "started")
    assert [report["source"] for report in reports] == ["counters", "nmi-timer", "timer"]
    assert "fell far below its rate on 1 of 2 CPUs" in " ".join(first["warnings"])
    for report in reports:
        assert report["samples"] > 500
        assert_exact(report)

    named, = re.findall(r"to timer; what came before is the session (\S+)", " ".join(last["warnings"]))
    assert Session(evidence.directory / "started", named).report() == second
    assert Session(evidence.directory / "started").report() == last


@giving_way
def test_record_rotate_and_top_go_on_with_the_next_source(evidence):
    for reports in (reports_in(evidence.directory, "timed*"), reports_in(evidence.directory / "rotation")):
        assert [report["source"] for report in reports] == ["nmi-timer", "timer"]
    assert 12 <= sum(report["seconds"] for report in reports_in(evidence.directory, "timed*")) < 13
    assert "gave way to timer" in evidence.command("record").stderr

    shown = [json.loads(line)["source"] for line in evidence.command("top").stdout.splitlines()]
    assert (len(shown), shown[0], shown[-1]) == (12, "nmi-timer", "timer")


@giving_way
def test_a_long_period_is_no_failure(evidence):
    report = evidence.session("seldom").report()
    assert report["seconds"] >= 4 and "far below" not in " ".join(report["warnings"])


@giving_way
def test_a_source_that_was_named_stays_and_says_that_it_stopped(evidence):
    report, = reports_in(evidence.directory, "named*")
    assert report["source"] == "nmi-timer" and "nmi-timer stopped" in " ".join(report["warnings"])


@on_hosts("in_step", "main", full=["intel", "four-cpus"])
def test_work_that_is_in_step_with_the_period_is_split_rightly(evidence, host):
    session, functions = evidence.session("in-step"), ["memchr", "strnlen", "memscan"]
    assert session.report()["source"] == ("counters" if host == "intel" else "nmi-timer")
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
