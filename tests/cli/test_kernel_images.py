# SPDX-License-Identifier: GPL-2.0-or-later
"""Stripped kernels and vmlinuz files: generated ones for every layout, and Debian's."""
import collections
import random
import re

import pytest

from fixtures import make_elf, write
from kallsyms import COMPRESSORS, LAYOUTS, Layout, compress, make_payload, make_stripped, make_vmlinuz
from support import assert_refused, lab_build, run, xenoprof


@pytest.mark.parametrize("count", [30, 509, 1501])
@pytest.mark.parametrize("version", LAYOUTS)
def test_each_layout_is_told_from_the_bytes(tmp_path, version, count):
    expected = make_stripped(tmp_path / "kernel", LAYOUTS[version], count)
    assert xenoprof("symbols", tmp_path / "kernel").stdout == expected


@pytest.mark.parametrize("layout", [Layout("unknown"), Layout("unknown", True), Layout("base", marker_size=2),
                                    Layout("base", sequence_size=5), Layout("self")], ids=str)
def test_an_unknown_layout_is_an_error(tmp_path, layout):
    make_stripped(tmp_path / "kernel", layout)
    assert_refused(xenoprof("symbols", tmp_path / "kernel", check=False), "layout", "System.map")


@pytest.fixture
def kernel(tmp_path):
    expected = make_stripped(tmp_path / "kernel")
    return (tmp_path / "kernel").read_bytes(), expected


@pytest.mark.parametrize("method", COMPRESSORS)
def test_each_compression(tmp_path, kernel, method):
    data, expected = kernel
    for content in (make_vmlinuz(data, method), make_payload(data, method), compress(data, method)):
        assert xenoprof("symbols", write(tmp_path / "any name", content)).stdout == expected


@pytest.mark.parametrize("method", COMPRESSORS)
def test_an_image_that_is_cut_short(tmp_path, kernel, method):
    whole = make_vmlinuz(kernel[0], method)
    for content in (whole[:len(whole) // 2], whole[:600],
                    make_vmlinuz(kernel[0], method, spoil=lambda payload: payload[:-200]),
                    make_vmlinuz(kernel[0], method, size=len(kernel[0]) - 1)):
        result = xenoprof("symbols", write(tmp_path / "vmlinuz", content), check=False)
        result.stderr = re.sub(r"^lzop: .*\n", "", result.stderr.lstrip())  # libarchive runs that program.
        assert_refused(result, "vmlinuz", "cut short", "copy it again")


@pytest.mark.parametrize("method", sorted(set(COMPRESSORS) - {"lzo"}))
def test_a_payload_that_is_cut_short(tmp_path, kernel, method):
    payload = make_payload(kernel[0], method, spoil=lambda stream: stream[:-200])
    assert_refused(xenoprof("symbols", write(tmp_path / "payload", payload), check=False), "cut short")


def test_damage_anywhere_never_crashes(tmp_path, kernel):
    rng = random.Random(6)
    for data in (kernel[0], make_elf(tmp_path / "elf").read_bytes()):
        places = [i for i, byte in enumerate(data) if byte not in (0, 0x55, 0x90)]
        for _ in range(60):
            spoilt = bytearray(data)
            for _ in range(3):
                spoilt[rng.choice(places)] = rng.randrange(256)
            result = xenoprof("symbols", write(tmp_path / "spoilt", bytes(spoilt)), "1000", check=False)
            assert result.returncode in (0, 1)


def text_symbols(text):
    return {tuple(words) for words in map(str.split, text.splitlines()) if words[1] in "tTwW"}


@pytest.mark.parametrize("name", ["6.1", "6.12", pytest.param("5.10", marks=pytest.mark.full),
                                  pytest.param("7", marks=pytest.mark.full)])
def test_debians_vmlinuz_gives_the_symbols_of_its_system_map(name):
    ours = text_symbols(xenoprof("symbols", lab_build("kernel", name) / "vmlinuz").stdout)
    theirs = text_symbols((lab_build("kernel-debug", name) / "System.map").read_text())
    print(f"{len(ours)} decoded, {len(theirs)} in System.map, {len(ours - theirs)} not among those")
    assert ours <= theirs and len(ours) > 0.99 * len(theirs)


def test_debians_vmlinux_lists_as_nm_does():
    vmlinux = lab_build("kernel-debug", "6.1") / "vmlinux"
    expected = run("nm", "-n", "--defined-only", vmlinux, env={"LC_ALL": "C", "PATH": "/usr/bin"}).stdout
    assert xenoprof("symbols", vmlinux).stdout.splitlines() == expected.splitlines()


@pytest.mark.parametrize("name", ["6.1", "6.12"])
def test_debians_vmlinux_and_its_map_agree_at_labels_and_aliases(name):
    directory = lab_build("kernel-debug", name)
    symbols = [line.split() for line in run("nm", "-S", directory / "vmlinux").stdout.splitlines()]
    aliases = collections.Counter(int(words[0], 16) for words in symbols if words[-2] in "tTwW")
    labels = {int(words[0], 16) for words in symbols if words[-2] in "tTwW" and len(words) == 3}
    shared = labels | {address for address, count in aliases.items() if count > 1}
    ends = {int(words[0], 16) + int(words[1], 16) for words in symbols
            if len(words) == 4 and int(words[0], 16) in shared}
    addresses = [f"{address:x}" for address in shared | ends]
    from_elf, from_map = (set(xenoprof("symbols", directory / file, *addresses).stdout.splitlines())
                          for file in ("vmlinux", "System.map"))
    named = {line for line in from_elf if not line.endswith("??")}
    assert len(named) > 100 and named <= from_map


def test_debians_stub_is_no_map():
    stub, = lab_build("kernel", "6.1").glob("root/boot/System.map-*")
    assert_refused(xenoprof("symbols", stub, check=False), "stub", "vmlinuz", "-dbg")
