"""The compile cache, through processes that share it."""

import os
import subprocess
import sys

from filelock import FileLock

ENTRY = """
from callee import amount
from hgsfi_dist.kernels.compiled import INT, entry

@entry(INT)
def shifted(x):
    return x + amount()

print(shifted(1))
"""
CALLEE = "from hgsfi_dist.kernels.compiled import kernel\n@kernel\ndef amount():\n    return {}\n"


def start(folder, cache):
    environment = os.environ | {"HGSFI_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, folder / "caller.py"], env=environment, text=True, **pipes)


def write_sources(folder, amount):
    (folder / "caller.py").write_text(ENTRY)
    (folder / "callee.py").write_text(CALLEE.format(amount))


def test_one_process_compiles_and_an_edit_to_a_callee_is_noticed(tmp_path):
    write_sources(tmp_path, 10)
    outputs = [process.communicate() for process in [start(tmp_path, tmp_path / "cache") for _ in range(2)]]
    assert [printed for printed, _ in outputs] == ["11\n"] * 2
    assert sorted("Compiling" in said for _, said in outputs) == [False, True]

    (tmp_path / "callee.py").write_text(CALLEE.format(20))
    assert start(tmp_path, tmp_path / "cache").communicate()[0] == "21\n"


def test_a_cache_that_cannot_be_written_is_named(tmp_path):
    write_sources(tmp_path, 10)
    assert "set HGSFI_CACHE" in start(tmp_path, tmp_path / "callee.py/cache").communicate()[1]


def test_loading_does_not_wait_for_the_lock(tmp_path):
    write_sources(tmp_path, 10)
    start(tmp_path, tmp_path / "cache").communicate()
    [lock] = (tmp_path / "cache").glob("*/lock")
    with FileLock(lock):
        assert start(tmp_path, tmp_path / "cache").communicate(timeout=60) == ("11\n", "")
