"""The genomes that an epoch starts from, and the atoms that growth always screens."""

import numpy as np

from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.methods.frontier.arena import Arena
from hgsfi_dist.methods.frontier.conversion import Gene, as_drafts, gene
from hgsfi_dist.methods.frontier.genome.genes import BRACKET, COS, FITTED, HELD, INPUT, LOG, SIN, TERM, Genomes

_MOST_INPUTS = 12  # in one seed
_MOST_WAVES, _MOST_CYCLES = 3, 200
_OFFSET = gene(1, TERM, 1.0, FITTED)


def first_drafts(arena: Arena, rng: np.random.Generator) -> Genomes:
    """A constant, straight lines, waves, and the power law that a regression of the logarithms suggests."""
    columns = rng.permutation(len(arena.data.names)).tolist()
    slopes = [[_OFFSET, gene(2, INPUT, 1.0, HELD, column)] for column in columns]
    plane = [part for slope in slopes[:_MOST_INPUTS] for part in slope]
    power_law = _power_law(arena, [column for column in columns if arena.space.powerable[column]][:_MOST_INPUTS])
    waves = [_wave(arena, column) for column in columns[:_MOST_WAVES]]
    lines = [[*slope, _OFFSET] for slope in slopes]
    return as_drafts([[_OFFSET], power_law, [*power_law, _OFFSET], [*plane, _OFFSET], *slopes, *lines, *waves])


def basic_atoms(inputs: Floats) -> Genomes:
    unit, columns = gene(1, TERM, 1.0, HELD), range(inputs.shape[1])
    powers = [[unit, gene(2, INPUT, power, HELD, column)] for column in columns for power in (1.0, -1.0)]
    calls = [
        [unit, gene(2, function, 1.0, HELD), gene(3, TERM, 1.0, HELD), gene(4, INPUT, 1.0, HELD, column)]
        for column in columns[:_MOST_INPUTS]
        for function in (SIN, COS, LOG)
    ]
    # An input between 0 and 1 is often a share of something, and then the rest matters too.
    shares = np.flatnonzero(((inputs >= 0) & (inputs <= 1)).all(axis=0) & (inputs.max(axis=0) > 0.2)).tolist()
    rests = [
        [
            unit,
            gene(2, kind, power, HELD),
            gene(3, TERM, 1.0, HELD),
            gene(3, TERM, -1.0, HELD),
            gene(4, INPUT, 1.0, HELD, column),
        ]
        for column in shares[:_MOST_INPUTS]
        for kind, power in ((BRACKET, -1.0), (LOG, 1.0))
    ]
    return as_drafts([[unit], *powers, *calls, *rests])


def _power_law(arena: Arena, columns: list[int]) -> list[Gene]:
    sizes = np.abs(arena.data.target)
    table = np.column_stack(
        [arena.features[:, len(arena.data.names) :][:, columns], np.ones(len(sizes)), np.log(sizes)]
    )
    usable = np.isfinite(table).all(axis=1)
    # Small targets are the first to drown in noise.
    table = table[usable] * np.minimum(sizes[usable, None] / (np.median(sizes) or 1.0), 1)
    exponents = np.linalg.lstsq(table[:, :-1], table[:, -1])[0][:-1]
    return [_OFFSET, *(gene(2, INPUT, a or 1e-9, FITTED, j) for j, a in zip(columns, exponents, strict=True))]


def _wave(arena: Arena, column: int) -> list[Gene]:
    """The strongest frequency in a periodogram. A fit alone finds it only from within a fraction of a cycle."""
    x, y = arena.data.inputs[:, column], arena.data.target
    line = np.column_stack([(x - x.mean()) / (np.ptp(x) or 1.0), np.ones(len(x))])
    swing = y - line @ np.linalg.lstsq(line, y)[0]
    # Successive powers of one rotation are far cheaper than a sine for each frequency.
    turns = np.broadcast_to(np.exp(0.5j * np.pi * line[:, 0]), (4 * min(len(x) // 2, _MOST_CYCLES) + 1, len(x)))
    strengths = (turns.cumprod(axis=0) * swing).sum(axis=1)
    peak = int(np.abs(strengths).argmax())
    frequency = 0.5 * np.pi * (peak + 1) / (np.ptp(x) or 1.0)
    phase = float(np.pi / 2 - np.angle(strengths[peak]) - frequency * x.mean())
    argument = [gene(3, TERM, frequency, FITTED), gene(4, INPUT, 1.0, HELD, column), gene(3, TERM, phase, FITTED)]
    return [_OFFSET, gene(2, SIN, 1.0, HELD), *argument, _OFFSET]
