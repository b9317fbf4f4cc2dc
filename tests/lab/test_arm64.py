# SPDX-License-Identifier: GPL-2.0-or-later
"""Xen on arm64, with QEMU's own model of the PMU.  This machine's xenoprof reads the sessions."""
import pytest

from checks import assert_exact, assert_split, on_hosts, samples_with
from support import assert_refused

with_pmu = on_hosts("arm64", "arm64", full=["arm64-max"])
more = on_hosts("arm64_more", full=["arm64"])
both_sources = pytest.mark.parametrize("source", ["counters", "timer"])
PARTS = ("fifty", "thirty", "twenty")


def check_splits(session):
    assert_exact(session.report())
    for guest, mode, prefix in (("db", "kernel", "split"), ("web", "user", "user")):
        assert_split(session.counts("symbol", "--domain", guest, "--mode", mode),
                     [f"{prefix}_{part}" for part in PARTS])


@with_pmu
@both_sources
def test_the_splits_are_right_and_the_accounting_is_exact(evidence, source):
    session = evidence.session(source)
    check_splits(session)
    report = session.report()
    assert (report["source"], report["arch"]) == (source, "aarch64") and "irqs-off" not in report["sees"]
    assert "interrupts off" in session.run("report").stdout


@on_hosts("arm64", full=["arm64-no-pmu"])
def test_a_host_without_a_pmu_has_the_timer(evidence):
    check_splits(evidence.session("timer"))
    assert not evidence.session("counters").path.exists()


@with_pmu
def test_xen_dom0_and_both_guests_are_named_with_no_file(evidence, host):
    session = evidence.session("counters")
    domains = session.domains()
    assert session.report()["xen_symbols"]["resolved_percent"] >= 99
    for name, release in (("Domain-0", "6.1."), ("web", "6.1."), ("db", "6.12.")):
        symbols = domains[name]["symbols"]
        assert symbols["release"].startswith(release) and symbols["resolved_percent"] >= 99
    starts = {line["name"]: int(line["text_start"], 16)
              for line in session.lines("domain") if "text_start" in line}
    for guest in ("web", "db"):
        assert starts[guest] == int((evidence.directory / f"{guest}.stext").read_text().split()[0], 16)
    assert (starts["web"] != 0xffff800008010000) == (host == "arm64-max")


@with_pmu
@both_sources
def test_stacks_are_whole_through_the_kernel_into_xen(evidence, source):
    def names(sample):
        return [frame.get("symbol") for frame in (sample, *sample.get("stack", []))]

    session = evidence.session(source)
    print("=>", session.report()["stacks"])
    assert session.report()["stacks"]["kernel_complete_percent"] >= 90
    for function, callers in (("split_fifty", ["work", "run", "kthread", "ret_from_fork"]),
                              ("user_fifty", ["main"])):
        samples = samples_with(session, symbol=function)
        right = [sample for sample in samples if names(sample)[1:len(callers) + 1] == callers]
        assert len(right) >= 0.9 * len(samples) > 0
    assert any({"do_trap_guest_sync", "el0_svc"} <= set(names(sample))
               for sample in samples_with(session, mode="xen"))


@with_pmu
def test_the_tools_in_dom0_report_alike_and_annotate(evidence):
    def rows(report):
        """Other user code is dom0's or the agent's own, and only dom0 has their files."""
        return [row for row in report["rows"] if row["mode"] != "user" or row["image"] == "shares"]

    assert rows(evidence.json("report")) == rows(evidence.session("timer").report())
    listing = evidence.command("annotate").stdout
    assert "cntvct_el0" in listing and "shares.c:" in listing


@more
def test_waiting_is_the_guests_steal_time(evidence):
    before, after = ([int(word) for word in line.split()[1:9]]
                     for line in (evidence.directory / "steal").read_text().splitlines())
    steal = (after[7] - before[7]) / (sum(after) - sum(before))
    session = evidence.session("neighbour")
    print(f"=> {session.domains()['web']['waiting']} against {steal:.3f}")
    assert session.domains()["web"]["waiting"] == pytest.approx(steal, abs=0.05)
    assert [session.report()["findings"][0][key] for key in ("domain", "other")] == ["web", "db"]


@more
def test_doctor_and_stat(evidence):
    assert evidence.command("doctor").returncode == 0, evidence.command("doctor").stdout
    cycles = {entry["domain"]: entry["counts"]["cycles"] for entry in evidence.json("stat")["domains"]}
    assert 1.5 < cycles["db"] / cycles["web"] < 2.7


@more
def test_counters_and_a_guest_with_the_pmu_exclude_each_other(evidence):
    assert evidence.command("refused").returncode == 125
    assert_refused(evidence.command("counters"), "a guest has been given the PMU")
    assert evidence.session("auto").report()["source"] == "timer"
