# SPDX-License-Identifier: GPL-2.0-or-later
"""What changed between two sessions, and what is only noise."""
import csv
import json
import math
import random
import re
from collections import Counter

import pytest

from fixtures import domain, map_text, samples, write
from stacks import HOSTILE, hostile_host, kernel
from support import Session, assert_refused, xenoprof


def host(counts, domid=1, name="web", image="vmlinux", start=0xffffffff81000000, **more):
    code = kernel(*counts, start=start)
    return [domain(domid, name), code.image(image, domid),
            *({"type": "sample", "domid": domid, **code[function], **more}
              for function, count in counts.items() for _ in range(count))]


def diff(old, new, *options):
    return json.loads(xenoprof("diff", old.path, new.path, "--format", "json", *options).stdout)


def marked(result):
    return {row["symbol"]: row["verdict"] for row in result["rows"] if row["significant"]}


def test_runs_of_one_workload_differ_by_noise_and_a_planted_shift_is_found(make_session):
    rng, count = random.Random(1), 3000
    shares = {"hot": 0.3, "warm": 0.2, **{f"f{i}": 0.5 / 200 for i in range(200)}}

    def draw(name, shares):
        return make_session(host(Counter(rng.choices(list(shares), list(shares.values()), k=count))),
                            name=name)

    runs = [draw(f"run{i}", shares) for i in range(4)]
    alike = [diff(old, new, "--alpha=0.05") for old, new in zip(runs, runs[1:])]
    assert [marked(result) for result in alike] == [{}] * 3
    assert any(row["p"] < 0.05 for result in alike for row in result["rows"]), "the correction was not needed"

    result = diff(runs[0], draw("shifted", {**shares, "hot": 0.2, "warm": 0.3}))
    assert marked(result) == {"hot": "less", "warm": "more"}
    for row in result["rows"][:2]:
        assert abs(abs(row["change"]) - 10) < 4 * 100 * math.sqrt((0.3 * 0.7 + 0.2 * 0.8) / count)


def test_the_chances_are_fishers_and_the_correction_is_holms(make_session):
    old, new = {"a": 0, "b": 40, "c": 7, "d": 153, "e": 1}, {"a": 25, "b": 30, "c": 0, "d": 245, "e": 2}
    rows = diff(make_session(host(old), name="old"), make_session(host(new)), "--alpha", "0.05")["rows"]
    n, m, least = sum(old.values()), sum(new.values()), 0
    for rank, row in enumerate(sorted(rows, key=lambda row: row["p"])):
        a, both = old[row["symbol"]], old[row["symbol"]] + new[row["symbol"]]
        chances = [math.comb(n, k) * math.comb(m, both - k) / math.comb(n + m, both) for k in range(both + 1)]
        expected = min(1, 2 * sum(chances[:a + 1]), 2 * sum(chances[a:]))
        least = max(least, min(1, expected * (5 - rank)))
        assert (row["p"], row["corrected_p"]) == pytest.approx((expected, least), rel=1e-6)
    assert [row["verdict"] for row in rows] == ["less", "new", "gone", "noise", "noise"]


def test_a_few_heavy_samples_are_weak_evidence(make_session):
    def record(name, heavy, period):
        return make_session(host({"rare": 0, "usual": 2000}, period=100),
                            samples(heavy, 1, 0xffffffff81000008, period=period), name=name)

    few = diff(record("old", 1, 20000), record("new", 4, 20000))
    many = diff(record("old", 200, 100), record("new", 800, 100))
    assert {row["change"] for row in few["rows"]} == {row["change"] for row in many["rows"]} == \
        {19.48, -19.48}
    assert (few["significant"], many["significant"]) == (0, 2)


def test_rows_match_by_name_across_boots_and_kernels(make_session):
    old = make_session(host({"a": 300, "b": 100}), host({"a": 400}, 2, "db"), name="old")
    new = make_session(host({"b": 200, "a": 600}, 2, "web", "vmlinux-6.12", 0xffffffff9a000000),
                       host({"a": 800}, 1, "db"))
    assert {(row["domain"], row["image"], row["symbol"], row["old_samples"], row["new_samples"],
             row["change"])
            for row in diff(old, new)["rows"]} == \
        {("web", "[kernel]", "a", 300, 600, 0), ("web", "[kernel]", "b", 100, 200, 0),
         ("db", "[kernel]", "a", 400, 800, 0)}


@pytest.fixture
def pair(make_session):
    """web does the same in both, but in the second it has a neighbour."""
    return (make_session(host({"a": 300, "b": 100}), name="old"),
            make_session(host({"a": 300, "b": 100}), host({"c": 400}, 2, "db")))


def test_filters(pair, tmp_path):
    assert marked(diff(*pair, "--domain", "web")) == {"a": "less", "b": "less"}
    assert marked(diff(*pair, "--domain", "web", "--relative")) == {}
    assert marked(diff(*pair, "--domain", "db")) == {"c": "new"}
    assert list(marked(diff(*pair, "--exclude-symbol", "a,c"))) == ["b"]
    assert [row["change"] for row in diff(*pair, "--by", "mode")["rows"]] == [0]
    assert marked(diff(*pair, "--domain=db", f"--vmlinux=db={write(tmp_path / 'map', map_text())}")) == \
        {"_stext": "new"}

    # What is hidden was still compared.
    whole, part = diff(*pair), diff(*pair, "--threshold", "20", "--limit", "1")
    assert part["rows"] == whole["rows"][:1] and part["compared"] == 3


def test_text_and_csv(pair):
    text = pair[1].run("diff", "old").stdout
    assert "3 of 3 rows" in text and \
        re.search(r"^75.00% +37.50% +-37.50 +less +300 +300 +web .* a$", text, re.M)
    assert re.search(r"\+0.00 +noise", pair[1].run("diff", "current").stdout)
    assert "Verdict" not in pair[1].run("diff", "current", "--significant").stdout
    rows = csv.DictReader(pair[1].run("diff", "old", "current", "--format", "csv").stdout.splitlines())
    assert [(row["symbol"], float(row["change"]), row["significant"]) for row in rows] == \
        [("c", 50, "true"), ("a", -37.5, "true"), ("b", -12.5, "true")]


def test_directories_stand_for_their_current_sessions(tmp_path):
    for name, count in (("one", 1), ("two", 2)):
        Session(tmp_path / name).run("import", "-", input="\n".join(map(json.dumps, samples(count, 1))))
    result = json.loads(xenoprof("diff", "one/", "two", "--format=json", cwd=tmp_path).stdout)
    assert (result["old"]["samples"], result["new"]["samples"]) == (1, 2)


def test_like_is_compared_with_like(make_session):
    old = make_session(host({"a": 200}, event="misses"), samples(5, 1, event="cycles"), name="old")
    new = make_session({"type": "session", "source": "timer"}, samples(7, 1, event="cycles"))
    result = diff(old, new, "--by=mode")
    assert [(row["old_samples"], row["new_samples"]) for row in result["rows"]] == [(5, 7)]
    assert any("sources differ" in text for text in result["warnings"])
    assert any("share no event" in text for text in diff(old, make_session(samples(1, 1)))["warnings"])


def test_names_are_mere_text(make_session):
    session = make_session(*hostile_host())
    for form in ("text", "csv"):
        result = session.run("diff", "current", "--format", form)
        assert not re.search("[\033\a\u202e]", result.stdout + result.stderr)
    assert {row["symbol"] for row in diff(session, session)["rows"]} == set(HOSTILE)


def test_what_cannot_be_compared_is_explained(pair, make_session):
    make_session(domain(1, "web"), name="empty")
    for words, hint, status in (([], "OLD", 2), (["lost"], "old", 1), (["empty"], "no sample", 1),
                                (["old", "--domain=cache"], "cache", 1), (["old", "--by=event"], "-e", 2),
                                (["old", "-e", "a,b"], "one event", 2), (["old", "--alpha=5"], "0.5", 2),
                                (["old", "--relative", "--domain=db"], "filters", 1)):
        assert_refused(pair[1].run("diff", *words, check=False), hint, status=status)
