import os
import secrets
import signal
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_interrupts():
    """A shell starts background jobs with Ctrl-C ignored, and the tests that send it would never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def pump_answer(tmp_path_factory):
    """The folder of a search on the table that the manual speaks of."""
    from tests.analysis.support import planned, stored

    folder, random = tmp_path_factory.mktemp("pump"), np.random.default_rng(0)
    speed, head = random.uniform(1, 5, (2, 40))
    flow = 3 * speed / np.sqrt(head) + random.normal(0, 0.1, 40)
    pd.DataFrame({"speed": speed, "head": head, "flow": flow}).to_csv(folder / "pump.csv", index=False)
    words = [f"data.path={folder / 'pump.csv'}", "data.target=flow", "budget.evaluations=2000"]
    return stored(folder / "out", planned(*words)).path


@pytest.fixture
def temporary():
    """A TMPDIR whose path is short enough for Ray's sockets."""
    with tempfile.TemporaryDirectory(dir=None if sys.platform == "win32" else "/tmp") as folder:
        yield Path(folder)


@pytest.fixture
def on_loopback(temporary):
    off = ("ENABLE_WINDOWS_OR_OSX_CLUSTER", "USAGE_STATS_ENABLED", "ENABLE_UV_RUN_RUNTIME_ENV", "ENABLE_AUTO_CONNECT")
    own = {"RAY_AUTH_TOKEN": secrets.token_hex(16), "RAY_TMPDIR": str(temporary)}
    return os.environ | {f"RAY_{name}": "0" for name in off} | own
