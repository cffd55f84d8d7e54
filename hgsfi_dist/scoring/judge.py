"""Decides whether a formula is the one that made the data. One numerical judge serves all methods.

1. As returned, the formula has R² above 0.99 on clean data.
2. With its constants refitted on fresh clean points, over ranges extended upward by a quarter, it equals the
   truth to a relative 1e-8.
3. No part of it vanished in that refit, other than one that was already negligible.
4. If it is longer than the truth, it also equals it far outside the ranges, as no series or approximant does.

A formula also passes if it does so without parts that its training rows cannot tell from noise.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import LARGEST, Measures
from hgsfi_dist.data.problems import Truth
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Floats, Forest, Tree, apply, constant, flatten, free_constants, nest
from hgsfi_dist.expression.values import freed_for, values_of
from hgsfi_dist.kernels.fits import LmSettings, fit_forest
from hgsfi_dist.kernels.predict import jacobian, predict
from hgsfi_dist.kernels.rows import Rows
from hgsfi_dist.scoring.pruning import pruning_steps

_LEAST_R2 = 0.99
_THESIS_R2 = 0.999999
_EXTENSION = 0.25
_REACH = 10  # far points lie up to this many widths outside a range, or this many times nearer to zero
_FAR_MATCHES = 0.95  # the share of them that must match; the rest may be lost to rounding
_POINTS = 128  # within the ranges, and as many again over the extended ranges

# Shares of the truth's size at each point.
_EQUAL = 1e-8
_NEGLIGIBLE = 1e-6
_VANISHED = 1e-7

# Shares of the target's root mean square.
_SINGLE_PRECISION = 1e-6  # what a search in float32 leaves of a term that should be zero
_NEAR = 1e-4  # without noise, a formula that is farther from the truth is not pruned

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
    thesis_correct: bool  # by the thesis's own rules: R² above 0.999999, a constant term forgiven, and no pruning


class _Points(NamedTuple):
    """Clean points, weighted so that residuals are relative."""

    within: Dataset
    extended: Dataset  # includes those within the ranges
    truth: Truth
    own: Dataset  # the run's rows: a grid can hold the one point where a protected formula is wrong


def judge(tree: Tree, truth: Truth, clean: Dataset | None = None, observed: Dataset | None = None) -> Verdict:
    """`observed` holds the rows that the formula was fitted on, and `clean` the same without their noise.

    By default they are fresh rows with no noise.
    """
    within, extended, typical = _fresh_points(truth)
    clean = replace(within, weights=None) if clean is None else clean
    r2 = Measures(predict(tree, clean.inputs), clean.target).r2
    if not r2 > _LEAST_R2:
        return Verdict(False, False)
    points = _Points(within, extended, truth, _relative(clean, typical))
    with np.errstate(all="ignore"):
        correct = _is_equal(tree, points) and _holds_far_away(tree, truth)
        if not correct:
            tree = freed_for(tree, extended.inputs)
            correct = _has_true_form(tree, points, forgive_offset=False)
        by_thesis = r2 > _THESIS_R2 and (correct or _has_true_form(tree, points, forgive_offset=True))
        if not correct:
            forms = _pruned(tree, truth, observed or clean)
            correct = any(_has_true_form(form, points, forgive_offset=False) for form in forms)
        return Verdict(correct, by_thesis)


def _pruned(tree: Tree, truth: Truth, rows: Dataset) -> Iterator[Tree]:
    """The truth tells the pruning only how much noise there is, and spares it formulas that miss by more."""
    exact = values_of(truth.tree, rows.inputs)
    noise, miss, size = (
        float(np.average(values**2, weights=rows.weights))
        for values in (rows.target - exact, predict(tree, rows.inputs) - exact, exact)
    )
    if miss <= noise + _NEAR**2 * size:
        yield from pruning_steps(tree, rows, noise, _SINGLE_PRECISION**2 * size)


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


@lru_cache(maxsize=256)
def _far_points(truth: Truth) -> Dataset:
    """Each input lies below, within or above its range. None takes a sign that its range lacks."""
    random = np.random.default_rng(0)
    below = tuple((low / _REACH if low >= 0 else low - _REACH * (high - low), low) for low, high in truth.ranges)
    above = tuple((high, high / _REACH if high <= 0 else high + _REACH * (high - low)) for low, high in truth.ranges)
    positive = tuple(name for name, (low, _) in zip(truth.names, truth.ranges, strict=True) if low > 0)
    regions = replace(truth, ranges=below, log_uniform=positive), truth, replace(truth, ranges=above)
    draws = [region.draw(_POINTS, random) for region in regions]
    inputs = np.choose(random.integers(len(draws), size=draws[0].shape), draws)
    values = values_of(truth.tree, inputs)
    points = Dataset(truth.names, inputs, values).take(np.flatnonzero(np.abs(values) < LARGEST))
    return _relative(points, 1e-3 * _fresh_points(truth)[2])


def _holds_far_away(tree: Tree, truth: Truth) -> bool:
    """A term that is mere rounding within the ranges can grow out there, so it may go first."""
    if len(tree) <= len(truth.tree) or _mostly_matches(tree, far := _far_points(truth)):
        return True
    near = _fresh_points(truth)[1]
    rounding = _EQUAL**2 * np.average(near.target**2, weights=near.weights)
    forms = pruning_steps(freed_for(tree, near.inputs), near, 0.0, rounding)
    return any(_mostly_matches(form, far) for form in forms)


def _mostly_matches(tree: Tree, far: Dataset) -> bool:
    """Points where the formula is undefined say nothing: log(a) - log(b) has a smaller domain than log(a/b)."""
    far = far.take(np.flatnonzero(np.isfinite(predict(tree, far.inputs))))
    return bool((_errors(tree, far) <= _NEGLIGIBLE).sum() >= _FAR_MATCHES * len(far))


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
    if not (_is_equal(refitted, points) and _holds_far_away(refitted, points.truth)):
        return False
    before, after = (_effects(version, within, forgive_offset) for version in (tree, refitted))
    return not _something_vanished(before, after, _largest_error(refitted, within))


def _refit(tree: Tree, data: Dataset) -> Tree:
    return fit_forest(Forest.of([tree]), Rows.of(data.inputs, data.target, data.weights), _REFIT).forest.tree(0)


def _root_weights(data: Dataset) -> Floats:
    assert data.weights is not None
    return np.sqrt(data.weights)


def _errors(tree: Tree, data: Dataset) -> Floats:
    return np.abs(predict(tree, data.inputs) - data.target) * _root_weights(data)


def _largest_error(tree: Tree, data: Dataset) -> float:
    return float(_errors(tree, data).max(initial=0))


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
