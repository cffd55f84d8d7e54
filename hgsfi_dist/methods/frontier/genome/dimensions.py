"""Keeps genomes consistent in their units, and counts the constants that need one.

A dimension is one number here: its exponents, weighted so that no two sums coincide. NaN suits anything.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import types
from numpy.random import Generator

from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.kernels.compiled import FLOAT, GENERATOR, array_of, entry, kernel
from hgsfi_dist.kernels.draws import chance
from hgsfi_dist.methods.frontier.genome.editing import MAX_GENES, add_input
from hgsfi_dist.methods.frontier.genome.normal_form import normalise
from hgsfi_dist.structure.genes import (
    BRACKET,
    FITTED,
    GENOMES,
    HELD,
    INPUT,
    RESCALED,
    STEP,
    Genome,
    Genomes,
    end_of,
    holds_sum,
    is_bare,
    is_kink,
)

SAME = 1e-7
_MOST_CHOICES = 24
_STAYS_HELD = 0.5


class Dimensions(NamedTuple):
    inputs: Floats
    target: float
    of_products: Floats  # sorted, and the simplest first among equals
    products: Floats  # of inputs, each a line of exponents


_DIMENSIONS = types.NamedTuple((FLOAT[::1], FLOAT, FLOAT[::1], FLOAT[:, ::1]), Dimensions)


@entry(GENERATOR, GENOMES, _DIMENSIONS, FLOAT)
def balance(rng: Generator, drafts: Genomes, dimensions: Dimensions, share: float) -> None:
    """In this share of the drafts, a term of the wrong dimension gains inputs that set it right.

    Otherwise its coefficient is fitted, and so can carry a unit.
    """
    for k in range(len(drafts)):
        genes, by_inputs = drafts[k], chance(rng, share)
        normalise(genes)
        for i in range(end_of(genes, 0) - 1, -1, -1):
            gene = genes[i]
            if by_inputs and gene.kind == INPUT and gene.state != HELD and abs(dimensions.inputs[gene.column]) > SAME:
                gene.value, gene.state = np.rint(2 * gene.value) / 2, HELD
            elif holds_sum(genes, i):
                wanted = _settle(genes, i, dimensions)
                for term in range(end_of(genes, i) - 1, i, -1):
                    if genes[term].level == gene.level + 1:
                        _mend(rng, genes, term, wanted - _of_term(genes, term, dimensions), dimensions, by_inputs)


@entry(GENOMES, _DIMENSIONS, array_of(FLOAT, writable=True))
def count_units(genomes: Genomes, dimensions: Dimensions, counts: Floats) -> None:
    """Infinite where a held coefficient would need one."""
    for k in range(len(counts)):
        genes, counts[k] = genomes[k], 0.0
        for i in range(end_of(genes, 0) - 1, -1, -1):
            if holds_sum(genes, i):
                wanted = _settle(genes, i, dimensions)
                for term in range(i + 1, end_of(genes, i)):
                    is_own = genes[term].level == genes[i].level + 1
                    if is_own and abs(wanted - _of_term(genes, term, dimensions)) > SAME:
                        counts[k] += np.inf if genes[term].state == HELD else 1.0


@kernel
def _settle(genes: Genome, i: int, dimensions: Dimensions) -> float:
    """The dimension that the terms of this sum must have. A factor keeps that of its value as its spread."""
    if i == 0:
        return dimensions.target
    if genes[i].kind != BRACKET and not is_kink(genes, i):
        genes[i].spread = 0.0
        return 0.0
    wanted, merit = np.nan, 0
    for term in range(i + 1, end_of(genes, i)):
        if genes[term].level == genes[i].level + 1:
            own = _of_term(genes, term, dimensions)
            rank = 3 if genes[term].state == HELD else 1 + (is_bare(genes, term) == (genes[i].kind == BRACKET))
            if rank > merit and not math.isnan(own):
                wanted, merit = own, rank
    genes[i].spread = 0.0 if genes[i].kind == STEP else wanted
    return wanted


@kernel
def _of_term(genes: Genome, term: int, dimensions: Dimensions) -> float:
    total = 0.0
    for i in range(term + 1, end_of(genes, term)):
        if genes[i].level == genes[term].level + 1:
            total += genes[i].value * (
                dimensions.inputs[genes[i].column] if genes[i].kind == INPUT else genes[i].spread
            )
    return total


@kernel
def _mend(rng: Generator, genes: Genome, term: int, lacking: float, dimensions: Dimensions, by_inputs: bool) -> None:
    if not abs(lacking) > SAME:
        return
    first = _first_from(dimensions.of_products, lacking - SAME)
    choices = min(_first_from(dimensions.of_products, lacking + SAME) - first, _MOST_CHOICES)
    if not (by_inputs and choices and end_of(genes, 0) < MAX_GENES):
        genes[term].state = max(genes[term].state, FITTED)
        return
    product = first + int(choices * rng.random() ** 3)
    for column in range(len(dimensions.inputs)):
        if dimensions.products[product, column]:
            add_input(genes, term, column, dimensions.products[product, column], HELD)
    if genes[term].state != HELD or not chance(rng, _STAYS_HELD):
        genes[term].state = RESCALED


@kernel
def _first_from(values: Floats, least: float) -> int:
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] < least else (low, middle)
    return low
