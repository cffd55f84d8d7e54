"""Operon under our meter, with its models turned into our trees."""

import math
import time

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Expr, Tree, apply, constant, flatten
from hgsfi_dist.kernels import predict
from hgsfi_dist.methods.fronts import best_at_each_size
from hgsfi_dist.methods.meter import Meter, Milestone
from hgsfi_dist.methods.operon import OperonSettings
from hgsfi_dist.methods.operon.algorithm import Algorithm, Candidate, Stopped
from hgsfi_dist.methods.peer_results import Progress, peer_outcome
from hgsfi_dist.methods.protocol import Outcome

_OWN_GENERATIONS = 100
_EXACT = 1e-12  # of the target's variance; float32 can tell no smaller error
_MOST_REPEATS = 4

prepare = predict.prepare


def search(data: Dataset, settings: OperonSettings, seed: int, meter: Meter) -> Outcome:
    rows = _unweighted(data)
    with np.errstate(over="ignore"):
        algorithm = Algorithm(rows.inputs, rows.target, settings)
    run = _Run(algorithm, data, settings.generation_limit(meter.budget, _OWN_GENERATIONS), meter)
    algorithm.run(seed, run)
    meter.fitter.remote_cpu_seconds += run.cpu_seconds

    leaders = best_at_each_size((model.length, model.error, model) for model in algorithm.population())
    if not run.progress.rows or run.progress.rows[-1].trials < meter.evaluations:
        run.progress.add(meter.evaluations, leaders[-1].error if leaders else math.inf)
    # Finite in Operon's arithmetic need not be finite in NumPy's.
    trees = [tree for model in leaders if (tree := run.scaled(model)) is not None]
    return peer_outcome(data, None, trees, run.stop_reason, run.progress)


class _Run:
    """Listens on Operon's thread, whose CPU time the meter cannot see by itself."""

    def __init__(self, algorithm: Algorithm, data: Dataset, last_generation: int | None, meter: Meter) -> None:
        self._algorithm, self._data, self._last, self._meter = algorithm, data, last_generation, meter
        self._cpu_before = meter.cpu_seconds
        self._least = math.inf
        self.cpu_seconds = 0.0
        self.stop_reason = ""
        self.progress = Progress()

    def scored(self) -> None:
        self._stop_for(self._meter.stop_reason)
        self._meter.spend(1)

    def finished_generation(self) -> None:
        best = min(self._algorithm.leaders(), key=lambda model: model.error, default=None)
        if best and best.error < self._least:
            self._least = best.error
            if (tree := self.scaled(best)) is not None:
                spent = self._cpu_before + time.thread_time()
                self._meter.milestones.append(Milestone(tree, self._meter.evaluations, spent))
        self.progress.add(self._meter.evaluations, self._least)
        self._stop_for(self._meter.stop_reason or self.progress.stop_reason(self._least <= _EXACT, self._last))

    def _stop_for(self, reason: str | None) -> None:
        if reason:
            self.stop_reason, self.cpu_seconds = reason, time.thread_time()
            raise Stopped

    def scaled(self, model: Candidate) -> Tree | None:
        return linearly_scaled(self._algorithm.expression(model.tree), self._data)


@np.errstate(all="ignore")
def linearly_scaled(expr: Expr, data: Dataset) -> Tree | None:
    """Operon scores a tree by its best linear scaling, which is thus part of the model."""
    values = predict.predict(flatten(expr), data.inputs)
    middle, level = (np.average(column, weights=data.weights) for column in (values, data.target))
    spread = np.average((values - middle) ** 2, weights=data.weights)
    if not np.isfinite(spread):
        return None
    if spread <= _EXACT * middle**2:
        return flatten(constant(level))
    slope = np.average((values - middle) * (data.target - level), weights=data.weights) / spread
    return flatten(apply(Op.ADD, apply(Op.MUL, constant(slope), expr), constant(level - slope * middle)))


def _unweighted(data: Dataset) -> Dataset:
    """Operon takes no weights, so rows are repeated in proportion to theirs."""
    if data.weights is None:
        return data
    ends = np.cumsum(data.weights)
    count = round(min(ends[-1] / data.weights.min(), _MOST_REPEATS * len(data)))
    return data.take(ends.searchsorted((np.arange(count) + 0.5) * ends[-1] / count))
