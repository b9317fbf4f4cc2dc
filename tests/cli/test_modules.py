# SPDX-License-Identifier: GPL-2.0-or-later
"""Module files, and modules that come and go."""
import pytest

from fixtures import TEXT, domain, make_module, samples, write
from kallsyms import compress
from session_bytes import chunk, file_header, record
from support import Session, assert_refused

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


def test_a_hundred_modules_without_symbols_get_one_warning(make_session):
    starts = range(0xffffffffc0000000, 0xffffffffc0064000, 0x1000)
    session = make_session(
        {"type": "image", "domid": 1, "name": "vmlinux", "start": hex(TEXT),
         "symbols": [[hex(TEXT), 16, "alpha"]]},
        [{"type": "image", "domid": 1, "name": hex(start), "module": True, "start": hex(start),
          "end": hex(start + 0x1000)} for start in starts],
        *(samples(2, 1, start) for start in starts))
    warning, = session.report()["warnings"]
    assert "modules without symbols" in warning and "--symbol-path" in warning


def test_an_archives_module_that_is_not_what_it_is_listed_as_is_not_used(tmp_path):
    content, listed = make_module(tmp_path / "m1.ko").read_bytes(), "44" * 20
    metadata = (record(2, 1, 1, "web", "", 1, 1)
                + record(11, 1, 1, 0, 1, "m1", 4096, 4096, 8192, 0, 2**64 - 1, "/m1.ko", "", listed, 0, 0, "")
                + record(14, 1, len(content), "/m1.ko", listed, 1, 0) + record(6))
    session = Session(tmp_path)
    write(session.path, file_header(1) + chunk(2, 0, metadata)
          + chunk(1, 1, record(3, b"\x81\x80", 1, 0, 2 * 4100)) + chunk(3, 2, record(15, 1, 0, content)))
    assert session.counts("image,symbol") == {("m1", None): 1}
