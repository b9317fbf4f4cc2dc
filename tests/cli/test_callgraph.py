# SPDX-License-Identifier: GPL-2.0-or-later
"""The call graph, the filters and folded stacks, on sessions whose stacks are known."""
import csv
import io
from collections import Counter

import pytest

from fixtures import TEXT, domain, samples
from stacks import (HOSTILE, escaped, folded, hostile_host, kernel, program, random_host, small_host, stack,
                    totals)
from support import assert_refused


@pytest.fixture
def host(make_session):
    return make_session(*small_host())


def graph(session, *options):
    return {node["symbol"]: node for node in session.report("--callgraph", *options)["callgraph"]}


def calls(entries):
    return [(entry["symbol"], entry["samples"]) for entry in entries]


def test_folded_stacks_run_from_user_space_into_xen(host):
    assert folded(host) == {
        "web;main;serve;syscall;alpha;hypercall;grant_copy;memcpy": 30,
        "web;main;serve;syscall;beta;hypercall;mmu_update;memcpy": 10,
        "web;main;serve;syscall;alpha": 50, "web;main;parse;parse;parse": 20,
        "web;[cut short];serve;syscall": 5, "db;[user];syscall;gamma": 70, "db;[cut short];delta": 15,
        "idle;[idle]": 800}
    assert folded(host, "--processes", "--mode=user") == {"web;worker;main;parse;parse;parse": 20}


def test_callers_and_callees(host):
    nodes = graph(host, "--domain=web")
    assert calls(nodes["memcpy"]["callers"]) == [("grant_copy", 30), ("mmu_update", 10)]
    assert calls(nodes["syscall"]["callees"]) == [("alpha", 80), ("beta", 10)]
    assert calls(nodes["serve"]["callers"]) == [("main", 90), ("[cut short]", 5)]
    fields = ("mode", "image", "self", "total", "self_percent", "total_percent")
    assert [nodes["alpha"][field] for field in fields] == ["kernel", "vmlinux-a", 50, 80, 5.0, 8.0]
    assert (nodes["parse"]["total"], calls(nodes["parse"]["callees"])) == (20, [("parse", 20)])


def test_the_keys_say_what_is_one_function(host):
    apart = host.report("--callgraph")["callgraph"]
    assert [(n["domain"], n["total"]) for n in apart if n["symbol"] == "syscall"] == [("web", 95), ("db", 70)]
    assert graph(host, "--by=symbol")["syscall"]["total"] == 165
    by_process = host.report("--callgraph", "--by=process,symbol")["callgraph"]
    assert {n["process"]: n["total"] for n in by_process if n["symbol"] == "main"} == \
        {"server": 90, "worker": 20}


def test_order_threshold_and_limit(host):
    assert list(graph(host, "--domain=web", "--threshold=9")) == ["main", "syscall", "serve"]
    assert list(graph(host, "--domain=web", "--sort=samples", "--limit=2")) == ["alpha", "memcpy"]


def test_text_and_csv(host):
    text = host.run("report", "--callgraph", "--by=mode,symbol", "--domain=web").stdout
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert "Stacks: 90.0% complete, 92.5% complete through Xen and the kernel" in lines
    at = lines.index("8.00% 5.00% 80 kernel alpha")
    assert lines[at + 1:at + 4] == ["100.0% 80 kernel <- syscall", "37.5% 30 xen -> hypercall", ""]

    rows = csv.DictReader(io.StringIO(host.run("report", "--callgraph", "--format=csv").stdout))
    assert [(r["relation"], r["other_symbol"], r["samples"]) for r in rows if r["symbol"] == "alpha"] == [
        ("total", "alpha", "80"), ("self", "alpha", "50"), ("caller", "syscall", "80"),
        ("callee", "hypercall", "30")]


def test_the_share_of_complete_stacks(host):
    assert host.report()["stacks"] == {"samples": 200, "complete": 180, "complete_percent": 90.0,
                                       "kernel_complete": 185, "kernel_complete_percent": 92.5}
    assert host.domains()["web"]["stacks"]["kernel_complete_percent"] == 100


def test_random_stacks_equal_a_naive_count(make_session):
    lines, expected = random_host(5000)
    session = make_session(*lines)
    assert folded(session) == {";".join(names): count for names, count in expected.items()}

    nodes = graph(session, "--by=symbol")
    own, total = totals(expected)
    assert {name: (node["self"], node["total"]) for name, node in nodes.items()} == \
        {name: (own[name], total[name]) for name in total}
    pairs = Counter()
    for (_, *names), count in expected.items():
        pairs.update(dict.fromkeys(zip(names, names[1:]), count))
    assert pairs == {(a, b): n for a, node in nodes.items() for b, n in calls(node["callees"])}
    assert pairs == {(a, b): n for b, node in nodes.items() for a, n in calls(node["callers"])}


def test_depth_keeps_the_innermost_frames_and_adds_no_mark(make_session):
    code = kernel(*"abcdxy")
    session = make_session(domain(1, "web"), code.image("vmlinux", 1),
                           stack(1, 1, *(code[name] for name in "abcd")),
                           stack(1, 1, *(code[name] for name in "xycd"), cut_short=True))
    assert folded(session, "--depth=2") == {"web;c;d": 2}
    assert folded(session, "--depth=5") == {"web;a;b;c;d": 1, "web;[cut short];x;y;c;d": 1}
    assert set(graph(session, "--depth=2")) == {"c", "d"}


def test_the_deepest_stack_may_change_its_mode_at_every_frame(make_session):
    frames = [{"mode": ("xen", "user")[i % 2], "ip": hex(i)} for i in range(1025)]
    session = make_session(stack(1, 1, *frames, cut_short=True))
    assert [line.count(";") for line in folded(session)] == [1026]


def test_a_caller_has_the_name_that_its_address_had_at_the_time(make_session):
    leaf = kernel("leaf")
    first, second = kernel("one", start=TEXT + 2**24), kernel("two", start=TEXT + 2**24)
    old, new, stripped = program("old"), program("new"), program("hidden")
    session = make_session(
        domain(1, "web"), leaf.image("vmlinux", 1), first.image("m1", 1, module=True, until_ns=100),
        second.image("m2", 1, module=True, from_ns=100), old.program("/old", 1, 1), new.program("/new", 1, 2),
        {**stripped.program("/lib/libc.so.6", 1, 3), "symbols": []}, old.process("old", 1, 5, 1),
        new.process("new", 1, 5, 2, time_ns=100), stripped.process("bare", 1, 6, 3),
        stack(1, 1, old["old"], first["one"], leaf["leaf"], pid=5, time_ns=50),
        stack(2, 1, old["old"], first["one"], leaf["leaf"], pid=5, time_ns=150),
        stack(3, 1, old["old"], leaf["leaf"], pid=6))
    assert folded(session) == {"web;old;one;leaf": 1, "web;new;two;leaf": 2, "web;[libc.so.6];leaf": 3}


def test_a_session_without_stacks(make_session):
    code = kernel("alpha")
    session = make_session(domain(1, "web"), domain(2, "db"), code.image("vmlinux", 1),
                           samples(120, 1, TEXT), samples(2, 2), samples(3, 2, 5, "user"))
    assert folded(session) == {"web;vmlinux;alpha": 120, "db;[kernel];[kernel]": 2, "db;[user];[user]": 3}
    result = session.run("report", "--callgraph")
    assert result.stderr.count("record with -g") == 1 and "alpha" in result.stdout
    assert session.report()["stacks"] is None and "Stacks:" not in result.stdout


@pytest.mark.parametrize("options, count", [
    ([], 1000), (["--domain=db"], 85), (["--mode=xen,user"], 60), (["--process=worker"], 20),
    (["--pid=7"], 95), (["--pid=7", "--process=worker"], 0), (["--symbol=memcpy,?amma"], 110),
    (["--exclude-symbol=memcpy", "--exclude-symbol=[idle]"], 160), (["--image=vmlinux-*"], 140),
])
def test_a_filter_chooses_the_same_samples_everywhere(host, options, count):
    report = host.report("--callgraph", *options)
    assert report["selected"] == sum(row["samples"] for row in report["rows"]) == count
    assert sum(node["self"] for node in report["callgraph"]) == count
    assert sum(folded(host, *options).values()) == count


def test_rows_by_process(host):
    assert host.counts("process,pid", "--domain=web") == {("server", 7): 95, ("worker", 8): 20}


def test_one_event_at_a_time(make_session):
    code = kernel("a", "b")
    session = make_session(domain(1, "web"), code.image("vmlinux", 1),
                           stack(2, 1, code["a"], code["b"], event="cycles", period=1),
                           stack(1, 1, code["a"], event="cycles", period=6),
                           stack(7, 1, code["b"], code["a"], event="misses"))
    assert folded(session) == {"web;a;b": 2, "web;a": 6}
    assert "here cycles" in session.run("export", "--format=folded").stderr
    assert folded(session, "-e", "misses") == {"web;b;a": 7}
    assert (graph(session)["b"]["total"], graph(session)["b"]["total_percent"]) == (2, 25)


def test_names_stay_text(make_session):
    session = make_session(*hostile_host())
    words = [escaped(name).replace(";", "\\x3b").replace(" 7", "\\x207") for name in HOSTILE]
    assert folded(session, "--processes") == {f"{w};{w};main;{w}": n for n, w in enumerate(words, 1)}
    assert set(graph(session)) == {"main", *HOSTILE}
    for form in ("text", "csv"):
        assert session.run("report", "--callgraph", "--format", form).stdout.replace("\n", "").isprintable()


@pytest.mark.parametrize("options, word", [
    (["--by=address"], "--by"), (["--depth=0"], "--depth"), (["--symbol="], "--symbol")])
def test_wrong_options(host, options, word):
    assert_refused(host.run("report", "--callgraph", *options, check=False), word, status=2)


def test_the_profilers_own_stacks_are_not_meant_to_be_complete(make_session):
    def process(domid, pid, name):
        return [{"type": "process", "domid": domid, "pid": pid, "name": name},
                {"type": "sample", "domid": domid, "pid": pid, "mode": "user", "ip": "0x1",
                 "cut_short": True}]

    session = make_session(*process(0, 1, "xenoprof"), *process(0, 2, "xl"), *process(1, 1, "xenoprof"))
    assert session.report()["stacks"]["samples"] == 2
