# SPDX-License-Identifier: GPL-2.0-or-later
"""The counter drivers, on the lab's model of the counters."""
import csv
import errno
import re

import pytest

from checks import assert_exact, assert_split, on_hosts
from support import TOP, assert_refused, lab_build, run

MODEL_GHZ, MODEL_IPC = 2, 0.75

counting = on_hosts("counting", "intel", "amd")
periods = on_hosts("periods", full=["intel", "amd"])

DRIVERS = {"intel-v1": "intel v1", "intel-v2": "intel v2", "intel-hybrid": "intel v5",
           "amd-legacy": "amd legacy", "amd-v2": "amd perfmon-v2"}
other_drivers = on_hosts("driver", full=DRIVERS)

# The counter and the status that the watchdog keeps changing.
WATCHDOG = {0xc1, 0x38e, 0xc0010004, 0xc0010201, 0xc0000300}
FIRMWARE = {0xc4, 0xc001020b}


def registers(text):
    return {(int(cpu), int(msr, 16)): int(value, 16)
            for cpu, msr, value in map(str.split, text.splitlines())}


def counts_by_domain(stat, event):
    return {entry["domain"]: entry["counts"][event] for entry in stat["domains"]}


@counting
def test_a_known_split_is_reported_from_overflows(evidence):
    session = evidence.session("split")
    report = session.report("--domain", "web", "--mode", "kernel")
    assert report["source"] == "counters"
    for event in ("cycles", "instructions"):
        assert_split(session.counts("symbol", "--domain", "web", "--mode", "kernel", "-e", event),
                     ["memchr", "strnlen", "memscan"])
    assert_exact(session.report())
    assert report["domains"][0]["ratios"]["ipc"] == pytest.approx(MODEL_IPC, rel=0.02)
    # Its 3,000 samples of each event allow no tighter bound.
    assert report["rows"][0]["ratios"]["ipc"] == pytest.approx(MODEL_IPC, rel=0.1)


@periods
def test_a_rate_sets_the_period_and_the_periods_add_up(evidence):
    # The guest has a CPU to itself.  The model's NMIs come late, and would else hit whatever ran next.
    report = evidence.session("rate").report("--domain", "web")
    web, = report["domains"]
    awake = web["cpus"] * report["seconds"]
    assert web["events"]["cycles"]["count"] == pytest.approx(awake * MODEL_GHZ * 1e9, rel=0.05)
    assert web["samples"] == pytest.approx(awake * 997, rel=0.2)


@counting
def test_idle_cpus_give_almost_no_samples(evidence):
    session = evidence.session("idle")
    report, quiet = session.report(), evidence.json("quiet")
    assert [event["name"] for event in report["events"]] == ["cycles"]
    times = [sample["time_ns"] / 1e9 - quiet["seconds"] for sample in session.lines("sample")]
    taken = sum(0 < time < 2 for time in times)
    as_a_timer = 2 * report["rate"] * report["cpus"]
    print(f"=> {taken} samples in two quiet seconds, where a timer takes {as_a_timer}")
    # Even a quiet dom0 has its timers and the collector, which emulation makes dear.
    assert taken < 0.25 * as_a_timer


@periods
def test_periods_of_one_to_three_give_samples_of_three_to_one(evidence):
    often, seldom = evidence.session("thirds").report()["events"]
    print(f"{often['samples']} samples to {seldom['samples']}")
    assert seldom["samples"] > 1000
    assert often["samples"] / seldom["samples"] == pytest.approx(3, rel=0.05)
    assert often["count"] == pytest.approx(seldom["count"], rel=0.03)


@periods
def test_modes_that_are_left_out_count_as_filtered(evidence):
    report = evidence.session("user").report()
    assert report["samples"] == report["user"] > 0 and report["filtered"] > 0
    assert_exact(report)


@periods
def test_stat_agrees_with_the_sampled_profile(evidence):
    counted = counts_by_domain(evidence.json("stat"), "cycles")
    rows = evidence.session("thirds").report("--by", "domain")["rows"]
    for name in ("web", "Domain-0"):
        share = 100 * counted[name] / sum(counted.values())
        percent, = (row["percent"] for row in rows if row["domain"] == name)
        print(f"domain {name}: stat {share:.1f}%, sampled {percent:.1f}%")
        assert share > 20 and abs(share - percent) <= 3


@periods
def test_stat_adds_up_to_what_the_registers_counted(evidence):
    stat = evidence.json("audit")
    total = stat["total"]["counts"]["cycles"]
    assert sum(counts_by_domain(stat, "cycles").values()) == total

    # Intel's fixed counter, or AMD's first after the watchdog's.  Both start at 0.
    last = registers((evidence.directory / "last").read_text())
    counted = sum(value for (_, msr), value in last.items() if msr in (0x30a, 0xc0010203))
    print(f"domains add up to {total}, and the registers held {counted} just before")
    assert counted <= total <= counted + 0.5 * MODEL_GHZ * 1e9 * 2
    assert counted > 2 * MODEL_GHZ * 1e9 * 0.8


@periods
def test_stat_as_text_and_in_intervals(evidence):
    text = evidence.command("text").stdout
    assert "Performance counter stats for 'web'" in text and "seconds time elapsed" in text
    assert re.search(r"[\d,]+ +instructions +# +0\.75 +insn per cycle", text)

    rows = list(csv.DictReader(evidence.command("intervals").stdout.splitlines()))
    assert {row["domain"] for row in rows} == {"web", "idle", "total"}
    assert len({row["time"] for row in rows}) > 1
    assert {row["count"] for row in rows if row["event"] == "cycles:k"} == {"<not supported>"}
    assert sum(int(row["count"]) for row in rows if (row["domain"], row["event"]) == ("web", "cycles"))


@periods
def test_the_smallest_period_is_throttled_and_the_host_goes_on(evidence):
    report = evidence.session("flood").report()
    assert evidence.command("alive").stdout == "alive\n"
    assert report["throttled"] > report["taken"] / 2
    assert any("throttled" in warning for warning in report["warnings"])
    assert report["taken"] < 20000 * 3 * report["seconds"] * report["cpus"]
    print(f"{report['taken'] / report['seconds'] / report['cpus']:.0f} samples a second a CPU")


@counting
def test_events_by_libpfm4s_names_and_by_code(evidence):
    listing = evidence.command("list").stdout
    assert "the watchdog has one" in listing and "branch-misses" in listing
    assert listing.count("\n") > 40
    named, raw = evidence.session("named").report()["events"]
    assert "retired" in named["name"]
    assert raw["kind"] == "instructions" and raw["samples"] > 0


@counting
def test_what_cannot_be_sampled_is_refused_with_the_reason(evidence):
    assert_refused(evidence.command("five"), "8 events", "general counters free")
    assert re.search(r"\d+ of \d+ general", evidence.command("five").stderr)
    assert_refused(evidence.command("unknown"), "cycels", "nearest are cycles", status=2)
    assert_refused(evidence.command("tiny"), "period of 100", "500", status=2)
    assert_refused(evidence.command("bits"), "0x530000", status=2)
    assert not list(evidence.directory.glob("five*.xenoprof"))


def assert_left_as_found(evidence, but_for=()):
    results = dict(map(str.split, evidence.command("cycle").stdout.splitlines()))
    assert int(results.pop("samples")) > 100
    assert {name: -int(result) for name, result in results.items()} == {
        "failures": 0, "no_events": errno.EINVAL, "too_many": errno.ENOSPC,
        "beyond_the_abi": errno.EINVAL, "tiny_period": errno.ERANGE, "forbidden_bit": errno.EINVAL}

    before, after = (registers(evidence.command(name).stdout) for name in ("before", "after"))
    assert len(before) >= 10
    changed = {msr for (cpu, msr), value in before.items() if after[cpu, msr] != value}
    assert changed <= set(but_for)
    assert not re.search("NMI received|Dazed|APIC error|stuck", evidence.command("messages").stdout)


@counting
def test_200_cycles_leave_the_registers_as_they_were(evidence):
    assert_left_as_found(evidence, but_for=WATCHDOG | FIRMWARE)


@periods
def test_stat_and_a_flood_leave_the_registers_as_they_were(evidence):
    assert_left_as_found(evidence, but_for=WATCHDOG | FIRMWARE)


@other_drivers
def test_each_driver_passes_the_self_test(evidence, host):
    doctor = evidence.command("doctor")
    print(doctor.stdout)
    assert doctor.returncode == 0 and DRIVERS[host] in doctor.stdout
    assert re.findall(r"^ok +(counters|two counters|stat) ", doctor.stdout, re.M) == [
        "counters", "two counters", "stat"]
    assert_left_as_found(evidence)


@other_drivers
def test_a_cpu_that_comes_back_counts_again_and_long_periods_work(evidence):
    samples = evidence.session("hotplug").lines("sample")
    back_ns = evidence.json("back")["seconds"] * 1e9
    assert {s["cpu"] for s in samples if s["time_ns"] > back_ns} == {0, 1}
    assert {s["period"] for s in samples if s["event"] == "cycles"} == {3000000000}


@pytest.mark.full
@pytest.mark.parametrize("cpu", ["intel", "amd"])
def test_the_watchdog_still_catches_a_hung_cpu(cpu, tmp_path):
    (tmp_path / "pmu_probe").write_bytes((lab_build("probes") / "pmu_probe").read_bytes())
    (tmp_path / "script").write_text("""
        chmod +x /in/pmu_probe
        xenoprof record -e cycles:500 --duration 2 && xenoprof start && echo recorded && sleep 1 &&
            /in/pmu_probe hang
    """)
    result = run(TOP / "lab/run", "--cpu", cpu, "--xen-args", "watchdog=force watchdog_timeout=3",
                 "--timeout", "400", "--console", tmp_path / "console", "--in", tmp_path,
                 tmp_path / "script", check=False)
    assert (result.returncode, result.stdout) == (126, "recorded\n"), result.stderr
    assert "Watchdog timer detects that CPU" in (tmp_path / "console").read_text(errors="replace")


@pytest.mark.scenario("unusable")
def test_a_host_without_counters(evidence):
    assert evidence.session("auto").report()["source"] == "nmi-timer"
    assert "warning" not in evidence.command("auto").stderr
    assert_refused(evidence.command("event"), "LLC_MISSES", "no hardware counters")
    stat = evidence.command("stat").stdout
    assert re.search(r"<not supported> +cycles", stat) and "CPUs utilized" in stat
    assert "cycles" not in evidence.command("list").stdout


REASONS = {"frozen": "look dead", "mute": "raise no NMI", "vpmu": "pmu_mode"}


@on_hosts("unusable", full=REASONS)
def test_counters_that_cannot_be_used_give_way_to_the_timer(evidence, host):
    report = evidence.session("auto").report()
    assert report["source"] == "nmi-timer" and report["samples"] > 100
    assert REASONS[host] in evidence.command("auto").stderr
    assert "falling back to a timer" in evidence.command("auto").stderr
    assert any(REASONS[host] in warning for warning in report["warnings"])
    assert_refused(evidence.command("event"), REASONS[host])
    assert ("<not supported>" in evidence.command("stat").stdout) == (host != "mute")


@on_hosts("vpmu", full=["vpmu"])
def test_vpmu_cannot_be_turned_on_under_a_recording(evidence):
    assert evidence.session("auto").report()["source"] == "counters"
    assert evidence.command("meanwhile").returncode != 0
    assert evidence.command("afterwards").returncode == 0
