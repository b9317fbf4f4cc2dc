# SPDX-License-Identifier: GPL-2.0-or-later
"""Each form of DWARF that Debian's compilers and binutils write is read, or a warning says why not."""
import os
import random
import re
import shutil
import struct

import pytest

from dwarf import MAIN, build, code_of, places, reference, symbolizer, without_inlined
from fixtures import address_of, samples, write
from support import assert_refused, run, xenoprof

BARE_32 = "-m32 -nostdlib -static -Wl,-e,main -Wno-unused-command-line-argument"
BOTH = ["-gdwarf-2", "-gdwarf-3", "-gdwarf-4", "-gdwarf-5", "-gdwarf-4 -gdwarf64", "-gdwarf-5 -gdwarf64",
        "-g1", "-gz=zlib", "-ffunction-sections", BARE_32, "-fuse-ld=gold", "-fuse-ld=lld",
        "-gsplit-dwarf -gdwarf-4", "-gsplit-dwarf -gdwarf-5", "-gsplit-dwarf -gdwarf-4 -ffunction-sections",
        "-gsplit-dwarf -gdwarf-5 -ffunction-sections", "-gsplit-dwarf -gz", "-gsplit-dwarf " + BARE_32,
        "-gsplit-dwarf -gdwarf64"]
FORMS = [*(f"{compiler} {flags}" for compiler in ("gcc", "clang") for flags in BOTH),
         "gcc -flto", "gcc -flto -gdwarf-4", "clang -flto -fuse-ld=lld", "clang -flto=thin -fuse-ld=lld",
         "clang -gsplit-dwarf=single", "clang -gline-tables-only",
         "clang -gsplit-dwarf -fsplit-dwarf-inlining -gdwarf-4", "clang -gdwarf-aranges"]


@pytest.mark.parametrize("form", FORMS)
def test_what_the_compilers_write(tmp_path, form):
    compiler, *flags = form.split()
    addresses, expected = reference(tmp_path, *flags, compiler=compiler)
    assert places(build(tmp_path, *flags, compiler=compiler), addresses) == (expected, "")


def test_gnus_older_compression(tmp_path):
    addresses, expected = reference(tmp_path)
    assert places(build(tmp_path, "-gz=zlib-gnu"), addresses) == (expected, "")


def test_strict_dwarf_2_has_lines_for_code_outside_its_one_range(tmp_path):
    addresses, expected = reference(tmp_path)
    ours, warnings = places(build(tmp_path, "-gdwarf-2", "-gstrict-dwarf"), addresses)
    assert without_inlined(ours) == without_inlined(expected) and warnings == ""


@pytest.mark.parametrize("bits", ["-m64", BARE_32])
@pytest.mark.parametrize("change", [
    "--compress-debug-sections=zlib", "--compress-debug-sections=zlib-gnu", "--compress-debug-sections=zstd",
    "--remove-section=.debug_aranges", "--only-keep-debug"])
def test_what_objcopy_makes_of_it(tmp_path, change, bits):
    path = build(tmp_path, *bits.split())
    run("objcopy", change, path, tmp_path / "changed")
    addresses = code_of(path)
    assert places(tmp_path / "changed", addresses) == (symbolizer(path, addresses), "")


def test_objects_of_gcc_and_of_clang_in_one_program(tmp_path):
    path = build(tmp_path)
    run("clang", "-O2", "-g", "grind.c", "obj/main.o", "-o", path, cwd=tmp_path)
    addresses = code_of(path)
    assert places(path, addresses) == (symbolizer(path, addresses), "")


@pytest.mark.parametrize("form", ["gcc -gdwarf-4", "gcc -gdwarf-5", "clang -gdwarf-4", "clang -gdwarf-5"])
@pytest.mark.parametrize("flags", [[], ["-gsplit-dwarf"]], ids=str)
def test_cxx_with_type_units(tmp_path, form, flags):
    source = write(tmp_path / "job.cc", """namespace demo {
        struct cell { volatile int *p; int stir(int n) const { return p[n] * 31 + p[1]; } };
        __attribute__((noinline)) int grind(cell c, int n) {
            struct local { __attribute__((noinline)) static int run(cell d) { return d.stir(2) ^ 5; } };
            return c.stir(n) + local::run(c);
        } }
        volatile int cells[8];
        int main(int count, char **) { return demo::grind({cells}, count); }""")
    run(*form.split(), "-O2", "-fdebug-types-section", *flags, "-c", source, cwd=tmp_path)
    run("gcc", "job.o", "-o", "job", cwd=tmp_path)
    run(*form.split(), "-O2", source, "-o", "usual", cwd=tmp_path)
    for pattern in (r"demo::grind\([^)]*\)$", ".*local::run"):
        addresses = code_of(tmp_path / "job", pattern)
        assert places(tmp_path / "job", addresses) == (symbolizer(tmp_path / "usual", addresses), "")


@pytest.mark.parametrize("form", ["gcc -gdwarf-4 dwp", "gcc -gdwarf-4 llvm-dwp", "clang -gdwarf-4 dwp",
                                  "clang -gdwarf-4 llvm-dwp", "clang -gdwarf-5 llvm-dwp"])
def test_a_package_of_split_dwarf(tmp_path, form):
    compiler, version, packer = form.split()
    path = build(tmp_path, "-gsplit-dwarf", version, compiler=compiler)
    addresses, expected = reference(tmp_path, compiler=compiler)
    run(packer, "-o", tmp_path / "job.dwp", *sorted(tmp_path.glob("obj/*.dwo")))
    shutil.rmtree(tmp_path / "obj")
    assert places(path, addresses) == (expected, "")


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("options", [[], ["-m", "common"], ["-m", "common", "--dwarf-5"]], ids=str)
def test_what_dwz_makes_of_it(tmp_path, version, options):
    path = build(tmp_path, version)
    addresses = code_of(path)
    expected = symbolizer(path, addresses)
    run("dwz", *options, "job", shutil.copy(path, tmp_path / "twin"), cwd=tmp_path)
    assert not options or "stir" in run("strings", tmp_path / "common").stdout
    assert places(path, addresses) == (expected, "")


@pytest.mark.parametrize("flags", [[], ["-ldflags=-compressdwarf=false"]], ids=str)
def test_go(tmp_path, flags):
    write(tmp_path / "job.go", """package main
        import "os"
        func stir(x int) int { return x*x*31 + x>>3 }
        func main() {
            sum := 0
            for _, word := range os.Args { sum += stir(len(word) ^ sum) }
            os.Exit(sum)
        }""")
    run("go", "build", *flags, "-o", "job", "job.go", cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "GOCACHE": str(tmp_path / "cache"), "HOME": str(tmp_path)})
    addresses = code_of(tmp_path / "job", r"main\.main$|runtime\.mallocgc$")
    assert places(tmp_path / "job", addresses) == (symbolizer(tmp_path / "job", addresses), "")


@pytest.mark.parametrize("form", ["gcc", "gcc -gdwarf-4", "gcc -m32 -fno-pic", "gcc -gsplit-dwarf", "clang",
                                  "gcc -Wa,--compress-debug-sections=zstd"])
def test_a_module(tmp_path, form):
    compiler, *flags = form.split()
    flags += ["-fno-reorder-functions"] * (compiler == "gcc")
    module = build(tmp_path, *flags, compiler=compiler,
                   link_flags=["-r", "-Wl,--compress-debug-sections=zstd"])

    # Linked at 0, its one section of code has the addresses that we give a module's.
    at_zero = ["-nostdlib", "-static", "-Wl,-Ttext=0,-e0"]
    addresses, expected = reference(tmp_path, *(flag for flag in flags if "zstd" not in flag),
                                    compiler=compiler, link_flags=at_zero)
    assert places(module, addresses) == (expected, "")


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_a_function_that_the_linker_dropped_lends_no_line(tmp_path, linker, version):
    unused = "int unused(void) {\n" + "cells[0] = stir(cells);\n" * 400 + "return 0; }\n"
    flags = [version, "-ffunction-sections", f"-fuse-ld={linker}", "-Wl,--gc-sections"]
    usual, path = build(tmp_path / "usual", *flags), build(tmp_path / "other", *flags, main=MAIN + unused)
    assert len(code_of(tmp_path / "other/obj/main.o", "unused")) > address_of(path, "main")
    assert places(path, code_of(path)) == (symbolizer(usual, code_of(usual)), "")


def test_assembly(tmp_path):
    write(tmp_path / "k.s", ".text\n.globl _start\n_start: nop\nnop\nret\n")
    run("gcc", "-g", "-nostdlib", "-static", "k.s", "-o", "k", cwd=tmp_path)
    start = address_of(tmp_path / "k", "_start")
    assert places(tmp_path / "k", [start, start + 2, start + 3]) == \
        ([("k.s:3", None), ("k.s:5", None), (None, None)], "")


def section(path, name):
    """Its offset and its size."""
    found = re.search(rf"\] {name} +\w+ +\w+ (\w+) (\w+)", run("readelf", "-SW", path).stdout)
    return int(found[1], 16), int(found[2], 16)


def patched(path, name, offset, data):
    whole, at = path.read_bytes(), section(path, name)[0] + offset
    return write(path, whole[:at] + data + whole[at + len(data):])


@pytest.mark.parametrize("flags, name, offset, data, words", [
    ([], ".debug_info", 4, b"\6", "unknown here"), ([], ".debug_line", 4, b"\6", "unknown here"),
    (["-gz"], ".debug_info", 0, b"\7", "neither zlib nor zstd"),
    (["-gz"], ".debug_info", 40, bytes(8), "damaged"),
    (["-gz"], ".debug_info", 8, struct.pack("<Q", 2**31 + 1), "2 GiB"),
], ids=["version of units", "version of lines", "method", "stream", "size"])
def test_a_warning_says_why_dwarf_is_not_read(make_session, tmp_path, flags, name, offset, data, words):
    path = patched(build(tmp_path, *flags, "-static"), name, offset, data)
    session = make_session(samples(1, 1, address_of(path, "main")))
    report = session.report("--by=symbol,line", f"--vmlinux=1={path}")
    assert [(row["symbol"], row["line"]) for row in report["rows"]] == [("main", None)]
    [warning] = [warning for warning in report["warnings"] if "DWARF" in warning]
    assert str(path) in warning and words in warning
    assert_refused(session.run("annotate", "--lines", f"--vmlinux=1={path}", check=False), words)


def test_lines_without_units_are_refused_with_the_reason(tmp_path):
    run("objcopy", "--remove-section=.debug_info", build(tmp_path))
    assert_refused(xenoprof("symbols", "--lines", tmp_path / "job", "1000", check=False), ".debug_info")


def test_damage_to_a_package_never_crashes(tmp_path):
    path = build(tmp_path, "-gsplit-dwarf", compiler="clang")
    package, rng = tmp_path / "job.dwp", random.Random(3)
    run("llvm-dwp", "-o", package, *tmp_path.glob("obj/*.dwo"))
    shutil.rmtree(tmp_path / "obj")
    whole, addresses, (start, size) = package.read_bytes(), code_of(path), section(package, ".debug_cu_index")
    lines = [place for place, _ in symbolizer(path, addresses)]
    for _ in range(40):
        spoilt = bytearray(whole)
        spoilt[start + rng.randrange(size)] = rng.choice([0, 1, 0x7f, 0xff])
        write(package, bytes(spoilt))
        assert [place for place, _ in places(path, addresses)[0]] == lines
