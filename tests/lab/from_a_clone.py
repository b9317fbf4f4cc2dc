# SPDX-License-Identifier: GPL-2.0-or-later
"""What a user builds from a clone, once for all the tests that need it."""
import functools
import shutil

from support import TOP, lab_build, run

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
    return ["--disk", root / "root.img", "--xen", root / "xen.gz"]
