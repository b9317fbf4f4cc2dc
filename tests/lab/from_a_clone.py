# SPDX-License-Identifier: GPL-2.0-or-later
"""What a user builds from a clone, once for all the tests that need it."""
import functools
import re
import shutil

from support import TOP, lab_build, run, setting

WORK = TOP / "build/packaging"
CLONE = WORK / "clone"
PREFIX = WORK / "prefix"


@functools.cache
def clone():
    shutil.rmtree(WORK, ignore_errors=True)
    run("git", "clone", TOP.as_uri(), CLONE)
    return CLONE


@functools.cache
def packages():
    run("make", "-C", clone(), "deb")
    return {path.name.split("_")[0]: path for path in (CLONE / "build/deb").glob("*.deb")}


def prepare_host(inputs):
    """Fills the lab's /in, and returns the options that boot the installed system."""
    run("make", "-C", clone(), "install", f"PREFIX={PREFIX}")
    shutil.copytree(PREFIX / "bin", inputs / "prefix/bin", ignore=shutil.ignore_patterns("op*"))
    run("dpkg-deb", "-x", packages()["xenoprof-agent"], WORK / "agent")
    shutil.copy(WORK / "agent/usr/bin/xenoprof", inputs / "agent")
    root = lab_build("root", *(packages()[f"xenoprof{part}"] for part in ("", "-dkms", "-hypervisor")))
    return ["--disk", root / "root.img", "--xen", root / "xen.gz", "--release", setting("XEN_RELEASE")]


def prepare_fresh_host(inputs):
    """The same for a new Debian 13 with its own hypervisor, in which "make deb" has been run."""
    section = (clone() / "README.md").read_text().split("## On a real host")[1]
    installing, profiling = re.findall(r"```sh\n(.*?)```", section, re.S)[:2]
    assert installing.startswith("make deb\n") and "reboot" not in installing + profiling
    (inputs / "readme.sh").write_text(installing.removeprefix("make deb\n").replace("sudo ", "") + profiling)
    root = lab_build("fresh-root", clone(), release="4.20")
    return ["--disk", root / "root.img", "--xen", root / "xen.gz"]
