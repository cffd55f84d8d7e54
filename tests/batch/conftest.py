import sys
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def temporary():
    """A TMPDIR whose path is short enough for Ray's sockets."""
    with tempfile.TemporaryDirectory(dir=None if sys.platform == "win32" else "/tmp") as folder:
        yield Path(folder)
