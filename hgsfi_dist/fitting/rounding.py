"""How few digits each constant of a formula needs, judged by what rounding does to its predictions."""

import math
from collections.abc import Mapping

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Floats, Tree
from hgsfi_dist.expression.values import values_of

FEWEST_DIGITS, ALL_DIGITS = 3, 17
_PROBES = 256
# Of the standard error of a mean. Then no constant moves by more than this share of its own standard error.
_SHARE_OF_ERROR = 0.25
_EXACT = 1e-9  # without noise, this share of a prediction may change


def probes_of(inputs: Floats) -> Floats:
    """A few of these rows, with each input's extremes. Probes are their own probes."""
    if len(inputs) <= _PROBES + 2 * inputs.shape[1]:
        return inputs
    spread = np.random.default_rng(0).choice(len(inputs), _PROBES, replace=False)
    return inputs[np.union1d(spread, [inputs.argmin(axis=0), inputs.argmax(axis=0)])]


@np.errstate(all="ignore")
def digits_needed(tree: Tree, probes: Floats, spreads: Floats | float, observations: float) -> dict[float, int]:
    """Significant digits by value. Rounded all at once, the constants fit the rows as well as before."""
    places = np.flatnonzero((tree["op"] == Op.CONSTANT) & (tree["value"] != math.pi))
    values, exact = tree["value"][places].tolist(), values_of(tree, probes)
    if not (finite := np.isfinite(exact)).any():
        return {}
    sizes, swing = np.abs(exact), float(exact[finite].std()) or math.inf
    least = _EXACT * np.minimum(sizes, swing) + 1e-15 * sizes[finite].max() + 1e-300
    allowed = np.fmax(_SHARE_OF_ERROR * spreads / math.sqrt(observations), least)

    def is_harmless(digits: Mapping[float, int]) -> bool:
        rounded = tree.copy()
        rounded["value"][places] = [float(f"{value:.{digits[value]}g}") for value in values]
        return bool(np.mean(((values_of(rounded, probes) - exact) / allowed)[finite] ** 2) <= 1)

    counts = range(FEWEST_DIGITS, ALL_DIGITS + 1)
    common = next((count for count in counts if is_harmless(dict.fromkeys(values, count))), ALL_DIGITS)
    digits = dict.fromkeys(values, common)
    for value in digits:
        while digits[value] > FEWEST_DIGITS and is_harmless(digits | {value: digits[value] - 1}):
            digits[value] -= 1
    return digits


@np.errstate(all="ignore")
def digits_on(data: Dataset, tree: Tree) -> dict[float, int]:
    """For a bare formula. Its typical error stands in for the noise: absolute or relative, whichever is less."""
    rows = data.sample(_PROBES, np.random.default_rng(0))
    predicted = values_of(tree, rows.inputs)
    errors, sizes = np.abs(rows.target - predicted), np.abs(predicted)
    spreads = np.fmin(np.median(errors), np.median(errors / sizes) * sizes)
    return digits_needed(tree, rows.inputs, spreads, len(data))
