# SPDX-License-Identifier: GPL-2.0-or-later
"""Which names a domain gets from the files that are given for it."""
import pytest

from fixtures import P, TEXT, XEN_TEXT, domain, make_elf, samples, write
from support import XENOPROF, assert_refused


def test_each_domain_has_its_own_names_and_borrows_none(make_session, tmp_path):
    session = make_session(samples(1, 0), samples(1, 1), samples(1, 2), samples(1, 0, mode="user"),
                           samples(1, 0, mode="xen"))
    counts = session.counts("domain,mode,symbol", f"--vmlinux=0={make_elf(tmp_path / 'a')}",
                            f"--vmlinux=1={make_elf(tmp_path / 'b', 'gamma', 'delta')}")
    assert set(counts) == {("Domain-0", "kernel", "alpha"), ("Domain-1", "kernel", "gamma"),
                           ("Domain-2", "kernel", None), ("Domain-0", "user", None),
                           ("Domain-0", "xen", None)}


def test_a_symbol_ends_where_its_size_says(make_session, tmp_path):
    offsets = {-1: None, 0x100: "alpha", 0x17f: "alpha", 0x180: None, 0x200: "beta", 0x300: None,
               0x1000: None, 0x1000000: None}
    session = make_session(*(samples(1, 1, TEXT + offset) for offset in offsets))
    counts = session.counts("address,symbol", f"--vmlinux=1={make_elf(tmp_path / 'a')}")
    assert set(counts) == {(hex(TEXT + offset), name) for offset, name in offsets.items()}


@pytest.mark.parametrize("option, make, word", [
    ("--vmlinux=1=", lambda path: path, "No such file"),
    ("--vmlinux=1=", lambda path: path.parent, "name a file"),
    ("--vmlinux=1=", lambda path: write(path, ""), "no symbols"),
    ("--vmlinux=1=", lambda path: write(path, "a bad day\n"), "no symbols"),
    ("--vmlinux=1=", lambda path: write(path, f"{0:016x} T alpha\n" * 5), "kptr_restrict"),
    ("--vmlinux=1=", lambda path: write(path, make_elf(path).read_bytes()[:-200]), "cut short"),
    ("--vmlinux=1=", lambda path: make_elf(path, flags=["-s"]), "no kallsyms"),
    ("--vmlinux=1=", lambda path: XENOPROF, "ordinary program"),
    ("--vmlinux=1=", lambda path: make_elf(path, base=XEN_TEXT), "--xen"),
    ("--vmlinux=9=", make_elf, "web (1)"),
    ("--xen=", lambda path: make_elf(path, "start_kernel"), "--vmlinux"),
])
def test_a_wrong_file_is_refused(make_session, tmp_path, option, make, word):
    session = make_session(domain(1, "web"), samples(1, 1))
    assert_refused(session.run("report", f"{option}{make(tmp_path / 'file')}", check=False), word)
    assert session.counts("symbol") == {None: 1}


def test_another_build_is_refused_with_both_ids_unless_forced(make_session, tmp_path):
    session = make_session(domain(1, "web", build_id="22" * 20), samples(1, 1))
    option = f"--vmlinux=web={make_elf(tmp_path / 'a')}"
    assert_refused(session.run("report", option, check=False), "11" * 20, "22" * 20, "--force-symbols")
    assert session.counts("symbol", option, "--force-symbols") == {"alpha": 1}
    assert "MISMATCH" in session.run("report", option, "--force-symbols", "--symbol-status").stdout


@pytest.mark.parametrize("known_id, verdict", [("11" * 20, ", verified"), (None, ", unverified")])
def test_the_status_view_tells_what_was_checked(make_session, tmp_path, known_id, verdict):
    session = make_session(domain(1, "web", build_id=known_id), samples(3, 1), samples(1, 1, 0))
    text = session.run("report", f"--vmlinux=web={make_elf(tmp_path / 'a')}", "--symbol-status").stdout
    for part in (str(tmp_path / "a"), "11" * 20 + verdict, "not measured", "75.0% resolved"):
        assert part in text


def test_a_measured_slide_is_applied_and_shown(make_session, tmp_path):
    slide = 0x1e00000
    session = make_session(domain(1, "web", text_start=hex(TEXT + slide), found_by="guest memory"),
                           samples(2, 1, P + slide), samples(1, 1, P))
    option = f"--vmlinux=web={make_elf(tmp_path / 'a')}"
    assert session.counts("symbol", option) == {"alpha": 2, None: 1}
    assert "0x1e00000 (found by: _stext in guest memory)" in \
        session.run("report", option, "--symbol-status").stdout
