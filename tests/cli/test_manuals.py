# SPDX-License-Identifier: GPL-2.0-or-later
"""--help, the man pages and the completion, against each other."""
import re
import shlex

import pytest

from support import TOP, XENOPROF, run, xenoprof


@pytest.fixture(scope="module")
def helps():
    commands = re.findall(r"^  (\w+) ", xenoprof("--help").stdout, re.M)
    assert len(commands) > 15
    return {command: xenoprof(command, "--help").stdout for command in commands}


def options(text):
    return set(re.findall(r"^ +(?:-., )?(--[a-z-]+)", text, re.M)) - {"--help", "--usage"}


def test_each_command_has_an_example_with_its_own_options(helps):
    for command, text in helps.items():
        words = shlex.split(re.search(r"^Example: (.*)", text, re.M)[1])
        assert words[:2] == ["xenoprof", command]
        assert {word for word in words if re.match("--[a-z]", word)} <= options(text)


def test_the_man_page_has_every_command_and_option(helps):
    source = (TOP / "docs/man/xenoprof.1.scd").read_text()
    bold = set(re.findall(r"\*([a-z-]+)\*", source))
    assert set(helps).union(*map(options, helps.values())) - bold == set()


@pytest.mark.parametrize("page", ["xenoprof", "opcontrol"])
def test_the_man_pages_render(page):
    roff = run("scdoc", input=(TOP / f"docs/man/{page}.1.scd").read_text()).stdout
    run("mandoc", "-T", "lint", "-W", "error", input=roff)


def complete(*words):
    return run("bash", "-c", f""". {TOP}/completion/xenoprof.bash
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _xenoprof "$1"
        printf '%s\\n' "${{COMPREPLY[@]}}" """, "bash", *words).stdout.split("\n")[:-1]


def test_completion(tmp_path):
    for name in ("monday", "$(touch x)"):
        (tmp_path / f"{name}.xenoprof").touch()
    assert complete(XENOPROF, "sta") == ["start", "status", "stat"]
    assert complete(XENOPROF, "--session-dir", tmp_path, "rep") == ["report"]
    assert complete(XENOPROF, "report", "--call") == ["--callgraph"]
    assert complete(XENOPROF, "export", "--format", "=", "p") == ["pprof", "perf"]
    assert complete(XENOPROF, "report", "--by", "domain,sy") == ["domain,symbol"]
    assert set(complete(XENOPROF, "diff", "--session-dir", tmp_path, "")) == {"monday", r"\$\(touch\ x\)"}
    assert complete(XENOPROF.with_name("opcontrol"), "--passive-d") == ["--passive-domains"]
