"""How finely a table's numbers were recorded."""

import numpy as np

from hgsfi_dist.data.columns import Kind
from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Floats

_ROUNDING = 1e-13  # the relative error that float64 leaves in a formula's values
_FEWEST_DIGITS = 6
_SINGLE = 1e-6
_LOOKED_AT = 200


def rounding_of(data: Dataset) -> float:
    """Relative to the target's size. Inputs far from zero have spent digits on their origin."""
    far = [column for column in data.columns if column.origin and column.kind is Kind.CONTINUOUS]
    return max([_ROUNDING, *(min(2e-15 * abs(column.origin) / column.scale, _SINGLE) for column in far)])


def precision_of(data: Dataset) -> float:
    """The relative error that an exact law shows on these rows, given the digits that they were saved with."""
    values = data.target[data.target != 0][:_LOOKED_AT]
    digits = _digits(np.abs(values))
    # Fewer digits are those of a measurement, which no formula explains to the last.
    if digits < _FEWEST_DIGITS:
        return rounding_of(data)
    # In 101325 ± 200, most of the digits say nothing about the law.
    variation = float(np.ptp(data.target) / np.abs(data.target).max())
    saved = max(3 * 10.0 ** (1 - digits), _SINGLE * _is_single(values))
    return max(min(saved, 1e-4 * variation), rounding_of(data))


def resolution_of(target: Floats) -> float:
    """The spread that rounding to its steps gives a target that repeats its values, as counts and ratings do."""
    levels, counts = np.unique(target, return_counts=True)
    repeats = len(levels) > 1 and counts.max() >= max(3, len(target) / 20)
    return float(np.median(np.diff(levels))) / 12**0.5 if repeats else 0.0


def _digits(sizes: Floats) -> int:
    mantissas = sizes / 10 ** np.floor(np.log10(sizes))
    shifted = mantissas * 10.0 ** np.arange(14)[:, None]
    whole = (np.abs(shifted - np.rint(shifted)) <= 1e-15 * shifted).all(axis=1)
    return int(whole.argmax()) + 1 if whole.any() else 16


@np.errstate(over="ignore")
def _is_single(values: Floats) -> bool:
    """Whether they were float32: converted as they are, or through the shortest text that gives each back."""
    single = values.astype(np.float32)
    return bool((single == values).all()) or all(float(str(a)) == b for a, b in zip(single, values, strict=True))
