# SPDX-License-Identifier: GPL-2.0-or-later
"""What Debian's perf records on a real KVM host, whose guests have different kernels and KASLR."""
import bisect
import collections
import re

import pytest

from perf_data import ANY_KERNEL, perf_report
from support import Session, lab_build, run

pytestmark = pytest.mark.scenario("kvm", host="kvm")

KERNELS = ("6.1", "6.12")


def pid_of(evidence, kernel):
    return int((evidence.directory / f"pid-{kernel}").read_text())


def name_of(evidence, kernel):
    """Only the first QEMU has put its name where perf sees it."""
    return "web" if kernel == "6.1" else f"vm-{pid_of(evidence, kernel)}"


def imported(evidence, directory, name):
    session = Session(directory)
    session.run("import", evidence.directory / f"{name}.data")
    return session


def guest_totals(evidence, data, kernel):
    """By perf's own reading of the file, nm, and where the guest said that its kernel lay."""
    listing = [line.split() for line in run("nm", "-n", lab_build("kernel-debug", kernel) / "vmlinux")
               .stdout.splitlines()]
    symbols = [(int(address, 16), name) for address, kind, name in listing if kind in "tTW"]
    linked = {name: address for address, name in symbols}
    console = (evidence.directory / f"console-{kernel}").read_text()
    slide = int(re.search(r"(\w+) T _stext", console)[1], 16) - linked["_stext"]

    totals = collections.Counter()
    dump = run("perf", "script", "-D", "-i", data).stdout
    for ip in re.findall(rf"SAMPLE\(IP, 0x4\): {pid_of(evidence, kernel)}/\d+: (\w+)", dump):
        if linked["_stext"] <= int(ip, 16) - slide < linked["_etext"]:
            totals[symbols[bisect.bisect(symbols, (int(ip, 16) - slide, "~")) - 1][0]] += 1
    return slide, totals, symbols


@pytest.mark.parametrize("name, anchor", [("plain", "instructions"), ("mounted", "perf.data")])
def test_each_guest_gets_its_own_names_from_a_vmlinuz(evidence, tmp_path, name, anchor):
    session = imported(evidence, tmp_path, name)
    options = [f"--vmlinux={name_of(evidence, kernel)}={lab_build('kernel', kernel)}/vmlinuz"
               for kernel in KERNELS]
    domains = session.domains(*options)
    assert set(domains) == {"host", *(name_of(evidence, kernel) for kernel in KERNELS)}

    print({name: entry["cpus"] for name, entry in domains.items()})
    assert (domains["web"]["cpus"] is not None) == (name == "plain"), "only a rate gives CPUs"

    for kernel in KERNELS:
        slide, theirs, symbols = guest_totals(evidence, evidence.directory / f"{name}.data", kernel)
        found = domains[name_of(evidence, kernel)]["symbols"]
        assert int(found["slide"], 16) == slide and anchor in found["slide_found_by"]
        ours = session.counts("symbol", *options, "--domain", name_of(evidence, kernel), "--mode=kernel")
        ours.pop(None, None)
        print(kernel, hex(slide), sum(ours.values()), list(ours.items())[:4])
        assert sum(ours.values()) == sum(theirs.values()) > 50
        addresses = collections.defaultdict(set)
        for address, symbol in symbols:
            addresses[symbol].add(address)
        assert ours == {symbol: sum(theirs[address] for address in addresses[symbol]) for symbol in ours}


def test_the_other_guests_kernel_gives_no_names(evidence, tmp_path):
    report = imported(evidence, tmp_path, "plain").report(
        f"--vmlinux=web={lab_build('kernel', '6.12')}/vmlinuz", "--domain=web", "--mode=kernel",
        "--by=symbol")
    assert "KASLR" in str(report["warnings"])
    assert [row["symbol"] for row in report["rows"]] == [None] or "is assumed" in str(report["warnings"])


def test_the_hosts_totals_are_perfs(evidence, tmp_path):
    session, kallsyms = imported(evidence, tmp_path, "plain"), evidence.directory / "kallsyms"
    totals = perf_report("perf", "report", "-i", evidence.directory / "plain.data", "--kallsyms", kallsyms)
    theirs = {name: count for (image, name), count in totals.items() if image == ANY_KERNEL}
    options = (f"--vmlinux=host={kallsyms}", "--no-demangle")
    ours = collections.Counter(session.counts("symbol", *options, "--domain=host", "--mode=kernel"))
    in_vcpus = session.counts("symbol", *options, "--mode=kvm")
    ours.update(in_vcpus)
    shared = ours.keys() & theirs.keys() - {None}
    print(len(shared), sum(ours[name] for name in shared), sum(ours.values()), list(in_vcpus.items())[:4])
    assert {name: ours[name] for name in shared} == {name: theirs[name] for name in shared}
    assert sum(ours[name] for name in shared) > 0.9 * sum(ours.values())
    assert {"kvm", "kvm_amd"} & set(session.counts("image", *options, "--mode=kvm"))

    # The host's kernel has moved too, and its vmlinuz lacks only the modules.
    from_image = session.counts("symbol", f"--vmlinux=host={lab_build('kernel', 'dom0')}/vmlinuz",
                                "--mode=kvm")
    from_image.pop(None, None)
    assert from_image and from_image.items() <= in_vcpus.items()
