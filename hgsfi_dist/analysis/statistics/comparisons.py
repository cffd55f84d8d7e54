"""Which setting is better, and is that real? Runs are paired by problem and seed, and medians by table."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hgsfi_dist.analysis.numbers import number, percent
from hgsfi_dist.analysis.statistics.across_tables import AcrossTables
from hgsfi_dist.analysis.statistics.estimates import (
    LEVEL,
    Estimate,
    holm,
    paired_cost_ratio,
    paired_median,
    paired_rates,
)
from hgsfi_dist.analysis.statistics.results import Results, Row, ranked
from hgsfi_dist.data.problems import StudyTable
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.text import counted

POOLED = "All problems"
# With more settings than this, each is compared with the leader only.
MAX_ALL_PAIRS = 4

# What the better of two settings does, by the column of `summary.outcomes` that shows it.
_RATES = {"success": "succeeds more often", "correct": "finds the true formula more often"}
_COSTS = {
    "cpu_seconds_spent": "needs less CPU time for a success",
    "generations_spent": "needs fewer generations for a success",
}
_SCORES = {
    "dead_zone_fitness": "reaches a higher fitness",
    "held_out_r2": "has a higher R² on held-out rows",
    "r2": "has a higher R² on the training rows",
}
MEASURE_NAMES = {
    "success": "success rate",
    "correct": "correct rate",
    "cpu_seconds_spent": "CPU s to success",
    "generations_spent": "generations to success",
    "dead_zone_fitness": "fitness",
    "held_out_r2": "held-out R²",
    "r2": "R²",
}
_SHARED_ROWS = "The splits of a table share rows, so p is too small."
_COPIES = "Some of the tables have the same rows, so p is too small."
_COLUMNS = [*MEASURE_NAMES, "criterion_threshold"]


class Comparison(NamedTuple):
    problem: str
    first: str  # the one that did better on this measure
    second: str
    measure: str
    pairs: int
    first_value: float
    second_value: float
    estimate: float  # a ratio for costs, and otherwise a difference
    low: float
    high: float
    p: float
    caution: str
    p_corrected: float

    @property
    def resolved(self) -> bool:
        return self.p_corrected < LEVEL

    @property
    def conclusion(self) -> str:
        claim = (_RATES | _COSTS | _SCORES)[self.measure]
        first, second, estimate, low, high = self.figures()
        opening = (
            f"{self.first} {claim} than {self.second}"
            if self.resolved
            else f"Whether {self.first} or {self.second} {claim} is not resolved"
        )
        kind = (
            "a ratio" if self.measure in _COSTS else "a difference" if self.measure in _RATES else "a median difference"
        )
        unit = " points" if self.measure in _RATES else ""
        bounds = f"95% interval {low} to {high}" if self.low > -math.inf else "no 95% interval yet"
        by_table = self.problem == POOLED and self.measure in _SCORES
        pairs = counted(self.pairs, "table" if by_table else "pair")
        evidence = f"{bounds}; corrected p = {self.p_corrected:.2g}; {pairs}"
        # Over unlike tables, the one that wins on most may well have the lower median.
        levels = "table by table" if by_table else f"{first} against {second}"
        finding = f"{levels}, {kind} of {estimate}{unit}"
        return f"{opening}: {finding} ({evidence}). {self.caution}".strip()

    def figures(self) -> list[str]:
        values, bounds = (self.first_value, self.second_value), (self.estimate, self.low, self.high)
        if self.measure in _RATES:
            return [f"{percent(value)}%" for value in values] + [percent(bound) for bound in bounds]
        digits = ".3g" if self.measure in _COSTS else ".6g"
        return [number(value, digits) for value in values] + [number(bound) for bound in bounds]


class _Side(NamedTuple):
    row: Row
    keys: Any  # one for each problem and seed
    values: Floats  # by _COLUMNS


class _Contest(NamedTuple):
    problem: str
    sides: list[_Side]  # best first
    measures: list[str]
    caution: str = ""


def compare(across: AcrossTables) -> list[Comparison]:
    """Holm's correction covers two families: the comparisons over all problems, and those within problems."""
    results = across.results
    each = results.outcomes
    keys = pd.factorize(results.runs["problem_id"])[0] * 2**32 + results.runs["seed"].to_numpy()
    values = each[_COLUMNS].to_numpy(float)

    def side(row: Row, cells: Sequence[Row]) -> _Side:
        at = np.concatenate([results.positions.get(cell.cell_id, []) for cell in cells]).astype(int)
        return _Side(row, keys[at], values[at])

    contests = [
        _within(results, problem_id, [side(row, [row]) for row in ranked(rows)])
        for problem_id, rows in results.by_problem.items()
    ]
    if len(contests) == 1:
        return _family(contests)
    cells: dict[str, list[Row]] = {}
    for row in results.rows:
        cells.setdefault(row.setting, []).append(row)
    totals = {total.setting: total for total in results.totals}
    standings = across.standings or sorted(results.totals, key=lambda total: -total.runs)
    overall = [side(totals[row.setting], cells[row.setting]) for row in standings]
    return _family([_Contest(POOLED, overall, [*_RATES, *_COSTS]), *_over_tables(across, totals)]) + _family(contests)


def _within(results: Results, problem_id: str, sides: list[_Side]) -> _Contest:
    problem, score = results.problems[problem_id], _score(results, problem_id)
    caution = _SHARED_ROWS if isinstance(problem, StudyTable) and problem.splits else ""
    return _Contest(results.titles[problem_id], sides, [*_RATES, *_COSTS, *filter(None, [score])], caution)


def _over_tables(across: AcrossTables, totals: dict[str, Row]) -> Iterator[_Contest]:
    """Each table is one pair, since its runs all rest on the same rows."""
    if across and len(across.by_setting) > 1:
        scores = across.scores.replace(-np.inf, np.nan)
        values = {name: scores[[name]].set_axis(["held_out_r2"], axis=1).reindex(columns=_COLUMNS) for name in scores}
        sides = [
            _Side(totals[name], np.arange(len(scores)), values[name].to_numpy()) for name in across.by_setting.index
        ]
        yield _Contest(POOLED, sides, ["held_out_r2"], _COPIES * across.has_copies)


def comparison_frame(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    return pd.DataFrame(comparisons, columns=Comparison._fields).assign(
        measure=[MEASURE_NAMES[one.measure] for one in comparisons],
        resolved=[one.resolved for one in comparisons],
        conclusion=[one.conclusion for one in comparisons],
    )


def _score(results: Results, problem_id: str) -> str | None:
    """The measure of fit to compare, where there is no true formula to find."""
    problem = results.problems[problem_id]
    if problem.criterion and problem.criterion.measure == "dead_zone_fitness":
        return "dead_zone_fitness"
    held_out = any(pd.notna(row.tested_r2_median) for row in results.by_problem[problem_id])
    return None if problem.truth else "held_out_r2" if held_out else "r2"


def _family(contests: Sequence[_Contest]) -> list[Comparison]:
    found, possible = [], 0.0
    for contest in contests:
        sides = contest.sides
        pairs = list(combinations(sides, 2)) if len(sides) <= MAX_ALL_PAIRS else [(sides[0], s) for s in sides[1:]]
        made = [one for pair in pairs for one in _compare_two(contest, *pair)]
        # The leader was picked after the fact, so every pair that might have been tested counts.
        possible += len(made) * (1 if len(sides) <= MAX_ALL_PAIRS else len(sides) / 2)
        found += made
    corrected = holm([one.p for one in found], math.ceil(possible))
    return [one._replace(p_corrected=float(p)) for one, p in zip(found, corrected, strict=True)]


def _compare_two(contest: _Contest, one: _Side, other: _Side) -> Iterator[Comparison]:
    _, ours, theirs = np.intersect1d(one.keys, other.keys, assume_unique=True, return_indices=True)
    paired = dict(zip(_COLUMNS, np.stack([one.values[ours].T, other.values[theirs].T], axis=1), strict=True))
    caution = _caution(one.row, other.row, paired["criterion_threshold"])
    for measure in contest.measures:
        values, successes = _usable(measure, paired)
        # A generation of one method is not a generation of another.
        if not values.size or (measure == "generations_spent" and one.row.method != other.row.method):
            continue
        names, levels = [one.row.setting, other.row.setting], _levels(measure, values, successes)
        estimate = _estimate(measure, values, successes)
        if estimate and (estimate.value > 1 if measure in _COSTS else estimate.value < 0):
            names, levels, estimate = (names[::-1], levels[::-1], _estimate(measure, values[::-1], successes[::-1]))
        if estimate:
            cautions = f"{caution} {contest.caution}".strip()
            figures = values.shape[1], *levels, *estimate
            yield Comparison._make([contest.problem, *names, measure, *figures, cautions, math.nan])


def _usable(measure: str, paired: dict[str, Floats]) -> tuple[Floats, Floats]:
    """The measure and the successes on the seeds that can be compared. A failed run scores worst."""
    values, successes = paired[measure], np.nan_to_num(paired["success"])
    known = ~np.isnan(values)
    kept = known.all(axis=0) & ~np.isnan(paired["success"]).all(axis=0) if measure in _COSTS else known.any(axis=0)
    return np.where(known, values, -np.inf if measure in _SCORES else 0.0)[:, kept], successes[:, kept]


def _levels(measure: str, values: Floats, successes: Floats) -> Floats:
    if measure in _SCORES:
        return np.asarray(np.median(values, axis=1))
    return np.asarray(values.sum(axis=1) / (successes.sum(axis=1).clip(1) if measure in _COSTS else values.shape[1]))


def _estimate(measure: str, values: Floats, successes: Floats) -> Estimate | None:
    if measure in _COSTS:
        return paired_cost_ratio(values, successes)
    return paired_rates(*values) if measure in _RATES else paired_median(*values)


def _caution(one: Row, other: Row, thresholds: Floats) -> str:
    cautions = {
        "Runs are still missing, and successes finish first.": any(row.runs < row.planned for row in (one, other)),
        "The two have different thresholds of success.": (np.abs(thresholds[0] - thresholds[1]) > 0).any(),
    }
    return " ".join(text for text, applies in cautions.items() if applies)
