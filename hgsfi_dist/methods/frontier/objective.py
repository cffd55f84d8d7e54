"""The user's loss, and the description length by which one formula is chosen."""

import math

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import LARGEST
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.kernels.fits import LmSettings
from hgsfi_dist.methods.frontier.genome.broods import Traits
from hgsfi_dist.methods.frontier.genome.prior import FITTED_COST
from hgsfi_dist.methods.frontier.settings import FrontierSettings

# A relative error this small is rounding.
EXACT = 1e-14
_FEWEST_DIGITS = 6


THOROUGH = LmSettings(
    max_iterations=40,
    damping=1e-4,
    scale_damping=True,
    absolute_tolerance=0.0,
    relative_tolerance=1e-5,
    solve_linear=True,
    relative_gain=1e-7,
    absolute_gain=1e-32,
)


def row_weights(data: Dataset) -> Floats:
    return np.ones(len(data)) if data.weights is None else data.weights


def unit_weights(data: Dataset, weights: Floats, power: int = 2) -> Floats:
    """Scaled so that the model 0 has an error of 1, whatever the target's units."""
    return weights / (float((weights * np.abs(data.target) ** power).sum()) or 1.0)


def precision_of(target: Floats) -> float:
    """The relative error that an exact law shows on these values, given the digits that they were saved with."""
    sizes = np.abs(target[target != 0][:200])
    mantissas = sizes / 10 ** np.floor(np.log10(sizes))
    shifted = (mantissas * 10.0 ** (digits - 1) for digits in range(1, 15))
    digits = next((i for i, whole in enumerate(shifted, 1) if np.allclose(whole, np.rint(whole), 1e-15, 0)), 16)
    # Fewer digits are those of a measurement, which no formula explains to the last.
    if digits < _FEWEST_DIGITS:
        return 10 * EXACT
    # In 101325 ± 200, most of the digits say nothing about the law.
    variation = float(np.ptp(target) / np.abs(target).max())
    return max(min(3 * 10.0 ** (1 - digits), 1e-4 * variation), 10 * EXACT)


def description_lengths(log_errors: Floats, traits: Traits, n_rows: int) -> Floats:
    """In nats, from the logarithm of each squared error relative to that of the model 0.

    Each fitted constant is stated to the precision of the fit, which gives back one row's worth of its gain.
    """
    n_fitted = traits["n_fitted"]
    structure = traits["cost"] - FITTED_COST * n_fitted
    spare_rows = np.maximum(n_rows - n_fitted, 0)
    lengths: Floats = structure + n_fitted * (0.5 * math.log(n_rows) + 1) + spare_rows / 2 * log_errors
    return lengths


class Objective:
    """The user's loss on some rows."""

    def __init__(self, data: Dataset, settings: FrontierSettings) -> None:
        self._absolute = settings.loss in ("absolute", "dead_zone")
        zone = settings.dead_zone if settings.loss == "dead_zone" else 0.0
        weights = row_weights(data)
        if settings.loss == "relative":
            sizes = np.abs(data.target)
            # A target of zero has no relative error, so it counts like the smallest other one.
            smallest = sizes[sizes > 1 / LARGEST].min(initial=sizes.max() or 1.0)
            weights = weights / np.maximum(sizes, smallest) ** 2
        self.weights = unit_weights(data, weights, 1 if self._absolute else 2)
        self.least_error = EXACT if self._absolute else EXACT**2
        self.precision = precision_of(data.target)
        self.exact_error = self.precision if self._absolute else self.precision**2
        self.lm = THOROUGH
        if self._absolute:
            self.lm = THOROUGH._replace(absolute_loss=True, dead_zone=zone, relative_gain=1e-10, small_steps=4)
        self._zone = zone * float(self.weights.sum())

    def log_errors(self, errors: Floats) -> Floats:
        """The logarithm of the squared error that would make the data as likely as this error does."""
        errors = np.maximum(errors, self.least_error)
        if not self._absolute:
            return np.log(errors)
        # The best scale for a Laplace distribution with a flat top.
        scale = errors / 2 + np.sqrt(errors**2 / 4 + errors * self._zone)
        return 2 * (np.log(self._zone + scale) + errors / scale - 1)
