# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's stripped programs, by inspection and by the agent."""
import json
import os
import re

import pytest

from checks import on_hosts, samples_with
from support import lab_build, run

real = on_hosts("real_programs", full=["programs"])
PROGRAMS = ["python3", "perl", "xz", "openssl", "gojq"]


def shares(session, program):
    """Of its samples in user code: those in no function, and those with whole stacks."""
    samples = samples_with(session, process=program, mode="user")
    assert len(samples) > 500
    nameless = sum("symbol" not in sample for sample in samples) / len(samples)
    whole = sum(not sample.get("cut_short") for sample in samples) / len(samples)
    print(f"=> {program}: of {len(samples)}, {nameless:.1%} in no function and {whole:.1%} whole")
    return nameless, whole


@real
@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("how", ["cached", "sysroot", "agent"])
def test_samples_lie_in_functions_and_have_whole_stacks(evidence, how, program):
    nameless, whole = shares(evidence.session(how), program)
    assert nameless < 0.02 and whole >= 0.9


@real
@pytest.mark.parametrize("program", PROGRAMS)
def test_pages_that_the_guest_has_not_read_cost_names_and_make_none_wrong(evidence, program):
    def names(*options):
        samples = samples_with(evidence.session("cold"), *options, process=program, mode="user")
        return [sample.get("symbol") for sample in samples]

    shares(evidence.session("cold"), program)
    for partial, whole in zip(names(), names("--symbol-path", lab_build("debian-programs") / "root")):
        assert partial in (whole, None) or "+0x" in partial


def ask_gdb(file, debug_files, commands):
    return run("gdb", "-nx", "-batch", "-iex", f"set debug-file-directory {debug_files}", file,
               *(word for command in commands for word in ("-ex", command))).stdout.splitlines()


def as_gdb_spells(name):
    """gdb shows "sort.constprop.0" as "sort.constprop", and its ".cold" part as "sort.constprop[cold]"."""
    return re.sub(r"\.\d+(?=$|\[)", "", re.sub(r"\.cold$", "[cold]", name))


@real
@pytest.mark.parametrize("image", ["libc.so.6", "python3"])
def test_with_debuginfod_the_names_are_gdbs(evidence, tmp_path, image):
    debian, session = lab_build("debian-programs"), evidence.session("cached")
    program = next(line
                   for line in session.lines("program") if os.path.basename(line["path"]).startswith(image))
    build_id = program["build_id"]
    (tmp_path / f"buildid/{build_id}").mkdir(parents=True)
    (tmp_path / f"buildid/{build_id}/debuginfo").symlink_to(
        debian / f"debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    assert "DEBUGINFOD_URLS=" in session.run("report").stderr

    lines = session.run("script", env={
        "DEBUGINFOD_URLS": f"file://{tmp_path}", "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")}).stdout
    pid = next(iter(session.counts("pid", "--process", "python3")))
    bias = int(next(line for line in session.lines("process") if line["pid"] == pid and
                    line.get("program") == program["program"]).get("bias", "0"), 16)
    ours = {int(line["ip"], 16) - bias: line["symbol"] for line in map(json.loads, lines.splitlines())
            if line["type"] == "sample" and line.get("pid") == pid and
            line.get("image") == os.path.basename(program["path"])}
    assert len(ours) > 20

    file = debian / "root" / program["path"].removeprefix("/debian/")
    theirs = [line.split()[0]
              for line in ask_gdb(file, debian / "debug", [f"info symbol {at}" for at in ours])]

    different = {(mine, other) for mine, other in zip(ours.values(), theirs)
                 if other not in (mine, as_gdb_spells(mine))}
    print(f"=> {len(ours)} addresses; other names for the same function: {different}")

    # A function can have several names, and gdb prefers a file's internal one.
    addresses = {}
    for line in run("nm", tmp_path / f"buildid/{build_id}/debuginfo").stdout.splitlines():
        addresses.setdefault(line.split()[-1].split("@")[0], set()).add(line.split()[0])
    assert len(theirs) == len(ours) and all(addresses[mine] & addresses[other] for mine, other in different)
