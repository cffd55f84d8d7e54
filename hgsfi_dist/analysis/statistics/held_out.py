"""How a formula does on rows that it never saw, beside a linear fit to the same training rows."""

import math
from typing import NamedTuple

import numpy as np

from hgsfi_dist.analysis.statistics.estimates import mean_margin
from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.text import counted

_NEGLIGIBLE = 0.05  # a smaller share of the linear fit's error is not worth a more complex formula
_ROUNDING = 1e-9  # errors below this share of the target's spread are all alike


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


def verdict(formula: Floats, linear: Floats, held_out: Dataset) -> str:
    """What the two sets of predictions for the held-out rows allow one to say, in a sentence."""
    if lost := int(np.count_nonzero(~np.isfinite(formula))):
        return f"The formula is no better than a linear fit: it is not finite on {counted(lost, 'row')}."
    ours, theirs = (Measures(values, held_out.target, held_out.weights) for values in (formula, linear))
    floor = _ROUNDING * float(np.ptp(held_out.target))
    if ours.rmse + floor >= (1 - _NEGLIGIBLE) * theirs.rmse:
        return "The formula is no better than a linear fit on the held-out rows."
    if ours.r2 <= 0:
        return "The formula is no better than the mean of the held-out rows, though a linear fit is worse still."
    # Absolute errors are far nearer to normal than their squares, as Student's interval needs.
    gains = np.abs(linear - held_out.target) - np.abs(formula - held_out.target)
    if held_out.weights is not None:
        gains *= np.sqrt(held_out.weights)
    if gains.mean() <= mean_margin(gains.std(ddof=1), len(gains)):
        return (
            f"The formula's error is the smaller, but {len(gains):,} held-out rows are too few to tell "
            "that from chance."
        )
    ratio = theirs.rmse / ours.rmse if ours.rmse > floor else math.inf
    gain = "it is exact to rounding" if ratio == math.inf else f"its error is {ratio:,.1f} times smaller"
    return f"The formula beats a linear fit on the held-out rows: {gain}."
