# SPDX-License-Identifier: GPL-2.0-or-later
"""Input past each stated limit, with 1 GiB of address space and a second of user time."""
import json
import random
import resource
import struct

import pytest

from fixtures import TEXT, make_elf, map_text, samples, write
from kallsyms import compress, make_vmlinuz
from session_bytes import chunk, file_header, record, stored_chunk, varint, zstd
from support import TOP, assert_refused, run
from traces import arrive, window

MIB = 1 << 20
SAMPLES, METADATA = 1, 2


def confined(*arguments, seconds=1, program="xenoprof"):
    def confine():
        resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    # The plain build: the sanitizers reserve far more address space than this.
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    result = run(TOP / "build/bin" / program, *arguments, check=False, preexec_fn=confine)

    # Not system time, which varies tenfold and more for the same input in a virtual machine.
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before < seconds
    return result


def sparse(path, start, size):
    with open(write(path, start), "r+b") as file:
        file.truncate(size)
    return path


@pytest.mark.parametrize("make, word", [
    (lambda: compress(bytes(MIB), "gzip") * 8192, "filler"),
    (lambda: compress(b"\x7fELF", "zstd") + compress(bytes(16 * MIB), "zstd") * 4096, "256 MiB"),
    (lambda: make_vmlinuz(b"\x7fELF" + bytes(MIB), "xz", size=2**32 - 1), "256 MiB"),
    (lambda: make_vmlinuz(b"\x7fELF" + bytes(MIB), "zstd", size=1000, spoil=lambda p: p * 65536),
     "stated size"),
    (lambda: f"{TEXT:x} T a\n" * (4 * MIB + 1), "4194304 symbols"),
    (lambda: f"{TEXT:x} T a\n" * (MIB + 1), "1048576 functions"),
    (lambda: f"{TEXT:x} T {'a' * 4000}\n" * 13000, "48 MiB"),
])
def test_a_symbol_file(tmp_path, make, word):
    assert_refused(confined("symbols", write(tmp_path / "file", make())), word)


@pytest.mark.parametrize("size", [257 * MIB, 4096 * MIB])
def test_a_huge_map(tmp_path, size):
    assert_refused(confined("symbols", sparse(tmp_path / "map", map_text(), size)), "map")


def test_a_stream_without_end():
    assert_refused(confined("symbols", "/dev/zero"), "/dev/zero")


def test_a_name_is_cut(tmp_path):
    for path in (write(tmp_path / "map", map_text("a" * MIB)), make_elf(tmp_path / "elf", "a" * 5000)):
        listing = confined("symbols", path).stdout
        assert "beta" in listing and "a" * 4097 not in listing


def line(**more):
    return json.dumps(samples(1, 1, **more)[0]) + "\n"


@pytest.mark.parametrize("make, word", [
    (lambda: line(note="x" * 16 * MIB), "16 MiB"),
    (lambda: line(stack=[{"mode": "user", "ip": "0x1"}] * 1025), "1024"),
    (lambda: line(stack=[{}] * 3 * MIB), "brackets"),
    (lambda: line(event="x" * 1025), "1024"),
    (lambda: "a title\n" * 21 + line(), "21"),
    (lambda: "".join(line(event=str(n)) for n in range(65)), "64"),
])
def test_lines_to_import(tmp_path, make, word):
    assert_refused(confined("import", "--session-dir", tmp_path, write(tmp_path / "lines", make())), word)


def packed_chunks(kind, records, count=1):
    stored = zstd(records)
    return b"".join(stored_chunk(kind, n, len(records), stored) for n in range(count))


def one_sample(changes, *fields, first=0x81):
    return record(3, bytes([first, changes]) + b"".join(map(varint, fields)))


@pytest.mark.parametrize("make, word", [
    (lambda: packed_chunks(METADATA, bytes(64 * MIB + 1)) + chunk(METADATA, 1, record(6)), "damaged"),
    (lambda: chunk(SAMPLES, 0, one_sample(0x80, 2**20 + 1, 0, 0)), "damaged"),
    (lambda: chunk(SAMPLES, 0, one_sample(0x88, 64, 1, 0, 0)), "damaged"),
    (lambda: chunk(SAMPLES, 0, one_sample(0x80, 1, 0, 0, 1025, *[0] * 2050, first=0xc1)), "damaged"),
    (lambda: packed_chunks(METADATA, record(10, 1, 10**6, b"\0\1a\0" * 10**6) * 16, 200), "damaged"),
    (lambda: packed_chunks(METADATA, record(10, 1, 10**4, (b"\0\1" + b"a" * 999 + b"\0") * 10**4) * 6, 200),
     "damaged"),
], ids=["chunk", "domains", "events", "frames", "many symbols", "long symbols"])
def test_a_session_gives_the_rest_and_a_warning(tmp_path, make, word):
    session = write(tmp_path / "session", file_header(1) + make())
    result = confined("report", "--format", "json", "--session", session)
    assert result.returncode == 0, result.stderr
    assert word in " ".join(json.loads(result.stdout)["warnings"])


def process(n):
    return record(17, 1, 0, 2**21 + n, 0, "", 0)


def image(n):
    return record(11, 2**21 + n, 1, 0, 1, "", 0, 0, 0, 0, 0, "", "", "", 0, 0, "")


@pytest.mark.parametrize("make, count, word", [(process, 2**22 + 1, "more processes"),
                                               (image, 2**20 + 1, "damaged")])
def test_records_up_to_the_limit_fit_and_the_rest_are_left_out(tmp_path, make, count, word):
    # The record's one long number runs through all its values.
    head, tail = make(0).split(varint(2**21))
    low = [bytes([0x80 | n & 0x7f, 0x80 | n >> 7]) for n in range(2**14)]
    parts = (b"".join(head + bits + varint(2**7 + high) + tail for bits in low)
             for high in range(count // 2**14 + 1))
    session = write(tmp_path / "session", file_header(1) + b"".join(
        stored_chunk(METADATA, n, len(part), zstd(part)) for n, part in enumerate(parts)))
    result = confined("report", "--session", session, seconds=60)
    assert result.returncode == 0 and word in result.stderr, result.stderr


@pytest.mark.parametrize("words, count, limit", [
    (["opreport", "--separate=cpu"], 513, "512"), (["xenoprof", "annotate", "--per-cpu"], 1025, "1024")])
def test_too_many_columns(make_session, words, count, limit):
    session = make_session({"type": "image", "domid": 1, "name": "k", "start": hex(TEXT),
                            "symbols": [[hex(TEXT), 0x300, "alpha"]]},
                           *(samples(1, 1, cpu=cpu) for cpu in range(count)))
    result = confined(*words[1:], *session.options[:2], program=words[0])
    assert result.returncode and limit in result.stderr and not result.stdout, result.stderr


def test_a_small_session_cannot_have_addresses_without_end(tmp_path):
    records = record(3, b"\x81\x80\1\0\2" + b"\1\0\2" * 8 * MIB)
    session = write(tmp_path / "session", file_header(1) + packed_chunks(SAMPLES, records))
    result = confined("report", "--session", session, seconds=60)
    assert result.returncode == 0 and "more addresses than its size allows" in result.stderr


@pytest.mark.parametrize("count, length", [(2**19 + 1, 1), (2**13 + 1, 1023)], ids=["many", "long"])
def test_symbols_up_to_the_limit_fit_and_the_rest_are_left_out(tmp_path, count, length):
    # Just past a power of two, where a growing array wastes most; noisy, so that it is no bomb.
    noise = random.Random(0).randbytes(MIB // 8)
    symbols = (b"\0\1" + b"a" * length + b"\0") * count
    chunks = (zstd(record(10, n, count, symbols) + record(99, noise)) for n in range(1, 100))
    size = len(record(10, 1, count, symbols) + record(99, noise))
    session = write(tmp_path / "session", file_header(1) + b"".join(
        stored_chunk(METADATA, n, size, stored) for n, stored in enumerate(chunks)))

    # This is no refusal: all up to the limit is read, which takes longer.
    result = confined("report", "--format", "json", "--session", session, seconds=60)
    assert result.returncode == 0, result.stderr
    assert "first 512 MiB" in " ".join(json.loads(result.stdout)["warnings"])


@pytest.mark.parametrize("start", [
    window(16384, arrive(1, 3)),
    struct.pack("<III", 0x2001f003, 0, 256 * MIB + 4),
], ids=["cpus", "window"])
def test_a_trace(tmp_path, start):
    assert_refused(confined("exits", "-i", sparse(tmp_path / "trace", start, 2048 * MIB)), "trace")


def test_what_we_write_never_counts_as_a_bomb(make_session):
    symbols = [[hex(TEXT + n), 1, "a" * 1000] for n in range(10000)]
    session = make_session(*({"type": "image", "domid": n, "name": "vmlinux", "start": hex(TEXT),
                              "symbols": symbols[:-n]} for n in (1, 2, 3)), samples(100, 3))
    assert session.report()["warnings"] == [] and list(session.counts("symbol")) == ["a" * 1000]


@pytest.mark.full
def test_a_week_of_rotation_meets_no_limit(tmp_path):
    """Together its files have more symbols, images and processes than one session may."""
    files, modules, processes = 7 * 24 * 4, 1600, 6400
    noise = record(99, random.Random(0).randbytes(MIB // 32))
    table = record(10, 1, 10**4, (b"\0\x10" + b"a" * 99 + b"\0") * 10**4)
    images = b"".join(record(11, 2 + n, 1, 1, 1, f"m{n}", n << 20, n << 20, n + 1 << 20, 0, 2**64 - 1,
                             "", "", "", 0, 0, "") for n in range(modules))
    rest = (record(2, 1, 1, "web", "", 1, 1) + table + images + noise
            + b"".join(record(17, 1, 0, pid, 0, "job", 0) for pid in range(processes)) + record(6))
    last = stored_chunk(METADATA, 1, len(rest), zstd(rest)) + chunk(
        SAMPLES, 2, one_sample(0x90, processes - 1, 1, 2, 2 * 8) + record(5, 900 * 10**9, 900))
    for n in range(files):
        write(tmp_path / f"auto-{n}.xenoprof", file_header(1) + chunk(
            METADATA, 0, record(1, "nmi-timer", "", "", 1, 1, 1772375400 + 900 * n, 0, f"auto-{n}")) + last)

    result = confined("report", "--session-dir", tmp_path, "--since=@1772375400", "--format=json",
                      "--by=process,image,symbol", seconds=60)
    report = json.loads(result.stdout)
    assert [(row["process"], row["image"], row["symbol"], row["samples"]) for row in report["rows"]] == [
        ("job", "m0", "a" * 99, files)]
    assert report["seconds"] == 7 * 86400
    assert not [text for text in report["warnings"] if "for web" not in text]


def test_ever_new_callers_fit_in_memory(tmp_path):
    deep = b"\x41\x02\0" + varint(1024) + b"\x01\x02" * 1024
    records = record(3, b"\x81\x80\x01\0\0" + deep * 12000)
    path = write(tmp_path / "deep.xenoprof",
                 file_header(1) + stored_chunk(SAMPLES, 0, len(records), zstd(records)))
    lines = confined("export", "--format=folded", "--session", path, seconds=3).stdout.splitlines()
    assert sorted(int(line.split()[-1]) for line in lines) == [1, 12000]


def test_domains_that_only_samples_name_do_not_multiply_the_intervals(tmp_path):
    nameless = record(3, b"".join(b"\x81\x80" + varint(key) + b"\0\0" for key in range(1, 2001)))
    path = write(tmp_path / "many.xenoprof", file_header(1) + chunk(
        SAMPLES, 0, nameless + record(4, 1, 1, 0, 0, 0) + record(5, 60 * 10**9, 6000)))
    assert json.loads(confined("report", "--interval=10ms", "--format=json", "--session", path)
                      .stdout)["samples"] == 2000


def test_a_high_key_costs_no_memory_in_each_file_of_a_rotation(tmp_path):
    for n in range(150):
        info = record(1, "timer", "", "", 1, 1, 1772375400 + 10 * n, 0, f"auto-{n}")
        write(tmp_path / f"auto-{n}.xenoprof",
              file_header(1) + chunk(METADATA, 0, info + record(2, 1 << 20, 1, "web", "", 1, 1))
              + chunk(SAMPLES, 1, record(5, 10**10, 10)))
    result = confined("report", "--session-dir", tmp_path, "--since=@1772375400", "--format=json", seconds=10)
    assert json.loads(result.stdout)["seconds"] == 1500
