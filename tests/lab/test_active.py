# SPDX-License-Identifier: GPL-2.0-or-later
"""Guests that take part, through the driver and the agent."""
import errno
import json
import re
import shutil

import pytest

from checks import assert_exact, assert_split, on_hosts
from support import TOP, assert_refused, lab_build, run

active = pytest.mark.scenario("active")
twins = pytest.mark.scenario("twins")
fickle = pytest.mark.scenario("fickle")
hindered = pytest.mark.scenario("hindered", host="slow")
SHARES = ["user_fifty", "user_thirty", "user_twenty"]
XEN = range(0xffff800000000000, 0xffff880000000000)


def pids(result):
    """What the twins printed: their programs' names, by pid."""
    return {int(pid): path.rsplit("/")[-1] for pid, path in map(str.split, result.stdout.splitlines())
            if "twin" in path}


@active
@pytest.mark.parametrize("guest", ["web", "db"])
def test_process_program_and_function_are_named(evidence, guest):
    session = evidence.session("shares")
    counts = session.counts("process,image,symbol", "--domain", guest, "--mode", "user")
    assert_split(counts, [("shares", "shares", "user_fifty"), ("shares", "libshares.so", "user_thirty"),
                          ("shares", "shares", "user_twenty")])
    assert_exact(session.report())
    assert session.domains()[guest]["active"]


@active
def test_a_guest_that_is_not_invited_stays_one_row(evidence):
    session = evidence.session("shares")
    assert list(session.counts("process,image,symbol", "--domain", "cache", "--mode", "user")) == [
        (None, "[user]", None)]
    assert not session.domains()["cache"]["active"]


@twins
def test_programs_at_one_address_are_never_confused(evidence):
    samples = evidence.session("twins").lines("sample")
    domids = {name: entry["domid"] for name, entry in evidence.session("twins").domains().items()}
    addresses = []
    for guest in ("web", "db"):
        for pid, name in pids(evidence.command(guest)).items():
            own = [s for s in samples if (s["domid"], s.get("pid")) == (domids[guest], pid) and
                   s.get("symbol", "").startswith("in_twin")]
            assert len(own) > 20
            assert {(s["process"], s["image"], s["symbol"]) for s in own} == {(name, name, f"in_{name}")}
            addresses.append({s["ip"] for s in own})
    passive = [s for s in samples if s["domid"] == domids["cache"] and s["mode"] == "user"]
    assert len(addresses) == 3 and set.intersection(*addresses, {s["ip"] for s in passive})
    assert not any("symbol" in s for s in passive)


@twins
def test_generated_code_is_named_from_its_map(evidence):
    counts = evidence.session("twins").counts("image,symbol", "--process", "jit", "--mode", "user")
    image, symbol = next(iter(counts))
    assert re.fullmatch(r"perf-\d+\.map", image) and symbol == "LazyCompile:*hot <script>.js:1"


@twins
def test_the_agent_sends_the_kernel_where_memory_is_not_read(evidence):
    symbols = evidence.session("churn").domains()["web"]["symbols"]
    assert symbols["found_by"] == "the guest's agent" and symbols["resolved_percent"] > 95


@twins
@pytest.mark.parametrize("option", ["--sysroot", "--symbol-path"])
def test_a_stripped_program_is_named_from_a_copy_in_dom0(evidence, option, tmp_path):
    def hottest(*options):
        return next(iter(evidence.session("twins").counts("image,symbol", "--process", "gone",
                                                          "--mode", "user", *options)))

    (tmp_path / "tmp").mkdir()
    shutil.copy(TOP / "build/tests/programs/twin_a", tmp_path / "tmp/gone")
    place = f"db={tmp_path}" if option == "--sysroot" else tmp_path
    assert hottest(option, place) == hottest()
    assert hottest()[0] == "gone" and re.fullmatch(r"gone\+0x\w+", hottest()[1])
    shutil.copy(TOP / "build/tests/programs/twin_b", tmp_path / "tmp/gone")
    assert hottest(option, place) == ("gone", "in_twin_b")


@twins
def test_processes_that_live_50_ms_get_the_right_program(evidence):
    session, lives = evidence.session("churn"), pids(evidence.command("churn"))
    counts = session.counts("pid,image", "--domain", "web", "--mode", "user",
                            "--pid", ",".join(map(str, lives)))
    right = sum(count for (pid, image), count in counts.items()
                if image in (lives[pid], "libc.so.6", "ld-linux-x86-64.so.2", "[vdso]"))
    print(f"=> {right} of {sum(counts.values())} samples in {len(lives)} short processes")
    assert len(lives) == 30 and right > 500 and right >= 0.95 * sum(counts.values())
    assert not any(image.startswith("twin") and image != lives[pid] for pid, image in counts)


@twins
def test_dom0s_own_processes_are_named_unasked(evidence):
    pid, = pids(evidence.command("own"))
    counts = evidence.session("churn").counts("process,symbol", "--domain", "0", "--pid", pid,
                                              "--mode", "user")
    assert next(iter(counts)) == ("twin_a", "in_twin_a")
    assert evidence.session("churn").counts("process", "--domain", "0")["xenoprof"] > 0


@twins
def test_a_guests_own_view(evidence):
    assert_refused(evidence.command("uninvited"), "not invited", "--active")
    assert evidence.command("record").returncode == 0
    report = json.loads(evidence.command("report").stdout)
    assert len(report["domains"]) == 1 and report["lost"] == 0
    assert sum(row["samples"] for row in report["rows"]
               if (row["process"], row["symbol"]) == ("twin_b", "in_twin_b")) > 50
    assert {(row["symbol"], row["address"]) for row in report["rows"] if row["mode"] == "xen"} == {
        ("[hypervisor]", "0x0")}
    assert report["domains"][0]["symbols"]["resolved_percent"] > 95


@twins
def test_all_that_a_guest_can_read_is_its_own(evidence):
    mappable, *lines = evidence.command("read").stdout.splitlines()
    session = evidence.session("churn")
    domid = session.domains()["web"]["domid"]
    own = {(s["vcpu"], s["time_ns"]): s for s in session.lines("sample") if s["domid"] == domid}
    assert mappable == "mappable 0" and len(lines) > 300
    read = [[int(word) for word in line.split()] for line in lines]

    # The guest's times are on Xen's clock, and the session's count from its start.
    offset, = (read[0][1] - time for _, time in own
               if all((words[0], words[1] - read[0][1] + time) in own for words in read[:20]))
    modes = set()
    for words in read:
        sample = own[words[0], words[1] - offset]
        assert not any(word in XEN for word in words)
        assert words[2] == (0 if sample["mode"] == "xen" else int(sample["ip"], 16))
        modes.add(sample["mode"])
    assert modes == {"xen", "kernel", "user"}


@fickle
def test_guests_that_do_not_answer_are_named_with_the_cause(evidence):
    said = evidence.command("silent")
    assert said.returncode == 0
    assert re.search("web does not answer.*no driver", said.stderr)
    assert re.search("db does not answer.*no agent", said.stderr)
    warnings = "\n".join(evidence.session("fickle").report()["warnings"])
    assert "db does not answer" in warnings and "web does not answer" not in warnings


@fickle
def test_an_agent_may_start_late_die_and_come_back(evidence):
    session = evidence.session("fickle")
    counts = session.counts("process,symbol", "--domain", "web", "--mode", "user")
    assert min(counts["twin_a", "in_twin_a"], counts["shares", "user_fifty"], counts[None, None]) > 50
    assert ("twin_b", "in_twin_b") not in counts
    assert_exact(session.report())
    assert_refused(evidence.command("second"), "running here already")


@fickle
def test_a_guest_that_floods_and_scribbles_harms_only_itself(evidence):
    sent, refused = map(int, evidence.command("flood").stdout.split())
    overwritten, shares = map(int, evidence.command("scribbler").stdout.split())
    assert sent > 10 and refused > 0 and shares > 10 and overwritten == 0
    results = evidence.command("control").stdout.strip().split(",")
    assert [op for op, result in enumerate(results) if result != str(-errno.EPERM)] == [0, 8, 11, 14]

    session = evidence.session("rogue")
    report = session.report()
    assert_exact(report)
    assert any(re.match("web .*passively from there on", warning) for warning in report["warnings"])
    assert session.domains()["db"]["lost"] == 0
    assert next(iter(session.counts("symbol", "--domain", "db"))) == "in_twin_a"
    assert "pages 0" in evidence.command("pages").stdout


@hindered
def test_dom0_says_why_it_cannot_follow_its_processes(evidence):
    said, session = evidence.command("denied"), evidence.session("denied")
    report = session.report()
    assert said.returncode == 0
    for text in (said.stderr, "\n".join(report["warnings"])):
        assert re.search("Domain-0 is profiled passively.*not permitted.*perf events", text)
        assert "xenoprof agent" not in text
    assert_exact(report)
    assert session.counts("mode", "--domain", "0")["user"] > 50


@hindered
@pytest.mark.parametrize("guest", ["pv", "pvh"])
def test_a_vcpu_that_goes_and_comes_back_unseen_is_followed(evidence, guest):
    pid, = pids(evidence.command(guest))
    counts = evidence.session(guest).counts("process,symbol", "--domain", guest, "--pid", pid,
                                            "--mode", "user")
    assert next(iter(counts)) == ("twin_a", "in_twin_a")


@on_hosts("wandering", full=["slow"])
def test_saving_rebooting_and_destroying_lose_nothing(evidence):
    session = evidence.session("life")
    assert_exact(session.report())
    rows = session.report("--domain", "nomad", "--by", "domain,symbol", "--mode", "user")["rows"]
    lives = {name: sorted(row["domid"] for row in rows if row["symbol"] == name)
             for name in ("in_twin_a", "in_twin_b", "user_fifty")}
    first = lives["in_twin_a"][0]
    assert lives == {"in_twin_a": [first, first + 1], "in_twin_b": [first + 1], "user_fifty": [first + 2]}
    assert "(null)" not in evidence.command("list").stdout
    assert "pages 0" in evidence.command("pages").stdout


@on_hosts("guest_perf", full=["slow"])
def test_the_guests_own_perf_agrees(evidence):
    theirs = {name: int(count) for count, name in
              re.findall(r"% +(\d+) +\[.\] (\S+)", evidence.command("perf").stdout)}
    ours = evidence.session("both").counts("symbol", "--domain", "web", "--process", "shares")
    for name in SHARES:
        shares = [100 * counts[name] / sum(counts[n] for n in SHARES) for counts in (ours, theirs)]
        print(f"=> {name}: ours {shares[0]:.1f}, perf's {shares[1]:.1f}")
        assert theirs[name] > 300 and abs(shares[0] - shares[1]) <= 5


@on_hosts("in_tree", full=["slow"])
@pytest.mark.parametrize("kernel", ["6.1", "6.12"])
def test_a_kernel_with_the_driver_built_in(evidence, kernel):
    assert evidence.command(f"modules{kernel}").stdout == "/dev/xen/xenoprof\n"
    counts = evidence.session(f"own{kernel}").counts("process,symbol", "--domain", f"own{kernel}")
    assert counts["twin_a", "in_twin_a"] > 200


@pytest.mark.full
@pytest.mark.parametrize("kernel", ["6.1", "6.12"])
def test_the_series_passes_checkpatch(kernel, tmp_path):
    run(TOP / "linux-patches/assemble", "series", tmp_path)
    # Whoever sends it upstream signs it, and names a maintainer.  ENOSYS is Xen's answer, not ours.
    result = run("perl", lab_build("kernel-in-tree", kernel) / "scripts/checkpatch.pl", "--no-tree",
                 "--no-signoff", "--ignore", "FILE_PATH_CHANGES,ENOSYS", *sorted(tmp_path.glob("*.patch")),
                 check=False)
    assert result.stdout.count("total: 0 errors, 0 warnings") == 2, result.stdout
