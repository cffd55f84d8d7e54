"""How fast a batch goes."""

import time
from collections.abc import Callable
from datetime import timedelta

from hgsfi_dist.batch.options import Progress

_RUNS_FOR_A_PACE, _SECONDS_FOR_A_PACE = 20, 3.0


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
        if (left := progress.planned - progress.done) and (pace := self.seconds_per_run(progress)) is not None:
            parts.append(f"{duration(left * pace)} left")
        return ", ".join(parts)

    def seconds_per_run(self, progress: Progress) -> float | None:
        if not (ended := progress.done - progress.reused):
            return None
        now = self._clock()
        self._first_end = since, before = self._first_end or (now, ended)
        # Starting and compiling happen once, so they are left out as soon as enough runs allow it.
        if ended - before >= _RUNS_FOR_A_PACE:
            return (now - since) / (ended - before)
        return (now - self._started) / ended if now - since >= _SECONDS_FOR_A_PACE else None


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
