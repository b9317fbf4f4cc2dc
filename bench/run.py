# SPDX-License-Identifier: GPL-2.0-or-later
"""Times xenoprof beside other programs, in turns, and prints the ratios."""
import os
import shutil
import statistics
import struct
import subprocess
import tempfile
import time
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
XENOPROF = str(TOP / "build/bin/xenoprof")
ROUNDS = 11

DECOMPRESSORS = {b"\xfd7": "xz", b"\x02\x21": "lz4", b"\x28\xb5": "zstd"}


def lab_build(*arguments: str) -> Path:
    return Path(subprocess.check_output([str(TOP / "lab/build"), *arguments], text=True).strip())


def compare(title: str, ours: list[str], theirs: list[str], target: float, output: str = os.devnull) -> None:
    times: list[list[float]] = [[], []]
    for _ in range(ROUNDS):
        for command, results in zip((ours, theirs), times):
            with open(output, "wb") as stream:
                start = time.perf_counter()
                subprocess.run(command, stdout=stream, check=True, env={"LC_ALL": "C"})
                results.append(time.perf_counter() - start)
    mine, other = (statistics.median(results) for results in times)
    print(f"| {title} | {mine * 1000:.0f} ms | {other * 1000:.0f} ms | {mine / other:.2f} | {target} |")


def program(name: str) -> str:
    return shutil.which(name) or name


def payload_of(vmlinuz: Path) -> bytes:
    image = vmlinuz.read_bytes()
    offset, length = struct.unpack_from("<II", image, 0x248)
    start = (image[0x1f1] + 1) * 512 + offset
    return image[start:start + length - 4]


def loading(path: Path) -> list[str]:
    return [XENOPROF, "symbols", str(path), "ffffffff81000110"]


def main() -> None:
    print("| Loading the symbols of | xenoprof | The other | Ratio | Target |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        packed = Path(scratch) / "payload"
        for name in ("dom0", "6.1", "6.12"):
            vmlinuz = lab_build("kernel", name) / "vmlinuz"
            packed.write_bytes(payload_of(vmlinuz))
            tool = DECOMPRESSORS[packed.read_bytes()[:2]]
            release = (vmlinuz.parent / "release").read_text().strip()
            for place, output in (("into memory", f"{scratch}/output"), ("to /dev/null", os.devnull)):
                compare(f"vmlinuz-{release}, against `{tool} -dc` {place}", loading(vmlinuz),
                        [program(tool), "-dc", str(packed)], 1.2, output)

    for name in ("6.1", "6.12"):
        vmlinux = lab_build("kernel-debug", name) / "vmlinux-dwarf"
        compare(f"vmlinux {name} with DWARF, against `nm -n`", loading(vmlinux),
                [program("nm"), "-n", str(vmlinux)], 1.0)


if __name__ == "__main__":
    main()
