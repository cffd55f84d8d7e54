"""Decides whether a formula is the one that made the data. One numerical judge serves all methods.

1. As returned, the formula has R² above 0.99 on clean data.
2. With its constants refitted on fresh clean points, over ranges extended upward by a quarter, it equals the
   truth to a relative 1e-8.
3. No part of it vanished in that refit, other than one that was already negligible.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.freeing import freed_for
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.data.problems import Truth, values_of
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.simplify import simplify
from hgsfi_dist.expression.tree import Floats, Forest, Tree, apply, constant, flatten, free_constants, nest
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
)


class Verdict(NamedTuple):
    correct: bool
    thesis_correct: bool  # by the thesis's own rules: R² above 0.999999, and a constant term forgiven


class _Points(NamedTuple):
    """Clean points, weighted so that residuals are relative."""

    within: Dataset
    extended: Dataset  # includes those within the ranges


def judge(tree: Tree, truth: Truth, clean_r2: float | None = None) -> Verdict:
    """`clean_r2` is the formula's R² on a run's own rows without noise; by default, on the judge's."""
    points = _points_of(truth)
    if clean_r2 is None:
        clean_r2 = Measures(predict(tree, points.within.inputs), points.within.target).r2
    if not clean_r2 > _LEAST_R2:
        return Verdict(False, False)
    with np.errstate(all="ignore"):
        correct = _largest_error(tree, points.extended) <= _EQUAL
        if not correct:
            tree = freed_for(simplify(tree), points.extended.inputs)
            correct = _has_true_form(tree, points, forgive_offset=False)
        close = clean_r2 > _THESIS_R2
        return Verdict(correct, close and (correct or _has_true_form(tree, points, forgive_offset=True)))


@lru_cache(maxsize=256)
def _points_of(truth: Truth) -> _Points:
    low, high = np.array(truth.ranges).T
    reach = np.repeat([1.0, 1 + _EXTENSION], _POINTS)[:, None]
    inputs = low + reach * (high - low) * np.random.default_rng(0).random((len(reach), len(low)))
    values = values_of(truth.tree, inputs)
    finite = np.isfinite(values)
    sizes = np.abs(values[finite])
    # Relative to each value, so that large values cannot hide a wrong small term. The median keeps that
    # meaningful where the truth crosses zero.
    sizes += np.median(sizes) or sizes.max(initial=0) or 1.0
    extended = Dataset(truth.names, inputs[finite], values[finite], sizes**-2.0)
    return _Points(extended.take(np.arange(finite[:_POINTS].sum())), extended)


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
    error = _largest_error(refitted, points.extended)
    if not error <= _EQUAL:
        return False
    before, after = (_effects(version, within, forgive_offset) for version in (tree, refitted))
    return not _something_vanished(before, after, error)


def _refit(tree: Tree, data: Dataset) -> Tree:
    return fit_forest(Forest.of([tree]), Rows.of(data.inputs, data.target, data.weights), _REFIT).forest.tree(
        0
    )


def _root_weights(data: Dataset) -> Floats:
    assert data.weights is not None
    return np.sqrt(data.weights)


def _largest_error(tree: Tree, data: Dataset) -> float:
    return float((np.abs(predict(tree, data.inputs) - data.target) * _root_weights(data)).max(initial=0))


def _effects(tree: Tree, data: Dataset, forgive_offset: bool) -> Floats:
    """A column for each constant c, holding c·∂f/∂c: for a coefficient, that is its term."""
    relative = _root_weights(data) / np.sqrt(len(data))
    effects = jacobian(tree, data.inputs) * tree["value"][free_constants(tree)] * relative[:, None]
    effects[~np.isfinite(effects)] = 0.0
    if forgive_offset:
        offset = relative / np.linalg.norm(relative)
        effects -= np.outer(offset, offset @ effects)
    return effects


def _something_vanished(before: Floats, after: Floats, error: float) -> bool:
    """Whether a constant, or a combination of constants, mattered before the refit and no longer does."""
    mattered = np.linalg.norm(before, axis=0) > _NEGLIGIBLE
    if (mattered & (np.linalg.norm(after, axis=0) < _VANISHED)).any():
        return True
    # Terms that came to cancel, and limits such as c*sin(x/c), leave a singular value as small as the error.
    # A repeated factor, as in (x + a)*(x + b) with a = b, leaves one near the error's square root.
    mattered = np.linalg.svd(before, compute_uv=False) > _NEGLIGIBLE
    return bool((mattered & (np.linalg.svd(after, compute_uv=False) < 30 * error + 1e-11)).any())
