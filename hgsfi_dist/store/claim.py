"""One writer to a folder, also where the file system has no locks, or has them only within each node.

A writer has a desk: a hidden folder whose pulse it keeps up, and through which it makes every change. A newcomer
that sees no pulse removes the desk. So a writer that had only stood still can change nothing when it wakes.
"""

import errno
import os
import secrets
import shutil
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from filelock import lock_descriptor, unlock_descriptor

from hgsfi_dist.errors import InputError

WRITER = ".writer"  # how the names of the lock and of the desks begin
PULSE_SECONDS = 1.0
SILENCE_SECONDS = 30.0

_PULSE = "pulse"
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)
_desks: dict[Path, Path] = {}  # this process's, by folder


def desk_in(folder: Path) -> Path | None:
    return _desks.get(folder.resolve())


@contextmanager
def sole_writer(folder: Path, notify: Callable[[str], None]) -> Iterator[None]:
    with _system_lock(folder) as locked:
        host = quote(socket.gethostname(), safe="")[:64]
        earlier = _desks_at(folder)
        # On this host, the system's lock has proved that their writers are dead.
        if unproven := [desk for desk in earlier if not (locked and desk.name.endswith(f"@{host}"))]:
            _await_silence(folder, unproven, notify)
        for desk in earlier:
            shutil.rmtree(desk, ignore_errors=True)
        with _desk(folder.resolve() / f"{WRITER}-{secrets.token_hex(4)}@{host}") as desk:
            # Of two that come at once, the later is sure to see the other's desk.
            if [other.name for other in _desks_at(folder)] != [desk.name]:
                raise _refusal(folder)
            _desks[desk.parent] = desk
            try:
                yield
            finally:
                if _desks.get(desk.parent) == desk:
                    del _desks[desk.parent]


@contextmanager
def _system_lock(folder: Path) -> Iterator[bool]:
    """False if the file system has none. It ends with the process."""
    with (folder / f"{WRITER}.lock").open("ab") as file:
        try:
            locked = lock_descriptor(file.fileno(), blocking=False)
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
            locked = False
        else:
            if not locked:
                raise _refusal(folder)
        try:
            yield locked
        finally:
            if locked:  # closing is not enough, if a fork has the file too
                unlock_descriptor(file.fileno())


def _desks_at(folder: Path) -> list[Path]:
    return list(folder.glob(f"{WRITER}-*"))


def _await_silence(folder: Path, desks: Sequence[Path], notify: Callable[[str], None]) -> None:
    """Only a change counts as a pulse, so the nodes' clocks need not agree."""
    last, began, told = {desk: _pulse(desk) for desk in desks}, time.monotonic(), False
    while (left := [desk for desk in desks if desk.exists()]) and time.monotonic() - began < SILENCE_SECONDS:
        if any(_pulse(desk) not in (last[desk], None) for desk in left):
            raise _refusal(folder)
        if not told and (told := time.monotonic() - began > 3 * PULSE_SECONDS):
            host = left[0].name.partition("@")[2]
            notify(
                f"A batch on {host} left {folder} locked. This one takes over after {SILENCE_SECONDS:g} s of silence."
            )
        time.sleep(PULSE_SECONDS / 4)


def _pulse(desk: Path) -> bytes | None:
    try:
        return (desk / _PULSE).read_bytes()  # opening a file gets past a network file system's cache
    except FileNotFoundError:
        return None


@contextmanager
def _desk(desk: Path) -> Iterator[Path]:
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(PULSE_SECONDS):
            # In place, so that it goes on when the disk is full.
            with suppress(OSError), (desk / _PULSE).open("r+b") as file:
                file.write(os.urandom(8))

    with ExitStack() as stack:
        desk.mkdir()
        stack.callback(shutil.rmtree, desk, ignore_errors=True)
        (desk / _PULSE).write_bytes(bytes(8))
        (heart := threading.Thread(target=beat, daemon=True)).start()
        stack.callback(heart.join)
        stack.callback(ended.set)
        yield desk


def _refusal(folder: Path) -> InputError:
    return InputError(f"another batch is writing to {folder}; wait for it, or choose another out")
