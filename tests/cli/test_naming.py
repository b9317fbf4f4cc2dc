# SPDX-License-Identifier: GPL-2.0-or-later
"""Which entries of a symbol table name code, and which wins at one address."""
import re

import pytest

from fixtures import TEXT, address_of, compile_c, domain, link, process_running, samples, write
from support import run, xenoprof


def names(path, *addresses):
    return xenoprof("symbols", path, *(f"{address:x}" for address in addresses)).stdout.split()[1::2]


def gdb_names(path, *addresses):
    commands = (f"-ex=info symbol {address:#x}" for address in addresses)
    found = (re.match(r"(\S+)(?: \+ (\d+))? in section", line)
             for line in run("gdb", "-batch", "-nx", *commands, path).stdout.splitlines())
    return [f"{match[1]}+{int(match[2] or 0):#x}" if match else "??" for match in found]


def function(name, body=".skip 32, 0x90"):
    return f'.type "{name}", @function\n"{name}":\n{body}\n.size "{name}", . - "{name}"\n'


START = ".text\n.globl _start\n_start: .skip 16, 0x90\n"
LINUX = function("start_kernel")


@pytest.mark.parametrize("rest", ["", LINUX], ids=["unikernel", "Linux"])
@pytest.mark.parametrize("label", [".hidden .annobin_a.c\n.annobin_a.c:", ".globl stub_end\nstub_end:",
                                   ".globl a\na:", ".globl a\n.type a, @function\na:", '"$x":'])
def test_a_function_beats_a_label_at_its_address(tmp_path, label, rest):
    path = link(tmp_path / "k", f"{START}{label}\n{function('_grind')}{rest}")
    assert names(path, TEXT + 20) == ["_grind+0x4"]
    assert run("addr2line", "-fe", path, hex(TEXT + 20)).stdout.split()[0] == "_grind"


@pytest.mark.parametrize("label", [".annobin_a.c", ".annobin_grind.start", ".Ltmp1", "$x.1", "a_end"])
def test_a_map_has_only_names_to_tell_labels_by(tmp_path, label):
    path = write(tmp_path / "map", f"{TEXT:x} T {label}\n{TEXT:x} t grind\n{TEXT + 32:x} T _etext\n")
    assert names(path, TEXT + 4) == ["grind+0x4"]


@pytest.mark.parametrize("entry", ["t .annobin_a.c_end", "t .L7", "A SIZE", "N job.c.1a2b"])
def test_marks_and_constants_in_a_map_end_no_function(tmp_path, entry):
    path = write(tmp_path / "map", f"{TEXT:x} t grind\n{TEXT + 8:x} {entry}\n{TEXT + 32:x} T _etext\n")
    assert names(path, TEXT + 12) == ["grind+0xc"]


@pytest.mark.parametrize("inside", [
    "again:", ".globl again\nagain:", f".globl SIZE\n.set SIZE, {0x1000 + 24}",
    f".pushsection .tbss, \"awT\", @nobits\n.skip {0x1000 + 24}\nper_thread: .skip 4\n.popsection",
    f".pushsection .debug_info\n.skip {0x1000 + 24}\nunit: .byte 0\n.popsection",
], ids=["label", "global label", "constant", "thread-local", "debugging"])
def test_only_a_function_ends_a_function_early(tmp_path, inside):
    path = link(tmp_path / "k", START + function("grind", f".skip 8\n{inside}\n.skip 24"), base=0x1000)
    addresses = (0x1010, 0x101c, 0x102f)
    assert names(path, *addresses) == ["grind+0x0", "grind+0xc", "grind+0x1f"]
    if "again" not in inside:
        assert names(path, *addresses) == gdb_names(path, *addresses)


def test_a_function_goes_on_after_one_inside_it(tmp_path):
    path = link(tmp_path / "k", function("outer", f".skip 8\n{function('inner', '.skip 8')}\n.skip 8")
                + ".skip 8\n")
    assert names(path, TEXT + 7, TEXT + 8, TEXT + 16, TEXT + 24) == \
        ["outer+0x7", "inner+0x0", "outer+0x10", "??"]


def test_a_short_alias_names_only_its_own_bytes(tmp_path):
    path = link(tmp_path / "k", ".globl head\n" + function("whole", function("head", ".skip 8") + ".skip 8"))
    assert names(path, TEXT + 7, TEXT + 8) == ["head+0x7", "whole+0x8"]


def test_data_among_the_code_names_nothing(tmp_path):
    path = link(tmp_path / "k", f"{START}.type table, @object\ntable: .skip 16\n.size table, 16\n{LINUX}")
    assert names(path, TEXT + 15, TEXT + 16, TEXT + 32) == ["_start+0xf", "??", "start_kernel+0x0"]


@pytest.mark.parametrize("name", ["etext", "__copy_text_end", "_END", "$x"])
def test_a_function_may_be_named_like_a_mark(tmp_path, name):
    path = link(tmp_path / "k", START + function(name))
    assert names(path, TEXT + 20) == gdb_names(path, TEXT + 20) == [f"{name}+0x4"]


def test_a_resolver_is_not_named_after_what_it_resolves(tmp_path):
    source = """static int plain(void) { return 1; }
                static void *pick(void) { return plain; }
                int copy(void) __attribute__((ifunc("pick")));"""
    path = compile_c(tmp_path / "lib", source, "-shared", "-fPIC")
    assert names(path, address_of(path, "copy")) == ["pick+0x0"]


def test_a_function_in_a_section_past_the_65280th(tmp_path):
    sections = "".join(f'.section .data.{n}, "a"\n' for n in range(65300))
    run("as", "-o", tmp_path / "m.ko", input=f'{sections}.section .text.last, "ax"\n{function("last")}')
    assert xenoprof("symbols", tmp_path / "m.ko").stdout == run("nm", tmp_path / "m.ko").stdout
    assert names(tmp_path / "m.ko", 4) == ["last+0x4"]


VERSIONED = """int new_lock(int x) { return x * 3; }
int old_lock(int x) { return x * 7; }
int new_equal(int x) { return x * 5; }
__asm__(".symver new_lock, take_lock@@V2");
__asm__(".symver new_lock, a_lock@V1, remove");
__asm__(".symver old_lock, take_lock@V1, remove");
__asm__(".symver new_equal, _ZN4demo5equalEi@@V2, remove");
"""


def test_a_name_is_the_same_with_and_without_its_version(make_session, tmp_path):
    script = write(tmp_path / "versions", "V1 { global: a_lock; take_lock; local: *; };\n"
                                          "V2 { global: take_lock; _ZN4demo5equalEi; } V1;\n")
    path = compile_c(tmp_path / "job", VERSIONED, "-shared", "-fPIC", f"-Wl,--version-script={script}")
    addresses = [address_of(path, name) for name in ("take_lock@@V2", "take_lock@V1", "_ZN4demo5equalEi@@V2")]
    session = make_session(domain(1, "web"), process_running(path, addresses))
    assert session.counts("symbol", f"--sysroot=web={tmp_path}") == {"take_lock": 2, "demo::equal(int)": 1}
    assert session.counts("symbol", f"--sysroot=web={tmp_path}", "--symbol=take_lock") == {"take_lock": 2}
    assert sorted(xenoprof("symbols", "-C", path).stdout.splitlines()) == \
        sorted(run("nm", "-C", "--defined-only", path).stdout.splitlines())


def test_what_follows_an_at_sign_need_be_no_version(tmp_path):
    path = write(tmp_path / "map", f"{TEXT:x} T puts@plt\n{TEXT + 8:x} T a@b/c.Run\n")
    assert names(path, TEXT, TEXT + 8) == ["puts@plt+0x0", "a@b/c.Run+0x0"]


@pytest.mark.parametrize("forks", [False, True])
def test_a_process_keeps_its_names_however_much_it_maps(make_session, forks):
    def mapping(time, start, program):
        return {"type": "process", "domid": 1, "pid": 5, "change": "map", "time_ns": time, "program": program,
                "start": hex(start), "end": hex(start + 0x1000), "bias": hex(start)}

    count, plugins = 70000, 0x7f0000000000
    pid = 6 if forks else 5
    session = make_session(
        [{"type": "program", "domid": 1, "program": number, "path": name, "symbols": [["0x0", 256, name]]}
         for number, name in ((1, "main"), (2, "plugin"))],
        mapping(0, 0x400000, 1), [mapping(10 + n, plugins + n % 20000 * 0x1000, 2) for n in range(count)],
        {"type": "process", "domid": 1, "pid": 6, "change": "fork", "parent": 5, "time_ns": count + 10},
        samples(1, 1, 0x400010, "user", pid=5, time_ns=5), samples(1, 1, plugins, "user", pid=5, time_ns=5),
        samples(2, 1, 0x400010, "user", pid=pid, time_ns=count + 20),
        samples(4, 1, plugins + 15000 * 0x1000, "user", pid=pid, time_ns=count + 20))
    assert session.counts("symbol") == {"plugin": 4, "main": 3, None: 1}
