"""The fit pool: one large run on one core and on two, and `auto` beside the fixed choices."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.figures import Figure
from hgsfi_dist.batch.options import ClusterOptions, FitPool
from hgsfi_dist.batch.plan import Plan
from hgsfi_dist.batch.runner import run_batch
from hgsfi_dist.cli.arguments import job_of


def _plan(rows: int, runs: int, generations: int) -> Plan:
    fixed_work = ["lm.enabled=true", "ga.convergence=null", f"ga.generations={generations}", f"runs={runs}"]
    [cell] = job_of(["+suite=thesis", "problems=[4.4]", "ga.max_depth=6", *fixed_work]).plan.cells
    return Plan((replace(cell, problem=replace(cell.problem, points=rows)),))


def _seconds(plan: Plan, cpus: int, fit_pool: FitPool) -> float:
    """The whole batch, with Ray's start and end."""
    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        run_batch(plan, Path(out), ClusterOptions(cpus=cpus), fit_pool)
        return time.perf_counter() - started


def _against_fixed(work: str, plan: Plan) -> tuple[Figure, float]:
    auto, always, never = (_seconds(plan, 2, choice) for choice in ("auto", True, False))
    measured = f"{auto / min(always, never):.2f} (auto {auto:.1f} s, true {always:.1f} s, false {never:.1f} s)"
    return Figure(f"Time of auto over the better fixed choice: {work}", measured, "at most 1.05"), auto


def _speed_up(work: str, on_one: float, on_two: float) -> Figure:
    measured = f"{on_one / on_two:.2f} times ({on_one:.1f} s and {on_two:.1f} s, Ray's start included)"
    return Figure(f"{work} on 100,000 rows: two cores against one", measured, "1.6 times")


def measure(scale: float = 1.0) -> list[Figure]:
    _seconds(_plan(100, 1, 1), 1, False)  # compiles, and imports Ray
    large = _plan(100_000, 1, max(1, int(14 * scale)))
    choice, on_two = _against_fixed("one run on 100,000 rows", large)
    long = _plan(100_000, 1, max(1, int(50 * scale)))
    return [
        _speed_up("A short run", _seconds(large, 1, "auto"), on_two),
        _speed_up("A longer run", _seconds(long, 1, "auto"), _seconds(long, 2, "auto")),
        choice,
        _against_fixed("one run on 100 rows", _plan(100, 1, int(300 * scale)))[0],
        _against_fixed("41 runs on 100 rows", _plan(100, 41, int(20 * scale) + 1))[0],
    ]
