"""Taking one start down to a minimum, and judging whether it is one."""

import math
from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import FIXED, NODE, Floats, Forest, Tree
from hgsfi_dist.fitting.bounds import Bounds, Marks
from hgsfi_dist.fitting.uncertainty import linearise
from hgsfi_dist.kernels.fits import Fits, LmSettings, Stop, fit_forest
from hgsfi_dist.kernels.rows import Rows

# Raising the damping by less than it is lowered suits curved valleys.
MARQUARDT = LmSettings(
    damping_up=2.0, damping_down=3.0, scale_damping=True, absolute_tolerance=0.0, relative_tolerance=1e-15
)
LEVENBERG = MARQUARDT._replace(scale_damping=False)
PROJECTED = MARQUARDT._replace(solve_linear=True, damping_up=4.0, damping_down=5.0)

_OFFSET = 1e-10  # the share of the sum of squares that a further step may still promise at a minimum
_ROUNDING = 16 * np.finfo(float).eps  # a formula's relative error from rounding alone
_MOST_ROUNDING = 1e-6
_POLISHING_STEPS = 4


class Ending(StrEnum):
    """Why a fit stopped. The first two are convergence."""

    MINIMUM = "converged: no step can lower the sum of squares"
    EXACT = "converged: the formula matches the data to rounding"
    ITERATIONS = "not converged: the limit on iterations was reached"
    STALLED = "not converged: no step helped, yet this is no minimum; a constant may be running off to infinity"
    FLAT = "not converged: the formula has stopped responding to some constants, so this may be no minimum"
    FAR = "not converged: an input lies too far from zero for float64; subtract a nearby number from it in the formula"
    NOT_FINITE = "not converged: the formula or its derivative is not finite on every row"


class Descent(NamedTuple):
    constants: Floats  # groups by slots; one row if there are no groups
    squared: float
    rank: int
    ending: Ending
    iterations: int
    inverse: Floats | None = None  # of JᵀWJ, where the descent has it at hand

    @property
    def converged(self) -> bool:
        return self.ending in (Ending.MINIMUM, Ending.EXACT)

    @property
    def merit(self) -> float:
        """Lower is better. Of two equal sums of squares, a true minimum wins."""
        return self.squared * (1 if self.converged else 1 + 1e-9) if math.isfinite(self.squared) else math.inf


class Form:
    """A tree whose constants have the slots 0, 1, ..., as a function of their values."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.places = np.flatnonzero((tree["op"] == Op.CONSTANT.value) & (tree["slot"] >= 0))
        self.slots = tree["slot"][self.places].astype(np.intp)
        slots = self.slots.tolist()
        self._firsts = self.places[[slots.index(slot) for slot in range(max(slots) + 1)]]
        self.n_constants = len(self._firsts)

    def forest(self, constants: Floats) -> Forest:
        """One tree for each row of constants."""
        count, size = len(constants), len(self.tree)
        nodes = np.frombuffer(bytearray(self.tree.tobytes()) * count, NODE)
        nodes["value"].reshape(count, size)[:, self.places] = constants[:, self.slots]
        return Forest(nodes, np.arange(0, count * size + 1, size))

    def at(self, constants: Floats) -> Tree:
        return self.forest(constants[None]).nodes

    def fit(self, starts: Floats, rows: Rows, settings: LmSettings, held: Marks | None = None) -> tuple[Floats, Fits]:
        """The constants that each row of `starts` leads to. Those marked in `held` stay as they are."""
        forest = self.forest(starts)
        if held is not None:
            slots = np.where(held, FIXED, np.cumsum(~held, axis=1) - 1)
            forest.nodes["slot"].reshape(len(starts), -1)[:, self.places] = slots[:, self.slots]
        fits = fit_forest(forest, rows, settings)
        return fits.forest.nodes["value"].reshape(len(starts), -1)[:, self._firsts], fits

    def fit_within(self, bounds: Bounds, starts: Floats, rows: Rows, settings: LmSettings) -> tuple[Floats, Floats]:
        """Constants and their sums of squares. One that crosses a bound is held there, and the others go on."""
        constants, squared = bounds.clip(starts), np.empty(len(starts))
        held, open_rows = np.tile(bounds.held, (len(starts), 1)), np.arange(len(starts))
        while len(open_rows):
            reached, fits = self.fit(constants[open_rows], rows, settings, held[open_rows] if held.any() else None)
            constants[open_rows], squared[open_rows] = bounds.clip(reached), fits.squared
            crossed = (reached < bounds.low) | (reached > bounds.high)
            held[open_rows] |= crossed
            open_rows = open_rows[crossed.any(axis=1)]
        return constants, squared


def descend(form: Form, start: Floats, data: Dataset, rows: Rows, settings: LmSettings) -> Descent:
    """In the compiled kernel, which knows neither bounds nor groups."""

    def rounding() -> float:
        return rounding_at(float(np.abs(constants) @ local.sensitivities), data)

    def judged() -> Ending:
        return ending_at(local.squared, local.removable, rounding(), len(data), at_rest)

    def at_rest() -> Ending:
        is_full = local.rank == form.n_constants
        return Ending.MINIMUM if is_full else ending_short_of_rank(local.rank, rank_at, constants, data)

    def rank_at(values: Floats, table: Dataset) -> int:
        return linearise(form.at(values), table).rank

    spare = min(_POLISHING_STEPS, settings.max_iterations // 2)
    leaving_spare = settings._replace(max_iterations=settings.max_iterations - spare)
    (constants,), fits = form.fit(start[None], rows, leaving_spare)
    local, iterations = linearise(fits.forest.nodes, data), int(fits.iterations[0])
    ending = judged()
    # The kernel's normal equations square the condition number; steps from the SVD reach further.
    for _ in range(spare):
        if ending is not Ending.STALLED:
            break
        stepped = linearise(form.at(constants + local.step), data)
        if not math.sqrt(stepped.squared) <= math.sqrt(local.squared) + rounding():
            break
        constants, local, iterations = constants + local.step, stepped, iterations + 1
        ending = judged()
    if ending is Ending.STALLED and fits.stop[0] == Stop.MAX_ITERATIONS:
        ending = Ending.ITERATIONS
    return Descent(constants[None], local.squared, local.rank, ending, iterations, local.inverse)


def ending_at(squared: float, removable: float, rounding: float, n_rows: int, at_rest: Callable[[], Ending]) -> Ending:
    """Judged at the point itself (Bates and Watts's relative offset), since small steps prove nothing."""
    if not math.isfinite(removable):
        return Ending.NOT_FINITE
    if squared <= rounding**2:
        return Ending.EXACT
    if removable > _OFFSET * squared + rounding**2 / n_rows:
        return Ending.STALLED
    return at_rest()


def rounding_at(terms: float, data: Dataset) -> float:
    """The length of the residuals that rounding alone can cause. `terms` sums the lengths of the constants' effects."""
    weighted = data.target if data.weights is None else data.target * data.weights
    target = math.sqrt(weighted @ data.target)
    # Terms that cancel beyond the cap are running off to infinity, and excuse nothing.
    return min(_ROUNDING * (target + terms), _MOST_ROUNDING * target)


def ending_short_of_rank(
    rank: int, rank_at: Callable[[Floats, Dataset], int], constants: Floats, data: Dataset
) -> Ending:
    """Tells constants that are redundant everywhere, as in a*b*x, from a plateau, a saddle point or lost digits."""
    spread, ones = np.random.default_rng(0).uniform(0.5, 1.5, constants.shape[-1]), np.ones_like(constants)

    def rises_on(table: Dataset) -> bool:
        largest = np.abs(table.inputs).max(initial=1.0)
        return any(rank_at(spread * scale, table) > rank for scale in (constants, ones, ones / largest))

    if rises_on(data):
        return Ending.FLAT
    shifts = np.array([column.origin and column.low - column.scale for column in data.columns])
    return Ending.FAR if shifts.any() and rises_on(replace(data, inputs=data.inputs - shifts)) else Ending.MINIMUM
