# SPDX-License-Identifier: GPL-2.0-or-later
"""make xen, with sources that cannot take the overlay, or are older than the host's Xen."""
import os
import time

import pytest

from support import TOP, run


def make_xen(tmp_path, *settings):
    """On a host whose apt knows Xen 4.17.7."""
    apt_cache = tmp_path / "bin/apt-cache"
    apt_cache.parent.mkdir(exist_ok=True)
    apt_cache.write_text("#!/bin/sh\necho Version: 4.17.5+72-1\necho Version: 4.17.7+13-0+deb12u1\n")
    apt_cache.chmod(0o755)
    result = run("make", "-C", TOP, "xen", "XEN_RELEASE=4.17", *settings, check=False,
                 env={**os.environ, "XENOPROF_CACHE": str(tmp_path / "cache"),
                      "PATH": f"{apt_cache.parent}:{os.environ['PATH']}"})
    assert result.returncode
    return result.stderr


@pytest.mark.parametrize("version, settings, reason", [
    (None, [], "is no Xen source tree"),
    ((16, "1"), [], "is Xen 4.16.1; name a tree of 4.17 to 4.22"),
    ((23, "0-rc"), [], "is Xen 4.23.0~rc; name a tree of 4.17 to 4.22"),
    ((17, "5"), [], "is Xen 4.17.5, which lacks the fixes of Debian's 4.17.7; update the tree"),
    ((17, "7-pre"), [], "XEN_OLDER=4.17.7~pre"),
    ((17, "5"), ["XEN_OLDER=y"], "XEN_OLDER=4.17.5"),
    ((17, "5"), ["XEN_OLDER=4.17.5"], "does not fit this Xen"),
    ((17, "7"), [], "does not fit this Xen"),
    ((17, "10-pre"), [], "does not fit this Xen"),
])
def test_a_tree_that_is_not_supported_is_refused(tmp_path, version, settings, reason):
    for directory in ("tree/xen", "tree/config"):
        (tmp_path / directory).mkdir(parents=True)
    if version:
        (tmp_path / "tree/Config.mk").touch()
        (tmp_path / "tree/xen/Makefile").write_text(
            "export XEN_VERSION       = 4\nexport XEN_SUBVERSION    = {}\n"
            "export XEN_EXTRAVERSION ?= .{}$(XEN_VENDORVERSION)\n".format(*version))
    assert reason in make_xen(tmp_path, f"XEN_SRC={tmp_path}/tree", *settings)


def test_debians_source_is_refused_if_its_binary_is_newer(tmp_path):
    (tmp_path / f"cache/apt/bookworm-{time.strftime('%Y-%m')}").mkdir(parents=True)
    for name in ("xen-4.17", "xen-4.17-for-4.17.7+13-0+deb12u1"):
        (tmp_path / "cache/sources" / name).mkdir(parents=True)
        (tmp_path / "cache/sources" / name / "xen.dsc").write_text("Source: xen\nVersion: 4.17.5+72-1\n")
    errors = make_xen(tmp_path)
    assert "4.17.5+72-1, which lacks the fixes of Debian's 4.17.7+13-0+deb12u1" in errors
    assert "XEN_OLDER=4.17.5+72-1" in errors
    assert "failed: unpacking" in make_xen(tmp_path, "XEN_OLDER=4.17.5+72-1")
