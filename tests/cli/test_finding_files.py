# SPDX-License-Identifier: GPL-2.0-or-later
"""Files that are found by their build-id, source lines, demangling and archives."""
import functools
import http.server
import os
import threading

import pytest

from fixtures import TEXT, compile_c, domain, make_elf, samples, write
from kallsyms import make_stripped, make_vmlinuz
from support import XENOPROF, Session, assert_refused, run, xenoprof

ID = "11" * 20

SOURCE = """static inline __attribute__((always_inline)) int inner(volatile int *p)
{
    return *p * 3;
}
static inline __attribute__((always_inline)) int middle(volatile int *p)
{
    return inner(p) + p[1];
}
int outer(volatile int *p)
{
    return middle(p) ^ p[2];
}
"""


@pytest.fixture
def known(make_session):
    return make_session(domain(1, "web", build_id=ID, release="6.1.0"), samples(1, 1))


def test_a_separate_debug_file_is_matched_by_build_id(known, tmp_path):
    (tmp_path / "path/deep").mkdir(parents=True)
    make_elf(tmp_path / "path/vmlinux-6.1.0", "wrong", build_id="22" * 20)
    run("objcopy", "--only-keep-debug", make_elf(tmp_path / "full"), tmp_path / "path/deep/any.debug")
    assert known.counts("symbol", "--symbol-path", tmp_path / "path") == {"alpha": 1}
    assert known.domains(f"--vmlinux=web={tmp_path / 'path/deep/any.debug'}")["web"]["symbols"]["verified"]

    result = known.run("archive", "-o", tmp_path / "out", "--symbol-path", tmp_path / "path")
    assert "no file with the code of any.debug" in result.stderr


def test_a_vmlinuz_is_found_too(known, tmp_path):
    make_stripped(tmp_path / "kernel")
    (tmp_path / "boot").mkdir()
    write(tmp_path / "boot/vmlinuz", make_vmlinuz((tmp_path / "kernel").read_bytes(), "zstd"))
    assert known.counts("symbol", "--symbol-path", tmp_path / "boot") == {"function_16": 1}


def test_the_systems_debug_directory_is_searched_unaided(known, tmp_path):
    assert "no file in /usr/lib/debug/" in known.run("report", "--symbol-status").stdout

    # In a mount namespace of its own, so that this machine's directory is not touched.
    (tmp_path / "debug/boot").mkdir(parents=True)
    make_elf(tmp_path / "debug/boot/vmlinux-6.1.0")
    result = run("unshare", "--map-root-user", "--mount", "sh", "-c",
                 'mount --bind "$0" /usr/lib/debug && exec "$@"', tmp_path / "debug", XENOPROF, "report",
                 *known.options)
    assert "alpha" in result.stdout


def test_debuginfod_is_asked_when_it_is_configured(known, tmp_path):
    (tmp_path / f"served/buildid/{ID}").mkdir(parents=True)
    make_elf(tmp_path / f"served/buildid/{ID}/debuginfo")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        result = known.run("report", "--symbol-status", check=False, env={
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"), "PATH": os.environ["PATH"]})
        server.shutdown()
    assert "found by: debuginfod" in result.stdout and "100.0% resolved" in result.stdout


def test_a_guests_words_do_not_lead_out_of_the_directories(make_session, tmp_path):
    make_elf(tmp_path / "vmlinux")
    session = make_session(domain(1, "web", build_id=ID, release=f"../../../..{tmp_path}"), samples(1, 1))
    assert session.counts("symbol") == {None: 1}


def addr2line(path, addresses, *flags):
    """For each address: its file and line, and the inlined functions around it."""
    result = []
    for address in addresses:
        lines = run("addr2line", "-fis", *flags, "-e", path, hex(address)).stdout.splitlines()
        result.append((lines[1].split()[0], " < ".join(lines[:-2:2]) or None))
    return result


def test_lines_and_inlined_functions_are_those_of_addr2line(make_session, tmp_path):
    path = compile_c(tmp_path / "k", SOURCE)
    size = int(run("nm", "-S", path).stdout.split(" T outer")[0].split()[-1], 16)
    addresses = range(TEXT, TEXT + size)
    expected = addr2line(path, addresses)
    assert ("k.c:3", "inner < middle") in expected and ("k.c:11", None) in expected

    session = make_session(*(samples(1, 1, address) for address in addresses))
    rows = session.report("--by=address,line", "--sort=address", f"--vmlinux=1={path}")["rows"]
    assert [(row["line"], row["inlined"]) for row in rows] == expected
    assert "outer+0x0 k.c:3 (inlined: inner < middle)" in xenoprof("symbols", "-l", path, hex(TEXT)).stdout


def test_lines_in_a_module(make_session, tmp_path):
    path = compile_c(tmp_path / "m.ko", SOURCE + '__attribute__((section(".text.late"))) void f(void) {}\n',
                     "-r")
    base = 0xffffffffc0001000
    session = make_session(*(samples(1, 1, base + offset) for offset in range(0x40)))
    counts = session.counts("symbol,line", f"--vmlinux=1={path}@{base:x}")
    assert {("outer", "m.ko.c:3"), ("outer", "m.ko.c:11"), ("f", "m.ko.c:13")} <= set(counts)


def test_a_file_without_dwarf_is_named_once(make_session, tmp_path):
    result = make_session(samples(1, 1)).run("report", "--by=line", f"--vmlinux=1={make_elf(tmp_path / 'k')}")
    assert result.stderr.count("no source lines for k;") == 1


@pytest.mark.parametrize("mangled", [
    "_ZN5mirage3net4pollEPKci", "_ZNSt6vectorIiSaIiEE9push_backERKi.cold",
    "_RNvNtCs1234_7mycrate3net4poll", "_Znot_mangled",
])
def test_names_are_demangled_as_cxxfilt_does(make_session, tmp_path, mangled):
    """The kernel is a unikernel, at a low address."""
    path = make_elf(tmp_path / "unikernel", mangled, base=0x100000)
    expected = run("c++filt", "--no-verbose", mangled).stdout.strip()
    session = make_session(samples(1, 1, 0x100110))
    assert session.counts("symbol", f"--vmlinux=1={path}") == {expected: 1}
    assert session.counts("symbol", f"--vmlinux=1={path}", "--no-demangle") == {mangled: 1}
    assert xenoprof("symbols", path, "100110").stdout == f"100110 {expected}+0x10\n"


def test_rusts_older_names_lose_their_hash(tmp_path):
    path = make_elf(tmp_path / "k", "_ZN4core3fmt5write17h0123456789abcdefE", base=0x100000)
    assert xenoprof("symbols", path, "100110").stdout == "100110 core::fmt::write+0x10\n"


def test_a_name_that_would_demangle_without_end_stays_as_it_is(tmp_path):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    bomb = "_Z1f1AIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
    path = make_elf(tmp_path / "k", bomb, base=0x100000)
    assert xenoprof("symbols", path, "100110").stdout == f"100110 {bomb}+0x10\n"


@pytest.mark.parametrize("flags", [[], ["-static", "-fpie", f"-Wl,-Ttext={TEXT:#x},-e,0,--build-id=none"]])
def test_an_archive_needs_no_other_file(make_session, tmp_path, flags):
    path = compile_c(tmp_path / "k", SOURCE, *flags)
    session = make_session(domain(1, "web"), samples(2, 1, TEXT), {"type": "lost", "domid": 1, "count": 3})
    option = f"--vmlinux=web={path}"
    expected = session.report("--by=domain,symbol,line", option)
    assert expected["rows"][0]["line"] == "k.c:3"

    archive = Session(tmp_path, "archive")
    session.run("archive", "-o", archive.path, option)
    assert_refused(session.run("archive", "-o", archive.path, check=False), "there already")
    assert_refused(session.run("import", archive.path, check=False), "--session FILE")
    path.unlink()
    session.path.unlink()
    assert archive.report("--by=domain,symbol,line") == expected
    assert archive.path.stat().st_mode & 0o777 == 0o600
