# SPDX-License-Identifier: GPL-2.0-or-later
"""Module files, and modules that come and go."""
import pytest

from fixtures import domain, make_module, samples, write
from kallsyms import compress
from support import assert_refused

BASE = 0xffffffffc0001000
EXPECTED = {("m1", "poll"): 3, ("m1", "seldom"): 2, ("m1", None): 1}
HITS = samples(3, 1, BASE + 0x30) + samples(2, 1, BASE + 0x40) + samples(1, 1, BASE + 0x35)


def module(name, function=None, **more):
    return {"type": "image", "domid": 1, "module": True, "name": name, "start": hex(BASE),
            "end": hex(BASE + 0x1000), "symbols": [[hex(BASE), 64, function]] if function else [], **more}


@pytest.mark.parametrize("suffix, method", [("", None), (".gz", "gzip"), (".xz", "xz"), (".zst", "zstd")])
def test_each_form_gives_the_same_report(make_session, tmp_path, suffix, method):
    data = make_module(tmp_path / "plain").read_bytes()
    (tmp_path / "lib/drivers").mkdir(parents=True)
    path = write(tmp_path / f"lib/drivers/m1.ko{suffix}", compress(data, method) if method else data)

    assert make_session(HITS).counts("image,symbol", f"--vmlinux=1={path}@{BASE:#x}") == EXPECTED
    placed = make_session(module("m1"), HITS)
    assert placed.counts("image,symbol", f"--vmlinux=1={path}") == EXPECTED
    assert placed.counts("image,symbol", "--symbol-path", tmp_path / "lib") == EXPECTED


def test_a_module_needs_an_address(make_session, tmp_path):
    result = make_session(HITS).run("report", f"--vmlinux=1={make_module(tmp_path / 'm1.ko')}", check=False)
    assert_refused(result, "m1", "@ADDRESS")


def test_a_module_of_another_build_is_not_used(make_session, tmp_path):
    session = make_session(module("m1", build_id="44" * 20), HITS)
    path = make_module(tmp_path / "m1.ko")
    assert_refused(session.run("report", f"--vmlinux=1={path}", check=False), "33" * 20, "44" * 20)
    assert session.counts("image,symbol", "--symbol-path", tmp_path) == {("m1", None): 6}


def test_one_address_has_the_name_of_its_time_and_none_while_in_doubt(make_session):
    session = make_session(domain(1, "web"), module("m1", "first", until_ns=2000),
                           module("m2", "second", from_ns=1000, until_ns=3000),
                           *(samples(count, 1, BASE, time_ns=time)
                             for count, time in ((1, 999), (2, 1000), (4, 1999), (8, 2000), (16, 3000))))
    assert session.counts("symbol") == {"first": 1, "second": 8, None: 22}
