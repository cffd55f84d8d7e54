"""A batch's progress on standard error: a bar in a terminal, and now and then a plain line elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from functools import cache

from rich import progress as bars
from rich.console import Console, RenderableType
from rich.text import Text

from hgsfi_dist.batch.options import Progress
from hgsfi_dist.text import printable

_SECONDS_BETWEEN_LINES = 5.0
_RUNS_FOR_A_PACE, _SECONDS_FOR_A_PACE = 20, 3.0


def say(line: str) -> None:
    """A closed terminal or pipe must not end a batch."""
    with suppress(OSError):
        print(printable(line), file=sys.stderr, flush=True)


class Pace:
    """Puts progress into words, with the time left at the pace so far."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._started = clock()
        self._first_end: tuple[float, int] | None = None

    def describe(self, progress: Progress) -> str:
        parts = [f"{progress.done:,}/{progress.planned:,} runs"]
        if progress.reused:
            parts.append(f"{progress.reused:,} already stored")
        if progress.failed:
            parts.append(f"{progress.failed:,} failed")
        ended, left = progress.done - progress.reused, progress.planned - progress.done
        if ended and left and (pace := self._seconds_per_run(ended)) is not None:
            parts.append(f"{timedelta(seconds=round(left * pace))} left")
        return ", ".join(parts)

    def _seconds_per_run(self, ended: int) -> float | None:
        now = self._clock()
        self._first_end = since, before = self._first_end or (now, ended)
        # Starting and compiling happen once, so they are left out as soon as enough runs allow it.
        if ended - before >= _RUNS_FOR_A_PACE:
            return (now - since) / (ended - before)
        return (now - self._started) / ended if now - since >= _SECONDS_FOR_A_PACE else None


Show = Callable[[Progress], None]


@contextmanager
def shown_progress(title: str) -> Iterator[Show]:
    """Nothing appears until there is progress, so a batch that is refused prints only its refusal."""
    with ExitStack() as stack:

        @cache
        def display() -> Show:
            say(title)
            console = Console(stderr=True)
            in_terminal = console.is_interactive and sys.stderr.isatty()
            return stack.enter_context(_bar(console)) if in_terminal else _Lines().show

        yield lambda progress: display()(progress)


class _Bar(bars.Progress):
    best = ""

    def get_renderables(self) -> Iterator[RenderableType]:
        yield from super().get_renderables()
        if self.best:
            yield Text(printable(self.best), no_wrap=True, overflow="ellipsis")


@contextmanager
def _bar(console: Console) -> Iterator[Show]:
    columns = bars.TimeElapsedColumn(), bars.BarColumn(), bars.TextColumn("{task.description}")
    bar = _Bar(*columns, console=console, refresh_per_second=4, redirect_stdout=False)
    task, pace = bar.add_task("", total=None), Pace()

    def show(progress: Progress) -> None:
        bar.best = progress.best
        bar.update(task, total=progress.planned, completed=progress.done, description=pace.describe(progress))

    bar.start()
    try:
        yield show
    finally:
        with suppress(OSError):
            bar.stop()


class _Lines:
    def __init__(self) -> None:
        self._pace = Pace()
        self._started = self._due = time.monotonic()
        self._shown: Progress | None = None

    def show(self, progress: Progress) -> None:
        now, line = time.monotonic(), self._pace.describe(progress)
        ended = progress.done == progress.planned
        progress = progress._replace(best="") if ended else progress
        if progress != self._shown and (now >= self._due or ended):
            say(f"{line}. {progress.best}" if progress.best else line)
            # Ever rarer, so that a night's log stays short.
            self._shown, self._due = progress, now + max(_SECONDS_BETWEEN_LINES, (now - self._started) / 20)
