# SPDX-License-Identifier: GPL-2.0-or-later
"""The names that a stripped program still has."""
import json
import re

import pytest

from programs import add_mini_debug_info, address_of, build, build_go
from support import Session, run, xenoprof

BIAS = 0x7f0000000000


def record(directory, addresses, file="job", count=1):
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", directory / file).stdout)
    lines = [
        {"type": "domain", "domid": 1, "name": "web"},
        {"type": "program", "domid": 1, "program": 1, "path": f"/{file}", "stripped": True,
         **({"build_id": build_id[1]} if build_id else {})},
        {"type": "process", "domid": 1, "pid": 7, "time_ns": 1, "name": "job", "container": "shop"},
        {"type": "process", "domid": 1, "pid": 7, "time_ns": 2, "change": "map", "program": 1,
         "start": hex(BIAS), "end": hex(BIAS + (1 << 28)), "bias": hex(BIAS)},
        *({"type": "sample", "domid": 1, "pid": 7, "time_ns": 3, "mode": "user", "ip": hex(BIAS + address)}
          for address in addresses * count)]
    session = Session(directory)
    session.run("import", "-", input="\n".join(map(json.dumps, lines)))
    return session


def names(directory, addresses, *options, file="job"):
    samples = record(directory, addresses, file).lines("sample", "--sysroot", f"web={directory}", *options)
    return [sample.get("symbol") for sample in samples]


def stubs_of(file):
    return {int(address, 16): name for address, name in
            re.findall(r"^(\w+) <(\w+@plt)>:", run("objdump", "-d", file).stdout, re.M)}


def test_mini_debug_info(tmp_path):
    full = build(tmp_path)
    add_mini_debug_info(tmp_path)
    grind, polish = address_of(full, "grind"), address_of(full, "polish")
    assert names(tmp_path, [grind + 2, polish + 2]) == ["grind", f"job+{polish:#x}"]
    assert xenoprof("symbols", tmp_path / "job", f"{grind + 2:x}").stdout.split()[1] == "grind+0x2"


@pytest.mark.parametrize("flags", [[], ["-buildmode=pie"], ["-buildmode=pie", "-ldflags=-linkmode=external"]])
def test_go(tmp_path, flags):
    full = build_go(tmp_path, *flags)
    wanted = ["main.grind", "main.main", "runtime.mallocgc"]
    assert names(tmp_path, [address_of(full, name) + 1 for name in wanted]) == wanted


@pytest.mark.parametrize("flags",
                         [[], ["-fcf-protection", "-Wl,-z,ibtplt"], ["-fuse-ld=lld"], ["-Wl,-z,now"]])
def test_plt_stubs_are_objdumps(tmp_path, flags):
    stubs = stubs_of(build(tmp_path, *flags))
    assert "strlen@plt" in stubs.values()
    assert names(tmp_path, [address + 1 for address in stubs]) == list(stubs.values())


def test_a_debug_file_keeps_the_stubs(tmp_path):
    full = build(tmp_path)
    (tmp_path / "debug").mkdir()
    run("objcopy", "--only-keep-debug", full, tmp_path / "debug/job.debug")
    stub = next(address for address, name in stubs_of(full).items() if name == "strlen@plt")
    addresses = [stub, address_of(full, "grind")]
    full.unlink()
    assert names(tmp_path, addresses, "--symbol-path", tmp_path / "debug") == ["strlen@plt", "grind"]


@pytest.mark.parametrize("flags", [[], ["-static"], ["-shared", "-fPIC", "-Wl,-soname,libjob.so.5"]])
def test_a_function_without_a_name_is_told_from_its_neighbours(tmp_path, flags):
    full = build(tmp_path, *flags)
    grind, polish = address_of(full, "grind"), address_of(full, "polish")
    file = "libjob.so.5" if "-shared" in flags else "job"
    assert names(tmp_path, [grind, polish - 1, polish]) == [f"{file}+{at:#x}"
                                                            for at in (grind, grind, polish)]


def test_a_file_without_a_section_table_has_its_exported_names(tmp_path):
    full = build(tmp_path, "-shared", "-fPIC")
    run("llvm-objcopy", "--strip-sections", tmp_path / "job")
    assert xenoprof("symbols", tmp_path / "job",
                    f"{address_of(full, 'main'):x}").stdout.split()[1] == "main+0x0"


def test_it_can_be_annotated_and_the_warning_tells_how_to_get_its_name(tmp_path):
    grind = address_of(build(tmp_path), "grind")
    (tmp_path / "full").unlink()
    session, sysroot = record(tmp_path, [grind], count=200), f"--sysroot=web={tmp_path}"
    assert re.search(r"100\.00.*\b(test|lea|mov)", session.run("annotate", sysroot, f"job+{grind:#x}").stdout)
    assert '"DEBUGINFOD_URLS=SERVER xenoprof report"' in session.run("report", sysroot).stderr


def test_a_container_survives_a_copy(tmp_path):
    build(tmp_path)
    copy = Session(tmp_path, "copy")
    copy.run("import", "-", input=record(tmp_path, [0]).run("script").stdout)
    assert copy.counts("container,process") == {("shop", "job"): 1}
