"""`frontier` on large tables, on two cores, and on measured data. docs/frontier.md has the commands for the suites."""

import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.figures import Figure
from hgsfi_dist import SymbolicRegressor
from hgsfi_dist.batch.fit_pool import pooled_fitter
from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.problems import Truth
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.methods.frontier import METHOD
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.scoring.judge import judge
from hgsfi_dist.settings import Budget

_SHARED = Path(__file__).parents[2] / "shared/data"
_SEEDS = 5


def measure() -> list[Figure]:
    METHOD.engine().prepare()
    figures = [_large(10_000), _large(100_000), _large(1_000_000), _two_cores()]
    return [*figures, _kepler(), _trajectories()] if _SHARED.exists() else figures


def _large(rows):
    random = np.random.default_rng(rows)
    inputs = random.uniform(1, 5, (rows, 20))
    target = 2.4 * inputs[:, 3] * np.exp(-0.7 * inputs[:, 11]) / (1.3 + inputs[:, 7]) + random.normal(0, 0.003, rows)
    started = time.perf_counter()
    model = SymbolicRegressor(max_seconds=5, random_state=0).fit(inputs, target)
    seconds = time.perf_counter() - started
    truth = Truth("2.4*x3*exp(-0.7*x11)/(1.3 + x7)", model.variables_, ((1.0, 5.0),) * 20)
    verdict = "found" if judge(parse(model.formula_, model.variables_), truth).correct else "missed"
    return Figure(
        f"A noisy law in 3 of 20 columns, {rows:,} rows, `max_seconds=5`", f"{verdict}; `fit` took {seconds:.1f} s"
    )


def _two_cores():
    inputs = np.random.default_rng(0).uniform(1, 3, (200, 3))
    a, b, c = inputs.T
    data = Dataset(("a", "b", "c"), inputs, np.sin(5 * a * b + np.exp(c)) + np.log(a + np.sin(b * c) ** 2))

    def evaluations(fitter):
        meter = Meter(Budget(max_seconds=10), fitter)
        METHOD.engine().search(data, METHOD.settings(), 0, meter)
        return meter.evaluations

    alone = evaluations(None)
    with pooled_fitter(2) as fitter:
        helped = evaluations(fitter)
    return Figure("Models scored in 10 s, 200 rows", f"{alone:,} on one core; {helped / alone:.2f} times that on two")


def _formulas(inputs, target):
    return [SymbolicRegressor(max_seconds=10, random_state=seed).fit(inputs, target).formula_ for seed in range(_SEEDS)]


def _kepler():
    planets = pd.read_csv(_SHARED / "measured/kepler.csv")
    found = sum(formula.endswith("*a**1.5") for formula in _formulas(planets[["a"]], planets["P"]))
    return Figure("Kepler's six planets", f"`c*a**1.5` in {found} of {_SEEDS} runs", "the 3/2 power")


def _trajectories():
    verdicts = []
    for system in pd.read_csv(_SHARED / "strogatz/equations.csv").itertuples():
        rows = pd.read_csv(_SHARED / "strogatz" / system.file)
        truth = Truth(system.formula, ("x", "y"), tuple((rows[name].min(), rows[name].max()) for name in "xy"))
        verdicts += [judge(parse(found, "xy"), truth).correct for found in _formulas(rows[["x", "y"]], rows["label"])]
    return Figure("Strogatz's 14 systems, on the published trajectories", f"{sum(verdicts)} of {len(verdicts)} runs")
