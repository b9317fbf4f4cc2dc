# SPDX-License-Identifier: GPL-2.0-or-later
"""Waiting, blocking, back-end work and findings, on sessions whose figures are known."""
import csv
import json
import random
import re
import shlex

import pytest

from contention import SECOND, WEB, behind, crowded_host, frame, scheduling, vcpu, vcpus
from fixtures import domain, samples
from session_bytes import chunk, file_header, read_chunks, record, split_records, stored_chunk, varint, zstd
from support import Session, assert_refused, run, xenoprof

STATES = ("running", "waiting", "blocked", "offline")


@pytest.fixture
def host(make_session):
    return make_session(crowded_host())


def waits_of(report):
    return {(wait["domain"], wait["behind"]): wait["seconds"] for wait in report["waits"]}


def texts(session, *arguments):
    return [finding["text"] for finding in session.report(*arguments)["findings"]]


def steady(*counts, name="web", more=()):
    return [*frame(), domain(WEB, name), *more, *(vcpus(second, *counts) for second in range(10))]


def test_each_domain_has_its_four_states(host):
    domains = host.domains()
    assert {name: [domains[name][state] for state in STATES] for name in ("web", "db", "held", "idle")} == {
        "web": [0.6, 0.4, 0, 0], "db": [0.1, 0, 0.9, 1], "held": [0.25, 0.75, 0, 0], "idle": [None] * 4}
    assert domains["db"]["blocked_on"] == {"unknown": 0, "timer": 0.1, "disk": 0.6, "network": 0.2,
                                           "device_model": 0}
    assert domains["Domain-0"]["blocked_on"] is None and domains["held"]["capped"] == 0.75
    assert re.search(r"^Domain .* User +Waiting +Blocked +Backends\n(.*\n)*db .* 0\.00 +0\.90 +0\.25\n",
                     host.run("report").stdout, re.M)


def test_a_session_without_them_says_unknown(make_session):
    session = make_session(domain(1, "web"), samples(100, 1))
    report = session.report("--waits")
    assert [report["domains"][0][field] for field in (*STATES, "backend_cpus")] == [None] * 5
    assert report["waits"] == report["findings"] == []
    assert "does not tell how long vCPUs waited" in session.run("report", "--waits").stderr
    assert "modprobe xenoprof" in session.run("report", "--by", "serves").stderr
    assert "Waiting" not in session.run("report").stdout


def test_any_window_has_its_own_share_and_adds_up(host):
    draw = random.Random(7)
    for _ in range(12):
        since, until = sorted(round(draw.uniform(0, 10), 3) for _ in range(2))
        domains = host.domains("--since", f"+{since}", "--until", f"+{until}")
        crowded = max(until, 5) - max(since, 5)
        assert domains["web"]["waiting"] == pytest.approx(0.8 * crowded / (until - since), abs=1e-3)
        for name, count in (("web", 1), ("batch", 1), ("db", 2)):
            assert sum(domains[name][state] for state in STATES) == pytest.approx(count, abs=1e-3)


def test_rows_by_time_show_when_a_guest_waited(host):
    rows = host.report("--by", "time,domain", "--interval", "2s", "--domain", "web")["rows"]
    assert [row["waiting"] for row in rows] == [0, 0, 0.4, 0.8, 0.8]
    table = list(csv.DictReader(host.run("report", "--interval", "5s", "--format",
                                         "csv").stdout.splitlines()))
    assert [(row["waiting"], row["blocked"]) for row in table] == [("0.7500", "2.4000"), ("1.7500", "1.4000")]
    assert "waiting" not in host.report("--by", "time,symbol")["rows"][0]


def test_the_exact_wait_is_shared_among_those_that_had_the_cpu(host):
    report = host.report("--waits")
    assert waits_of(report) == {("held", None): 7.5, ("web", "batch"): 3, ("web", "Domain-0"): 1,
                                ("batch", "web"): 1}
    assert [(work["symbol"], work["percent"]) for work in report["waits"][1]["running"]] == [
        ("crunch", 75), ("shuffle", 25)]
    assert host.counts("symbol", "--waiter", "web") == {"crunch": 225, "shuffle": 75}
    assert set(waits_of(host.report("--waits", "--domain", "web"))) == {("web", "batch"), ("web", "Domain-0")}
    assert "waits" not in host.report()


def test_a_wait_that_no_scan_saw_is_not_guessed(make_session):
    report = make_session(steady(vcpu(WEB, running=0.5, runnable=0.5))).report("--waits")
    assert [(wait["behind"], wait["cause"], wait["seconds"]) for wait in report["waits"]] == [
        ("(unknown)", "unknown", 5)]
    assert report["findings"][0]["text"] == "web waited for a CPU 50% of the time."


def test_the_view_of_waits(host):
    text = host.run("report", "--waits", "--domain", "web").stdout
    for line in (r"web +0 +60\.0% +40\.0% +0\.0% +0\.0% .*",
                 r"web +3\.000 +0\.30 +batch +75% crunch, 25% shuffle",
                 r"batch +\+0\.0 s +credit2 +0 +256 +- +all +\?",
                 r"batch +\+5\.0 s +credit2 +0 +256 +- +1 +\?",
                 r" +1024 +2048 +15 +#+"):
        assert re.search(f"^{line}$", text, re.M), text
    assert "held" not in text
    assert host.run("report", "--waits", "--format", "csv").stdout.splitlines()[:3] == [
        "domain,domid,behind,cause,seconds", "held,4,,cap,7.500000", "web,1,batch,domain,3.000000"]
    assert_refused(host.run("report", "--waits", "--by", "cpu", check=False), "--waits", status=2)


def test_a_window_has_the_settings_that_held_in_it(host):
    def affinities(*window):
        return [(setting["since"] - 1772375400, setting["affinity"])
                for setting in host.domains("--waits", *window)["batch"]["scheduling"]]

    assert affinities() == [(0, "all"), (5, "1")]
    assert affinities("--until", "+4") == [(0, "all")]
    assert affinities("--since", "+6") == [(6, "1")]


def test_back_end_work_is_charged_to_its_guest(host, tmp_path):
    assert host.counts("serves,service", "--domain", "0") == {
        (None, None): 250, ("db", "network"): 200, ("db", "disk"): 50}
    assert host.counts("symbol", "--serves", "db") == {"xenvif_poll": 200, "xen_blkif_schedule": 50}
    assert [host.domains("--domain", name)[name]["backend_cpus"] for name in ("db", "web")] == [0.25, 0]
    assert_refused(host.run("report", "--serves", "nobody", check=False), "nobody")

    assert "Domain-0;[for db];vmlinux;xenvif_poll 200\n" in host.run("export", "--format", "folded").stdout
    assert '["[for db]","serves","network"]' in host.run("export", "--format", "html", "-o", "-").stdout
    host.run("export", "--format", "pprof", "-o", tmp_path / "profile")
    tags = run("go", "tool", "pprof", "-tags", "-sample_index=samples", tmp_path / "profile").stdout
    assert re.search(r"serves: Total 250(\.0)?\n.*: db\n", tags) and re.search(r"200.*: network\n", tags)


def test_at_most_three_findings_open_the_report_and_each_kind_gets_a_turn(host):
    assert texts(host) == ["held waited for a CPU 75% of the time, mostly held back by its cap of 25%.",
                           "db was blocked on its disk 60% of the time.",
                           "web waited for a CPU 40% of the time, mostly behind batch, "
                           "which is pinned to the same CPU."]
    assert host.run("report").stdout.startswith(texts(host)[0] + "\n  More: xenoprof report ")
    assert texts(host, "--domain", "db") == ["db was blocked on its disk 60% of the time.",
                                             "40% of dom0's time was network traffic for db."]
    assert texts(host, "--domain", "web", "--until", "+5") == []


@pytest.mark.parametrize("counts, expected", [
    ([vcpu(WEB, running=0.86, runnable=0.14)], None),
    ([vcpu(WEB, running=0.01, network=0.7, disk=0.29)], None),
    ([vcpu(WEB, running=0.02, runnable=0.02, offline=0.96)], None),
    ([vcpu(WEB, running=0.4, runnable=0.6), behind(WEB, 0x7fff, 1),
      *(vcpu(WEB, number, timer=1) for number in range(1, 8))],
     "web's vCPU 0 waited for a CPU 60% of the time, mostly behind Xen itself."),
    ([vcpu(WEB, 0, running=0.5, runnable=0.5), vcpu(WEB, 1, running=0.5, runnable=0.5), behind(WEB, WEB, 1)],
     "web waited for a CPU 50% of the time, mostly behind its own other vCPUs."),
    ([vcpu(WEB, running=0.2, runnable=0.8),
      *(behind(WEB, holder, 1 - holder / 100) for holder in range(2, 7))],
     "web waited for a CPU 80% of the time, among others behind Domain-2 and Domain-3."),
    ([vcpu(WEB, running=0.5, device_model=0.5)], "web was blocked on its device model 50% of the time."),
])
def test_what_warrants_a_finding(make_session, counts, expected):
    assert texts(make_session(steady(*counts))) == ([expected] if expected else [])


@pytest.mark.parametrize("name",
                         ["web", "-x", "a b; touch hacked", "$(id)", "0", "dom0", "a,b", "\x1b[2J\n'"])
def test_the_command_of_a_finding_runs_whatever_the_names(make_session, name):
    session = make_session(steady(vcpu(WEB, running=0.25, capped=0.75), name=name,
                                  more=[scheduling(WEB, cap=25)]),
                           name="it's here")
    (finding,) = session.report("--since", "+2", "--until", "2026-03-01 14:30:06 UTC")["findings"]
    words = shlex.split(finding["command"])
    assert words[-1] == ("web" if name == "web" else "1")
    again = json.loads(xenoprof(*words[1:], "--format", "json").stdout)
    assert waits_of(again) == {(name, None): 3}
    assert "\x1b" not in session.run("report").stdout + session.run("report", "--waits").stdout


@pytest.mark.parametrize("window", [(), ("--since", "+2.5", "--until", "+7.25")])
def test_script_and_import_keep_it_all_in_any_order(host, make_session, window):
    lines = host.script(*window)
    random.Random(3).shuffle(lines)
    copy, fields = make_session(lines, name="copy"), ("waits", "domains")
    theirs, ours = (session.report("--waits", "--by", "domain,serves,service", *window)
                    for session in (host, copy))
    for report in (theirs, ours):
        report["domains"].sort(key=lambda entry: entry["domid"])
    assert [ours[field] for field in fields] == [theirs[field] for field in fields]
    assert copy.counts("domain,serves,service") == host.counts("domain,serves,service", *window)


def test_an_archive_keeps_it_all(host, tmp_path):
    host.run("archive", "-o", tmp_path / "kept.xenoprof")
    assert waits_of(Session(tmp_path, "kept").report("--waits")) == waits_of(host.report("--waits"))


def test_a_reader_that_skips_the_new_records_has_every_sample(host, tmp_path):
    data = file_header(1)
    for sequence, (kind, records) in enumerate(read_chunks(host.path.read_bytes())):
        kept = b"".join(whole for number, whole in split_records(records) if number < 24)
        data += stored_chunk(kind, sequence, len(kept), zstd(kept))
    (tmp_path / "old.xenoprof").write_bytes(data)
    assert Session(tmp_path, "old").counts("domain,symbol") == host.counts("domain,symbol")


def test_the_records_are_as_their_document_says(tmp_path):
    metadata = (record(1, "timer", "", "", 100, 1, 0, 0, "") + record(2, 1, 1, "web", "", 1, 2)
                + record(2, 2, 0, "Domain-0", "", 1, 1) + record(25, 1, 0, "credit", 3, 512, 40, "0 1", "all")
                + record(6))
    counts = b"\x40\x01" + varint(250000) + b"\x02" + varint(750000) + b"\x3f\x05" + b"\x88\x01" + varint(
        10**6)
    three_samples = b"\x81\x80\x02\x00\x00" + b"\x01\x00\x00" * 2
    timed = (record(26, 1, 1, 2, 0, 1, 0, 0, 0) + record(3, three_samples) + record(24, 0, SECOND, counts)
             + record(5, SECOND, 100, SECOND, 1))
    (tmp_path / "current.xenoprof").write_bytes(file_header(1) + chunk(2, 0, metadata) + chunk(1, 1, timed))
    web = Session(tmp_path).domains("--waits")["web"]
    assert [[each[state] for state in STATES] for each in web["vcpus"]] == [[0.25, 0.75, 0, 0], [0, 0, 0, 1]]
    assert [web["scheduling"][0][field]
            for field in ("pool", "weight", "cap", "affinity")] == [3, 512, 40, "0 1"]
    assert Session(tmp_path).counts("serves,service") == {(None, None): 2, ("web", "disk"): 1}


@pytest.mark.parametrize("lines, words", [
    ([vcpus(1), {**vcpus(0), "until_ns": SECOND + 1}], "overlap"),
    ([{**vcpus(1), "until_ns": 5}], "until_ns"),
    ([vcpus(0, vcpu(WEB, 8192, running=1))], "vcpu"),
    ([vcpus(0, {"domid": 1, "behind": 2})], "behind"),
    ([*samples(1, 0, serves={"domid": 1}, service="tape")], "service"),
])
def test_bad_lines_are_refused(tmp_path, lines, words):
    text = "".join(json.dumps(line) + "\n" for line in lines)
    assert_refused(Session(tmp_path).run("import", "-", input=text, check=False), words)
