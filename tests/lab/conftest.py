# SPDX-License-Identifier: GPL-2.0-or-later
"""Boots each kind of lab host once, for all the scenarios that the selected tests need."""
import collections
import json
import lzma
import os
import re
import shutil
import subprocess

import pytest

import flask_policies
import from_a_clone
import kvm_host
import live_patches
from support import TOP, Session, lab_build, run

HERE = TOP / "tests/lab"
RESULTS = TOP / "build/lab"

HOSTS = {
    "main": [],
    "slow": [],
    "loaded": [],
    "quiet": [],
    "scraper": [],
    "stock": ["--xen", "stock"],
    "stock-intel": ["--xen", "stock", "--cpu", "intel", "--release", "4.17"],
    "live": ["--xen", "live"],
    "live-4.17": ["--xen", "live", "--release", "4.17"],
    "live-intel": ["--xen", "live", "--cpu", "intel"],
    "live-nmis": ["--xen", "live", "--cpu", "amd", "--xen-args", "nmi=dom0 ucode=no-digest-check"],
    "live-one-cpu": ["--xen", "live", "--cpus", "1"],
    "live-vpmu": ["--xen", "live", "--cpu", "amd", "--xen-args", "vpmu=1"],
    "live-rounds": ["--xen", "live", "--cpu", "amd", "--cpus", "3", "--xen-args", "watchdog=force nmi=fatal"],
    **{f"portable-{release}": ["--xen", "live", "--release", release] for release in ("4.17", "4.20")},
    "waits": [],
    "waits-live": ["--xen", "live"],
    "waits-stock": ["--xen", "stock"],
    "inspect": [],
    "inspect-live": ["--xen", "live"],
    "inspect-stock": ["--xen", "stock"],
    "arm64": ["--arch", "arm64"],
    **{f"arm64-{model}": ["--arch", "arm64", "--cpu", model] for model in ("max", "no-pmu")},
    "four-cpus": ["--cpus", "4"],
    "one-cpu": ["--cpu", "intel", "--cpus", "1"],
    "icount": ["--cpu", "intel", "--icount"],
    "no-legacy-ports": ["--cpu", "amd", "--qemu-args", "-machine pit=off"],
    "nmis": ["--cpu", "amd", "--xen-args", "nmi=dom0 ucode=no-digest-check"],
    "failing": ["--cpu", "amd"],
    "hookless": ["--cpu", "amd", "--xen-args", "xenoprof-without=0xfd"],
    **{f"{vendor}-iommu": ["--cpu", vendor, "--xen-args", "watchdog=force nmi=fatal",
                           "--qemu-args", f"-device {vendor}-iommu,intremap=on"]
       for vendor in ("intel", "amd")},
    "intel": ["--cpu", "intel,pmu-firmware=on", "--xen-args", "watchdog=force"],
    "amd": ["--cpu", "amd,pmu-firmware=on", "--xen-args", "watchdog=force"],
    **{model: ["--cpu", model] for model in ("intel-v1", "intel-v2", "amd-legacy", "amd-v2")},
    "intel-hybrid": ["--cpu", "intel-v5,pmu-hybrid=on"],
    "frozen": ["--cpu", "intel,pmu-frozen=on"],
    "mute": ["--cpu", "amd,pmu-mute=on"],
    "vpmu": ["--cpu", "amd", "--xen-args", "vpmu=1"],
    "vmx": ["--cpu", "bochs"],
    "hvm": ["--hvm"],
    "pvh-dom0": ["--pvh-dom0"],
    "large": ["--cpus", "8", "--qemu-args", "-m 8192"],
    "soak": ["--cpu", "amd", "--cpus", "3", "--xen-args", "xenoprof-fail-one-in=50"],
    **{f"linux-{model}": ["--cpu", model, "--xen", "none"] for model in ("intel", "amd", "amd-v2")},
}

# These have a function that fills /in, and returns the options.
PREPARED_HOSTS = {
    "debian": from_a_clone.prepare_host,
    "fresh-debian": from_a_clone.prepare_fresh_host,
    "flask": flask_policies.prepare_host,
    "kvm": kvm_host.prepare_host,
    "programs": lambda _: ["--qemu-args", "-drive if=virtio,format=raw,snapshot=on,file=" +
                           str(lab_build("debian-programs") / "root.img")],
    "unpatchable": live_patches.prepare_unpatchable_host,
}

# The rest is left to "make check-full".
QUICK_SCENARIOS = {
    "main": {"abi", "unprivileged", "stacks", "exits", "frozen", "killed"},
    "intel": {"counting"},
    "live": {"live"},
    "waits": {"waits_credit2"},
    "inspect": {"inspect"},
    "arm64": {"arm64"},
}
SOAK_SECONDS = int(os.environ.get("SOAK_SECONDS", 600))

# For each scenario.
SECONDS = collections.defaultdict(lambda: 400, vmx=1200, large=1200, soak=SOAK_SECONDS + 1200)
SECONDS.update({"live-rounds": 2400, "programs": 900, "arm64": 200})

DRIVER = """
for name in {names}; do
    echo "scenario $name, at $(cut -d. -f1 /proc/uptime) s" >&2
    mkdir /out/$name
    cd /out/$name
    timeout {seconds} sh -exc ". /in/scenarios/lib.sh; . /in/scenarios/$name.sh" >log 2>&1
    echo $? >/out/$name/status
    xenoprof stop 2>/dev/null
done
true
"""


class Evidence:
    """What a scenario left behind."""

    def __init__(self, directory):
        self.directory = directory

    def session(self, name):
        return Session(self.directory, name)

    def command(self, name):
        out, err, status = ((self.directory / f"{name}.{part}").read_text()
                            for part in ("out", "err", "status"))
        return subprocess.CompletedProcess(name, int(status), out, err)

    def json(self, name):
        return json.loads(self.command(name).stdout)


def scenario_of(item):
    mark = item.get_closest_marker("scenario")
    return mark and (mark.kwargs.get("host", "main"), mark.args[0])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in filter(scenario_of, items):
        host, name = scenario_of(item)
        if name not in QUICK_SCENARIOS.get(host, ()):
            item.add_marker(pytest.mark.full)


def copy_program(path, directory):
    directory.mkdir()
    for file in (path, *re.findall(r"/\S+", run("ldd", path).stdout)):
        shutil.copy(file, directory)


def add_tool(directory):
    """Lend the lab the program that the directory is named after, as /in/NAME/run."""
    name = directory.name
    copy_program(f"/usr/bin/{name}", directory)
    home = f"/in/{name}"
    (directory / "run").write_text(
        f'#!/bin/sh\nexec {home}/ld-linux-x86-64.so.2 --library-path {home} {home}/{name} "$@"\n')
    (directory / "run").chmod(0o755)


def add_tmux(directory):
    add_tool(directory)
    shutil.copytree("/usr/lib/locale/C.utf8", directory / "C.utf8")
    (directory / "t").mkdir()
    shutil.copy("/lib/terminfo/t/tmux-256color", directory / "t")


def add_arm64_programs(inputs):
    for kernel in ("6.1", "6.12"):
        shutil.copytree(lab_build("module", kernel, HERE / "workload", arch="arm64"), inputs / kernel,
                        ignore=lambda _, files: [file for file in files if file != "split.ko"])
    run("aarch64-linux-gnu-gcc", "-O2", "-g", "-static", f"-I{TOP}/tools/xenoprof", "-o", inputs / "shares",
        HERE / "programs/shares.c", HERE / "programs/libshares.c")


def run_scenarios(host, names, options):
    work = RESULTS / host
    (work / "script").write_text(DRIVER.format(names=" ".join(names), seconds=SECONDS[host]))
    timeout = str(SECONDS[host] * (len(names) + 1))
    return subprocess.run([TOP / "lab/run", *options, "--timeout", timeout, "--in", work / "in",
                           "--out", work / "out", "--console", work / "console",
                           work / "script"]).returncode


def boot(host, names):
    work = RESULTS / host
    shutil.rmtree(work, ignore_errors=True)
    shutil.copytree(HERE / "scenarios", work / "in/scenarios")
    options = PREPARED_HOSTS[host](work / "in") if host in PREPARED_HOSTS else HOSTS[host]
    if "arm64" in options:
        add_arm64_programs(work / "in")
        return run_scenarios(host, names, options)
    release = options[options.index("--release") + 1] if "--release" in options else None
    probes = lab_build("probes", release=release)
    for probe in ("abi_probe", "pmu_probe", "stack_probe"):
        shutil.copy(probes / probe, work / "in")
    copy_program("/bin/true", work / "in/bin")
    shutil.copytree(TOP / "build/tests/programs", work / "in/bin", dirs_exist_ok=True)
    run("strip", "-o", work / "in/bin/stripped", work / "in/bin/twin_b")
    for kernel in ("6.1", "6.12") if "in_tree" in names else ():
        (work / f"in/in-tree-{kernel}").mkdir()
        shutil.copy(lab_build("kernel-in-tree", kernel) / "boot.elf", work / f"in/in-tree-{kernel}")
    for kernel in ("5.10", "7") if "inspect_others" in names else ():
        (work / f"in/kernel-{kernel}").mkdir()
        shutil.copy(lab_build("kernel", kernel) / "boot.elf", work / f"in/kernel-{kernel}")
    if "oprofile_scripts" in names:
        run("strip", "-g", "-o", work / "in/xen-syms", lab_build("xen", "lab") / "xen-syms")
    if "fleet" in names:
        shutil.copy(run("go", "env", "GOTOOLDIR").stdout.strip() + "/pprof", work / "in")
    if "scraped" in names:
        copy_program(lab_build("prometheus") / "usr/bin/prometheus", work / "in/prometheus")
    if {"linux_perf", "guest_perf", "kvm"} & set(names):
        add_tool(work / "in/perf")
    if "sources" in names:
        add_tool(work / "in/flock")
    if any(name.startswith("top") for name in names):
        add_tmux(work / "in/tmux")
    if any(name.startswith("exits") or name == "borrowed_trace" for name in names):
        shutil.copy(probes / "trace_probe", work / "in")
    if "other_patch" in names:
        live_patches.build_bystander(work / "in/bystander.livepatch", release)
    if "portable" in names:
        live_patches.add_portable_tools(work / "in", release)
    for kernel in ("6.1", "6.12"):
        (work / "in" / kernel).mkdir()
        for module in lab_build("module", kernel, HERE / "workload").glob("*.ko"):
            shutil.copy(module, work / "in" / kernel)
    if "driver_domain" in names:
        netback = next(lab_build("kernel", "6.12").glob("root/lib/modules/**/xen-netback.ko.xz"))
        (work / "in/6.12/xen-netback.ko").write_bytes(lzma.decompress(netback.read_bytes()))
    for module in lab_build("module", "dom0", HERE / "workload").glob("split.ko"):
        shutil.copy(module, work / "in")
    (work / "in/soak-seconds").write_text(str(SOAK_SECONDS))
    if host == "icount":
        # A debug Xen waits for three seconds as it boots, and that is three billion instructions.
        options = [*options, "--xen", lab_build("xen", "n") / "xen.gz"]
    if {"errors", "kernels"} & set(names):
        options = [*options, "--debug-kernels"]
    return run_scenarios(host, names, options)


@pytest.fixture(scope="session")
def boots():
    return {}


@pytest.fixture
def host(request):
    return scenario_of(request.node)[0]


@pytest.fixture
def evidence(request, host, boots, capfd):
    name = scenario_of(request.node)[1]
    if host not in boots:
        wanted = filter(None, map(scenario_of, request.session.items))
        with capfd.disabled():
            boots[host] = boot(host, dict.fromkeys(n for h, n in wanted if h == host))

    # An error in a fixture is reported apart from a test's failure.
    assert boots[host] == 0, f"lab/run ended with {boots[host]}; see {RESULTS / host}/console"
    directory = RESULTS / host / "out" / name
    assert (directory / "status").read_text() == "0\n", (directory / "log").read_text()[-3000:]
    return Evidence(directory)
