"""One or more batches, read as one."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from hgsfi_dist.analysis.statistics.blocks import Block, main_block
from hgsfi_dist.analysis.statistics.labels import distinguishing, problem_titles
from hgsfi_dist.analysis.statistics.summary import outcomes, summarise_cells, totals
from hgsfi_dist.store.schema import FAILED
from hgsfi_dist.store.stored_batch import StoredBatch

# A row of the summary or of runs/, with its columns as attributes.
Row = Any


class Best(NamedTuple):
    row: Row  # of the summary
    run: Row


class Results:
    """A run found in two batches counts once, and a finished copy of it beats a failed one."""

    def __init__(self, batches: Sequence[StoredBatch]) -> None:
        self.batches = batches
        planned = [cell for batch in batches for cell in batch.cells]
        self.cells = {cell.cell_id: cell for cell in planned}
        self.cells |= {cell.cell_id: cell for cell in sorted(planned, key=lambda cell: cell.runs)}
        self.problems = {cell.problem.problem_id: cell.problem for cell in planned}
        by_splits = sorted((cell.problem for cell in planned), key=lambda problem: len(getattr(problem, "splits", ())))
        self.problems |= {problem.problem_id: problem for problem in by_splits}  # one batch may have more repeats
        self.titles = problem_titles(self.problems.values())
        self.methods = list(dict.fromkeys(cell.method for cell in planned))
        # By cell_id: the values that tell a cell from the others of its problem.
        self.settings = dict(zip(self.cells, distinguishing(list(self.cells.values())), strict=True))

    @cached_property
    def runs(self) -> pd.DataFrame:
        if len(self.batches) == 1:
            return self.batches[0].runs
        runs = pd.concat([batch.runs for batch in self.batches], ignore_index=True)
        finished_first = runs.sort_values("status", key=lambda status: status == FAILED, kind="stable")
        return finished_first.drop_duplicates("run_id").sort_index().reset_index(drop=True)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summarise_cells(list(self.cells.values()), self.runs)

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        return outcomes(list(self.cells.values()), self.runs)

    def outcomes_of(self, cell_id: str) -> pd.DataFrame:
        return self.outcomes.iloc[self.positions.get(cell_id, [])]

    @cached_property
    def positions(self) -> dict[str, Any]:
        """Where each cell's runs are in `runs` and `outcomes`."""
        return dict(self.runs.groupby("cell_id").indices)

    @cached_property
    def by_problem(self) -> dict[str, list[Row]]:
        """The summary's rows, in the order of the plan."""
        rows = defaultdict(list)
        for row in self._named_summary.itertuples():
            rows[row.problem_id].append(row)
        return dict(rows)

    @cached_property
    def totals(self) -> list[Row]:
        return list(totals(self._named_summary, self.outcomes).itertuples())

    @cached_property
    def shared(self) -> Block:
        """The settings that can be ranked, and the problems on which they are."""
        problems_of = defaultdict(list)
        for row in self.rows:
            problems_of[row.setting].append(row.problem_id)
        return main_block(problems_of)

    @cached_property
    def shared_totals(self) -> list[Row]:
        summary, (settings, problems) = self._named_summary, self.shared
        shared = summary[summary["problem_id"].isin(problems) & summary["setting"].isin(settings)]
        return list(totals(shared, self.outcomes).itertuples())

    @cached_property
    def _named_summary(self) -> pd.DataFrame:
        """A setting with nothing to tell it apart goes by its method's name."""
        setting = self.summary["setting"]
        return self.summary.assign(setting=setting.where(setting != "", self.summary["method"]))

    @cached_property
    def rows(self) -> list[Row]:
        return [row for rows in self.by_problem.values() for row in rows]

    @cached_property
    def best_runs(self) -> dict[str, Row]:
        """By cell_id, best first."""
        return {run.cell_id: run for run in best_of_cells(self.runs[self.runs["formula"].notna()]).itertuples()}

    @cached_property
    def best_by_method(self) -> dict[str, dict[str, Best]]:
        """By problem_id and then by method, best first."""
        rows = {row.cell_id: row for row in self.rows}
        found: dict[str, dict[str, Best]] = {problem_id: {} for problem_id in self.problems}
        for cell_id, run in self.best_runs.items():
            found[run.problem_id].setdefault(run.method, Best(rows[cell_id], run))
        return found

    def read(self, table: str, run_ids: Collection[str]) -> dict[str, pd.DataFrame]:
        """These runs' rows of generations/ or fronts/, by run_id."""
        found: dict[str, pd.DataFrame] = {}
        for batch in reversed(self.batches):
            found |= dict(list(batch.read(table, run_ids).groupby("run_id")))
        return found


def best_of_cells(runs: pd.DataFrame) -> pd.DataFrame:
    """Each cell's best finished run, and the best of those first. Held-out rows have no say.

    The smallest correct formula wins, then the problem's own fitness if it has one, and then the least description
    length. Runs that were stored without one come last, by their R². Those of different splits cannot be compared so,
    and the first split stands for all.
    """
    numbers = runs[["size", "description_length", "r2", "repeat"]].astype(float)
    demerits = numbers.assign(
        correct_size=numbers["size"].where(runs["correct"].astype(float) == 1),
        shortfall=-runs["dead_zone_fitness"].astype(float).where(runs["criterion"] == "dead_zone_fitness"),
        misfit=-numbers["r2"].round(12),
    )
    order = demerits.sort_values(["correct_size", "repeat", "shortfall", "description_length", "misfit", "size"]).index
    return runs.loc[order].drop_duplicates("cell_id")


def ranked(rows: Sequence[Row], mean_ranks: Mapping[str, float] | None = None) -> list[Row]:
    """Rows of the summary or its totals, best first.

    That is the most often correct, then the most often successful, then the cheapest, then the best on unseen rows.
    """

    def demerits(row: Row) -> list[float]:
        rates = (getattr(row, f"even_{rate}", getattr(row, rate)) for rate in ("correct_rate", "success_rate"))
        fits = ((mean_ranks or {}).get(row.setting, math.nan), -row.tested_r2_median, -row.median_r2)
        figures = (*(-round(rate, 12) for rate in rates), row.expected_cpu_seconds, *fits)
        return [math.inf if pd.isna(figure) else figure for figure in figures]

    return sorted(rows, key=demerits)
