# SPDX-License-Identifier: GPL-2.0-or-later
"""Who may learn what: guests of the counters, and dom0 under a FLASK policy."""
import pytest

from checks import assert_exact, on_hosts
from support import assert_refused

policies = pytest.mark.scenario("policies", host="flask")


@on_hosts("rdpmc", full=["nmis", "vmx"])
def test_a_guests_rdpmc_reads_nothing(evidence, host):
    assert evidence.command("seen").stdout.split() == ["0", "0"]
    exits = evidence.json("exits")
    assert exits["extension"] == ("vmx" if host == "vmx" else "svm")
    assert sum(row["count"] for row in exits["rows"] if row["reason"] == "rdpmc") == 1000

    # Bochs has no counters that count, so there the exits are the proof.
    assert host == "vmx" or evidence.session("peeped").report()["source"] == "counters"


@policies
def test_a_policy_can_allow_the_profiler(evidence):
    session = evidence.session("allowed")
    assert evidence.command("mode").stdout == "Enforcing\n"
    assert session.report()["source"] == "nmi-timer"
    assert session.counts("symbol", "--domain", "web", "--mode", "user")["in_twin_a"] > 100
    assert session.counts("symbol", "--domain", "secret")["chacha_permute"] > 100


@policies
def test_a_policy_can_keep_guests_from_it_and_it_from_a_guest(evidence):
    session = evidence.session("narrow")
    secret, warnings = session.domains()["secret"], " ".join(session.report()["warnings"])
    assert secret["samples"] == 0 and secret["filtered"] > 100
    assert "the samples of secret are only counted" in warnings
    assert list(session.counts("symbol", "--domain", "web", "--mode", "user")) == [None]
    assert_exact(session.report())


@policies
def test_a_policy_can_deny_the_profiler(evidence):
    assert_refused(evidence.command("denied"), "FLASK", "privprofile")
