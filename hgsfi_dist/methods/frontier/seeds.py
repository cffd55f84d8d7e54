"""The genomes that an epoch starts from, and the atoms that growth always screens."""

import numpy as np

from hgsfi_dist.methods.frontier.arena import Arena
from hgsfi_dist.methods.frontier.conversion import Gene, as_drafts, gene
from hgsfi_dist.methods.frontier.genome.genes import COS, FITTED, HELD, INPUT, LOG, SIN, TERM, Genomes

_MOST_INPUTS = 12  # in one seed
_OFFSET = gene(1, TERM, 1.0, FITTED)


def first_drafts(arena: Arena, rng: np.random.Generator) -> Genomes:
    """A constant, straight lines, and the power law that a regression of the logarithms suggests."""
    columns = rng.permutation(len(arena.data.names)).tolist()
    slopes = [[_OFFSET, gene(2, INPUT, 1.0, HELD, column)] for column in columns]
    plane = [part for slope in slopes[:_MOST_INPUTS] for part in slope]
    power_law = _power_law(arena, [column for column in columns if arena.space.powerable[column]][:_MOST_INPUTS])
    lines = [[*slope, _OFFSET] for slope in slopes]
    return as_drafts([[_OFFSET], power_law, [*power_law, _OFFSET], [*plane, _OFFSET], *slopes, *lines])


def basic_atoms(n_inputs: int) -> Genomes:
    unit = gene(1, TERM, 1.0, HELD)
    powers = [[unit, gene(2, INPUT, power, HELD, column)] for column in range(n_inputs) for power in (1.0, -1.0)]
    calls = [
        [unit, gene(2, function, 1.0, HELD), gene(3, TERM, 1.0, HELD), gene(4, INPUT, 1.0, HELD, column)]
        for column in range(min(n_inputs, _MOST_INPUTS))
        for function in (SIN, COS, LOG)
    ]
    return as_drafts([[unit], *powers, *calls])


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
