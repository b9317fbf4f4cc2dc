# SPDX-License-Identifier: GPL-2.0-or-later
"""The demo, and the commands that the README and the tutorial show."""
import re
import shlex

import pytest

from checks import assert_exact
from support import TOP, Session, run

pytestmark = pytest.mark.full


def test_the_demo_names_its_planted_cause():
    output = run("make", "-s", "-C", TOP, "demo").stdout
    session = Session(TOP / "build/demo")
    report = session.report()
    assert_exact(report)
    assert report["backend"] == "live-patch" and (TOP / "build/demo/profile.html").exists()
    assert [report["findings"][0][key] for key in ("kind", "domain", "other")] == ["waiting", "web", "batch"]
    assert report["findings"][0]["text"] in output

    unresolved = sum(count for symbol, count in session.counts("symbol", "--mode=xen,kernel,user").items()
                     if symbol is None) / (report["samples"] - report["idle"])
    print(f"=> {unresolved:.1%} unresolved, {report['stacks']['complete_percent']}% whole")
    assert unresolved < 0.03 and report["stacks"]["complete_percent"] > 90
    assert len({session.domains()[guest]["symbols"]["release"] for guest in ("web", "batch")}) == 2

    readme = (TOP / "README.md").read_text()
    shown = re.findall(r"^dom0# .*", readme, re.M)
    assert shown and set(shown) <= set(output.splitlines())


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """Of each command in turn, on the tutorial's host: the tutorial's, and then the README's."""
    out = tmp_path_factory.mktemp("tutorial")
    blocks = re.findall(r"```sh\n(.*?)```", (TOP / "README.md").read_text(), re.S)
    commands = [*re.findall(r"^dom0# (.*)", (TOP / "docs/tutorial.md").read_text(), re.M),
                "guest-run web 'killall dd; dd if=/dev/zero of=/dev/null &'",
                *re.findall(r"^(xenoprof .*?) *(?:#.*)?$", "".join(blocks), re.M)]
    (out / "script").write_text("set -e\ncd /out\n" + "".join(
        f"echo {shlex.quote(command)} >&2\n{command} >{number}\n" for number, command in enumerate(commands)))
    run(TOP / "lab/tutorial", "--out", out, out / "script")
    return [(command, (out / str(number)).read_text()) for number, command in enumerate(commands)]


def output_of(outputs, words):
    return next(text for command, text in outputs if words in command)


def test_the_tutorial_leads_to_its_cause_and_its_remedy(outputs):
    print(*(f"dom0# {command}\n{text}" for command, text in outputs), sep="")
    assert re.match(r"\d+% of dom0's time was network traffic for web\.", output_of(outputs, "report"))
    assert re.search(r"^web .* Domain-0 ", output_of(outputs, "--waits"), re.M)
    assert "vif1.0-q0-dealloc" in output_of(outputs, "--by process")
    assert "-> xenvif_tx_action" in output_of(outputs, "-g --serves web --by symbol")
    assert "<- gnttab_unmap_grant_ref" in output_of(outputs, "flush_area_mask")
    assert re.search(r"more .* copy_user_generic_string", output_of(outputs, "diff"))
    slow, fast = (int(text.split()[0]) for command, text in outputs if command == "throughput")
    assert fast > 2 * slow


def test_the_readmes_commands_work(outputs):
    assert re.search(r"% +\d+ +web +kernel +- +vmlinux\S+ +\w+$", dict(outputs)["xenoprof report"], re.M)
    assert "FAILED" not in output_of(outputs, "doctor") and "ok" in output_of(outputs, "doctor")
    assert any("--inspect" in command for command, _ in outputs)
