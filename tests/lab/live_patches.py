# SPDX-License-Identifier: GPL-2.0-or-later
"""What the hosts with an unmodified Xen need in their /in."""
import re
import shutil

from support import TOP, lab_build, run

# It replaces xen_extra_version(), by a struct livepatch_func of version 2.
BYSTANDER = """
.text
bystander: endbr64; lea text(%rip), %rax; ret
.section .rodata
text: .asciz "-bystander"
.section .livepatch.funcs, "aw"
.quad text, bystander, 0x{address}; .long 0, 9; .byte 2; .zero 71
.irp name, depends, xen_depends
.section .livepatch.\\name, "a", @note
.long 4, {size}, 3; .asciz "GNU"; .byte {build_id}
.endr
.section .note.GNU-stack, ""
"""


def build_bystander(path, release):
    """A live patch that has nothing to do with ours."""
    xen = lab_build("xen-stock", release=release) / "xen-syms"
    address, = re.findall(r"(\w+) T xen_extra_version$", run("nm", xen).stdout, re.M)
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", run("readelf", "-n", xen).stdout)[1])
    run("as", "-o", path.with_suffix(".o"),
        input=BYSTANDER.format(address=address, size=len(build_id), build_id=",".join(map(str, build_id))))
    run("ld", "-r", "--build-id=sha1", "-o", path, path.with_suffix(".o"))


def add_portable_tools(inputs, release):
    other, = {"4.17", "4.20"} - {release}
    for name, chosen in (("other-release", other), ("portable", release)):
        run("make", "-C", TOP, "portable", f"XEN_RELEASE={chosen}")
        shutil.copytree(TOP / "build/portable", inputs / name,
                        ignore=shutil.ignore_patterns("op[ach]*" if chosen == release else "op*"))


def prepare_unpatchable_host(inputs):
    shutil.copytree(lab_build("livepatch"), inputs / "payloads", ignore=shutil.ignore_patterns("*.o"))
    return ["--xen", lab_build("xen-unpatched", "CONFIG_LIVEPATCH=n") / "xen.gz"]
