# SPDX-License-Identifier: GPL-2.0-or-later
"""--help, the man pages, the docs and the completion, against each other."""
import re
import shlex

import pytest

from support import TOP, XENOPROF, run, xenoprof

DOCS = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]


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


def test_the_man_page_has_no_other_option(helps):
    source = (TOP / "docs/man/xenoprof.1.scd").read_text()
    assert set(re.findall(r"\*(--[a-z-]+)\*", source)) - {"--help"} <= set().union(*map(options,
                                                                                        helps.values()))


def test_the_docs_have_every_option(helps):
    mentioned = set(re.findall(r"--[a-z-]+", "".join(path.read_text() for path in DOCS)))
    assert set().union(*map(options, helps.values())) - mentioned == set()


def test_each_command_in_the_docs_takes_its_options(helps):
    calls = [(path.name, *call) for path in DOCS
             for call in re.findall(r"(?:^|[`#$] ?|  )xenoprof ([a-z]+) ([^`|#&\n]*)", path.read_text(), re.M)
             if call[0] in helps]
    assert len(calls) > 80
    for page, command, words in calls:
        known = set(re.findall(r"(?<!\S)--?[a-zA-Z][a-z-]*", helps[command]))
        assert set(re.findall(r"(?<!\S)--?[a-zA-Z][a-z-]*", words)) <= known, (page, command)


def test_all_agree_on_the_keys_of_rows():
    refusal = xenoprof("report", "--by", "?", check=False).stderr
    keys = set(complete(XENOPROF, "report", "--by", ""))
    usage = re.search(r"^\| `--by KEY.*", (TOP / "docs/usage.md").read_text(), re.M)[0]
    manual = (TOP / "docs/man/xenoprof.1.scd").read_text().replace("\\", "")
    assert set(re.findall(r"`([a-z_]+)`", usage)) == keys
    for listing in (refusal.rsplit(":", 1)[1], re.search(r"The keys are (.*?)\.", manual, re.S)[1]):
        assert set(re.findall(r"\w+", listing)) - {"and", "or"} == keys


def test_each_link_leads_to_a_file_and_a_heading():
    for path in (*DOCS, TOP / "CHANGELOG.md", TOP / "CONTRIBUTING.md"):
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", path.read_text()):
            text = (path.parent / (file or path.name)).read_text()
            headings = {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
                        for heading in re.findall(r"^#+ (.*)", text, re.M)}
            assert not anchor or anchor in headings, (path.name, file, anchor)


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
