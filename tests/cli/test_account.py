# SPDX-License-Identifier: GPL-2.0-or-later
"""Weights, what a source cannot see, and where the rest of the host's time is."""
import json

import pytest

from fixtures import domain, samples
from scrapers import assert_accepted
from stacks import folded, kernel, small_host, stack
from support import xenoprof

SECOND = 10**9


def words(session, *options):
    return [" ".join(line.split()) for line in session.run("report", *options).stdout.splitlines()]


def measured(domid, seconds, kind="awake_ns"):
    return {"type": kind, "domid": domid, "count": int(seconds * SECOND)}


@pytest.fixture
def polled(make_session):
    """Ten seconds at a twentieth of the rate.  Half of dom0's six seconds were on the vCPU that polls."""
    return make_session(
        {"type": "session", "source": "poll", "rate": 1000, "cpus": 2}, domain(0, "dom0"), domain(1, "web"),
        samples(300, 0, period=10**7), samples(50, 1, period=8 * 10**7), measured(0, 6), measured(1, 4),
        measured(32767, 9, "asleep_ns"), {"type": "end", "elapsed_ns": 10 * SECOND})


def test_the_rows_and_the_exports_have_the_shares_of_the_domains_cpus(polled, tmp_path):
    report = polled.report("--by", "domain")
    assert {row["domain"]: row["percent"] for row in report["rows"]} == {"dom0": 60, "web": 40}
    assert [entry["cpus"] for entry in report["domains"]] == [0.6, 0.4, 0.9]
    assert folded(polled) == {"dom0;[kernel];[kernel]": 300, "dom0;[unseen];[unseen]": 300,
                              "web;[kernel];[kernel]": 400}
    polled.run("export", "--format=pprof", "-o", tmp_path / "profile")
    profile = assert_accepted((tmp_path / "profile").read_bytes())
    assert profile.totals("cpu", "domain") == {"dom0": 6 * SECOND, "web": 4 * SECOND}
    assert profile.totals("samples", "domain") == {"dom0": 300, "web": 50}
    assert profile.default_type == "cpu"


def test_what_the_source_cannot_see_is_unknown_and_its_true_rate_is_shown(polled):
    lines, report = words(polled), polled.report()
    assert lines[0] == "Source: poll at 1000 Hz (it reached only 50 Hz) on 2 CPUs for 10.0 s"
    assert "dom0 0 - 300 0.60 ? 0.30 0.00 0.30" in lines and "(Xen itself) - - 0 ? ? 0.00 0.00 ?" in lines
    assert any(line.startswith("Unaccounted: 0.10 CPUs") for line in lines)
    assert (report["achieved_rate"], report["domains"][0]["xen_cpus"]) == (50, None)
    assert "xen" not in report["sees"]


def test_idle_that_nothing_measured_is_unknown(make_session):
    session = make_session({"type": "session", "source": "poll", "rate": 100, "cpus": 2}, samples(500, 1),
                           {"type": "end", "elapsed_ns": 10 * SECOND})
    assert "Idle: unknown" in words(session) and session.report()["idle_cpus"] is None


def test_the_table_says_where_the_rest_of_the_host_is(make_session):
    session = make_session({"type": "session", "source": "nmi-timer", "rate": 100, "cpus": 2},
                           samples(600, 1), samples(300, 2), samples(100, 32767, mode="idle"),
                           {"type": "end", "elapsed_ns": 10 * SECOND, "ticks": 600})
    lines = words(session, "--domain=1")
    assert "(it reached only 60 Hz)" in lines[0]
    rest = lines[lines.index("Domain-1 1 - 600 1.00 0.00 1.00 0.00") + 1:]
    assert [line.split(",")[0] for line in rest[:3]] == [
        "Other domains: 0.50 CPUs", "Idle: 0.17 CPUs", "Unaccounted: 0.33 CPUs"]


def counted(make_session, name, event, batch, lost=0):
    """web does the same in each, for 2 of the 10 seconds."""
    lines = [{"type": "session", "source": "counters", "cpus": 4}, domain(1, "web"), domain(2, "batch"),
             samples(2000 - lost, 1, event=event, period=10**6), samples(batch, 2, event=event, period=10**6),
             {"type": "lost", "domid": 1, "count": lost}, measured(1, 2), measured(2, batch / 1000),
             {"type": "end", "elapsed_ns": 10 * SECOND}]
    return make_session(*lines, name=name).path


@pytest.mark.parametrize("event, basis, figure", [("cycles", "cpus", 0.2), ("cache-misses", "rate", 2e8)])
def test_a_busier_neighbour_or_lost_samples_change_nothing_else(make_session, event, basis, figure):
    sessions = counted(make_session, "calm", event, 2000), counted(make_session, "loud", event, 9000, 700)
    result = json.loads(xenoprof("diff", *sessions, "--by=domain", "--format=json").stdout)
    batch, web = result["rows"]
    assert (result["basis"], batch["verdict"], web["verdict"], web["change"]) == (basis, "more", "noise", 0)
    assert [web[f"old_{basis}"], web[f"new_{basis}"]] == pytest.approx([figure] * 2)
    assert ("0.200  0.200  +0.000  noise" in xenoprof("diff", *sessions).stdout) == (basis == "cpus")


def test_rows_by_thread_and_by_address_space(make_session):
    session = make_session(samples(3, 1, pid=7, tid=7, address_space="0x1a"), samples(1, 1),
                           samples(2, 1, pid=7, tid=8, address_space="0x1a"))
    assert session.counts("pid,thread") == {(7, 7): 3, (7, 8): 2, (None, None): 1}
    assert session.counts("address_space") == {"0x1a": 5, None: 1}
    assert "83.33% 5 0x1a" in words(session, "--by=address_space")


@pytest.mark.parametrize("options, expected", [
    (["--process=*er"], {"server": 95, "worker": 20}), (["--process=w?rk*"], {"worker": 20}),
    (["--exclude-process=s*", "--domain=web,db"], {"worker": 20, None: 85}),
    (["--in-stack=hyper*"], {"server": 40}), (["--in-stack=alpha,parse"], {"server": 80, "worker": 20}),
    (["--in-stack=syscall", "--not-in-stack=memcpy,[cut short]"], {"server": 50, None: 70})])
def test_filters_on_processes_and_on_whole_stacks(make_session, options, expected):
    session = make_session(*small_host())
    assert session.counts("process", *options) == expected
    assert sum(folded(session, *options).values()) == sum(expected.values())


def test_a_stack_filter_sees_frames_that_the_depth_leaves_out(make_session):
    code = kernel("main", "a", "b")
    session = make_session(domain(1, "web"), code.image("vmlinux", 1), stack(2, 1, code["main"], code["b"]),
                           stack(3, 1, code["a"], code["b"]))
    assert folded(session, "--in-stack=main", "--depth=1") == {"web;b": 2}


def test_time_that_two_events_and_a_filter_hide_is_unknown_in_every_view(make_session, tmp_path):
    def record(name, count):
        return make_session(
            {"type": "session", "source": "counters", "cpus": 2}, domain(1, "web"), measured(1, count / 100),
            *({"type": "event", "event": event, "kind": event} for event in ("cycles", "instructions")),
            *(samples(count, 1, event=event, period=10**6) for event in ("cycles", "instructions")),
            {"type": "filtered", "domid": 1, "count": 1}, {"type": "end", "elapsed_ns": 10 * SECOND},
            name=name)

    half, whole = record("half", 500), record("whole", 1000)
    result = json.loads(xenoprof("diff", half.path, whole.path, "--format=json").stdout)
    assert (result["basis"], result["rows"][0]["verdict"]) == ("rate", "more")
    assert any("1 samples were filtered out" in warning for warning in result["warnings"])
    assert {row["cpus"] for row in half.report("--by=time,symbol")["rows"]} == {None}
    half.run("export", "--format=pprof", "-o", tmp_path / "profile")
    assert ("cpu", "nanoseconds") not in assert_accepted((tmp_path / "profile").read_bytes()).types


def test_a_diff_goes_by_cpus_where_ticks_are_unaccounted(make_session):
    few, many = (make_session({"type": "session", "source": "nmi-timer", "rate": 100, "cpus": 1},
                              samples(count, 1), {"type": "end", "elapsed_ns": 10 * SECOND, "ticks": 1000},
                              name=str(count)) for count in (100, 500))
    row, = json.loads(xenoprof("diff", few.path, many.path, "--format=json").stdout)["rows"]
    assert (row["old_cpus"], row["new_cpus"], row["verdict"]) == (0.1, 0.5, "more")


def test_the_heading_says_what_the_shares_are_of(polled):
    text = polled.run("report").stdout
    assert "(100% is all of the time in the profile; samples weigh by their period)" in text


@pytest.mark.parametrize("option, cause", [("--in-stack=nosuch", "no sample passes the filters"),
                                           ("--by=thread", "no thread"),
                                           ("--by=address_space", "no address space")])
def test_an_empty_answer_has_its_cause(make_session, option, cause):
    warnings = make_session(samples(500, 1)).report(option)["warnings"]
    assert any(cause in text for text in warnings) and not any("too few" in text for text in warnings)
