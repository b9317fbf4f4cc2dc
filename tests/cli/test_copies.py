# SPDX-License-Identifier: GPL-2.0-or-later
"""A session's copies, by script and import or by archive, give the reports that it gives."""
import json
import random

import pytest

from fixtures import P, TEXT, domain, make_elf, samples, write
from session_bytes import chunk, file_header, read_chunks, record, split_records, varint
from support import Session, xenoprof

START = 1772375400
SECOND = 10**9
WINDOWS = [("--since", f"@{START + since}", "--until", f"@{START + until}")
           for since, until in [(0, 3), (2, 23), (7, 40), (21, 25)]]


def sample_record(time_ns, pid=5):
    """Of domain key 1, in user mode at 0x1800."""
    return record(3, b"\x82\x90", pid, 1, 2 * time_ns, 2 * 0x1800)


def program_record(image_id, path):
    """With table 1."""
    return record(11, image_id, 1, 1, 2, path[1:], 0, 0, 0x1000, 0, 2**64 - 1, "", "", "", 0, 0, "", path)


def recording(number=0, name="", timed=True, metered=False, program="/job", more=b""):
    """
    Five spans of two seconds at 10 Hz, with a pause of two seconds before the last.  The guest works
    harder in each, and loses samples in the second and the last.  Unless it is timed, it is as
    the first release wrote it.
    """
    info = ["counters" if metered else "nmi-timer", "", "host", 10, 2, START + 20 * number, 0, name]
    info += [SECOND // 4, "x86_64", "built-in", 0x10, "boot", 20 * SECOND * number, number + 1] * timed
    metadata = (record(1, *info) + record(7, 0, "cycles" if metered else "cpu-clock")
                + record(2, 1, 7, "web", "", 1, 2) + record(10, 1, 1, 0, 0x1000, f"main{number}")
                + program_record(40, program)
                + record(17, 1, 0, 5, 0, "job", 0) + record(17, 1, 3, 5, 0, 0x1000, 0x1000, 0, 40) + more)
    chunks, stored, lost, awake = [(2, metadata)], 0, 0, 0
    for i, (count, loss) in enumerate([(2, 0), (8, 6), (12, 0), (16, 0), (20, 10)]):
        begin = 2 * SECOND * (i + (i == 4))
        if i == 4:
            chunks.append((1, record(5, 8 * SECOND, 0 if metered else 80, *[begin, 2] * timed)))
        stored, lost, awake = stored + count, lost + loss, awake + (count + loss) * SECOND // 10
        times = [begin + (n + 1) * 2 * SECOND // count - 1 for n in range(count)]
        chunks.append((1, b"".join(map(sample_record, times))
                       + record(4, 1, lost, i, int(i == 4), stored + lost + i, 0, awake * metered, 0)
                       + record(5, 2 * SECOND * (i + 1), 0 if metered else 20 * (i + 1),
                                *[begin + 2 * SECOND, 1 + (i > 0)] * timed)))
    return chunks + [(2, record(6))]


def store(path, chunks):
    write(path, file_header(1) + b"".join(chunk(kind, i, data) for i, (kind, data) in enumerate(chunks)))
    return Session(path.parent, path.stem)


@pytest.fixture(params=[False, True], ids=["ticks", "metered"])
def rotation(request, tmp_path):
    """Two members, 8 seconds apart.  Process 5 is another program in the second."""
    for number, program in enumerate(["/job", "/other"]):
        name = f"auto-{number}"
        store(tmp_path / f"{name}.xenoprof", recording(number, name, metered=request.param, program=program))
    session = Session(tmp_path)
    session.options = ["--session-dir", tmp_path]
    return session


def copy_of(session, tmp_path, *options, shuffle=False):
    lines = session.run("script", *options).stdout.splitlines(True)
    if shuffle:
        processes = [line for line in lines if json.loads(line)["type"] == "process"]
        lines = [line for line in lines if line not in processes]
        random.Random(1).shuffle(lines)
        lines += processes
    copy = Session(tmp_path / "copies", "copy")
    copy.run("import", "-", input="".join(lines))
    return copy


def test_the_copy_of_a_rotation_has_the_same_windows(rotation, tmp_path):
    whole = ("--since", f"@{START}")
    copy = copy_of(rotation, tmp_path, *whole, shuffle=True)
    assert copy.counts("image,symbol") == {("job", "main0"): 58, ("other", "main1"): 58}
    for options in (whole, *WINDOWS, (*whole, "--by", "time", "--interval", "3s")):
        assert copy.report(*options) == rotation.report(*options)


@pytest.mark.parametrize("window", WINDOWS, ids=" ".join)
def test_the_copy_of_a_window_has_what_the_window_has(rotation, tmp_path, window):
    original, session = rotation.report(*window), copy_of(rotation, tmp_path, *window)
    copy = session.report()
    keys = ("samples", "lost", "filtered", "taken", "seconds", "rows")
    assert {key: copy[key] for key in keys} == {key: original[key] for key in keys}

    # Only a window has a gap before the first span or after the last.
    assert session.report(*window)["gaps"] == original["gaps"]
    assert copy["gaps"] == [gap for gap in original["gaps"] if gap["until"] != START + 40]
    assert 0 < copy["samples"] < 116

    # A span that is cut keeps a whole number of ticks.
    assert copy["domains"][0]["cpus"] == pytest.approx(original["domains"][0]["cpus"],
                                                       abs=2 * 0.1 / original["seconds"])


def test_the_lines_of_a_window_have_its_times_and_totals(tmp_path):
    session = store(tmp_path / "one.xenoprof", recording())
    lines = session.script("--since", "+2s", "--until", "+5s")
    assert [line for line in lines if line["type"] in ("span", "lost", "filtered", "taken", "end")] == [
        {"type": "span", "from_ns": 2 * SECOND, "until_ns": 4 * SECOND, "ticks": 20, "cpus": 2,
         "counts": [{"domid": 7, "lost": 6, "filtered": 1}]},
        {"type": "span", "from_ns": 4 * SECOND, "until_ns": 5 * SECOND, "ticks": 10, "cpus": 2,
         "counts": [{"domid": 7, "filtered": 1}]},
        {"type": "lost", "domid": 7, "count": 6}, {"type": "filtered", "domid": 7, "count": 2},
        {"type": "taken", "domid": 7, "count": 22},
        {"type": "end", "elapsed_ns": 3 * SECOND, "ticks": 30, "complete": True}]
    times = [line["time_ns"] for line in lines if line["type"] == "sample"]
    assert len(times) == 14 and 2 * SECOND <= min(times) and max(times) < 5 * SECOND


def test_a_process_of_one_member_names_nothing_in_the_next(tmp_path):
    store(tmp_path / "auto-0.xenoprof", recording(0, "auto-0"))
    later = recording(1, "auto-1")
    later[0] = (2, b"".join(data for kind, data in split_records(later[0][1]) if kind != 17))
    store(tmp_path / "auto-1.xenoprof", later)
    lines = xenoprof("script", "--session-dir", tmp_path, "--since", "@1").stdout
    copy = Session(tmp_path, "copy")
    copy.run("import", "-", input=lines)
    assert copy.counts("symbol") == {"main0": 58, None: 58}


def test_a_mapping_from_just_before_its_process_was_found_stays_its_own(tmp_path):
    chunks = recording(more=record(17, 1, 0, 6, 7, "found", 0)
                       + record(17, 1, 3, 6, 5, 0x1000, 0x1000, 0, 40))
    chunks[1] = (1, sample_record(9, pid=6) + chunks[1][1])
    session = store(tmp_path / "one.xenoprof", chunks)
    assert copy_of(session, tmp_path).counts("process,symbol") == session.counts("process,symbol") == {
        ("job", "main0"): 58, ("found", "main0"): 1}


@pytest.mark.parametrize("timed", [False, True], ids=["first release", "timed"])
@pytest.mark.parametrize("metered", [False, True], ids=["ticks", "metered"])
def test_copies_have_the_windows_and_pauses_of_their_source(tmp_path, timed, metered):
    session = store(tmp_path / "auto-0.xenoprof", recording(0, "auto-0", timed, metered))
    archive = Session(tmp_path / "copies", "archive")
    copy = copy_of(session, tmp_path)
    session.run("archive", "-o", archive.path)
    for window in ((), ("--until", "+2s"), ("--since", "+3s", "--until", "+11s"), ("--since", "+10s")):
        assert archive.report(*window) == session.report(*window) == copy.report(*window)
    late = archive.report("--since", "+7s")
    assert (late["seconds"], late["lost"], len(late["gaps"])) == (3, 10, 1)


def test_an_archive_keeps_what_only_a_later_release_knows(tmp_path):
    chunks = recording(0, "auto-0", more=record(99, "metadata") + record(8, "mind this", "a new field"))
    [(_, info), *rest] = split_records(chunks[0][1])
    longer = record(1, info[2:], "another")
    chunks[0] = (2, longer + b"".join(data for _, data in rest))
    chunks[2] = (1, record(98, "timed") + chunks[2][1])
    chunks.insert(3, (77, b"\xff not records"))
    session = store(tmp_path / "auto-0.xenoprof", chunks)
    archive = Session(tmp_path / "copies", "auto-0")
    archive.path.parent.mkdir()
    session.run("archive", "-o", archive.path)

    copied = read_chunks(archive.path.read_bytes())
    assert [each for each in copied if each[0] != 2] == [each for each in chunks if each[0] != 2]
    metadata = [data for kind, records in copied if kind == 2 for _, data in split_records(records)]
    assert record(99, "metadata") in metadata and record(8, "mind this", "a new field") in metadata
    assert [data for data in metadata if data[:1] == varint(1)] == [
        record(1, info[2:].replace(b"auto-0", b""), "another")]
    assert archive.report() == session.report()

    # Rotation must not take it for one of its own, which it may delete.
    assert xenoprof("report", "--session-dir", archive.path.parent, check=False).returncode == 1


@pytest.mark.parametrize("program_id", [1, 2**32 - 1])
def test_new_symbols_in_an_archive_leave_the_programs_their_ids(tmp_path, program_id):
    chunks = recording(more=program_record(program_id, "/lib") + record(9, 1, "", "", "", TEXT, 0, 0, 1)
                       + record(17, 1, 3, 6, 0, 0x1000, 0x1000, 0, program_id))
    in_kernel = record(3, b"\x81\x80", 1, 2, 2 * (2**64 - P) - 1)
    chunks[1] = (1, sample_record(1, pid=6) + in_kernel + chunks[1][1])
    archive = Session(tmp_path, "archive")
    store(tmp_path / "one.xenoprof", chunks).run("archive", "-o", archive.path,
                                                 f"--vmlinux=web={make_elf(tmp_path / 'vmlinux')}")
    (tmp_path / "vmlinux").unlink()
    again = Session(tmp_path, "again")
    archive.run("archive", "-o", again.path)
    for session in (archive, again):
        assert session.counts("image,symbol") == {("job", "main0"): 58, ("lib", "main0"): 1,
                                                  ("vmlinux", "alpha"): 1}
        assert "damaged" not in str(session.report()["warnings"])
        assert [kind for kind, _ in read_chunks(session.path.read_bytes())].count(3) == 1


def test_an_archive_of_a_damaged_session_has_the_rest_and_says_so(tmp_path):
    session = store(tmp_path / "one.xenoprof", recording()[:-1])
    data = session.path.read_bytes()
    session.path.write_bytes(data.replace(sample_record(SECOND - 1), sample_record(SECOND - 2)))
    archive = Session(tmp_path, "archive")
    session.run("archive", "-o", archive.path)
    report = archive.report()
    assert (report["samples"], report["complete"]) == (56, False)
    assert "the session was damaged before it was archived" in report["warnings"]


def test_names_from_guests_stay_text_in_sample_lines(make_session):
    name = 'a"b\\c\n\x1b[2J\u00e9\U0001f600", "type": "end'
    session = make_session(
        domain(1, name), {"type": "process", "domid": 1, "pid": 5, "name": name},
        {"type": "image", "domid": 1, "name": name, "start": hex(P), "symbols": [[hex(P), 16, name]]},
        samples(2, 1, pid=5, event=name,
                stack=[{"mode": "kernel", "ip": hex(P)}, {"mode": "user", "ip": "0x0"}]))
    text = session.run("script").stdout
    assert text.isascii() and text.replace("\n", "").isprintable()
    frame = {"mode": "kernel", "ip": hex(P), "image": name, "symbol": name}
    assert session.lines("sample") == 2 * [{"type": "sample", "domid": 1, **frame, "pid": 5, "process": name,
                                            "event": name, "stack": [frame, {"mode": "user", "ip": "0x0"}]}]
