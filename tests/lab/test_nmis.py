# SPDX-License-Identifier: GPL-2.0-or-later
"""Sampling beside all else that uses NMIs on a real server: errors, the watchdog, microcode."""
import re

import pytest

from checks import assert_exact, on_hosts
from support import TOP, run

by_nmi = pytest.mark.parametrize("source", ["counters", "nmi-timer"])
real_nmis = on_hosts("real_nmis", full=["nmis", "live-nmis"])
hardy = on_hosts("hardy", full=["intel-iommu", "amd-iommu"])


def gain(evidence, name):
    return int(evidence.command(f"{name}-after").stdout) - int(evidence.command(f"{name}-before").stdout)


@real_nmis
@by_nmi
def test_each_real_nmi_reaches_xen_seconds_into_a_recording(evidence, source):
    assert gain(evidence, f"{source}-nmis") == 3


@real_nmis
@by_nmi
def test_a_sample_does_not_read_port_0x61(evidence, source):
    session = evidence.session(source)
    reads, samples = gain(evidence, f"{source}-reads"), session.counts("cpu")[0]
    print(f"=> {reads} reads for {samples} samples")
    # One at each heartbeat, for as long as the whole command may take.
    assert samples > 1000 and reads <= 4 * 10


@real_nmis
@by_nmi
def test_a_hardware_error_behind_a_sample_is_still_seen(evidence, source):
    assert evidence.command(f"{source}-error").stdout.count("PCI system error (SERR)") == 1


@on_hosts("microcode", full=["nmis", "live-nmis"])
def test_microcode_loads_beside_the_counters(evidence):
    assert (evidence.directory / "failed").read_text() == "", (evidence.directory / "said").read_text()
    assert evidence.command("messages").stdout.count(" to 0x1000164") == 2
    session = evidence.session("loads")
    after_ns = evidence.json("afterwards")["seconds"] * 1e9
    assert {sample["cpu"] for sample in session.lines("sample") if sample["time_ns"] > after_ns} == {0, 1}
    assert_exact(session.report())


@pytest.mark.scenario("no_legacy_ports", host="no-legacy-ports")
@by_nmi
def test_a_host_without_port_0x61_is_sampled(evidence, source):
    session = evidence.session(source)
    assert session.report()["source"] == source and session.report()["samples"] > 1000
    assert set(session.counts("cpu")) == {0, 1}


@hardy
def test_200_starts_of_each_source_and_a_minute_at_20_khz_leave_the_host_up(evidence, host):
    messages = evidence.command("messages").stdout
    assert "Interrupt remapping enabled" in messages and not re.search("stuck|NMI received", messages)
    assert evidence.command("cycles").stdout.split("\n")[:-1] == [
        f"{source} 200" for source in ("timer", "nmi-timer", "counters", "meter")]
    for source in ("nmi-timer", "counters", "timer"):
        report = evidence.session(source).report()
        print(f"=> {host}, {source}: {report['taken'] / report['seconds'] / report['cpus']:.0f} Hz")
        assert (report["source"], report["rate"]) == (source, 20000) and report["seconds"] >= 60
        assert report["taken"] > 60 * 997
        assert_exact(report)


@hardy
def test_the_nmi_timer_keeps_its_rate_beside_an_iommu(evidence):
    report = evidence.session("proof").report()
    print(f"=> {report['taken']} samples in {report['seconds']} s")
    assert report["taken"] > 0.5 * 997 * report["seconds"] * report["cpus"]


@pytest.mark.full
@by_nmi
def test_a_real_nmi_still_ends_a_host_that_asks_for_that(source, tmp_path):
    (tmp_path / "backdoor").write_bytes((TOP / "build/tests/programs/backdoor").read_bytes())
    (tmp_path / "script").write_text(f"""
        chmod +x /in/backdoor
        xenoprof start --no-guest-memory --source {source} -F 19 && sleep 3 && echo recording && sleep 1 &&
            /in/backdoor nmi && sleep 5
    """)
    result = run(TOP / "lab/run", "--cpu", "intel", "--xen-args", "watchdog=force nmi=fatal",
                 "--timeout", "400", "--console", tmp_path / "console", "--in", tmp_path,
                 tmp_path / "script", check=False)
    assert (result.returncode, result.stdout) == (126, "recording\n"), result.stderr
    assert "NMI received for unknown reason" in (tmp_path / "console").read_text(errors="replace")
