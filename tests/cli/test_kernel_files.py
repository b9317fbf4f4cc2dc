# SPDX-License-Identifier: GPL-2.0-or-later
"""Which files may stand for a guest's kernel, and where their symbols then lie."""
import struct

import pytest

from fixtures import (P, TEXT, XEN_TEXT, address_of, compile_c, domain, link, make_elf, map_text, samples,
                      write)
from support import assert_refused, run, xenoprof

WORK = ".text\n.globl work\n.type work, @function\nwork: .skip 32, 0x90\n.size work, 32\n"
XEN_NOTE = '.section .note.Xen, "a", @note\n.long 4, 4, 6\n.asciz "Xen"\n.asciz "BSD"\n'
SLIDE = 0x1e00000


def link_dynamically(path, base, source=WORK, loader="/lib/ld.so", bits=64):
    """Against an empty library, as FreeBSD links its kernel."""
    empty = path.with_name("empty.so")
    run("gcc", f"-m{bits}", "-x", "c", "/dev/null", "-shared", "-nostdlib", "-o", empty)
    run("gcc", f"-m{bits}", "-x", "assembler", "-", "-x", "none", "-no-pie", "-nostdlib", "-rdynamic",
        f"-Wl,--no-as-needed,-Ttext-segment={base:#x},-e,work,--dynamic-linker={loader}", empty, "-o", path,
        input=source)
    assert "NEEDED" in run("readelf", "-d", path).stdout
    return path


@pytest.mark.parametrize("is_stripped", [False, True])
@pytest.mark.parametrize("how", [
    dict(base=0xffffffff80200000), dict(base=0xc0400000, bits=32),
    dict(base=0x800000, bits=32, loader="/red/herring"), dict(base=0x200000, source=WORK + XEN_NOTE),
], ids=["high", "high in 32 bits", "FreeBSD's loader", "Xen's notes"])
def test_a_kernel_may_have_a_dynamic_section(make_session, tmp_path, how, is_stripped):
    path = link_dynamically(tmp_path / "kernel", **how)
    session = make_session(samples(1, 1, address_of(path, "work") + 1))
    if is_stripped:
        run("strip", path)
    assert session.counts("symbol", f"--vmlinux=1={path}") == {"work": 1}


@pytest.mark.parametrize("base, name", [(0xffff800000100000, "alpha"), (0, "start_kernel")])
def test_other_kernels_are_not_taken_for_xen_or_linux(tmp_path, base, name):
    info = xenoprof("symbols", "--info", make_elf(tmp_path / "k", name, base=base)).stdout
    assert "a kernel of some kind" in info


@pytest.mark.parametrize("option, mode, make", [
    ("--vmlinux=1=", "kernel", lambda path: link_dynamically(path, 0x400000)),
    ("--vmlinux=1=", "kernel", lambda path: link(path, WORK, base=XEN_TEXT)),
    ("--xen=", "xen", lambda path: link(path, WORK + "start_kernel: ret\n")),
], ids=["a program", "Xen as a kernel", "Linux as Xen"])
def test_force_takes_a_file_of_any_kind(make_session, tmp_path, option, mode, make):
    path = make(tmp_path / "file")
    session = make_session(samples(1, 1, address_of(path, "work"), mode))
    assert_refused(session.run("report", f"{option}{path}", check=False), "--force-symbols")
    assert session.counts("symbol", f"{option}{path}", "--force-symbols") == {"work": 1}


def kernel_map(path, *names):
    places = {"_text": 0, "_stext": 0x80, "alpha": 0x100, "beta": 0x200, "_etext": 0x1000}
    return write(path, "".join(f"{TEXT + places.get(name, 0x300):x} T {name}\n"
                               for name in ("alpha", "beta", *names)))


@pytest.mark.parametrize("anchors", [["_stext"], ["_text"], ["_etext"], ["_text", "_etext"]], ids=str)
def test_any_bound_of_the_code_gives_the_slide(make_session, tmp_path, anchors):
    session = make_session(
        domain(1, "web", text_start=hex(TEXT + SLIDE + 0x80), text_end=hex(TEXT + SLIDE + 0x1000)),
        samples(1, 1, TEXT + SLIDE + 0x100), samples(2, 1, TEXT + SLIDE + 0x1ff))
    option = f"--vmlinux=web={kernel_map(tmp_path / 'map', *anchors)}"
    assert session.counts("symbol", option) == {"alpha": 3}
    assert session.domains(option)["web"]["symbols"]["slide"] == hex(SLIDE)


def test_a_map_without_an_anchor_serves_only_a_kernel_that_was_not_moved(make_session, tmp_path):
    option = f"--vmlinux=web={kernel_map(tmp_path / 'map')}"
    unmoved = make_session(domain(1, "web", text_start=hex(TEXT)), samples(1, 1))
    assert unmoved.counts("symbol", option) == {"alpha": 1}
    moved = make_session(domain(1, "web", text_start=hex(TEXT + SLIDE)), samples(1, 1))
    assert_refused(moved.run("report", option, check=False), "_stext", "--force-symbols")
    assert moved.counts("symbol", option, "--force-symbols") == {"alpha": 1}


@pytest.mark.parametrize("guest_type, entry", [
    ("hvm", "entry_SYSCALL_64"), ("hvm", "system_call"), ("hvm", "fast_syscall_pti"),
    ("pv", "xen_entry_SYSCALL_64"), ("pv", "xen_syscall_target")])
def test_the_system_call_entry_gives_the_slide(make_session, tmp_path, guest_type, entry):
    path = kernel_map(tmp_path / "map", entry)
    write(path, path.read_text() + f"{TEXT + 0x400:x} T fast_syscall\n")
    session = make_session(domain(1, "web", guest_type=guest_type, syscall_entry=hex(TEXT + SLIDE + 0x300)),
                           samples(1, 1, P + SLIDE))
    assert session.counts("symbol", f"--vmlinux=web={path}") == {"alpha": 1}


@pytest.mark.parametrize("force", [[], ["--force-symbols"]])
def test_an_entry_through_a_trampoline_tells_nothing(make_session, tmp_path, force):
    session = make_session(domain(1, "web", guest_type="hvm", syscall_entry="0xfffffe0000006000"),
                           samples(1, 1))
    option = f"--vmlinux=web={kernel_map(tmp_path / 'map', 'entry_SYSCALL_64')}"
    assert session.counts("symbol", option, *force) == {"alpha": 1}
    assert "slide could not be measured" in session.run("report", option, *force).stderr


def test_another_builds_entry_does_not_shift_a_forced_map(make_session, tmp_path):
    session = make_session(domain(1, "web", syscall_entry=hex(TEXT + SLIDE + 0x280)),
                           samples(1, 1, TEXT + SLIDE + 0x1ff))
    option = f"--vmlinux=web={write(tmp_path / 'map', map_text() + f'{TEXT + 0x2c0:x} T system_call')}"
    assert_refused(session.run("report", option, check=False), "laid out unlike")
    assert session.counts("symbol", option, "--force-symbols") == {"alpha": 1}


def with_bss_past_the_end(path):
    link(path, WORK + ".bss\n.skip 4096\n", base=0, build_id=None, flags=["-s"])
    data = bytearray(path.read_bytes())
    (table,), (count,) = struct.unpack_from("<Q", data, 32), struct.unpack_from("<H", data, 56)
    [at] = [at for at in range(table, table + 56 * count, 56)
            if struct.unpack_from("<I28xQ", data, at) == (1, 0)]
    struct.pack_into("<Q", data, at + 8, 0x30000)
    return write(path, bytes(data))


def without_sections(path):
    """The header keeps their offset, as some tools that cut them off leave it."""
    data = bytearray(link(path, WORK).read_bytes())
    struct.pack_into("<HH", data, 60, 0, 0)
    return write(path, bytes(data[:struct.unpack_from("<Q", data, 40)[0]]))


@pytest.mark.parametrize("make", [with_bss_past_the_end, without_sections])
def test_a_whole_file_without_symbols_is_called_stripped(tmp_path, make):
    path = make(tmp_path / "k")
    assert run("readelf", "--segments", path).stdout.count("LOAD")
    assert_refused(xenoprof("symbols", path, check=False), "it is stripped")


@pytest.mark.parametrize("flags", [[], ["-Wl,-soname,ld.so"], ["-Wl,--no-as-needed", "-lc"]], ids=str)
def test_a_stripped_library_has_what_it_exports(tmp_path, flags):
    path = compile_c(tmp_path / "lib", "int grind(int x) { return x * 3; }", "-shared", "-fPIC", "-s", *flags)
    assert xenoprof("symbols", path).stdout == run("nm", "-Dn", "--defined-only", path).stdout != ""
