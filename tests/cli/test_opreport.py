# SPDX-License-Identifier: GPL-2.0-or-later
"""opreport's layouts, names and profile specifications, and oparchive."""
import re
import shutil

import pytest

from fixtures import TEXT, XEN_TEXT, compile_c, domain, make_elf, samples
from oprofile import image_rows, op, symbol_rows
from stacks import HOSTILE, escaped, kernel, program, stack, xen
from support import XENOPROF, assert_refused, run

TIMER = "CPU: CPU with timer interrupt, speed 0 MHz (estimated)\nProfiling through timer interrupt\n"
RULE = "-" * 79 + "\n"
GUEST, OWN, XEN = kernel("alpha", "beta", "gamma"), kernel("schedule"), xen("do_irq")
MAIN, LIBRARY = program("main"), program("memcpy", bias=0x7f0000000000)
IMAGES = [domain(0, "Domain-0"), domain(1, "web"), GUEST.image("bzImage", 1),
          OWN.image("vmlinux", 0, file="/boot/vmlinux"), XEN.image("xen-syms")]


@pytest.fixture
def opreport(tmp_path):
    def call(*words, command="opreport", **options):
        return op(command, "--session-dir", tmp_path / "sessions", *words, home=tmp_path, **options)
    return call


@pytest.fixture
def host(make_session):
    return make_session(IMAGES, stack(450, 1, GUEST["alpha"], cpu=0), samples(150, 1, TEXT + 0x10, cpu=1),
                        stack(350, 0, OWN["schedule"], cpu=1), stack(50, 0, XEN["do_irq"], cpu=0))


@pytest.fixture
def processes(make_session):
    lines = []
    for domid in (0, 1):
        lines += [MAIN.program("/bin/app", domid, 1), LIBRARY.program("/lib/libc.so", domid, 2),
                  *MAIN.process("app", domid, 7, 1), LIBRARY.process("app", domid, 7, 2)[1],
                  *stack(30, domid, MAIN["main"], pid=7, tid=7),
                  *stack(10, domid, LIBRARY["memcpy"], pid=7, tid=8)]
    return make_session(IMAGES, lines, stack(20, 0, OWN["schedule"], pid=7, tid=8))


def test_the_layout_by_image(host, opreport):
    assert opreport().stdout == TIMER + """\
          TIMER:0|
  samples|      %|
------------------
      600 60.0000 domain1-kernel
      350 35.0000 vmlinux
       50  5.0000 xen-syms
"""
    assert opreport("-nrf", "-t", "10%").stdout == """\
      350 35.0000 /boot/vmlinux
      600 60.0000 domain1-kernel
"""


def test_the_layouts_by_symbol_and_by_address(host, opreport):
    assert opreport("-l").stdout == TIMER + """\
samples  %        app name                 symbol name
600      60.0000  domain1-kernel           alpha
350      35.0000  vmlinux                  schedule
50        5.0000  xen-syms                 do_irq
"""
    assert opreport("-la", "--sort=symbol", "-e", "sch*").stdout == TIMER + """\
samples  cum. samples  %        cum. %     app name                 symbol name
600      600           92.3077  92.3077    domain1-kernel           alpha
50       650            7.6923  100.000    xen-syms                 do_irq
"""
    assert opreport("-d", "domain1-kernel").stdout == TIMER + """\
vma      samples  %        symbol name
ffffffff81000000 600      100.000  alpha
  ffffffff81000008 450      75.0000
  ffffffff81000010 150      25.0000
"""
    assert "  ffffffff81000008 450      45.0000\n" in opreport("-d%").stdout


def test_the_call_graph(make_session, opreport):
    alpha, beta, gamma = GUEST["alpha"], GUEST["beta"], GUEST["gamma"]
    make_session(IMAGES, stack(600, 1, beta, alpha), stack(200, 1, beta, alpha, gamma, gamma, gamma),
                 stack(200, 1, beta))
    blocks = opreport("-c").stdout.split(RULE)
    assert blocks[:2] == [TIMER + "samples  %        symbol name\n", """\
  800      100.000  beta
600      60.0000  alpha
  600      75.0000  alpha [self]
  200      25.0000  gamma
"""]
    assert len(blocks) == 5 and blocks[3].count("  200      50.0000  gamma\n") == 2
    alone = opreport("-c", "-i", "alpha").stdout
    assert alone.split(RULE)[1:] == [blocks[1].replace("60.0000", "100.000"), ""]


def test_a_comparison(make_session, opreport):
    make_session(IMAGES, stack(40, 1, GUEST["alpha"]), stack(60, 1, GUEST["beta"]), name="old")
    moved = kernel("gamma", "alpha")
    make_session(domain(1, "web"), moved.image("bzImage", 1), stack(100, 1, moved["alpha"]),
                 stack(100, 1, moved["gamma"]))
    assert opreport("-l", "{", "session:old", "}", "{}").stdout == TIMER + """\
samples  %        diff %    symbol name
100      50.0000  +25.0000  alpha
100      50.0000  +++       gamma
60       ---      ---       beta
"""
    assert image_rows(opreport("session:*").stdout) == {"domain1-kernel": 300}
    assert image_rows(opreport("session:*", "session-exclude:cur*").stdout) == {"domain1-kernel": 100}


def test_each_kind_of_code_has_its_name(make_session, opreport):
    module = 0xffffffffc0000000
    make_session(IMAGES, domain(2, "bare"), domain(32767, "idle"),
                 [kernel("poll", start=module + 0x1000 * i).image(f"m{i}", 1, module=True) for i in (1, 2)],
                 samples(1, 1, module + 0x1000), samples(2, 1, module + 0x2000), samples(4, 1, module),
                 samples(5, 1, 0x400000, "user"), stack(6, 1, XEN["do_irq"]), samples(8, 1, 1, "xen"),
                 samples(9, 2), samples(10, 0, module), samples(11, 0, 1, "xen"), samples(12, 0, 1, "user"),
                 samples(13, 32767, XEN_TEXT, "idle"), stack(14, 32767, XEN["do_irq"]))
    assert image_rows(opreport().stdout) == {
        "domain1-modules": 7, "domain1-apps": 5, "domain1-xen": 6, "domain1-xen-unknown": 8,
        "domain2-kernel": 9, "vmlinux-unknown": 10, "xen-unknown": 11, "domain0-apps": 12, "xen-idle": 13,
        "xen-syms": 14}
    rows = symbol_rows(opreport("-l", "*-modules").stdout)
    assert [(row["samples"], row["symbol name"]) for row in rows] == [
        ("4", "(no symbols)"), ("2", "poll"), ("1", "poll")]
    assert image_rows(opreport("m2").stdout) == {"domain1-modules": 2}
    make_session(samples(1, 0), samples(2, 0, XEN_TEXT, "xen"))
    assert image_rows(opreport().stdout) == {"no-vmlinux": 1, "no-xen": 2}


def test_two_events_give_four_numbers_a_row(make_session, opreport):
    make_session(IMAGES, {"type": "session", "device": "intel v4"},
                 {"type": "event", "event": "LLC_MISSES", "period": 6000},
                 {"type": "event", "event": "cycles", "period": 100000},
                 stack(3, 1, GUEST["alpha"], event="LLC_MISSES"),
                 stack(1, 0, OWN["schedule"], event="LLC_MISSES"),
                 stack(9, 1, GUEST["alpha"], event="cycles"))
    text = opreport().stdout
    counted = r"^Counted (\w+) events \(.+\) with a unit mask of (0x..) \(.+\) count (\d+)$"
    assert re.findall(counted, text, re.M) == [
        ("LLC_MISSES", "0x41", "6000"), ("CPU_CLK_UNHALTED", "0x00", "100000")]
    assert text.endswith("""\
  LLC_MISSES:6000|CPU_CLK_UNHALT...|
  samples|      %|  samples|      %|
------------------------------------
        3 75.0000         9 100.000 domain1-kernel
        1 25.0000         0       0 vmlinux
""")
    for word in ("event:cpu_clk_unhalted", "count:100000", "unit-mask:0"):
        assert image_rows(opreport(word).stdout) == {"domain1-kernel": 9}
    assert_refused(opreport("event:INST_RETIRED", check=False), "LLC_MISSES:6000:0x41")


def test_samples_weigh_by_their_periods_where_those_vary(make_session, opreport):
    make_session(IMAGES, stack(1, 1, GUEST["alpha"], event="cycles", period=10**9 - 5000),
                 stack(1, 0, OWN["schedule"], event="cycles", period=5000))
    assert opreport("-n").stdout == "        1 99.9995 domain1-kernel\n        1 5.0e-04 vmlinux\n"


def test_each_column_has_calls_of_its_own_and_a_cut_stack_has_no_more(make_session, opreport):
    alpha, beta = GUEST["alpha"], GUEST["beta"]
    make_session(IMAGES, stack(30, 1, beta, alpha, cpu=0), stack(10, 1, beta, alpha, cpu=1, cut_short=True),
                 stack(30, 1, GUEST["gamma"], alpha, cpu=1))
    text = opreport("-c", "--separate=cpu").stdout
    assert "cut short" not in text and text.split(RULE)[1] == """\
  0              0  30       75.0000  gamma
  30       100.000  10       25.0000  beta
30       100.000  40       100.000  alpha
  30       100.000  40       100.000  alpha [self]
"""
    assert "gamma" not in opreport("-c", "cpu:0").stdout


def test_a_kernel_without_symbols_is_told_from_its_modules_also_in_a_stack(make_session, opreport):
    inside, outside = ({"mode": "kernel", "ip": hex(ip)} for ip in (TEXT + 8, TEXT + 0x1008))
    make_session(domain(1, "web", text_start=hex(TEXT), text_end=hex(TEXT + 0x1000)),
                 stack(3, 1, inside, outside))
    assert opreport("-cn", "*-modules").stdout.split(RULE)[1] == """\
  3        100.000  domain1-kernel           (no symbols)
3        100.000  domain1-modules          (no symbols)
  3        100.000  domain1-modules          (no symbols) [self]
"""


def test_a_window_leaves_out_samples_and_sessions(make_session, opreport):
    for name, started in (("current", 1000), ("early", 100), ("late", 2000)):
        make_session({"type": "session", "started": started}, IMAGES, {"type": "end", "elapsed_ns": 10**10},
                     stack(3, 1, GUEST["alpha"], time_ns=10**9),
                     stack(5, 0, OWN["schedule"], time_ns=6 * 10**9), name=name)
    assert image_rows(opreport("--until=+5s").stdout) == {"domain1-kernel": 3}
    assert image_rows(opreport("--since=@1005", "--until=@1500", "session:*").stdout) == {"vmlinux": 5}
    assert image_rows(opreport("--since=@1005", "session:*").stdout) == {"vmlinux": 10, "domain1-kernel": 3}
    for command in (["opreport", "session:*"], ["opannotate", "-s"]):
        assert_refused(opreport("--since=@3000", command[1], command=command[0], check=False),
                       "no sample files found", "widen the window")


def test_programs_and_what_is_charged_to_them(processes, opreport):
    assert opreport("-n").stdout == """\
       40 40.0000 domain1-apps
\t       30 75.0000 app
\t       10 25.0000 libc.so
       30 30.0000 app
       20 20.0000 vmlinux
       10 10.0000 libc.so
"""
    assert opreport("--separate=kernel", "domain:0", "/usr/bin/app").stdout.endswith("""\
       60 100.000 app
\t          TIMER:0|
\t  samples|      %|
\t------------------
\t       30 50.0000 app
\t       20 33.3333 vmlinux
\t       10 16.6667 libc.so
""")
    assert image_rows(opreport("--separate=lib", "-x").stdout) == {
        "app": 30, "domain1-apps/app": 30, "vmlinux": 20}
    assert image_rows(opreport("lib-image:libc*").stdout) == {"libc.so": 10, "domain1-apps": 10}
    assert image_rows(opreport("tid:8", "image-exclude:/lib/*").stdout) == {"vmlinux": 20}
    assert opreport("-l", "/bin/app", "--symbols").stdout == TIMER + """\
samples  %        image name               app name                 symbol name
30       50.0000  app                      app                      main
30       50.0000  app                      domain1-apps             main
"""
    assert "Processes with a thread ID of 8\n" in opreport("--separate=thread").stdout
    assert "tgid:7|\n" in opreport("--separate=thread", "-m", "tid").stdout


def test_what_opcontrol_was_told_applies_to_its_directory(host, opreport, tmp_path):
    opreport("--separate=cpu", "--image=domain1-*", command="opcontrol")
    result = opreport()
    assert "opcontrol --image" in result.stderr
    assert result.stdout == TIMER + """\
Samples on CPU 0
Samples on CPU 1
            cpu:0|            cpu:1|
  samples|      %|  samples|      %|
------------------------------------
      450 100.000       150 100.000 domain1-kernel
"""
    assert image_rows(opreport("--merge=cpu", "image:*", "cpu:1").stdout) == {
        "vmlinux": 350, "domain1-kernel": 150}
    op("opcontrol", "--session-dir=/elsewhere", home=tmp_path)
    assert len(image_rows(opreport().stdout)) == 3


def test_lines_and_addresses_are_those_of_the_file(make_session, opreport, tmp_path):
    elf = compile_c(tmp_path / "kernel", "int first(void) { return 1; }\nint second(void) { return 2; }\n")
    address = int(re.search(r"(\w+) T second", run("nm", elf).stdout)[1], 16)
    make_session(samples(5, 1, address))
    opreport("-lgw", f"--vmlinux=1={elf}", "-o", tmp_path / "out")
    assert (tmp_path / "out").read_text() == TIMER + (
        "vma      samples  %        linenr info                 symbol name\n"
        f"{address:016x} 5        100.000  kernel.c:2                  second\n")


def test_names_stay_text(make_session, opreport):
    code = kernel(*HOSTILE, "_Z3addii", "a,b")
    make_session(code.image("k", 1), *(stack(1, 1, code[name]) for name in code.names))
    assert {row["symbol name"] for row in symbol_rows(opreport("-l").stdout)} == {
        *map(escaped, HOSTILE), "add(int, int)", "a,b"}
    assert len(opreport("-ln", "-Dnone", "-i", r"_Z3addii,a\,b").stdout.splitlines()) == 2


def test_an_archive_reports_without_its_files(make_session, opreport, tmp_path):
    elf = make_elf(tmp_path / "vmlinux")
    session = make_session(samples(5, 1), name="a")
    words = ["session:a", f"--vmlinux=1={elf}"]
    before = opreport("-l", *words).stdout
    assert opreport("-l", *words, command="oparchive").stdout == f"{session.path}\n{elf}\n"
    result = opreport("-o", tmp_path / "kept", *words, "x", command="oparchive")
    assert "image: has no effect" in result.stderr
    copy = elf.rename(tmp_path / "copy")
    shutil.rmtree(tmp_path / "sessions")
    assert "alpha" in before and opreport("-l", f"archive:{tmp_path}/kept", "session:a").stdout == before
    assert opreport("-l", f"archive:{tmp_path}/kept", "session:a", copy).stdout == before
    assert_refused(opreport("-o", "/", command="oparchive", check=False), "-o DIR", status=2)


def test_one_sample_is_all_and_too_few(make_session, opreport):
    make_session(samples(1, 1))
    result = opreport()
    assert "100.000" in result.stdout and "too few samples" in result.stderr


def test_no_samples(host, opreport):
    assert_refused(opreport("nothing", check=False),
                   "error: no sample files found: profile specification too strict ?")
    assert_refused(opreport("session:other", check=False), "no sample files found", "current")


@pytest.mark.parametrize("words, hint", [
    ("-cd", "exclude"), ("-w", "--symbols"), ("-s vma", "--symbols"), ("-l%", "--global-percent"),
    ("-X", "json"), ("{} {}", "--symbols"), ("-c {} {}", "comparison"), ("-l { a", "braces"),
    ("-l {a}", "braces"), ("cpus:1", "tgid"), ("cpu:x", "number"), ("image:", "empty"), ("-m x", "unitmask"),
    ("-t 101", "100"),
])
def test_a_wrong_call(opreport, words, hint):
    assert_refused(opreport(*words.split(), check=False), hint, status=2)


def test_no_report_replaces_a_session(make_session, tmp_path):
    session = make_session({"type": "session"}, {"type": "sample", "domid": 0, "mode": "xen", "ip": "0x1"})
    before = session.path.read_bytes()
    result = run(XENOPROF.with_name("opreport"), "--session-dir", session.path.parent, "-o", session.path,
                 check=False)
    assert result.returncode == 2 and "is a session" in result.stderr and session.path.read_bytes() == before
