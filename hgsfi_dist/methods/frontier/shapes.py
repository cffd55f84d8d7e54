"""Familiar shapes in one input, placed on the data. Each is the genes of some terms, whose constants are yet to fit."""

import numpy as np

from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.structure.genes import ABS, BRACKET, EXP, FITTED, HELD, INPUT, LOG, MAX, SIN, STEP, TERM, Gene, gene

OFFSET = gene(1, TERM, 1.0, FITTED)
_MOST_CYCLES = 200
_BINS, _PLACES = 5, 24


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
    """The strongest frequency in a periodogram. A fit alone finds it only from within a fraction of a cycle."""
    line = np.column_stack([(x - x.mean()) / (np.ptp(x) or 1.0), np.ones(len(x))])
    swing = y - line @ np.linalg.lstsq(line, y)[0]
    # Successive powers of one rotation are far cheaper than a sine for each frequency.
    turns = np.broadcast_to(np.exp(0.5j * np.pi * line[:, 0]), (4 * min(len(x) // 2, _MOST_CYCLES) + 1, len(x)))
    strengths = (turns.cumprod(axis=0) * swing).sum(axis=1)
    peak = int(np.abs(strengths).argmax())
    frequency = 0.5 * np.pi * (peak + 1) / (np.ptp(x) or 1.0)
    phase = float(np.pi / 2 - np.angle(strengths[peak]) - frequency * x.mean())
    return [OFFSET, gene(2, SIN, 1.0, HELD), *_times(3, frequency, column), gene(3, TERM, phase, FITTED), OFFSET]


def features(x: Floats, y: Floats, weights: Floats, column: int) -> list[list[Gene]]:
    """The peak, the step and the kink that explain most of `y` beside a line."""
    levels = np.unique(x)
    if len(levels) < 4:
        return []
    roots, span = np.sqrt(weights), float(np.ptp(x))
    basis = np.linalg.qr(np.column_stack([roots, roots * (x - x.mean()) / span]))[0]
    left = roots * y - basis @ (roots * y @ basis)

    def best(candidates: Floats) -> int:
        novel = candidates * roots
        novel -= novel @ basis @ basis.T
        return int(((novel @ left) ** 2 / ((novel * novel).sum(axis=1) + 1e-9 * weights.mean())).argmax())

    gaps = (levels[1:] + levels[:-1]) / 2
    gaps = gaps[:: -(-len(gaps) // (4 * _PLACES))]
    jump, bend = (
        float(gaps[best(shape)]) for shape in (np.heaviside(x - gaps[:, None], 1.0), np.abs(x - gaps[:, None]) / span)
    )
    places = np.append(gaps[:: -(-len(gaps) // _PLACES)], x[np.argsort(-np.abs(left))[:3]])
    places, widths = (axis.ravel() for axis in np.meshgrid(places, span / np.array([4, 12, 40, 120])))
    peak = best(np.exp(-np.minimum(((x - places[:, None]) / widths[:, None]) ** 2, 50)))
    square = [gene(4, BRACKET, 2.0, HELD), *_from(5, float(places[peak]), column)]
    shapes = [
        [gene(2, EXP, 1.0, HELD), gene(3, TERM, -(widths[peak] ** -2), FITTED), *square],
        [gene(2, BRACKET, -1.0, HELD), gene(3, TERM, 1.0, HELD), gene(3, TERM, widths[peak] ** -2, FITTED), *square],
        [gene(2, STEP, 1.0, HELD), *_from(3, jump, column)],
        *([gene(2, kind, 1.0, HELD), *_from(3, bend, column, side)] for kind, side in ((MAX, 1), (MAX, -1), (ABS, 1))),
    ]
    return [[OFFSET, *shape, *line] for shape in shapes for line in ([OFFSET], [*_times(1, 1.0, column), OFFSET])]
