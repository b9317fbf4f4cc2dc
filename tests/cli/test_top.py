# SPDX-License-Identifier: GPL-2.0-or-later
"""What top refuses before it needs Xen.  The lab has the rest."""
import pytest

from support import assert_refused, xenoprof


@pytest.mark.parametrize("words, hint", [
    (["--delay", "0"], "60"), (["-n", "0"], "--iterations"), (["-g"], "record -g"),
    (["--format", "csv"], "json"), (["--by", "colour"], "symbol")])
def test_a_wrong_call_has_status_2(words, hint):
    assert_refused(xenoprof("top", *words, check=False), hint, status=2)
