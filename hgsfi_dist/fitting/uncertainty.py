"""What the data say about a formula's constants, from the formula linearised around them."""

from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Floats, Tree
from hgsfi_dist.kernels.predict import jacobian, predict

# A direction whose singular value is this far below the largest changes the predictions by rounding only.
_RANK_TOLERANCE = 1e-11
# A constant is undetermined if such directions hold more of it than the decomposition's own error.
_NULL_SHARE = 1e-8


class Linearised(NamedTuple):
    """Arrays have one entry for each free constant, in the order of `kernels.predict.jacobian`."""

    errors: Floats  # inf where the data cannot determine the constant; NaN if no rows are left to tell
    step: Floats  # the Gauss-Newton step to the minimum
    squared: float  # the weighted sum of squared residuals
    removable: float  # how much of it that step would remove: none at a minimum
    rank: int  # how many combinations of the constants the data determine


def standard_errors(tree: Tree, data: Dataset) -> Floats:
    """The standard error of each free constant; infinite for one that the data cannot determine."""
    return linearise(tree, data).errors


def linearise(tree: Tree, data: Dataset) -> Linearised:
    """Weights are relative: the residuals set the scale of the errors, so doubling all changes nothing."""
    with np.errstate(all="ignore"):
        slopes, residuals = jacobian(tree, data.inputs), data.target - predict(tree, data.inputs)
        if data.weights is not None:
            root = np.sqrt(data.weights)
            slopes, residuals = slopes * root[:, None], residuals * root
        squared = float(residuals @ residuals)
        scales = np.abs(slopes).max(axis=0)
        if not (len(scales) and np.isfinite(squared + scales.sum())):
            unknown = np.full(len(scales), np.nan)
            return Linearised(unknown, unknown, squared, np.nan, 0)
        scales[scales == 0] = 1.0
        # Columns of equal size make the rank independent of the constants' units.
        left, singular, right = np.linalg.svd(slopes / scales, full_matrices=False)
        rank = int(np.count_nonzero(singular > _RANK_TOLERANCE * singular[0]))
        inverse = right[:rank] / singular[:rank, None]
        projected = residuals @ left[:, :rank]
        variance = squared / (len(data) - rank) if len(data) > rank else np.nan
        errors = np.sqrt(variance * (inverse * inverse).sum(axis=0)) / scales
        if rank < len(scales):
            errors[1 - (right[:rank] ** 2).sum(axis=0) > _NULL_SHARE] = np.inf
        return Linearised(errors, projected @ inverse / scales, squared, float(projected @ projected), rank)
