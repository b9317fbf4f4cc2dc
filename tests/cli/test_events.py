# SPDX-License-Identifier: GPL-2.0-or-later
"""Reports of sessions with several events, whose samples weigh by their periods."""
import csv
import json

import pytest

from support import Session, assert_refused


def sample(domid, event, period, mode="kernel"):
    return {"type": "sample", "domid": domid, "mode": mode, "ip": "0x10", "event": event,
            "period": period}


@pytest.fixture
def counted(tmp_path):
    """web has fewer samples of cycles than db, but three times the cycles."""
    lines = [{"type": "session", "source": "counters", "cpus": 2},
             {"type": "event", "event": "CPU_CLK_UNHALTED", "kind": "cycles", "period": 1000},
             {"type": "domain", "domid": 1, "name": "web"},
             {"type": "domain", "domid": 2, "name": "db"},
             *[sample(1, "CPU_CLK_UNHALTED", 6000)] * 25,
             *[sample(1, "CPU_CLK_UNHALTED", 6000, "user")] * 25,
             *[sample(2, "CPU_CLK_UNHALTED", 1000)] * 100,
             *[sample(1, "instructions", 5000)] * 120,
             *[sample(2, "instructions", 5000)] * 5,
             {"type": "awake_ns", "domid": 1, "count": 1500000000},
             {"type": "throttled", "domid": 1, "count": 50},
             {"type": "end", "elapsed_ns": 2000000000}]
    session = Session(tmp_path)
    session.run("import", "-", input="\n".join(map(json.dumps, lines)))
    return session


def test_rows_are_ranked_by_weight_and_have_ratios(counted):
    report = counted.report("--by", "domain")
    web, db = report["rows"]
    assert (web["domain"], web["percent"], web["samples"], db["percent"]) == ("web", 75, 170, 25)
    assert web["events"]["instructions"] == {"samples": 120, "count": 600000, "percent": 96}
    assert (web["ratios"], db["ratios"]) == ({"ipc": 2}, {"ipc": None})
    assert report["domains"][0]["cpus"] == 0.75
    assert any("50 samples" in warning and "throttled" in warning for warning in report["warnings"])


def test_text_and_csv_have_a_column_for_each_event(counted):
    lines = [" ".join(line.split()) for line in counted.run("report", "--by", "domain").stdout.splitlines()]
    assert "web 1 - 170 0.75 0.00 0.38 0.38" in lines
    assert "web 300.00K 600.00K 2.00" in lines and "75.00% 96.00% 2.00 170 web" in lines

    web, db = csv.DictReader(counted.run("report", "--by", "domain", "--format", "csv").stdout.splitlines())
    assert (web["CPU_CLK_UNHALTED"], web["instructions"], web["ipc"], db["ipc"]) == (
        "300000", "600000", "2.0000", "")


def test_one_event_can_be_chosen_and_an_unknown_one_lists_them(counted):
    rows = counted.report("--by", "domain", "-e", "Instructions")["rows"]
    assert [row["percent"] for row in rows] == [96, 4]
    assert [row["percent"] for row in counted.report("--by", "event")["rows"]] == [100, 100]
    assert_refused(counted.run("report", "-e", "branches", check=False), "CPU_CLK_UNHALTED, instructions")


def test_script_and_archive_keep_the_events(counted, tmp_path):
    copy = Session(tmp_path, "copy")
    copy.run("import", "-", input=counted.run("script").stdout)
    counted.run("archive", "-o", tmp_path / "archived.xenoprof")
    assert copy.report() == Session(tmp_path, "archived").report() == counted.report()
