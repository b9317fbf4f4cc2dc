# SPDX-License-Identifier: GPL-2.0-or-later
"""Exports, as the programs that they are for read them."""
import re
import resource
import stat
from collections import Counter
from xml.etree import ElementTree

import pytest

from fixtures import TEXT, XEN_TEXT, domain, samples
from stacks import HOSTILE, escaped, folded, hostile_host, kernel, random_host, small_host, stack, totals, xen
from support import XENOPROF, assert_refused, run

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
FORMATS = ["folded", "pprof", "perf", "html"]


@pytest.fixture
def host(make_session):
    return make_session(*small_host())


def export(session, form, *options):
    path = session.path.parent.parent / f"out.{form}"
    session.run("export", "--format", form, "-o", path, *options)
    return path


def pprof(path, *options):
    return run("go", "tool", "pprof", *options, path).stdout


def pprof_totals(path, *options):
    text = pprof(path, "-top", "-nodefraction=0", "-nodecount=0", *options)
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (.*)$", text, re.M)
    return (+Counter({name: int(own) for own, _, name in rows}),
            Counter({name: int(total) for _, total, name in rows}))


def pprof_labels(path):
    labels = {}
    for line in pprof(path, "-tags").splitlines():
        if title := re.match(r" *(\w+): Total", line):
            values = labels[title[1]] = {}
        elif entry := re.match(r" *([\d.]+) *\( *[\d.]+%\): (.*)", line):
            values[entry[2]] = float(entry[1])
    return labels


def perf(command, path, *options):
    """With no settings but its own, and nothing to complain of."""
    result = run("perf", command, "-i", path, *options, env={"PATH": "/usr/bin:/bin", "HOME": path.parent})
    assert result.stderr == ""
    return result.stdout


def perf_counts(path, key, *options):
    text = perf("report", path, "--stdio", "--no-children", "-g", "none", "-F", f"sample,{key}", *options)
    counts = Counter()
    for count, name in re.findall(r"^ +(\d+)  (?:\[\.\] )?(.*?) *$", text, re.M):
        counts[name] += int(count)
    return counts


def perf_stacks(path):
    stacks = Counter()
    for block in perf("script", path, "-F", "comm,ip,sym").strip().split("\n\n"):
        comm, *frames = block.split("\n")
        stacks[(comm.strip(), *(frame.split(None, 1)[1] for frame in reversed(frames)))] += 1
    return stacks


def flame_widths(path):
    svg = ElementTree.fromstring(run("perl", FLAMEGRAPH, "--minwidth=0", path).stdout.encode())
    widths = Counter()
    for title in svg.findall(".//{*}title"):
        name, count = re.fullmatch(r"(.*) \(([\d,]+) samples, .*\)", title.text).groups()
        widths[name] += int(count.replace(",", ""))
    return widths


def test_more_stacks_than_are_in_flight_between_the_cores_are_all_folded(make_session):
    lines, expected = random_host(10000)
    assert folded(make_session(*lines)) == {";".join(names): count for names, count in expected.items()}


def test_three_programs_agree_with_us_on_two_kernels_at_one_address(make_session):
    lines, expected = random_host(3000)
    session = make_session(*lines)
    own, total = totals(expected)
    assert session.counts("symbol") == own
    assert pprof_totals(export(session, "pprof")) == (own, total)

    data = export(session, "perf")
    assert perf_counts(data, "sym") == own
    assert set(perf_counts(data, "dso")) == {"xen-syms", "vmlinux", "vmlinux~2", "app", "app~2"}
    assert perf_stacks(data) == {(f"{name}/app", *rest): count for (name, *rest), count in expected.items()}

    # A recursive function has a box at each depth.
    widths = Counter(name for names in expected.elements() for name in ("all", *names))
    assert flame_widths(export(session, "folded")) == widths


def test_pprof_has_labels_mappings_and_time(host):
    path = export(host, "pprof")
    assert pprof_labels(path) == {
        "domain": {"web": 115, "db": 85, "idle": 800}, "vcpu": {"0": 170, "1": 30}, "host": {"rack7": 1000},
        "mode": {"xen": 40, "kernel": 140, "user": 20, "idle": 800}, "process": {"server": 95, "worker": 20}}
    raw = pprof(path, "-raw")
    for image, build_id in (("xen-syms", "aa"), ("vmlinux-a", "bb"), ("vmlinux-b", "cc")):
        assert f" {image} {build_id * 20} [FN]" in raw
    assert pprof_totals(path, "-sample_index=cpu", "-unit=ms")[0]["memcpy"] == 400


def test_perf_needs_no_options_and_has_real_addresses(host):
    path = export(host, "perf")
    report = perf("report", path)
    assert "Total Lost Samples: 3" in report
    assert re.search(r"4\.00% +web/server +xen-syms +\[\.\] memcpy", report)
    assert re.search(rf"{XEN_TEXT + 0xc8:x} memcpy\+0x8 ", perf("script", path, "-F", "+ip", "-G"))
    assert perf_counts(path, "comm") == {"web/server": 95, "web/worker": 20, "db": 85, "idle": 800}
    assert perf_counts(path, "sym") == host.counts("symbol")


@pytest.mark.parametrize("options", [["--exclude-symbol=memcpy,[idle]"], ["--process=server", "--depth=2"],
                                     ["--domain=web", "--mode=kernel"], ["--pid=8"]])
def test_filters_apply_to_every_export(host, options):
    expected = totals({tuple(line.split(";")): count for line, count in folded(host, *options).items()})
    assert expected[0] == host.counts("symbol", *options)
    assert pprof_totals(export(host, "pprof", *options)) == expected
    own, total = totals(perf_stacks(export(host, "perf", *options)))
    assert own == expected[0] and total.total() == expected[1].total()


def test_perf_keeps_apart_what_shares_an_address(make_session):
    """Twelve modules follow each other at one address, which Xen has too, and at last nothing is there."""
    hypervisor = xen("in_xen")
    modules = [kernel(f"poll_{i}", start=XEN_TEXT) for i in range(12)]
    lines = [module.image(f"m{i}", 1, module=True, from_ns=10 * i, until_ns=10 * i + 10)
             for i, module in enumerate(modules)]
    for time_ns in [*range(5, 130, 10)] * 2:
        lines += stack(1, 1, modules[0]["poll_0"], hypervisor["in_xen"], time_ns=time_ns)
    lines += stack(1, 1, {"mode": "user", "ip": hex(2**64 - 128)}, hypervisor["in_xen"])
    session = make_session(domain(1, "web"), hypervisor.image("xen-syms"), lines)
    assert perf_stacks(export(session, "perf")) == \
        {("web", "[unknown]", "in_xen"): 3, **{("web", f"poll_{i}", "in_xen"): 2 for i in range(12)}}


def test_perf_gets_the_samples_in_order_of_time(make_session):
    times = [*range(1000, 21000), *range(10000, 30000)]
    path = export(make_session([samples(1, 1, time_ns=time_ns)[0] for time_ns in times]), "perf")
    lines = perf("script", path, "-F", "time", "--ns").splitlines()
    assert [round(float(line.strip(" :")) * 1e9) for line in lines] == sorted(times)
    assert int(re.search(r"FINISHED_ROUND events: +(\d+)", perf("report", path, "--stats"))[1]) > 3


def test_perf_knows_the_cpus(make_session):
    """CPUs 1 to 4 are offline."""
    session = make_session({"type": "session", "cpus": 2}, samples(300, 1, cpu=0), samples(2, 2, cpu=5),
                           {"type": "lost", "domid": 1, "count": 4})
    path = export(session, "perf")
    assert {int(cpu): count for cpu, count in perf_counts(path, "cpu").items()} == {0: 300, 5: 2}
    assert Counter(re.findall(r"\[(\d+)\]", perf("script", path, "-F", "+cpu"))) == {"000": 300, "005": 2}
    assert perf_counts(path, "comm", "--cpu", "5").total() == 2
    header = perf("report", path, "--header", "--stdio")
    assert "nrcpus online : 2\n" in header and "nrcpus avail : 6\n" in header
    assert "Total Lost Samples: 4" in header


@pytest.mark.parametrize("known", [0, 2])
def test_perf_gets_no_cpu_that_is_not_known(make_session, tmp_path, known):
    session = make_session({"type": "session", "cpus": 4}, samples(300, 1, period=7),
                           samples(known, 2, cpu=1, period=7), {"type": "lost", "domid": 1, "count": 4})
    path = tmp_path / "perf.data"
    warnings = session.run("export", "--format=perf", "-o", path).stderr
    assert ("the CPU of 300 samples is unknown" in warnings) == bool(known)
    assert "CPU" not in re.search(r"sample_type: (\S+)", perf("evlist", path, "-v"))[1]
    assert perf("script", path, "-F", "period").split() == ["7"] * (300 + known)
    assert not re.search(r"\[-?\d+\]", perf("script", path))
    header = perf("report", path, "--header", "--stdio")
    assert "nrcpus online : 4\n" in header and "Total Lost Samples: 4" in header
    if known:
        assert perf_counts(export(session, "perf", "--domain=2"), "cpu") == {"001": known}


def test_several_events_without_stacks(make_session):
    code = kernel("a", "b")
    session = make_session(code.image("vmlinux", 1), samples(3, 1, TEXT, event="cycles", period=100),
                           samples(2, 1, TEXT + 0x40, event="misses", period=7))
    path = export(session, "pprof")
    assert pprof_totals(path, "-sample_index=samples")[0] == {"a": 3, "b": 2}
    assert pprof_totals(path)[0] == {"a": 300}
    assert pprof_totals(path, "-sample_index=misses")[0] == {"b": 14}
    lines = perf("script", export(session, "perf"), "-F", "event,period,ip,sym").splitlines()
    assert Counter(" ".join(line.split()) for line in lines) == \
        {f"100 cycles: {TEXT:x} a": 3, f"7 misses: {TEXT + 0x40:x} b": 2}


def test_names_stay_text(make_session, tmp_path):
    session = make_session(*hostile_host())
    counts = {escaped(name): count for count, name in enumerate(HOSTILE, 1)}
    path = export(session, "pprof")
    assert pprof_totals(path)[0] == pprof_labels(path)["domain"] == pprof_labels(path)["process"] == counts
    assert perf_stacks(export(session, "perf")) == {(f"{w}/{w}", "main", w): n for w, n in counts.items()}
    assert {len(file.relative_to(tmp_path).parts) for file in tmp_path.rglob("*up")} == {3}
    assert sorted(flame_widths(export(session, "folded")).values()) == \
        [2 * count for count in counts.values()] + [sum(counts.values())] * 2


@pytest.mark.parametrize("form", FORMATS)
def test_a_file_is_private_and_whole_or_not_there(make_session, tmp_path, form):
    session = make_session(*random_host(1000)[0])
    path = tmp_path / f"out.{form}"
    path.write_text("earlier")
    before = set(tmp_path.rglob("*"))

    result = session.run("export", "--format", form, "-o", path, check=False,
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert_refused(result, path, "ulimit")
    assert path.read_text() == "earlier" and set(tmp_path.rglob("*")) == before

    export(session, form)
    assert path.stat().st_size > 4096
    made = set(tmp_path.rglob("*")) - before | {path}
    assert not any(stat.S_IMODE(file.stat().st_mode) & 0o77 for file in made)


@pytest.mark.parametrize("form", FORMATS)
def test_an_empty_session_can_be_exported(make_session, form):
    assert export(make_session({"type": "session"}), form).exists()


def test_links_and_pipes_are_written_through(host, tmp_path):
    text = host.run("export", "--format=folded", "-o", "-").stdout
    assert host.run("export", "--format=folded", "-o", "/proc/self/fd/1").stdout == text
    (tmp_path / "target").touch()
    (tmp_path / "out.folded").symlink_to("target")
    assert export(host, "folded").is_symlink() and (tmp_path / "target").read_text() == text


def test_wrong_calls(host, tmp_path):
    for options, status, word in [
            ([], 2, "--format"), (["--format=svg"], 2, "pprof"), (["--format=html"], 2, "-o"),
            (["--format=perf", "-o", "-"], 2, "regular file"),
            (["--format=html", "-o", host.path], 2, "session"),
            (["--format=html", "-o", tmp_path], 1, "name a file"),
            (["--format=folded", "--domain=x"], 1, "web"),
            (["--format=html", "-o", tmp_path / "no/page"], 1, "check the path")]:
        assert_refused(host.run("export", *options, check=False), word, status=status)


def test_an_export_to_standard_output_by_name_adds_to_a_log(make_session, tmp_path):
    session, log = make_session(samples(1, 1)), tmp_path / "log"
    log.write_text("before\n")
    run("sh", "-c", f'"$@" >>{log}', "sh", XENOPROF, "export", *session.options, "--format", "folded",
        "-o", "/dev/stdout")
    assert log.read_text() == "before\n" + session.run("export", "--format", "folded").stdout
