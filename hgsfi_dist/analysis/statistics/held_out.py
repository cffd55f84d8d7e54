"""How a formula does on rows that it never saw, beside a linear fit to the same training rows."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.analysis.statistics.estimates import LEVEL
from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.data.precision import precision_of
from hgsfi_dist.data.splits import clusters_of, holds_out_groups
from hgsfi_dist.expression.tree import Floats, Ints
from hgsfi_dist.fitting.model import Model
from hgsfi_dist.text import counted

_NEGLIGIBLE = 0.05  # a smaller share of the linear fit's error is not worth a more complex formula
_ROUNDING = 1e-9  # errors below this share of the target's spread are all alike
_SPARE_ROWS = 3  # beyond its constants, before a formula's exactness means anything


class Unseen(NamedTuple):
    """Each row's prediction by a formula that was found and fitted without it."""

    predicted: Floats
    folds: Ints  # rows that were left out together share a number; -1 for one that never was
    refitted: bool = False  # the answer's constants were then fitted to all rows


class Check(NamedTuple):
    verdict: str
    how: str = ""
    scores: tuple[tuple[str, str, float, float], ...] = ()  # the model, the rows, RMSE and R²


class LinearFit(NamedTuple):
    """A constant plus a multiple of each input."""

    centre: Floats
    slopes: Floats
    level: float

    def predict(self, inputs: Floats) -> Floats:
        return (inputs - self.centre) @ self.slopes + self.level


def fit_linear(train: Dataset) -> LinearFit:
    centre = np.average(train.inputs, axis=0, weights=train.weights)
    level = float(np.average(train.target, weights=train.weights))
    root = np.ones(len(train)) if train.weights is None else np.sqrt(train.weights)
    spans = np.ptp(train.inputs, axis=0)
    spans[spans == 0] = 1.0
    design = train.inputs - centre
    design /= spans
    design *= root[:, None]
    return LinearFit(centre, np.linalg.lstsq(design, (train.target - level) * root)[0] / spans, level)


@np.errstate(all="ignore")
def check_of(model: Model, data: Dataset, unseen: Unseen | None) -> Check:
    """Rows that the model sets aside count neither for it nor against the linear fit, and are scored both ways."""
    tame = ~np.isin(np.arange(len(data)), model.wild_rows)
    kept = data.take(np.flatnonzero(tame))
    predicted, exact = model.predict(kept.inputs, model.groups_of(kept)), ""
    if model.degrees_of_freedom >= _SPARE_ROWS and _is_exact(predicted, kept):
        constants = counted(len(model.constant_names), "fitted constant")
        exact = f"The formula is exact to rounding on {counted(len(kept), 'row')}, with {constants}."
    if unseen is None:
        return Check(exact or "No rows were held out, so nothing shows how the formula does on new rows.")

    tested, linear = unseen.folds >= 0, np.full(len(data), np.nan)
    for fold in range(unseen.folds.max() + 1):
        own = unseen.folds == fold
        linear[own] = fit_linear(data.take(np.flatnonzero(~own & tame if (~own & tame).any() else ~own))).predict(
            data.inputs[own]
        )
        if data.groups is not None:
            linear[own] = _linear_by_group(data, own, tame)
    word = "Cross-validated" if tested.all() else "Held-out"
    parts = {f"{word}, {counted(int(tested.sum()), 'row')}": tested}
    if (tested & ~tame).any() and (tested & tame).any():
        parts[f"The {int((tested & tame).sum()):,} of those not set aside"] = tested & tame
    scores = []
    for part, marks in parts.items():
        rows = data.take(np.flatnonzero(marks))
        for name, values in (("formula", unseen.predicted), ("linear fit", linear)):
            fit = Measures(values[marks], rows.target, rows.weights)
            scores.append((name, part, fit.rmse, fit.r2))
    ours = unseen.predicted[marks]
    if exact:
        again = "It was also exact on unseen rows." if _is_exact(ours, rows) else "Not every fold's search found it."
        said = f"{exact} {again}"
    elif not (model.used or len(model.varying)):
        said = "No relation was found: no formula that was tried describes the rows better than a constant."
    else:
        is_linear = np.isfinite(predicted).all() and _is_linear(replace(kept, target=predicted))
        said = verdict(ours, linear[marks], rows, bool(is_linear))
    return Check(said, _how(data, unseen) + _how_for_groups(data), tuple(scores))


def _how(data: Dataset, unseen: Unseen) -> str:
    if (unseen.folds < 0).any():
        then = " Its constants were then fitted to all rows." if unseen.refitted else ""
        return f"The formula was found and scored without the held-out rows.{then}"
    together = ", with replicates held out together" if clusters_of(data).max() + 1 < len(data) else ""
    together = ", with whole groups held out" if holds_out_groups(data) else together
    return f"The whole search was repeated without each of {unseen.folds.max() + 1} folds{together}."


def _how_for_groups(data: Dataset) -> str:
    if data.groups is None:
        return ""
    new = " In a group that was held out, each row is predicted with constants from the group's other rows."
    return f"{new * holds_out_groups(data)} The linear fit has an offset for each group."


def _linear_by_group(data: Dataset, tested: NDArray[np.bool_], tame: NDArray[np.bool_]) -> Floats:
    """With common slopes. A group without training rows takes its offset from its other tested rows."""
    assert data.groups is not None
    groups, table, train = data.groups, np.column_stack([data.inputs, data.target]), ~tested & tame
    is_known = np.bincount(groups, train)[groups] > 0
    lends = np.where(is_known, train, tested & tame)
    sums = np.column_stack([np.bincount(groups, lends * column) for column in table.T])[groups]
    counts, is_own = np.bincount(groups, lends)[groups], lends & tested
    means = (sums - table * is_own[:, None]) / (counts - is_own)[:, None]
    means[counts == is_own] = table[train].mean(axis=0)
    within = replace(data, inputs=(table - means)[:, :-1], target=(table - means)[:, -1])
    return fit_linear(within.take(np.flatnonzero(train))).predict(within.inputs[tested]) + means[tested, -1]


def _floor(data: Dataset) -> float:
    """No error is smaller in earnest."""
    return max(_ROUNDING * float(np.ptp(data.target)), precision_of(data) * math.sqrt(np.mean(data.target**2)))


def _is_exact(predicted: Floats, data: Dataset) -> bool:
    return Measures(predicted, data.target, data.weights).rmse <= _floor(data)


def _is_linear(data: Dataset) -> bool:
    return len(data) > len(data.names) + 1 and _is_exact(fit_linear(data).predict(data.inputs), data)


def verdict(formula: Floats, linear: Floats, unseen: Dataset, is_linear: bool = False) -> str:
    """What two sets of predictions for unseen rows allow one to say. A linear formula has only the mean to beat."""
    if lost := int(np.count_nonzero(~np.isfinite(formula))):
        return f"Do not rely on the formula beyond the fitted rows: it is not finite on {counted(lost, 'unseen row')}."
    ours, theirs = (Measures(values, unseen.target, unseen.weights) for values in (formula, linear))
    if _is_exact(formula, unseen):
        return "The formula is exact to rounding on unseen rows."
    explains = f"It explains {_share(ours.r2)} of their variance."
    gains = np.abs(linear - unseen.target) - np.abs(formula - unseen.target)
    p, ratio = _chance_of(gains, unseen), theirs.rmse / ours.rmse
    if p < LEVEL and ratio < 1 and not is_linear:
        return (
            "The formula beats a linear fit on most unseen rows, but misses a few so widely that its RMSE is "
            "the larger. Do not rely on it away from the fitted rows."
        )
    if ours.r2 <= 0:
        return "The formula is no better than the mean of the unseen rows, so it has no shown power to predict."
    if is_linear and (p >= LEVEL or ratio < 1 / (1 - _NEGLIGIBLE)):
        doubt = (
            " A linear fit to all inputs does better."
            if _chance_of(-gains, unseen) < LEVEL and ratio < 1 - _NEGLIGIBLE
            else ""
        )
        return (
            "The formula is linear: the search found no curvature that the rows support. "
            f"On unseen rows it explains {_share(ours.r2)} of the variance.{doubt}"
        )
    if ratio < 1 / (1 - _NEGLIGIBLE):
        return f"The formula is no better than a linear fit on unseen rows. {explains}"
    chance = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
    if p >= LEVEL:
        tested = (
            counted(clusters_of(unseen).max() + 1, "group") if holds_out_groups(unseen) else counted(len(unseen), "row")
        )
        return (
            f"The formula's error on unseen rows is {ratio:,.1f} times smaller than a linear fit's, but "
            f"{tested} are too few to tell that from chance ({chance}). {explains}"
        )
    return (
        f"The formula beats a linear fit on unseen rows: its error is {ratio:,.1f} times smaller ({chance}). {explains}"
    )


def _share(r2: float) -> str:
    return "over 99.99%" if r2 > 0.9999 else f"{100 * r2:.{2 if r2 > 0.99 else 0}f}%"


def _chance_of(gains: Floats, rows: Dataset) -> float:
    """Wilcoxon's one-sided test. By ranks, one huge gain cannot hide the others; replicates count once."""
    from scipy.stats import wilcoxon  # slow to import

    clusters = clusters_of(rows)
    sums = np.bincount(clusters, gains * np.sqrt(rows.precisions)) / np.bincount(clusters)
    return float(wilcoxon(sums, alternative="greater").pvalue) if sums.any() else 1.0
