# SPDX-License-Identifier: GPL-2.0-or-later
"""The programs of active guests, named from files in dom0."""
import json
import os
import re

import pytest

from support import Session, assert_refused, run, xenoprof


@pytest.fixture
def program(tmp_path):
    (tmp_path / "a.c").write_text("int work(void) { return 1; }\nint main(void) { return work(); }\n")
    run("gcc", "-o", tmp_path / "outside", tmp_path / "a.c")
    (tmp_path / "root/bin").mkdir(parents=True)
    return tmp_path / "outside"


def record(directory, program, path, count=1, **more):
    address = re.search(r"(\w+) T work", run("nm", program).stdout)[1]
    lines = [
        *[{"type": "sample", "domid": 1, "mode": "user", "ip": hex(0x550000 + int(address, 16)), "pid": 9,
           "time_ns": 5}] * count,
        {"type": "process", "domid": 1, "change": "map", "pid": 9, "time_ns": 2, "program": 1,
         "start": "0x550000", "end": "0x560000", "bias": "0x550000"},
        {"type": "process", "domid": 1, "change": "exec", "pid": 9, "time_ns": 1, "name": "job"},
        {"type": "program", "domid": 1, "program": 1, "path": path, **more,
         "build_id": re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]},
        {"type": "domain", "domid": 1, "name": "web"}]
    session = Session(directory)
    session.run("import", "-", input="\n".join(map(json.dumps, lines)))
    return session


def symbol(session, *options):
    (process, name), = session.counts("process,symbol", *options)
    assert process == "job"
    return name


def test_links_are_followed_inside_the_sysroot(tmp_path, program):
    session = record(tmp_path, program, "/usr/bin/job")
    root = tmp_path / "root"
    os.link(program, root / "bin/real")
    (root / "usr").symlink_to("../../..")
    (root / "bin/job").symlink_to("/bin/real")
    assert symbol(session) is None
    assert symbol(session, "--sysroot", f"web={root}") == "work"

    session.run("archive", "-o", tmp_path / "all.xenoprof", "--sysroot", f"web={root}")
    copy = Session(tmp_path, "copy")
    copy.run("import", "-", input=session.run("script", "--sysroot", f"web={root}").stdout)
    (root / "bin/real").unlink()
    assert symbol(Session(tmp_path, "all")) == symbol(copy) == "work"


def test_a_stripped_program_in_an_archive_neither_adds_samples_nor_hides_its_debug_file(tmp_path, program):
    stripped = tmp_path / "root/bin/job"
    run("strip", "-o", stripped, program)
    session = record(tmp_path, program, "/bin/job", count=1000, file=str(stripped), stripped=True)
    archive = Session(tmp_path, "all")
    session.run("archive", "-o", archive.path)
    stripped.unlink()
    assert archive.path.stat().st_size > session.path.stat().st_size + 1000

    report = archive.report("--callgraph")
    assert report["samples"] == len(archive.lines("sample")) == 1000
    assert "damaged" not in str(report["warnings"])
    assert symbol(archive).startswith("job+0x")
    assert symbol(archive, "--symbol-path", tmp_path) == "work"


@pytest.mark.parametrize("path", ["{}", "/../outside", "../outside", "/bin/../../outside", "/absolute",
                                  "/relative", "/up/outside", "/loop", "/pipe"])
def test_no_path_leads_out_of_the_sysroot(tmp_path, program, path):
    root = tmp_path / "root"
    for name, target in {"absolute": program, "relative": "../outside", "up": "..", "loop": "loop"}.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")
    session = record(tmp_path, program, path.format(program))
    assert symbol(session, "--sysroot", f"web={root}") is None
    assert symbol(session, "--symbol-path", tmp_path) == "work"


def test_a_sysroot_that_cannot_be_used_is_refused(tmp_path, program):
    session = record(tmp_path, program, "/bin/job")
    assert_refused(session.run("report", "--sysroot", tmp_path, check=False), "DOMAIN=DIR", status=2)
    assert_refused(session.run("report", "--sysroot", "web=/no/such", check=False), "/no/such")
    assert_refused(session.run("report", "--sysroot", f"db={tmp_path}", check=False), "db", "web")


def test_the_agent_needs_xen():
    assert_refused(xenoprof("agent", check=False), "not running on Xen")
