"""Seeing to it that the processes of a local Ray live as long as the driver, and no longer."""

import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from hgsfi_dist.batch.signals import STOP_SIGNALS
from hgsfi_dist.errors import InputError


def small_program(name: str, argument: str) -> list[str]:
    """The command for a file of this package that needs only the standard library, and so starts at once."""
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name(f"{name}.py")), argument]


@contextmanager
def signals_withheld() -> Iterator[None]:
    """Processes started in here never hear the stop signals, which Slurm and terminals send to all at once.

    So Ray lives until the driver has saved. Linux kills it if the driver dies; on macOS that takes a signal.
    """
    with ExitStack() as stack:
        if sys.platform == "linux":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


@contextmanager
def scratch_folder() -> Iterator[str]:
    """A folder for Ray that is removed even if the driver is killed."""
    # Ray's sockets go in it, and a socket's whole path has to fit in about 100 bytes.
    parent = tempfile.gettempdir() if len(tempfile.gettempdir()) < 20 or sys.platform == "win32" else "/tmp"
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(small_program("janitor", parent), start_new_session=True, text=True, **pipes) as janitor:
        try:
            if not (janitor.stdout and (name := janitor.stdout.readline().strip())):
                raise InputError(f"cannot make a folder for Ray in {parent}; free some space, or set TMPDIR")
            yield str(Path(parent, name))
        finally:
            janitor.communicate("done\n")


def kill_with_descendants(children: Sequence[subprocess.Popen[bytes]]) -> None:
    """On Windows and macOS, a process that is ending may deny access instead of being absent."""
    for child in children:
        with suppress(psutil.Error):
            psutil.Process(child.pid).suspend()  # so that it starts no further worker
    family = [process for child in children for process in _descendants(child)]
    for process in family:
        with suppress(psutil.Error):
            process.kill()
    deadline = time.monotonic() + 5
    while any(map(is_alive, family)) and time.monotonic() < deadline:
        time.sleep(0.005)
    for child in children:
        child.kill()
        child.wait()


def _descendants(child: subprocess.Popen[bytes]) -> list[psutil.Process]:
    try:
        return psutil.Process(child.pid).children(recursive=True)
    except psutil.Error:
        return []


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
