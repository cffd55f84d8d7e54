"""Decides whether a formula is the one that made the data. One numerical judge serves all methods.

1. As returned, the formula has R² above 0.99 on clean data.
2. With its constants refitted on fresh clean points, over ranges extended upward by a quarter, it equals the
   truth to a relative 1e-8.
3. No part of it vanished in that refit, other than one that was already negligible.
"""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.data.problems import Truth
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Floats, Forest, Tree, apply, constant, flatten, free_constants, nest
from hgsfi_dist.expression.values import freed_for, values_of
from hgsfi_dist.kernels.fits import LmSettings, fit_forest
from hgsfi_dist.kernels.predict import jacobian, predict
from hgsfi_dist.kernels.rows import Rows

_LEAST_R2 = 0.99
_THESIS_R2 = 0.999999
_EXTENSION = 0.25
_POINTS = 128  # within the ranges, and as many again over the extended ranges

# Shares of the truth's size at each point.
_EQUAL = 1e-8
_NEGLIGIBLE = 1e-6
_VANISHED = 1e-7

_REFIT = LmSettings(
    max_iterations=200,
    damping=1e-6,
    scale_damping=True,
    absolute_tolerance=0.0,
    relative_tolerance=1e-3,
    small_steps=4,
    solve_linear=True,
)


class Verdict(NamedTuple):
    correct: bool
    thesis_correct: bool  # by the thesis's own rules: R² above 0.999999, and a constant term forgiven


class _Points(NamedTuple):
    """Clean points, weighted so that residuals are relative."""

    within: Dataset
    extended: Dataset  # includes those within the ranges
    own: Dataset  # the run's rows: a grid can hold the one point where a protected formula is wrong


def judge(tree: Tree, truth: Truth, clean: Dataset | None = None, observed: Dataset | None = None) -> Verdict:
    """`clean` holds the rows that the formula was fitted on, without their noise; by default, fresh ones."""
    within, extended, typical = _fresh_points(truth)
    clean = within if clean is None else clean
    r2 = Measures(predict(tree, clean.inputs), clean.target).r2
    if not r2 > _LEAST_R2:
        return Verdict(False, False)
    points = _Points(within, extended, _relative(clean, typical))
    with np.errstate(all="ignore"):
        correct = _is_equal(tree, points)
        if not correct:
            tree = freed_for(tree, extended.inputs)
            correct = _has_true_form(tree, points, forgive_offset=False)
        close = r2 > _THESIS_R2
        return Verdict(correct, close and (correct or _has_true_form(tree, points, forgive_offset=True)))


@lru_cache(maxsize=256)
def _fresh_points(truth: Truth) -> tuple[Dataset, Dataset, float]:
    """Points within the ranges, those and more over the extended ranges, and the truth's typical size."""
    random = np.random.default_rng(0)
    inputs = np.vstack([truth.draw(_POINTS, random), truth.draw(_POINTS, random, _EXTENSION)])
    values = values_of(truth.tree, inputs)
    finite = np.isfinite(values)
    sizes = np.abs(values[finite])
    small, typical = np.quantile(sizes[sizes > 0] if sizes.any() else 1.0, [0.1, 0.5])
    points = Dataset(truth.names, inputs[finite], values[finite])
    within = points.take(np.arange(finite[:_POINTS].sum()))
    return _relative(within, typical), _relative(points, small), typical


def _relative(data: Dataset, floor: float) -> Dataset:
    """Errors count relative to each value, so that large values cannot hide a wrong small term.

    The floor keeps that meaningful where the truth crosses zero.
    """
    return replace(data, weights=(np.abs(data.target) + floor) ** -2.0)


def _is_equal(tree: Tree, points: _Points) -> bool:
    return _largest_error(tree, points.extended) <= _EQUAL and _largest_error(tree, points.own) <= _NEGLIGIBLE


def _has_true_form(tree: Tree, points: _Points, forgive_offset: bool) -> bool:
    if forgive_offset:
        tree = flatten(apply(Op.ADD, nest(tree), constant(0.0)))
    # Noisy constants can misplace a pole or the edge of the domain beyond the ranges, so those points wait.
    defined = np.flatnonzero(np.isfinite(predict(tree, points.within.inputs)))
    if not len(defined):
        return False
    within = points.within.take(defined)
    refitted = _refit(tree, within)
    if not _largest_error(refitted, within) <= _NEGLIGIBLE:
        return False
    refitted = _refit(refitted, points.extended)
    if not _is_equal(refitted, points):
        return False
    before, after = (_effects(version, within, forgive_offset) for version in (tree, refitted))
    return not _something_vanished(before, after, _largest_error(refitted, within))


def _refit(tree: Tree, data: Dataset) -> Tree:
    return fit_forest(Forest.of([tree]), Rows.of(data.inputs, data.target, data.weights), _REFIT).forest.tree(0)


def _root_weights(data: Dataset) -> Floats:
    assert data.weights is not None
    return np.sqrt(data.weights)


def _largest_error(tree: Tree, data: Dataset) -> float:
    return float((np.abs(predict(tree, data.inputs) - data.target) * _root_weights(data)).max(initial=0))


def _effects(tree: Tree, data: Dataset, forgive_offset: bool) -> Floats:
    """A column for each constant c, holding c·∂f/∂c: for a coefficient, that is its term."""
    relative = _root_weights(data) / np.sqrt(len(data))
    effects: Floats = jacobian(tree, data.inputs) * tree["value"][free_constants(tree)] * relative[:, None]
    effects[~np.isfinite(effects)] = 0.0
    if forgive_offset:
        offset = relative / np.linalg.norm(relative)
        effects -= np.outer(offset, offset @ effects)
    return effects


def _something_vanished(before: Floats, after: Floats, error: float) -> bool:
    """Whether a constant, or a combination of constants, mattered before the refit and no longer does."""
    if ((_pair_sizes(before) > _NEGLIGIBLE) & (_pair_sizes(after) < _VANISHED)).any():
        return True
    # Terms that came to coincide, and limits such as c*sin(x/c), leave a singular value near the error.
    # A repeated factor, as in (x + a)*(x + b) with a = b, leaves one near the error's square root.
    mattered = np.linalg.svd(before, compute_uv=False) > _NEGLIGIBLE
    return bool((mattered & (np.linalg.svd(after, compute_uv=False) < 30 * error + 1e-11)).any())


def _pair_sizes(effects: Floats) -> Floats:
    """The size of the mean of every two effects: small if they cancel. The diagonal has each one's own."""
    return np.array([np.linalg.norm(effects.T + effect, axis=1) / 2 for effect in effects.T])
