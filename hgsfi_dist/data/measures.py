"""How well predictions match a target. A row of weight 2 counts as two rows."""

import math
from functools import cached_property

import numpy as np

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import Floats

LARGEST = 1e130  # past this or its reciprocal, squared residuals overflow or vanish


class Measures:
    """Each measure is computed when first read, and is NaN or infinite if a prediction is."""

    def __init__(self, predicted: Floats, target: Floats, weights: Floats | None = None) -> None:
        self._target, self._weights = target, weights
        self._errors = np.abs(target - predicted)
        self._count = len(target) if weights is None else float(weights.sum())

    def _total(self, values: Floats, power: int = 1) -> float:
        with np.errstate(over="ignore"):
            terms = values if power == 1 else values**power
            return float((terms if self._weights is None else terms * self._weights).sum())

    @cached_property
    def ss_residual(self) -> float:
        return self._total(self._errors, 2)

    @cached_property
    def ss_uncorrected(self) -> float:
        return self._total(self._target, 2)

    @cached_property
    def ss_corrected(self) -> float:
        return self._total(self._target - self._total(self._target) / self._count, 2)

    @cached_property
    def sum_abs_residual(self) -> float:
        return self._total(self._errors)

    @cached_property
    def sum_abs_target(self) -> float:
        return self._total(np.abs(self._target))

    @property
    def test_value(self) -> float:
        """Equation 3.3 of the thesis."""
        return explained(self.sum_abs_residual, self.sum_abs_target)

    @property
    def r2(self) -> float:
        return explained(self.ss_residual, self.ss_corrected)

    @property
    def rmse(self) -> float:
        return math.sqrt(self.ss_residual / self._count)

    @property
    def largest_error(self) -> float:
        return float(self._errors.max())

    def dead_zone_fitness(self, dead_zone: float) -> float:
        """Equation 2 of Maust and Klein."""
        return 1 / (1 + self._total(np.maximum(self._errors - dead_zone, 0)))


def explained(residual: float, total: float) -> float:
    """The share of a total that a model accounts for; NaN if there was nothing to account for."""
    return 1 - residual / total if total else math.nan


def check_squarable(target: Floats) -> None:
    if (largest := np.abs(target).max()) and not 1 / LARGEST < largest < LARGEST:
        raise InputError(f"the target's values reach {largest:.3g}, too extreme to square; change their unit")
