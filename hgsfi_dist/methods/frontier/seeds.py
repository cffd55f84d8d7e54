"""The genomes that an epoch starts from, and the atoms that growth always screens."""

import numpy as np

from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.methods.frontier import unit_seeds
from hgsfi_dist.methods.frontier.arena import Arena, as_drafts
from hgsfi_dist.methods.frontier.genome.editing import MAX_CARRIED
from hgsfi_dist.methods.frontier.genome.space import POWERABLE, SIGNED, TWO_VALUED
from hgsfi_dist.methods.frontier.shapes import OFFSET, calls, curves, features, telling_inputs, two_effects, wave
from hgsfi_dist.structure.genes import (
    ABS,
    BRACKET,
    COS,
    EXP,
    FITTED,
    HELD,
    INPUT,
    LOG,
    SIN,
    TERM,
    Gene,
    Genome,
    Genomes,
    gene,
)

_MOST_INPUTS = 12  # in one seed
_MOST_SHAPED = 3  # inputs


def first_drafts(arena: Arena, rng: np.random.Generator, with_shapes: bool) -> Genomes:
    """A constant, straight lines, waves, and the power law that a regression of the logarithms suggests."""
    data, traits = arena.seen, arena.language.traits
    columns = rng.permutation(len(data.names)).tolist()
    slopes = [[OFFSET, gene(2, INPUT, 1.0, HELD, column)] for column in columns]
    plane = [part for slope in slopes[:_MOST_INPUTS] for part in slope]
    power_law = _power_law(arena, [column for column in columns if traits[column] & POWERABLE][:_MOST_INPUTS])
    lines = [[*slope, OFFSET] for slope in slopes]
    shapes = []
    if arena.language.settings.motifs:
        shapes = [wave(data.inputs[:, column], data.target, column) for column in columns[:_MOST_SHAPED]]
        shapes += unit_seeds.distances(arena.language.dimensions, ((traits & POWERABLE) > 0).tolist(), rng)
        for column in telling_inputs(data.inputs, data.target)[: _MOST_SHAPED * with_shapes]:
            x = data.inputs[:, column]
            shapes += [*curves(x, column), *features(x, data.target, arena.seen_weights, column)]
        if with_shapes and len(columns) <= _MOST_SHAPED:
            shapes += two_effects(data.inputs, (traits & POWERABLE) > 0, rng)
    for number in range(len(arena.language.functions)):
        for column in telling_inputs(data.inputs, data.target)[:_MOST_SHAPED]:
            shapes += calls(number, data.inputs[:, column], column)
    shapes += unit_seeds.monomials(arena.language.dimensions)
    return as_drafts([[OFFSET], power_law, [*power_law, OFFSET], [*plane, OFFSET], *slopes, *lines, *shapes])


def sprouts(arena: Arena, leader: Genome, rng: np.random.Generator) -> Genomes:
    """The best genome, plus a wave, a peak, a step or a kink where its residuals show one."""
    data = arena.seen
    residuals = data.target - arena.values(leader[None])[0]
    terms: list[Gene] = leader[1 : leader["level"].tolist().index(0, 1)].tolist()
    added = []
    for column in rng.permutation(len(data.names))[: 2 * _MOST_SHAPED * arena.language.settings.motifs].tolist():
        x = data.inputs[:, column]
        added += [wave(x, residuals, column), *features(x, residuals, arena.seen_weights, column)]
    ratios = unit_seeds.ratios(terms) if arena.language.dimensions and arena.language.settings.motifs else []
    drafts = as_drafts([*([*terms, *more] for more in added), *ratios])
    drafts[:, 0], drafts[:, -1 - MAX_CARRIED :] = leader[0], leader[-1 - MAX_CARRIED :]
    return drafts


def basic_atoms(arena: Arena) -> Genomes:
    inputs, traits = arena.seen.inputs, arena.language.traits
    unit, columns = gene(1, TERM, 1.0, HELD), range(inputs.shape[1])
    powers = [[unit, gene(2, INPUT, power, HELD, column)] for column in columns for power in (1.0, -1.0)]

    powers += unit_seeds.atoms(arena.language.dimensions)

    def call(level: int, function: int, column: int, power: float = 1.0) -> list[Gene]:
        return [
            gene(level, function, power, HELD),
            gene(level + 1, TERM, 1.0, HELD),
            gene(level + 2, INPUT, 1.0, HELD, column),
        ]

    functions = [
        [unit, *call(2, function, column)] for column in columns[:_MOST_INPUTS] for function in (SIN, COS, LOG)
    ]
    if not arena.language.settings.motifs:
        return as_drafts([[unit], *powers, *functions])
    # An input between 0 and 1 is often a share of something, and then the rest matters too.
    is_share = ((inputs >= 0) & (inputs <= 1)).all(axis=0) & (inputs.max(axis=0) > 0.2) & (traits != TWO_VALUED)
    one, minus = gene(3, TERM, 1.0, HELD), gene(3, TERM, -1.0, HELD)
    rests = [
        [unit, gene(2, kind, power, HELD), one, minus, gene(4, INPUT, 1.0, HELD, column)]
        for column in np.flatnonzero(is_share).tolist()[:_MOST_INPUTS]
        for kind, power in ((BRACKET, -1.0), (LOG, 1.0))
    ]
    growths = [
        [unit, gene(2, LOG, 1.0, HELD), one, one, gene(4, INPUT, 1.0, HELD, column)]
        for column in np.flatnonzero(traits & POWERABLE).tolist()[:_MOST_INPUTS]
    ]
    # Friction and stiffness often depend on the size of an input that has either sign.
    sizes = [
        [unit, *outer]
        for column in np.flatnonzero(traits & SIGNED).tolist()[:_MOST_SHAPED]
        for outer in (
            call(2, ABS, column),
            call(2, ABS, column, 1 / 3),
            [gene(2, EXP, 1.0, HELD), minus, *call(4, ABS, column)],
            [gene(2, LOG, 1.0, HELD), one, one, *call(4, ABS, column)],
        )
    ]
    return as_drafts([[unit], *powers, *functions, *rests, *growths, *sizes])


def _power_law(arena: Arena, columns: list[int]) -> list[Gene]:
    sizes: Floats = np.abs(arena.seen.target)
    table = np.column_stack(
        [arena.features[:, len(arena.seen.names) :][:, columns], np.ones(len(sizes)), np.log(sizes)]
    )
    usable = np.isfinite(table).all(axis=1)
    # Small targets are the first to drown in noise.
    table = table[usable] * np.minimum(sizes[usable, None] / (np.median(sizes) or 1.0), 1)
    exponents = np.linalg.lstsq(table[:, :-1], table[:, -1])[0][:-1]
    return [OFFSET, *(gene(2, INPUT, a or 1e-9, FITTED, j) for j, a in zip(columns, exponents, strict=True))]
