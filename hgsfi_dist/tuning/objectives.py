"""What makes one run better than another, and how much better one setting is."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from hgsfi_dist.analysis.numbers import number, percent
from hgsfi_dist.analysis.statistics.estimates import LEVEL, paired_median, paired_rates
from hgsfi_dist.expression.tree import Floats, Ints

_NEARLY_ALL = 0.95
_EXACT = 1e-12  # of the target's variance; smaller errors differ only by rounding


class Objective(NamedTuple):
    name: str  # as tune.objective takes it
    title: str
    kind: Literal["rate", "ratio", "nats"]  # how two settings are compared
    column: Callable[[pd.DataFrame], "pd.Series[float]"]

    def demerits(self, runs: pd.DataFrame) -> Floats:
        """The lower the better. A run with no figure, such as a failed one, is the worst."""
        figures = self.column(runs).astype(float)
        return np.asarray(1 - figures.fillna(0) if self.kind == "rate" else figures.fillna(np.inf))

    def scores(self, runs: pd.DataFrame, problems: Ints, settings: Ints) -> Floats:
        """For each run, the share of all runs on its problem that did better, so that problems count alike.

        Only the finalists meet a problem's later splits or draws of noise. Whatever makes one of those harder than
        the first for all its settings is taken off, or it would pass for a fault of the finalists.
        """
        demerits = pd.Series(self.demerits(runs))
        if self.kind != "rate":
            demerits = demerits.map(np.log) if self.kind == "ratio" else demerits
            known = demerits.where(np.isfinite(demerits))
            change = known - known.groupby([problems, settings]).transform("first")
            demerits -= change.groupby([problems, runs["data_id"].to_numpy()]).transform("median").fillna(0)
        by_problem = demerits.groupby(problems)
        return np.asarray((by_problem.rank() - 0.5) / by_problem.transform("size"))


def _error(runs: pd.DataFrame) -> "pd.Series[float]":
    """In units of the target's spread. On held-out rows, unless the problem has none."""
    held_out = runs["held_out_r2"].astype(float)
    r2 = held_out.where(held_out.notna().groupby(runs["problem_id"]).transform("any"), runs["r2"].astype(float))
    return (1 - r2).clip(lower=_EXACT) ** 0.5


OBJECTIVES = {
    one.name: one
    for one in (
        Objective("success", "success rate", "rate", lambda runs: runs["success"]),
        Objective("correct", "rate of correct formulas", "rate", lambda runs: runs["correct"]),
        Objective("evaluations", "evaluations to success", "ratio", lambda runs: runs["evaluations_at_success"]),
        Objective("error", "RMSE", "ratio", _error),
        Objective("description_length", "description length", "nats", lambda runs: runs["description_length"]),
    )
}
HELD_OUT_ERROR = OBJECTIVES["error"]._replace(title="RMSE on held-out rows")


def automatic(first_runs: pd.DataFrame, all_have_criteria: bool) -> Objective:
    """A rate that is nearly 0 or 1 under random settings cannot tell them apart."""
    if all_have_criteria:
        rate = 1 - OBJECTIVES["success"].demerits(first_runs).mean()
        if rate > 1 - _NEARLY_ALL:
            return OBJECTIVES["evaluations" if rate >= _NEARLY_ALL else "success"]
    return OBJECTIVES["description_length" if first_runs["description_length"].notna().any() else "error"]


class Gain(NamedTuple):
    """The winner against the defaults, on the same problems and seeds."""

    measure: str
    kind: str
    pairs: int
    winner: float  # a rate, or a median
    defaults: float
    estimate: float  # the difference of the rates; the median ratio; the median of the nats saved
    low: float
    high: float
    p: float

    @property
    def verdict(self) -> Literal["better", "worse", "unresolved"]:
        if not self.p < LEVEL:
            return "unresolved"
        # Among many ties the median is one of them, and then the interval has the direction or nothing does.
        sign, even = (-1, 1) if self.kind == "ratio" else (1, 0)
        sides = {np.sign(sign * (value - even)) for value in (self.estimate, self.low, self.high)} - {0}
        return "better" if sides == {1} else "worse" if sides == {-1} else "unresolved"

    def __str__(self) -> str:
        if np.isnan(self.estimate):
            return f"{self.measure}: too few runs have a figure to compare"
        shown = percent if self.kind == "rate" else number
        estimate, low, high = map(shown, (self.estimate, self.low, self.high))
        finding = {
            "rate": f"{percent(self.winner)}% against {percent(self.defaults)}%, a gain of {estimate} points",
            "ratio": f"{estimate} times that of the defaults, in the median",
            "nats": f"a gain of {estimate} nats, in the median",
        }[self.kind]
        return f"{self.measure}: {finding} (95% interval {low} to {high}; p = {self.p:.2g})"


def gain_of(objective: Objective, winner: pd.DataFrame, defaults: pd.DataFrame) -> Gain:
    """Row by row, the two tables have the same problem and seed."""
    pairs = len(winner)
    both = objective.demerits(pd.concat([winner, defaults], ignore_index=True)).reshape(2, pairs)
    if objective.kind == "rate":
        return Gain._make([objective.title, "rate", pairs, *(1 - both).mean(axis=1), *paired_rates(*(1 - both))])
    with np.errstate(all="ignore"):
        merits = -np.log(both) if objective.kind == "ratio" else -both
        value, low, high, p = paired_median(*merits) or (np.nan, np.nan, np.nan, 1.0)
        figures = np.exp([-value, -high, -low]) if objective.kind == "ratio" else (value, low, high)
    return Gain._make([objective.title, objective.kind, pairs, *np.median(both, axis=1), *figures, p])
