"""Seeds and atoms that known units suggest. Each is the genes of some terms."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import Final

import numpy as np

from hgsfi_dist.methods.frontier.genome.dimensions import SAME, Dimensions
from hgsfi_dist.methods.frontier.shapes import OFFSET
from hgsfi_dist.structure.genes import BRACKET, EXP, FITTED, HELD, INPUT, RESCALED, SIN, TANH, TERM, Gene, gene

_MOST_PRODUCTS, _MOST_PAIRS, _MOST_ARGUMENTS = 32, 21, 4
_PAIRINGS, _MOST_OTHERS = 40, 8
_UNIT = gene(1, TERM, 1.0, HELD)
_VALUE: Final = 0  # places in a gene
_LEVEL: Final = 5
_KIND: Final = 6


def monomials(dimensions: Dimensions | None) -> list[list[Gene]]:
    """The simplest products of inputs that have the target's unit."""
    return [[OFFSET, *factors] for factors in _products(dimensions, dimensions.target)] if dimensions else []


def distances(dimensions: Dimensions | None, powerable: Sequence[bool], rng: np.random.Generator) -> list[list[Gene]]:
    """Four or more inputs of one unit may be two points' coordinates. Their distance, times any power of the others."""
    inputs = np.zeros(0) if dimensions is None else dimensions.inputs.round(6)
    drafts = []
    for dimension in np.unique(inputs[np.abs(inputs) > SAME]):
        alike, others = np.flatnonzero(inputs == dimension), np.flatnonzero(inputs != dimension).tolist()
        lead = [gene(2, INPUT, 1e-9, FITTED, column) for column in others if powerable[column]][:_MOST_OTHERS]
        n_pairs = min(len(alike) // 2, 3)
        draws = (rng.permutation(alike)[: 2 * n_pairs].reshape(-1, 2) for _ in range(_PAIRINGS * (n_pairs > 1)))
        for pairs in sorted({tuple(sorted(map(tuple, np.sort(pairs).tolist()))) for pairs in draws}):
            squares = [
                part
                for first, second in pairs
                for part in _moved(
                    [_UNIT, gene(2, BRACKET, 2.0, HELD), *_signed(1.0, first), *_signed(-1.0, second)], 3
                )
            ]
            drafts += [[OFFSET, *lead, gene(2, BRACKET, power, HELD), *squares] for power in (0.5, -0.5, -1.0)]
    return drafts


def atoms(dimensions: Dimensions | None) -> list[list[Gene]]:
    """Those products, the pure numbers, and the differences of inputs that share a unit."""
    if dimensions is None:
        return []
    inputs = dimensions.inputs
    alike = (pair for pair in combinations(range(len(inputs)), 2) if abs(inputs[pair[0]] - inputs[pair[1]]) < SAME)
    differences = [
        [gene(2, BRACKET, power, HELD), *_signed(1.0, first), *_signed(-1.0, second)]
        for first, second in islice(alike, _MOST_PAIRS)
        for power in (1.0, 2.0)
    ]
    products = [*_products(dimensions, 0.0), *_products(dimensions, dimensions.target), *differences]
    return [[_UNIT, *factors] for factors in products]


def _signed(sign: float, column: int) -> list[Gene]:
    return [gene(3, TERM, sign, HELD), gene(4, INPUT, 1.0, HELD, column)]


def _products(dimensions: Dimensions, dimension: float) -> list[list[Gene]]:
    lines = dimensions.products[np.abs(dimensions.of_products - dimension) < SAME][:_MOST_PRODUCTS]
    return [[gene(2, INPUT, line[column], HELD, column) for column in np.flatnonzero(line).tolist()] for line in lines]


def ratios(terms: Sequence[Gene]) -> list[list[Gene]]:
    """A formula's leading inputs, times a function of one of its pure numbers over that number.

    sin(u)/u, tanh(u)/u and u/(exp(u) - 1) need both parts at once, so no single move leads to them.
    """
    lead = [part for part in next(_parts(terms, 1), []) if part[_LEVEL] == 2 and part[_KIND] == INPUT]
    inner = [at for at, part in enumerate(terms) if part[_KIND] == TERM and part[_LEVEL] > 1]
    arguments = [
        _moved(factors, 2) for at in inner if len(factors := next(_parts(terms[at:], terms[at][_LEVEL]))[1:]) > 1
    ]
    drafts = []
    for argument in sorted(arguments, key=len, reverse=True)[:_MOST_ARGUMENTS]:
        for root in (_raised(argument, 1.0), _raised(argument, 0.5)):
            for size in 0.5, 1.5, 4.0:
                inside = [gene(3, TERM, size, RESCALED), *_moved(root, 4)]
                less_one = [
                    gene(3, TERM, -1.0, HELD),
                    gene(3, TERM, 1.0, HELD),
                    gene(4, EXP, 1.0, HELD),
                    *_moved(inside, 5),
                ]
                for kind, power, below in (
                    (SIN, 1, inside),
                    (SIN, 2, inside),
                    (TANH, 1, inside),
                    (BRACKET, -1, less_one),
                ):
                    drafts.append([OFFSET, *lead, gene(2, kind, power, HELD), *below, *_raised(root, -power)])
    return drafts


def _parts(genes: Sequence[Gene], level: int) -> Iterator[Sequence[Gene]]:
    starts = [at for at, part in enumerate(genes) if part[_LEVEL] <= level]
    return (genes[start:end] for start, end in zip(starts, [*starts[1:], len(genes)], strict=True))


def _moved(genes: Sequence[Gene], level: int) -> list[Gene]:
    """So that the first is at this level."""
    return [(*part[:5], part[_LEVEL] + level - genes[0][_LEVEL], *part[6:]) for part in genes]


def _raised(factors: Sequence[Gene], power: float) -> list[Gene]:
    return [(part[_VALUE] * power, *part[1:]) if part[_LEVEL] == 2 else part for part in factors]
