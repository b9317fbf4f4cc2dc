# SPDX-License-Identifier: GPL-2.0-or-later
"""Checks that several lab tests make."""
import math

import pytest


def on_hosts(scenario, *hosts, full=()):
    """Runs a test on each of these hosts; on those in full, only in the slow suite."""
    def case(host, *marks):
        return pytest.param(host, marks=[pytest.mark.scenario(scenario, host=host), *marks])

    return pytest.mark.parametrize(
        "host", [*map(case, hosts), *(case(host, pytest.mark.full) for host in full)])


def samples_with(session, *options, **fields):
    return [sample for sample in session.lines("sample", *options) if fields.items() <= sample.items()]


def assert_exact(report):
    """Xen's own count of what it took equals what the session has, for each domain too."""
    assert report["complete"]
    for tally in (report, *report["domains"]):
        assert tally["taken"] == tally["samples"] + tally["lost"] + tally["filtered"]
    assert report["samples"] == sum(row["samples"] for row in report["rows"])


def assert_split(counts, names, points=3):
    """The three functions have 50, 30 and 20% of their samples."""
    total = sum(counts.get(name, 0) for name in names)
    # The rest is the guest's timer interrupt, which emulation makes dear.
    assert set(sorted(counts, key=counts.get)[-3:]) == set(names), counts

    # With this many, the bound is over four standard errors wide.
    assert 4 * 100 * math.sqrt(0.25 / total) < points
    shares = [100 * counts.get(name, 0) / total for name in names]
    print(f"{total} samples:", *(f"{share:.1f}" for share in shares))
    for share, expected in zip(shares, (50, 30, 20)):
        assert abs(share - expected) <= points, shares
