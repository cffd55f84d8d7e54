"""A table's known formula, with the ranges from which the judge draws fresh points."""

from itertools import compress

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.data.problems import Truth
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.expression.values import values_of

_WIDE = 10.0  # the largest size over the smallest, from which a column may be spread by decades


def truth_of(formula: str, rows: Dataset) -> Truth:
    """Refuses a formula that cannot have made these rows."""
    logged = [_by_decades(column) for column in rows.inputs.T]
    signed = [log and bool((column < 0).any()) for log, column in zip(logged, rows.inputs.T, strict=True)]
    values = np.where(logged, np.abs(rows.inputs), rows.inputs)
    ranges = tuple(zip(values.min(axis=0).tolist(), values.max(axis=0).tolist(), strict=True))
    truth = Truth(formula, rows.names, ranges, tuple(compress(rows.names, logged)), tuple(compress(rows.names, signed)))
    predicted = values_of(truth.tree, rows.inputs)
    if unfit := np.count_nonzero(~np.isfinite(predicted)):
        raise InputError(f"the true formula is not finite in {unfit:,} of the table's {len(rows):,} rows")
    if not (r2 := Measures(predicted, rows.target, rows.weights).r2) > 0:
        raise InputError(f"the true formula fits the table worse than its mean does (R² = {r2:.3g}); correct it")
    return truth


def _by_decades(column: Floats) -> bool:
    """Whether its sizes are spread more evenly on a logarithmic axis. Negative values alone keep their own range."""
    low, middle, high = np.quantile(np.abs(column), [0, 0.5, 1])
    if not (column.max() > 0 and 0 < _WIDE * low < high):
        return False
    return bool(abs(np.log(middle / low) / np.log(high / low) - 0.5) < abs((middle - low) / (high - low) - 0.5))
