# SPDX-License-Identifier: GPL-2.0-or-later
"""A long time of everything at once, and a host that loses its power."""
import collections
import json
import os
import signal
import subprocess
import time

import pytest

from checks import assert_exact
from support import TOP, Session, run

soak = pytest.mark.scenario("soak", host="soak")

# Xen's page tables and its table of dom0's grant mappings grow, and never shrink.
PAGES_XEN_MAY_KEEP = 4


def deeds_of(evidence):
    return collections.Counter((evidence.directory / "deeds").read_text().splitlines())


@soak
def test_everything_happened_and_only_what_was_injected_failed(evidence):
    deeds = deeds_of(evidence)
    print("=>", sorted(deeds.items()))
    for name in ("create_guest", "pause_guest", "save_and_restore_guest", "reboot_guest", "cycle_vcpu",
                 "destroy_guest", "cycle_cpu", "begin", "invite", "stop_collector", "kill_collector"):
        assert deeds[f"{name} ok"], name
    assert not [deed for deed in deeds if deed.endswith("failed")]
    assert int(evidence.command("injected").stdout) > 0


@soak
def test_every_session_that_was_stopped_is_exact(evidence):
    reports = [json.loads(path.read_text()) for path in evidence.directory.glob("report-*.json")]
    print("=>", len(reports), {key: sum(report[key] for report in reports) for key in ("taken", "lost")})
    assert any(report["samples"] for report in reports)
    for report in reports:
        assert_exact(report)


@soak
def test_xen_is_left_as_it_was(evidence):
    assert [line.split()[0] for line in evidence.command("list").stdout.splitlines()] == ["Name", "Domain-0"]
    assert evidence.command("state").stdout == "state 0\npages 0\n"
    readings = ("cold", "before", "after")
    free = [int(evidence.command(name).stdout) for name in readings]
    print("=> KiB free:", free)
    assert (free[1] - free[-1]) // 4 <= PAGES_XEN_MAY_KEEP

    # So a page that leaked with each guest, or with each session, would have shown.
    deeds = deeds_of(evidence)
    assert min(deeds["destroy_guest ok"], deeds["begin ok"]) > 2 * PAGES_XEN_MAY_KEEP


RECORD_TO_DISK = """
mount-disk /mnt
xenoprof start --session-dir /mnt >&2
xenoprof dump >&2
xenoprof status --format json
sleep 600
"""


@pytest.mark.full
def test_a_power_cut_loses_two_seconds_at_most(tmp_path):
    disk, script, pid = (tmp_path / name for name in ("disk", "script", "pid"))
    run("/sbin/mke2fs", "-t", "ext4", disk, "64M")
    script.write_text(RECORD_TO_DISK)
    with subprocess.Popen([TOP / "lab/run", "--timeout", "400", "--qemu-args",
                           f"-pidfile {pid} -drive file={disk},format=raw,if=virtio", script],
                          stdout=subprocess.PIPE) as lab:
        seconds = json.loads(lab.stdout.readline())["seconds"]

        # Too soon for Linux to write anything back by itself.
        told = time.monotonic()
        time.sleep(4.3)
        os.kill(int(pid.read_text()), signal.SIGKILL)
        seconds += time.monotonic() - told

    run("/sbin/e2fsck", "-y", "-E", "journal_only", disk)
    session = Session(tmp_path)
    run("/sbin/debugfs", "-R", f"dump {session.path.name} {session.path}", disk)
    lost = seconds - max(sample["time_ns"] for sample in session.lines("sample")) / 1e9
    print(f"=> lost {lost:.2f} s")
    report = session.report()
    assert lost <= 2 and not report["complete"] and report["xen_symbols"]["resolved_percent"] >= 99
