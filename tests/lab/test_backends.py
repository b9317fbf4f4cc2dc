# SPDX-License-Identifier: GPL-2.0-or-later
"""What guests are blocked on, and for whom the back ends work."""
import re

import pytest

from checks import on_hosts

IN_BACKEND = ("--in-stack", "xenvif_*,xen_blkif_*,xen_blkbk_*,end_block_io_op")

with_devices = on_hosts("devices", "waits", full=["waits-live"])


def findings(session):
    return [finding["text"] for finding in session.report()["findings"]]


@with_devices
def test_a_guest_with_a_slow_disk_is_blocked_on_it(evidence):
    slow, idle = evidence.session("slow").domains(), evidence.session("idle").domains()
    print(slow["left"]["blocked_on"], slow["right"]["blocked_on"])
    assert slow["left"]["blocked_on"]["disk"] >= 0.7
    for entry in (idle["left"], idle["right"], slow["right"]):
        assert entry["blocked_on"]["disk"] < 0.05 and entry["blocked"] > 0.7
    assert re.fullmatch(r"left was blocked on its disk \d\d% of the time\.",
                        " ".join(findings(evidence.session("slow"))))
    assert findings(evidence.session("idle")) == []


@with_devices
def test_a_guest_that_packets_wake_is_blocked_on_the_network(evidence):
    pinged, idle = (evidence.session(name).domains()["right"]["blocked_on"] for name in ("slow", "idle"))
    assert pinged["network"] > pinged["timer"] and idle["timer"] > 0.7


@with_devices
@pytest.mark.parametrize("name", ["disk", "one", "left", "right"])
def test_the_back_ends_work_is_charged_to_a_guest(evidence, name):
    counts = evidence.session(name).counts("serves", *IN_BACKEND)
    total = sum(counts.values())
    print(name, counts)
    assert total > 300 and counts.get(None, 0) <= 0.1 * total


@with_devices
@pytest.mark.parametrize("name, guest, service", [("one", "left", "network"), ("disk", "right", "disk")])
def test_a_guest_that_does_nothing_is_not_charged(evidence, name, guest, service):
    counts = evidence.session(name).counts("serves,service")
    del counts[None, None]
    assert counts[guest, service] > 0.98 * sum(counts.values()), counts


@with_devices
def test_the_guest_that_sends_more_is_charged_more(evidence):
    for more, less in (("left", "right"), ("right", "left")):
        domains = evidence.session(more).domains()
        assert domains[more]["backend_cpus"] > 1.5 * domains[less]["backend_cpus"] > 0


@with_devices
def test_network_traffic_that_loads_dom0_is_a_finding(evidence):
    assert any(re.fullmatch(r"\d\d% of dom0's time was network traffic for left\.", text)
               for text in findings(evidence.session("one")))


@on_hosts("device_model", full=["hvm"])
def test_a_guests_qemu_is_charged_to_it(evidence):
    session = evidence.session("emulated")
    counts = session.counts("serves,service", "--domain", "0", "--pid",
                            evidence.command("pid").stdout.strip())
    print(counts, session.domains()["emulated"]["blocked_on"])
    assert counts["emulated", "device-model"] > max(300, 0.9 * sum(counts.values()))
    assert set(session.counts("process", "--serves", "emulated")) == {"qemu"}
    assert {"back-end", "device-model"} <= {finding["kind"] for finding in session.report()["findings"]}


@on_hosts("driver_domain", full=["waits"])
def test_a_driver_domain_tells_whom_it_serves(evidence):
    counts = evidence.session("driven").counts("domain,serves", *IN_BACKEND)
    print(counts)
    assert counts["driver", "client"] > max(300, 0.9 * sum(counts.values()))


@on_hosts("driver_domain", full=["waits"])
def test_xenstore_tells_of_stub_domains_and_tapdisk(evidence):
    session = evidence.session("helpers")
    tapdisk = (evidence.directory / "tapdisk").read_text().strip()
    for choice, service in ((("--domain", "driver"), "device-model"),
                            (("--domain", "0", "--pid", tapdisk), "disk")):
        counts = session.counts("serves,service", *choice)
        assert counts["client", service] > max(300, 0.9 * sum(counts.values()))
