# SPDX-License-Identifier: GPL-2.0-or-later
"""Symbols with no option: from the memory of running guests."""
import json

import pytest

from support import TOP, Session, lab_build, run, xenoprof

OWN = ["split_fifty", "split_thirty", "split_twenty"]


def module_of(kernel):
    return lab_build("module", kernel, TOP / "tests/lab/workload") / "split.ko"


def build_id(path):
    return run("readelf", "-n", path).stdout.split("Build ID: ")[1].split()[0]


def kernel_counts(session, domain, keys, *options):
    return session.counts(keys, "--domain", domain, "--mode", "kernel", *options)


@pytest.mark.scenario("bare")
@pytest.mark.parametrize("guest, kernel", [("web", "6.1"), ("db", "6.12"), ("cache", "6.12")])
def test_a_bare_recording_names_each_guests_kernel(evidence, guest, kernel):
    entry = evidence.session("bare").domains()[guest]
    symbols = entry["symbols"]
    print(guest, entry["kernel"], symbols)
    assert entry["kernel"] >= 500 and symbols["resolved_percent"] >= 99
    assert symbols["build_id"] == build_id(lab_build("kernel", kernel) / "boot.elf")
    assert symbols["release"] == (lab_build("kernel", kernel) / "release").read_text().strip()


@pytest.mark.scenario("bare")
@pytest.mark.parametrize("guest, kernel", [("web", "6.1"), ("cache", "6.12")])
def test_the_names_are_those_of_debians_vmlinux_and_of_the_module(evidence, guest, kernel):
    session = evidence.session("bare")
    ours = kernel_counts(session, guest, "address,symbol")
    theirs = kernel_counts(session, guest, "address,symbol", f"--vmlinux={guest}={module_of(kernel)}",
                           f"--vmlinux={guest}={lab_build('kernel-debug', kernel) / 'vmlinux'}")
    # Only the ELF file knows where a function ends, short of the next.
    assert {row for row in theirs if row[1]} <= set(ours)
    assert sum(count for row, count in theirs.items() if row[1]) >= 0.99 * sum(ours.values())
    assert {("split", name) for name in OWN} <= set(kernel_counts(session, guest, "image,symbol"))


@pytest.mark.scenario("bare")
def test_the_slide_is_the_one_that_the_guest_reports(evidence):
    stext = int(evidence.command("stext").stdout.split()[0], 16)
    domains = evidence.session("bare").domains()
    assert int(domains["cache"]["symbols"]["slide"], 16) == stext - 0xffffffff81000000 != 0
    assert domains["web"]["symbols"]["slide"] == "0x0"


@pytest.mark.scenario("bare")
def test_the_session_reports_the_same_outside_the_lab(evidence, tmp_path):
    session, inside = evidence.session("bare"), json.loads(evidence.command("report").stdout)
    session.run("archive", "-o", tmp_path / "copy.xenoprof")

    # This machine may have debug files for dom0's programs, which name more of user space.
    for copy in (session, Session(tmp_path, "copy")):
        outside = copy.report("--mode", "xen,kernel")
        assert outside["rows"] == inside["rows"] and outside["samples"] == inside["samples"]


@pytest.mark.scenario("bare")
def test_source_lines_in_a_slid_kernel_and_its_module(evidence):
    debug = lab_build("kernel-debug", "6.12")
    session = evidence.session("bare")
    rows = kernel_counts(session, "cache", "image,symbol,address,line", "--symbol-path",
                         f"{debug}:{module_of('6.12').parent}")
    assert all("split.c:" in line for _, symbol, _, line in rows if symbol in OWN)

    slide = int(session.domains()["cache"]["symbols"]["slide"], 16)
    lines = {hex(int(address, 16) - slide): line for image, _, address, line in rows
             if line and image != "split"}
    expected = run("addr2line", "-e", debug / "vmlinux-dwarf", *lines).stdout.splitlines()
    assert len(lines) > 10
    for ours, theirs in zip(lines.values(), expected):
        ours, theirs = (line.split(" ")[0].split("/")[-1].split(":") for line in (ours, theirs))
        # In DWARF 5, binutils 2.40 takes a unit's first header for the unit's own file.
        assert ours == theirs or (ours[1], ours[0][-2:], theirs[0][-2:]) == (theirs[1], ".h", ".c")


@pytest.mark.scenario("modules")
def test_modules_are_named_as_they_lay_at_the_time(evidence):
    session = evidence.session("swap")
    print(evidence.command("first").stdout, evidence.command("second").stdout)
    between = evidence.json("between")["seconds"] * 1e9
    samples = [s for s in session.lines("sample")
               if s["domid"] and s["mode"] == "kernel" and int(s["ip"], 16) >= 0xffffffffc0000000]
    before = {s.get("symbol") for s in samples if s["time_ns"] < between}
    after = {s.get("symbol") for s in samples if s["time_ns"] > between}
    assert set(OWN) <= before and "other_spin" not in before
    assert "other_spin" in after and not after & set(OWN)


@pytest.mark.scenario("modules")
def test_dom0s_modules_are_named_and_identified(evidence):
    session = evidence.session("swap")
    assert {("split", name) for name in OWN} <= set(kernel_counts(session, "0", "image,symbol"))
    assert {image["build_id"] for image in session.lines("image") if image["name"] == "split"} == \
        {build_id(module_of("dom0")), build_id(module_of("6.1"))}


@pytest.mark.scenario("vandals")
def test_spoilt_tables_cost_only_that_guests_names(evidence):
    session = evidence.session("vandals")
    domains = session.domains()
    assert list(kernel_counts(session, "cache", "symbol")) == [None]
    assert "damaged" in domains["cache"]["symbols"]["note"]
    assert not set(OWN) & set(kernel_counts(session, "web", "symbol"))
    assert "has no end" in domains["web"]["symbols"]["note"]

    assert domains["db"]["symbols"]["resolved_percent"] >= 99
    assert next(iter(kernel_counts(session, "db", "symbol"))) == "chacha_permute"
    print(evidence.command("memory").stdout)
    assert int(evidence.command("memory").stdout.split()[1]) < 256 << 10


@pytest.mark.scenario("hidden")
def test_dom0_with_hidden_addresses_is_recorded_and_can_be_named(evidence):
    alone = evidence.session("alone")
    status = alone.run("report", "--symbol-status").stdout
    # This machine may have the very kernel in /boot, and then that is found.
    assert "kptr_restrict" in status or "found by: its build-id" in " ".join(status.split())
    assert "run as root" not in status

    for session, options in ((evidence.session("helped"), []),
                             (alone, ["--symbol-path", lab_build("kernel", "dom0") / "vmlinuz"])):
        assert "chacha_permute" in kernel_counts(session, "0", "symbol", *options)


@pytest.mark.parametrize("form", ["xen.gz", "xen-syms.map"])
def test_each_form_of_xens_symbols_agrees_with_nm(form):
    built = lab_build("xen", "lab")
    ours = {(address, name.split("#")[-1]) for address, kind, name in
            map(str.split, xenoprof("symbols", built / form).stdout.splitlines()) if kind in "tT"}
    theirs = {(words[0], words[2].split("#")[-1])
              for words in map(str.split, run("nm", built / "xen-syms").stdout.splitlines())
              if words[1] in "tT"}
    assert ours <= theirs and len(ours) > 0.95 * len(theirs)
    assert build_id(built / "xen-syms") in xenoprof("symbols", "--info", built / "xen.gz").stdout
