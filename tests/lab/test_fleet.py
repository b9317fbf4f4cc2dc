# SPDX-License-Identifier: GPL-2.0-or-later
"""Recording without end, and for a scraper."""
import json
import math
import re

from checks import on_hosts
from scrapers import assert_accepted
from support import Session, assert_refused, run, xenoprof

fleet = on_hosts("fleet", full=["slow"])
rotation = on_hosts("rotation", full=["slow"])
scraped = on_hosts("scraped", full=["scraper"])
STRANGERS = {"disk/auto-20200101T000000Z.xenoprof", "disk/auto-notes.xenoprof"}


@fleet
def test_pprof_fetches_and_merges_two_hosts(evidence):
    profiles = [evidence.directory / f"{host}.pb.gz" for host in ("one", "two")]
    tags = run("go", "tool", "pprof", "-tags", *profiles).stdout
    assert {"one", "two", "Domain-0", "twin_a"} <= set(re.findall(r"\): (\S+)", tags))
    assert "in_twin_a" in run("go", "tool", "pprof", "-top", "-tagfocus=host=two", *profiles).stdout


@fleet
def test_fifty_clients_share_one_recording(evidence):
    bodies = [path.read_bytes() for path in evidence.directory.glob("client-*")]
    assert len(bodies) == 50 and len(set(bodies)) == 1
    assert assert_accepted(bodies[0]).totals("cpu").total() > 0
    assert (evidence.directory / "served").read_text().count("sampling from") == 3
    assert evidence.command("left").stdout == ""


@scraped
def test_another_user_gets_nothing_and_starts_nothing(evidence):
    for name in ("profile", "metrics"):
        assert evidence.command(name).stdout == "" and "403" in evidence.command(name).stderr
    assert evidence.command("nothing").stdout == "Recording: none\n"
    assert "sampling from" not in (evidence.directory / "served").read_text()
    assert_refused(evidence.command("control"), "root")


@scraped
def test_the_real_prometheus_scrapes_the_metrics(evidence):
    series = evidence.json("series")["data"]["result"]

    def values(name, **labels):
        return [float(each["value"][1]) for each in series
                if each["metric"].items() >= {"__name__": name, **labels}.items()]

    assert values("up") == [1]
    assert len(values("xenoprof_domain_cpu_seconds_total", domain='w"e\\b')) == 4
    assert values("xenoprof_domain_cpu_seconds_total", domain="Domain-0", mode="user")[0] > 0
    assert sum(values("xenoprof_samples_taken_total")) > 19 * 30
    assert set(values("xenoprof_samples_lost_total")) == {0}


@scraped
def test_a_week_at_the_defaults_fits_the_default_size(evidence):
    """A guest runs flat out for a third of it, and so short a session has more symbols for its time."""
    path, = (evidence.directory / "rotation").iterdir()
    report = Session(path.parent, path.stem).report()
    week = path.stat().st_size / report["seconds"] * 7 * 86400
    print(f"=> {path.stat().st_size} bytes, {report['samples']} samples: {week / 2**20:.0f} MiB a week")
    assert report["rate"] == 19 and report["busy_cpus"] > 1 / 3 and week < 0.75 * 2**30


@scraped
def test_the_metrics_agree_with_the_scheduler(evidence):
    def gain(read):
        return read("after") - read("before")

    def metric(pattern):
        line = re.compile(f"^{pattern}.* (.*)", re.M)
        return lambda name: sum(map(float, line.findall(evidence.command(name).stdout)))

    seconds = gain(metric("xenoprof_recorded_seconds_total"))
    ours = gain(metric('xenoprof_domain_cpu_seconds_total{domain="web"')) / seconds
    theirs = (gain(lambda name: float(evidence.command(f"{name}-xl").stdout.split()[-1]))
              / gain(lambda name: float((evidence.directory / f"{name}.time").read_text())))
    print(f"=> {ours:.3f} CPUs in the metrics, and {theirs:.3f} by xl")
    assert theirs > 0.9 and abs(ours - theirs) < 4 * math.sqrt(0.5 / (19 * seconds))


def looks(evidence, name):
    """Each time: the KiB used, the KiB free, and the files."""
    return [(int(used), int(free), set(files))
            for used, free, *files in map(str.split, (evidence.directory / name).read_text().splitlines())]


@rotation
def test_the_cap_holds_and_only_its_own_oldest_files_go(evidence):
    seen = looks(evidence, "roomy")
    strangers = (evidence.directory / "mine.xenoprof").stat().st_size // 1024 + 12
    ever = set.union(*(files for _, _, files in seen))
    assert max(used for used, _, _ in seen) - strangers <= 8 * 1024
    assert all(STRANGERS <= files for _, _, files in seen)
    assert ever - seen[-1][2] and max(ever - seen[-1][2]) < min(seen[-1][2] - STRANGERS)
    assert "warning" not in (evidence.directory / "roomy.err").read_text()
    assert_refused(evidence.command("second"), "another rotation")


@rotation
def test_a_disk_that_is_nearly_full_is_not_filled(evidence):
    seen = looks(evidence, "tight")
    assert min(free for _, free, _ in seen[len(seen) // 2:]) >= 1024
    assert all(STRANGERS | {"disk/ballast"} <= files for _, _, files in seen)
    assert seen[0][2] - seen[-1][2]


@rotation
def test_a_report_spans_the_sessions(evidence):
    kept = evidence.directory / "kept"
    names = [path.stem for path in kept.iterdir() if f"disk/{path.name}" not in STRANGERS]
    parts = [Session(kept, name).counts("symbol") for name in names]
    report = json.loads(xenoprof("report", "--session-dir", kept, "--since", "2021-01-01", "--by", "symbol",
                                 "--format", "json").stdout)
    domains = {name for part in names for name in Session(kept, part).domains()}
    assert len(parts) > 2 and sorted(entry["domain"] for entry in report["domains"]) == sorted(domains)
    assert {row["symbol"]: row["samples"] for row in report["rows"]} == {
        symbol: sum(part.get(symbol, 0) for part in parts) for symbol in set().union(*parts)}


@rotation
def test_it_goes_on_without_a_guest_that_was_named(evidence):
    aging = evidence.directory / "aging"
    last = Session(aging, max(path.stem for path in aging.iterdir())).report()
    assert last["complete"] and any("no domain brief" in warning for warning in last["warnings"])
    assert "Domain-0" in {entry["domain"] for entry in last["domains"]}
