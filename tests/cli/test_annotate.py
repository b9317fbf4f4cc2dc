# SPDX-License-Identifier: GPL-2.0-or-later
"""Samples by instruction and by line, judged by objdump and addr2line."""
import csv
import os
import re
import shutil

import pytest

from fixtures import TEXT, XEN_TEXT, compile_c, domain, link, map_text, samples, write
from loop import LOOP, Loop
from oracles import addr2line, annotate, assert_same_code, extent, objdump, sampled
from support import Session, assert_refused, lab_build, run


@pytest.fixture(scope="module")
def loop(tmp_path_factory):
    return Loop(tmp_path_factory.mktemp("build") / "vmlinux")


def test_a_slid_kernel(make_session, tmp_path):
    loop = Loop(tmp_path / "vmlinux", "-static", "-fpie", f"-Wl,-Ttext={TEXT:#x},-e,0,--defsym=_stext=other")
    session = make_session(domain(1, "web", text_start=hex(TEXT + 0x1e00000)), loop.samples(0x1e00000))
    function = loop.check(session, loop.option)
    assert (function["domain"], function["bias"]) == ("web", "0x1e00000")
    assert [row["text"] for row in function["lines"]] == [LOOP.split("\n")[n - 1] for n in (2, 7, 8)]
    assert {row["inlined"] for row in function["instructions"] if row["line"] == 2 and row["samples"]} == \
        {"mix"}
    assert {"other", f"spin+{loop.top - loop.start:#x}"} <= {row["target"]
                                                             for row in function["instructions"]}


def test_xens_code_is_one_for_all_domains(make_session, tmp_path):
    loop = Loop(tmp_path / "xen-syms", "-static", "-fpie", f"-Wl,-Ttext={XEN_TEXT:#x},-e,0")
    session = make_session(loop.samples(mode="xen"), loop.samples(domid=2, mode="xen"))
    assert loop.check(session, "--xen", loop.path, "--domain", "2")["domain"] is None
    [function] = annotate(session, "--xen", loop.path)["functions"]
    assert sampled(function) == {at: 2 * count for at, count in loop.counts.items()}


def test_only_a_windows_samples(make_session, loop):
    session = make_session(samples(2, 1, loop.start, time_ns=10**9),
                           samples(3, 1, loop.top, time_ns=5 * 10**9))
    [function] = annotate(session, loop.option, "--since=+2s")["functions"]
    assert sampled(function) == {loop.top: 3}


def test_two_domains_with_one_kernel_stay_apart(make_session, loop):
    session = make_session(loop.samples(), samples(3, 2, loop.top))
    functions = annotate(session, loop.option, f"--vmlinux=2={loop.path}")["functions"]
    assert [(f["domid"], sampled(f)) for f in functions] == [(1, loop.counts), (2, {loop.top: 3})]


def test_a_program_by_each_way_to_its_file(make_session, tmp_path):
    (tmp_path / "root/bin").mkdir(parents=True)
    loop = Loop(tmp_path / "root/bin/app", "-shared", "-fpic")
    session = make_session(loop.as_process())
    loop.check(session, f"--sysroot=1={tmp_path / 'root'}")
    loop.check(session, "--symbol-path", tmp_path / "root")
    session.run("archive", "--symbol-path", tmp_path / "root", "-o", tmp_path / "all.xenoprof")
    loop.path = loop.path.rename(tmp_path / "moved")
    loop.check(Session(tmp_path, "all"))


def test_a_32_bit_kernel(make_session, tmp_path):
    loop = Loop(tmp_path / "vmlinux", "-m32", "-static", "-fno-pie", "-Wl,-Ttext=0xc1000000,-e,0")
    loop.check(make_session(loop.samples()), loop.option)


def test_a_module_names_what_its_loader_fills_in(make_session, tmp_path):
    source = LOOP.replace("__attribute__((noipa)) void other(void) { sink = 1; }", "void other(void);")
    source += '__attribute__((section(".text.late"))) void late(void) { spin(1, 0); other(); }\n'
    loop = Loop(tmp_path / "m.ko", "-r", "-fno-pie", "-mcmodel=kernel", "-fno-inline-functions",
                source=source)
    base, late = 0xffffffffc0001000, (extent(loop.path, "spin")[1] + 15) // 16 * 16
    session = make_session(loop.samples(base), samples(1, 1, base + late))
    first, second = annotate(session, f"{loop.option}@{base:#x}")["functions"]

    assert sampled(first) == loop.counts
    assert [row["bytes"] for row in first["instructions"]] == \
        [data for data, _ in objdump(loop.path, 0, first["size"], "-j", ".text").values()]
    assert [row["line"] for row in first["instructions"]] == \
        [line for _, line in addr2line(loop.path, [row["offset"] for row in first["instructions"]],
                                       "-j.text")]
    assert {"other", "sink"} <= {row["target"] for row in first["instructions"]}
    assert ("call", "spin") in {(row["text"], row["target"]) for row in second["instructions"]}
    assert second["lines"][0]["line"] == 12


def spread_over(path, names, mode):
    """A sample at the start of each function."""
    return [samples(1, 1, int(words[0], 16), mode)[0]
            for words in map(str.split, run("nm", path).stdout.splitlines()) if words[-1] in names]


def test_debians_vmlinuz_has_the_code_of_its_vmlinux(make_session):
    names = ["chacha_permute", "memchr", "xen_cpuid", "__switch_to", "sha256_transform_blocks", "vsnprintf"]
    vmlinux = lab_build("kernel-debug", "6.1") / "vmlinux"
    session = make_session(spread_over(vmlinux, names, "kernel"))
    functions = annotate(session, f"--vmlinux=1={lab_build('kernel', '6.1') / 'vmlinuz'}")["functions"]
    assert len(functions) >= 5
    for function in functions:
        assert_same_code(function, lab_build("kernel", "6.1") / "boot.elf")


def test_xen_gz_has_the_code_of_xen_syms(make_session):
    built = lab_build("xen", "lab")
    session = make_session(spread_over(built / "xen-syms", ["do_mmu_update", "context_switch"], "xen"))
    functions = annotate(session, "--xen", built / "xen.gz")["functions"]
    assert len(functions) == 2
    for function in functions:
        assert_same_code(function, built / "xen-syms")


def test_a_debug_file_gives_lines_and_asks_for_the_code(make_session, loop, tmp_path):
    debug, stripped = tmp_path / "vmlinux.debug", tmp_path / "code/stripped"
    stripped.parent.mkdir()
    run("objcopy", "--only-keep-debug", loop.path, debug)
    run("strip", "-o", stripped, loop.path)
    session, option = make_session(loop.samples()), f"--vmlinux=1={debug}"

    assert_refused(session.run("annotate", option, check=False), "the code of vmlinux.debug", "--symbol-path")
    assert [row["line"] for row in annotate(session, option, "--lines")["functions"][0]["lines"]] == [2, 7, 8]
    function = loop.check(session, option, "--symbol-path", stripped.parent)
    assert (function["code_file"], function["dwarf_file"]) == (str(stripped), str(debug))


def test_the_code_of_another_build_is_not_used(make_session, loop, tmp_path):
    run("objcopy", "--only-keep-debug", loop.path, tmp_path / "debug")
    compile_c(tmp_path / "vmlinux", LOOP.replace("31", "33"))
    result = make_session(loop.samples()).run("annotate", f"--vmlinux=1={tmp_path / 'debug'}",
                                              "--symbol-path", tmp_path, check=False)
    assert_refused(result, "no file with the code")


def test_a_function_without_code_keeps_its_samples(make_session, loop, tmp_path):
    session = make_session(loop.samples(), samples(4, 2), samples(9, 3))
    result = annotate(session, loop.option, f"--vmlinux=2={write(tmp_path / 'map', map_text())}")
    assert [(row["offset"], row["text"], row["samples"])
            for row in result["functions"][1]["instructions"]] == \
        [(0x10, None, 4)]
    assert result["unresolved"] == 9 and any("no file with the code" in text for text in result["warnings"])


def test_two_cpus_have_a_legend_and_a_choice_of_syntax(make_session, loop):
    session = make_session(samples(30, 1, loop.top, cpu=0), samples(10, 1, loop.top, cpu=5),
                           samples(60, 1, loop.start, cpu=5))
    text = session.run("annotate", loop.option, "--per-cpu").stdout
    legend, titles = text.split("\n\n")[0], re.search(r"^Percent +Samples.*", text, re.M)[0].split()
    assert titles == ["Percent", "Samples", "cpu0", "cpu5", "Address", "Code"]
    assert [line.split()[0] for line in legend.splitlines()] == \
        ["Percent", "Samples", "cpuN", "Address", "Code"]
    assert re.search(rf"^ *40.00% +40 +30 +10 +{loop.top:x} +> ", text, re.M)
    assert "call *%r" in text and "/* the body */" in text and "\033" not in text

    intel = session.run("annotate", loop.option, "--syntax", "Intel", "--no-source").stdout
    assert "call r" in intel and "%r" not in intel and "the body" not in intel


def test_events_have_a_column_each(make_session, loop):
    session = make_session(samples(3, 1, loop.top, event="cycles", period=10),
                           samples(1, 1, loop.start, event="cycles", period=70),
                           samples(2, 1, loop.top, event="misses"))
    assert re.search(rf"^ *30.00% +100.00% +3 +{loop.top:x} ", session.run("annotate", loop.option).stdout,
                     re.M)
    assert sampled(annotate(session, loop.option, "-e", "misses")["functions"][0]) == {loop.top: 2}


def test_context_and_csv(make_session, loop):
    session = make_session(samples(5, 1, loop.top))
    text = session.run("annotate", loop.option, "--context", "1").stdout
    assert len(re.findall(r" ffffffff81\w+ ", text)) == 3 and text.count(" ...\n") == 2

    session = make_session(loop.samples())
    text = session.run("annotate", loop.option, "--lines", "--context", "1").stdout
    assert re.findall(r"vmlinux.c:(\d+)", text) == list("1236789")
    rows = csv.DictReader(session.run("annotate", loop.option, "--format", "csv").stdout.splitlines())
    assert {int(row["address"], 16): int(row["samples"]) for row in rows if row["samples"] != "0"} == \
        loop.counts


def test_unknown_and_patched_code_loses_no_sample(make_session, tmp_path):
    path = link(tmp_path / "vmlinux", ".type f, @function\nf: .byte 0x0f, 1, 0xc6, 6\n"
                                      "mov $1, %eax\n.byte 0x48, 0xb8\n.size f, . - f\n")
    result = annotate(make_session(samples(2, 1, TEXT + 4), samples(3, 1, TEXT + 6)), f"--vmlinux=1={path}")
    assert [(row["bytes"], row["samples"], row["inside"])
            for row in result["functions"][0]["instructions"]] == \
        [("0f01c6", 0, 0), ("06", 0, 0), ("b801000000", 5, 3), ("48", 0, 0), ("b8", 0, 0)]
    assert any("patched" in text for text in result["warnings"])


def texts(session, *options, **more):
    return [row["text"] for row in annotate(session, "--lines", *options, **more)["functions"][0]["lines"]]


def test_moved_sources_are_found_and_are_mere_text(make_session, loop, tmp_path):
    session, option = make_session(loop.samples()), f"--vmlinux=1={shutil.copy(loop.path, tmp_path)}"
    assert texts(session, option) == [None] * 3
    assert "--source-path" in session.run("annotate", option).stderr
    assert "the body" in texts(session, option, cwd=loop.source.parent)[2]

    tree = tmp_path / "tree" / loop.source.parent.name
    tree.mkdir(parents=True)
    write(tree.parent / loop.source.name, "another file of that name\n" * 20)
    saved = write(tree / loop.source.name, "\ufeff" + LOOP.replace("\n", "\r\n").replace("body", "\033[2J"))
    os.utime(saved, (2**32, 2**32))
    result = session.run("annotate", option, "--lines", "--source-path", tree.parent)
    assert "mix(i); /* the \\x1b[2J */\n" in result.stdout and "newer" in result.stderr
    assert "\\x0d" not in result.stdout and "\\xef" not in result.stdout


@pytest.mark.parametrize("claimed",
                         ["{top}/secret.c", "../secret.c", "link.c", "up/secret.c", "token", "pipe.c"])
def test_dwarf_cannot_choose_what_is_read(make_session, tmp_path, claimed):
    build = tmp_path / "build"
    build.mkdir()
    for secret in (tmp_path / "secret.c", build / "token"):
        write(secret, "SECRET\n" * 20)
    (build / "link.c").symlink_to(tmp_path / "secret.c")
    (build / "up").symlink_to("..")
    os.mkfifo(build / "pipe.c")
    loop = Loop(build / "vmlinux", source=f'#line 1 "{claimed.format(top=tmp_path)}"\n{LOOP}')
    assert texts(make_session(loop.samples()), loop.option, "--source-path", build, f"--sysroot=1={build}",
                 cwd=build, timeout=60) == [None] * 3


def test_what_cannot_be_annotated_is_explained(make_session, loop):
    session = make_session(loop.samples())
    for words, hint, status in (([], "--symbol-status", 1), ([loop.option, "spun"], "no function", 1),
                                ([loop.option, "--per-cpu"], "CPU", 1), (["--syntax=arm"], "intel", 2),
                                (["--source-path=/no/where"], "/no/where", 1),
                                (["-l", "--bytes"], "--bytes", 2)):
        assert_refused(session.run("annotate", *words, check=False), hint, status=status)
    assert '"spun"' in session.run("annotate", loop.option, "sp?n", "spun").stderr
