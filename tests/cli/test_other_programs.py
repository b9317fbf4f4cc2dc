# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs and code of arm64 and PowerPC, judged by binutils and LLVM."""
import os
import re

import pytest

from fixtures import domain, process_running, samples, write
from oracles import annotate
from programs import GO_SOURCE, SOURCE, address_of
from support import lab_build, run

ARM64 = {"type": "session", "arch": "aarch64"}
OBJDUMP = "aarch64-linux-gnu-objdump"


def names(make_session, full, addresses):
    job = full.with_name("job")
    run("aarch64-linux-gnu-strip", "-o", job, full)
    session = make_session(ARM64, process_running(job, addresses))
    return [sample.get("symbol") for sample in session.lines("sample", f"--sysroot=1={full.parent}")]


@pytest.mark.parametrize("flags", [[], ["-no-pie", "-Wl,-z,force-bti"], ["-Wl,-z,pac-plt"]], ids=str)
def test_stubs_and_unnamed_functions(make_session, tmp_path, flags):
    full = tmp_path / "full"
    run("aarch64-linux-gnu-gcc", "-O1", *flags, "-o", full, write(tmp_path / "job.c", SOURCE))
    stubs = {int(address, 16) + offset: name for offset in (0, 12) for address, name in
             re.findall(r"^(\w+) <(\w+@plt)>:", run(OBJDUMP, "-d", full).stdout, re.M)}
    grind = address_of(full, "grind")
    assert "strlen@plt" in stubs.values()
    assert names(make_session, full, [*stubs, grind + 4]) == [*stubs.values(), f"job+{grind:#x}"]


@pytest.mark.full
def test_go(make_session, tmp_path):
    full = tmp_path / "full"
    run("go", "build", "-o", full, write(tmp_path / "job.go", GO_SOURCE),
        env={**os.environ, "GOARCH": "arm64", "GOPROXY": "off", "GOCACHE": str(tmp_path / "cache")})
    assert names(make_session, full, [address_of(full, "main.grind") + 4]) == ["main.grind"]


def compare(functions, *objdump):
    """Boundaries and branches' targets must be the same.  Returns our rows, with objdump's mnemonics."""
    rows = {int(row["address"], 16): row for function in functions for row in function["instructions"]}
    listing = run(*objdump, "-dz", "--no-show-raw-insn", f"--start-address={min(rows):#x}",
                  f"--stop-address={max(rows) + 4:#x}").stdout
    theirs = {int(address, 16): text for address, text in re.findall(r"^ *(\w+):\s+(\S.*)", listing, re.M)}
    assert rows.keys() <= theirs.keys() and all(len(row["bytes"]) == 8 for row in rows.values())

    branches = 0
    for address, row in rows.items():
        row["theirs"] = theirs[address].split()[0]
        target = re.match(r"(?:b|cb|tb|adr\s)[^<]*\s(?:0x)?(\w+) <", theirs[address])
        if target:
            assert row["text"].endswith(f" 0x{target[1]}"), theirs[address]
            branches += 1
    assert branches
    return list(rows.values())


def test_annotate(make_session, tmp_path):
    path = tmp_path / "job"
    run("aarch64-linux-gnu-gcc", "-O1", "-g", "-march=armv8.1-a", "-o", path, write(
        tmp_path / "job.c", SOURCE + "int add(int *p) { return __sync_fetch_and_add(p, 1); }"))
    session = make_session(ARM64, process_running(path, [address_of(path, name)
                                                         for name in ("main", "grind", "add")]))
    rows = compare(annotate(session, f"--sysroot=1={tmp_path}")["functions"], OBJDUMP, path)
    assert {"strlen@plt", "polish"} <= {row["target"] for row in rows}
    assert {row["line"] for row in rows} == {3, 5, 6}
    [atomic] = [row for row in rows if row["theirs"] == "ldaddal"]
    assert atomic["text"].startswith(("ldaddal ", f".inst 0x{bytes.fromhex(atomic['bytes'])[::-1].hex()}"))
    assert "AT&T" not in session.run("annotate", f"--sysroot=1={tmp_path}").stdout


@pytest.mark.full
@pytest.mark.parametrize("package, arch, objdump", [
    ("linux-image-6.12-cloud-arm64", "aarch64", OBJDUMP),
    ("linux-image-powerpc64le", "ppc64le", "llvm-objdump"),
])
def test_annotate_debians_kernel(make_session, package, arch, objdump):
    kernel, debug = lab_build("foreign-kernel", package), lab_build("foreign-kernel", package, "debug")
    starts = sorted(int(address, 16) for address in
                    re.findall(r"^(\w+) [tT] ", (debug / "System.map").read_text(), re.M))[5000:6000]
    session = make_session({"type": "session", "arch": arch}, domain(1, "web"),
                           *(samples(1, 1, address) for address in starts))
    functions = annotate(session, f"--vmlinux=1={kernel / 'vmlinuz'}", "--limit=0", "--threshold=0")
    rows = compare(functions["functions"], objdump, debug / "vmlinux")
    unknown = sum(row["text"].startswith(".inst") for row in rows)
    assert len(rows) > 20000 and unknown < len(rows) / 100
