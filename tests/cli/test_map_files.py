# SPDX-License-Identifier: GPL-2.0-or-later
"""System.map, /proc/kallsyms and the output of nm, as people save them."""
import re

import pytest

from fixtures import P, TEXT, domain, make_elf, map_text, samples, write
from support import assert_refused, run, xenoprof

CLEAN = map_text()
LINES = CLEAN.splitlines(True)
PROBES = [f"{TEXT + offset:x}" for offset in (-1, 0x110, 0x1ff, 0x200, 0x2ff, 0x300, 0x5000)]
NAMES = ["??", "alpha+0x10", "alpha+0xff", "beta+0x0", "beta+0xff", "??", "??"]


@pytest.mark.parametrize("text", [
    CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), "\ufeff" + CLEAN, CLEAN.rstrip(),
    CLEAN.replace("\n", "\r\n").encode("utf-16"), re.sub(r"^\w+", lambda m: m[0].upper(), CLEAN, flags=re.M),
    re.sub(r"^f", "0xf", CLEAN, flags=re.M), CLEAN.replace(" ", "\t"), CLEAN.replace(" ", "   "),
    "\n" + CLEAN.replace("\n", " \t\n\n  "), "add a title\nAddress Type Name\n-------\n" + CLEAN,
    "20261225 symbols of the web server\n" + CLEAN, "$ cat /proc/kallsyms\n" + CLEAN + "$ \n",
    "".join(reversed(LINES)), "".join(LINES[i] for i in (3, 0, 4, 2, 1)),
    " " * 17 + "U printk\n" + CLEAN,
])
def test_every_form_gives_the_clean_result(tmp_path, text):
    path = write(tmp_path / "map", text)
    assert sorted(xenoprof("symbols", path).stdout.splitlines(True)) == sorted(LINES)
    assert xenoprof("symbols", path, *PROBES).stdout == "".join(f"{p} {n}\n" for p, n in zip(PROBES, NAMES))


def test_a_map_from_a_pipe():
    assert xenoprof("symbols", "/dev/stdin", hex(P), input=CLEAN).stdout == f"{hex(P)} alpha+0x10\n"


@pytest.mark.parametrize("flags", [["-n"], [], ["-S"], ["-l"]])
def test_the_output_of_nm(tmp_path, flags):
    path = write(tmp_path / "nm", run("nm", *flags, make_elf(tmp_path / "elf")).stdout)
    in_padding = "??" if "-S" in flags else "alpha+0x90"
    assert xenoprof("symbols", path, f"{P:x}", f"{P + 0x80:x}").stdout.split()[1::2] == \
        ["alpha+0x10", in_padding]


@pytest.mark.parametrize("text, words", [
    (re.sub(r"^\w+", "0" * 16, CLEAN, flags=re.M), ["kptr_restrict", "vmlinuz"]),
    ("ffffffffffffffff B The real System.map is in the linux-image-<version>-dbg package\n", ["stub"]),
    (CLEAN.replace("T beta", "T"), ["line 4"]), (CLEAN.replace(" T beta", "beta"), ["line 4"]),
    (CLEAN.replace(" T ", " D "), ["no symbols"]), (bytes(range(256)), ["no symbols"]),
])
def test_what_is_no_map_is_refused(tmp_path, text, words):
    assert_refused(xenoprof("symbols", write(tmp_path / "map", text), check=False), *words)


def test_a_map_and_a_copy_of_kallsyms_give_one_report(make_session, tmp_path):
    session = make_session(samples(3, 1), samples(1, 1, TEXT + 0x210))
    kallsyms = "0000000000000000 A fixed_percpu_data\n" + CLEAN + "ffffffffc0001000 t poll\t[m1]\n"
    first, second = (session.run("report", f"--vmlinux=1={write(tmp_path / name, text)}").stdout
                     for name, text in (("System.map", CLEAN), ("kallsyms", kallsyms)))
    assert first == second and re.search(r"75.00% +3 .* alpha", first)


MODULES = "ffffffffc0001000 t poll\t[m1]\nffffffffc0005000 t poll\t[m2]\n"


def test_modules_with_equal_names_stay_apart_and_bounded(make_session, tmp_path):
    session = make_session(*(samples(1, 1, 0xffffffffc0000010 + 0x1000 * page) for page in (1, 3, 5, 7)))
    assert session.counts("image,symbol", f"--vmlinux=1={write(tmp_path / 'k', CLEAN + MODULES)}") == \
        {("m1", "poll"): 1, ("m2", "poll"): 1, ("[kernel]", None): 2}


def test_kallsyms_of_another_boot_names_the_kernel_and_no_module(make_session, tmp_path):
    slide = 0x1e00000
    session = make_session(domain(1, "web", text_start=hex(TEXT + slide)), samples(2, 1, P + slide),
                           samples(1, 1, 0xffffffffc0001010))
    path = write(tmp_path / "k", map_text(base=TEXT + 0x400000) + MODULES)
    assert session.counts("symbol", f"--vmlinux=web={path}") == {"alpha": 2, None: 1}


@pytest.mark.parametrize("facts", [{"text_start": hex(TEXT + 0x1000)},
                                   {"text_start": hex(TEXT), "text_end": hex(TEXT + 0x400)}])
def test_a_map_of_another_build_is_told_by_its_layout(make_session, tmp_path, facts):
    session = make_session(domain(1, "web", **facts), samples(1, 1))
    assert_refused(session.run("report", f"--vmlinux=web={write(tmp_path / 'map', CLEAN)}", check=False),
                   "laid out unlike", "--force-symbols")


def test_an_hvm_guest_whose_slide_is_unknown_gets_a_warning(make_session, tmp_path):
    session = make_session(domain(1, "web", guest_type="hvm"), samples(1, 1))
    assert "slide could not be measured" in \
        session.run("report", f"--vmlinux=web={write(tmp_path / 'map', CLEAN)}").stderr


def test_names_in_a_map_stay_text(tmp_path):
    path = write(tmp_path / "map", map_text("\033[2Jalpha").encode().replace(b"beta", b"\xff\x9b"))
    for addresses in ([], PROBES):
        output = xenoprof("symbols", path, *addresses).stdout
        assert "\\x1b[2Jalpha" in output and "\\xff\\x9b" in output
