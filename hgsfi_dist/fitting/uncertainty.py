"""What the data say about a formula's constants, from the formula linearised around them."""

import math
from typing import Any, NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Floats, Tree, free_constants
from hgsfi_dist.kernels.predict import jacobian, predict

# A direction whose singular value is this far below the largest changes the predictions by rounding only.
_RANK_TOLERANCE = 1e-11
# A constant is undetermined if such directions hold more of it than the decomposition's own error.
_NULL_SHARE = 1e-8
_BLOCK = 4096  # rows
_MAX_WORK = 10**9  # rows times the square of the number of constants


class Linearised(NamedTuple):
    """Arrays have one entry for each free constant, in the order of `kernels.predict.jacobian`."""

    errors: Floats  # inf where the data cannot determine the constant; NaN if no rows are left to tell
    step: Floats  # the Gauss-Newton step to the minimum
    squared: float  # the weighted sum of squared residuals
    removable: float  # how much of it that step would remove: none at a minimum
    rank: int  # how many combinations of the constants the data determine
    sensitivities: Floats  # the length of each constant's weighted column of derivatives


def standard_errors(tree: Tree, data: Dataset) -> Floats:
    """The standard error of each free constant; infinite for one that the data cannot determine.

    Where all rows would cost more than a search, the errors are scaled from those of a large sample.
    """
    affordable = max(_BLOCK, _MAX_WORK // max(1, int(free_constants(tree).sum())) ** 2)
    if len(data) <= affordable:
        return linearise(tree, data).errors
    sample = data.take(np.random.default_rng(0).choice(len(data), affordable, replace=False))
    return linearise(tree, sample).errors * math.sqrt(affordable / len(data))


def linearise(tree: Tree, data: Dataset) -> Linearised:
    """Weights are relative: the residuals set the scale of the errors, so doubling all changes nothing."""
    with np.errstate(all="ignore"):
        system = _system(tree, data)
        slopes, residuals = system[:, :-1], system[:, -1]
        squared, lengths = float(residuals @ residuals), np.hypot.reduce(slopes, axis=0)
        if not (len(lengths) and math.isfinite(squared + lengths.sum())):
            unknown = np.full(len(lengths), np.nan)
            return Linearised(unknown, unknown, squared, np.nan, 0, unknown)
        # Columns of equal length make the rank independent of the constants' units.
        scales = np.where(lengths == 0, 1.0, lengths)
        left, singular, right = np.linalg.svd(slopes / scales, full_matrices=False)
        rank = int(np.count_nonzero(singular > _RANK_TOLERANCE * singular[0]))
        inverse = right[:rank] / singular[:rank, None]
        projected = residuals @ left[:, :rank]
        variance = squared / (len(data) - rank) if len(data) > rank else np.nan
        errors = np.sqrt(variance * (inverse * inverse).sum(axis=0)) / scales
        if rank < len(scales):
            errors[1 - (right[:rank] ** 2).sum(axis=0) > _NULL_SHARE] = np.inf
        step = projected @ inverse / scales
        return Linearised(errors, step, squared, float(projected @ projected), rank, lengths)


def _system(tree: Tree, data: Dataset) -> Floats:
    """The weighted [J | r]. QR folds in each block, keeping its columns' products in little memory."""
    system: Any = None
    for first in range(0, len(data), _BLOCK):
        rows = slice(first, first + _BLOCK)
        inputs = data.inputs[rows]
        block = np.column_stack([jacobian(tree, inputs), data.target[rows] - predict(tree, inputs)])
        if data.weights is not None:
            block *= np.sqrt(data.weights[rows, None])
        system = block if system is None else np.linalg.qr(np.vstack([system, block]), mode="r")
    return np.asarray(system)
