"""A batch's progress on standard error: a bar in a terminal or a notebook, and elsewhere a line now and then."""

import logging
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, suppress
from functools import cache

from rich import progress as bars
from rich.console import Console, RenderableType
from rich.text import Text

from hgsfi_dist.batch.options import Progress
from hgsfi_dist.running.pace import Pace
from hgsfi_dist.text import printable

_SECONDS_BETWEEN_LINES = 5.0
_SECONDS_BETWEEN_REDRAWS = 0.5


def say(*lines: str) -> None:
    """A closed terminal or pipe must not end a batch."""
    with suppress(OSError):
        print("\n".join(map(printable, lines)), file=sys.stderr, flush=True)


Show = Callable[[Progress], None]


@contextmanager
def shown_progress(title: str) -> Iterator[Show]:
    """Nothing appears until there is progress, so a batch that is refused prints only its refusal."""
    with ExitStack() as stack:

        @cache
        def display() -> Show:
            say(title)
            console = Console(stderr=True)
            if console.is_jupyter:
                return stack.enter_context(_notebook_bar())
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


@contextmanager
def _notebook_bar() -> Iterator[Show]:
    # Without ipywidgets it draws in text, which needs no warning from tqdm and no advice from Ray.
    logging.getLogger("ray.widgets.util").setLevel(logging.WARNING)
    with warnings.catch_warnings(action="ignore"):
        from tqdm.auto import tqdm
        from tqdm.contrib import DummyTqdmFile

    pace, layout = Pace(), "{elapsed} {bar} {desc}"
    with (
        tqdm(total=1, bar_format=layout, miniters=0, mininterval=_SECONDS_BETWEEN_REDRAWS) as bar,
        redirect_stderr(DummyTqdmFile(sys.stderr)),  # a notice gets a line of its own
    ):

        def show(progress: Progress) -> None:
            bar.total = progress.planned
            best = progress.best if progress.done < progress.planned else ""
            bar.set_description_str(printable(". ".join(filter(None, (pace.describe(progress), best)))), refresh=False)
            bar.update(progress.done - bar.n)

        yield show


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
