# SPDX-License-Identifier: GPL-2.0-or-later
"""Finding an incident: the CPUs of a window, rows by time, and the files of a rotation."""
import csv
import json
import os
import time
from pathlib import Path

import pytest

from fixtures import P, domain, samples, write
from session_bytes import chunk, file_header, record
from support import Session, assert_refused, xenoprof

START = 1772375400  # 2026-03-01 14:30:00 UTC
SECOND = 10**9
IN_UTC = {"env": {**os.environ, "TZ": "UTC"}}


def cpus(session, *options):
    return {name: entry["cpus"] for name, entry in session.domains(*options).items()}


def at(times, domid, **more):
    return [samples(1, domid, time_ns=int(time_ns), **more)[0] for time_ns in times]


@pytest.fixture
def burst(make_session):
    """A minute, with counters.  One guest takes half a CPU throughout, and one two from second 20 to 25."""
    cycles = {"event": "cycles", "period": 2 * 10**7}
    return make_session(
        {"type": "session", "source": "counters", "cpus": 4, "started": START},
        {"type": "event", "kind": "cycles", **cycles}, domain(1, "steady"), domain(2, "bursty"),
        {"type": "awake_ns", "domid": 1, "count": 30 * SECOND},
        {"type": "awake_ns", "domid": 2, "count": 10 * SECOND},
        {"type": "asleep_ns", "domid": 32767, "count": 200 * SECOND},
        at(range(1, 60 * SECOND, SECOND // 50), 1, **cycles),
        at(range(20 * SECOND, 25 * SECOND, SECOND // 200), 2, **cycles),
        {"type": "end", "elapsed_ns": 60 * SECOND})


def test_a_window_has_its_own_cpus_and_they_add_up_to_the_host(burst):
    assert cpus(burst, "--since", f"@{START + 20}", "--until", "+25s") == {
        "steady": 0.5, "bursty": 2, "idle": 1.5}
    assert cpus(burst, "--until", "+20") == {"steady": 0.5, "bursty": 0, "idle": 3.5}


def test_rows_by_time_show_the_burst_in_every_format(burst):
    rows = burst.report("--interval", "5s")["rows"]
    assert [(row["time"] - START, row["seconds"], row["cpus"]) for row in rows] == [
        (second, 5, 2.5 if second == 20 else 0.5) for second in range(0, 60, 5)]
    table = csv.DictReader(burst.run("report", "--interval=5", "--format=csv").stdout.splitlines())
    assert [(float(row["time"]), float(row["cpus"])) for row in table] == [
        (row["time"], row["cpus"]) for row in rows]
    text = burst.run("report", "--by", "time,domain", "--interval", "10s", **IN_UTC).stdout
    assert "1000 1.00 2026-03-01 14:30:20 bursty" in " ".join(text.split())
    assert "Time:     2026-03-01 14:30:00 to 14:31:00 UTC" in text


def test_intervals_count_from_the_window_and_suit_its_length(burst):
    rows = burst.report("--by", "time", "--since", "+18", "--until", "+27", "--interval", "4")["rows"]
    assert [(row["time"] - START, row["seconds"], row["cpus"]) for row in rows] == [
        (18, 4, 1.5), (22, 4, 2), (26, 1, 0.5)]
    assert len(burst.report("--by", "time")["rows"]) == 60
    busiest, = burst.report("--by", "time,symbol", "--domain=bursty", "--sort=samples", "--limit=1")["rows"]
    assert (busiest["time"] - START, busiest["cpus"]) == (20, 2)


@pytest.mark.parametrize("options, word", [
    (["report", "--interval", "0.0001"], "longer --interval"), (["report", "--interval=0"], "90s"),
    (["report", "--by=domain", "--interval=1"], "add time"), (["report", "-g", "--by=time"], "take time"),
    (["diff", "--by=time", "current"], "--old-since"), (["diff"], "--old-since")])
def test_what_cannot_be_by_time_is_refused(burst, options, word):
    assert_refused(burst.run(*options, check=False), word, status=2)


def test_diff_takes_a_window_for_each_side(burst):
    result = json.loads(burst.run("diff", "--by=domain", "--format=json", "--old-until=+20",
                                  "--new-since=+20", "--new-until=+25").stdout)
    assert {row["domain"]: (row["verdict"], row["old_cpus"], row["new_cpus"]) for row in result["rows"]} == {
        "steady": ("noise", 0.5, 0.5), "bursty": ("new", 0, 2)}
    both = json.loads(burst.run("diff", "current", "--format=json", "--since=+50").stdout)
    assert (both["old"]["seconds"], both["new"]["seconds"]) == (10, 10)
    assert_refused(burst.run("diff", "--old-since=+99", check=False), "old side", "nothing was recorded")


def test_losses_without_times_go_where_the_samples_leave_room(make_session):
    # Both CPUs were busy throughout, and all samples of the last six seconds were lost.
    session = make_session({"type": "session", "source": "nmi-timer", "rate": 100, "cpus": 2},
                           at(range(0, 4 * SECOND, SECOND // 200), 1),
                           {"type": "lost", "domid": 1, "count": 1200},
                           {"type": "end", "elapsed_ns": 10 * SECOND, "ticks": 1000})
    early, late = session.report("--until=+4"), session.report("--since=+4")
    assert [(half["lost"], half["busy_cpus"]) for half in (early, late)] == [(0, 2), (1200, 2)]


def test_a_window_says_what_it_lacks(burst):
    report = burst.report("--since", f"@{START - 30}", "--until", f"@{START + 70}")
    assert report["gaps"] == [{"since": START - 30, "until": START},
                              {"since": START + 60, "until": START + 70}]
    assert any("nothing was recorded for 40.0 s" in warning for warning in report["warnings"])
    assert burst.report("--since=+1", "--until=+60")["gaps"] == []


def zigzag(difference):
    return 2 * difference if difference >= 0 else -2 * difference - 1


def one_sample(time_ns):
    return record(3, b"\x81\x80", 1, zigzag(time_ns), zigzag(P - 2**64))


def member(directory, number, started, count=1, uptime=None):
    """Ten seconds of a rotation.  Without an uptime in this boot, it is as the first release wrote it."""
    name = f"auto-{started}"
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    later = [] if uptime is None else [0, "x86_64", "built-in", 0, boot, int(uptime * SECOND), number]
    metadata = record(1, "timer", "", "", 100, 1, started, 0, name, *later) + record(2, 1, 1, "web", "", 1, 1)
    path = write(directory / f"{name}.xenoprof", file_header(1) + chunk(2, 0, metadata + record(6))
                 + chunk(1, 1, one_sample(SECOND) * count + record(5, 10 * SECOND, 1000)))
    os.utime(path, (0, 0))
    return path


def report_on(directory, *options):
    return json.loads(xenoprof("report", "--session-dir", directory, "--format=json", *options).stdout)


def test_a_rotation_has_its_gaps_and_a_plain_report_shows_its_latest(tmp_path):
    for number, offset in enumerate((0, 10, 50)):
        member(tmp_path, 0, START + offset, 10**number)
    report = report_on(tmp_path, "--since", f"@{START}")
    assert (report["samples"], report["seconds"]) == (111, 30)
    assert report["gaps"] == [{"since": START + 20, "until": START + 50}]
    assert "in 3 sessions; 30.0 s not recorded, in 1 gap" in xenoprof(
        "report", "--session-dir", tmp_path, f"--since=@{START}").stdout
    assert report_on(tmp_path)["samples"] == report_on(tmp_path, "--since=+0.5")["samples"] == 100
    assert_refused(xenoprof("report", "--session-dir", tmp_path, f"--since=@{START + 25}",
                            f"--until=@{START + 45}", check=False), "nothing was recorded")


def test_sessions_that_a_step_back_made_overlap_are_all_in_the_window(tmp_path):
    member(tmp_path, 0, START, 1000)
    member(tmp_path, 0, START - 1, 1000)
    report = report_on(tmp_path, f"--since=@{START - 1}", f"--until=@{START + 10}")
    assert (report["samples"], report["seconds"], report["busy_cpus"]) == (2000, 20, 1)
    assert any("set back" in warning for warning in report["warnings"])


def test_a_window_of_a_time_that_the_clock_has_yet_to_reach_has_no_gap(tmp_path):
    later = int(time.time()) + 86400
    member(tmp_path, 0, later, 1000)
    report = report_on(tmp_path, f"--since=@{later + 2}", f"--until=@{later + 4}")
    assert (report["seconds"], report["gaps"]) == (2, [])


def test_so_long_ago_and_the_latest_go_by_the_uptime(tmp_path):
    uptime, now = time.clock_gettime(time.CLOCK_BOOTTIME), int(time.time())
    member(tmp_path, 1, now + 86400, 1, uptime - 40)
    member(tmp_path, 2, now - 86400, 10, uptime - 30)
    assert report_on(tmp_path, "--since=1h", "--until=now")["samples"] == 11
    assert report_on(tmp_path)["samples"] == 10
    assert report_on(tmp_path, f"--since=@{now}")["samples"] == 1


def test_counts_keep_their_time_after_a_pause_that_the_clock_left_out(tmp_path):
    def flush(sampled, lost, *times):
        return (b"".join(one_sample(int(each * SECOND)) for each in times) + record(4, 1, lost, 0, 0, 0)
                + record(5, sampled * SECOND, sampled * 100))

    flushes = [flush(1, 0, 0.5, 1), flush(1, 0), flush(1, 0), flush(2, 7, 3.5, 4)]
    session = Session(tmp_path)
    write(session.path, file_header(1) + chunk(2, 0, record(1, "timer", "", "", 100, 1, START))
          + b"".join(chunk(1, n, records) for n, records in enumerate(flushes, 1)))
    report = session.report("--since=+0.7")
    assert (report["samples"], report["lost"], report["seconds"]) == (3, 7, 1.3)
    assert report["gaps"] == [{"since": START + 1, "until": START + 3}]
    assert session.report("--until=+2")["lost"] == 0


def test_the_busiest_interval_can_come_first(burst):
    rows = burst.report("--interval=5s", "--sort=cpus")["rows"]
    assert (rows[0]["time"], rows[0]["cpus"], rows[1]["cpus"]) == (START + 20, 2.5, 0.5)
    assert_refused(burst.run("report", "--sort=cpus", check=False), "add time to --by", status=2)


def test_the_last_hour_has_a_gap_since_the_recorder_stopped(tmp_path):
    started = int(time.time()) - 3000
    member(tmp_path, 0, started)
    _, after = report_on(tmp_path, "--since=1h ago")["gaps"]
    assert after["since"] == started + 10 and started + 3000 <= after["until"] <= time.time() + 1


def test_an_empty_window_is_shown_as_it_was_understood(tmp_path):
    member(tmp_path, 0, START)
    assert_refused(xenoprof("report", "--session-dir", tmp_path, "--since=2026-03-02", check=False, **IN_UTC),
                   "from 2026-03-02 00:00:00 on", "the recording is from 2026-03-01 14:30:00 until")
    assert_refused(xenoprof("report", "--session-dir", tmp_path, f"--since=@{START}", "--until=+5",
                            check=False), "give two times")


def test_a_rotation_whose_rate_was_changed_does_not_fall_short(tmp_path):
    for n, rate in enumerate((1000, 100)):
        info = record(1, "counters", "", "", rate, 1, START + 10 * n, 0, f"auto-{n}")
        metadata = info + record(7, 0, "cycles", "cycles", 0) + record(2, 1, 1, "web", "", 1, 1)
        write(tmp_path / f"auto-{n}.xenoprof", file_header(1) + chunk(2, 0, metadata + record(6)) + chunk(
            1, 1, one_sample(SECOND) * 10 * rate + record(4, 1, 0, 0, 0, 0, 0, 10 * SECOND, 0)
            + record(5, 10 * SECOND, 0)))
    report = report_on(tmp_path, f"--since=@{START}")
    assert (report["samples"], report["rate"], report["achieved_rate"]) == (11000, None, None)
    assert not any("delivered" in warning for warning in report["warnings"])
