# SPDX-License-Identifier: GPL-2.0-or-later
"""PVH guests: "pvh" for people, and "hvm" with a flag for programs."""
import re

import pytest

from fixtures import domain, samples
from session_bytes import chunk, file_header, record
from support import Session, assert_refused

# What is imported; the type in text; the type and the flag in JSON.
GUESTS = {"a": ({"guest_type": "pv"}, "pv", ("pv", False)),
          "b": ({"guest_type": "PVH"}, "pvh", ("hvm", True)),
          "c": ({"guest_type": "hvm", "pvh": True}, "pvh", ("hvm", True)),
          "d": ({"guest_type": "hvm", "pvh": False}, "hvm", ("hvm", False)),
          "e": ({"guest_type": "hvm"}, "hvm", ("hvm", None)),
          "f": ({}, "-", (None, None))}
IN_JSON = {name: pair for name, (_, _, pair) in GUESTS.items()}


def types(session, *options):
    return {name: (entry["type"], entry["pvh"]) for name, entry in session.domains(*options).items()}


@pytest.fixture
def host(make_session):
    return make_session({"type": "session", "started": 1700000000}, {"type": "end", "elapsed_ns": 10**10},
                        *([domain(domid, name, **GUESTS[name][0]), *samples(1, domid, time_ns=5 * 10**9)]
                          for domid, name in enumerate(GUESTS, 1)))


def test_text_and_the_page_say_pvh(host):
    assert dict(re.findall(r"^([a-f]) +\d +(\S+)", host.run("report").stdout, re.M)) == \
        {name: title for name, (_, title, _) in GUESTS.items()}
    assert len(re.findall(r'"type": ?"pvh"', host.run("export", "--format=html", "-o", "-").stdout)) == 2


def test_json_has_a_flag_that_windows_and_copies_keep(host, make_session):
    assert types(host) == IN_JSON
    assert types(host, "--since", "@1700000002") == IN_JSON
    assert types(make_session(host.script(), name="copy")) == IN_JSON


def test_a_domain_record_without_the_field_opens(tmp_path):
    session = Session(tmp_path)
    session.path.write_bytes(file_header(1) + chunk(1, 0, record(2, 1, 5, "web", "", 2, 4)))
    assert types(session) == {"web": ("hvm", None)}
    assert not any("damaged" in warning for warning in session.report()["warnings"])


@pytest.mark.parametrize("fields", ['"guest_type": "pv", "pvh": true', '"guest_type": "pvh", "pvh": false'])
def test_a_contradiction_is_refused(tmp_path, fields):
    line = f'{{"type": "domain", "domid": 1, "name": "web", {fields}}}\n'
    assert_refused(Session(tmp_path).run("import", "-", input=line, check=False), "pvh")
