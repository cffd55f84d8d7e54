"""Tuning against a 7 by 7 grid of the two rates on koza_table3, with a quarter of the grid's runs.

Every figure is a count, so it does not depend on the machine's speed. Its searches take about 13 CPU minutes.
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure
from hgsfi_dist import Interval, run_batch
from hgsfi_dist.analysis.statistics.estimates import paired_rates
from hgsfi_dist.expression.tree import Floats

MUTATION, CROSSOVER = "ga.mutation_rate", "ga.crossover_rate"
GRID = {MUTATION: [0.001, 0.0026, 0.0067, 0.017, 0.045, 0.12, 0.3], CROSSOVER: [0.3, 0.42, 0.53, 0.65, 0.77, 0.88, 1]}
INTERVALS = {MUTATION: Interval(0.001, 0.3, log=True), CROSSOVER: Interval(0.3, 1)}
GRID_RUNS, FRESH_RUNS = 6, 50  # for each problem, arm and point
TUNING_SEEDS, FRESH_SEED = (1, 2, 3), 100

Point = dict[str, float]


def _best_of_grid(out: Path) -> tuple[Point, int, str]:
    runs = run_batch(suite="koza_table3", runs=GRID_RUNS, sweep=GRID, out=out).runs
    rates = runs["success"].astype(float).groupby([runs["mutation_rate"], runs["crossover_rate"]]).mean()
    spread = f"{rates.min():.1%} to {rates.max():.1%}, {rates.mean():.1%} on average"
    return dict(zip(GRID, map(float, rates.idxmax()), strict=True)), len(runs), spread


def _tuned(out: Path, runs: int, seed: int) -> tuple[Point, int]:
    batch = run_batch({"tune.runs": runs}, suite="koza_table3", seed=seed, sweep=INTERVALS, out=out)
    assert batch.tuning
    return batch.tuning["winner"], len(batch.runs)


def _fresh_successes(out: Path, point: Point) -> Floats:
    runs = run_batch(point, suite="koza_table3", runs=FRESH_RUNS, seed=FRESH_SEED, out=out).runs
    return np.asarray(runs.sort_values(["problem", "lm", "run"])["success"], float)


def _against(ours: Floats, grid: Floats) -> str:
    gap = paired_rates(ours, grid)
    interval = f"95% interval {100 * gap.low:+.1f} to {100 * gap.high:+.1f}"
    return f"{ours.mean():.1%}; {100 * gap.value:+.1f} points against the grid's best ({interval})"


def _named(point: Point) -> str:
    return f"mutation {point[MUTATION]:g}, crossover {point[CROSSOVER]:g}"


def compare(folder: Path) -> list[Figure]:
    best, grid_runs, spread = _best_of_grid(folder / "grid")
    grid = _fresh_successes(folder / "grid-fresh", best)
    figures = [
        Figure("Success of the grid's points, in its own runs", spread),
        Figure(f"Grid, {grid_runs:,} runs: {_named(best)}", f"{grid.mean():.1%} of {len(grid)} fresh runs"),
    ]
    winners = []
    for seed in TUNING_SEEDS:
        point, runs = _tuned(folder / f"tuning-{seed}", grid_runs // 4, seed)
        winners.append(_fresh_successes(folder / f"tuning-{seed}-fresh", point))
        work = f"Tuning with seed {seed}, {runs:,} runs: {_named(point)}"
        figures.append(Figure(work, _against(winners[-1], grid), "no worse"))
    figures.append(Figure("The tunings' mean", f"{np.mean(winners):.1%}"))
    return [*figures, Figure("The defaults", _against(_fresh_successes(folder / "defaults-fresh", {}), grid))]


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        return compare(Path(folder))
