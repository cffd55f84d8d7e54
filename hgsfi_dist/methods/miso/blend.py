"""Equation 7: the shapes' values, blended between the corners of the unit box, and its error on the table.

Bit i of a corner's number says at which end of input i the corner lies.
"""

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Expr, Floats, Ints, apply, constant, variable
from hgsfi_dist.kernels.compiled import FLOAT, FLOATS, INTS, array_of, entry, kernel
from hgsfi_dist.methods.miso.settings import MisoSettings
from hgsfi_dist.methods.miso.shapes import composed

# The paper's moves of a corner, in units of the largest. Staying put comes first, so that it wins ties.
_MOVES = (0.0, 0.2, -0.2, 0.5, -0.5, 1.0, -1.0)
_STEPS_IN_RANGE = 300  # the paper's 0.5 °F, on a table that spans 157 °F

_MATRIX = array_of(FLOAT, 2)
_OUTPUT, _OUTPUT_MATRIX = array_of(FLOAT, writable=True), array_of(FLOAT, 2, writable=True)


class Blend:
    """A table mapped to the unit box. `load` takes one model's shapes, and the scoring works on those."""

    def __init__(self, data: Dataset, settings: MisoSettings) -> None:
        low, high = data.inputs.min(axis=0), data.inputs.max(axis=0)
        backwards = [name in settings.reversed_inputs for name in data.names]
        self._origins = np.where(backwards, high, low)
        self._spans = np.where(backwards, low, high) - self._origins
        self.points = np.ascontiguousarray(((data.inputs - self._origins) / np.where(high > low, self._spans, 1)).T)

        self._target = data.target - settings.dead_zone_centre
        self._weights = np.ones(len(data)) if data.weights is None else np.ascontiguousarray(data.weights)
        self._dead_zone, self._centre = settings.dead_zone, settings.dead_zone_centre
        step = settings.corner_step
        self._step = float(np.ptp(data.target)) / _STEPS_IN_RANGE if step is None else step

        self.n_corners = 2 ** len(data.names)
        self._shares = np.empty((self.n_corners, len(data)))  # of each corner in each row's prediction
        self._residuals = np.empty(len(data))
        self._given, measured = self._measured_corners(data.target)
        self._missing = np.flatnonzero(~measured | settings.fit_corners)

    def _measured_corners(self, target: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """The mean target at each corner, or the table's where no row lies there, and which are measured."""
        rows = ((self.points == 0) | (self.points == 1)).all(axis=0)
        corner = 2 ** np.arange(len(self.points)) @ self.points[:, rows].astype(np.int64)
        weight = np.bincount(corner, self._weights[rows], self.n_corners)
        total = np.bincount(corner, (self._weights * target)[rows], self.n_corners)
        mean = np.full(self.n_corners, np.average(target, weights=self._weights))
        return np.divide(total, weight, out=mean, where=weight > 0), weight > 0

    def load(self, shape_values: Floats) -> Floats:
        """Take each input's shape at each row, and give the corners before any perturbation."""
        _share_out(shape_values, self._shares)
        if not len(self._missing):
            return self._given
        self.errors(self._given)
        equations = _normal_equations(self._shares, self._missing, self._residuals, self._weights)
        corners = self._given.copy()
        if np.isfinite(equations).all():
            # The smallest change wins, so a corner that the rows cannot determine stays near the mean.
            corners[self._missing] += np.linalg.lstsq(equations[:, :-1], equations[:, -1], rcond=1e-12)[0]
        return corners

    def errors(self, corners: Floats) -> tuple[float, float]:
        """The dead-zone L1 error of equation 2, and the sum of squares."""
        _find_residuals(self._shares, corners, self._target, self._residuals)
        return _errors(self._residuals, self._weights, self._dead_zone, self._centre)

    def searched(self, corners: Floats) -> Floats:
        """The corners after each in turn has made its best move."""
        self.errors(corners)
        moved = corners.copy()
        _search_corners(self._shares, moved, self._step, self._weights, self._dead_zone, self._residuals)
        return moved

    def formula(self, shapes: list[Expr], corners: Floats, order: list[int]) -> Expr:
        """The model in the table's units, by Horner's rule. Input `order[k]` is spelled out 2**k times."""

        def horner(box: Floats, inputs: list[int]) -> Expr:
            if not inputs:
                return constant(float(box))
            shape = composed(shapes[inputs[0]], self._to_unit(inputs[0]))
            rise = horner(box[1] - box[0], inputs[1:])
            return apply(Op.ADD, horner(box[0], inputs[1:]), apply(Op.MUL, rise, shape))

        return horner(corners.reshape((2,) * len(shapes), order="F").transpose(order), order)

    def _to_unit(self, column: int) -> Expr:
        if not self._spans[column]:
            return constant(0)
        shifted = apply(Op.SUB, variable(column), constant(self._origins[column]))
        return apply(Op.MUL, constant(1 / self._spans[column]), shifted)


def prepare() -> None:
    for compiled in _share_out, _find_residuals, _errors, _search_corners, _normal_equations:
        compiled.load()


@entry(_MATRIX, _OUTPUT_MATRIX)
def _share_out(shape_values: Floats, shares: Floats) -> None:
    """Each input splits the share of every corner so far between its two ends."""
    n_inputs, n_rows = shape_values.shape
    for row in range(n_rows):
        shares[0, row] = 1.0
    for i in range(n_inputs):
        for corner in range(1 << i):
            near, far, shape = shares[corner], shares[corner + (1 << i)], shape_values[i]
            for row in range(n_rows):
                far[row] = near[row] * shape[row]
                near[row] -= far[row]


@kernel
def _error_after(move: float, share: Floats, residuals: Floats, weights: Floats, dead_zone: float) -> float:
    error = 0.0
    for row in range(len(residuals)):
        excess = abs(residuals[row] - move * share[row]) - dead_zone
        error += weights[row] * (0.0 if excess < 0 else excess)
    return error if error < np.inf else np.inf


@kernel
def _take_away(amount: float, share: Floats, residuals: Floats) -> None:
    for row in range(len(residuals)):
        residuals[row] -= amount * share[row]


@entry(_MATRIX, FLOATS, FLOATS, _OUTPUT)
def _find_residuals(shares: Floats, corners: Floats, target: Floats, residuals: Floats) -> None:
    for row in range(len(target)):
        residuals[row] = target[row]
    for corner in range(len(corners)):
        _take_away(corners[corner], shares[corner], residuals)


@entry(FLOATS, FLOATS, FLOAT, FLOAT)
def _errors(residuals: Floats, weights: Floats, dead_zone: float, centre: float) -> tuple[float, float]:
    """The residuals count from the dead zone's centre."""
    squared = 0.0
    for row in range(len(residuals)):
        squared += weights[row] * (residuals[row] + centre) ** 2
    return _error_after(0.0, weights, residuals, weights, dead_zone), squared


@entry(_MATRIX, _OUTPUT, FLOAT, FLOATS, FLOAT, _OUTPUT)
def _search_corners(
    shares: Floats, corners: Floats, step: float, weights: Floats, dead_zone: float, residuals: Floats
) -> None:
    for corner in range(len(corners)):
        best_move, least = 0.0, np.inf
        for move in _MOVES:
            error = _error_after(move * step, shares[corner], residuals, weights, dead_zone)
            if error < least:
                best_move, least = move * step, error
        corners[corner] += best_move
        _take_away(best_move, shares[corner], residuals)


@entry(_MATRIX, INTS, FLOATS, FLOATS)
def _normal_equations(shares: Floats, chosen: Ints, residuals: Floats, weights: Floats) -> Floats:
    """For the chosen corners, with the right side last. BLAS would sum differently on another core count."""
    count = len(chosen)
    equations = np.empty((count, count + 1))
    for j in range(count):
        for k in range(j + 1):
            equations[j, k] = equations[k, j] = _dot(shares[chosen[j]], shares[chosen[k]], weights)
        equations[j, count] = _dot(shares[chosen[j]], residuals, weights)
    return equations


@kernel
def _dot(u: Floats, v: Floats, weights: Floats) -> float:
    total = 0.0
    for row in range(len(u)):
        total += weights[row] * u[row] * v[row]
    return total
