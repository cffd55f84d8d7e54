"""What it costs, in nats, to describe a genome."""

import math

import numpy as np

from hgsfi_dist.kernels.compiled import kernel
from hgsfi_dist.kernels.records import Record
from hgsfi_dist.structure.genes import (
    BRACKET,
    EXP,
    HELD,
    INPUT,
    LOG,
    TERM,
    Genome,
    end_of,
    is_bare,
    is_function,
    is_kink,
    is_wave,
    owner_of,
)
from hgsfi_dist.structure.prior import CUBE, FITTED_COST, FRACTION, HALVES, INVERSE, ONE, ROOT, SQUARE, UNKNOWN, WHOLE

MAX_DENOMINATOR, _MAX_NUMERATOR = 4, 12


@kernel
def structure_cost(genes: Genome, n_inputs: int, prior: Record) -> float:
    """Everything but the values of fitted constants. The keys must be those of the STRUCTURE."""
    cost, seen, i, end = prior.natural_units * _assumes_units(genes), 0, 1, end_of(genes, 0)
    cost += prior.no_relation * (end == 2)
    while i < end:
        gene = genes[i]
        cost += number_cost(genes, i, gene.value, gene.state == HELD, prior)
        if _repeats_earlier(genes, i):
            cost += prior.part_again + (gene.kind == TERM) * prior.kinds[TERM]
            i = end_of(genes, i)
            continue
        cost += prior.kinds[gene.kind]
        if gene.kind == INPUT:
            cost += prior.choice_of_input * math.log(n_inputs)
            cost += prior.input_again * (seen >> gene.column % 63 & 1)
            seen |= 1 << gene.column % 63
        elif gene.kind == TERM and is_bare(genes, i):
            cost += prior.phase if is_wave(genes, owner_of(genes, i)) else prior.offset
        elif gene.kind == BRACKET:
            cost += prior.peak * _is_peak(genes, i)
        elif is_function(genes, i):
            cost += prior.power if _is_power(genes, i) else prior.nested * (nesting(genes, i) > 1)
            cost += prior.tame_wave * _is_tame_wave(genes, i)
        i += 1
    return float(cost)


@kernel
def number_cost(genes: Genome, i: int, value: float, held: bool, prior: Record) -> float:
    """The cost of gene i's number, were it this. A held number that is no small fraction is dearest of all."""
    gene = genes[i]
    numerator, denominator = _as_fraction(value) if held else (1.0, 1)
    if denominator == 0:
        return 2 * FITTED_COST
    if gene.kind == TERM:
        digits = math.log(numerator * denominator) if value else 0.0
        return float(prior.simple_coefficient + prior.digits * digits) if digits else 0.0
    if not held:
        group = UNKNOWN
    elif denominator > 2:
        group = FRACTION
    elif denominator == 2:
        group = ROOT if numerator == 1 else HALVES
    elif numerator == 1:
        group = ONE if value > 0 else INVERSE
    else:
        group = SQUARE if numerator == 2 else CUBE if numerator == 3 else WHOLE
    return float(prior.exponents[0 if gene.kind == INPUT else 1 if gene.kind == BRACKET else 2, group])


@kernel
def _as_fraction(value: float) -> tuple[float, int]:
    """Of its absolute value; a denominator of 0 if there is no small one."""
    for denominator in range(1, MAX_DENOMINATOR + 1):
        numerator = np.rint(abs(value) * denominator)
        if numerator <= _MAX_NUMERATOR and abs(abs(value) * denominator - numerator) <= 1e-12 * numerator:
            return numerator, denominator
    return 1.0, 0


@kernel
def _repeats_earlier(genes: Genome, i: int) -> bool:
    """Laws reuse whole parts, such as v/c, so naming one again is cheap."""
    if genes[i + 1].level <= genes[i].level or genes[i + 2].level <= genes[i].level:
        return False
    found = False
    for j in range(1, i):
        found |= genes[j].key == genes[i].key
    return found


@kernel
def _assumes_units(genes: Genome) -> bool:
    """Whether a held coefficient does more than fix a scale that is free anyway, as the 1 in c/(1 + k*x) does."""
    for i in range(1, end_of(genes, 0)):
        if genes[i].kind != TERM or genes[i].state != HELD:
            continue
        owner, has_input, others_held = owner_of(genes, i), False, False
        for j in range(owner + 1, end_of(genes, owner)):
            has_input |= genes[j].kind == INPUT and genes[j].level == genes[i].level + 1 and owner_of(genes, j) == i
            others_held |= j != i and genes[j].level == genes[i].level and genes[j].state == HELD
        scale_is_free = genes[owner].kind == BRACKET or genes[owner].kind == LOG or is_kink(genes, owner)
        if owner == 0 or abs(genes[i].value) != 1 or (has_input and (others_held or not scale_is_free)):
            return True
    return False


@kernel
def _is_power(genes: Genome, i: int) -> bool:
    """The logarithm in exp(v*log(u)), which is written u**v."""
    return bool(genes[i].kind == LOG and genes[i].value == 1 and genes[owner_of(genes, owner_of(genes, i))].kind == EXP)


@kernel
def _is_peak(genes: Genome, i: int) -> bool:
    """The square of an input's distance from a place, inside an exponential or a denominator."""
    if genes[i].value != 2 or end_of(genes, i) != i + 4 or genes[i].level < 4:
        return False
    owner, distance = owner_of(genes, owner_of(genes, i)), genes[i + 2] if genes[i + 2].kind == INPUT else genes[i + 3]
    is_place = is_bare(genes, i + 1) or genes[i + 3].kind == TERM
    return bool(is_place and distance.value == 1 and (genes[owner].kind == EXP or genes[owner].value == -1))


@kernel
def _is_tame_wave(genes: Genome, i: int) -> bool:
    """A sine of fitted frequency that barely turns over the data is only a parabola in disguise."""
    tame = False
    if is_wave(genes, i):
        for j in range(i + 1, end_of(genes, i)):
            if genes[j].level == genes[i].level + 1 and not is_bare(genes, j):
                if genes[j].state == HELD or genes[j].spread > 1:
                    return False
                tame = True
    return tame


@kernel
def nesting(genes: Genome, i: int) -> int:
    count = 0
    while i > 0:
        count += is_function(genes, i) and not _is_power(genes, i)
        i = owner_of(genes, i)
    return count
