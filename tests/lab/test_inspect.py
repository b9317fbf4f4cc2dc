# SPDX-License-Identifier: GPL-2.0-or-later
"""Processes and programs, read from guests that have nothing installed."""
import collections
import itertools
import math
import re
import statistics

import pytest

from checks import assert_exact, on_hosts, samples_with

inspect = on_hosts("inspect", "inspect", full=["inspect-live"])
beside_agent = on_hosts("inspect_beside_agent", full=["inspect"])
restless = on_hosts("inspect_restless", full=["inspect"])


def names(sample):
    return [frame.get("symbol") for frame in (*reversed(sample.get("stack", [])), sample)]


def assert_seventy(session, points=3):
    counts = session.counts("process,image,symbol", "--symbol", "user_seventy,user_thirty")
    total = sum(counts.values())
    share = 100 * counts["seventy", "seventy", "user_seventy"] / total
    print(f"=> {share:.1f}% of {total}")
    assert len(counts) == 2 and 4 * 100 * math.sqrt(0.21 / total) < points and abs(share - 70) <= points


def assert_whole_from_main(samples, at_least):
    whole = [sample for sample in samples if not sample.get("cut_short") and "main" in names(sample)]
    print(f"=> {len(whole)} of {len(samples)} stacks are whole")
    assert len(samples) >= at_least and len(whole) >= 0.9 * len(samples)


def check_guest(evidence, guest):
    session = evidence.session(guest)
    assert_seventy(session)
    assert_exact(session.report())
    pid = int((evidence.directory / f"{guest}.pid").read_text())
    users = session.counts("pid,process", "--domain", guest, "--mode", "user")
    assert users[pid, "seventy"] >= 0.98 * sum(users.values())

    samples = samples_with(session, process="seventy")
    assert_whole_from_main(samples, 5000)
    assert_whole_from_main([sample for sample in samples if sample["mode"] == "xen"], 30)


@inspect
@pytest.mark.parametrize("guest", ["pv-6.1", "pvh-6.12"])
def test_a_bare_guest_has_its_programs_and_stacks(evidence, guest):
    check_guest(evidence, guest)


@on_hosts("inspect_others", full=["inspect"])
@pytest.mark.parametrize("guest", ["pv-6.12", "pvh-6.1", "pvh-5.10", "pvh-7"])
def test_other_kernels(evidence, guest):
    check_guest(evidence, guest)


@inspect
def test_containers_and_kernel_threads_are_named(evidence):
    session = evidence.session("contained")
    found = {process: container for container, process in session.counts("container,process")}
    assert found["twin_a"] == "0123456789ab" and re.fullmatch(r"pid:\[\d+\]", found["twin_b"])
    assert list(session.counts("container,process", "--symbol", "memscan")) == [(None, "split")]
    assert "/jail/twin_b" in {line["path"] for line in session.lines("program")}


@inspect
def test_a_recording_that_did_not_ask_gets_only_address_spaces(evidence):
    session = evidence.session("unasked")
    assert not session.lines("process") and list(session.counts("pid")) == [None]
    text = session.run("report").stdout
    assert len(re.findall(r"\d{3} +pv-6.1 +user .*\(unresolved, in address space 0x\w+\)", text)) == 2
    assert text.endswith("To name the processes and programs in pv-6.1, record with --inspect.\n")


def pair_up(evidence, name):
    """Each user sample of the twins that both sessions have: as the agent saw it, and as inspected."""
    told, read = ({sample["time_ns"]: sample for sample in evidence.session(f"{name}-{how}").lines("sample")}
                  for how in ("agent", "inspected"))

    # The sessions began at different times, but no two gaps between samples are alike.
    told_gaps, read_gaps = ({later - time: time for time, later in itertools.pairwise(sorted(samples))}
                            for samples in (told, read))
    shift = statistics.mode(told_gaps[gap] - read_gaps[gap] for gap in told_gaps.keys() & read_gaps.keys())
    return [(told[time + shift], sample) for time, sample in read.items() if sample["mode"] == "user"]


def identity(sample):
    return sample.get("pid"), sample.get("process"), sample.get("symbol")


@beside_agent
def test_it_agrees_with_the_agent_on_processes_that_live_a_second(evidence):
    pairs = [pair for pair in pair_up(evidence, "seconds") if pair[0].get("process", "").startswith("twin")]
    agreed = sum(identity(told) == identity(read) for told, read in pairs)
    print(f"=> {agreed} of {len(pairs)}")
    assert len(pairs) > 8000 and agreed >= 0.98 * len(pairs)


@beside_agent
def test_in_a_storm_it_names_none_wrongly(evidence):
    pids = [line.split()[0] for line in (evidence.directory / "storm.pids").read_text().splitlines()]
    assert len(set(pids)) < 0.8 * len(pids)

    pairs = pair_up(evidence, "storm")
    named = [(told, read) for told, read in pairs if "process" in read]
    print(f"=> {len(named)} of {len(pairs)} are named")
    assert len(pairs) > 2000 and 0 < len(named) < len(pairs)

    # BusyBox's commands name themselves just after they start, and are found with that name.
    namings = [line for line in evidence.session("storm-agent").lines("process") if "name" in line]
    for told, read in pairs:
        next_name = next((line["name"] for line in namings
                          if line["pid"] == told.get("pid") and line["time_ns"] > told["time_ns"]), None)
        if told.get("image") == "busybox" and next_name and read.get("process") == next_name:
            told["process"] = read["process"]
        assert all(ours in (theirs, None)
                   for theirs, ours in zip(identity(told), identity(read))), (told, read)


@restless
@pytest.mark.parametrize("slices", [20, 400])
def test_libraries_that_take_turns_at_one_address_are_not_confused(evidence, slices):
    samples = samples_with(evidence.session(f"swap-{slices}"), process="restless", mode="user")
    calls = collections.Counter(tuple(names(sample)[-2:]) for sample in samples)
    print(calls.most_common(6))
    assert len(samples) > 3000
    assert not calls["call_a", "in_twin_b"] and not calls["call_b", "in_twin_a"]


@restless
def test_too_many_mappings_cost_little_and_disturb_no_other_guest(evidence):
    session = evidence.session("many")
    report = session.report()
    assert_exact(report)
    assert not report["lost"]
    assert_whole_from_main(samples_with(session, domid=session.domains()["calm"]["domid"], mode="user"), 1000)
    peak_kib = int(re.search(r"VmHWM:\s+(\d+)", (evidence.directory / "recorder.status").read_text())[1])
    print(f"=> {peak_kib // 1024} MiB, {report['profiler_cpus']} CPUs")
    assert peak_kib < 256 * 1024
    assert session.counts("process", "--domain", "restless", "--mode", "user")["restless"] > 100


@on_hosts("inspect_dom0", full=["inspect", "inspect-live"])
def test_dom0_needs_no_driver(evidence):
    assert_seventy(evidence.session("dom0"))
    assert_whole_from_main(samples_with(evidence.session("dom0"), process="seventy"), 4000)


@on_hosts("inspect_polled", full=["inspect-stock"])
@pytest.mark.parametrize("guest", ["pv-6.1", "pvh-6.12"])
def test_an_unmodified_xen(evidence, guest):
    session = evidence.session(guest)
    assert_seventy(session, points=6)
    users = session.counts("process", "--domain", guest, "--mode", "user")
    print(users)
    assert users["seventy"] >= 0.9 * sum(users.values())
    whole = [sample for sample in samples_with(session, process="seventy") if "main" in names(sample)[:-1]]
    assert whole and not any(sample.get("cut_short") for sample in whole)
