"""A block: many linear effects under one prior, which shrinks them and lets each be small. This is ridge regression.

Each effect, per standard deviation of its input, is drawn from one normal distribution. The block is priced by its
marginal likelihood, so an input costs little unless the data says much about it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.origins import column_of
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import FIXED, Expr, Floats, Ints, sum_of, summands

FEWEST_EFFECTS = 3
_VARIANCES = np.geomspace(1e-3, 1e12, 76)  # of the prior, over that of the best-determined combination of effects


class Block(NamedTuple):
    slots: Ints  # of its coefficients
    columns: Ints
    signs: Floats  # before each term
    bases: tuple[Expr, ...]  # what each coefficient multiplies
    rest: Expr  # the formula without it

    @property
    def is_beside_a_curve(self) -> bool:
        return any(term.op != Op.CONSTANT for _, term in summands(self.rest))


def block_in(expr: Expr, origins: Sequence[float]) -> Block | None:
    """The terms c*x of a formula whose constants are numbered, if there are enough of them."""
    effects, rest = dict[int, tuple[int, float, Expr]](), []
    for sign, term in summands(expr):
        match term:
            case Expr(Op.MUL, (Expr(Op.CONSTANT, slot=slot), base)) if slot != FIXED and slot not in effects:
                if (column := column_of(base, origins)) is not None:
                    effects[slot] = column, sign, base
                    continue
        rest.append((sign, term))
    if len(effects) < FEWEST_EFFECTS:
        return None
    columns, signs, bases = zip(*effects.values(), strict=True)
    return Block(np.array(list(effects)), np.array(columns), np.array(signs), bases, sum_of(rest))


def block_nats(gram: Floats, effects: Floats, slots: Ints, count: float) -> tuple[float, float]:
    """The price of these effects, and the prior's precision that makes it least.

    `gram` is JᵀWJ for all constants, with the block's per standard deviation. The noise's scale is left free.
    """
    information = np.linalg.eigvalsh(_given_the_rest(gram, slots)).clip(0)
    variances = _VARIANCES / (information.max() or 1.0)
    nats = 0.5 * (
        np.log1p(np.outer(variances, information)).sum(axis=1) + count * np.log1p(effects @ effects / variances / count)
    )
    return float(nats.min()), 1 / float(variances[nats.argmin()])


def best_precision(gram: Floats, moments: Floats, squared: float, count: float, slots: Ints) -> float:
    """The prior's precision of greatest marginal likelihood, with the noise's scale left free.

    The model is linear: `moments` is JᵀWy and `squared` is yᵀWy, for the target y that the constants must explain.
    """
    whole = np.block([[gram, moments[:, None]], [moments, squared]])
    reduced = _given_the_rest(whole, np.append(slots, len(gram)))
    information, directions = np.linalg.eigh(reduced[:-1, :-1])
    information = information.clip(0)
    precisions = (information.max() or 1.0) / _VARIANCES
    left = reduced[-1, -1] - ((reduced[-1, :-1] @ directions) ** 2 / (information + precisions[:, None])).sum(axis=1)
    spare = max(count - (len(gram) - len(slots)), 1)
    nats = spare * np.log(left.clip(1e-14 * squared + 1e-300)) + np.log1p(information / precisions[:, None]).sum(axis=1)
    return float(precisions[nats.argmin()])


def choice_nats(chosen: int, among: int) -> float:
    """Of saying which inputs are in the block. All of them is the likeliest."""
    return math.log(among * math.comb(among, chosen)) if chosen < among else 0.0


def inverse(gram: Floats) -> Floats:
    """A slight ridge gives a redundant constant a huge variance. One without a derivative gets none."""
    units = 1 / np.sqrt(np.where(gram.diagonal() > 1e-280, gram.diagonal(), np.inf))
    scaled = gram * units * units[:, None] + 1e-12 * np.eye(len(gram))
    inverted: Floats = np.linalg.inv(scaled) * units * units[:, None]
    return inverted


def _given_the_rest(gram: Floats, kept: Ints) -> Floats:
    """The Schur complement: what is left of these constants' columns once the others have adjusted."""
    others = np.setdiff1d(np.arange(len(gram)), kept)
    across = gram[np.ix_(kept, others)]
    reduced: Floats = gram[np.ix_(kept, kept)] - across @ inverse(gram[np.ix_(others, others)]) @ across.T
    return reduced
