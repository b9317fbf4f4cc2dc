# SPDX-License-Identifier: GPL-2.0-or-later
"""Progress and Ctrl-C.  The work is long because its input is a pipe that the test holds open."""
import json
import os
import pty
import signal
import subprocess

import pytest

from fixtures import map_text, samples
from support import XENOPROF

ERASE = b"\r\033[K"


class OnTerminal:
    def __init__(self, *arguments):
        self.screen, terminal = pty.openpty()
        self.process = subprocess.Popen(
            [XENOPROF, *arguments], stdin=subprocess.PIPE, stdout=terminal, stderr=terminal,
            env={**os.environ, "TERM": "xterm"},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        os.close(terminal)
        self.shown = b""

    def read_until(self, text):
        while text not in self.shown:
            self.shown += os.read(self.screen, 4096)

    def finish(self):
        """The status, and what is left on the screen."""
        try:
            self.read_until(b"\0")
        except OSError:
            os.close(self.screen)
        return self.process.wait(), self.shown.rsplit(ERASE, 1)[-1].decode()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_import_leaves_the_directory_as_it_was(make_session, number):
    session = make_session(samples(3, 1))
    terminal = OnTerminal("import", *session.options, "-")
    terminal.process.stdin.write(json.dumps(samples(1, 1)[0]).encode() + b"\n")
    terminal.process.stdin.flush()
    terminal.read_until(b"xenoprof: importing (")
    assert len(os.listdir(session.path.parent)) == 2
    terminal.process.send_signal(number)
    assert terminal.finish() == (-number, "")
    assert os.listdir(session.path.parent) == [session.path.name] and session.report()["samples"] == 3


def test_the_line_of_progress_gives_way_to_the_report(make_session):
    session = make_session(samples(100, 1))
    terminal = OnTerminal("report", *session.options, "--vmlinux", "1=/dev/stdin")
    terminal.read_until(b"xenoprof: loading symbols (")
    terminal.process.communicate(map_text().encode())
    status, screen = terminal.finish()
    assert status == 0 and "alpha" in screen and "loading symbols" not in screen


def test_a_log_gets_no_progress(make_session):
    session = make_session(samples(100, 1))
    command = ["report", *session.options, "--vmlinux", "1=/dev/stdin"]
    logged = subprocess.Popen([XENOPROF, *command], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE)
    witness = OnTerminal(*command)
    witness.read_until(b"(2 s)")
    witness.process.communicate(map_text().encode())
    assert b"loading" not in logged.communicate(map_text().encode())[1] and logged.returncode == 0
