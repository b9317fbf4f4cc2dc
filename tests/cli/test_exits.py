# SPDX-License-Identifier: GPL-2.0-or-later
"""exits, on traces laid out as xentrace writes them.  A cycle is a nanosecond."""
import csv
import json
import random
import statistics

import pytest

from support import assert_refused, xenoprof
from traces import (BLOCKED, IDLE, RUNNABLE, SVM_CPUID, SVM_HLT, VMX_CPUID, VMX_EPT, arrive, depart, enter,
                    exits_of, leave, record, state, window)


@pytest.fixture
def run(tmp_path):
    def run(trace, *arguments, mhz=("--tsc-mhz", 1000), **options):
        (tmp_path / "trace").write_bytes(trace)
        return xenoprof("exits", "--input", tmp_path / "trace", *mhz, *arguments, **options)
    return run


@pytest.fixture
def read(run):
    return lambda *arguments, **options: json.loads(run(*arguments, "--format", "json", **options).stdout)


def pick(result, *fields):
    return [tuple(row[field] for field in fields) for row in result["rows"]]


FOUR = window(0, arrive(1, 3), exits_of(SVM_CPUID, 10, 20, 30, 40))


def test_the_mean_comes_with_its_relative_standard_error(run):
    result = run(FOUR)
    row = "cpuid          4   100.00%  100.00%   10.00us   40.00us  25.00us ( +-  25.82% )"
    assert row in result.stdout.splitlines()
    assert "Total Samples:4, Total events handled time:100.00us.\n" in result.stdout
    assert "Domain-3 (domain 3), all vCPUs:" in result.stdout and result.stderr == ""


def test_csv_has_what_json_has(run, read):
    line, = csv.DictReader(run(FOUR, "--format", "csv").stdout.splitlines())
    row, = read(FOUR)["rows"]
    assert list(line) == list(row)
    assert (line["vcpu"], line["reason"], line["mean_us"], line["mean_error_percent"]) == (
        "", "cpuid", "25.000", "25.820")


def test_vcpus_merge_into_the_statistics_of_all_their_exits(read):
    generator = random.Random(1)
    times = [[generator.randrange(1, 900) for _ in range(count)] for count in (1, 50, 400)]
    trace = b"".join(window(n, arrive(1, 1, n), exits_of(SVM_CPUID, *own)) for n, own in enumerate(times))
    together = sum(times, [])
    row, = read(trace)["rows"]
    assert row["mean_us"] == pytest.approx(statistics.mean(together))
    assert row["mean_error_percent"] == pytest.approx(
        100 * statistics.stdev(together) / len(together) ** 0.5 / statistics.mean(together))
    assert (row["min_us"], row["max_us"]) == (min(together), max(together))
    assert pick(read(trace, "--per-vcpu"), "vcpu", "count") == [(0, 1), (1, 50), (2, 400)]
    assert pick(read(trace, "--vcpu", 0), "vcpu", "count", "mean_error_percent") == [(0, 1, 0)]


def test_shares_and_orders(read):
    trace = window(0, arrive(1, 1), exits_of(SVM_CPUID, 1, 1, 1, 1, 1), exits_of(SVM_HLT, 35, start=10**8),
                   exits_of(0x400, 30, 30, start=10**9))
    assert pick(read(trace), "reason", "percent", "time_percent") == [
        ("cpuid", 62.5, 5), ("npf", 25, 60), ("hlt", 12.5, 35)]
    assert pick(read(trace, "--sort", "time"), "reason") == [("npf",), ("hlt",), ("cpuid",)]
    assert pick(read(trace, "--sort", "mean"), "reason") == [("hlt",), ("npf",), ("cpuid",)]


def test_vmx_is_told_from_svm(read):
    trace = window(0, arrive(1, 1), exits_of(VMX_CPUID, 1, 1, 1), exits_of(VMX_EPT, 1, 1, start=10**8),
                   leave(10**9, 1 << 31 | 33))
    assert read(trace)["extension"] == "vmx"
    assert pick(read(trace), "reason") == [("cpuid",), ("ept_violation",), ("invalid_guest_state",)]
    assert pick(read(trace, "--extension", "SVM"), "reason") == [
        ("cr10_read",), ("dr0_write",), ("dr1_read",)]


@pytest.mark.parametrize("extension, names", [
    ("vmx", {1: "external_interrupt", 18: "vmcall", 32: "msr_write", 40: "pause", 44: "apic_access",
             55: "xsetbv", 64: "xrstors", 75: "notify", 35: "0x23"}),
    ("svm", {0x13: "cr3_write", 0x4e: "exception_pf", 0x60: "intr", 0x7c: "msr", 0x81: "vmmcall",
             0x8e: "rdpru", 0xffffffff: "invalid"})])
def test_names_are_at_their_numbers(read, extension, names):
    trace = window(0, arrive(1, 1), *(leave(2, number) * (20 - i) for i, number in enumerate(names)))
    assert [name for name, in pick(read(trace, "--extension", extension), "reason")] == list(names.values())


def test_an_exit_ends_on_the_cpu_that_its_vcpu_has_moved_to(read):
    # The later CPU comes first in the file, and a whole round before the other.
    trace = (window(0, depart(9000, IDLE), arrive(9001, 1), enter(11000)) +
             window(0, state(12000, 2, 0, BLOCKED, RUNNABLE)) +
             window(1, arrive(1, 1), leave(1000, SVM_HLT), depart(2000, 1), arrive(2001, 2),
                    enter(3000), exits_of(SVM_CPUID, 5, start=4000)))
    assert pick(read(trace), "domid", "reason", "mean_us") == [(1, "hlt", 10), (2, "cpuid", 5)]
    assert pick(read(trace, "--domain", "2"), "domid") == [(2,)]


def test_what_ran_first_is_named_by_its_departure(read):
    result = read(window(0, exits_of(SVM_CPUID, 1, 3), depart(10**8, 4, 1)) + window(1, exits_of(SVM_HLT, 1)),
                  "--per-vcpu")
    assert pick(result, "domid", "vcpu", "reason", "mean_us") == [(4, 1, "cpuid", 2), (None, None, "hlt", 1)]
    assert "the vCPU of 1 exits is unknown" in result["warnings"][0]


def test_a_switch_that_a_sibling_traced_names_nobody(read):
    switches = depart(10, 1, 0), arrive(11, 2, 0), depart(12, 1, 1), arrive(13, 2, 1)
    trace = (window(0, arrive(1, 1, 0), *switches, leave(20, SVM_HLT)) +
             window(1, arrive(2, 1, 1), leave(21, SVM_HLT)))
    assert pick(read(trace), "domid", "count") == [(None, 2)]
    assert "sched-gran" in read(trace)["warnings"][0]


def test_lost_records_are_reported_and_spoil_no_time(run, read):
    trace = window(0, arrive(1, 1), leave(10, SVM_HLT), record(0x1f001, 10**6, 77, 1, 0, 0), enter(10**6 + 1),
                   record(0x1f001, 10**7, 3, 5 << 16 | 2, 0, 0), exits_of(SVM_CPUID, 1, start=10**8))
    assert pick(read(trace, "--per-vcpu"), "domid", "vcpu", "count", "timed") == [(1, 0, 1, 0), (2, 5, 1, 1)]
    assert read(trace)["lost"] == 80
    assert "Lost events: 80\n" in run(trace).stdout and "80 trace records" in run(trace).stderr


def test_an_entry_before_its_exit_is_not_timed(read):
    assert pick(read(window(0, arrive(1, 1), leave(500, SVM_HLT), enter(400))), "count", "timed") == [(1, 0)]


def test_pv_guests_have_hypercalls_and_traps(run, read):
    records = [record(0x20100d, 2, 23), record(0x20100d, 2, 29 | 1 << 20, 1),
               record(0x20100d, 2, 13 | 1 << 22, 3), record(0x201103, 2, 0, 0, 6),
               record(0x201003, 2, 0, 13 | 1 << 15), record(0x201104, 2, *[0] * 5),
               record(0x201106, 2, 0, 0), record(0x20100c, 2, *[0] * 4), record(0x20100d, 2, 99999)]
    trace = window(0, arrive(1, 1), record(0x20200e, 2, 1), *(one * (9 - i) for i, one in enumerate(records)))
    assert pick(read(trace), "kind", "reason") == [
        ("hypercall", "iret"), ("hypercall", "sched_op:block"), ("hypercall", "multicall"),
        ("trap", "exception_ud"), ("trap", "exception_gp"), ("trap", "exception_pf"),
        ("emulated", "privileged_op"), ("emulated", "page_table_write"), ("hypercall", "invalid")]
    assert "Time" not in run(trace).stdout


def test_without_the_clocks_rate_there_are_no_times(read):
    result = read(FOUR, mhz=())
    assert pick(result, "count", "time_percent", "mean_us") == [(4, 100, None)]
    assert "--tsc-mhz" in result["warnings"][0]


def test_a_damaged_trace_gives_what_it_has(run, read):
    for trace, count in ((FOUR[:-20], 3), (FOUR + b"rubbish" * 9, 4)):
        assert pick(read(trace), "count") == [(count,)]
        assert "cut short or damaged" in run(trace).stderr
    generator = random.Random(2)
    events = [0x1f001, 0x21001, 0x21021, 0x21002, 0x81001, 0x81002, *range(0x201001, 0x20100e)]
    noise = b"".join(window(generator.randrange(4), *(
        record(generator.choice(events), generator.getrandbits(64),
               *(generator.getrandbits(generator.choice((2, 11, 32))) for _ in range(generator.randrange(8))))
        for _ in range(40))) for _ in range(300))
    assert read(noise, "--per-vcpu")["rows"]
    run(noise)


def test_wrong_calls(run, tmp_path):
    assert_refused(run(b"", check=False), "xentrace")
    assert_refused(run(b"some text, and no trace", check=False), "xentrace")
    assert_refused(run(FOUR, "--domain", "web", check=False), "Domain-3")
    assert_refused(run(FOUR, "--duration", 1, check=False), "--input", status=2)
    assert_refused(run(FOUR, "--sort", "size", check=False), "mean", status=2)
    assert_refused(xenoprof("exits", tmp_path / "trace", check=False), "--input", status=2)
    assert_refused(xenoprof("exits", "--input", tmp_path / "none", check=False), "none")
