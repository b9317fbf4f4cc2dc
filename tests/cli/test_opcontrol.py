# SPDX-License-Identifier: GPL-2.0-or-later
"""What opcontrol and ophelp do without a host.  Nothing here may end a real recording."""
import pytest

from fixtures import make_elf, samples, write
from oprofile import op
from support import assert_refused


@pytest.fixture
def opcontrol(tmp_path):
    return lambda *words, **options: op("opcontrol", *words, home=tmp_path, cwd=tmp_path, **options)


@pytest.mark.parametrize("command", ["opcontrol", "opreport", "ophelp", "oparchive"])
def test_help_and_version(command, tmp_path):
    text = op(command, "--help", home=tmp_path).stdout
    assert text.startswith(f"Usage: {command} ") and f"Example:\n  {command} " in text
    assert op(command, "--version", home=tmp_path).stdout.startswith(f"{command}: xenoprof ")


def test_settings_are_remembered(opcontrol, tmp_path):
    make_elf(tmp_path / "vm+linux")
    opcontrol("--vmlinux=vm+linux", "--session-dir=here/", "-e", "LLC_MISSES:6000", "--separate=cpu")
    opcontrol("--setup", "--event=CPU_CLK_UNHALTED:1000000", "--event=INST_RETIRED:50000:0:0:1", "-c", "8",
              "--vmlinux", "web=vm+linux", "--separate=kernel")
    assert opcontrol("--status").stdout == f"""\
Daemon not running
Session-dir: {tmp_path}/here
Event 0: CPU_CLK_UNHALTED:1000000
Event 1: INST_RETIRED:50000:0:0:1
Separate options: library kernel
vmlinux file: {tmp_path}/vm+linux
Image filter: none
Call-graph depth: 8
Domain image: web={tmp_path}/vm+linux
"""
    opcontrol("--no-vmlinux", "--event=default")
    status = opcontrol("--status").stdout
    assert "vmlinux file: none" in status and "Event" not in status and "web" not in status


def test_a_daemonrc_that_was_edited(opcontrol, tmp_path):
    (tmp_path / ".oprofile").mkdir()
    path = write(tmp_path / ".oprofile/daemonrc",
                 "\ufeffsession_dir = /data\r\n\r\n# Ours\r\nKERNEL_RANGE=1,2\r\nVMLINUX=None\r\nCALLGRAPH=3")
    assert opcontrol("--status").stdout.splitlines()[1:] == [
        "Session-dir: /data", "Separate options: none", "vmlinux file: none", "Image filter: none",
        "Call-graph depth: 3"]
    write(path, "\nCALLGRAPH=deep\n")
    assert_refused(opcontrol("--status", check=False), "line 2", path)


def test_save_moves_and_reset_deletes(opcontrol, make_session, tmp_path):
    place = "--session-dir=sessions"
    assert opcontrol("--reset", place).stdout == ""
    assert_refused(opcontrol("--save=a", place, check=False), "to save")
    content = make_session(samples(1, 1)).path.read_bytes()
    opcontrol("--save=a", place)
    make_session(samples(2, 1))
    assert_refused(opcontrol("--save=a", place, check=False), "exists")
    assert_refused(opcontrol("--save=../b", place, check=False), "slash", status=2)
    opcontrol("--reset", place)
    assert {path.name: path.read_bytes() for path in (tmp_path / "sessions").iterdir()} == {
        "a.xenoprof": content}


@pytest.mark.parametrize("flag", ["--kernel-range=1,2", "--xen-range=1,2", "--buffer-size=9", "--verbose",
                                  "--buffer-watershed=9", "--note-table-size=9"])
def test_a_flag_without_effect_says_so(opcontrol, flag):
    assert f"{flag.split('=')[0]} has no effect: " in opcontrol(flag).stderr


@pytest.mark.parametrize("words, hint, status", [
    ([], "--help", 2), (["--init", "--status"], "two actions", 2), (["--status", "-c2"], "no settings", 2),
    (["--active-domains=1"], "--start-daemon", 2), (["--event=CPU_CLK_UNHALTD:9000"], "nearest", 2),
    (["--event=LLC_REFS:10"], "500", 2), (["--separate=x"], "thread", 2), (["--xen=missing"], "missing", 1),
    (["--vmlinux=/bin/sh"], "ordinary program", 1), (["--session-dir=a\nCALLGRAPH=1"], "line break", 2),
    (["--start", "--passive-domains=1,2", "--domain-images=/bin/sh"], "for each domain", 2),
])
def test_a_wrong_call_remembers_nothing(opcontrol, tmp_path, words, hint, status):
    assert_refused(opcontrol(*words, check=False), hint, status=status)
    assert not (tmp_path / ".oprofile").exists()


def test_ophelp(tmp_path):
    def ophelp(*words, cpu="i386/arch_perfmon", **options):
        return op("ophelp", "-c", cpu, *words, home=tmp_path, **options)

    text = ophelp().stdout
    assert text.startswith('oprofile: available events for CPU type "i386/arch_perfmon"\n')
    assert ("LLC_MISSES: (counter: all)\n\tmisses in that cache (min count: 500)\n"
            "\tUnit masks (default 0x41)\n") in text
    assert "\nINST_RETIRED:" in text and "\nRETIRED_INSTRUCTIONS:" in ophelp(cpu="x86-64/family10").stdout
    assert ophelp("cpu_clk_unhalted").stdout == f"{0x3c}\n"
    assert ophelp("CPU_CLK_UNHALTED", cpu="x86-64/family15h").stdout == f"{0x76}\n"
    assert ophelp("-u", "LLC_REFS").stdout == f"{0x4f}\n"
    assert ophelp("-d").stdout.startswith("CPU_CLK_UNHALTED:")
    assert ophelp("-e", "LLC_REFS:6000", "LLC_MISSES:6000").stdout == "0 1\n"
    assert_refused(ophelp("-e", "LLC_REFS:6000", "LLC_MISSES:6000", "INST_RETIRED:6000", check=False),
                   "3 events")
    assert_refused(ophelp("LLC_REFS", cpu="timer", check=False), "no hardware counters")
    assert_refused(ophelp(cpu="z80", check=False), "family10", status=2)
