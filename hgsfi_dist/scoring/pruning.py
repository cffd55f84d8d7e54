"""Backward elimination of the terms and factors of a formula that its rows cannot tell from noise."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Expr, Floats, Forest, Tree, apply, constant, flatten, free_constants, nest
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.kernels.fits import LmSettings, fit_forest
from hgsfi_dist.kernels.predict import predict
from hgsfi_dist.kernels.rows import Rows

_CHANCE = 1e-3  # that noise alone makes a term stay; 3.3 standard errors for one constant
_MOST_ROWS = 256
_MOST_NODES = 120  # the work grows with the cube of the size
_REFIT = LmSettings(max_iterations=20, damping=1e-6, scale_damping=True, absolute_tolerance=0.0, solve_linear=True)


def pruning_steps(tree: Tree, data: Dataset, noise: float, rounding: float) -> Iterator[Tree]:
    """Ever smaller formulas, the least significant part going first.

    Each is fitted to the values of the whole formula, not to the target, so that a part counts as it was returned:
    one that is plainly there stays, even if the rows would be better off without it. This is Wald's test.
    `noise` is the variance of a row of mean weight, and `rounding` a mean square that never counts.
    """
    if len(tree) > _MOST_NODES:
        return
    sample = data.sample(_MOST_ROWS, np.random.default_rng(0))
    sample = replace(sample, target=predict(tree, sample.inputs))
    weights = np.ones(len(sample)) if sample.weights is None else sample.weights
    rows, constants = Rows.of(sample.inputs, sample.target, weights / weights.sum()), free_constants(tree).sum()
    while smaller := [flatten(expr) for expr in _with_a_part_less(nest(tree), sample.inputs)]:
        fits = fit_forest(Forest.of(smaller), rows, _REFIT)
        lost = np.array([max(constants - free_constants(one).sum(), 1) for one in smaller])
        shares = fits.squared / (chdtri(lost, _CHANCE) * noise / len(data) + rounding)
        if not shares.min() <= 1:
            return
        yield (tree := fits.forest.tree(int(shares.argmin())))


def _with_a_part_less(expr: Expr, inputs: Floats) -> Iterator[Expr]:
    """At any depth, a term left out, or a term or a factor replaced by its mean."""
    if expr.op in (Op.ADD, Op.SUB):
        yield expr.operands[0]
        yield expr.operands[1] if expr.op == Op.ADD else apply(Op.NEG, expr.operands[1])
    for place, operand in enumerate(expr.operands):
        variants = list(_with_a_part_less(operand, inputs))
        if expr.op in (Op.ADD, Op.SUB, Op.MUL, Op.DIV) and operand.op != Op.CONSTANT:
            variants.append(constant(values_of(flatten(operand), inputs).mean()))
        for variant in variants:
            yield apply(expr.op, *expr.operands[:place], variant, *expr.operands[place + 1 :])
