"""How far a folder's batch has come. This only reads, and imports neither pandas nor Ray."""

import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.protocol import INTERRUPTED
from hgsfi_dist.running.failures import Failure, causes
from hgsfi_dist.running.keys import PROGRAM
from hgsfi_dist.running.pace import duration
from hgsfi_dist.running.pulse import Beat
from hgsfi_dist.shell import shell_line
from hgsfi_dist.store.manifest import Command, Manifest
from hgsfi_dist.store.schema import FAILED, RUNS
from hgsfi_dist.store.tuning_file import read_tuning

_COLUMNS = ["problem", "status", "stop_reason", "error"]


class Status:
    def __init__(self, folder: Path) -> None:
        if (manifest := Manifest.read(folder)) is None:
            raise InputError(f"{folder} is not the folder of a batch: it has no readable batch.json")
        self._folder, self._command, self._beat = folder, Command(**manifest.commands[-1]), Beat.read(folder)
        self._tuned = read_tuning(folder, manifest)
        self._running = bool(self._beat and self._beat.running)
        self._done, self._failures, self._damaged = 0, list[Failure](), list[Path]()
        for path in sorted((folder / RUNS).glob("[!.]*.parquet")):
            self._count(path)
        self._planned = sum(cell["runs"] for cell in manifest.cells.values())
        if self._beat and "tuning" in self._command.config:  # its later rounds are not in the manifest yet
            self._planned = max(self._planned, self._beat.planned)
        self._left = max(0, self._planned - self._done - len(self._failures))

    def _count(self, path: Path) -> None:
        try:
            # Read at one go, since Windows cannot replace a file that is open.
            rows = pq.ParquetFile(pa.BufferReader(path.read_bytes())).read(_COLUMNS)
        except (pa.ArrowException, OSError, ValueError):
            self._damaged.append(path)
            return
        for problem, status, stop_reason, error in zip(*rows.select(_COLUMNS).to_pydict().values(), strict=True):
            if status == FAILED:
                self._failures.append(Failure(problem, error))
            elif stop_reason != INTERRUPTED:
                self._done += 1

    def lines(self) -> Iterator[str]:
        failed = len(self._failures)
        yield f"{self._folder}: {self._state()}"
        yield f"Runs: {self._planned:,} planned, {self._done:,} done, {failed:,} failed, {self._left:,} left"
        yield from self._pace()
        yield from (f"{path} is damaged, and its runs count as left." for path in self._damaged)
        if failed:
            yield "Causes of failure:"
            yield from causes(self._failures)
        if not self._running:
            yield from self._tuned["conclusion"] if self._tuned else ()
            yield from self._advice()

    def _state(self) -> str:
        if self._beat and self._running:
            silent = max(0, time.time() - self._beat.time)
            return f"running on {self._beat.host} as process {self._beat.pid}, last heard {silent:.0f} s ago"
        if not self._left:
            return "finished"
        if not self._beat:
            return "stopped"
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(self._beat.time))
        return f"stopped at {when}" if self._beat.ended else f"stopped; its process was killed soon after {when}"

    def _pace(self) -> Iterator[str]:
        if (beat := self._beat) and (pace := beat.seconds_per_run):
            rate = f"{1 / pace:,.1f} runs a second" if pace < 1 else f"a run every {pace:,.1f} s"
            left = beat.planned - beat.done
            outlook = f"; {duration(left * pace)} left{'' if self._running else ' once resumed'}" if left else ""
            part = f", for the last command's {beat.planned:,} runs" if left and beat.planned < self._planned else ""
            yield f"Rate: {rate}{outlook}{part}"
        elif self._running:
            yield "Rate: too early to tell"

    def _advice(self) -> Iterator[str]:
        if not (self._left or self._failures) or not self._command.command:
            return
        beat = self._beat
        if beat and beat.done == beat.planned and not beat.failed and beat.ended and not self._damaged:
            yield "The last command is complete. The rest belongs to earlier ones, which batch.json lists."
            return
        yield "To resume:" if self._left else "To try the failed runs again:"
        if beat and Path(beat.directory) != Path.cwd():
            again = resume_command(self._command.command, self._folder.resolve())
            yield f"  {shell_line(['cd', beat.directory])} && {again}"
        else:
            yield f"  {resume_command(self._command.command, self._folder)}"


def resume_command(command: Sequence[str], out: Path) -> str:
    """With this interpreter's path: under `uv run` or pipx, the shell's `python` is another one."""
    words = [word for word in command[len(PROGRAM) :] if not word.lstrip("+").startswith("out=")]
    return shell_line([sys.executable, *PROGRAM[1:], *words, f"out={out}"])
