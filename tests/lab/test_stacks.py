# SPDX-License-Identifier: GPL-2.0-or-later
"""Stacks, from user space through a guest's kernel into Xen."""
import collections
import functools
import itertools
import math
import re

import pytest

from checks import assert_exact, on_hosts
from support import TOP, Session, run, xenoprof

stacks = pytest.mark.scenario("stacks")
ENTRY_POINTS = re.compile(
    r"(xen_)?(entry_|asm_|error_entry|sync_regs)|ret_from_fork|(common|secondary)_startup_64|"
    r"(xen_)?start_kernel|startup_xen|cpu_bringup|xen_cpu_bringup|syscall_return|xen_iret|"
    r"(xenpv_|swapgs_)?restore_regs|common_interrupt_return|native_irq_return|native_iret|"
    r"exc_xen_hypervisor_callback")


@functools.lru_cache
def samples_by_domain(directory, name):
    lines = Session(directory, name).script()
    names = {line["domid"]: line["name"] for line in lines if line["type"] == "domain"}
    found = collections.defaultdict(list)
    for sample in (line for line in lines if line["type"] == "sample"):
        sample["frames"] = [*reversed(sample.get("stack", [])), sample]
        found[names[sample["domid"]]].append(sample)
    return found


def samples_of(evidence, domain, session="stacks"):
    return samples_by_domain(evidence.directory, session)[domain]


def names(sample):
    return [frame.get("symbol", "?") for frame in sample["frames"]]


@stacks
def test_one_stack_from_main_into_xen(evidence):
    in_xen = [s for s in samples_of(evidence, "web")
              if s.get("process") == "chain" and {"pv_hypercall", "__x64_sys_mprotect"} <= set(names(s))]
    wanted = re.compile(r"^_start;.*;main;a;b;\w*mprotect;entry_SYSCALL_64\w*;do_syscall_64;.*"
                        r"__x64_sys_mprotect;.*;xen_\w+;lstar_enter;pv_hypercall")
    whole = [s for s in in_xen if wanted.search(";".join(names(s))) and not s.get("cut_short")]
    print(f"=> {len(whole)} of {len(in_xen)}, such as", ";".join(names(in_xen[0])))
    assert len(in_xen) > 20 and len(whole) >= 0.8 * len(in_xen)
    for sample in whole:
        assert [mode for mode, _ in itertools.groupby(f["mode"] for f in sample["frames"])] == [
            "user", "kernel", "xen"]
    assert_exact(evidence.session("stacks").report())


def reaches_entry_point(sample):
    kernel = [frame for frame in sample["frames"] if frame["mode"] == "kernel"]
    return bool(ENTRY_POINTS.match(kernel[0].get("symbol", ""))) and (
        sample["frames"][0]["mode"] == "user" or not sample.get("cut_short") or len(kernel) == 1)


@stacks
@pytest.mark.parametrize("domain", ["db", "cache", "Domain-0"])
def test_kernel_samples_unwind_to_their_entry_point(evidence, domain):
    # Under emulation the tables take so long to read that the first samples cannot all wait for them.
    ready_ns = evidence.json("ready")["seconds"] * 1e9
    samples = [s for s in samples_of(evidence, domain) if s["mode"] == "kernel" and s["time_ns"] > ready_ns]
    short = collections.Counter(next(f.get("symbol") for f in s["frames"] if f["mode"] == "kernel")
                                for s in samples if not reaches_entry_point(s))
    share = 1 - sum(short.values()) / len(samples)
    print(f"=> {domain}: {100 * share:.1f}% of {len(samples)}; the rest begin {short.most_common(5)}")
    assert len(samples) > 500 and share >= 0.95


@stacks
def test_a_modules_frames_are_unwound(evidence):
    samples = [s for s in samples_of(evidence, "cache") if s.get("symbol") == "split_fifty"]
    assert samples and {tuple(names(s)[-3:]) for s in samples} == {("kthread", "run", "split_fifty")}


@stacks
def test_a_leaf_is_split_between_its_callers(evidence):
    callers = collections.Counter(tuple(names(s)[-3:-1]) for s in samples_of(evidence, "web")
                                  if s.get("symbol") == "leaf")
    total = sum(callers.values())
    print(f"=> {callers}")
    assert set(callers) == {("main", "often"), ("main", "seldom")}
    assert 4 * math.sqrt(0.75 * 0.25 / total) < 0.03
    assert callers["main", "often"] / total == pytest.approx(0.75, abs=0.03)


@stacks
def test_a_passive_guests_user_stack_follows_frame_pointers(evidence):
    program = TOP / "build/tests/programs/chain_fp"
    tails = collections.Counter(tuple(frame["ip"] for frame in s["frames"][-3:])
                                for s in samples_of(evidence, "cache") if s["mode"] == "user")
    hottest, count = tails.most_common(1)[0]
    assert count > 50
    assert run("addr2line", "-fe", program, *hottest).stdout.splitlines()[::2] == ["main", "often", "leaf"]
    assert "leaf" in xenoprof("symbols", program, hottest[-1]).stdout


@stacks
def test_xens_frames_reach_its_entry_points(evidence):
    samples = [s for domain in ("web", "db", "cache", "Domain-0") for s in samples_of(evidence, domain)
               if s["mode"] == "xen"]
    in_guest = [s for s in samples if s["frames"][0]["mode"] != "xen"]
    print(f"=> {len(in_guest)} of {len(samples)} samples in Xen lead back into their guest")
    assert len(in_guest) > 0.8 * len(samples)


@on_hosts("wild", full=["intel"])
def test_wild_stacks_are_short_and_nothing_worse(evidence):
    samples = [s for s in samples_of(evidence, "web", "wild") if s.get("symbol") == "spin_on"]
    assert "XPTI (64-bit PV only): Dom0 enabled, DomU enabled" in evidence.command("messages").stdout
    assert len(samples) >= 500
    assert sum(bool(s.get("cut_short")) for s in samples) > 0.95 * len(samples)
    assert max(len(s["frames"]) for s in samples) < 10
    assert {frame["mode"] for s in samples for frame in s["frames"]} == {"user"}
    assert_exact(evidence.session("wild").report())


@on_hosts("wild", full=["intel"])
def test_a_stack_on_a_foreign_page_is_not_read(evidence):
    copied = {name: (int(samples), int(size))
              for name, samples, size in map(str.split, evidence.command("foreign").stdout.splitlines())}
    assert copied["own"][0] >= 100 and copied["own"][1] == 512 * copied["own"][0]
    assert copied["foreign"][0] >= 100 and copied["foreign"][1] == 0
