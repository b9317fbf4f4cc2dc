# SPDX-License-Identifier: GPL-2.0-or-later
"""What the server does before it records.  The lab has the rest."""
import base64
import contextlib
import http.client
import re
import socket
import subprocess

import pytest

from support import XENOPROF, assert_refused, xenoprof

TOKEN = "correct-horse-battery"
ROUTE = "/debug/pprof/profile"


@contextlib.contextmanager
def serving(*options):
    with subprocess.Popen([XENOPROF, "serve", "--listen", "127.0.0.1:0", *options], text=True,
                          stderr=subprocess.PIPE) as server:
        try:
            yield int(re.search(r"port (\d+)", server.stderr.readline())[1])
        finally:
            server.terminate()
            said = server.stderr.read()
    assert server.returncode == 0, said


def ask(port, path=ROUTE + "?seconds=1", method="GET", **headers):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_a_token_is_demanded_in_either_form(tmp_path):
    (tmp_path / "token").write_text(f"\ufeff{TOKEN}\r\n")
    with serving("--token-file", tmp_path / "token") as port:
        for header in ("", "Bearer ", f"Bearer {TOKEN}x", TOKEN):
            assert ask(port, Authorization=header)[0] == 401
        assert ask(port, "/")[0] == 401
        for header in (f"bearer {TOKEN}", "Basic " + base64.b64encode(f"me:{TOKEN}".encode()).decode()):
            status, text = ask(port, Authorization=header)
            assert status == 503 and re.search("not running on Xen|only root", text)


def test_wrong_requests_are_refused_with_the_reason():
    with serving() as port:
        for seconds in ("0", "-1", "301", "1e9", "9" * 30, "", "x"):
            assert ask(port, f"{ROUTE}?seconds={seconds}") == (
                400, "that many seconds are not possible; ask for 1 to 300\n")
        assert ask(port, "/debug/pprof/heap")[0] == 404
        assert ask(port, method="POST")[0] == 405
        assert ask(port, Host="localhost.example.org")[0] == 403
        assert ask(port, Cookie="x" * 20000)[0] == 431


@pytest.mark.parametrize("family, address",
                         [(socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::ffff:127.0.0.1")])
def test_its_own_user_is_known_by_either_kind_of_socket(family, address):
    with serving() as port, socket.socket(family) as client:
        client.connect((address, port))
        client.send(b"GET /metrics HTTP/1.0\r\n\r\n")
        assert re.search(b"503.*(not running on Xen|only root)", client.makefile("rb").read(), re.S)


def test_a_client_that_trickles_is_cut_off_and_holds_up_no_other():
    with serving() as port, socket.create_connection(("127.0.0.1", port), timeout=1) as slow:
        slow.send(f"GET {ROUTE} HTTP/1.1\r\nX: ".encode())
        assert ask(port)[0] == 503
        for _ in range(120):
            try:
                slow.send(b"x")
                assert slow.recv(1) == b""
                break
            except TimeoutError:
                continue
            except ConnectionError:
                break
        else:
            pytest.fail("it is still connected")


def test_what_would_be_open_to_all_is_refused(tmp_path):
    (tmp_path / "short").write_text("secret\n")
    assert_refused(xenoprof("serve", "--listen", "0.0.0.0:0", check=False), "--token-file", status=2)
    assert_refused(xenoprof("serve", "--listen", "here:99999", check=False), "no address", status=2)
    assert_refused(xenoprof("serve", "--token-file", tmp_path / "short", check=False), "16 characters")
    assert_refused(xenoprof("serve", "-F", "0", check=False), "-F", status=2)
