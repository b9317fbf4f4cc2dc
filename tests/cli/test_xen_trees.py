# SPDX-License-Identifier: GPL-2.0-or-later
"""make xen XEN_SRC=DIR, with trees that cannot take the overlay."""
import os

import pytest

from support import TOP, run


@pytest.mark.parametrize("version, reason", [
    (None, "is no Xen source tree"),
    (19, "is Xen 4.19, and only 4.17 is supported"),
    (17, "does not fit this Xen"),
])
def test_a_tree_that_is_not_supported_is_refused(tmp_path, version, reason):
    for directory in ("tree/xen", "tree/config"):
        (tmp_path / directory).mkdir(parents=True)
    if version:
        (tmp_path / "tree/Config.mk").touch()
        (tmp_path / "tree/xen/Makefile").write_text(
            f"export XEN_VERSION       = 4\nexport XEN_SUBVERSION    = {version}\n")
    result = run("make", "-C", TOP, "xen", f"XEN_SRC={tmp_path}/tree", check=False,
                 env={**os.environ, "XENOPROF_CACHE": str(tmp_path / "cache")})
    assert result.returncode and reason in result.stderr
