# SPDX-License-Identifier: GPL-2.0-or-later
"""The ways onto a real machine.  They start from a clone, so they test what is committed."""
import json
import os
import re

import pytest

from checks import assert_exact
from from_a_clone import WORK, clone, packages
from support import lab_build, run, setting

packaged = pytest.mark.scenario("packaged", host="debian")


@pytest.mark.full
def test_lintian_finds_no_error():
    assert set(packages()) == {f"xenoprof{part}"
                               for part in ("", "-agent", "-dkms", "-hypervisor", "-livepatch")}
    result = run("lintian", "--fail-on", "error", *packages().values(), check=False)
    print(result.stdout)
    assert result.returncode == 0, result.stdout + result.stderr


@packaged
@pytest.mark.parametrize("name", ["packaged", "cloned"])
def test_what_was_installed_does_the_main_job(evidence, name):
    session = evidence.session(name)
    assert_exact(session.report())
    assert session.report()["source"] == "nmi-timer"
    for domain, symbol in (("web", "in_twin_a"), ("Domain-0", "in_twin_b")):
        assert session.counts("symbol", "--domain", domain, "--mode", "user")[symbol] > 100
    for mode in ("xen", "kernel"):
        counts = session.counts("symbol", "--mode", mode)
        assert counts.get(None, 0) < 0.01 * sum(counts.values())


@packaged
def test_dkms_builds_the_driver(evidence):
    assert re.fullmatch(r"xenoprof/.*: installed\n", evidence.command("dkms").stdout)
    assert evidence.command("driver").returncode == 0


@packaged
def test_the_hypervisor_is_one_more_entry_with_its_symbols(evidence):
    images = re.findall(r"multiboot2?\s+/boot/(\S+)", (evidence.directory / "grub.cfg").read_text())
    assert "xenoprof" not in images[0] and f"xen-{setting('XEN_RELEASE')}~xenoprof.gz" in images
    assert any(re.search(r"\.[chS]:\d+", row["line"] or "") for row in evidence.json("annotated")["rows"])


@packaged
def test_the_unit_records_only_when_it_is_asked_to(evidence):
    assert evidence.command("enabled").stdout == "disabled\n"
    assert evidence.command("result").stdout == "success\n"
    report = evidence.json("rotated")
    assert report["rate"] == 19 and report["samples"] > 50


@packaged
def test_the_reports_need_no_library_of_xen(evidence):
    run("make", "-C", clone(), "reports")
    program, session = clone() / "build/reports/xenoprof", evidence.session("packaged")
    assert "libxen" not in run("ldd", program).stdout
    assert json.loads(run(program, "report", *session.options, "--format", "json").stdout) == session.report()


@pytest.mark.scenario("readme", host="fresh-debian")
def test_the_readme_leads_to_xens_functions_with_no_reboot(evidence):
    assert evidence.command("debian").stdout.startswith("13.")
    assert "xenoprof" not in evidence.command("xen").stdout
    assert re.search(r"% +\d+ +Domain-0 +xen +xen +[a-z_]\w+$", evidence.command("readme").stdout, re.M)
    report = evidence.json("report")
    assert report["backend"] == "live-patch" and report["xen_symbols"]["resolved_percent"] >= 99
    assert_exact(report)
    assert "xenoprof" not in evidence.command("payloads").stdout


@pytest.mark.full
def test_the_package_rebuilds_its_live_patch_without_the_source(tmp_path):
    run("dpkg-deb", "-x", packages()["xenoprof-livepatch"], tmp_path / "root")
    run(tmp_path / "root/usr/sbin/xenoprof-build-livepatch", "--output", tmp_path / "rebuilt")
    shipped, = (tmp_path / "root/usr/lib/xenoprof").iterdir()
    assert (tmp_path / "rebuilt" / shipped.name).read_bytes() == shipped.read_bytes()


@pytest.mark.full
def test_install_honours_destdir():
    run("make", "-C", clone(), "install", f"DESTDIR={WORK}/staged", "PREFIX=/opt/x")
    assert os.listdir(WORK / "staged") == ["opt"]
    assert "ExecStart=/opt/x/bin/xenoprof " in (
        WORK / "staged/opt/x/lib/systemd/system/xenoprof.service").read_text()


@pytest.mark.full
def test_the_overlay_goes_onto_a_tree_of_the_user_and_leaves_it_alone(tmp_path):
    tree = tmp_path / "tree"
    run("dpkg-source", "--no-copy", "-x", next(lab_build("xen-source").glob("*.dsc")), tree)
    with open(tree / "xen/common/version.c", "a") as source:
        source.write("void own_change(void);\nvoid own_change(void) {}\n")
    before = run("find", tree, "-printf", "%p %T@\n").stdout
    run("make", "-C", clone(), "xen", f"XEN_SRC={tree}")
    assert {"own_change", "prof_nmi"} <= set(run("nm", clone() / "build/xen/xen-syms").stdout.split())
    assert run("find", tree, "-printf", "%p %T@\n").stdout == before


@pytest.mark.full
@pytest.mark.parametrize("kernel", ["5.10", "7"])
def test_the_driver_builds_for_debians_oldest_and_newest_kernels(kernel):
    module = lab_build("other-driver", kernel) / "xenoprof.ko"
    assert run("/sbin/modinfo", "-F", "vermagic", module).stdout.startswith(f"{kernel}.")
