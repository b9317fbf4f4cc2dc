# SPDX-License-Identifier: GPL-2.0-or-later
"""The hypercall itself, called by hand from dom0 and from guests."""
import errno

import pytest


@pytest.mark.scenario("abi")
def test_every_operation_in_the_wrong_state_or_with_a_bad_argument_is_refused(evidence):
    results = probe_results(evidence)
    expected = {
        "attach_closed": errno.ENOTCONN, "start_closed": errno.ENOTCONN,
        "stop_closed": errno.ENOTCONN, "close_closed": 0, "release_closed": errno.ENOENT,
        "open_unbound": errno.ENXIO, "unknown_op": errno.EOPNOTSUPP, "bad_pointer": errno.EFAULT,
        "peek_no_domain": errno.ESRCH, "peek_no_vcpu": errno.ENOENT,
        "open_future": errno.EOPNOTSUPP, "open_reserved": errno.EINVAL,
        "open_odd_size": errno.EINVAL, "open_huge": errno.EINVAL, "open": 0,
        "open_twice": errno.EBUSY, "attach_no_domain": errno.ESRCH, "attach": 0,
        "attach_twice": errno.EEXIST, "start_rate_0": errno.EINVAL,
        "start_too_fast": errno.EINVAL, "start_no_source": errno.EOPNOTSUPP, "start": 0,
        "start_twice": errno.EBUSY, "release_live": errno.EBUSY, "stop": 0, "close": 0,
        "resize_closed": errno.ENOTCONN, "resize_unattached": errno.ESRCH, "resize_odd_size": errno.EINVAL,
        "withdraw_closed": errno.ENOTCONN, "withdraw_no_buffer": errno.ESRCH,
        "frames_no_domain": errno.ESRCH, "frames_too_many": errno.EINVAL, "start_unknown_flag": errno.EINVAL,
    }
    assert {name: -results[name] for name in expected} == expected


def probe_results(evidence):
    lines = evidence.command("probe").stdout.splitlines()
    return {name: int(value) for name, value in map(str.split, lines)}


@pytest.mark.scenario("abi")
def test_a_consumer_that_scribbles_only_loses_samples(evidence):
    results = probe_results(evidence)
    assert results["dom0_lost"] > 0 and results["unattached_lost"] > 0
    assert results["unaccounted"] == 0


@pytest.mark.scenario("abi")
def test_pages_start_zeroed_and_go_only_once_unmapped(evidence):
    results = probe_results(evidence)
    assert results["nonzero_bytes"] == 0
    assert results["pages_while_mapped"] > 0
    assert results["pages_at_first"] == results["pages_at_last"] == 0


@pytest.mark.scenario("abi")
def test_starting_and_stopping_leaves_no_stray_nmi(evidence):
    # One that nobody claimed would have brought this debug Xen down.
    results = probe_results(evidence)
    assert results["timer"] == results["nmi-timer"] == 200


@pytest.mark.scenario("unprivileged")
@pytest.mark.parametrize("guest", ["web", "cache"])
def test_a_guest_can_call_nothing(evidence, guest):
    assert evidence.command(guest).stdout.strip().split(",") == [str(-errno.EPERM)] * 64
    assert evidence.command("stop").returncode == 0
