# SPDX-License-Identifier: GPL-2.0-or-later
"""Real recordings: how they begin, and how large they are."""
import json
import struct
from pathlib import Path

from in_the_lab import boot, samples_of
from measure import WORK, XENOPROF, lab_build, output_of, print_ratio, print_row

RUNSTATE_CHANGE, OFFLINE = 0x21001, 3
SAMPLE_CHUNK = 1


def record() -> Path:
    return boot("recordings", "recordings.sh", "--xen", lab_build("xen", "n") / "xen.gz")


def recording(name: str) -> Path:
    """The last run's will do."""
    path = WORK / f"recordings/out/{name}.xenoprof"
    if not path.exists():
        record()
    return path


def count_pauses(trace: Path) -> int:
    data, offset, pauses = trace.read_bytes(), 0, 0
    while offset < len(data):
        header, = struct.unpack_from("<I", data, offset)
        pauses += header & 0x0ffff0ff == RUNSTATE_CHANGE | OFFLINE << 4
        offset += 4 + 8 * (header >> 31) + 4 * (header >> 28 & 7)
    return pauses


def sample_bytes(session: Path) -> int:
    data, offset, total = session.read_bytes(), 16, 0
    while offset < len(data):
        kind, _, _, size = struct.unpack_from("<4I", data, offset + 4)
        total += (28 + size) * (kind == SAMPLE_CHUNK)
        offset += 28 + size
    return total


def print_size(name: str, what: str) -> None:
    session, export = recording(name), WORK / f"recordings/{name}.data"
    output_of(XENOPROF, "export", "--session", session, "--format", "perf", "-o", export)
    count = samples_of(session)
    print_ratio(f"Bytes per sample, {what}", "{:.1f}", sample_bytes(session) / count,
                export.stat().st_size / count, "perf.data", 1 / 5)
    print_row(f"Bytes per session besides, {what}: the symbols of Xen and three kernels",
              f"{session.stat().st_size - sample_bytes(session):,}", "", f"{count:,} samples")


def print_start(out: Path) -> None:
    called, started, named = (float((out / name).read_text()) for name in ("called", "started", "named"))
    lines = map(json.loads, output_of(XENOPROF, "script", "--session", out / "start.xenoprof").splitlines())
    first = started - called + min(line["time_ns"] for line in lines if line["type"] == "sample") / 1e9
    pauses, control = count_pauses(out / "start.trace"), count_pauses(out / "paused.trace")
    print_row("`start` to first sample, with 3 guests", f"at most {first:.1f} s",
              f"symbols read: {named - called:.1f} s", "", "before the symbols", first < named - called)
    print_row("vCPUs paused meanwhile", str(pauses), f"three times `xl pause`: {control}", "", "0",
              pauses == 0 < control)


def main() -> None:
    out = record()
    print_size("flat", "flat")
    print_size("stacks", "with stacks")
    print_start(out)
