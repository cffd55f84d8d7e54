"""The compile cache, through processes that share it."""

import os
import subprocess
import sys
from functools import partial

import pytest
from filelock import FileLock

from tests.batch.support import in_namespace, without_flock

ENTRY = """
from callee import amount
from hgsfi_dist.kernels.compiled import INT, entry

@entry(INT)
def shifted(x):
    return x + amount()

print(shifted(1))
"""
CALLEE = "from hgsfi_dist.kernels.compiled import kernel\n@kernel\ndef amount():\n    return {}\n"
KILLED_WHILE_COMPILING = """
import os, numba
if "KILL" in os.environ:
    numba.core.compiler.compile_extra = lambda *arguments, **options: os._exit(9)
"""


posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix's permissions")


def start(folder, cache, wrapped=list, **variables):
    (folder / "tmp").mkdir(exist_ok=True)
    own = {"HGSFI_CACHE": str(cache), "TMPDIR": str(folder / "tmp"), "PYTHONDONTWRITEBYTECODE": "1"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = wrapped([sys.executable, folder / "caller.py"])
    return subprocess.Popen(command, cwd=folder, env=os.environ | own | variables, text=True, **pipes)


def said(*arguments, **options):
    printed, messages = start(*arguments, **options).communicate(timeout=120)
    assert printed == "11\n", messages
    return messages


def write_sources(folder, amount):
    (folder / "caller.py").write_text(ENTRY)
    (folder / "callee.py").write_text(CALLEE.format(amount))


def test_one_process_compiles_and_an_edit_to_a_callee_is_noticed(tmp_path):
    write_sources(tmp_path, 10)
    outputs = [process.communicate() for process in [start(tmp_path, tmp_path / "cache") for _ in range(2)]]
    assert [printed for printed, _ in outputs] == ["11\n"] * 2
    assert sorted("Compiling" in messages for _, messages in outputs) == [False, True]

    (tmp_path / "callee.py").write_text(CALLEE.format(20))
    assert start(tmp_path, tmp_path / "cache").communicate()[0] == "21\n"


def test_kernels_that_one_function_makes_are_kept_apart(tmp_path):
    (tmp_path / "caller.py").write_text(
        "from hgsfi_dist.kernels.compiled import INT, entry\n"
        "def adding(amount): return entry(INT)(lambda x: x + amount)\n"
        "print(adding(1)(0) + adding(10)(0))\n"
    )
    assert "Compiling" in said(tmp_path, tmp_path / "cache")
    assert said(tmp_path, tmp_path / "cache") == ""


@pytest.mark.parametrize(("ending", "harm"), [("nbi", "truncate"), ("nbc", "truncate"), ("nbc", "flip")])
def test_a_damaged_file_is_compiled_again(tmp_path, ending, harm):
    write_sources(tmp_path, 10)
    said(tmp_path, tmp_path / "cache")
    [path] = (tmp_path / "cache").rglob(f"*.{ending}")
    content = bytearray(path.read_bytes())
    if harm == "truncate":
        del content[len(content) // 2 :]
    else:
        content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)
    assert "Compiling" in said(tmp_path, tmp_path / "cache")
    assert said(tmp_path, tmp_path / "cache") == ""


@pytest.mark.parametrize("options", ["ro", "size=4k"], ids=["read-only", "full"])
def test_a_cache_that_cannot_be_written_gives_way_to_a_spare(tmp_path, options):
    write_sources(tmp_path, 10)
    (cache := tmp_path / "cache").mkdir()
    mounted = partial(in_namespace, "--mount", f"mount -t tmpfs -o {options} tmpfs {cache}")
    assert f"kept in {tmp_path / 'tmp'}" in said(tmp_path, cache, mounted)
    assert said(tmp_path, cache, mounted) == ""


def test_a_read_only_cache_is_read(tmp_path):
    write_sources(tmp_path, 10)
    said(tmp_path, cache := tmp_path / "cache")
    assert said(tmp_path, cache, partial(in_namespace, "--mount", f"mount --bind -o ro {cache} {cache}")) == ""


def test_a_user_without_a_home_gets_the_spare(tmp_path):
    write_sources(tmp_path, 10)
    nameless = partial(in_namespace, "--mount", "mount --bind /dev/null /etc/passwd && unset HOME XDG_CACHE_HOME")
    nobody = partial(in_namespace, "--mount", "mount --bind /dev/null /etc/nsswitch.conf")
    assert f"kept in {tmp_path / 'tmp'}" in said(tmp_path, "", lambda command: nobody(nameless(command)))
    assert {path.name for path in tmp_path.iterdir()} == {"caller.py", "callee.py", "tmp"}


@posix_only
def test_a_spare_that_others_could_have_filled_is_left_alone(tmp_path):
    write_sources(tmp_path, 10)
    said(tmp_path, unusable := tmp_path / "callee.py/cache")
    [spare] = (tmp_path / "tmp").iterdir()
    spare.chmod(0o777)
    messages = said(tmp_path, unusable)
    assert "Compiling" in messages
    assert "set HGSFI_CACHE" in messages


def test_without_flock_a_killed_compiler_keeps_nobody_waiting(tmp_path):
    write_sources(tmp_path, 10)
    flockless = without_flock(tmp_path)
    (tmp_path / "callee.py").write_text(CALLEE.format(10) + KILLED_WHILE_COMPILING)
    assert start(tmp_path, tmp_path / "cache", KILL="1", **flockless).communicate()[0] == ""
    for lock in (tmp_path / "cache").rglob("lock"):
        lock.write_text("1\nanother-node\n")
    assert "Compiling" in said(tmp_path, tmp_path / "cache", **flockless)


def test_loading_does_not_wait_for_the_lock(tmp_path):
    write_sources(tmp_path, 10)
    start(tmp_path, tmp_path / "cache").communicate()
    [lock] = (tmp_path / "cache").glob("*/lock")
    with FileLock(lock):
        assert start(tmp_path, tmp_path / "cache").communicate(timeout=60) == ("11\n", "")
