# SPDX-License-Identifier: GPL-2.0-or-later
"""--since and --until.  The lab has those of a real rotation."""
import json
import os
import time

import pytest

from fixtures import P, TEXT, domain, map_text, samples, write
from session_bytes import chunk, file_header, record
from support import Session, assert_refused, xenoprof

START = 1772375400  # 2026-03-01 14:30:00 UTC


@pytest.fixture
def session(tmp_path):
    """A sample each second for an hour, in a function that changes its name half way."""
    lines = [{"type": "session", "started": START, "rate": 1}, {"type": "domain", "domid": 1, "name": "web"},
             {"type": "lost", "domid": 1, "count": 360}, {"type": "end", "elapsed_ns": 3600 * 10**9}]
    for name, half in (("early", 0), ("late", 1)):
        lines.append({"type": "image", "domid": 1, "name": name, "module": True, "start": "0x1000",
                      "from_ns": half * 1800 * 10**9, "until_ns": (half + 1) * 1800 * 10**9,
                      "symbols": [["0x1000", 16, name]]})
    lines += [{"type": "sample", "domid": 1, "mode": "kernel", "ip": "0x1008", "time_ns": second * 10**9}
              for second in range(3600)]
    session = Session(tmp_path)
    session.run("import", "-", input="\n".join(map(json.dumps, lines)))
    return session


@pytest.mark.parametrize("since, until", [
    ("2026-03-01 14:50", "2026-03-01t15:10:00"), (f"@{START + 1200}", "2026-03-01T16:10+01:00")])
def test_a_window_has_its_samples_names_and_share_of_losses(session, since, until, tmp_path):
    (tmp_path / "tmp").mkdir()
    result = session.run("report", "--format", "json", "--since", since, "--until", until,
                         env={**os.environ, "TZ": "UTC", "TMPDIR": str(tmp_path / "tmp")})
    report = json.loads(result.stdout)
    assert {row["symbol"]: row["samples"] for row in report["rows"]} == {"early": 600, "late": 600}
    assert (report["seconds"], report["lost"], report["domains"][0]["cpus"]) == (1200, 120, 1.1)
    assert not list((tmp_path / "tmp").iterdir())


def test_a_moment_may_be_so_long_ago(session):
    hours = (time.time() - START) / 3600
    assert session.counts("symbol", "--since", f"{hours + 1} Hours ago", "--until", "now") == {
        "early": 1800, "late": 1800}
    folded = session.run("export", "--format", "folded", "--until", f"@{START + 5}")
    assert folded.stdout == "web;early;early 5\n"


def test_a_window_that_cannot_be_had_is_refused(session):
    assert_refused(session.run("report", "--since", "teatime", check=False), "14:30", status=2)
    assert_refused(session.run("report", "--until", "2020-01-01", check=False), "nothing was recorded")
    assert_refused(session.run("report", "--since", "1h", "--until", "2h", check=False), "before", status=2)


def test_a_window_keeps_warnings_and_events_apart(make_session):
    session = make_session({"type": "session", "started": START}, {"type": "warning", "text": "mind this"},
                           samples(1, 1), samples(2, 1, event="cycles"), samples(3, 1, event="instructions"),
                           {"type": "end", "elapsed_ns": 10**9, "complete": False})
    assert session.counts("event", "--since", "@1") == session.counts("event")
    report = session.report("--since", "@1")
    assert "mind this" in report["warnings"] and not report["complete"]


def test_a_child_that_forked_before_the_window_has_no_later_mapping_of_its_parent(make_session):
    def maps(program, time_ns):
        return {"type": "process", "domid": 1, "change": "map", "pid": 5, "time_ns": time_ns,
                "program": program, "start": "0x1000", "end": "0x2000", "bias": "0x0"}

    session = make_session(
        {"type": "session", "started": START}, domain(1, "web"),
        {"type": "program", "domid": 1, "program": 1, "path": "/old"},
        {"type": "program", "domid": 1, "program": 2, "path": "/new"},
        maps(1, 1), {"type": "process", "domid": 1, "change": "fork", "pid": 6, "parent": 5, "time_ns": 2},
        maps(2, 3), [samples(1, 1, 0x1800, "user", pid=pid, time_ns=3 * 10**9)[0] for pid in (5, 6)])
    assert session.counts("pid,image", "--since", f"@{START + 2}") == {(5, "new"): 1, (6, "old"): 1}


def write_member(directory, number, text=TEXT, from_ns=0):
    """Ten seconds of a rotation, with one sample in a kernel that lies at this address."""
    name = f"auto-{number:04}"
    metadata = (record(1, "poll", "", "", 100, 1, START + 10 * number, 0, name)
                + record(2, 1, 0, "Domain-0", "", 1, 1) + record(9, 1, "", "", "", text, 0, 0, 1)
                + record(10, 1, 1, 0, 0x300, "recorded")
                + record(11, 2, 1, 1, 0, "k", text, text, text + 0x300, from_ns, 2**64 - 1,
                         "", "", "", 0, 0, "") + record(6))
    sample = record(3, b"\x81\x80", 1, 2 * 10**9, 2 * (2**64 - (P - TEXT + text)) - 1)
    write(directory / f"{name}.xenoprof",
          file_header(1) + chunk(2, 0, metadata) + chunk(1, 1, sample + record(5, 10**10, 1000)))


def test_a_file_names_each_session_and_each_boot_of_a_rotation(tmp_path):
    def counts(*options):
        report = json.loads(xenoprof("report", "--session-dir", tmp_path, "--since", "@1", "--by", "symbol",
                                     "--format", "json", *options).stdout)
        return {row["symbol"]: row["samples"] for row in report["rows"]}

    write_member(tmp_path, 0)
    write_member(tmp_path, 1)
    write_member(tmp_path, 2, from_ns=5)
    write_member(tmp_path, 3, text=TEXT + 0x200000)
    assert counts() == {"recorded": 4}
    assert counts("--vmlinux", f"Domain-0={write(tmp_path / 'map', map_text())}") == {"alpha": 4}
