# SPDX-License-Identifier: GPL-2.0-or-later
"""opannotate's flags and layouts."""
import re
import shutil
from collections import Counter

import pytest

from fixtures import samples
from loop import LOOP, Loop
from oprofile import op, symbol_rows
from oracles import addr2line, extent, objdump
from support import assert_refused

LINE = re.compile(r"^(?:([ \d]{5}\d) ([ \d.]{7}) | {15}):(.*)$", re.M)


@pytest.fixture(scope="module")
def loop(tmp_path_factory):
    return Loop(tmp_path_factory.mktemp("build") / "vmlinux")


@pytest.fixture
def call(make_session, loop, tmp_path):
    other = extent(loop.path, "other")[0]
    session = make_session(loop.samples(cpu=0), samples(5, 1, other, cpu=1), samples(50, 2, cpu=0))

    def call(*arguments, command="opannotate", vmlinux=loop.path, **options):
        return op(command, *session.options, f"--vmlinux=1={vmlinux}", *arguments, home=tmp_path, **options)
    return call


def totals(text):
    return {name: (count, share)
            for name, count, share in re.findall(r"/\* (\w+) total: +(\d+) +(\S+) \*/", text)}


def test_source_has_each_line_with_addr2lines_samples(call, loop):
    text = call("--source").stdout
    expected = Counter({3: 5})
    for (_, line), count in zip(addr2line(loop.path, loop.counts), loop.counts.values()):
        expected[line] += count
    rows, everything = LINE.findall(text), sum(expected.values()) + 50

    assert [re.sub(r" /\* \w+ total.*", "", source) for _, _, source in rows] == LOOP.splitlines()
    assert {n: (int(count), float(share)) for n, (count, share, _) in enumerate(rows, 1) if count} == \
        {line: (count, round(100 * count / everything, 4)) for line, count in expected.items()}
    assert " * Command line: opannotate " in text and f'file : "{loop.source}"' in text
    assert "spin total" in rows[4][2]


def test_assembly_has_objdumps_addresses(call, loop):
    text = call("--assembly", "-i", "spin").stdout
    rows = {int(code.split(":")[0], 16): int(count or 0)
            for count, _, code in LINE.findall(text) if ":\t" in code}
    assert rows == {at: loop.counts.get(at, 0) for at in objdump(loop.path, *extent(loop.path, "spin"))}
    assert f"\n{loop.start:016x} <spin>: /* spin total: " in text and "the body" not in text

    mixed = call("-a", "-s", "--objdump-params", "-M intel,--show-raw-insn").stdout
    assert "/* the body */" in mixed and re.search(r"\tc3 +\tret", mixed) and "%r" not in mixed


@pytest.mark.parametrize("words", [[], ["image:domain1-kernel"], ["cpu:0"], ["-e", "sp*"], ["-t", "10"]])
def test_the_totals_are_opreports(call, words):
    expected = {row["symbol name"]: (row["samples"], row["%"])
                for row in symbol_rows(call("-l", *words, command="opreport").stdout)}
    expected.pop("(no symbols)", None)
    assert totals(call("-a", *words).stdout) == expected != {}


def test_each_event_has_its_columns(make_session, loop, tmp_path):
    session = make_session(samples(3, 1, loop.top, event="cycles"),
                           samples(2, 1, loop.top, event="LLC_MISSES"))
    both, one = (op("opannotate", "-a", *session.options, loop.option, *words, home=tmp_path).stdout
                 for words in ([], ["event:LLC_MISSES"]))
    assert f"\n     3 100.000      2 100.000 :{loop.top:x}:" in both and f"\n{'':30}:{loop.start:x}:" in both
    assert f"\n     2 100.000 :{loop.top:x}:" in one


def test_a_program_is_found_by_the_path_that_is_given(make_session, tmp_path):
    loop = Loop(tmp_path / "app", "-shared", "-fpic")
    text = op("opannotate", "-s", *make_session(loop.as_process()).options, loop.path, home=tmp_path).stdout
    assert totals(text) == {"spin": (str(sum(loop.counts.values())), "100.000")} and "the body" in text


def test_moved_sources(call, loop, tmp_path):
    moved = shutil.copy(loop.path, tmp_path)
    (tmp_path / "src").mkdir()
    shutil.copy(loop.source, tmp_path / "src")
    result = call("-s", vmlinux=moved)
    assert "/* line 8 */" in result.stdout and "--search-dirs" in result.stderr
    for base, is_found in ((loop.source.parent, True), ("/elsewhere", False)):
        assert ("the body" in call("-s", "-d", tmp_path / "src", "-b", base, vmlinux=moved).stdout) == \
            is_found


def test_an_output_directory_never_harms_the_sources(call, loop, tmp_path):
    for _ in range(2):
        assert call("-s", "-o", tmp_path / "out").stdout == ""
    saved = (tmp_path / "out" / loop.source.relative_to("/")).read_text()
    assert "the body" in saved.splitlines()[7] and "Command line" in saved
    assert_refused(call("-s", "-o", "/", check=False), loop.source)
    assert loop.source.read_text() == LOOP


def test_what_makes_no_sense_is_refused(call):
    assert "the body" in call("-s", "--include-file", "vm*.c", "-x", "-m", "all").stdout
    for words, hint, status in (([], "--source", 2), (["-a", "-o", "x"], "--assembly", 2),
                                (["-s", "-b", "/x"], "--search-dirs", 2), (["-a", "{}", "{}"], "braces", 2),
                                (["-a", "--objdump-params=-r"], "-r", 2),
                                (["-a", "session:a,b"], "one session", 2),
                                (["-s", "--exclude-file=*.c"], "--exclude-file", 1),
                                (["-a", "tid:9"], "no sample", 1)):
        assert_refused(call(*words, check=False), hint, status=status)
