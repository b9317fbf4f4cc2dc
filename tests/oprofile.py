# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs OProfile's commands, and parses their layouts as a user's program would."""
import os
import re

from support import XENOPROF, run


def op(command, *arguments, home, **options):
    return run(XENOPROF.with_name(command), *arguments, env={**os.environ, "HOME": str(home)}, **options)


def image_rows(text):
    """The first event's samples, by application."""
    rows = re.findall(r"^([ \d]{8}\d) [ \d.e-]{7} (?:[ \d]{8}\d [ \d.e-]{7} )*(\S.*)$", text, re.M)
    return {name: int(count) for count, name in rows}


def symbol_rows(text):
    """By their titles, for one event."""
    lines = text.splitlines()
    start = next(i for i, line in enumerate(lines) if line.endswith("symbol name"))
    titles = re.split(r"  +", lines[start])
    return [dict(zip(titles, line.split(None, len(titles) - 1))) for line in lines[start + 1:]]
