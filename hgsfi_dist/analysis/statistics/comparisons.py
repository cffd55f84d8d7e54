"""Which setting is better, and is that real? Runs are paired by problem and seed."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hgsfi_dist.analysis.numbers import number, percent
from hgsfi_dist.analysis.statistics.estimates import (
    LEVEL,
    Estimate,
    holm,
    paired_cost_ratio,
    paired_median,
    paired_rates,
)
from hgsfi_dist.analysis.statistics.results import Results, Row, ranked
from hgsfi_dist.expression.tree import Floats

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
        evidence = f"{bounds}; corrected p = {self.p_corrected:.2g}; {self.pairs} pairs"
        finding = f"{first} against {second}, {kind} of {estimate}{unit}"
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


def compare(results: Results) -> list[Comparison]:
    """Holm's correction covers two families: the comparisons over all problems, and those within problems."""
    each = results.outcomes
    keys = pd.factorize(results.runs["problem_id"])[0] * 2**32 + results.runs["seed"].to_numpy()
    values = each[_COLUMNS].to_numpy(float)

    def side(row: Row, cells: Sequence[Row]) -> _Side:
        at = np.concatenate([results.positions.get(cell.cell_id, []) for cell in cells]).astype(int)
        return _Side(row, keys[at], values[at])

    contests = [
        (results.titles[problem_id], [side(row, [row]) for row in ranked(rows)], _score(results, problem_id))
        for problem_id, rows in results.by_problem.items()
    ]
    if len(contests) == 1:
        return _family(contests)
    cells: dict[str, list[Row]] = {}
    for row in results.rows:
        cells.setdefault(row.setting, []).append(row)
    totals = {total.setting: total for total in results.totals}
    standings = ranked(results.shared_totals) or sorted(results.totals, key=lambda total: -total.runs)
    overall = [side(totals[row.setting], cells[row.setting]) for row in standings]
    return _family([(POOLED, overall, None)]) + _family(contests)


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
    held_out = any(pd.notna(row.median_held_out_r2) for row in results.by_problem[problem_id])
    return None if problem.truth else "held_out_r2" if held_out else "r2"


def _family(contests: Sequence[tuple[str, list[_Side], str | None]]) -> list[Comparison]:
    found, possible = [], 0.0
    for problem, sides, score in contests:
        pairs = list(combinations(sides, 2)) if len(sides) <= MAX_ALL_PAIRS else [(sides[0], s) for s in sides[1:]]
        made = [one for pair in pairs for one in _compare_two(problem, *pair, score)]
        # The leader was picked after the fact, so every pair that might have been tested counts.
        possible += len(made) * (1 if len(sides) <= MAX_ALL_PAIRS else len(sides) / 2)
        found += made
    corrected = holm([one.p for one in found], math.ceil(possible))
    return [one._replace(p_corrected=float(p)) for one, p in zip(found, corrected, strict=True)]


def _compare_two(problem: str, one: _Side, other: _Side, score: str | None) -> Iterator[Comparison]:
    _, ours, theirs = np.intersect1d(one.keys, other.keys, assume_unique=True, return_indices=True)
    paired = dict(zip(_COLUMNS, np.stack([one.values[ours].T, other.values[theirs].T], axis=1), strict=True))
    # A generation of one method is not a generation of another.
    costs = _COSTS if one.row.method == other.row.method else ["cpu_seconds_spent"]
    caution = _caution(one.row, other.row, paired["criterion_threshold"])
    for measure in filter(None, [*_RATES, *costs, score]):
        values, successes = _usable(measure, paired)
        if not values.size:
            continue
        names, levels = [one.row.setting, other.row.setting], _levels(measure, values, successes)
        estimate = _estimate(measure, values, successes)
        if estimate and (estimate.value > 1 if measure in _COSTS else estimate.value < 0):
            names, levels, estimate = (names[::-1], levels[::-1], _estimate(measure, values[::-1], successes[::-1]))
        if estimate:
            yield Comparison._make([problem, *names, measure, values.shape[1], *levels, *estimate, caution, math.nan])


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
