"""Familiar shapes in one input, placed on the data. Each is the genes of some terms, whose constants are yet to fit."""

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.fitting.scans import strongest_features, strongest_wave
from hgsfi_dist.structure.genes import (
    ABS,
    BRACKET,
    CALL,
    EXP,
    FITTED,
    HELD,
    INPUT,
    LOG,
    MAX,
    SIN,
    STEP,
    TERM,
    Gene,
    gene,
)

OFFSET = gene(1, TERM, 1.0, FITTED)
_PAIRS, _WITH_TREND = 200, 0.6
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


def calls(number: int, x: Floats, column: int) -> list[list[Gene]]:
    """One of the user's functions of the input: as it is, scaled, and moved to the middle of the rows."""
    span, middle, call = float(np.ptp(x)), float(np.median(x)), gene(2, CALL + number, 1.0, HELD)
    arguments = [_times(3, 1.0, column, HELD), *(_times(3, rate / (middle or span), column) for rate in (1, -1, 4))]
    for rate in (1 / span, 6 / span, -6 / span):
        arguments.append([*_times(3, rate, column), gene(3, TERM, 0.01 - rate * middle, FITTED)])
    return [[OFFSET, call, *argument, *offset] for argument in arguments for offset in ([], [OFFSET])]


def two_effects(inputs: Floats, powerable: NDArray[np.bool_], rng: np.random.Generator) -> list[list[Gene]]:
    """Random sums of two simple effects, each perhaps times an input, on a trend.

    Where inputs move together, a long approximation hides either effect until both are there.
    """
    columns, spans = range(inputs.shape[1]), [span or 1.0 for span in np.ptp(inputs, axis=0).tolist()]
    factors = [[], *([gene(2, INPUT, 1.0, HELD, column)] for column in columns)]
    trends = [
        [OFFSET, gene(2, INPUT, 1.5, FITTED, j) if powerable[j] else gene(2, INPUT, 2.0, HELD, j)] for j in columns
    ]

    def effect(kind: float, column: float, factor: float, rate: float) -> list[Gene]:
        j = int(column * len(spans))
        rate, one = 0.7 * 8**rate / spans[j], gene(3, TERM, 1.0, HELD)
        shape = (
            [gene(2, EXP, 1.0, HELD), *_times(3, -rate, j)],
            [gene(2, SIN, 1.0, HELD), *_times(3, rate, j)],
            [gene(2, LOG, 1.0, HELD), one, *_times(3, rate, j)],
            [gene(2, BRACKET, -1.0, HELD), one, *_times(3, rate, j)],
            [
                gene(2, BRACKET, -1.0, HELD),
                one,
                gene(3, TERM, min(rate, 1e100) ** 3, FITTED),
                gene(4, INPUT, 3.0, FITTED, j),
            ],
        )[int(kind * (3.5 + 1.5 * powerable[j]))]
        return [OFFSET, *factors[int(factor * len(factors))], *shape]

    sums = []
    for draws in rng.random((_PAIRS, 11)).tolist():
        trend = [*trends[int(draws[8] * len(trends))], OFFSET, *factors[int(draws[9] * len(factors))]]
        sums.append([*effect(*draws[:4]), *effect(*draws[4:8]), *trend * (draws[10] < _WITH_TREND)])
    return sums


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
