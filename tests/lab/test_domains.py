# SPDX-License-Identifier: GPL-2.0-or-later
"""Guests: their symbols, their share of the time, and their coming and going."""
import re

import pytest

from checks import assert_exact, assert_split, on_hosts
from support import assert_refused, lab_build

SPLIT = ["memchr", "strnlen", "memscan"]


def hottest(session, domain, mode, *options):
    return list(session.counts("symbol", "--domain", domain, "--mode", mode, *options))


@pytest.mark.scenario("kernels")
def test_each_guest_shows_its_own_workload(evidence):
    session = evidence.session("files")
    assert hottest(session, "web", "kernel")[0] == "chacha_permute"
    assert hottest(session, "db", "kernel")[:3] == SPLIT
    assert hottest(session, "cache", "kernel")[0] in ("rep_stos_alternative", "read_zero")
    assert_exact(session.report())


@pytest.mark.scenario("kernels")
def test_xen_rows_name_hypervisor_functions_for_each_guest(evidence):
    session = evidence.session("files")
    known = {line.split()[2].split("#")[-1]
             for line in (lab_build("xen", "lab") / "xen-syms.map").read_text().splitlines()}
    for guest in ("web", "db", "cache"):
        names = set(hottest(session, guest, "xen")) - {None, "[entry stubs]"}
        assert names and names <= known
    assert any("svm" in name for name in hottest(session, "cache", "xen") if name)


@pytest.mark.scenario("kernels")
def test_xen_syms_at_report_time_is_verified(evidence):
    report = evidence.session("files").report("--xen", lab_build("xen", "lab") / "xen-syms")
    assert report["xen_symbols"]["verified"] and report["xen_symbols"]["resolved_percent"] >= 99


@pytest.mark.scenario("kernels")
def test_time_per_domain_agrees_with_xl_list(evidence):
    def times(name):
        lines = evidence.command(name).stdout.splitlines()[1:]
        return {int(line.split()[1]): float(line.split()[-1]) for line in lines}

    before, after = times("list-before"), times("list-after")
    start, end = (evidence.json(name)["seconds"] for name in ("before", "after"))
    domids = [sample["domid"] for sample in evidence.session("files").lines("sample")
              if start <= sample["time_ns"] / 1e9 < end]
    host_time = 2 * (end - start)
    assert len(before) == 4
    for domid in before:
        ours, theirs = domids.count(domid) / len(domids) * host_time, after[domid] - before[domid]
        print(f"domain {domid}: {ours:.2f} s, xl {theirs:.1f} s, of {host_time:.1f} s")
        assert abs(ours - theirs) <= 0.05 * host_time


@pytest.mark.scenario("kernels")
def test_a_domain_with_no_file_stays_unresolved_until_it_gets_one(evidence):
    # cache runs the very kernel that db's file is of.
    session = evidence.session("one-file")
    assert hottest(session, "db", "kernel")[0] == "memchr"
    assert hottest(session, "cache", "kernel") == hottest(session, "web", "kernel") == [None]

    vmlinux = lab_build("kernel-debug", "6.1") / "vmlinux"
    assert hottest(session, "web", "kernel", f"--vmlinux=web={vmlinux}")[0] == "chacha_permute"
    assert_refused(session.run("report", f"--vmlinux=db={vmlinux}", check=False), "db")


@pytest.mark.scenario("kernels")
def test_the_plain_timer_sees_into_a_pvh_guest(evidence):
    names = hottest(evidence.session("by-timer"), "cache", "kernel")
    assert names[0] in ("rep_stos_alternative", "read_zero")


@pytest.mark.scenario("kernels")
def test_a_pvh_guest_is_shown_as_one(evidence):
    session = evidence.session("by-timer")
    assert (session.domains()["cache"]["type"], session.domains()["cache"]["pvh"]) == ("hvm", True)
    assert re.findall(r"^cache +\d+ +(\w+)", session.run("report").stdout, re.M) == ["pvh"]


@pytest.mark.scenario("kernels")
def test_another_kernels_file_is_refused_at_the_start(evidence):
    assert_refused(evidence.command("wrong-kernel"), "web", "--force-symbols")


@pytest.mark.scenario("kernels")
def test_domains_that_were_not_chosen_are_only_counted(evidence):
    session = evidence.session("chosen")
    domains = session.domains()
    assert domains["web"]["samples"] > 0 and domains["db"]["samples"] > 0
    assert domains["cache"]["samples"] == 0 and domains["cache"]["filtered"] > 0
    assert_exact(session.report())


@on_hosts("split", "main", "four-cpus")
@pytest.mark.parametrize("guest", ["web", "cache"])
def test_a_known_split_is_reported(evidence, guest):
    counts = evidence.session(guest).counts("symbol", "--domain", guest, "--mode", "kernel")
    assert_split(counts, SPLIT)
    assert sum(counts[name] for name in SPLIT) > sum(counts.values()) / 2


@pytest.mark.scenario("lifecycle")
def test_a_guest_is_followed_from_its_early_boot_through_a_reboot_to_its_end(evidence):
    session = evidence.session("life")
    ids = [int(evidence.command(name).stdout) for name in ("first-id", "second-id")]
    debug = lab_build("kernel-debug", "6.1")
    addresses = {name: int(address, 16) for address, _, name in
                 map(str.split, (debug / "System.map").read_text().splitlines())}
    samples = session.lines("sample")

    assert [d["domid"] for d in session.lines("domain") if d["name"] == "brief"] == ids
    for domid in ids:
        own = [s for s in samples if s["domid"] == domid and s["mode"] == "kernel"]
        assert any(addresses["_sinittext"] <= int(s["ip"], 16) < addresses["_einittext"]
                   for s in own[:200])
    assert sum(s.get("symbol") == "chacha_permute" for s in own) > 100
    assert_exact(session.report())


@pytest.mark.scenario("lifecycle")
def test_a_destroyed_guest_leaves_no_zombie_and_no_buffer(evidence):
    assert evidence.command("gone").returncode == 0
    assert "(null)" not in evidence.command("list").stdout
    assert evidence.json("released")["xen_memory"] < evidence.json("running")["xen_memory"]
