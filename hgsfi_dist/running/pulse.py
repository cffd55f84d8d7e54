"""The sign of life that a running batch leaves in its folder.

Trying the folder's lock would tell as much, but could turn away a batch that starts at that moment.
"""

import json
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import psutil

from hgsfi_dist.batch.options import Progress
from hgsfi_dist.batch.processes import is_alive
from hgsfi_dist.running.pace import Pace
from hgsfi_dist.store.files import replacing

_FILE = ".progress.json"
_SECONDS_BETWEEN_BEATS = 2.0
# Starting Ray, and summing up a large batch, are silent. Shared file systems also show a change late.
_SILENT_SECONDS = 180.0


class Beat(NamedTuple):
    host: str
    pid: int
    process_started: float  # a pid alone may be given to another process
    directory: str  # the command's paths are relative to it
    time: float
    ended: bool
    planned: int  # these three count the runs of that command alone
    done: int
    failed: int
    seconds_per_run: float | None

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None in a folder of an earlier release."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            content = json.loads((folder / _FILE).read_bytes())
            return cls._make(content[name] for name in cls._fields)
        return None

    @property
    def running(self) -> bool:
        if self.ended:
            return False
        if self.host != socket.gethostname():
            return time.time() - self.time < _SILENT_SECONDS
        try:
            process = psutil.Process(self.pid)
            # The start is reckoned from the time of booting, which moves when the clock is set.
            return is_alive(process) and abs(process.create_time() - self.process_started) < _SILENT_SECONDS
        except psutil.Error:
            return False


class Pulse:
    """Use it while the folder is claimed. It writes nothing before the first progress, when there is a batch."""

    def __init__(self, folder: Path, show: Callable[[Progress], None] | None) -> None:
        self._folder, self._show, self._pace = folder, show, Pace()
        self._progress: Progress | None = None
        self._due = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._write(ended=True)

    def beat(self, progress: Progress) -> None:
        self._progress = progress
        if self._show:
            self._show(progress)
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _SECONDS_BETWEEN_BEATS
            self._write(ended=False)

    def _write(self, ended: bool) -> None:
        if (progress := self._progress) is None:
            return
        # A full disk is reported by whatever stores the runs.
        with suppress(OSError), replacing(self._folder, _FILE) as file:
            process, counts = psutil.Process(), (progress.planned, progress.done, progress.failed)
            writer = socket.gethostname(), process.pid, process.create_time(), str(Path.cwd())
            beat = Beat(*writer, time.time(), ended, *counts, self._pace.seconds_per_run(progress))
            file.write(json.dumps(beat._asdict()).encode())
