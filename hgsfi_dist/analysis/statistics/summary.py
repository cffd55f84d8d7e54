"""The summary: a row for each problem and setting that was planned.

A cell's identity covers its data, its settings and its algorithm's version, so no row mixes any of those.
"""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
import pandas as pd

from hgsfi_dist.analysis.statistics.estimates import koza_effort, mean_margin, rate_interval
from hgsfi_dist.analysis.statistics.labels import distinguishing, known_specs, label, setting_of
from hgsfi_dist.data.disturbance import Disturbance
from hgsfi_dist.data.problems import Problem, TableProblem
from hgsfi_dist.scoring.record import RunRow
from hgsfi_dist.store.schema import FAILED, RunLabel
from hgsfi_dist.store.stored_batch import StoredCell

VERDICTS = ("success", "correct", "thesis_correct")
COSTS = ("cpu_seconds", "evaluations", "generations")
_SCORES = ("test_value", "r2", "held_out_r2", "dead_zone_fitness", "size", "criterion_threshold")
_COUNTS = ["runs", "finished", "failed", "budget_stopped", "unscored"]
_NOT_SETTINGS = [entry.name for entry in (*fields(RunLabel), *fields(RunRow))]


def summarise_cells(cells: Sequence[StoredCell], runs: pd.DataFrame) -> pd.DataFrame:
    """docs/analysis.md lists the columns."""
    plan, each = _plan(cells), outcomes(cells, runs)
    by_cell = each.groupby("cell_id")
    summary = plan.join(_settings(cells, runs))
    summary[_COUNTS] = by_cell[_COUNTS].sum().reindex(plan.index, fill_value=0).astype(int)
    summary["complete"] = summary["runs"] >= summary["planned"]
    parts = [summary, *(_rate(cells, each, summary["runs"], verdict) for verdict in VERDICTS)]
    return pd.concat([*parts, _means(each), _efforts(each, summary)], axis=1).loc[plan.index].reset_index()


def totals(summary: pd.DataFrame, each: pd.DataFrame) -> pd.DataFrame:
    """A row for each method and setting, over all its problems. `cell_id` is that of the first."""
    keys, cells = [summary["method"], summary["setting"]], summary["cell_id"]
    known, judged = summary["correct_rate"], summary["success_rate"]
    spent = each.groupby("cell_id")[["cpu_seconds", "cpu_seconds_spent"]].sum().reindex(cells).set_axis(cells.index)
    parts = summary[["planned", *_COUNTS, "success_runs", "correct_runs"]].assign(
        success_of=summary["runs"] * judged.notna(),
        correct_of=summary["runs"] * known.notna(),
        known=known.notna(),
        mostly=known > 0.5,
        ever=known > 0,
        cpu_seconds=spent["cpu_seconds"],
        cpu_seconds_spent=spent["cpu_seconds_spent"].where(judged.notna()),
    )
    sums = parts.groupby(keys, sort=False).sum().join(cells.groupby(keys).first())
    for verdict in ("success", "correct"):
        hits, runs = sums[f"{verdict}_runs"].where(sums[f"{verdict}_of"] > 0), sums[f"{verdict}_of"]
        sums = sums.join(_rate_columns(verdict, hits, runs).drop(columns=f"{verdict}_runs"))
    sums["expected_cpu_seconds"] = sums["cpu_seconds_spent"] / sums["success_runs"]
    sums["mean_cpu_seconds"] = sums["cpu_seconds"] / sums["finished"]
    # More runs on one problem must not give it more weight in a ranking.
    even = summary[["correct_rate", "success_rate"]].groupby(keys).mean().add_prefix("even_")
    return sums.join([even, summary[["median_r2", "tested_r2_median"]].groupby(keys).median()]).reset_index()


def outcomes(cells: Sequence[StoredCell], runs: pd.DataFrame) -> pd.DataFrame:
    """Each run as numbers. A failed run is a miss, at the mean cost of the cell's other runs.

    On a measured table, `tested_r2` is the held-out R², or -inf if the run failed or is not finite on those rows.
    """
    at_success = [f"{cost}_at_success" for cost in COSTS]
    each = runs[[*VERDICTS, *COSTS, *at_success, *_SCORES, "seed", "repeat"]].astype(float)
    each["cell_id"], each["runs"], each["failed"] = runs["cell_id"], 1, runs["status"] == FAILED
    each["finished"] = ~each["failed"]
    each["budget_stopped"] = runs["stop_reason"].isin(("max_seconds", "max_evaluations"))
    tested = runs["cell_id"].isin([cell.cell_id for cell in cells if is_tested(cell.problem)])
    each["unscored"] = tested & each["held_out_r2"].isna()
    each["tested_r2"] = each["held_out_r2"].fillna(-np.inf).where(tested)
    each.loc[each["failed"], list(COSTS)] = np.nan
    for cost in COSTS:
        spent = each[f"{cost}_at_success"].fillna(each[cost])
        each[f"{cost}_spent"] = spent.fillna(spent.groupby(each["cell_id"]).transform("mean"))
    return each


def is_tested(problem: Problem) -> bool:
    """Whether it is a measured table, with rows that the search does not see."""
    return isinstance(problem, TableProblem) and (problem.held_out is not None or problem.folds > 0)


def _plan(cells: Sequence[StoredCell]) -> pd.DataFrame:
    columns = {
        "problem": [cell.problem.name for cell in cells],
        "method": [cell.method for cell in cells],
        "setting": [label(values) for values in distinguishing(cells)],
        "problem_id": [cell.problem.problem_id for cell in cells],
        "setting_id": [cell.setting_id for cell in cells],
        "algorithm_version": [cell.algorithm_version for cell in cells],
        "base_seed": [cell.base_seed for cell in cells],
        **{name: [getattr(cell.disturbance, name) for cell in cells] for name in Disturbance._fields},
        "planned": [cell.runs for cell in cells],
    }
    return pd.DataFrame(columns, pd.Index([cell.cell_id for cell in cells], name="cell_id"))


def _settings(cells: Sequence[StoredCell], runs: pd.DataFrame) -> pd.DataFrame:
    """The flat columns of runs/, and the planned values for a cell that has no run yet."""
    stored = runs.drop_duplicates("cell_id").set_index("cell_id").drop(columns=_NOT_SETTINGS, errors="ignore")
    waiting = {
        cell.cell_id: {
            spec.column: setting_of(cell, key)
            for key, spec in known_specs(cell.method).items()
            if spec.kind is not tuple
        }
        for cell in cells
        if cell.cell_id not in stored.index
    }
    return pd.concat([stored, pd.DataFrame.from_dict(waiting, orient="index")]) if waiting else stored


def _rate(cells: Sequence[StoredCell], each: pd.DataFrame, runs: pd.Series, verdict: str) -> pd.DataFrame:
    """Null where the problem gives no way to tell, and otherwise out of all runs, failed ones included."""
    verdicts = each.groupby("cell_id")[verdict]
    known = [(cell.problem.criterion if verdict == "success" else cell.problem.truth) is not None for cell in cells]
    judged = each[each["finished"]].groupby("cell_id")[verdict].count().reindex(runs.index) > 0
    hits = verdicts.sum().reindex(runs.index).where(judged | np.array(known, bool))
    return _rate_columns(verdict, hits, runs)


def _rate_columns(verdict: str, hits: pd.Series, runs: pd.Series) -> pd.DataFrame:
    low, high = rate_interval(hits, runs)
    return pd.DataFrame({"runs": hits, "rate": hits / runs, "low": low, "high": high}).add_prefix(f"{verdict}_")


def _means(each: pd.DataFrame) -> pd.DataFrame:
    every, successes = each.groupby("cell_id"), each[each["success"] == 1].groupby("cell_id")
    columns = {}
    for name, values in (("generations", successes["generations_at_success"]), ("cpu_seconds", every["cpu_seconds"])):
        columns[f"mean_{name}"], columns[f"sd_{name}"] = values.mean(), values.std()
        columns[f"margin_{name}"] = mean_margin(values.std(), values.count())
    return pd.DataFrame(
        {
            **columns,
            "test_value_of_successes": successes["test_value"].mean(),
            "test_value_of_all": every["test_value"].mean(),
            "r2_of_successes": successes["r2"].mean(),
            **{f"median_{name}": every[name].median() for name in ("r2", "held_out_r2", "size")},
            "tested_r2_median": every["tested_r2"].median(),
            "tested_r2_q1": every["tested_r2"].quantile(0.25, "lower"),
            "tested_r2_q3": every["tested_r2"].quantile(0.75, "higher"),
            "criterion_threshold": every["criterion_threshold"].max(),
        }
    )


def _efforts(each: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """What one success costs, with the runs that found none paid for too."""
    judged = each[each["success"].where(each["finished"]).groupby(each["cell_id"]).transform("count") > 0]
    by_cell = judged.groupby("cell_id")
    successes = by_cell["success"].sum()
    efforts = pd.DataFrame(
        {f"expected_{cost}": by_cell[f"{cost}_spent"].sum(min_count=1) / successes for cost in COSTS}
    )
    populations = dict(summary.get("population", pd.Series()).dropna().items())
    generations = judged["generations_at_success"].to_numpy()
    koza = {
        cell_id: koza_effort(generations[rows], len(rows), populations[cell_id])
        for cell_id, rows in by_cell.indices.items()
        if cell_id in populations
    }
    return efforts.assign(koza_effort=pd.Series(koza, dtype=float))
