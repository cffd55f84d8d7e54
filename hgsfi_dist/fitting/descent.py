"""Taking one start down to a minimum, and judging whether it is one."""

import math
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import NODE, Floats, Forest, Tree
from hgsfi_dist.fitting.uncertainty import Linearised, linearise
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
    NOT_FINITE = "not converged: the formula or its derivative is not finite on every row"


class Descent(NamedTuple):
    constants: Floats
    local: Linearised
    ending: Ending
    iterations: int

    @property
    def converged(self) -> bool:
        return self.ending in (Ending.MINIMUM, Ending.EXACT)


class Form:
    """A tree whose constants have the slots 0, 1, ..., as a function of their values."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._places = np.flatnonzero((tree["op"] == Op.CONSTANT.value) & (tree["slot"] >= 0))
        self._slots = tree["slot"][self._places].astype(np.intp)
        slots = self._slots.tolist()
        self._firsts = self._places[[slots.index(slot) for slot in range(max(slots) + 1)]]
        self.n_constants = len(self._firsts)

    def forest(self, constants: Floats) -> Forest:
        """One tree for each row of constants."""
        count, size = len(constants), len(self.tree)
        nodes = np.frombuffer(bytearray(self.tree.tobytes()) * count, NODE)
        nodes["value"].reshape(count, size)[:, self._places] = constants[:, self._slots]
        return Forest(nodes, np.arange(0, count * size + 1, size))

    def at(self, constants: Floats) -> Tree:
        return self.forest(constants[None]).nodes

    def fit(self, starts: Floats, rows: Rows, settings: LmSettings) -> tuple[Floats, Fits]:
        """The constants that each row of `starts` leads to."""
        fits = fit_forest(self.forest(starts), rows, settings)
        return fits.forest.nodes["value"].reshape(len(starts), -1)[:, self._firsts], fits


def descend(form: Form, start: Floats, data: Dataset, rows: Rows, settings: LmSettings) -> Descent:
    spare = min(_POLISHING_STEPS, settings.max_iterations // 2)
    leaving_spare = settings._replace(max_iterations=settings.max_iterations - spare)
    (constants,), fits = form.fit(start[None], rows, leaving_spare)
    local, iterations = linearise(fits.forest.nodes, data), int(fits.iterations[0])
    ending = _ending(form, constants, local, data)
    # The kernel's normal equations square the condition number; steps from the SVD reach further.
    for _ in range(spare):
        if ending is not Ending.STALLED:
            break
        stepped = linearise(form.at(constants + local.step), data)
        if not math.sqrt(stepped.squared) <= math.sqrt(local.squared) + _rounding(constants, local, data):
            break
        constants, local, iterations = constants + local.step, stepped, iterations + 1
        ending = _ending(form, constants, local, data)
    if ending is Ending.STALLED and fits.stop[0] == Stop.MAX_ITERATIONS:
        ending = Ending.ITERATIONS
    return Descent(constants, local, ending, iterations)


def _ending(form: Form, constants: Floats, local: Linearised, data: Dataset) -> Ending:
    """Judged at the point itself (Bates and Watts's relative offset), since small steps prove nothing."""
    if not math.isfinite(local.removable):
        return Ending.NOT_FINITE
    rounding = _rounding(constants, local, data)
    if local.squared <= rounding**2:
        return Ending.EXACT
    if local.removable > _OFFSET * local.squared + rounding**2 / len(data):
        return Ending.STALLED
    if local.rank < form.n_constants and local.rank < _usual_rank(form, constants, data):
        return Ending.FLAT
    return Ending.MINIMUM


def _rounding(constants: Floats, local: Linearised, data: Dataset) -> float:
    """The length of the residuals that rounding alone can cause, which grows where large terms cancel."""
    weighted = data.target if data.weights is None else data.target * data.weights
    target = math.sqrt(weighted @ data.target)
    # Terms that cancel beyond the cap are running off to infinity, and excuse nothing.
    return min(_ROUNDING * (target + float(np.abs(constants) @ local.sensitivities)), _MOST_ROUNDING * target)


def _usual_rank(form: Form, constants: Floats, data: Dataset) -> int:
    """Tells constants that are redundant everywhere, as in a*b*x, from a plateau or a saddle point."""
    spread = np.random.default_rng(0).uniform(0.5, 1.5, form.n_constants)
    largest = np.abs(data.inputs).max(initial=1.0)
    return max(linearise(form.at(spread * scale), data).rank for scale in (constants, 1.0, 1 / largest))
