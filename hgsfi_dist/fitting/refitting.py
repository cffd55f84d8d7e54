"""Fits a formula's constants and its noise model together, by reweighted least squares."""

import math

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Floats, Forest, Tree, constants_of, nest, numbered, with_constants
from hgsfi_dist.fitting.description import Description, Evidence
from hgsfi_dist.fitting.noise import Noise, Residuals
from hgsfi_dist.fitting.obeying import obeying
from hgsfi_dist.fitting.scatter import Scatter
from hgsfi_dist.fitting.shrinkage import Block, best_precision, block_in, inverse
from hgsfi_dist.kernels.fits import LmSettings, fit_forest
from hgsfi_dist.kernels.predict import jacobian, predict
from hgsfi_dist.kernels.rows import Rows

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
_FINISHING = THOROUGH._replace(
    max_iterations=4, solve_linear=False, damping=1e-9, relative_gain=1e-15, absolute_gain=0.0
)
_SETTLED = 0.02  # nats
_BLOCK_STEPS = 6


@np.errstate(all="ignore")
def refitted(
    evidence: Evidence, tree: Tree, weights: Floats | None = None, shrunk: bool = False, worst: float = math.inf
) -> Description:
    """On the evidence's sample, from these weights or the table's own. `shrunk` fits its linear terms as a block.

    A formula that breaks the constraints is fitted within them, unless it is longer than `worst` even without.
    """
    rows, tree = evidence.sample, numbered(tree)
    if not len(constants_of(tree)) or rows.groups is not None:
        return evidence.describe(tree)
    block = block_in(nest(tree), evidence.origins) if shrunk else None
    target, is_plain = rows.target, weights is None
    weights = rows.counts * rows.precisions if weights is None else weights
    best, least, passes = tree, math.inf, 0
    while True:
        if block is None:
            tree = _least_squares(_least_squares(tree, rows, target, weights, THOROUGH), rows, target, weights)
        else:
            tree = _ridge(evidence, tree, block, target, weights)
        at = evidence.residuals(tree, rows)
        scatter, passes = evidence.scatter(at), passes + 1
        gain = least - scatter.nats
        best, least = (tree, scatter.nats) if gain > 0 else (best, least)
        # The absolute loss creeps on long after the others have settled.
        settled = not abs(gain) > _SETTLED and (
            passes > scatter.noise.passes / 2 or not gain > 0 or _is_smooth(scatter)
        )
        if settled or passes >= scatter.noise.passes or (is_plain and is_least_squares(scatter)):
            found = evidence.describe(best)
            return _within_constraints(evidence, found, rows) if found.unbound and found.unbound.nats < worst else found
        (target, weights), is_plain = working(scatter, at, rows, 0.6**passes), is_least_squares(scatter)


def _is_smooth(scatter: Scatter) -> bool:
    return scatter.noise.passes == Noise.passes


@np.errstate(all="ignore")
def on_all_rows(evidence: Evidence, found: Description) -> Description:
    """Refitted under its noise model, where the table is longer than the sample. Shrinkage no longer matters then."""
    if evidence.sample is evidence.data or not len(found.covariance):
        return found
    target, weights = working(*evidence.on_all_rows(found.tree, found.scatter), evidence.data, 0.01)
    found = evidence.describe(_least_squares(found.tree, evidence.data, target, weights))
    return _within_constraints(evidence, found, evidence.data)


def _within_constraints(evidence: Evidence, found: Description, rows: Dataset) -> Description:
    if found.unbound is None or not (evidence.knowledge and (points := evidence.knowledge.checkpoints)):
        return found
    if not 0 < points.distances(predict(found.tree, points.points)) < math.inf:  # no fit would mend it
        return found
    scatter, at = (
        (found.scatter, found.residuals) if rows is evidence.sample else evidence.on_all_rows(found.tree, found.scatter)
    )
    moved = obeying(found.tree, rows.inputs, *working(scatter, at, rows, 0.01), points)
    return evidence.describe(moved)._replace(unbound=found.unbound)


def is_least_squares(scatter: Scatter) -> bool:
    return type(scatter.noise).shape is Noise.shape and _is_smooth(scatter) and not scatter.wild.any()


def working(scatter: Scatter, at: Residuals, rows: Dataset, smoothing: float) -> tuple[Floats, Floats]:
    """The target and the weights whose least squares raise the likelihood."""
    values, weights = scatter.noise.working(at, smoothing)
    target = rows.target if values is at.values else at.predicted + values / np.sqrt(rows.precisions)
    return target, scatter.kept(at).counts * rows.precisions * weights


def unit_weights(target: Floats, weights: Floats) -> Floats:
    """Scaled so that the model 0 has an error of 1, whatever the target's units."""
    return weights / (float(weights @ target**2) or 1.0)


def _least_squares(tree: Tree, rows: Dataset, target: Floats, weights: Floats, lm: LmSettings = _FINISHING) -> Tree:
    return fit_forest(Forest.of([tree]), Rows.of(rows.inputs, target, unit_weights(target, weights)), lm).forest.nodes


def _ridge(evidence: Evidence, tree: Tree, block: Block, target: Floats, weights: Floats) -> Tree:
    """Gauss-Newton. At each step, the shrinkage is the best for the linearised formula."""
    inputs, roots = evidence.sample.inputs, np.sqrt(weights)
    count = float(evidence.sample.counts @ (weights > 0))
    units, in_block = np.ones((2, len(constants_of(tree))))
    units[block.slots], in_block[np.setdiff1d(np.arange(len(units)), block.slots)] = evidence.spreads[block.columns], 0

    def residuals_at(scaled: Floats) -> Floats:
        return (target - predict(with_constants(tree, scaled / units), inputs)) * roots

    scaled = constants_of(tree) * units
    residuals = residuals_at(scaled)
    for _ in range(_BLOCK_STEPS):
        slopes = jacobian(with_constants(tree, scaled / units), inputs) * roots[:, None] / units
        gram, explained = slopes.T @ slopes, residuals + slopes @ (in_block * scaled)
        if not np.isfinite(gram.sum() + explained.sum()):
            break
        penalty = in_block * best_precision(gram, explained @ slopes, float(explained @ explained), count, block.slots)
        step = inverse(gram + np.diag(penalty)) @ (residuals @ slopes - penalty * scaled)
        before = residuals @ residuals + penalty @ scaled**2
        for trial in (scaled + step / 4**halvings for halvings in range(4)):
            if (after := (moved := residuals_at(trial)) @ moved + penalty @ trial**2) < before:
                scaled, residuals = trial, moved
                break
        if not after < before * (1 - _SETTLED / count):
            break
    return with_constants(tree, scaled / units)
