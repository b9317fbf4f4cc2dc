# SPDX-License-Identifier: GPL-2.0-or-later
"""Text fits a terminal, and stays whole in a pipe."""
import contextlib
import os
import pty
import random
import re
import subprocess
import termios
import unicodedata

import pytest

from fixtures import TEXT, compile_c, domain, samples
from oracles import extent
from stacks import kernel, stack
from support import XENOPROF

STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
LONG = f"store::index::Tree<{STRING}, std::vector<{STRING} > >::rebalance<int>({STRING} const&, long) const"
NAMES = [LONG, f"std::ostream& log::operator<< <{STRING} >(std::ostream&, {STRING} const&)",
         "名前" * 60, "\x01" * 90, "e\u0301" * 150, "plain_" * 40 + "end", "open<" * 200]
FIGURE = re.compile(r"(?<!\S)(?:[+-]?\d[\d.]*%?|[0-9a-f]{16})(?!\S)")


def on_terminal(width, *arguments, **environment):
    """The lines of standard output, without their colours."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, width))
    child = subprocess.Popen([XENOPROF, *map(str, arguments)], stdout=terminal, stderr=subprocess.PIPE,
                             env={"TERM": "xterm", **environment})
    os.close(terminal)
    output = b""
    # Once the child has gone, reading fails.
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as stream:
        while part := stream.read(65536):
            output += part
    errors = child.communicate()[1]
    assert child.returncode == 0 and b"runtime error" not in errors, errors
    return re.sub(r"\033\[\d+m", "", output.decode()).split("\r\n")[:-1]


def columns(line):
    return sum(0 if unicodedata.combining(letter) else 1 + (unicodedata.east_asian_width(letter) in "WF")
               for letter in line)


def assert_fits(width, *arguments, may_leave_out_counts=False):
    lines, piped = on_terminal(width, *arguments), subprocess.check_output([XENOPROF, *arguments], text=True)
    assert max(map(columns, lines)) <= width < max(map(columns, piped.splitlines()))
    shown, whole = FIGURE.findall("\n".join(lines)), FIGURE.findall(piped)
    if may_leave_out_counts:
        assert set(shown) <= set(whole)
        shown, whole = ([figure for figure in figures if not figure.isdigit()] for figures in (shown, whole))
    assert shown == whole
    for line in lines:
        assert not line.endswith(" ") and not re.search(r"\\(?!x01)|(?<!\\)x01|(?<!e)\u0301", line), line
    return lines


@pytest.fixture
def host(make_session):
    code = kernel("main", *NAMES)
    events = ["cycles", "a_very_long_name_of_an_event:with_its_unit_mask"]
    return make_session(
        {"type": "session", "source": "counters", "cpus": 2}, domain(1, "guest-" * 40, release="r" * 250),
        code.image("vmlinux-" + "x" * 70, 1), {"type": "awake_ns", "domid": 1, "count": 10**9},
        {"type": "lost", "domid": 1, "count": 1234567}, {"type": "end", "elapsed_ns": 10**9},
        *(stack(20 - i, 1, code["main"], code[name], event=event, period=1000)
          for i, name in enumerate(NAMES) for event in events))


@pytest.mark.parametrize("width", [24, 40, 61, 80, 132, 200])
def test_no_line_is_wider_and_no_figure_is_cut(host, width):
    for options in ([], ["--by=address,symbol"], ["--symbol-status"]):
        assert_fits(width, "report", *host.options, *options)
    assert_fits(width, "report", *host.options, "--callgraph", may_leave_out_counts=True)
    assert_fits(width, "diff", host.path, host.path, may_leave_out_counts=True)


def test_a_row_of_a_diff_is_one_line_of_80_columns(host):
    rows = [line for line in on_terminal(80, "diff", host.path, host.path) if line.split()[3:4] == ["noise"]]
    assert len(rows) == len(NAMES) and any("rebalance" in row for row in rows)


@pytest.mark.parametrize("name, room, shown", [
    (LONG, len(LONG), LONG),
    (LONG, 160, "store::index::Tree<std::__cxx11::basic_string<...>, std::vector<...> >::rebalance<int>"
                "(std::__cxx11::basic_string<...> const&, long) const"),
    (LONG, 60, "store::index::Tree<...>::rebalance<int>(...) const"),
    (LONG, 40, "...Tree<...>::rebalance<int>(...) const"),
    (LONG, 16, "rebalance..."),
    (NAMES[1], 45, "std::ostream& log::operator<< <...>(...)"),
    (NAMES[1], 25, "...operator<< <...>(...)"),
    (f"(anonymous namespace)::Less::operator()({STRING})", 25, "...Less::operator()(...)"),
    ("a_function_with_a_long_name_v2", 18, "a_function...me_v2"),
    ("名前" * 20, 16, "名前名前...名前")])
def test_a_name_keeps_what_tells_most(make_session, name, room, shown):
    session = make_session(kernel(name).image("vmlinux", 1), samples(1, 1, TEXT))
    figures = "100.00%        1  "
    assert on_terminal(len(figures) + room, "report", *session.options, "--by=symbol")[-1] == figures + shown


def test_names_of_any_shape_fit(make_session):
    rng = random.Random(1)
    parts = [*"<>()/: a名\x01", "::", "operator", "->", "<- ", "+0x1f", ":12", "e\u0301", "word"]
    names = {"".join(rng.choices(parts, k=rng.randrange(1, 60))) for _ in range(2000)}
    session = make_session(kernel(*names).image("vmlinux", 1),
                           *(samples(1, 1, TEXT + 0x40 * i) for i in range(len(names))))
    for width in (24, 31, 50):
        lines = on_terminal(width, "report", *session.options, "--by=symbol", "--limit=0", "--threshold=0")
        assert len(lines) > len(names) and max(map(columns, lines)) <= width


def test_arrows_and_offsets_stay(host):
    graph = "\n".join(on_terminal(80, "report", *host.options, "--callgraph", "--by=symbol"))
    assert re.search(r"  -> \S*rebalance", graph)
    rows = "\n".join(on_terminal(100, "report", *host.options, "-e", "cycles", "--by=address,symbol"))
    assert re.search(r"rebalance.*\+0x8$", rows, re.M)


def test_columns_overrides_a_terminal_but_not_a_pipe(host):
    report = ["report", *host.options]
    assert on_terminal(200, *report, COLUMNS="70") == on_terminal(70, *report) != on_terminal(200, *report)
    assert on_terminal(70, *report, COLUMNS="wide") == on_terminal(70, *report)
    assert on_terminal(0, *report) == on_terminal(80, *report)
    assert LONG in host.run("report", env={"COLUMNS": "70"}).stdout


@pytest.mark.parametrize("width", [50, 80])
def test_an_annotation_fits(make_session, tmp_path, width):
    kind = "Box<" * 12 + "int" + ">" * 12
    path = compile_c(tmp_path / "vmlinux", f"""
        template <class T> struct Box {{ T value; }};
        template <class T> __attribute__((noipa)) int callee(T *box) {{ return !box; }}
        template <class T> int caller(T *box) {{ return callee(box) + 1; /* {"remark " * 30}*/ }}
        template int caller({kind} *);
        """, language="c++")
    [mangled] = set(re.findall(rb"_Z6caller\w+", path.read_bytes()))
    start, _ = extent(path, mangled.decode())
    session = make_session(domain(1, "web"), samples(5, 1, start))
    arguments = ["annotate", *session.options, f"--vmlinux=web={path}", "--force-symbols"]
    text = "\n".join(assert_fits(width, *arguments))
    assert re.search(r"^int caller<.*\.\.\.", text, re.M) and "callee<" in text
