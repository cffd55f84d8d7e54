"""Seeing to it that the processes of a local Ray live as long as the driver, and no longer."""

import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

import psutil

from hgsfi_dist.batch.signals import STOP_SIGNALS

# Its input ends when the driver does, however that happens.
_WATCHDOG = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


@contextmanager
def signals_withheld() -> Iterator[None]:
    """Processes started in here never hear the stop signals, which Slurm and terminals send to all at once.

    So Ray lives until the driver has saved. Linux kills it if the driver dies; elsewhere that takes a signal.
    """
    with ExitStack() as stack:
        if sys.platform == "linux":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


@contextmanager
def watchdog(scratch: str) -> Iterator[None]:
    """Removes Ray's folder if the driver is killed."""
    command = [sys.executable, "-I", "-S", "-c", _WATCHDOG, scratch]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as guard:
        try:
            yield
        finally:
            guard.kill()


def kill_with_descendants(children: Sequence[subprocess.Popen[bytes]]) -> None:
    for child in children:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(child.pid).suspend()  # so that it starts no further worker
    family = [process for child in children for process in _descendants(child)]
    for process in family:
        with suppress(psutil.NoSuchProcess):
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
    except psutil.NoSuchProcess:
        return []


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
