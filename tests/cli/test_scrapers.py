# SPDX-License-Identifier: GPL-2.0-or-later
"""Our pprof output, by the rules of Parca and Pyroscope."""
import gzip
import re
from collections import Counter

import pytest

from fixtures import TEXT, domain, samples
from scrapers import CPU, MAX_BYTES, MAX_SAMPLES, Profile, assert_accepted, check
from stacks import HOSTILE, escaped, hostile_host, kernel, random_host, small_host, stack
from support import assert_refused, run

TIMER = {"type": "session", "source": "nmi-timer", "rate": 100, "cpus": 2, "host": "rack7"}
COUNTERS = {"type": "session", "source": "counters", "cpus": 2}
END = {"type": "end", "elapsed_ns": 10**10}


def export(session, *options, limits=True):
    """The profile, which the servers' rules accept and in which pprof finds as many samples."""
    path = session.path.with_suffix(".pb.gz")
    session.run("export", "--format=pprof", "-o", path, *options)
    profile = assert_accepted(path.read_bytes(), limits)
    assert profile.types[0] == ("samples", "count")
    top = run("go", "tool", "pprof", "-top", "-sample_index=samples", "-nodecount=1", path).stdout
    assert int(re.search(r" of (\d+) total", top)[1]) == profile.totals("samples").total()
    return profile


def event(name, kind=None):
    return {"type": "event", "event": name, "kind": kind, "period": 1000}


@pytest.mark.parametrize("options", [[], ["--for-scrapers"], ["--domain=db"], ["--mode=xen"], ["--depth=2"],
                                     ["--exclude-symbol=schedule,web_k1"]])
def test_stacks_are_accepted_however_they_are_filtered(make_session, options):
    session = make_session(*random_host(500)[0])
    profile = export(session, *options)
    own = Counter()
    for sample in profile.samples:
        own[profile.frames(sample)[0]] += sample.values[0]
    assert own == session.counts("symbol", *(word for word in options if word != "--for-scrapers"))


@pytest.mark.parametrize("options", [[], ["--for-scrapers"]])
def test_flat_empty_and_hostile_sessions_are_accepted(make_session, options):
    flat = export(make_session(TIMER, domain(1, ""), samples(3, 1), END, name="flat"), *options)
    assert flat.totals("cpu") == {(): 3 * 10**7}
    empty = export(make_session({**TIMER, "started": 2**62}, END, name="empty"), *options)
    assert (empty.samples, empty.period_type, empty.period) == ([], CPU, 10**7)
    hostile = export(make_session(*hostile_host(), name="hostile"), *options)
    assert set(hostile.totals("samples", "domain")) == set(map(escaped, HOSTILE))


def test_idle_has_no_cpu_time_and_warnings_are_comments(make_session):
    session = make_session(*small_host())
    profile = export(session)
    assert profile.totals("samples", "domain") == {"web": 115, "db": 85, "idle": 800}
    assert profile.totals("cpu", "mode").keys() == {"xen", "kernel", "user"}
    assert profile.totals("cpu", "domain")["web"] == 115 * 10**7
    assert profile.comments == [f"warning: {text}" for text in session.report()["warnings"]]
    assert any("3 samples" in comment and "lost" in comment for comment in profile.comments)


def test_cycles_share_out_a_domains_time(make_session):
    session = make_session(
        COUNTERS, event("cache-misses", "cache-misses"), event("cycles", "cycles"), domain(1, "web"),
        domain(2, "db"), samples(1, 1, event="cycles", period=3000),
        samples(1, 1, mode="user", event="cycles", period=1000), samples(4, 2, event="cycles", period=1000),
        samples(9, 1, event="cache-misses", period=1000), {"type": "awake_ns", "domid": 1, "count": 8000},
        {"type": "awake_ns", "domid": 2, "count": 400}, END)
    profile = export(session)
    assert profile.totals("cpu", "domain", "mode") == \
        {("web", "kernel"): 6000, ("web", "user"): 2000, ("db", "kernel"): 400}
    assert profile.totals("cache_misses", "event") == {"cache-misses": 9000}
    assert export(session, "--mode=user").totals("cpu", "domain") == {"web": 2000}
    assert CPU not in export(session, "-e", "cache-misses").types


def test_events_get_legal_and_distinct_names(make_session):
    names = {"cache-misses": "cache_misses", "cache_misses": "cache_misses_2", "cycles:u": "cycles_u",
             "cpu/event=0x3c/": "cpu_event_0x3c", "cpu": "event_cpu", "samples": "event_samples",
             "wall": "event_wall", "1": "event_1", "名前": "event", "x" * 1000: "x" * 128}
    profile = export(make_session([samples(1, 1, event=name, period=7)[0] for name in names]))
    assert [name for name, _ in profile.types] == ["samples", *names.values()]
    for name, legal in names.items():
        assert profile.totals(legal, "event") == {name: 7}


def test_deep_stacks_keep_their_leaf_and_long_labels_stay_apart(make_session):
    code = kernel("main", "again", "leaf")
    profile = export(make_session(*(
        [domain(domid, "\x01" * 1000 + str(domid)), code.image("vmlinux", domid),
         *stack(1, domid, code["main"], *[code["again"]] * depth, code["leaf"])]
        for domid, depth in ((1, 998), (2, 999)))))
    assert [profile.frames(sample) for sample in profile.samples] == \
        [["leaf", *["again"] * 998, outermost] for outermost in ("main", "[cut short]")]
    assert [bool(re.fullmatch(r"(\\x01)+\.\.\.~\w+", name))
            for name in profile.totals("samples", "domain")] == [True, True]


def assert_same_totals(merged, whole, *labels):
    assert merged.types == whole.types
    for name, _ in whole.types:
        assert merged.totals(name, *labels) == whole.totals(name, *labels)


def distinct_stacks(count):
    """All with one sample, in three domains, and after them one with five."""
    code = kernel(*(f"f{i}" for i in range(200)), "hot")
    return [TIMER, END, *([domain(n, f"vm{n}"), code.image("vmlinux", n)] for n in (1, 2, 3)),
            *(stack(1, 1 + i % 3, code[f"f{i // 200}"], code[f"f{i % 200}"]) for i in range(count - 1)),
            stack(5, 3, code["f0"], code["hot"])]


def test_nothing_is_merged_while_it_fits(make_session):
    profile = export(make_session(*distinct_stacks(MAX_SAMPLES)), "--for-scrapers")
    assert len(profile.samples) == MAX_SAMPLES and "[other]" not in profile.strings


def test_the_rarest_stacks_are_merged(make_session):
    session = make_session(*distinct_stacks(MAX_SAMPLES + 500))
    whole, merged = export(session, limits=False), export(session, "--for-scrapers")
    assert (len(whole.samples), len(merged.samples)) == (MAX_SAMPLES + 500, MAX_SAMPLES)
    assert_same_totals(merged, whole, "host", "domain", "mode")
    assert [s.values[0] for s in merged.samples if merged.frames(s) == ["hot", "f0"]] == [5]
    others = [s.values[0] for s in merged.samples if merged.frames(s) == ["[other]"]]
    assert len(others) == 3 and sum(others) == 503
    assert "the 503 rarest stacks" in merged.comments[-1]


def test_long_names_of_thousands_of_domains_and_processes_fit(make_session):
    lines = [TIMER, END, *({"type": "warning", "text": f"{i} " + "w" * 1000} for i in range(300))]
    for domid in range(1, 2501):
        code = kernel(*(f"n{domid}::f{i}<{'std::string, ' * 90}>()" for i in range(2)))
        lines += [domain(domid, f"{domid:0200}"), code.image("vmlinux", domid),
                  {"type": "process", "domid": domid, "pid": 1, "name": f"{domid:060}"},
                  samples(1 + domid % 3, domid, TEXT, pid=1), samples(1, domid, TEXT + 0x40, pid=1),
                  samples(1, domid, mode="user", pid=1)]
    session = make_session(*lines)
    whole, merged = export(session, limits=False), export(session, "--for-scrapers")
    assert whole.size > MAX_BYTES >= merged.size > 0.9 * MAX_BYTES
    assert_same_totals(merged, whole, "domain", "mode")


@pytest.mark.parametrize("domains", [6000, 17000])
def test_with_very_many_domains_the_labels_give_way(make_session, domains):
    modes = ["kernel", "user", "xen"] if domains < MAX_SAMPLES else ["kernel"]
    session = make_session(event("a"), event("b"), *(
        samples(1, domid, mode=mode, event="ab"[domid % 2], period=domid)
        for domid in range(1, domains + 1) for mode in modes))
    whole, merged = export(session, limits=False), export(session, "--for-scrapers")
    assert_same_totals(merged, whole)
    for name, _ in whole.types:
        named = merged.totals(name, "domain")
        assert bool(named.pop("[other]", 0)) == (domains > MAX_SAMPLES)
        assert named.items() <= whole.totals(name, "domain").items()
    assert len(merged.totals("samples", "domain")) == min(domains, MAX_SAMPLES)


def test_the_option_is_only_for_pprof(make_session):
    result = make_session(TIMER).run("export", "--format=folded", "--for-scrapers", check=False)
    assert_refused(result, "pprof", status=2)


FAULTS = {
    "first string": lambda p: p.strings.insert(0, "x"),
    "not UTF-8": lambda p: p.strings.append("\udcff"),
    "string is too long": lambda p: p.strings.append("é" * 32768),
    "count up": lambda p: p.functions.reverse(),
    "no such mapping": lambda p: p.mappings.pop(),
    "no such function": lambda p: p.functions.pop(),
    "no such location": lambda p: p.locations.pop(),
    "process_cpu": lambda p: p.types.append(("wall", "count")),
    "no period": lambda p: setattr(p, "period_type", None),
    "type's name is illegal": lambda p: p.types.append(("cache-misses", "count")),
    "type's name is too long": lambda p: p.types.append(("x" * 2048, "count")),
    "one name": lambda p: p.types.append(CPU),
    "nanoseconds": lambda p: setattr(p, "period_type", ("samples", "count")),
    "time is negative": lambda p: setattr(p, "time_ns", 2**63),
    "differ in number": lambda p: p.samples[0].values.append(1),
    "value is negative": lambda p: setattr(p.samples[0], "values", [1, 2**63]),
    "too deep": lambda p: setattr(p.samples[0], "locations", [1] * 1001),
    "too many labels": lambda p: p.samples[0].labels.extend((f"n{i}", "x") for i in range(30)),
    "label twice": lambda p: p.samples[0].labels.append(("domain", "x")),
    "label's name": lambda p: p.samples[0].labels.append(("", "x")),
    "empty or too long": lambda p: p.samples[0].labels.append(("more", "x" * 2049)),
    "too many samples": lambda p: setattr(p, "samples", p.samples[:1] * (MAX_SAMPLES + 1)),
    "too big": lambda p: setattr(p, "size", MAX_BYTES + 1),
}


def test_each_rule_can_fail(make_session):
    session = make_session(*small_host())
    export(session)
    packed = session.path.with_suffix(".pb.gz").read_bytes()
    for message, spoil in FAULTS.items():
        profile = Profile(packed)
        spoil(profile)
        with pytest.raises(AssertionError, match=message):
            check(profile)
    # One more comment, which is string 16,383.
    with pytest.raises(AssertionError, match="outside the table"):
        assert_accepted(gzip.compress(gzip.decompress(packed) + b"\x68\xff\x7f"))
