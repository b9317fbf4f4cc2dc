# SPDX-License-Identifier: GPL-2.0-or-later
"""The self-contained tools, in a dom0 with no shared library and the system calls of Linux 4.19."""
from checks import assert_exact, assert_split, on_hosts
from support import assert_refused

portable = on_hosts("portable", full=["portable-4.17", "portable-4.20"])


@portable
def test_they_record_where_xl_cannot_even_start(evidence):
    assert evidence.command("xl").returncode == 127
    session = evidence.session("old")
    assert_split(session.counts("symbol", "--domain", "web", "--mode", "kernel"),
                 ["memchr", "strnlen", "memscan"])
    assert_exact(session.report())
    assert session.report()["backend"] == "live-patch" and session.domains()["web"]["active"]
    assert evidence.json("report")["rows"] == session.report()["rows"]


@portable
def test_they_have_every_command(evidence):
    assert "memchr" in evidence.command("top").stdout
    assert 'domain="web"' in (evidence.directory / "metrics").read_text()
    assert "cmp" in evidence.command("annotate").stdout
    assert "Domain-0" in evidence.command("exits").stdout
    assert "vmlinux" in evidence.command("opreport").stdout


@portable
def test_they_follow_xenstore(evidence):
    assert "shop" in evidence.session("renamed").domains()


@portable
def test_those_of_another_release_name_the_build_that_fits(evidence, host):
    release = host.removeprefix("portable-")
    assert_refused(evidence.command("misfit"), f"runs Xen {release}", f"make portable XEN_RELEASE={release}")
