# SPDX-License-Identifier: GPL-2.0-or-later
"""Loading a kernel's symbols."""
import os
import struct
import tempfile
from pathlib import Path

from measure import XENOPROF, Command, in_turns, lab_build, print_ratio

ROUNDS = 11

DECOMPRESSORS = {b"\xfd7": "xz", b"\x02\x21": "lz4", b"\x28\xb5": "zstd"}


def compare(what: str, path: Path, peer: str, theirs: Command, limit: float,
            output: str = os.devnull) -> None:
    mine, other = in_turns(ROUNDS, [XENOPROF, "symbols", path, "ffffffff81000110"], theirs, output=output)
    print_ratio(f"Symbols of {what}", "{:.0f} ms", mine.seconds * 1000, other.seconds * 1000, peer, limit)


def payload_of(vmlinuz: Path) -> bytes:
    image = vmlinuz.read_bytes()
    offset, length = struct.unpack_from("<II", image, 0x248)
    start = (image[0x1f1] + 1) * 512 + offset
    return image[start:start + length - 4]


def main() -> None:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        packed = Path(scratch) / "payload"
        for name in ("dom0", "6.1", "6.12"):
            vmlinuz = lab_build("kernel", name) / "vmlinuz"
            packed.write_bytes(payload_of(vmlinuz))
            tool = DECOMPRESSORS[packed.read_bytes()[:2]]
            for place, output in (("into memory", f"{scratch}/output"), ("to /dev/null", os.devnull)):
                compare(f"{name}'s vmlinuz", vmlinuz, f"`{tool} -dc` {place}", [tool, "-dc", packed], 1.2,
                        output)

    for name in ("6.1", "6.12"):
        vmlinux = lab_build("kernel-debug", name) / "vmlinux-dwarf"
        compare(f"{name}'s vmlinux, with DWARF", vmlinux, "`nm -n`", ["nm", "-n", vmlinux], 1.0)
