# SPDX-License-Identifier: GPL-2.0-or-later
"""The command line as a whole, on a machine that is no Xen host."""
import os
import re

import pytest

from support import assert_refused, xenoprof


def test_every_command_has_help():
    commands = re.findall(r"^  (\w+) ", xenoprof("--help").stdout, re.M)
    assert {"start", "stop", "dump", "status", "record", "report", "script", "import"} <= set(commands)
    for command in commands:
        assert f"Usage: xenoprof {command} " in xenoprof(command, "--help").stdout


@pytest.mark.parametrize("command", ["start", "record"])
def test_recording_needs_root_on_xen(command, tmp_path):
    result = xenoprof(command, "--session-dir", tmp_path / "new", "--passive=no such domain", check=False)
    if os.geteuid():
        assert_refused(result, "root")
    elif os.path.exists("/sys/hypervisor/type"):
        assert_refused(result)
    else:
        assert_refused(result, "not running on Xen", "dom0")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("words, hint", [
    (["profile"], "--help"), (["start", "-F", "0"], "20000"), (["start", "-F", "fast"], "20000"),
    (["record", "--source", "magic"], "nmi-timer"), (["record", "--duration", "-1"], "--duration"),
    (["record", "--duration", "1", "--", "true"], "give one"), (["import"], "FILE"),
    (["start", "--buffer-size", "1e9"], "4096"), (["status", "--format", "xml"], "json"),
    (["record", "--depth", "1025"], "1024"), (["record", "--stack-bytes", "30721"], "30720"),
    (["rotate", "--max-size", "7M"], "8M"),
])
def test_a_wrong_call_has_status_2(words, hint):
    assert_refused(xenoprof(*words, check=False), hint, status=2)
