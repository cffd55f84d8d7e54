"""Familiar shapes in one input, placed on the data. Each is the genes of some terms, whose constants are yet to fit."""

import numpy as np

from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.fitting.scans import strongest_features, strongest_wave
from hgsfi_dist.structure.genes import ABS, BRACKET, EXP, FITTED, HELD, INPUT, LOG, MAX, SIN, STEP, TERM, Gene, gene

OFFSET = gene(1, TERM, 1.0, FITTED)
_BINS = 5


def telling_inputs(inputs: Floats, target: Floats) -> list[int]:
    """Those with more than two values, by how much of the target's ranks their fifths explain."""
    ranks = target.argsort().argsort() - (len(target) - 1) / 2
    edges = np.unique(np.arange(_BINS) * len(target) // _BINS)
    strengths = (np.add.reduceat(ranks[inputs.argsort(axis=0, kind="stable")], edges) ** 2).sum(axis=0)
    has_more = ((inputs > inputs.min(axis=0)) & (inputs < inputs.max(axis=0))).any(axis=0)
    return [column for column in np.argsort(-strengths, kind="stable").tolist() if has_more[column]]


def _times(level: int, coefficient: float, column: int, state: int = FITTED) -> list[Gene]:
    return [gene(level, TERM, coefficient, state), gene(level + 1, INPUT, 1.0, HELD, column)]


def _from(level: int, place: float, column: int, side: float = 1.0) -> list[Gene]:
    return [*_times(level, side, column, HELD), gene(level, TERM, -side * place, FITTED)]


def curves(x: Floats, column: int) -> list[list[Gene]]:
    """A logarithm, a power and an exponential with their offsets, a parabola, and curves that saturate."""
    span, middle = float(np.ptp(x)), float(np.median(x))
    one, inverse = gene(3, TERM, 1.0, HELD), gene(2, BRACKET, -1.0, HELD)
    bare = gene(2, INPUT, 1.0, HELD, column)

    def exponential(level: int, rate: float) -> list[Gene]:
        return [gene(level, EXP, 1.0, HELD), *_times(level + 1, rate / span, column)]

    logarithm = [OFFSET, gene(2, LOG, 1.0, HELD), *_times(3, 1.0, column, HELD)]
    saturating = [
        [OFFSET, bare, inverse, one, *_times(3, 1 / (middle or span), column)],
        [OFFSET, gene(2, BRACKET, 1.0, HELD), one, gene(3, TERM, -1.0, HELD), *exponential(4, -3.0)],
        *(
            [OFFSET, inverse, one, gene(3, TERM, float(np.exp(-rate * middle / span)), FITTED), *exponential(4, rate)]
            for rate in (-6.0, 6.0)
        ),
    ]
    powers = [[OFFSET, gene(2, INPUT, power, FITTED, column)] for power in (0.5, 2.0, -1.0)]
    exponentials = [[OFFSET, *exponential(2, rate)] for rate in (-3.0, 3.0)]
    parabola = [OFFSET, gene(2, INPUT, 2.0, HELD, column), OFFSET, bare]
    with_offsets = [[*terms, OFFSET] for terms in (logarithm, parabola, *powers, *exponentials, *saturating[::2])]
    return [*saturating, powers[0], exponentials[0], [*logarithm, OFFSET, bare, OFFSET], *with_offsets]


def wave(x: Floats, y: Floats, column: int) -> list[Gene]:
    frequency, phase = strongest_wave(x, y)
    return [OFFSET, gene(2, SIN, 1.0, HELD), *_times(3, frequency, column), gene(3, TERM, phase, FITTED), OFFSET]


def features(x: Floats, y: Floats, weights: Floats, column: int) -> list[list[Gene]]:
    """A peak, a step and a kink, each beside a constant and beside a line."""
    if (found := strongest_features(x, y, weights)) is None:
        return []
    peak, width, jump, bend = found
    square = [gene(4, BRACKET, 2.0, HELD), *_from(5, peak, column)]
    shapes = [
        [gene(2, EXP, 1.0, HELD), gene(3, TERM, -(width**-2), FITTED), *square],
        [gene(2, BRACKET, -1.0, HELD), gene(3, TERM, 1.0, HELD), gene(3, TERM, width**-2, FITTED), *square],
        [gene(2, STEP, 1.0, HELD), *_from(3, jump, column)],
        *([gene(2, kind, 1.0, HELD), *_from(3, bend, column, side)] for kind, side in ((MAX, 1), (MAX, -1), (ABS, 1))),
    ]
    return [[OFFSET, *shape, *line] for shape in shapes for line in ([OFFSET], [*_times(1, 1.0, column), OFFSET])]
