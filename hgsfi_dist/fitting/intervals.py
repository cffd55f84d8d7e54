"""How far a new observation may lie from a prediction: the noise, and the uncertainty of the constants."""

import math
from numbers import Real

import numpy as np

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.fitting.noise import Laplace, Noise

_WORST_CONDITION = 1e12  # of the correlations; beyond it, J·C·Jᵀ cancels to rounding error
_RANK_TOLERANCE = 1e-14


def half_widths(noise: Noise, spreads: Floats, variances: Floats, degrees_of_freedom: float, level: float) -> Floats:
    """`spreads` are the noise's at each row, and `variances` those of the fitted curve."""
    from scipy.special import stdtrit  # slow to import

    if not (isinstance(level, Real) and 0 < level < 1):
        raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level!r}")
    student = stdtrit(degrees_of_freedom, (1 + level) / 2)
    reach = student
    if isinstance(noise, Laplace):  # a flat top with exponential tails, widened as Student widens the normal
        flat = noise.zone / (noise.zone + noise.sigma) if noise.zone else 0.0
        reach = level if level <= flat else flat + (1 - flat) * math.log((1 - flat) / (1 - level))
        reach *= student / stdtrit(math.inf, (1 + level) / 2)
    widths: Floats = np.hypot(reach * spreads, student * np.sqrt(variances))
    return widths


def is_well_conditioned(covariance: Floats) -> bool:
    errors = np.sqrt(covariance.diagonal())
    if not (np.isfinite(covariance).all() and errors.all()):
        return False
    return bool(np.linalg.cond(covariance / errors / errors[:, None]) < _WORST_CONDITION)


def variances_by_rows(slopes: Floats, fitted_slopes: Floats) -> Floats:
    """Of the curve, from the weighted derivatives at the fitted rows. Undetermined constants do no harm here."""
    fitted_slopes = fitted_slopes[np.isfinite(fitted_slopes).all(axis=1)]
    if not fitted_slopes.any():
        return np.zeros(len(slopes))
    scales = np.hypot.reduce(fitted_slopes, axis=0)
    scales[scales == 0] = 1.0
    _, singular, right = np.linalg.svd(fitted_slopes / scales, full_matrices=False)
    kept = singular > _RANK_TOLERANCE * singular[0]
    variances: Floats = (((slopes / scales) @ right[kept].T / singular[kept]) ** 2).sum(axis=1)
    return variances
