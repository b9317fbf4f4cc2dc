# SPDX-License-Identifier: GPL-2.0-or-later
"""What binutils say of a function, to judge annotations by."""
import json
import os
import re

from support import run


def annotate(session, *arguments, **options):
    return json.loads(session.run("annotate", "--format", "json", *arguments, **options).stdout)


def extent(path, name):
    [(start, size)] = [words[:2] for words in map(str.split, run("nm", "-S", path).stdout.splitlines())
                       if words[3:] == [name]]
    return int(start, 16), int(size, 16)


def objdump(path, start, size, *options):
    """The bytes and the text of each instruction, by address."""
    listing = run("objdump", "-d", "--insn-width=16", f"--start-address={start:#x}",
                  f"--stop-address={start + size:#x}", *options, path).stdout
    return {int(address, 16): (data.replace(" ", ""), text)
            for address, data, text in re.findall(r"^ *([0-9a-f]+):\t([0-9a-f ]+)\t(.*)", listing, re.M)}


def addr2line(path, addresses, *options):
    places = run("addr2line", "-e", path, *options, input="".join(f"{a:#x}\n" for a in addresses)).stdout
    return [(os.path.normpath(file), int(line)) if line not in "?0" else (None, None)
            for file, line in re.findall(r"^(.*):(\d+|\?)", places, re.M)]


def assert_same_code(function, path):
    theirs = objdump(path, int(function["address"], 16), function["size"])
    assert [(int(row["address"], 16), row["bytes"]) for row in function["instructions"]] == \
        [(address, data) for address, (data, _) in theirs.items()]


def assert_same_lines(function, path):
    rows = function["instructions"]
    assert any(row["line"] for row in rows)
    assert [(row["file"], row["line"]) for row in rows] == \
        addr2line(path, [int(row["address"], 16) for row in rows])


def sampled(function):
    return {int(row["address"], 16): row["samples"] for row in function["instructions"] if row["samples"]}
