# SPDX-License-Identifier: GPL-2.0-or-later
"""--since and --until, on one session.  The lab has those of a rotation."""
import json
import os
import time

import pytest

from support import Session, assert_refused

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
