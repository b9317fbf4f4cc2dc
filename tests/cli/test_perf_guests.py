# SPDX-License-Identifier: GPL-2.0-or-later
"""Generated recordings of KVM hosts: who gets which samples, and whose names."""
import re
import struct

import pytest

import perf_data as perf
from fixtures import TEXT, link, make_elf, map_text, write
from oprofile import op
from perf_data import GUEST_KERNEL, KERNEL, USER, PerfData, kvm_host
from support import Session, assert_refused, run, xenoprof

SLIDE = 0x1a200000


@pytest.fixture
def load(tmp_path):
    def load_file(data, name="current"):
        session = Session(tmp_path, name)
        session.messages = session.run("import", write(tmp_path / "perf.data", data)).stderr
        return session
    return load_file


@pytest.fixture
def kernels(tmp_path):
    return [f"--vmlinux={domain}={write(tmp_path / domain, map_text(f'{prefix}_a', f'{prefix}_b'))}"
            for domain, prefix in (("host", "host"), ("web", "web"), ("vm-200", "vm"))]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("form", [PerfData.file, PerfData.pipe])
@pytest.mark.parametrize("is_compressed", [False, True])
def test_each_guest_is_a_domain_with_its_own_names(load, kernels, order, form, is_compressed):
    session = load(form(kvm_host(TEXT, SLIDE, order=order), is_compressed))
    assert "warning" not in session.messages
    assert session.counts("domain,vcpu,mode,symbol,serves", *kernels) == {
        ("web", 1, "kernel", "web_a", None): 400, ("web", 1, "xen", "host_a", None): 100,
        ("vm-200", 0, "kernel", "vm_b", None): 200, ("vm-200", 1, "user", None, None): 150,
        ("host", None, "kernel", "host_b", None): 100, ("host", None, "kernel", "host_b", "vm-200"): 51}


def test_perf_reads_the_generated_file_alike(tmp_path):
    text = run("perf", "script", "-i", write(tmp_path / "data", kvm_host(TEXT).file()), "-G", "-F",
               "comm").stdout
    assert [text.split().count(name) for name in ("sshd", "vhost-200")] == [100, 51]


def test_cpus_by_domain_stacks_and_the_copy(load, kernels, tmp_path):
    session = load(kvm_host(TEXT, SLIDE).file())
    web = session.domains()["web"]
    assert (web["cpus"], web["xen_cpus"], web["kernel_cpus"]) == pytest.approx((0.5, 0.1, 0.4), abs=0.001)
    assert re.search(r"^web;host_b\S*;host_a\S* ",
                     session.run("export", "--format=folded", "-o-", *kernels).stdout,
                     re.M)
    copy = Session(tmp_path, "copy")
    copy.run("import", "-", input=session.run("script", *kernels).stdout)
    assert copy.counts("domain,mode,symbol") == session.counts("domain,mode,symbol", *kernels)
    assert copy.counts("domain", "--mode=kvm") == {"web": 100}


@pytest.mark.parametrize("has_guests", [False, True])
def test_no_view_says_xen(load, tmp_path, has_guests):
    made = kvm_host(TEXT) if has_guests else PerfData()
    made.samples(10, KERNEL, TEXT, 50, chain=(perf.IN_KERNEL, TEXT, TEXT + 9))
    made.add(perf.LOST, 0, made.pack("QQ", 1, 5))
    session, _ = load(made.file()), load(made.file(), "other")
    results = [session.run("report", *options) for options in (
        (), ("--callgraph",), ("--symbol-status",), ("--waits",), ("--by=mode,line",), ("--by=serves",))]
    results += [session.run("export", "--format=folded", "-o-"),
                xenoprof("diff", "--session-dir", tmp_path, "current", "other"),
                op("opreport", f"--session-dir={tmp_path}", "-l", home=tmp_path)]
    for result in results:
        text = (result.stdout + result.stderr).replace(str(tmp_path), "")
        assert result.stdout and not re.search("xen(?!oprof)|dom0", text, re.I), text
    for hint in (session.run("annotate", "--vmlinux", f"host={write(tmp_path / 'map', map_text())}",
                             "--force-symbols", check=False),
                 session.run("archive", "-o", tmp_path / "archive", "--force-symbols", "--vmlinux",
                             f"host={tmp_path / 'map'}")):
        assert "--sysroot or --vmlinux" in hint.stderr and "--xen" not in hint.stderr
    assert bool(re.search("CPUs +KVM +Kernel", results[0].stdout)) == has_guests
    assert_refused(session.run("report", "--xen", write(tmp_path / "map", map_text()), "--force-symbols",
                               check=False), "--vmlinux host=FILE")


def test_names_are_unique_and_usable(load):
    made = PerfData()
    for pid, name in enumerate(("twin", "twin", "host", "7", "a=b,c", "qemu:db", "vm-10", "qemu-kvm"), 10):
        made.name(pid, name)
        made.samples(1, GUEST_KERNEL, TEXT, pid, pid + 100)
    made.add(perf.CGROUP, 0,
             made.pack("Q", 9) + perf.padded(r"/machine-qemu\x2d3\x2dmail\x2d1.scope/libvirt/vcpu0"))
    made.samples(1, GUEST_KERNEL, TEXT, 30, cgroup=9)
    session = load(made.file())
    names = {"vm-10-twin", "vm-11-twin", "vm-12-host", "vm-13-7", "a_b_c", "db", "vm-16-vm-10", "vm-17",
             "mail-1"}
    assert session.counts("domain", "--domain", ",".join(names)) == dict.fromkeys(names, 1)


def test_a_qemu_that_perf_started_has_its_name(load):
    made, words = PerfData(), "perf kvm record qemu-kvm -name guest=web,debug-threads=on".split()
    made.features[perf.CMDLINE] = made.pack("I", len(words)) + b"".join(map(made.string, words))
    made.name(10, "qemu-kvm", is_exec=True)
    made.samples(1, GUEST_KERNEL, TEXT, 10, 11)
    assert load(made.file()).counts("domain") == {"web": 1}


def test_a_reused_thread_id_is_the_hosts_again(load):
    made = PerfData()
    made.samples(3, GUEST_KERNEL, TEXT, 10)
    made.time += 1
    made.fork(10, 1)
    made.samples(2, KERNEL, TEXT, 10)
    assert load(made.file()).counts("domain,mode") == {("vm-10", "kernel"): 3, ("host", "kernel"): 2}


def test_qemus_work_in_a_vcpu_is_the_hypervisors(load, tmp_path):
    made = PerfData()
    made.map(10, 0x7000_0000, 0x1000, 0x1000, make_elf(tmp_path / "qemu", "emulate", base=0x401000))
    made.build_id(tmp_path / "qemu", "11" * 20)
    made.samples(1, GUEST_KERNEL, TEXT, 10, 11)
    made.samples(2, USER, 0x7000_0110, 10, 11)
    made.samples(3, USER, 0x7000_0210, 10)
    assert load(made.file()).counts("domain,mode,symbol,service") == {
        ("vm-10", "kernel", None, None): 1, ("vm-10", "xen", "emulate", None): 2,
        ("host", "user", "beta", "device-model"): 3}


def test_losses_are_not_counted_twice(load):
    made = kvm_host(TEXT)
    made.add(perf.LOST, 0, made.pack("QQ", 1, 30))
    made.add(perf.LOST_SAMPLES, 0, made.pack("Q", 4))
    made.add(perf.LOST_SAMPLES, 0, made.pack("Q", 30), time=0)
    assert "34 lost, 0 filtered, of 1035 taken" in load(made.file()).run("report").stdout


def test_perf_places_a_kernel_by_text_and_not_by_stext(load, tmp_path):
    """On arm64 they are 64 KiB apart."""
    base, made = 0xffff800008000000, PerfData(arch="aarch64")
    made.kernel(base + SLIDE)
    made.samples(1, KERNEL, base + SLIDE + 0x10110, 1)
    text = f"{base:x} T _text\n" + map_text(base=base + 0x10000).split("\n", 1)[1]
    session = load(made.file())
    assert session.counts("symbol", "--vmlinux", f"host={write(tmp_path / 'map', text)}") == {"alpha": 1}
    session.run("export", "--format=perf", "-o", tmp_path / "out")
    assert "arch : aarch64" in run("perf", "report", "--header-only", "-i", tmp_path / "out").stdout


def test_modules_and_bpf_programs(load, tmp_path):
    made, module = kvm_host(TEXT), 0xffffffffc0100000
    for start, path in ((module, "/lib/modules/6.1/kvm-amd.ko.xz"), (module + 0x8000, "[moved]")):
        made.map(perf.HOST, start, 0x9000, 0, path, KERNEL)
        made.samples(1, KERNEL, start + 8, 100, 103)
    made.add(perf.KSYMBOL, 0, made.pack("QIHH", module - 0x1000, 64, 1, 0) + perf.padded("bpf_prog_1_drop"))
    made.samples(1, KERNEL, module - 0x1000, 100, 103)
    listed = f"{module:x} t svm_run\t[kvm_amd]\n{module + 0x7000:x} t elsewhere\t[moved]\n"
    option = f"--vmlinux=host={write(tmp_path / 'kallsyms', map_text() + listed)}"
    assert load(made.file()).counts("image,symbol", option, "--mode=xen", "--exclude-symbol=alpha") == {
        ("kvm_amd", "svm_run"): 1, ("moved", None): 1, ("bpf", "bpf_prog_1_drop"): 1}


@pytest.mark.parametrize("machine, named", [(100, {"web_a": 400}), (0, {None: 400})])
def test_a_guests_own_record_places_it_unless_it_could_be_anothers(load, kernels, machine, named):
    made = kvm_host(TEXT + SLIDE)
    made.kernel(TEXT + SLIDE, machine)
    wide = map_text("web_a", "web_b").replace(f"{TEXT + 0x300:x}", f"{TEXT + (8 << 20):x}")
    option = kernels[1]
    with open(option.split("=")[2], "w") as file:
        file.write(wide)
    assert load(made.file()).counts("symbol", option, "--domain=web", "--mode=kernel") == named


def test_only_the_true_slide_puts_samples_at_instructions(load, tmp_path):
    """Each 2 MiB of this kernel has a function, with instructions of a length of its own."""
    source = ".text\n.globl _text, _stext, _etext\n_text:\n_stext:\n"
    for name, instruction in (("five", "mov $1, %eax"), ("seven", "mov $1, %rax"),
                              ("three", "mov %rax, %rbx")):
        source += f".type {name}, @function\n{name}:\n.rept 99\n{instruction}\n.endr\n"
        source += f".size {name}, .-{name}\n.balign 2 << 20, 0xcc\n"
    option = f"--vmlinux=vm-10={link(tmp_path / 'vmlinux', source + '_etext:')}"

    def report(step, count):
        made = PerfData()
        for i in range(count):
            made.samples(1, GUEST_KERNEL, TEXT + SLIDE + (2 << 20) + step * i, 10)
        result = load(made.file()).report(option, "--by=symbol")
        return [row["symbol"] for row in result["rows"]], "KASLR" in str(result["warnings"])

    assert report(7, 30) == (["seven"], False)
    assert report(7, 5) == report(4, 30) == ([None], True)


def test_an_assumed_slide_is_warned_of(load, kernels):
    assert "slide of web is assumed" in load(kvm_host(TEXT).file()).run("report", kernels[1]).stderr


def test_bad_files(load, tmp_path):
    made = kvm_host(TEXT)
    for data in (made.file()[:8], made.file()[:150], made.pipe()[:40]):
        assert_refused(Session(tmp_path).run("import", write(tmp_path / "bad", data), check=False), "is cut")
    assert "cut short" in load(made.pipe(True)[:-20]).messages
    assert "imported 1000 samples" in load(made.pipe()[:-20]).messages

    made.records = [struct.pack("<IHH", perf.FINISHED_ROUND, 0, 8) * (4 << 20)]
    assert "unpacks to over 1000 times" in load(made.file(True)).messages
