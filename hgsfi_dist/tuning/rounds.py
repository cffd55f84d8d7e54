"""A tuning from start to end, as plans that a batch runs one after another.

Nothing is kept but the runs. To resume, the same decisions are made again, and find their runs in the folder.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hgsfi_dist.batch.options import Progress
from hgsfi_dist.batch.plan import Cell, Plan
from hgsfi_dist.batch.runner import Runner
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.store.schema import OK
from hgsfi_dist.store.stored_batch import StoredBatch
from hgsfi_dist.tuning.objectives import HELD_OUT_ERROR, OBJECTIVES, automatic, gain_of
from hgsfi_dist.tuning.plan import Tuning
from hgsfi_dist.tuning.race import Candidate, Race
from hgsfi_dist.tuning.result import Tuned
from hgsfi_dist.tuning.validation import shares_test_rows, stand_in

_FRESH = 1_000_000  # from the base seed of the search to that of the confirmation


class _Ended(Exception):
    """By a signal, or because there is nothing to learn from."""


class Rounds:
    def __init__(self, tuning: Tuning, runner: Runner, out: Path, on_progress: Callable[[Progress], None]) -> None:
        self.progress = Progress(tuning.n_runs)
        self.run_ids: set[str] = set()  # of all rounds so far
        self._tuning, self._runner, self._out, self._on_progress = tuning, runner, out, on_progress
        self._objective = OBJECTIVES.get(tuning.objective)
        self._stored = pd.DataFrame()
        problems = {cell.problem for cell in tuning.space.cells}
        self._searched = {one: stand_in(one) if tuning.objective == "error" else one for one in problems}
        self._judged = all(one.criterion for one in problems)

    def run(self) -> Tuned | None:
        """None if it was stopped, or if every run of the first round failed."""
        try:
            race = Race(self._tuning.space, self._tuning.search_runs, self._measure)
            return self._confirmed(race.winner(), race.candidates)
        except _Ended:
            return None

    def _measure(self, entrants: Sequence[Candidate], everyone: Sequence[Candidate]) -> list[Floats]:
        self._do([cell for one in entrants for cell in self._cells_of(one)], {})
        runs = self._runs_of([cell for one in everyone for cell in self._cells_of(one)])
        if not (runs["status"] == OK).any():
            raise _Ended
        self._objective = self._objective or automatic(runs, self._judged)
        problems = np.concatenate([np.repeat(np.arange(len(one.runs)), one.runs) for one in everyone])
        counts = [int(one.runs.sum()) for one in everyone]
        scores = self._objective.scores(runs, problems, np.repeat(np.arange(len(counts)), counts))
        return np.split(scores, np.cumsum(counts)[:-1])

    def _cells_of(self, candidate: Candidate) -> list[Cell]:
        given = zip(candidate.cells, candidate.runs, strict=True)
        return [replace(cell, problem=self._searched[cell.problem], runs=int(runs)) for cell, runs in given if runs]

    def _confirmed(self, winner: Candidate, candidates: Sequence[Candidate]) -> Tuned:
        tuning, search_runs = self._tuning, len(self.run_ids)
        timed_out = int((self._stored.loc[list(self.run_ids), "stop_reason"] == "max_seconds").sum())
        ours, theirs = (
            [
                replace(cell, base_seed=cell.base_seed + _FRESH, runs=runs)
                for cell, runs in zip(cells, tuning.fresh_runs, strict=True)
            ]
            for cells in (winner.cells, tuning.space.cells)
        )
        self.progress = self.progress._replace(planned=search_runs + len(set(_run_ids([*ours, *theirs]))))
        answer = {"answered_by": {cell.cell_id: cell.runs for cell in ours}} if tuning.job.tables else {}
        self._do([*ours, *theirs], answer)
        objective, both = self._objective, [self._runs_of(ours), self._runs_of(theirs)]
        assert objective
        if not ours[0].method.has_formula:
            both = _distinct_pairs(both)
        held_out = all(runs["held_out_r2"].notna().groupby(runs["problem_id"]).any().all() for runs in both)
        by_error = objective.name == "error"
        seen = any(shares_test_rows(*problems, by_error) for problems in self._searched.items())
        held_out = held_out and objective.kind == "nats"
        return Tuned(
            objective=objective.name,
            winner=winner,
            candidates=candidates,
            search_runs=search_runs,
            gain=gain_of(objective, *both),
            success=gain_of(OBJECTIVES["success"], *both) if self._judged and objective.name != "success" else None,
            held_out=gain_of(HELD_OUT_ERROR, *both) if held_out else None,
            seedless=len(both[0]) < sum(tuning.fresh_runs),
            saw_test_rows=seen and (by_error or held_out),
            timed_out=timed_out,
            winner_cells=[cell.cell_id for cell in ours],
            default_cells=[cell.cell_id for cell in theirs],
        )

    def _do(self, cells: Sequence[Cell], config: dict[str, Any]) -> None:
        """Settings that a problem does not tell apart share their runs on it."""
        distinct = {cell.cell_id: cell for cell in cells}
        distinct |= {cell.cell_id: cell for cell in sorted(cells, key=lambda cell: cell.runs)}
        plan, tuning, before = self._tuning.job.plan, self._tuning, self.progress
        axes = {key: axis if isinstance(axis, list) else str(axis) for key, axis in tuning.space.axes.items()}
        common = {key: value for key, value in plan.config.items() if key != "answered_by"}
        common["tuning"] = {"runs": tuning.n_runs, "objective": tuning.objective, "axes": axes}
        wanted = set(_run_ids(cells))
        again = self._stored.loc[list(wanted & self.run_ids), "status"] if self.run_ids else pd.Series()
        kept, retried = int((again == OK).sum()), int((again != OK).sum())

        def count(within: Progress) -> None:
            self.progress = before._replace(
                reused=before.reused + within.reused - kept,
                finished=before.finished + within.finished,
                failed=before.failed - retried + within.failed,
            )
            self._on_progress(self.progress)

        self.run_ids |= wanted
        self._runner.run(Plan(tuple(distinct.values()), common | config, plan.command), count)
        if self._runner.stop.signal:
            raise _Ended
        self._stored = StoredBatch(self._out).runs.set_index("run_id")

    def _runs_of(self, cells: Sequence[Cell]) -> pd.DataFrame:
        return self._stored.loc[_run_ids(cells)].reset_index()


def _distinct_pairs(both: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    """A regressor that uses no randomness would repeat one comparison until it looked significant."""
    figures = pd.concat([runs[["cell_id", "data_id", "r2", "held_out_r2"]] for runs in both], axis=1, keys=range(2))
    return [runs[~figures.duplicated()] for runs in both]


def _run_ids(cells: Sequence[Cell]) -> list[str]:
    return [cell.run_id(run) for cell in cells for run in range(cell.runs)]
