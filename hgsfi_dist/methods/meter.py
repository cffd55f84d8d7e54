"""Counts a run's work, holds it to its budget, and hands its fits to whoever does them."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, TypeVar

from hgsfi_dist.expression.tree import Forest, Tree
from hgsfi_dist.kernels.fits import Fits, LmSettings, fit_forest
from hgsfi_dist.kernels.rows import Rows
from hgsfi_dist.methods.protocol import INTERRUPTED
from hgsfi_dist.settings import Budget

# Fits go in chunks, between which the clock and Ctrl-C are heard. Their size changes no result.
_FIRST_CHUNK_WORK = 2e8  # nodes times rows times iterations
_CHUNK_SECONDS = 0.25


A = TypeVar("A")
R = TypeVar("R")

# Waits at most so many seconds for work on another core. None means that the caller must do it after all.
Delegated: TypeAlias = Callable[[float], R | None]


class Fitter:
    """Fits on the calling core. The fit pool overrides this, and gives bit-identical results."""

    cores = 1
    remote_cpu_seconds = 0.0
    evaluations = 0  # over all runs; while it rises, the run is not hanging

    def fit(self, forest: Forest, rows: Rows, settings: LmSettings) -> Fits:
        return fit_forest(forest, rows, settings)

    def can_delegate(self, pieces: int) -> bool:
        """Whether there is another core. Asking tells a cluster that the search could use so many more."""
        return False

    def delegate(self, function: Callable[[A], R], argument: A) -> Delegated[R] | None:
        """Start a pure function on an idle core, if there is one."""
        return None


class Milestone(NamedTuple):
    tree: Tree
    evaluations: int
    cpu_seconds: float


@dataclass
class Watch:
    """Lets another thread follow a run, and stop it."""

    milestones: Sequence[Milestone] = ()  # of the search itself
    checking: bool = False  # the search has ended, and is being cross-validated
    interrupted: bool = False


class Meter:
    def __init__(self, budget: Budget, fitter: Fitter | None = None, watch: Watch | None = None) -> None:
        self.watch = watch or Watch()
        self.budget = budget
        self.fitter = fitter or Fitter()
        self.evaluations = 0
        self.stop_reason: str | None = None  # "max_evaluations", "max_seconds" or "interrupted"
        self.milestones: list[Milestone] = []
        if not self.watch.checking:
            self.watch.milestones = self.milestones
        self._chunk_work = _FIRST_CHUNK_WORK
        self._started = time.perf_counter()
        self._cpu_at_start = time.thread_time() + self.fitter.remote_cpu_seconds

    @property
    def cpu_seconds(self) -> float:
        return time.thread_time() + self.fitter.remote_cpu_seconds - self._cpu_at_start

    @property
    def seconds_left(self) -> float:
        if self.watch.interrupted:
            return 0.0
        return max(0.0, self._started + (self.budget.max_seconds or math.inf) - time.perf_counter())

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For compiling or loading what only some searches need, which no budget should pay for."""
        wall, cpu = time.perf_counter(), time.thread_time()
        yield
        self._started += time.perf_counter() - wall
        self._cpu_at_start += time.thread_time() - cpu

    def allowance(self, wanted: int) -> int:
        """How many of `wanted` further models may be scored."""
        if self.stop_reason:
            return 0
        limit = self.budget.max_evaluations
        return wanted if limit is None else min(wanted, limit - self.evaluations)

    def spend(self, evaluations: int) -> None:
        """Count scored models. The clock is read only here, so a count replays a run that time cut short."""
        if self.stop_reason or not evaluations:
            return
        self.evaluations += evaluations
        self.fitter.evaluations += evaluations
        if self.budget.max_evaluations and self.evaluations >= self.budget.max_evaluations:
            self.stop_reason = "max_evaluations"
        elif not self.seconds_left:
            self.stop_reason = INTERRUPTED if self.watch.interrupted else "max_seconds"

    def fit(self, forest: Forest, rows: Rows, settings: LmSettings) -> Fits:
        """Fit and score the trees in order. The result is shorter than the forest if the budget runs out."""
        work_per_node = rows.n_rows * (1 + settings.max_iterations)
        done, parts = 0, []
        while allowed := self.allowance(forest.n_trees - done):
            reach = forest.starts[done] + int(self._chunk_work / work_per_node)
            count = min(allowed, max(int(forest.starts.searchsorted(reach)) - done, self.fitter.cores))
            chunk, started = forest.part(done, done + count), time.perf_counter()
            parts.append(self.fitter.fit(chunk, rows, settings))
            self._pace(len(chunk.nodes) * work_per_node, started)
            self.spend(count)
            done += count
        return Fits.join(parts) if parts else fit_forest(forest.part(0, 0), rows, settings)

    def _pace(self, work: int, started: float) -> None:
        """Size the next chunk from the last, to end soon after the time limit at the latest."""
        seconds = min(_CHUNK_SECONDS, max(self.seconds_left, 0.01))
        paced = work * seconds / max(time.perf_counter() - started, 1e-6)
        self._chunk_work = min(paced, max(4 * work, self._chunk_work))

    def note_best(self, tree: Tree) -> None:
        """Record a new best model, so that the cost of the first success can be found afterwards."""
        self.milestones.append(Milestone(tree.copy(), self.evaluations, self.cpu_seconds))
