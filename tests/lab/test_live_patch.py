# SPDX-License-Identifier: GPL-2.0-or-later
"""The profiler in Debian's own Xen."""
import collections
import functools
import json
import re

import pytest

from checks import assert_exact, assert_split, on_hosts
from support import assert_refused, lab_build, run

live = on_hosts("live", "live", full=["live-4.17"])
other_patch = on_hosts("other_patch", full=["live", "live-4.17"])
rounds = pytest.mark.scenario("rounds", host="live-rounds")

KERNELS_SPLIT = ["memchr", "strnlen", "memscan"]
OWN_SPLIT = ["split_fifty", "split_thirty", "split_twenty"]

# Where a guest comes into Xen, and where a CPU begins on an empty stack.
OUTERMOST = re.compile(
    r"lstar_enter|cstar_enter|entry_\w+|common_interrupt|handle_\w*exception\w*|\w+_fault|do_\w+_fault|"
    r"test_(all|guest)_events|process_(softirqs|trap|nmi)|restore_all_(guest|xen)|ret_from_intr|"
    r"iret_exit_to_guest|autogen_\w+|\[entry stubs\]|continue_pv_domain|svm_asm_do_resume|svm_stgi_label|"
    r"switch_to_kernel|device_not_available|svm_do_resume|idle_loop|context_switch|continue_running")

# Xen's page tables and its table of dom0's grant mappings grow, and never shrink.
PAGES_XEN_MAY_KEEP = 4


def assert_no_payload(result):
    assert result.returncode == 0 and "xenoprof" not in result.stdout


def in_xen(sample):
    """Its frames there, the innermost first."""
    return [frame for frame in (sample, *sample.get("stack", [])) if frame["mode"] == "xen"]


@functools.cache
def calls_in_xen(release):
    """The address of each call's last byte.  Xen makes some indirect calls direct, and so a byte shorter."""
    listing = run("objdump", "--wide", "--disassemble", "--section=.text",
                  lab_build("xen-stock", release=release) / "xen-syms").stdout
    return {int(address, 16) + size - 1
            for address, code in re.findall(r"^(\w+):\t([\w ]+)\t.*call ", listing, re.M)
            for size in (len(code.split()), 5 if code.startswith("ff 15") else len(code.split()))}


@live
def test_a_bare_recording_loads_it_and_its_end_unloads_it(evidence):
    report = evidence.session("split").report()
    assert (report["backend"], report["source"]) == ("live-patch", "nmi-timer")
    assert "falling back" not in (evidence.directory / "split.err").read_text()
    assert re.search(r"xenoprof +\| APPLIED", evidence.command("during").stdout)
    for name in ("before", "after", "last"):
        assert_no_payload(evidence.command(name))


@live
@pytest.mark.parametrize("guest, functions", [("web", KERNELS_SPLIT), ("cache", OWN_SPLIT)])
def test_the_split_is_right_for_pv_and_pvh(evidence, guest, functions):
    session = evidence.session("split")
    assert_split(session.counts("symbol", "--domain", guest, "--mode", "kernel"), functions)
    assert_exact(session.report())


@live
def test_xens_functions_are_named_and_seen_with_interrupts_off(evidence):
    session = evidence.session("stacks")
    report = session.report()
    assert report["xen_symbols"]["resolved_percent"] >= 99
    assert sum(row["irqs_off"] for row in report["rows"] if row["mode"] == "xen") > 100
    assert "svm_vmexit_handler" in session.counts("symbol", "--domain", "cache", "--mode", "xen")
    assert_exact(report)


@live
def test_an_active_guests_stack_leads_from_main_into_xen(evidence):
    stacks = [";".join(frame.get("symbol", "?") for frame in (*reversed(sample["stack"]), sample))
              for sample in evidence.session("stacks").lines("sample")
              if sample.get("process") == "chain" and sample["mode"] == "xen" and "stack" in sample]
    calling = [stack for stack in stacks if re.search("__x64_sys_mprotect;.*pv_hypercall", stack)]
    whole = [stack for stack in calling if re.match(r"_start;.*;main;a;b;.*;lstar_enter;pv_hypercall", stack)]
    print(f"=> {len(whole)} of {len(calling)}")
    assert len(calling) > 20 and len(whole) >= 0.8 * len(calling)


@live
def test_stacks_are_whole_through_xen_and_follow_its_real_calls(evidence, host):
    stacks = [in_xen(sample) for name in ("split", "stacks")
              for sample in evidence.session(name).lines("sample") if sample["mode"] == "xen"]
    short = collections.Counter(stack[-1].get("symbol") for stack in stacks
                                if not OUTERMOST.fullmatch(stack[-1].get("symbol", "")))
    print(f"=> {host}: {100 - 100 * short.total() / len(stacks):.1f}% of {len(stacks)} are whole;",
          f"the rest begin {short.most_common(5)}")
    assert len(stacks) > 2000 and short.total() <= 0.05 * len(stacks)

    # Only the code that an interrupt came in, below the code that took it, can be anywhere.
    calls = calls_in_xen(host.partition("-")[2] or None)
    callers = [(callee, caller) for stack in stacks for callee, caller in zip(stack, stack[1:])
               if caller.get("image") == "xen" and not OUTERMOST.fullmatch(callee.get("symbol", ""))]
    wrong = [(callee.get("symbol"), caller.get("symbol")) for callee, caller in callers
             if int(caller["ip"], 16) not in calls]
    assert len(callers) > 2000 and not wrong


@live
def test_doctor_names_the_way_and_the_next_step(evidence):
    doctor = evidence.command("doctor")
    assert doctor.returncode == 0
    assert re.search(r"^ok +way +the live patch /usr/lib/xenoprof/", doctor.stdout, re.M)
    assert re.search(r"^absent +built in .*xenoprof-hypervisor", doctor.stdout, re.M)
    assert_refused(evidence.command("stat"), "live patch cannot count", "make xen")


@pytest.mark.scenario("live_counters", host="live-intel")
def test_counters_are_taken_on_request(evidence):
    assert evidence.session("auto").report()["source"] == "nmi-timer"
    assert "warning" not in evidence.command("auto").stderr
    assert "guests can read the counters" in evidence.command("counters").stderr
    session = evidence.session("counters")
    assert (session.report()["backend"], session.report()["source"]) == ("live-patch", "counters")
    assert_split(session.counts("symbol", "--domain", "0", "--mode", "kernel"), OWN_SPLIT)
    assert_exact(session.report())
    assert evidence.command("events").stdout.startswith("Counters: intel v4")
    assert re.search(r"^ok +counters", evidence.command("doctor").stdout, re.M)
    assert_no_payload(evidence.command("last"))


@other_patch
def test_it_goes_on_top_of_another_patch_and_leaves_that_alone(evidence):
    assert evidence.session("beneath").report()["backend"] == "live-patch"
    assert evidence.command("under-ours").stdout == "-bystander\n"
    assert evidence.command("revert-beneath").returncode
    assert re.search(r"bystander +\| APPLIED", evidence.command("ours-gone").stdout)
    assert_no_payload(evidence.command("ours-gone"))


@other_patch
def test_during_a_recording_another_patch_is_refused_cleanly_or_does_no_harm(evidence):
    assert evidence.command("apply").returncode and evidence.command("replace").returncode
    assert evidence.command("refused").stdout != "-bystander\n"
    assert evidence.command("over-ours").stdout == "-bystander\n"
    session, after_ns = evidence.session("during"), evidence.json("reverted")["seconds"] * 1e9
    assert {sample["cpu"] for sample in session.lines("sample") if sample["time_ns"] > after_ns} == {0, 1}
    assert_exact(session.report())


@other_patch
def test_one_that_is_buried_still_works_and_goes_when_it_can(evidence):
    assert evidence.session("while-buried").report()["backend"] == "live-patch"
    assert re.search(r"^absent +unloading", evidence.command("doctor").stdout, re.M)
    assert "unloading" not in evidence.command("mended").stdout
    assert evidence.command("afterwards").stdout == "-bystander\n"
    assert_no_payload(evidence.command("last"))


def assert_falls_back(evidence, command, session, *words):
    result = evidence.command(command)
    assert result.returncode == 0 and all(word in result.stderr for word in words), result.stderr
    report = evidence.session(session).report()
    assert (report["backend"], report["source"]) == ("stock", "poll") and report["complete"]


@pytest.mark.scenario("misfit", host="live")
def test_a_payload_that_does_not_fit_is_named_with_the_remedy(evidence):
    words = ("xen-4.20.1-0123abcd.livepatch is for another build", "make install-livepatch")
    assert_falls_back(evidence, "updated", "updated", *words)
    assert all(word in evidence.command("updated-doctor").stdout for word in words)
    assert_falls_back(evidence, "cut", "cut", "Xen refuses the live patch", "xl dmesg")
    assert evidence.session("mended").report()["backend"] == "live-patch"
    assert_no_payload(evidence.command("last"))


@pytest.mark.scenario("misfit", host="live")
def test_it_is_not_loaded_beside_another_source(evidence):
    assert_falls_back(evidence, "beside", "beside")
    assert_no_payload(evidence.command("during"))


@on_hosts("hindered_patch", full=["live-vpmu", "live-one-cpu", "unpatchable"])
def test_a_host_that_cannot_take_it_gets_cause_and_remedy(evidence, host):
    words = {"live-vpmu": ("vPMU", 'boot Xen without "vpmu"'), "live-one-cpu": ("two CPUs", "make xen"),
             "unpatchable": ("without live patching", "make xen")}[host]
    assert_falls_back(evidence, "record", "best", *words)
    assert all(word in evidence.command("doctor").stdout for word in words)
    assert "xenoprof" not in evidence.command("payloads").stdout


@rounds
def test_100_rounds_each_load_it_and_are_exact(evidence):
    assert (evidence.directory / "loaded").read_text().split() == ["1"] * 100
    reports = [json.loads(path.read_text()) for path in evidence.directory.glob("report-*.json")]
    assert len(reports) == 70
    for report in reports:
        assert report["backend"] == "live-patch" and report["samples"]
        assert next(domain for domain in report["domains"] if domain["domain"] == "web")["active"]
        assert_exact(report)
    assert not re.search("stuck|NMI received", evidence.command("messages").stdout)


@rounds
def test_100_rounds_leave_xen_as_it_was(evidence):
    assert_no_payload(evidence.command("payloads"))
    assert [line.split()[0] for line in evidence.command("list").stdout.splitlines()] == [
        "Name", "Domain-0", "web"]
    before, after = (int(evidence.command(name).stdout) for name in ("before", "after"))
    guests = len((evidence.directory / "guests").read_text().split())
    print(f"=> {before} KiB free before, {after} after; {guests} guests came and went")
    assert (before - after) // 4 <= PAGES_XEN_MAY_KEEP < guests / 2
