"""CPU time until the thesis's convergence test holds, summed over its 14 problems, beside Operon.

Operon runs as pyoperon's regressor sets it up, with a population of 500, the problem's primitives and 10 LM
iterations. Its clock covers only its C++ loop, and stops at the first generation in which one of its ten best
models passes, with linear scaling. Our clock covers the whole search, Python included, up to the first
success. A run that never passes is charged all that it used: 50 generations, or 10 s for `frontier`.
"""

import time
from typing import NamedTuple
from unittest import mock

import numpy as np
import pyoperon
from pyoperon.sklearn import SymbolicRegressor

from benchmarks.figures import Figure
from hgsfi_dist.cli.arguments import job_of
from hgsfi_dist.data.disturbance import UNDISTURBED
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.methods.operon import NODE_TYPES
from hgsfi_dist.methods.registry import find_method
from hgsfi_dist.scoring.run import run_once
from hgsfi_dist.settings import Budget

_RUNS = 16
_CHECKED_MODELS = 10
_FRONTIER_SECONDS = 10.0


class Attempt(NamedTuple):
    cpu_seconds: float
    passed: bool


def measure() -> list[Figure]:
    cells = job_of(["+suite=thesis", "lm.enabled=true", f"runs={_RUNS}"]).plan.cells
    contenders = {"Operon": _operon, "hgsfi": _hgsfi, "frontier": _frontier}
    # Run by run in turn, so that a busy spell of the machine slows all alike.
    attempts = np.array(
        [
            [[attempt(cell, cell.run_seed(run)) for attempt in contenders.values()] for run in range(_RUNS)]
            for cell in cells
        ]
    )
    sums, passed = attempts[..., 0].sum(axis=0), attempts[..., 1].sum(axis=(0, 1))
    figures = []
    for i, (name, target) in enumerate(zip(contenders, ("", "5 times", "10 times"), strict=True)):
        seconds = sums[:, i]
        measured = f"{seconds.mean():.3f} ± {seconds.std(ddof=1) / np.sqrt(_RUNS):.3f} s"
        if target:
            measured += f", {sums[:, 0].mean() / seconds.mean():.1f} times as fast as Operon"
        measured += f"; {passed[i]:.0f} of {len(cells) * _RUNS} runs pass"
        figures.append(Figure(f"{name}: CPU time to convergence, summed over 4.1 to 4.14", measured, target))
    return figures


def _hgsfi(cell, seed):
    return _ours(cell.problem, cell.method, cell.settings, Budget(), seed)


def _frontier(cell, seed):
    method = find_method("frontier")
    return _ours(cell.problem, method, method.settings(), Budget(max_seconds=_FRONTIER_SECONDS), seed)


def _ours(problem, method, settings, budget, seed):
    row = run_once(problem, method, settings, budget, UNDISTURBED, seed).row
    return Attempt(row.cpu_seconds_at_success if row.success else row.cpu_seconds, row.success)


def _operon(cell, seed):
    data = cell.problem.sample(seed).train
    symbols = [NODE_TYPES[name].lower() for name in cell.settings.primitives]
    regressor = SymbolicRegressor(
        allowed_symbols=",".join([*symbols, "constant", "variable"]),
        population_size=cell.settings.population,
        generations=cell.settings.max_generations,
        optimizer_iterations=10,
        max_evaluations=2**40,
        random_state=seed % 2**32,
    )

    def passes(tree):
        with np.errstate(all="ignore"):
            values = regressor.evaluate_model(tree, data.inputs).astype(float)
            values -= values.mean()
            scaled = values * (values @ data.target) / (values @ values) + data.target.mean()
            return Measures(scaled, data.target).test_value > cell.problem.criterion.threshold

    watch = _Watch(passes)
    with mock.patch.object(pyoperon, "GeneticProgrammingAlgorithm", watch.around):
        regressor.fit(data.inputs, data.target)
    return Attempt(watch.cpu_seconds, watch.passed)


class _Watch:
    """Stands in for the regressor's algorithm, to time it and to look at each generation off the clock."""

    def __init__(self, passes):
        self._passes, self._build = passes, pyoperon.GeneticProgrammingAlgorithm
        self.cpu_seconds, self.passed = 0.0, False

    def around(self, *parts):
        self._algorithm = self._build(*parts)
        return self

    def __getattr__(self, name):
        return getattr(self._algorithm, name)

    def Run(self, random, _, threads, warm_start):
        self._resumed = time.process_time()
        self._algorithm.Run(random, self._inspect, threads, warm_start)
        # Operon hides an error in the callback, and ends early.
        assert self.passed or self._algorithm.Generation == self._algorithm.Config.Generations

    def _inspect(self):
        if not self.passed:
            self.cpu_seconds += time.process_time() - self._resumed
            leaders = sorted(self._algorithm.Individuals, key=lambda model: model.GetFitness(0))
            self.passed = any(self._passes(model.Genotype) for model in leaders[:_CHECKED_MODELS])
        if self.passed:
            raise StopIteration  # Operon cancels its remaining work, and returns normally
        self._resumed = time.process_time()
