# SPDX-License-Identifier: GPL-2.0-or-later
"""Other kinds of host and guest, and a large host."""
import pytest

from checks import assert_exact, assert_split, on_hosts
from support import TOP

translated = on_hosts("translated", full=["vmx", "hvm", "pvh-dom0"])


@translated
def test_addresses_and_modes_are_the_guests_own(evidence, host):
    assert evidence.command("guest-type").stdout == ("HVM\n" if host == "hvm" else "PVH\n")
    session = evidence.session("modes")
    assert session.domains()["Domain-0"]["type"] == ("hvm" if host == "pvh-dom0" else "pv")
    assert session.domains()["Domain-0"]["pvh"] is (host == "pvh-dom0")
    assert (session.domains()["own"]["type"], session.domains()["own"]["pvh"]) == ("hvm", host != "hvm")
    assert_exact(session.report())
    assert_split(session.counts("symbol", "--domain", "own", "--mode", "kernel"),
                 ["split_fifty", "split_thirty", "split_twenty"])
    for domain, symbol in (("own", "in_twin_a"), ("Domain-0", "in_twin_b")):
        assert session.counts("symbol", "--domain", domain, "--mode", "user")[symbol] > 20

    # Linux has the upper half of the addresses, and its programs have the lower.
    for mode, is_upper in (("kernel", True), ("user", False)):
        rows = session.counts("address", "--domain", "own", "--mode", mode)
        assert {int(address, 16) >= 1 << 63 for address in rows} == {is_upper}
    assert session.report()["xen_symbols"]["resolved_percent"] >= 99


@translated
def test_its_stacks_are_whole(evidence, host):
    stacks = [[frame.get("symbol") for frame in sample.get("stack", [])]
              for sample in evidence.session("stacks").lines("sample")
              if sample.get("process") == "chain" and sample["mode"] == "user"]
    assert len(stacks) > 100 and sum("main" in stack for stack in stacks) > 0.9 * len(stacks)


@translated
def test_its_exits_are_counted_exactly(evidence, host):
    def cpuids(result):
        return sum(row["count"] for row in result["rows"]
                   if (row["domain"], row["reason"]) == ("own", "cpuid"))

    assert evidence.json("cpuid")["extension"] == ("vmx" if host == "vmx" else "svm")
    assert cpuids(evidence.json("cpuid")) - cpuids(evidence.json("idle")) == 10000


@pytest.mark.scenario("narrow")
@pytest.mark.parametrize("source", ["auto", "timer", "poll"])
def test_a_32_bit_guest_is_sampled_and_needs_its_file(evidence, source):
    session = evidence.session(source)
    assert "32-bit guest" in session.run("report", "--domain", "narrow", "--symbol-status").stdout
    assert list(session.counts("symbol", "--domain", "narrow", "--mode", "kernel")) == [None]
    assert list(session.counts("symbol", "--domain", "narrow", "--mode", "kernel", "--vmlinux",
                               f"narrow={TOP}/build/tests/programs/narrow")) == ["narrow_spin"]
    assert not session.counts("symbol", "--domain", "narrow", "--mode", "user")


@pytest.mark.scenario("patching")
def test_the_lab_survives_live_patching(evidence):
    assert (evidence.directory / "states").read_text().split() == ["1", "0"] * 200


@pytest.mark.scenario("crowd", host="large")
def test_sixteen_guests_on_eight_cpus(evidence):
    session = evidence.session("crowd")
    assert_exact(session.report())
    assert set(session.counts("cpu")) == set(range(8))
    for n in range(16):
        counts = session.counts("symbol", "--domain", f"guest{n}", "--mode", "kernel")
        assert counts["chacha_permute"] > 20 and counts.get(None, 0) <= 0.01 * sum(counts.values())
