# SPDX-License-Identifier: GPL-2.0-or-later
"""Every view of generated sessions, against what their made-up host did.

tests/unit/agreement.c has the same for top. A failure names its seed, which makes the same host again.
"""
import json
import math
import re
from collections import Counter, namedtuple

import pytest
from pytest import approx

from oprofile import op
from scrapers import assert_accepted
from stacks import read_folded
from support import run, xenoprof
from true_files import write_recordings
from true_host import ACTIVE, DOM0, IDLE, INSTRUCTIONS_PER_CYCLE, MS, PROCESSES, SECOND, Host, Sample
from true_window import NEVER, Window

QUICK_SEEDS, FULL_SEEDS = range(20), range(20, 160)

# Half of the last digit that each format prints.
PERCENT, CPUS, SECONDS, PAGE = 0.00501, 0.0000501, 0.00000051, 0.0000051

Filter = namedtuple("Filter", "options passes specification")
EVERYTHING = Filter([], lambda s: True, [])
FILTERS = [
    Filter([f"--domain={DOM0},{ACTIVE}"], lambda s: s.domain in (DOM0, ACTIVE), [f"domain:{DOM0},{ACTIVE}"]),
    Filter(["--exclude-symbol=[idle],vfs*"], lambda s: s.stack[-1][1] not in ("[idle]", "vfs_read"),
           ["--exclude-symbols=[idle],vfs*"]),
    Filter(["--mode=kernel"], lambda s: s.stack[-1][0] == "kernel", ["image:vmlinux"]),
    Filter(["--exclude-process=work*"], lambda s: PROCESSES.get(s.process) != "worker", None),
    Filter(["--in-stack=schedule"], lambda s: ("kernel", "schedule") in s.stack, None),
]


def leaf(sample):
    return sample.domain, sample.stack[-1][1]


def functions(sample):
    return tuple(name for _, name in sample.stack)


def is_unseen(sample):
    return sample.stack[-1][0] == "unseen"


def assert_close(got, wanted, bound):
    """For two Counters."""
    assert {key: got[key] for key in {*got, *wanted}} == \
        approx({key: wanted[key] for key in {*got, *wanted}}, abs=bound, rel=0)


class View:
    """One window and one filter, with the weights that every format must have."""

    def __init__(self, directory, window, chosen=EVERYTHING):
        self.directory, self.window, self.filter, self.host = directory, window, chosen, window.host
        self.all = window.samples + (self.find_unseen() if self.host.source == "poll" else [])
        self.selected = list(filter(chosen.passes, self.all))
        self.unit = math.gcd(*(sample.weight for sample in window.samples if sample.event == 0)) or 1
        self.report = self.json("report", "--by=domain,symbol", "--callgraph")
        self.cpus = Counter()
        for entry in self.report["domains"]:
            self.cpus[entry["domain"]] += entry["cpus"]

    def run(self, command, *options):
        return xenoprof(command, "--session-dir", self.directory / "sessions", *self.window.options(),
                        *self.filter.options, *options).stdout

    def json(self, command, *options):
        return json.loads(self.run(command, "--format=json", *options))

    def export(self, form):
        self.run("export", "--format", form, "-o", self.directory / form)
        return self.directory / form

    def find_unseen(self):
        """Its weight is an estimate. If that is near enough to the truth, all views must have the same."""
        window, host = self.window, self.host
        rows = json.loads(xenoprof("report", "--session-dir", self.directory / "sessions", *window.options(),
                                   "--by=domain", "--format=json").stdout)["rows"]
        path = self.directory / "unseen"
        xenoprof("export", "--session-dir", self.directory / "sessions", *window.options(), "--format=folded",
                 "--symbol=[unseen]", "-o", path)
        unit = math.gcd(*(sample.weight for sample in window.samples)) or 1
        weights = Counter({line.split(";")[0]: count * unit
                           for line, count in read_folded(path.read_text()).items()})
        for name, vcpus in host.vcpus.items():
            periods = vcpus * len(host.recordings) * host.resolution / SECOND
            assert weights[name] / SECOND == approx(
                window.unseen[name], abs=window.slack[name] + 2 * window.lost_seconds(name) + periods), name
        domids = {row["domain"]: row["domid"] for row in rows}
        return [Sample(None, name, domids[name], None, None, None, 0, weight, (("unseen", "[unseen]"),))
                for name, weight in weights.items()]

    def weights(self, key, event=0, samples=None):
        weights = Counter()
        for sample in self.selected if samples is None else samples:
            if sample.event == event:
                weights[key(sample)] += sample.weight
        return weights

    def shares(self, key, event=0, whole=None):
        total = sum(sample.weight for sample in whole or self.all if sample.event == event)
        return Counter({name: 100 * weight / total for name, weight in self.weights(key, event).items()})

    def counts(self, key):
        """For the formats that only count."""
        return Counter({name: round(weight / self.unit) for name, weight in self.weights(key).items()})


def sum_rows(rows, figure):
    """By domain and symbol. After a reboot a domain has more rows, and so more errors of rounding."""
    sums = Counter()
    for row in rows:
        sums[row["domain"], row["symbol"] or "[user]"] += figure(row)
    return sums


def check_report(view):
    report, boots = view.report, len(view.host.recordings)
    assert +sum_rows(report["rows"], lambda row: row["samples"]) == \
        Counter(leaf(sample) for sample in view.selected if not is_unseen(sample))
    assert_close(sum_rows(report["rows"], lambda row: row["percent"]), view.shares(leaf), boots * PERCENT)
    for event, name in enumerate(view.host.events):
        if view.host.events != ["cpu-clock"]:
            assert +sum_rows(report["rows"], lambda row: row["events"][name]["count"]) == \
                view.weights(leaf, event)

    totals = Counter()
    for (domain, names), share in view.shares(lambda s: (s.domain, functions(s))).items():
        totals.update({(domain, name): share for name in set(names)})
    assert_close(sum_rows(report["callgraph"], lambda node: node["total_percent"]), totals, boots * PERCENT)


def check_time(view):
    """The host's figures are the same under any filter."""
    report, window, host = view.report, view.window, view.host
    seconds, rounding = report["seconds"], len(host.recordings) * CPUS
    assert seconds == approx(window.seconds, abs=window.blur + SECONDS)
    assert report["samples"] == len(window.samples)
    assert report["taken"] == report["samples"] + report["lost"] + report["filtered"]
    for kind, least in window.least_missing.items():
        assert least.total() <= report[kind] <= window.most_missing[kind].total()

    for name, cpus in view.cpus.items():
        assert cpus * seconds == approx(window.work[name] + window.asleep[name],
                                        abs=window.slack[name] + rounding * seconds + SECONDS), name
        assert cpus <= host.vcpus.get(name, report["cpus"]) + rounding
    parts = [report[name] for name in ("busy_cpus", "idle_cpus", "unaccounted_cpus")]
    assert min(parts) >= 0 and sum(parts) <= report["cpus"] + 3 * CPUS
    assert sum(parts) * seconds == approx(window.host_seconds, abs=4 * window.blur + 4 * CPUS * seconds)
    # Of the idle domain's lost samples, it is not known which were work.
    slack = window.slack[IDLE] + window.lost_seconds(IDLE) * host.has_timer + CPUS * seconds + SECONDS
    assert report["busy_cpus"] * seconds == approx(window.work.total(), abs=slack)
    assert report["idle_cpus"] * seconds == approx(window.asleep.total(), abs=slack)

    if window.since and window.until != NEVER and not host.was_clock_set:
        gaps = sum(gap["until"] - gap["since"] for gap in report["gaps"])
        assert seconds + gaps == approx((window.until - window.since) / SECOND,
                                        abs=0.001 * len(report["gaps"]) + 0.1 * len(host.recordings))


def check_intervals(view, interval):
    host, rows = view.host, view.json("report", "--by=time,domain", f"--interval={interval / SECOND}")["rows"]
    times, samples = {row["time"] for row in rows}, 0
    for time in times:
        since = round(time * 1000) * MS
        part = Window(host, max(since, view.window.since), min(since + interval, view.window.until))
        own = [row for row in rows if row["time"] == time]
        seconds = own[0]["seconds"]
        assert seconds == approx(part.seconds, abs=part.blur + SECONDS)
        assert sum(row["cpus"] for row in own) * seconds <= \
            part.host_seconds + 4 * part.blur + len(own) * CPUS * seconds + 4 * SECONDS
        for name in INSTRUCTIONS_PER_CYCLE:
            named = [row for row in own if row["domain"] == name]
            cpus = sum(row["cpus"] for row in named)
            slack = part.slack[name] + (part.lost_seconds(IDLE) if name == IDLE and host.has_timer else 0)
            assert cpus * seconds == approx(part.work[name], abs=slack + 4 * CPUS * seconds + 4 * SECONDS)
            assert cpus <= host.vcpus.get(name, math.inf) + len(named) * CPUS
            assert sum(row["samples"] for row in named) == sum(s.domain == name for s in part.samples)
        samples += len(part.samples)
    assert samples == len(view.window.samples)


def check_folded(view):
    def line(sample):
        image = {"xen": "xen-syms", "kernel": "vmlinux", "user": "app"}.get(sample.stack[-1][0])
        image = sample.stack[-1][1] if sample.stack[-1][1][0] == "[" else image
        return ";".join([sample.domain, *[PROCESSES.get(sample.process)] * bool(sample.process),
                         *[image] * (not view.host.has_stacks), *functions(sample)])

    assert read_folded(view.run("export", "--format=folded", "--processes")) == view.counts(line)


def check_lane(page, domain, steps):
    """Steps are raw figures.  The page limits each range to the vCPUs, as the report does."""
    assert all(cpus >= 0 for layers in steps for cpus in layers)
    if not steps or not page["knowsCpus"]:
        return
    means = [sum(cpus * us for cpus, us in zip(layer, page["coveredUs"])) / sum(page["coveredUs"])
             for layer in zip(*steps)]
    if page["isFiltered"]:
        # Each step shares its own CPU time among its samples, so a part of them adds up only nearly.
        assert all(mean > 0 for mean, whole in zip(means, domain["layers"]) if whole > 0.01)
    else:
        assert min(sum(means), domain["vcpus"]) == approx(sum(domain["layers"]), abs=4 * (CPUS + PAGE))


def check_page(view):
    page = json.loads(re.search(r'id="data">(.*?)</script>', view.export("html").read_text())[1])
    names = [IDLE if name == "(Xen itself)" else name for name, _, _ in page["frames"]]
    paths, counts, nodes = [()], Counter(), page["nodes"]
    for back, frame, _, count in zip(*[iter(nodes)] * 4):
        is_shown = page["frames"][frame][1] not in ("image", "process")
        paths.append(paths[-back] + (names[frame],) * is_shown)
        counts[paths[-1]] += count
    assert +counts == view.counts(lambda s: (s.domain,) * (s.stack[-1][0] != "idle") + functions(s))
    weights = nodes[3::4]
    assert sum(weights) == approx(view.weights(lambda s: 0)[0] / view.unit, abs=len(weights) / 2)
    assert page["isFiltered"] == (view.filter is not EVERYTHING)
    for name in ("busy", "idle", "unaccounted"):
        assert page[name] == approx(view.report[f"{name}_cpus"], abs=CPUS + PAGE)

    cpus, series = Counter(), zip(*[(units / 10000 for units in page["series"])] * 9)
    for domain in page["domains"]:
        cpus[paths[domain["node"]][0], domain["domid"]] += domain["cpus"] or 0
        assert sum(domain["layers"]) <= (domain["cpus"] or 0) + 5 * PAGE
        check_lane(page, domain, [next(series)[:4] for _ in range(page["steps"])])
    assert not list(series)
    for entry in view.report["domains"]:
        key = entry["domain"], entry["domid"]
        if key in cpus or entry["domain"] != IDLE and view.filter is EVERYTHING:
            assert cpus[key] == approx(entry["cpus"], abs=CPUS + PAGE)


def check_pprof(view):
    profile, host = assert_accepted(view.export("pprof").read_bytes()), view.host
    types = [name for name, _ in profile.types]

    def stacks(type_name):
        sums = Counter()
        for sample in profile.samples:
            sums[dict(sample.labels)["domain"], tuple(reversed(profile.frames(sample)))] += \
                sample.values[types.index(type_name)]
        return +sums

    assert stacks("samples") == Counter((s.domain, functions(s)) for s in view.selected if not is_unseen(s))
    if host.events != ["cpu-clock"]:
        assert profile.default_type == host.events[0]
    elif len({sample.weight for sample in view.all}) == 1:
        assert profile.default_type == "samples"
    else:
        assert profile.default_type == "cpu"
    for event, name in enumerate(host.events):
        if name != "cpu-clock":
            assert stacks(name) == view.weights(lambda s: (s.domain, functions(s)), event)

    # A domain's sampled time is shared among its samples by their weights.
    seconds, wanted = view.report["seconds"], Counter()
    work = [sample for sample in view.all if sample.stack[-1][0] != "idle"]
    seen = view.weights(lambda s: s.domid, samples=[sample for sample in work if not is_unseen(sample)])
    chosen = view.weights(lambda s: s.domid, samples=filter(view.filter.passes, work))
    got = profile.totals("cpu", "domain")
    for entry in view.report["domains"]:
        sampled = sum(entry[f"{mode}_cpus"] or 0 for mode in ("xen", "kernel", "user"))
        if entry["domain"] != IDLE:
            assert sampled + entry["unsampled_cpus"] == approx(entry["cpus"], abs=5 * CPUS)
        if seen[entry["domid"]]:
            wanted[entry["domain"]] += sampled * seconds * chosen[entry["domid"]] / seen[entry["domid"]]
    for name in INSTRUCTIONS_PER_CYCLE:
        unseen = sum(sample.weight for sample in view.selected if is_unseen(sample) and sample.domain == name)
        rounding = 3 * CPUS * seconds * len(host.recordings) * (1 + unseen / max(seen[0], 1)) + SECONDS
        assert got[name] / SECOND == approx(wanted[name] or unseen / SECOND, abs=rounding), name
        assert got[name] / SECOND <= view.window.work[name] + view.window.slack[name] + rounding + \
            view.window.lost_seconds(name)


def check_perf(view):
    text = run("perf", "script", "-i", view.export("perf"), "-G", "-F", "comm,period,event,ip,sym",
               env={"PATH": "/usr/bin:/bin", "HOME": view.directory}).stdout
    weights = {name: Counter() for name in view.host.events}
    for comm, period, event, _, symbol in map(str.split, text.splitlines()):
        weights[event[:-1]][comm.split("/")[0], symbol.replace("[unknown]", "[user]")] += int(period)
    assert list(weights.values()) == [view.weights(leaf, event) for event in range(len(weights))]


def oprofile_names(sample):
    """Without the id of a guest, which a reboot changes."""
    mode, symbol = sample.stack[-1]
    if sample.domain in (DOM0, IDLE) and mode != "unseen":
        app = {"xen": "xen-syms", "kernel": "vmlinux", "user": "domain0-apps", "idle": "xen-idle"}[mode]
    else:
        app = f"domain{sample.domid % 10}-{mode.replace('user', 'apps')}"
    return app, symbol.replace("[user]", "(no symbols)")


def check_opreport(view):
    """Its percentages are of what was chosen."""
    words, events = view.filter.specification, range(len(view.host.events))
    text = op("opreport", "--session-dir", view.directory / "sessions", "-l", *view.window.options(), *words,
              home=view.directory).stdout
    titles, rows = text.split("symbol name\n")
    samples, shares = [Counter() for _ in events], [Counter() for _ in events]
    for line in rows.splitlines():
        *fields, symbol = line.replace("(no symbols)", "-").split()
        # It leaves out a column that is the same in all rows.
        app = fields[-1] if "app name" in titles else oprofile_names(view.selected[0])[0]
        key = re.sub(r"^domain\d*(\d)", r"domain\1", app), symbol.replace("-", "(no symbols)")
        for event in events:
            samples[event][key] += int(fields[2 * event])
            shares[event][key] += float(fields[2 * event + 1])
    for event in events:
        assert +samples[event] == Counter(oprofile_names(sample) for sample in view.selected
                                          if sample.event == event and not is_unseen(sample))
        assert_close(shares[event], view.shares(oprofile_names, event, view.selected),
                     0.0000501 * len(view.host.recordings))


def check_diff(old, new):
    host = old.host
    diff = json.loads(xenoprof("diff", "--session-dir", old.directory / "sessions", "--by=domain,symbol",
                               "--format=json", *old.window.options("--old-"),
                               *new.window.options("--new-")).stdout)
    misses = any(report["lost"] or report["filtered"] or
                 (report["unaccounted_cpus"] or 0) > 0.02 * report["cpus"]
                 for report in (old.report, new.report))
    assert diff["basis"] == ("share" if host.has_timer and not misses else "cpus")
    for side, view in (("old", old), ("new", new)):
        assert_close(sum_rows(diff["rows"], lambda row: row[f"{side}_percent"]), view.shares(leaf), PERCENT)
        for name in host.vcpus if diff["basis"] == "cpus" else []:
            cpus = sum(row[f"{side}_cpus"] for row in diff["rows"] if row["domain"] == name)
            # What a domain did in a boot for which it has no sample is in no row.
            weighed = view.weights(lambda s: s.domid)
            wanted = [entry["cpus"] for entry in view.report["domains"]
                      if entry["domain"] == name and weighed[entry["domid"]]]
            assert cpus == approx(sum(wanted), abs=len(wanted) * CPUS), name
    for row in diff["rows"]:
        change = row["new_percent"] - row["old_percent"] if diff["basis"] == "share" else \
            100 * (row["new_cpus"] - row["old_cpus"]) / max(old.report["cpus"], new.report["cpus"])
        assert row["change"] == approx(change, abs=3 * PERCENT)


def check_sums(whole, parts):
    """They are exact, unless a window has a period too many for its CPUs, once for each CPU and edge.

    With a timer any cut can do that. Otherwise it takes two edges in one span.
    """
    host, middle, seconds = whole.host, parts[1].window, whole.report["seconds"]
    is_in_one_span = any(span.since < middle.since and middle.until < span.until
                         for recording in host.recordings for span in recording.spans)
    periods = 2 * whole.report["cpus"]
    assert sum(part.report["samples"] for part in parts) == whole.report["samples"]
    for name in ("lost", "filtered"):
        assert 0 <= sum(part.report[name] for part in parts) - whole.report[name] <= periods * is_in_one_span
    assert sum(part.report["seconds"] for part in parts) == approx(seconds, abs=4 * SECONDS)

    cut_off = (host.has_timer or is_in_one_span) * periods * host.resolution / SECOND
    rounding = 2 * len(host.recordings) * CPUS * seconds
    for name, cpus in whole.cpus.items():
        assert sum(part.cpus[name] * part.report["seconds"] for part in parts) == \
            approx(cpus * seconds, abs=cut_off + rounding), name


def choose_edges(host):
    """Three windows, each with something for every filter. An edge is at a flush, or inside a span."""
    spans = [span for recording in host.recordings for span in recording.spans]
    while True:
        span = host.random.choice(spans)
        other = host.random.choice([span, host.random.choice(spans)])
        cuts = [host.random.choice([other.until, host.random.randrange(other.since, other.until, MS)]),
                host.random.randrange(span.since, span.until, MS)]
        edges = [0, *sorted(cuts), NEVER]
        windows = [Window(host, since, until) for since, until in zip(edges, edges[1:])]
        if all(len({sample.domain for sample in window.samples if sample.stack[-1] == ("kernel", "schedule")
                    and sample.event == 0} & {DOM0, ACTIVE}) for window in windows):
            return windows


@pytest.mark.parametrize("seed", [*QUICK_SEEDS, *(pytest.param(seed, marks=pytest.mark.full)
                                                  for seed in FULL_SEEDS)])
def test_every_view_tells_what_the_host_did(seed, tmp_path):
    host = Host(seed)
    write_recordings(host, tmp_path / "sessions")
    whole, parts = View(tmp_path, Window(host)), [View(tmp_path, window) for window in choose_edges(host)]
    plain = host.random.choice([whole, *parts])
    filtered = View(tmp_path, host.random.choice([whole, *parts]).window, host.random.choice(FILTERS))

    for view in (whole, *parts, filtered):
        check_report(view)
        check_time(view)
    check_sums(whole, parts)
    check_intervals(plain, host.random.choice([200, 700, 2000]) * MS)
    check_diff(*host.random.sample(parts, 2))
    for view in (plain, filtered):
        check_folded(view)
        check_page(view)
        check_pprof(view)
        check_perf(view)
        if view.filter.specification is not None:
            check_opreport(view)
