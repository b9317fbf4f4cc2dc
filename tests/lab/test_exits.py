# SPDX-License-Identifier: GPL-2.0-or-later
"""Exits, hypercalls and traps, from Xen's own trace buffers."""
import json
import re

import pytest

from support import assert_refused, xenoprof

exits = pytest.mark.scenario("exits")
stock = pytest.mark.scenario("exits_stock", host="stock")
from_file = pytest.mark.scenario("exits_file", host="slow")


def rows(result, **wanted):
    return [row for row in result["rows"] if wanted.items() <= row.items()]


def count(result, **wanted):
    return sum(row["count"] for row in rows(result, **wanted))


@exits
def test_a_pvh_guests_cpuid_exits_are_counted_exactly(evidence):
    idle, busy = evidence.json("idle"), evidence.json("cpuid")
    assert (busy["lost"], busy["warnings"], busy["extension"]) == (0, [], "svm")
    cpuid = {"domain": "cache", "reason": "cpuid"}
    assert count(busy, **cpuid) - count(idle, **cpuid) == 10000

    row, = rows(busy, **cpuid)
    assert row["timed"] == row["count"]
    assert 0 < row["min_us"] <= row["mean_us"] <= row["max_us"]
    assert sum(row["total_us"] or 0 for row in rows(busy, domain="cache")) < busy["seconds"] * 1e6


@exits
def test_a_pv_guests_hypercalls_are_counted_exactly_and_on_their_vcpu(evidence):
    result = evidence.json("calls")
    assert [(row["domain"], row["vcpu"], row["kind"], row["count"], row["mean_us"])
            for row in rows(result, reason="vm_assist")] == [("db", 1, "hypercall", 10000, None)]
    assert count(evidence.json("idle"), reason="vm_assist") == 0
    assert count(result, domain="db", kind="trap", reason="exception_pf") > 0
    assert count(result, domain=None) == 0


@exits
def test_tracing_is_off_again(evidence):
    assert evidence.command("before").stdout == evidence.command("after").stdout == "off 0xffff000\n"


@stock
def test_an_unmodified_xen_will_do(evidence):
    text = evidence.command("text").stdout
    assert "Domain-0 (domain 0), all vCPUs:" in text
    assert re.search(r"^hypercall +sched_op:block +\d+ +[\d.]+%$", text, re.M)
    assert_refused(evidence.command("unknown"), "nobody", "Domain-0")


@stock
def test_tracing_is_left_as_it_was_found(evidence):
    assert evidence.command("before").stdout == evidence.command("after").stdout == "off 0xffff000\n"
    assert evidence.command("still-on").stdout == "on 0x21000\n"
    assert "tracing already" in evidence.command("borrowed").stderr
    assert "1024 KiB" in evidence.command("borrowed").stderr
    assert evidence.command("after-TERM").stdout == "off 0x2f000\n"
    assert json.loads((evidence.directory / "TERM.out").read_text())["rows"]
    assert_refused(evidence.command("second"), "in use")


@stock
def test_the_recorder_clears_up_after_a_kill_and_the_next_after_its_own(evidence):
    assert evidence.command("after-KILL").stdout == "off 0xffff000\n"
    assert evidence.command("after-all").stdout.startswith("on ")
    assert evidence.command("mended").stdout == "off 0xffff000\n"


@stock
def test_lost_records_are_reported(evidence):
    lost = evidence.json("lost")["lost"]
    assert lost > 0 and f"{lost} trace records" in evidence.command("lost").stderr


@pytest.mark.full
@from_file
def test_a_file_of_xentraces_gives_the_same_count(evidence):
    mhz = (evidence.directory / "mhz").read_text().strip()
    result = json.loads(xenoprof("exits", "--input", evidence.directory / "trace", "--tsc-mhz", mhz,
                                 "--format", "json").stdout)
    idle, = rows(evidence.json("idle"), domain="cache", reason="cpuid")
    assert count(result, domid=idle["domid"], reason="cpuid") == idle["count"] + 10000
    assert result["lost"] == 0
    assert re.search(rf"^cpuid +{idle['count'] + 10000} .*us \( \+- +[\d.]+% \)$",
                     evidence.command("text").stdout, re.M)
    assert_refused(evidence.command("busy"), "xentrace")
