# SPDX-License-Identifier: GPL-2.0-or-later
"""What Debian's kernel needs to be a KVM host in the lab: its modules, QEMU and firmware."""
import lzma
import re
import shutil

from support import lab_build, run

FIRMWARE = ("seabios/bios-256k.bin", "qemu/kvmvapic.bin", "qemu/linuxboot_dma.bin")


def add_modules(directory):
    """In the form that dom0's load-modules takes."""
    kernel = lab_build("kernel", "dom0")
    listing = run("modprobe", "-d", kernel / "root", "-S", (kernel / "release").read_text().strip(),
                  "-C", "/dev/null", "--show-depends", "kvm-amd").stdout
    directory.mkdir(parents=True)
    with open(directory / "order", "w") as order:
        for path in re.findall(r"^insmod (\S+)", listing, re.M):
            name = path.split("/")[-1].removesuffix(".xz")
            with (lzma.open if path.endswith(".xz") else open)(path, "rb") as module:
                (directory / name).write_bytes(module.read())
            print(name, file=order)


def add_qemu(directory):
    package = lab_build("debian-qemu")
    libraries = package / "usr/lib/x86_64-linux-gnu"
    loader, program = libraries / "ld-linux-x86-64.so.2", package / "usr/bin/qemu-system-x86_64"
    needed = re.findall(r"=> (/\S+)", run(loader, "--library-path", libraries, "--list", program).stdout)
    directory.mkdir()
    for file in (program, loader, *needed, *(f"/usr/share/{name}" for name in FIRMWARE)):
        shutil.copy(file, directory)
    run("patchelf", "--set-interpreter", f"/in/qemu/{loader.name}", directory / program.name)


def prepare_host(directory):
    add_modules(directory / "kvm/lib/modules")
    add_qemu(directory / "qemu")
    # Only a kernel that unpacks itself moves itself.
    vmlinuz = lab_build("kernel", "dom0") / "vmlinuz"
    return ["--xen", "none", "--cpu", "amd", "--qemu-args", f"-kernel {vmlinuz}"]
