"""Least squares under constraints: a breach at a checkpoint counts as a residual, with ever more weight."""

import numpy as np

from hgsfi_dist.expression.tree import Floats, Tree, constants_of, with_constants
from hgsfi_dist.kernels.predict import jacobian, predict
from hgsfi_dist.knowledge.checkpoints import Checkpoints

_STRICTNESS = (3.0, 1e3, 1e7)  # times the weight of all rows together, as roots
_STEPS = 12


@np.errstate(all="ignore")
def obeying(tree: Tree, inputs: Floats, target: Floats, weights: Floats, points: Checkpoints) -> Tree:
    """For a tree with numbered constants. It may still break the constraints, if its form cannot keep them."""
    constants, roots = constants_of(tree), np.sqrt(weights)
    breached = np.zeros(len(points.least), np.bool_)  # these keep their safety from then on

    def misfits(values: Floats) -> tuple[Floats, Floats]:
        there = with_constants(tree, values)
        wanting = points.least + points.safety * breached - points.combined(predict(there, points.points))
        return (target - predict(there, inputs)) * roots, wanting * heavy

    for strictness in _STRICTNESS * bool(len(constants)):
        heavy = strictness * np.sqrt(weights.sum()) * points.weights
        for _ in range(_STEPS):
            breached |= misfits(constants)[1] > 0
            (residuals, wanting), there = misfits(constants), with_constants(tree, constants)
            slopes = jacobian(there, inputs) * roots[:, None]
            levers = (
                points.combined(np.nan_to_num(jacobian(there, points.points), posinf=0, neginf=0).T).T * heavy[:, None]
            )
            if not np.isfinite(slopes.sum() + levers.sum() + wanting.sum()):
                return tree
            step, before = _step(slopes, residuals, levers, wanting), _total(residuals, wanting)
            trials = (constants + step / 3**shortened for shortened in range(6))
            better = next((trial for trial in trials if _total(*misfits(trial)) < before), None)
            if better is None:
                break
            constants = better
            if _total(*misfits(constants)) > before - 1e-3:
                break
    return with_constants(tree, constants)


def _total(residuals: Floats, wanting: Floats) -> float:
    return float(residuals @ residuals + (wanting.clip(0) ** 2).sum())


def _step(slopes: Floats, residuals: Floats, levers: Floats, wanting: Floats) -> Floats:
    """The checkpoints that a step would breach join in, until it breaches no others."""
    units = np.hypot.reduce(slopes, axis=0) + 1e-150
    folded = np.linalg.qr(np.column_stack([slopes / units, residuals]), mode="r")
    active = wanting > 0
    for _ in range(_STEPS):
        system = np.vstack([np.column_stack([levers / units, wanting])[active], folded])
        step: Floats = np.linalg.lstsq(system[:, :-1], system[:, -1], rcond=1e-14)[0] / units
        if ((after := wanting - levers @ step > 0) == active).all():
            break
        active = after | active if (after & ~active).any() else after
    return step
