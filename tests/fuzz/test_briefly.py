# SPDX-License-Identifier: GPL-2.0-or-later
"""Each fuzz target, for a moment.  "make fuzz" runs them at length."""
import re

import pytest

from fuzzing import TARGETS, fuzz


@pytest.mark.parametrize("target", TARGETS)
def test_nothing_is_found_near_the_seeds(tmp_path, target):
    status, log = fuzz(target, tmp_path, "-seed=1", "-runs=500")
    assert status == 0, log[-5000:]

    # Or the seeds are refused at the door.  The code that copies stacks is small.
    assert int(re.search(r"INITED cov: (\d+)", log)[1]) > (100 if target == "guest_stacks" else 250)
