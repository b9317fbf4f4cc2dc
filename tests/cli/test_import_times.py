# SPDX-License-Identifier: GPL-2.0-or-later
"""The imported lines that say when things were counted, and what the source can see."""
import json

import pytest

from fixtures import samples
from support import Session, assert_refused

SECOND = 10**9
SESSION = {"type": "session", "started": 1772375400, "rate": 100, "cpus": 2}


def span(begin, end, **more):
    return {"type": "span", "from_ns": begin * SECOND, "until_ns": end * SECOND, **more}


def lost(count, **more):
    return {"type": "lost", "domid": 1, "count": count, **more}


def lost_between(session, *seconds):
    return [session.report("--since", f"+{since}s", "--until", f"+{until}s")["lost"]
            for since, until in zip(seconds, seconds[1:])]


def test_what_a_total_has_beyond_the_spans_is_spread_by_their_length(make_session):
    session = make_session(SESSION, span(5, 8, counts=[{"domid": 1, "lost": 7}]), lost(47), span(0, 1),
                           {"type": "end", "ticks": 400})
    assert lost_between(session, 0, 4, 9) == [10, 37]
    assert [line["ticks"] for line in session.lines("span")] == [100, 300]
    assert (session.report()["seconds"], session.lines("lost")) == (4, [lost(47)])


def test_spans_need_no_totals_and_tell_generations_apart(make_session):
    session = make_session(SESSION, span(0, 1, counts=[{"domid": 1, "lost": 2}]),
                           span(1, 2, counts=[{"domid": 1, "generation": 1, "lost": 3}]))
    assert session.lines("lost") == [lost(2), lost(3, generation=1)]


@pytest.mark.parametrize("times", [[{"type": "end", "elapsed_ns": 9 * SECOND}],
                                   [span(0, 3), span(3, 6), span(6, 9)]], ids=["end", "spans"])
def test_a_count_with_a_time_lies_in_the_window_of_that_time(make_session, times):
    session = make_session(SESSION, times, lost(5, time_ns=3 * SECOND), lost(1, time_ns=99 * SECOND),
                           lost(2, time_ns=3 * SECOND), lost(30))
    assert lost_between(session, 0, 3, 6, 9) == [10, 17, 11]


def test_a_span_that_the_last_line_describes_has_no_line(make_session):
    timed = [samples(1, 1, time_ns=second * SECOND)[0] for second in (4, 5)]
    assert not make_session(SESSION, timed, lost(3), span(0, 9)).lines("span")
    assert make_session(SESSION, timed, span(3, 9)).lines("span") == [span(3, 9, cpus=2)]


@pytest.mark.parametrize("lines, words", [
    ([span(4, 6), SESSION, span(0, 5)], ["lines 3 and 1 overlap"]),
    ([span(2, 1)], ["line 1", '"until_ns"']), ([{"type": "span", "until_ns": 1}], ['"from_ns"']),
    ([span(0, 1, counts=[{"lost": 1}])], ['"domid"']), ([span(0, 1, counts=[3])], ['"domid"']),
    ([span(0, 1, counts=[{"domid": 1, "lost": -1}])], ['"lost"']),
    ([span(n, n + 1, counts=[{"domid": 1, "lost": 2**41}]) for n in (0, 1)], ["line 2", '"lost"']),
    ([span(0, 1, counts=[{"domid": 1, "lost": 5}]), lost(4)], ['"lost"', "domain 1", "4", "5"]),
    ([span(n, n + 1) for n in range(5000)] + [{**lost(1), "domid": n} for n in range(5000)], ["16 million"]),
    ([{**SESSION, "sees": ["all"]}], ['"sees"', "other-domains"]), ([{**SESSION, "sees": "xen"}], ["a list"]),
    ([{**SESSION, "started_fraction_ns": SECOND}], ['"started_fraction_ns"']),
], ids=lambda value: value[0] if isinstance(value[0], str) else "")
def test_times_and_counts_that_cannot_be_are_refused(tmp_path, lines, words):
    result = Session(tmp_path).run("import", "-", input="\n".join(map(json.dumps, lines)), check=False)
    assert_refused(result, *words)
    assert not list(tmp_path.iterdir())


def test_the_session_line_says_what_the_source_is_and_sees(make_session):
    full = {**SESSION, "source": "poll", "started_fraction_ns": 5, "arch": "aarch64", "backend": "stock",
            "sees": ["xen", "events"]}
    assert make_session(full).lines("session") == [full]
    [line] = make_session({"type": "session", "source": "poll"}).lines("session")
    assert (line["arch"], line["backend"], line["sees"]) == (
        "x86_64", "import", ["other-domains", "many-guests", "hvm-addresses"])


@pytest.mark.parametrize("event, cpus", [("cycles", None), ("cpu-clock", 0.5)])
def test_a_guests_own_view_knows_its_cpu_time_only_from_a_clock(make_session, event, cpus):
    session = make_session({**SESSION, "sees": ["xen", "irqs-off", "own-vcpu"]}, span(0, 1),
                           samples(50, 1, event=event, period=SECOND // 100))
    assert session.domains()["Domain-1"]["cpus"] == cpus
