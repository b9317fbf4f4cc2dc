# SPDX-License-Identifier: GPL-2.0-or-later
"""What Debian's perf records on this machine imports with the totals that perf itself reports."""
import collections
import os
import shutil
import struct
import time

import pytest

from fixtures import compile_c
from perf_data import ANY_KERNEL, SAMPLE, perf_report, split_records, to_big_endian
from support import XENOPROF, Session, run

WORK = """
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>
static volatile long sum;
__attribute__((noinline)) void heavy(void) { for (long i = 0; i < 30000000; i++) sum += i; }
__attribute__((noinline)) void light(void) { for (long i = 0; i < 10000000; i++) sum ^= i; }
__attribute__((noinline)) void in_child(void) { for (long i = 0; i < 10000000; i++) sum -= i; }
int main(void) {
    static char bytes[1 << 22];
    if (!fork()) { in_child(); _exit(0); }
    heavy(); light(); wait(0);
    return getrandom(bytes, sizeof(bytes), 0) < 0;
}
"""
OWN = ("heavy", "light", "in_child")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture
def program(tmp_path):
    """At an address that differs from its offset in the file."""
    (tmp_path / "work.c").write_text(WORK)
    run("gcc", "-O0", "-g", "-no-pie", "-Wl,--build-id", "-o", tmp_path / "work", tmp_path / "work.c")
    return tmp_path / "work"


def record(program, *options):
    data = program.with_name("perf.data")
    events = () if "-e" in options else ("-e", "cpu-clock")
    run("perf", "record", "--no-bpf-event", *events, *options, "-o", data, program)
    return data


def imported(data, name="current"):
    session = Session(data.parent / "sessions", name)
    session.run("import", data)
    return session


def assert_agrees(session, theirs):
    """
    Where an address has several names, each tool has its own favourite, so those go by their counts.
    The image is compared too, since memset is both a function of ld.so and such a name in the kernel.
    """
    ours = collections.Counter()
    counts = session.counts("event,mode,image,symbol", "--no-demangle", "--limit=0")
    for (_, mode, image, symbol), count in counts.items():
        ours[image if mode == "user" else ANY_KERNEL, symbol] += count
    assert sum(ours.values()) == sum(theirs.values())
    assert all(ours["work", name] == theirs["work", name] > 0 for name in OWN)
    shared = {(image, name) for image, name in ours.keys() & theirs.keys() if name}
    assert {key: ours[key] for key in shared} == {key: theirs[key] for key in shared}
    assert sum(ours[key] for key in shared) > 0.95 * sum(theirs.values())


@pytest.mark.parametrize("options", [
    (), ("-g",), ("-z", "-g"), ("--buildid-mmap",), ("-c", "200000"), ("--call-graph", "dwarf,512"),
    ("-e", "cpu-clock,page-faults,task-clock"), ("-e", "{cpu-clock,task-clock}", "-d", "--sample-cpu"),
    ("--threads",),
], ids=" ".join)
def test_totals_are_perfs(program, options):
    data = record(program, *options)
    assert_agrees(imported(data), perf_report("perf", "report", "-i", data))


@pytest.mark.parametrize("options", ["", "-z"])
def test_a_pipe_from_perf(program, tmp_path, options):
    data, session = tmp_path / "perf.data", Session(tmp_path)
    run("bash", "-o", "pipefail", "-c", f"perf record --no-bpf-event -e cpu-clock {options} -o - {program} | "
        f"tee {data} | {XENOPROF} import --session-dir {tmp_path} -")
    assert_agrees(session, perf_report("perf", "report", "-i", data))
    assert session.report()["host"] == os.uname().nodename


def test_a_leader_samples_for_its_group(program):
    data = record(program, "-e", "{cpu-clock,page-faults}:S", "--no-inherit")
    theirs, ours = collections.Counter(), collections.Counter()
    for line in run("perf", "script", "-i", data, "-F", "event,period").stdout.splitlines():
        theirs[line.split()[1].rstrip(":")] += int(line.split()[0])
    for line in imported(data).lines("sample"):
        ours[line["event"]] += line["period"]
    assert ours == theirs and len(ours) == 2


def test_a_big_endian_file_reads_alike(program, tmp_path):
    little, big = record(program, "-g"), tmp_path / "big.data"
    big.write_bytes(to_big_endian(little.read_bytes()))
    assert big.read_bytes().startswith(b"2ELIFREP")
    assert perf_report("perf", "report", "-i", big) == perf_report("perf", "report", "-i", little)
    assert_agrees(imported(big, "big"), perf_report("perf", "report", "-i", big))
    assert imported(big, "big").lines("sample") == imported(little).lines("sample")


def test_stacks_processes_and_the_clock(program):
    before = time.time()
    data = record(program, "-g", "-k", "monotonic")
    session = imported(data)
    assert before - 1 < session.lines("session")[0]["started"] <= time.time()
    assert session.report()["cpus"] == os.sysconf("SC_NPROCESSORS_ONLN")
    assert session.report()["arch"] == os.uname().machine
    assert ";main;heavy " in session.run("export", "--format=folded", "-o", "-").stdout
    pids = collections.Counter(map(int, run("perf", "script", "-i", data, "-G", "-F", "pid").stdout.split()))
    assert session.counts("pid") == pids and len(pids) == 2
    assert set(session.counts("process", "--symbol", "in_child")) == {"work"}
    assert "exit" in {line["change"] for line in session.lines("process")}


def test_programs_are_found_by_build_id_and_never_by_path_alone(program, tmp_path):
    data = record(program)
    heavy = perf_report("perf", "report", "-i", data)["work", "heavy"]
    kept = tmp_path / "root" / program.relative_to("/")
    kept.parent.mkdir(parents=True)
    program.rename(kept)
    compile_c(program, "char pad[1 << 16] = {1}; void impostor(void) { asm(\".skip 65536\"); }", "-shared")
    assert imported(data).counts("symbol")["heavy"] == heavy

    shutil.rmtree(tmp_path / ".debug")
    session = imported(data)
    assert set(session.counts("symbol", "--image", "work")) == {None}
    for options in (("--symbol-path", kept.parent), ("--sysroot", f"host={tmp_path}/root")):
        assert session.counts("symbol", *options)["heavy"] == heavy
        assert session.counts("line", "--symbol", "heavy", *options).keys() == {f"{tmp_path}/work.c:6"}

    copy = Session(tmp_path, "copy")
    copy.run("import", "-", input=session.run("script").stdout)
    assert copy.counts("symbol", "--symbol-path", kept.parent)["heavy"] == heavy


def test_without_a_build_id_a_changed_program_gives_no_names(program, tmp_path):
    data = record(program, "-z")
    kept = tmp_path / "root" / program.relative_to("/")
    kept.parent.mkdir(parents=True)
    shutil.copy(program, kept)
    program.write_bytes(program.read_bytes().replace(b"heavy", b"wrong"))
    session = imported(data)
    assert set(session.counts("symbol", "--image", "work")) == {None}
    report = session.report("--sysroot", f"host={tmp_path}/root")
    assert "heavy" in {row["symbol"] for row in report["rows"]} and "on trust" in str(report["warnings"])


def test_a_cut_or_damaged_file_gives_what_is_whole(program, tmp_path):
    whole = record(program).read_bytes()
    start, size = struct.unpack_from("<QQ", whole, 40)
    ends, at = [], start
    for kind, data in split_records(whole[start:start + size]):
        at += len(data)
        ends += [at] * (kind == SAMPLE)
    middle = next(i for i in range(len(ends) // 2, len(ends)) if ends[i + 1] - ends[i] == 40)

    at = ends[middle]
    for changed, samples, word in ((whole[:at + 9], middle + 1, "cut short"),
                                   (whole[:start + size], len(ends), "cut short"),
                                   (whole[:48] + bytes(8) + whole[56:start + size], len(ends), "cut short"),
                                   (whole[:at] + b"\xff" * 8 + whole[at + 8:], len(ends) - 1, "in 1 place")):
        (tmp_path / "changed").write_bytes(changed)
        session = Session(tmp_path)
        assert word in session.run("import", tmp_path / "changed").stderr
        assert sum(session.counts("domain").values()) == samples
        assert word in str(session.report()["warnings"])
