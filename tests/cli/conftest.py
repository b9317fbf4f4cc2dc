# SPDX-License-Identifier: GPL-2.0-or-later
import json

import pytest

from support import Session


@pytest.fixture
def make_session(tmp_path):
    """Imports lines, each an object or a list of them."""
    def make(*lines, name="current"):
        flat = [item for line in lines for item in (line if isinstance(line, list) else [line])]
        session = Session(tmp_path / "sessions", name)
        session.run("import", "-", input="".join(json.dumps(line) + "\n" for line in flat))
        return session
    return make
