# SPDX-License-Identifier: GPL-2.0-or-later
"""Sessions as files: import, script, names, damage and versions."""
import json
import resource

import pytest

from fixtures import P, XEN_TEXT, domain, make_elf, samples, write
from session_bytes import chunk, file_header, record, varint
from support import XENOPROF, Session, assert_refused, run, xenoprof

SAMPLE = json.dumps(samples(1, 1)[0])
CLEAN = f'{json.dumps(domain(1, "web"))}\n{SAMPLE}\n{SAMPLE}\n'


def test_script_gives_back_what_was_imported(make_session):
    full = samples(1, 1, time_ns=5, cpu=3, vcpu=1, pid=7, tid=8, event="cycles", period=1000,
                   irqs_off=True, stack=[{"mode": "kernel", "ip": hex(P + 1)},
                                         {"mode": "user", "ip": "0x401000"}])
    lost = {"type": "lost", "domid": 1, "count": 5}
    session = make_session(domain(1, "web"), full, samples(1, 1), lost)
    assert session.lines("sample") == full + samples(1, 1)
    assert session.lines("domain") == [domain(1, "web")]
    assert session.lines("lost") == [lost]


def test_a_script_takes_its_symbols_along(make_session, tmp_path):
    first = make_session(domain(1, "web"), domain(1, "later", generation=1), samples(3, 1),
                         samples(2, 1, generation=1), samples(1, 1, XEN_TEXT + 0x100, "xen"))
    options = [f"--vmlinux=web={make_elf(tmp_path / 'vmlinux')}",
               f"--xen={make_elf(tmp_path / 'xen-syms', 'schedule', base=XEN_TEXT)}"]
    second = Session(tmp_path, "copy")
    second.run("import", "-", input=first.run("script", *options).stdout)
    assert second.report() == first.report(*options)
    assert second.counts("domain,symbol") == {("web", "alpha"): 3, ("later", None): 2, ("web", "schedule"): 1}


@pytest.mark.parametrize("text", [
    CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), "\ufeff" + CLEAN, CLEAN.rstrip(),
    "\n" + CLEAN.replace("\n", " \n\n  "), "Profile of Tuesday\n=====\n" + CLEAN, "# note\n" + CLEAN,
    CLEAN.replace(hex(P), hex(P).upper()).replace("kernel", "Kernel").replace("sample", "SAMPLE"),
    "".join(reversed(CLEAN.splitlines(True))), CLEAN.replace('"domid": 1', '"domid": 1.0, "pid": null'),
    CLEAN + '{"type": "from the future"}\n',
])
def test_files_as_people_save_them(tmp_path, text):
    session = Session(tmp_path)
    session.run("import", write(tmp_path / "in.jsonl", text))
    assert session.counts("domain,mode,address") == {("web", "kernel", hex(P)): 2}


@pytest.mark.parametrize("line, word", [
    (SAMPLE[:-5], "line 4"), ("[1]", "object"), ("words", "line 4"), ("{}", '"type"'),
    (SAMPLE.replace('"ip"', '"pc"'), '"ip"'), (SAMPLE.replace("0xffff", "0xfffff"), '"ip"'),
    (SAMPLE.replace("kernel", "ring0"), "xen kernel user idle"), (SAMPLE.replace(": 1,", ": -1,"), "domid"),
    (SAMPLE.replace(": 1,", ": 70000,"), "32767"), (SAMPLE[:-1] + ', "stack": [3]}', '"mode"'),
    (SAMPLE[:-1] + ', "stack": [' + ",".join(["{}"] * 1025) + "]}", "1024"),
    ('{"type": "lost", "domid": 1, "count": 1e30}', "count"), ("[" * 5000, "line 4"),
    ("x" * (17 << 20), "16 MiB"), ("\0".join(SAMPLE), "UTF-16"),
], ids=lambda value: value[:20])
def test_a_bad_line_is_named_and_costs_no_session(make_session, line, word):
    session = make_session(samples(7, 1))
    assert_refused(session.run("import", "-", input=CLEAN + line, check=False), word)
    assert session.report()["samples"] == 7
    assert list(session.path.parent.iterdir()) == [session.path]


def test_a_new_session_never_destroys_an_earlier_one(make_session):
    for count in (1, 2, 3):
        session = make_session(samples(count, 1))
    files = list(session.path.parent.iterdir())
    assert sorted(Session(f.parent, f.stem).report()["samples"] for f in files) == [1, 2, 3]
    assert session.report()["samples"] == 3
    assert {f.stat().st_mode & 0o777 for f in files} == {0o600}
    assert session.path.parent.stat().st_mode & 0o777 == 0o700


def test_a_session_can_be_named_in_several_ways(make_session):
    session = make_session(samples(4, 1), name="one")
    directory = session.path.parent
    for words in (["--session-dir", f"{directory}/", "--session=one", "report"],
                  ["report", "--session", session.path]):
        assert "4 stored" in xenoprof(*words).stdout
    for name in ("two", str(directory)):
        assert_refused(Session(directory, name).run("report", check=False), ": one")
    assert_refused(Session(directory, "../up").run("import", "-", input=CLEAN, check=False), status=2)


def test_a_write_that_fails_is_explained(make_session):
    session = make_session(samples(7, 1))
    result = session.run("import", "-", input=CLEAN, check=False,
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)))
    assert_refused(result, "ulimit")
    assert session.report()["samples"] == 7
    assert_refused(run("sh", "-c", '"$@" >/dev/full', "-", XENOPROF, "script", *session.options,
                       check=False), "No space")


def test_damage_is_reported(make_session):
    session = make_session(samples(7, 1))
    data = bytearray(session.path.read_bytes())
    data[50] ^= 1
    session.path.write_bytes(data)
    assert any("damaged: 1 of" in warning for warning in session.report()["warnings"])
    assert any("damaged" in line["text"] for line in session.lines("warning"))


def test_other_files_and_later_versions_are_refused(tmp_path):
    session = Session(tmp_path)
    write(session.path, file_header(2))
    assert_refused(session.run("report", check=False), "version 2", "upgrade")
    for junk in (b"", b"PERFILE2" * 100):
        write(session.path, junk)
        assert_refused(session.run("report", check=False), "not a xenoprof session")


def test_version_1_as_its_document_describes_it_stays_readable(tmp_path):
    """Written with none of our code.  Released sessions look like this, so it must not change."""
    start = P - 0x10
    metadata = b"".join([
        record(1, "nmi-timer", "pit", "host", 997, 2, 1700000000), record(7, 0, "cpu-clock"),
        record(2, 1, 5, "web", "", 1, 2, "a field from the future"), record(99, "a record from it"),
        record(8, "a warning"), record(9, 1, "abcd", "6.1", "memory", start, 0, 0, 1),
        record(10, 1, 1, 0, 0x80, "alpha"), record(13, 1, "a note"),
        record(11, 1, 1, 1, 0, "vmlinux", start, start, start + 0x80, 0, 2**64 - 1, "f", "g", "abcd", 1,
               0x200000, "h"),
        record(12, 1, 1500)])
    first = bytes([0x80 | 0x04 | 1, 0x80 | 0x40 | 0x01, 1, 3, 1]) + varint(2000) + varint(2 * (2**64 - P) - 1)
    second = bytes([1]) + varint(2000) + varint(0)
    sample_records = record(3, first + second) + record(4, 1, 3, 4, 1, 9) + record(5, 10**9, 4)

    session = Session(tmp_path)
    write(session.path, file_header(1) + chunk(2, 0, metadata)
          + chunk(1, 1, sample_records) + chunk(77, 2, b"?") + chunk(2, 3, record(6)))
    report = session.report()
    assert [report[key] for key in ("device", "seconds", "samples", "lost", "filtered", "taken", "complete")
            ] == ["pit", 1.0, 2, 3, 4, 9, True]
    assert report["warnings"][0] == "a warning" and "damaged" not in str(report["warnings"])
    web = session.domains()["web"]
    # Nine samples in four ticks would be more than its two vCPUs.
    assert (web["domid"], web["type"], web["cpus"], web["symbols"]["slide"]) == (5, "pv", 2, "0x200000")
    assert (report["backend"], report["arch"]) == ("built-in", "x86_64")
    assert [(s["time_ns"], s["cpu"], s["vcpu"], s.get("symbol"), s.get("irqs_off"))
            for s in session.lines("sample")] == [(1000, 1, 3, "alpha", True), (2000, 1, 3, None, None)]
