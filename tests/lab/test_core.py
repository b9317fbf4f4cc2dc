# SPDX-License-Identifier: GPL-2.0-or-later
"""The hypervisor's part as its maintainers, and a loader without hooks, would meet it."""
import errno
import re

import pytest

from checks import assert_exact
from support import TOP, assert_refused, lab_build, run

hookless = pytest.mark.scenario("hookless", host="hookless")


def test_the_hooks_add_at_most_60_lines():
    hooks = (TOP / "xen/hooks").read_text().split("RDPMC")[0]
    added = len(re.findall(r"^    .", hooks, re.M))
    print(f"=> {added} lines")
    assert 0 < added <= 60


def test_the_core_has_no_per_cpu_or_init_section_and_imports_no_init_code():
    built = lab_build("xen", "lab")
    core = [built / "tree" / path.relative_to(TOP).with_suffix(".o")
            for path in (TOP / "xen").rglob("*.c")
            if "arm" not in path.parts and path.stem not in ("builtin", "livepatch", "frame_rules")]
    assert len(core) > 20
    assert not re.findall(r" \.(?:init|initcall\S*|bss\.percpu|data\.percpu)\b",
                          run("readelf", "--wide", "--section-headers", *core).stdout)

    addresses = {name: int(address, 16) for address, _, name in
                 map(str.split, run("nm", "--defined-only", built / "xen-syms").stdout.splitlines())}
    imports = set(re.findall(r" U (\S+)", run("nm", *core).stdout)) - {"_GLOBAL_OFFSET_TABLE_"}
    assert "set_timer" in imports
    freed = range(addresses["__init_begin"], addresses["__init_end"])
    assert addresses["register_cpu_notifier"] in freed
    assert not [name for name in imports if addresses[name] in freed]


@pytest.mark.full
def test_our_configuration_is_debians_with_the_profiler_and_frame_pointers():
    ours, debians = (set(re.findall(r"^CONFIG_(?!\w*_VERSION|CC_HAS_)(.*)",
                                    (lab_build(*build) / "config").read_text(), re.M))
                     for build in (["xen", "n"], ["xen-stock"]))
    assert ours - debians == {"XENOPROF2=y", "XENOPROF2_CLASSIC=y", "FRAME_POINTER=y"}
    assert debians - ours <= {"XENOPROF=y"}


@hookless
def test_it_follows_a_domain_and_drains_its_rings_without_hooks(evidence):
    session = evidence.session("auto")
    late = session.domains()["late"]
    # Its ring holds 170 samples, so four wake-ups a second would lose a third.
    assert late["kernel"] > 1000 and late["lost"] < 0.2 * late["taken"]
    assert evidence.command("gone").returncode == 0
    assert_exact(session.report())


@hookless
def test_auto_takes_no_counters_that_guests_could_read(evidence):
    assert evidence.session("auto").report()["source"] == "nmi-timer"
    assert evidence.session("counters").report()["source"] == "counters"
    for name in ("auto", "counters"):
        assert "guests can read the counters" in evidence.command(name).stderr


@hookless
def test_what_needs_a_hook_is_refused(evidence):
    assert_refused(evidence.command("timer"), "this Xen lacks it")
    assert_refused(evidence.command("stat"), "cannot count for each domain")


@hookless
def test_it_exits_only_between_sessions_and_then_works_again(evidence):
    assert int(evidence.command("busy").stdout) == -errno.EBUSY
    assert evidence.session("again").report()["samples"] > 1000
