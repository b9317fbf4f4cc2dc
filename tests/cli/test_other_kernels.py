# SPDX-License-Identifier: GPL-2.0-or-later
"""Linux and Xen for arm64 and PowerPC, as symbol files."""
import re
import struct

import pytest

from fixtures import TEXT, build_id, domain, make_elf, map_text, samples, write
from kallsyms import ARM64_LAYOUTS, compress, make_arm64_image, make_zboot
from oracles import annotate
from support import assert_refused, lab_build, run, xenoprof

ARM64_TEXT, POWER_TEXT = 0xffff800008000000, 0xc000000000000000
KERNELS = {"linux-image-cloud-arm64": "aarch64", "linux-image-6.12-cloud-arm64": "aarch64",
           "linux-image-powerpc64le": "ppc64le"}

# What Linux leaves out of kallsyms: aliases for the EFI stub, mapping symbols, and the linker's stubs.
LEFT_OUT = r"^__efistub_|\$[xd]$|\.(plt|long)_branch\."


def machine(name):
    return {"type": "session", "arch": name}


def info(path):
    return dict(re.findall(r"^([\w-]+): +(.*)", xenoprof("symbols", "--info", path).stdout, re.M))


def functions(listing):
    return {(int(address, 16), name.split("#")[-1])
            for address, name in re.findall(r"^(\w+) [tTW] (\S+)$", listing, re.M)}


def listed(path):
    return functions(xenoprof("symbols", path).stdout)


@pytest.mark.parametrize("in_place", [False, True], ids=["RELA", "RELR"])
@pytest.mark.parametrize("release", ARM64_LAYOUTS)
def test_each_layout_of_an_image(tmp_path, release, in_place):
    image, symbols = make_arm64_image(ARM64_LAYOUTS[release], in_place=in_place)
    path = write(tmp_path / "Image", image)
    assert listed(path) == functions(symbols)
    assert info(path).items() >= {"Machine": "aarch64", "Release": "6.1.0-test",
                                  "Build-id": "11" * 20}.items()


@pytest.mark.parametrize("name, pack", [
    ("Image", lambda image: image), ("Image.gz", lambda image: compress(image, "gzip")),
    ("a.efi", lambda image: make_zboot(image, "gzip")), ("a.efi", lambda image: make_zboot(image, "zstd")),
    ("a.efi", lambda image: make_zboot(image, "zstd", counts_size=True)),
])
def test_each_form_is_found_by_its_build_id(make_session, tmp_path, name, pack):
    (tmp_path / "boot").mkdir()
    write(tmp_path / "boot" / name, pack(make_arm64_image(ARM64_LAYOUTS["6.1"])[0]))
    start = 0xffffb1a2c3e50000
    session = make_session(machine("aarch64"), domain(1, "web", build_id="11" * 20, text_start=hex(start)),
                           samples(2, 1, start + 0x44))
    assert session.counts("symbol", "--symbol-path", tmp_path / "boot") == {"function_3": 2}


@pytest.mark.parametrize("spoil, words", [
    (lambda image: image[:0x10100], "cut short"), (lambda image: image[:-24], "cut short"),
    (lambda image: image[:0x18] + b"\1" + image[0x19:], "big-endian"),
    (lambda image: make_zboot(image, "gzip")[:-100], "cut short"),
])
def test_a_bad_image(tmp_path, spoil, words):
    path = write(tmp_path / "Image", spoil(make_arm64_image(ARM64_LAYOUTS["6.1"])[0]))
    assert_refused(xenoprof("symbols", path, check=False), words)


def kernel_map(path, text, stext, anchor):
    places = {"_text": text, "_stext": stext, "_etext": stext + 0x1000}
    return write(path, f"{places[anchor]:x} T {anchor}\n{stext + 0x100:x} T alpha\n"
                       f"{stext + 0x110:x} t __pi_$x\n{stext + 0x200:x} T start_kernel\n")


@pytest.mark.parametrize("anchor", ["_text", "_stext", "_etext"])
@pytest.mark.parametrize("arch, text, stext, slide", [
    ("aarch64", ARM64_TEXT, ARM64_TEXT + 0x10000, 0x2f1a5c630000),
    ("aarch64", ARM64_TEXT, ARM64_TEXT + 0x800, 0x2f1a5c630000),
    ("ppc64le", POWER_TEXT, POWER_TEXT, 0x8004000),
])
def test_slides(make_session, tmp_path, arch, text, stext, slide, anchor):
    start = stext + slide
    session = make_session(machine(arch),
                           domain(1, "web", text_start=hex(start), text_end=hex(start + 0x1000)),
                           samples(1, 1, start + 0x100), samples(2, 1, start + 0x1fc))
    option = f"--vmlinux=web={kernel_map(tmp_path / 'map', text, stext, anchor)}"
    assert session.counts("symbol", option) == {"alpha": 3}


def test_an_impossible_slide(make_session, tmp_path):
    session = make_session(machine("aarch64"), domain(1, "web", text_start=hex(ARM64_TEXT + 0x1000)),
                           samples(1, 1, ARM64_TEXT))
    path = kernel_map(tmp_path / "map", ARM64_TEXT, ARM64_TEXT, "_stext")
    assert_refused(session.run("report", f"--vmlinux=web={path}", check=False), "laid out unlike")


@pytest.mark.parametrize("arch, own, make", [
    ("aarch64", "x86_64", make_elf), ("s390x", "x86_64", make_elf),
    ("x86_64", "aarch64", lambda path: write(path, map_text(second="__cpu_setup"))),
    ("aarch64", "ppc64le", lambda path: write(path, map_text(second="system_call_common"))),
])
def test_a_file_of_another_architecture(make_session, tmp_path, arch, own, make):
    session = make_session(machine(arch), samples(1, 1, TEXT + 0x100))
    option = f"--vmlinux=1={make(tmp_path / 'file')}"
    assert_refused(session.run("report", option, check=False), f"is for {own}", f"from {arch}")
    assert session.counts("symbol", option, "--force-symbols") == {"alpha": 1}


def test_an_unknown_machine(tmp_path):
    elf = make_elf(tmp_path / "vmlinux").read_bytes()
    path = write(tmp_path / "vmlinux", elf[:18] + struct.pack("<H", 243) + elf[20:])
    assert_refused(xenoprof("symbols", path, check=False), "not for x86, arm64")


def test_a_big_endian_kernel(make_session, tmp_path):
    path = tmp_path / "vmlinux"
    run("clang", "--target=powerpc64-linux-gnu", "-mabi=elfv2", "-x", "assembler", "-", "-nostdlib",
        "-static",
        "-fuse-ld=lld", f"-Wl,-Ttext={POWER_TEXT:#x},-e,0,--build-id", "-o", path,
        input=".abiversion 2\nstart_kernel: mflr 0\nbl alpha\nalpha: blr\n")
    assert info(path).items() >= {"Machine": "ppc64", "Build-id": build_id(path)}.items()
    session = make_session(machine("ppc64"), samples(1, 1, POWER_TEXT))
    [function] = annotate(session, f"--vmlinux=1={path}")["functions"]
    assert [(row["text"], row["target"]) for row in function["instructions"]] == \
        [("mflr r0", None), (f"bl {POWER_TEXT + 8:#x}", "alpha")]


@pytest.mark.full
@pytest.mark.parametrize("package", KERNELS)
def test_debians_kernels_agree_with_their_maps(make_session, tmp_path, package):
    kernel, debug = lab_build("foreign-kernel", package), lab_build("foreign-kernel", package, "debug")
    files = [kernel / "vmlinuz", debug / "vmlinux", tmp_path / "other"]
    if KERNELS[package] == "ppc64le":  # Debian leaves the symbol table in.
        run("llvm-objcopy", "--strip-all", files[0], files[2])
    else:
        write(files[2], make_zboot(files[0].read_bytes(), "lz4"))

    theirs = functions((debug / "System.map").read_text())
    at = {name: int(address, 16) for address, name in
          re.findall(r"^(\w+) . (_[se]text)$", (debug / "System.map").read_text(), re.M)}
    theirs = {(address, name) for address, name in theirs if at["_stext"] <= address < at["_etext"]}
    kept = {(address, name) for address, name in theirs if not re.search(LEFT_OUT, name)}
    expected = {"Content": "Linux, as ELF", "Machine": KERNELS[package], "Build-id": build_id(files[1]),
                "Release": (kernel / "release").read_text().strip()}
    assert len(kept) > 30000
    for path in files:
        assert info(path).items() >= expected.items()
        ours = {(address, name) for address, name in listed(path) if at["_stext"] <= address < at["_etext"]}
        assert kept - ours == set()
        assert [name for _, name in ours - theirs if not re.search(LEFT_OUT, name)] == []
    assert info(debug / "System.map")["Machine"] == KERNELS[package]

    slide, some = 0x7650000, sorted(kept)[::50]
    session = make_session(machine(KERNELS[package]), domain(1, "web", text_start=hex(at["_stext"] + slide)),
                           *(samples(1, 1, address + slide) for address, _ in some))
    for path in (*files, debug / "System.map"):
        names = [sample["symbol"] for sample in session.lines("sample", f"--vmlinux=1={path}")]
        assert {(address, name) for (address, _), name in zip(some, names, strict=True)} - theirs == set()


@pytest.mark.full
@pytest.mark.parametrize("package", KERNELS)
def test_debians_modules(make_session, tmp_path, package):
    [path] = lab_build("foreign-kernel", package).glob("dummy.ko*")
    plain = write(tmp_path / "dummy.ko", path.read_bytes())
    if path.suffix == ".xz":
        run("xz", "-df", plain.rename(tmp_path / path.name))
    [offset] = re.findall(r"^(\w+) t dummy_xmit$", run("llvm-nm", plain).stdout, re.M)
    base = 0xffff800001230000
    session = make_session(machine(KERNELS[package]), samples(1, 1, base + int(offset, 16)))
    [function] = annotate(session, f"--vmlinux=1={path}@{base:#x}")["functions"]
    assert function["symbol"] == "dummy_xmit"
    assert ("bl", "consume_skb") in {(row["text"], row["target"]) for row in function["instructions"]}
    assert info(path)["Build-id"] == build_id(plain)


@pytest.mark.full
@pytest.mark.parametrize("release", ["4.17", "4.20"])
def test_debians_xen(make_session, release):
    root = lab_build("foreign-kernel", "xen", release=release)
    binary, syms = root / f"boot/xen-{release}-arm64", root / f"usr/lib/debug/boot/xen-syms-{release}-arm64"
    theirs = functions(run("llvm-nm", syms).stdout)
    [address] = [address for address, name in theirs if name == "do_trap_guest_sync"]
    ours = listed(binary)
    assert len(ours) > 2000 and {at for at, _ in ours} <= {at for at, _ in theirs}
    assert info(binary)["Build-id"] == build_id(syms)

    session = make_session(machine("aarch64"), samples(1, 1, address + 4, "xen"))
    for path in (binary, syms, f"{syms}.map"):
        assert info(path)["Content"].startswith("Xen")
        assert session.counts("symbol", "--xen", path) == {"do_trap_guest_sync": 1}
    [first], [second] = (annotate(session, "--xen", path)["functions"] for path in (binary, syms))
    assert first["instructions"][:20] == second["instructions"][:20]
