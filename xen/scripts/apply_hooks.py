# SPDX-License-Identifier: GPL-2.0-or-later
"""
Puts the profiler's hooks into a Xen tree.  Nothing is written unless all of them fit.

    apply_hooks.py HOOKS TREE/xen
"""
import re
import sys
from pathlib import Path
from typing import NamedTuple

HEADING = re.compile(r"@(\??) (\S+)(?: (\w+))?: (before|after|replace|append) ?(.*)")
INDENT = "    "
INCLUDE = "#include <xen/profiler.h>\n"


class Hook(NamedTuple):
    is_optional: bool
    file: str
    function: str | None
    action: str
    pattern: str
    text: str


class Misfit(Exception):
    pass


def read_hooks(text: str) -> list[Hook]:
    hooks = []
    for heading, body in re.findall(rf"^(@.*)\n((?:{INDENT}.*\n|\n)*)", text, re.MULTILINE):
        match = HEADING.fullmatch(heading)
        if not match:
            raise Misfit(f"malformed hook heading: {heading}")
        optional, file, function, action, pattern = match.groups()
        body = re.sub(f"^{INDENT}", "", body, flags=re.MULTILINE).rstrip("\n")
        hooks.append(Hook(bool(optional), file, function, action, pattern, body))
    return hooks


def find_function(lines: list[str], name: str) -> range:
    """A definition begins in the first column, and has a brace where a declaration has a semicolon."""
    text = "".join(lines)
    match = re.search(rf"^(?:\w[^\n;(]*?)?\b{name}\([^;{{]*\{{.*?^\}}", text, re.MULTILINE | re.DOTALL)
    if not match:
        return range(0)
    return range(text.count("\n", 0, match.start()), text.count("\n", 0, match.end()))


def apply(hook: Hook, lines: list[str]) -> None:
    if hook.action == "append":
        lines.append(f"\n{hook.text}\n")
        return

    scope = find_function(lines, hook.function) if hook.function else range(len(lines))
    found = [number for number in scope if re.search(hook.pattern, lines[number])]
    if not found and hook.is_optional:
        return
    if len(found) != 1:
        place = f"{hook.function}() in {hook.file}" if hook.function else hook.file
        raise Misfit(f'{place} has {len(found)} lines that match "{hook.pattern}", not exactly one')

    line = lines[found[0]]
    lines[found[0]] = {"before": f"{hook.text}\n{line}", "after": f"{line}{hook.text}\n",
                       "replace": re.sub(hook.pattern, lambda _: hook.text, line)}[hook.action]


def hooked(hooks: list[Hook], tree: Path) -> dict[str, str]:
    """Returns the new text of each file that a hook changes."""
    texts: dict[str, str] = {}
    for hook in hooks:
        text = texts.get(hook.file) or (tree / hook.file).read_text()
        if re.search(r"\bprof(iler)?_", hook.text) and INCLUDE not in text:
            text = re.sub(r"^#include <.*\n", rf"\g<0>{INCLUDE}", text, count=1, flags=re.MULTILINE)
        lines = text.splitlines(keepends=True)
        apply(hook, lines)
        texts[hook.file] = "".join(lines)
    return texts


def main(hooks: Path, tree: Path) -> None:
    try:
        texts = hooked(read_hooks(hooks.read_text()), tree)
    except (Misfit, OSError) as error:
        sys.exit(f"the profiler does not fit this Xen: {error}; adapt xen/hooks to the tree")
    for file, text in texts.items():
        (tree / file).write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
