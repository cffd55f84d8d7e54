"""`miso` on the wind chill table, and on ten times as many rows."""

from dataclasses import replace
from statistics import median

import numpy as np

from benchmarks.figures import Figure
from hgsfi_dist.planning.job import plan_job
from hgsfi_dist.scoring.run import run_once


def measure() -> list[Figure]:
    (cell,) = plan_job({"suite": "wind_chill", "runs": 30}).plan.cells

    def runs(problem):
        seeds = map(cell.run_seed, range(cell.runs))
        return [
            run_once(problem, cell.method, cell.settings, cell.budget, cell.disturbance, seed).row for seed in seeds
        ]

    table = cell.problem.train
    rows = runs(cell.problem)
    larger = runs(replace(cell.problem, train=table.take(np.tile(np.arange(len(table)), 10))))
    best = max(rows, key=lambda row: row.fitness)
    cpu, larger_cpu = (median(row.cpu_seconds for row in each) for each in (rows, larger))
    return [
        Figure("Wind chill: CPU time of a run, median of 30", f"{cpu:.2f} s", "under 0.5 s"),
        Figure("Runs that reach equation 10's fitness", f"{sum(row.success for row in rows)} of {len(rows)}"),
        Figure("Best of 30: fitness", f"{best.fitness:.4f}", f"above {best.criterion_threshold:.4f}"),
        Figure("Best of 30: largest error", f"{best.largest_error:.2f} °F", "at most 1.5 °F"),
        Figure(
            "CPU time of a run on ten times the rows",
            f"{larger_cpu:.2f} s, {larger_cpu / cpu:.1f} times",
            "at most 10 times",
        ),
    ]
