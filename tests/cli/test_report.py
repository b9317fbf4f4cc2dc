# SPDX-License-Identifier: GPL-2.0-or-later
"""Reports of sessions whose content is known."""
import csv
import io
import json
import os
import pty
import random
import re
from collections import Counter

import pytest

from fixtures import P, TEXT, XEN_TEXT, domain, make_elf, samples
from support import XENOPROF, Session, assert_refused, xenoprof

UUID = "0a1b2c3d-0000-4000-8000-00000000abcd"


@pytest.fixture
def mixed(make_session, tmp_path):
    """Ten seconds of two CPUs at 100 Hz.  Only web and Xen have symbols."""
    session = make_session(
        {"type": "session", "source": "nmi-timer", "rate": 100, "cpus": 2},
        domain(1, "web", uuid=UUID), domain(2, "db"),
        samples(120, 1), samples(30, 1, TEXT + 0x210), samples(20, 1, 0x400000, "user"),
        samples(10, 1, XEN_TEXT + 0x100, "xen"), samples(60, 2), samples(1755, 32767, XEN_TEXT, "idle"),
        {"type": "lost", "domid": 2, "count": 5}, {"type": "end", "elapsed_ns": 10**10})
    session.options += [f"--vmlinux=web={make_elf(tmp_path / 'vmlinux-a')}",
                        f"--xen={make_elf(tmp_path / 'xen-syms', 'schedule', base=XEN_TEXT)}"]
    return session


def test_json_has_the_promised_fields_and_rows_that_add_up(mixed):
    report = mixed.report()
    assert (report["samples"], report["lost"], report["seconds"]) == (1995, 5, 10.0)
    assert (report["taken"], report["unresolved"], report["source"]) == (2000, 60, "nmi-timer")
    fields = ("domain", "domid", "mode", "image", "symbol", "samples", "percent")
    assert [tuple(row[field] for field in fields) for row in report["rows"]] == [
        ("idle", 32767, "idle", "[idle]", "[idle]", 1755, 87.97),
        ("web", 1, "kernel", "vmlinux-a", "alpha", 120, 6.02),
        ("db", 2, "kernel", "[kernel]", None, 60, 3.01),
        ("web", 1, "kernel", "vmlinux-a", "beta", 30, 1.5),
        ("web", 1, "user", "[user]", None, 20, 1.0),
        ("web", 1, "xen", "xen-syms", "schedule", 10, 0.5),
    ]


def test_text_has_the_header_the_domains_and_the_symbols_with_idle_apart(mixed):
    result = mixed.run("report")
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert lines[0] == "Source: nmi-timer at 100 Hz on 2 CPUs for 10.0 s"
    assert "Samples: 1995 stored (60 unresolved), 5 lost, 0 filtered, of 2000 taken" in lines
    assert "web 1 - 180 0.18 0.01 0.15 0.02 0" in lines
    assert "Idle: 1.75 CPUs, 1755 samples" in lines
    assert "100% is all 1995" in result.stdout and "[idle]" not in result.stdout
    assert "6.02% 120 web kernel vmlinux-a alpha" in lines
    assert "\033" not in result.stdout
    assert "no kernel symbols for db" in result.stderr and "were lost" in result.stderr
    assert "--vmlinux DOMAIN=FILE" in result.stderr


@pytest.mark.parametrize("spec", ["web", "1", UUID, UUID.upper()])
def test_a_filtered_report_states_the_whole(mixed, spec):
    report = mixed.report("--domain", spec)
    assert {row["domain"] for row in report["rows"]} == {"web"}
    assert (report["selected"], report["samples"]) == (180, 1995)
    assert "180 of the 1995" in mixed.run("report", "--domain", spec).stdout


def test_sorting_threshold_and_limit(mixed):
    assert list(mixed.counts("domain", "--sort", "domain")) == ["db", "idle", "web"]
    assert list(mixed.counts("domain", "--reverse")) == ["db", "web", "idle"]
    assert list(mixed.counts("symbol", "--threshold", "4")) == ["[idle]", "alpha", None]
    assert list(mixed.counts("symbol", "--limit", "1", "--mode", "Kernel")) == ["alpha"]
    assert "4 more rows" in mixed.run("report", "--limit", "1").stdout


def test_addresses_show_with_symbol_and_offset(mixed):
    text = mixed.run("report", "--by", "address,image,symbol").stdout
    assert f"{P:016x}  vmlinux-a  alpha+0x10" in text
    assert mixed.domains("--by", "address")["web"]["symbols"]["build_id"] == "11" * 20
    assert mixed.counts("address", "--domain", "db") == {hex(P): 60}


def test_csv_has_the_rows_of_json(mixed):
    rows = list(csv.DictReader(io.StringIO(mixed.run("report", "--format", "csv").stdout)))
    assert [(r["domain"], int(r["domid"]), r["symbol"] or None, int(r["samples"])) for r in rows] == \
        [(r["domain"], r["domid"], r["symbol"], r["samples"]) for r in mixed.report()["rows"]]


def test_colour_is_only_for_a_terminal(mixed):
    def on_terminal(**environment):
        child, terminal = pty.fork()
        if not child:
            os.execve(XENOPROF, [XENOPROF, "report", *mixed.options], environment)
        os.waitpid(child, 0)
        return os.read(terminal, 4000)

    assert b"\033[" in on_terminal(TERM="xterm")
    assert b"\033" not in on_terminal(TERM="xterm", NO_COLOR="1")


def test_any_grouping_equals_a_naive_count(make_session):
    rng = random.Random(1)
    lines = [samples(1, rng.randrange(40), rng.randrange(3000), rng.choice(["xen", "kernel", "user"]),
                     cpu=rng.randrange(3), vcpu=rng.randrange(2), pid=rng.randrange(3),
                     event=rng.choice("ab"))[0] for _ in range(20000)]
    session = make_session(lines)
    for keys in ("cpu,vcpu", "mode,event,pid", "address,cpu,mode"):
        fields = keys.replace("address", "ip").split(",")
        assert session.counts(keys) == Counter(tuple(line[field] for field in fields) for line in lines)


def test_each_directory_reports_its_own_source_and_what_that_cannot_see(tmp_path):
    for source, slash, count in (("timer", "/", 180), ("poll", "", 50)):
        lines = [{"type": "session", "source": source, "rate": 100}, *samples(count, 1),
                 {"type": "end", "elapsed_ns": 10**10}]
        xenoprof("import", "--session-dir", f"{tmp_path / source}{slash}", "-",
                 input="\n".join(map(json.dumps, lines)))
    for source, words, cpus in (("timer", "interrupts off", 0.18), ("poll", "cannot see Xen,", 0.05)):
        session = Session(tmp_path / source)
        header = session.run("report").stdout.splitlines()[:2]
        assert source in header[0] and words in header[1]
        assert [entry["cpus"] for entry in session.domains().values()] == [cpus]


@pytest.mark.parametrize("source, words", [("counters", "halted CPUs"), ("nmi-timer", "NMI handlers"),
                                           ("classic", "idle CPU")])
def test_the_other_sources_name_their_blind_spots(make_session, source, words):
    session = make_session({"type": "session", "source": source}, samples(1, 1))
    assert words in session.run("report").stdout.splitlines()[1]


def test_counters_that_give_nothing_while_vcpus_run_look_dead(make_session):
    session = make_session({"type": "session", "source": "counters", "rate": 997},
                           {"type": "awake_ns", "domid": 1, "count": 10**10})
    warning, = session.report()["warnings"]
    assert "look dead" in warning and "--source nmi-timer" in warning


def test_a_count_of_those_taken_that_is_too_low_gives_no_absurd_share(make_session):
    session = make_session({"type": "session", "rate": 10}, samples(2, 1, mode="idle"),
                           {"type": "taken", "domid": 1, "count": 1}, {"type": "end", "elapsed_ns": 10**9})
    result = session.run("report")
    assert "Xen took 1" in result.stderr and not re.search(r"\d{9}", result.stdout)


def test_too_few_samples_are_called_so(make_session):
    result = make_session(samples(1, 1)).run("report")
    assert "100.00%" in result.stdout and "too few samples" in result.stderr
    assert "too few" not in make_session(samples(100, 1)).run("report").stderr


def test_an_empty_session_is_not_a_missing_one(make_session, tmp_path):
    session = make_session({"type": "session", "rate": 10}, {"type": "end", "elapsed_ns": 10**6})
    assert "session found, 0 samples in 0.001 s at 10 Hz" in session.run("report").stderr
    by_count = make_session({"type": "event", "event": "cycles", "period": 10**6},
                            {"type": "end", "elapsed_ns": 10**6}, name="by-count")
    assert "0 samples in 0.001 s at a period of 1000000" in by_count.run("report").stderr
    assert_refused(xenoprof("report", "--session-dir", tmp_path / "no", check=False), "no session")


def test_a_hundred_domains_without_symbols_get_one_warning(make_session):
    warnings = make_session(*(samples(2, domid) for domid in range(100))).report()["warnings"]
    assert len(warnings) == 1 and "and 95 more" in warnings[0]


NASTY = ["\033]0;title\a\033[2J", "a,b\"c\nd", "=cmd|'/c calc'!A1", "\u202eevil\u009b", "名前 $(x) <b>"]


@pytest.mark.parametrize("name", NASTY)
def test_names_stay_text(make_session, name):
    session = make_session(domain(1, name), samples(3, 1))
    assert session.report()["rows"][0]["domain"] == name

    for options in ([], ["--symbol-status"], ["--format=csv"], ["--format=json"], ["--domain=none"]):
        result = session.run("report", *options, check=False)
        assert (result.stdout + result.stderr).replace("\n", "").isprintable()

    _, row = csv.reader(io.StringIO(session.run("report", "--format=csv").stdout))
    assert len(row) == 7 and row[0][0] not in "=+-@"


def test_a_name_cannot_pass_for_another_domains_id(make_session):
    session = make_session(domain(1, "web"), domain(2, "1"), samples(1, 1), samples(2, 2))
    assert session.counts("domain", "--domain", "1") == {"web": 1}


@pytest.mark.parametrize("options, status, word", [
    (["--by", "colour"], 2, "symbol"), (["--by", ""], 2, "symbol"), (["--sort", "cpu"], 2, "--by"),
    (["--format", "xml"], 2, "csv"), (["--threshold", "101"], 2, "100"), (["--mode", "x"], 2, "idle"),
    (["--threshold", "nan"], 2, "100"), (["--nonsense"], 2, "--help"), (["extra"], 2, "extra"),
    (["--domain", "mail"], 1, "web (1), db (2)"), (["--vmlinux", "file"], 2, "DOMAIN=FILE"),
])
def test_wrong_options(mixed, options, status, word):
    assert_refused(mixed.run("report", *options, check=False), word, status=status)
