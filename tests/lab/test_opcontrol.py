# SPDX-License-Identifier: GPL-2.0-or-later
"""OProfile's commands on a host."""
import re

import pytest

from checks import assert_exact, on_hosts
from oprofile import image_rows, op, symbol_rows
from support import TOP, assert_refused

pausing = pytest.mark.scenario("opcontrol")
scripts = on_hosts("oprofile_scripts", full=["slow", "intel"])


def output(evidence, name):
    result = evidence.command(name)
    assert result.returncode == 0, result.stderr
    return result.stdout


def opreport(evidence, *words):
    return op("opreport", "--session-dir", evidence.directory, "-p", TOP / "build/tests/programs", *words,
              home=evidence.directory).stdout


@pausing
def test_the_daemon_tells_its_state(evidence):
    assert output(evidence, "daemon") == "Daemon started.\n"
    assert "a timer samples in its place" in evidence.command("daemon").stderr
    assert output(evidence, "start") == "Profiler running.\n"
    assert output(evidence, "stop") == "Stopping profiling.\n"
    assert output(evidence, "shutdown") == "Stopping profiling.\nKilling daemon.\n"
    pid = evidence.json("before")["pid"]
    assert output(evidence, "paused").startswith(f"Daemon paused: pid {pid}\n")
    assert output(evidence, "running").startswith(f"Daemon running: pid {pid}\n")
    assert "Active domains" in output(evidence, "running")
    assert output(evidence, "gone").startswith("Daemon not running\n")
    assert "Active domains" not in output(evidence, "gone")


@pausing
def test_a_pause_takes_no_sample_and_counts_no_time(evidence):
    before, stopped, rested = map(evidence.json, ("before", "stopped", "rested"))
    assert (before["taken"], before["seconds"]) == (0, 0)
    assert stopped["taken"] > 0
    assert (rested["taken"], rested["seconds"]) == (stopped["taken"], stopped["seconds"])
    report = evidence.session("current").report()
    assert_exact(report)
    assert report["taken"] > rested["taken"]
    assert not any("sampling stopped" in warning for warning in report["warnings"])
    times = [sample["time_ns"] for sample in evidence.session("current").lines("sample")]
    assert report["seconds"] < (max(times) - min(times)) / 1e9 - 0.5


@pausing
def test_an_active_guests_binary_is_reported(evidence):
    rows = symbol_rows(output(evidence, "binary"))
    assert {row["image name"] for row in rows} == {"shares"}
    assert [row["symbol name"] for row in rows[:2]] == ["user_fifty", "user_twenty"]


@scripts
def test_blind_calls(evidence, host):
    for name in ("reset", "shutdown", "stop"):
        assert output(evidence, f"blind-{name}") == ""
    assert_refused(evidence.command("blind-dump"), "opcontrol --start")
    assert output(evidence, "type") == ("i386/arch_perfmon\n" if host == "intel" else "timer\n")
    assert ("\nLLC_MISSES: (counter: all)\n" in output(evidence, "events")) == (host == "intel")


@scripts
def test_remembered_settings_start_a_plain_recording(evidence, host):
    assert output(evidence, "start").endswith("Daemon started.\nProfiler running.\n")
    assert ("Using default event: CPU_CLK_UNHALTED" in output(evidence, "start")) == (host == "intel")
    rows = symbol_rows(output(evidence, "plain"))
    assert sum(int(row["samples"]) for row in rows) == evidence.session("plain").report()["samples"]
    assert any(row["app name"] == "vmlinuz" and "clear_user" in row["symbol name"] for row in rows)
    if host == "intel":
        # The model has two cycles a nanosecond.
        speed = re.match(r"CPU: intel v4, speed (\d+) MHz \(estimated\)\nCounted CPU_CLK_UNHALTED ",
                         output(evidence, "plain"))
        assert 1500 < int(speed[1]) < 2500


@scripts
def test_a_passive_guest_has_oprofiles_names(evidence):
    domid = (evidence.directory / "domid").read_text().strip()
    rows = image_rows(output(evidence, "images"))
    assert {f"domain{domid}-kernel", f"domain{domid}-apps", f"domain{domid}-xen", "xen-syms"} <= set(rows)
    assert rows == image_rows(opreport(evidence, "session:passive"))
    assert evidence.session("passive").domains()["web"]["symbols"]["file"] == "/kernels/6.1/vmlinuz"


@scripts
def test_save_and_reset_leave_the_daemon_as_it_was(evidence):
    assert output(evidence, "saved") == output(evidence, "reset") == "Signalling daemon... done\n"
    assert output(evidence, "after-save").startswith("Daemon paused")
    assert "Passive domains" in output(evidence, "after-save")
    assert evidence.command("empty").returncode == 1
    assert "keeps the settings" in evidence.command("late").stderr
    assert symbol_rows(output(evidence, "live"))[0]["symbol name"] == "in_twin_a"

    symbols = {row["symbol name"] for row in symbol_rows(opreport(evidence, "-l", "session:a"))}
    assert {"in_twin_a", "user_fifty"} <= symbols and "in_twin_b" not in symbols
    assert_exact(evidence.session("a").report())
    assert output(evidence, "deinit").endswith("Killing daemon.\n")


@scripts
def test_late_settings_apply_to_the_next_daemon(evidence):
    assert evidence.session("a").report()["stacks"] is None
    graph = opreport(evidence, "-c", "session:stacks")
    assert re.search(r"^  \d+ .* main\n\d+ .* in_twin_a$", graph, re.M)


@scripts
def test_a_start_that_cannot_work_is_refused_and_not_remembered(evidence, host):
    assert_refused(evidence.command("both"), "both active and passive", status=2)
    for name, words in (("absent", 'no domain "999"'), ("wrong", "build")):
        assert evidence.command(name).returncode == 1 and words in evidence.command(name).stderr
    if host == "intel":
        assert re.findall(r"Counted (\w+) .* of (\w+) .* count (\d+)", opreport(evidence)) == [
            ("LLC_MISSES", "0x41", "6000"), ("LLC_REFS", "0x4f", "6000")]
    else:
        assert_refused(evidence.command("misses"), "LLC_MISSES", "no hardware counters")
    assert ("LLC_MISSES" in output(evidence, "settings")) == (host == "intel")
