"""A fitter that shares each forest with idle workers.

The caller fits too, and takes back whatever a helper does not deliver. So it depends on no other process,
and cannot deadlock. A tree's fit depends only on the tree, so the results are those of one core, bit for bit.
"""

import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import ray
from ray.exceptions import RayError

from hgsfi_dist.batch.options import CORES_PER_RUN
from hgsfi_dist.expression.tree import Forest
from hgsfi_dist.kernels.fits import Fits, LmSettings, fit_forest
from hgsfi_dist.kernels.rows import Rows
from hgsfi_dist.methods.meter import A, Delegated, Fitter, R

# A round trip through Ray costs each side about half a millisecond of CPU.
_SMALLEST_CHUNK_SECONDS = 0.003
_SMALLEST_CALL_SECONDS = 0.008
_FIRST_GUESS = 2e-9  # seconds for each node and row, until it has been measured
_ROWS_KEPT = 4
_LONGEST_WAIT_SECONDS = 20.0  # well short of what counts as a hang


class PooledFitter(Fitter):
    def __init__(self, always_farm: bool = False) -> None:
        self._always_farm = always_farm
        self._helpers: list[Any] = []
        self._delegated: dict[Any, Any] = {}  # by helper, the reference to the work that occupies it
        self._pace: dict[tuple[LmSettings, int], float] = {}
        self._stored: deque[tuple[Rows, Any]] = deque(maxlen=_ROWS_KEPT)
        self._pieces = 0  # that the run would delegate at a time
        self._has_fitted = False
        self._fit_seconds = self._core_seconds = 0.0  # the second weighs each call by the cores that it could use

    @property
    def helpers_wanted(self) -> int:
        """How many the run could keep busy, by what it has asked of this fitter so far."""
        if self._always_farm and self._has_fitted:
            return CORES_PER_RUN - 1
        return min(CORES_PER_RUN - 1, max(self._pieces, int(self._core_seconds / (self._fit_seconds or 1)) - 1))

    def lend(self, helpers: Sequence[Any]) -> None:
        """Use these workers from the next call on. Another thread may call this."""
        self._helpers, self.cores = list(helpers), 1 + len(helpers)

    def forget_run(self) -> None:
        self._stored.clear()
        self._fit_seconds = self._core_seconds = 0.0
        self._pieces = 0

    def can_delegate(self, pieces: int) -> bool:
        self._pieces = pieces
        return bool(self._helpers)

    def delegate(self, function: Callable[[A], R], argument: A) -> Delegated[R] | None:
        self._pieces = self._pieces or 1
        for helper in self._free_helpers():
            reference = self._delegated[helper] = helper.timed.remote(function, argument)
            return partial(self._collect, reference)
        return None

    def _collect(self, reference: Any, seconds: float) -> Any:
        try:
            result, cpu_seconds = ray.get(reference, timeout=min(seconds, _LONGEST_WAIT_SECONDS))
        except RayError:
            return None
        self.remote_cpu_seconds += cpu_seconds
        return result

    def _free_helpers(self) -> list[Any]:
        for helper, reference in list(self._delegated.items()):
            if ray.wait([reference], timeout=0, fetch_local=False)[0]:
                del self._delegated[helper]
        return [helper for helper in self._helpers if helper not in self._delegated]

    def fit(self, forest: Forest, rows: Rows, settings: LmSettings) -> Fits:
        if forest.n_trees < 2:
            return fit_forest(forest, rows, settings)
        kind, work = (settings, rows.n_rows.bit_length()), len(forest.nodes) * rows.n_rows
        pace = self._pace.get(kind, _FIRST_GUESS)
        started = time.thread_time() + self.remote_cpu_seconds
        if self._helpers and (self._always_farm or pace * work >= _SMALLEST_CALL_SECONDS):
            fits = self._farm(forest, rows, settings, pace * work)
        else:
            fits = fit_forest(forest, rows, settings)
        seconds = time.thread_time() + self.remote_cpu_seconds - started
        self._pace[kind] = (pace + seconds / work) / 2
        self._fit_seconds += seconds
        self._core_seconds += seconds * min(forest.n_trees, CORES_PER_RUN, 2 * seconds / _SMALLEST_CALL_SECONDS)
        self._has_fitted = True
        return fits

    def _farm(self, forest: Forest, rows: Rows, settings: LmSettings, expected: float) -> Fits:
        chunks = split(forest, self.cores, min(0.5, _SMALLEST_CHUNK_SECONDS / max(expected, _SMALLEST_CHUNK_SECONDS)))
        waiting, done = deque(range(len(chunks))), {}
        away: dict[Any, tuple[int, Any]] = {}  # by the reference to its result: the chunk, and who has it
        while waiting or away:
            for helper in self._hungry([helper for _, helper in away.values()], len(waiting)):
                chunk = waiting.popleft()
                away[helper.timed.remote(fit_forest, chunks[chunk], self._shared(rows), settings)] = (chunk, helper)
            if waiting:
                chunk = waiting.popleft()
                done[chunk] = fit_forest(chunks[chunk], rows, settings)
            for reference in _settled(list(away), patience=0 if waiting else 1 + 4 * expected):
                chunk, helper = away.pop(reference)
                try:
                    done[chunk], seconds = ray.get(reference, timeout=1)
                    self.remote_cpu_seconds += seconds
                except RayError:
                    waiting.append(chunk)
                    self.lend([other for other in self._helpers if other is not helper])
        return Fits.join([done[chunk] for chunk in range(len(chunks))])

    def _hungry(self, occupied: list[Any], waiting: int) -> list[Any]:
        """Who gets a chunk. While there are plenty, each helper holds two; the last is the caller's."""
        helpers = self._free_helpers()
        idle = [helper for helper in helpers if helper not in occupied][: max(0, waiting - 1)]
        nearly_idle = [helper for helper in helpers if (occupied + idle).count(helper) == 1]
        return idle + nearly_idle[: max(0, waiting - len(idle) - len(helpers) - 1)]

    def _shared(self, rows: Rows) -> Any:
        """The rows in the object store, where they are put once."""
        for known, reference in self._stored:
            if known is rows:
                return reference
        self._stored.append((rows, ray.put(rows)))
        return self._stored[-1][1]


def _settled(references: list[Any], patience: float) -> list[Any]:
    """The results that have come. If none comes in the time allowed, all of them: they are overdue."""
    if not references:
        return []
    ready, _ = ray.wait(references, num_returns=1 if patience else len(references), timeout=patience)
    return ready or (references if patience else [])


def split(forest: Forest, cores: int, smallest_share: float) -> list[Forest]:
    """Chunks that shrink towards the end, so that all cores finish together with few round trips."""
    chunks, start, nodes = [], 0, len(forest.nodes)
    while start < forest.n_trees:
        first = forest.starts[start]
        wanted = max((nodes - first) / (3 * cores), smallest_share * nodes)
        stop = min(forest.n_trees, max(start + 1, int(forest.starts.searchsorted(first + wanted))))
        chunks.append(forest.part(start, stop))
        start = stop
    return chunks
