"""Which settings get which runs: many get a few, and the best of those get more and more."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from hgsfi_dist.batch.plan import MAX_CELLS, Cell
from hgsfi_dist.data.identity import identity
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import Floats, Ints
from hgsfi_dist.tuning.options import FINALISTS
from hgsfi_dist.tuning.pooling import pooled
from hgsfi_dist.tuning.proposals import proposals
from hgsfi_dist.tuning.space import Point, Space

_WAVES = (0.4, 0.2, 0.2, 0.2)  # each one's share of the settings tried
_EXPLORING = 0.5  # the waves' share of the runs
_SETTINGS_PER_KEY, _MOST_SETTINGS = 30, 200
# Draws in a row that may be repeats, or refused by the method. Random ones cost far less.
_PATIENCE, _PATIENCE_AT_RANDOM = 20, 400


@dataclass(eq=False)
class Candidate:
    point: Point
    cells: list[Cell]
    runs: Ints  # on each of the cells
    rounds: int = 0  # that it has taken part in
    figure: float = math.nan  # the lower the better


# Has the first candidates' runs made, and scores each run of the second. The lower the better.
Measure = Callable[[Sequence[Candidate], Sequence[Candidate]], list[Floats]]


class Race:
    """Every decision waits for all the runs before it, so the order in which they end has no say."""

    def __init__(self, space: Space, runs: int, measure: Measure) -> None:
        self.candidates: list[Candidate] = []
        self._space, self._runs, self._measure = space, runs, measure
        self._seed = space.cells[0].base_seed
        self._turns = np.random.default_rng(self._seed).permutation(len(space.cells))

    def winner(self) -> Candidate:
        self._explore()
        alive, stages = self.candidates, [count for count in FINALISTS if count < 2 * len(self.candidates)]
        for stage, count in enumerate(stages):
            alive = _best(alive, count)
            self._deepen(alive, self._runs_left() // (len(stages) - stage))
        return _best(alive, 1)[0]

    def _first_looks(self) -> tuple[int, int]:
        """How many settings are tried, and with how many runs each."""
        cells, runs, size = len(self._turns), int(self._runs * _EXPLORING), self._space.size()
        wanted = min(_SETTINGS_PER_KEY * len(self._space.axes), _MOST_SETTINGS)
        each = max(1, runs // int(size)) if size <= wanted else math.ceil(runs / wanted)
        if each > cells:
            each -= each % cells  # the same on every problem
        return int(min(runs // each, _MOST_SETTINGS, size, MAX_CELLS // min(each, cells))), each

    def _explore(self) -> None:
        total, each = self._first_looks()
        waves = (1.0,) if total == self._space.size() else _WAVES
        for wave, share in enumerate(np.cumsum(waves)):
            new = list(islice(self._newcomers(wave), round(share * total) - len(self.candidates)))
            for candidate in new:
                # With fewer runs than problems, each starts where the last one ended, so that all problems count.
                candidate.runs = self._spread(each, start=each * len(self.candidates))
                self.candidates.append(candidate)
            if not self.candidates:
                raise InputError("the method refuses nearly all of these settings; narrow the intervals")
            self._run(new)

    def _newcomers(self, wave: int) -> Iterator[Candidate]:
        seen = {_searches(one.cells) for one in self.candidates}
        seed = int(identity(self._seed, wave), 16) % 2**32
        points = proposals(self._space, [(one.point, one.figure) for one in self.candidates], seed)
        patience = _PATIENCE if self.candidates else _PATIENCE_AT_RANDOM
        while (found := self._next_new(islice(points, patience), seen)) is not None:
            yield found

    def _next_new(self, points: Iterator[Point], seen: set[tuple[str, ...]]) -> Candidate | None:
        for point in points:
            try:
                cells = self._space.cells_at(point)
            except InputError:
                continue
            if (searches := _searches(cells)) not in seen:
                seen.add(searches)
                return Candidate(point, cells, self._spread(0))
        return None

    def _deepen(self, alive: Sequence[Candidate], allowance: int) -> None:
        """Bring them all to the same problems and seeds, as many as the allowance pays for."""

        def cost(count: int) -> int:
            return sum(int((self._spread(count) - one.runs).clip(0).sum()) for one in alive)

        common = self._spread(bisect_right(range(self._runs + 1), allowance, key=cost) - 1)
        for candidate in alive:
            candidate.runs = np.maximum(candidate.runs, common)
        self._run(alive)

    def _spread(self, count: int, start: int = 0) -> Ints:
        """So many runs, dealt to the cells in turn."""
        whole, rest = divmod(count, len(self._turns))
        runs: Ints = whole + ((self._turns - start) % len(self._turns) < rest).astype(int)
        return runs

    def _runs_left(self) -> int:
        return self._runs - sum(int(one.runs.sum()) for one in self.candidates)

    def _run(self, entrants: Sequence[Candidate]) -> None:
        if not entrants:
            return
        scores = self._measure(entrants, self.candidates)
        figures = pooled([self._space.coordinates(one.point) for one in self.candidates], scores)
        for candidate, figure in zip(self.candidates, figures, strict=True):
            candidate.figure = float(figure)
            candidate.rounds += candidate in entrants


def _searches(cells: Sequence[Cell]) -> tuple[str, ...]:
    return tuple(cell.cell_id for cell in cells)


def _best(candidates: Sequence[Candidate], count: int) -> list[Candidate]:
    return sorted(candidates, key=lambda one: one.figure)[:count]
