"""What it costs, in nats, to describe a genome."""

import math

import numpy as np

from hgsfi_dist.kernels.compiled import kernel
from hgsfi_dist.methods.frontier.genome import prior
from hgsfi_dist.methods.frontier.genome.genes import (
    BRACKET,
    EXP,
    HELD,
    INPUT,
    LOG,
    TERM,
    Genome,
    Space,
    end_of,
    is_bare,
    is_function,
    is_wave,
    offers,
    owner_of,
)

MAX_DENOMINATOR, _MAX_NUMERATOR = 4, 12


@kernel
def structure_cost(genes: Genome, space: Space) -> float:
    """Everything but the values of fitted constants. The keys must be those of the STRUCTURE."""
    cost, seen, i, end = 0.0, 0, 1, end_of(genes, 0)
    while i < end:
        gene = genes[i]
        cost += number_cost(genes, i, gene.value, gene.state == HELD)
        if _repeats_earlier(genes, i):
            cost += prior.PART_AGAIN + (gene.kind == TERM) * prior.KINDS[TERM]
            i = end_of(genes, i)
            continue
        cost += prior.KINDS[gene.kind]
        if gene.kind == INPUT:
            cost += prior.CHOICE_OF_INPUT * math.log(len(space.centres))
            cost += prior.INPUT_AGAIN * (seen >> gene.column % 63 & 1)
            seen |= 1 << gene.column % 63
        elif gene.kind == TERM and is_bare(genes, i):
            cost += prior.PHASE if is_wave(genes, owner_of(genes, i)) else prior.OFFSET
        elif is_function(genes, i):
            cost += prior.POWER if _is_power(genes, i) else prior.NESTED * (_nesting(genes, i) > 1)
            cost += prior.TAME_WAVE * _is_tame_wave(genes, i)
        i += 1
    return float(cost)


@kernel
def number_cost(genes: Genome, i: int, value: float, held: bool) -> float:
    """The cost of gene i's number, were it this. A held number that is no small fraction is dearest of all."""
    gene = genes[i]
    numerator, denominator = _as_fraction(value) if held else (1.0, 1)
    if denominator == 0:
        return 2 * prior.FITTED_COST
    if gene.kind == TERM:
        digits = math.log(numerator * denominator) if value else 0.0
        return float(prior.SIMPLE_COEFFICIENT + prior.DIGITS * digits) if digits else 0.0
    if not held:
        group = prior.UNKNOWN
    elif denominator > 2:
        group = prior.FRACTION
    elif denominator == 2:
        group = prior.ROOT if numerator == 1 else prior.HALVES
    elif numerator == 1:
        group = prior.ONE if value > 0 else prior.INVERSE
    else:
        group = prior.SQUARE if numerator == 2 else prior.CUBE if numerator == 3 else prior.WHOLE
    return float(prior.EXPONENTS[0 if gene.kind == INPUT else 1 if gene.kind == BRACKET else 2, group])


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
def _is_power(genes: Genome, i: int) -> bool:
    """The logarithm in exp(v*log(u)), which is written u**v."""
    return bool(genes[i].kind == LOG and genes[i].value == 1 and genes[owner_of(genes, owner_of(genes, i))].kind == EXP)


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
def _nesting(genes: Genome, i: int) -> int:
    count = 0
    while i > 0:
        count += is_function(genes, i) and not _is_power(genes, i)
        i = owner_of(genes, i)
    return count


@kernel
def written_size(genes: Genome) -> int:
    """The nodes of the formula when it is written out as it stands."""
    size = 0
    for i in range(end_of(genes, 0)):
        gene, unit = genes[i], genes[i].state == HELD and abs(genes[i].value) == 1
        size += i > 0 and genes[i - 1].level >= gene.level  # the operator that joins it to the part before
        if gene.kind == TERM:
            size += 1 if is_bare(genes, i) else 0 if unit and _has_positive_part(genes, i) else 2
        else:
            size += 1 if gene.kind == INPUT else (gene.kind != BRACKET) + (not _has_positive_part(genes, i))
            size += 0 if unit else 1 if gene.state == HELD and abs(gene.value) in (2.0, 0.5) else 2
    return size


@kernel
def _has_positive_part(genes: Genome, owner: int) -> bool:
    """If not, a term needs a numerator of 1, and a sum a minus sign."""
    found = False
    for i in range(owner + 1, end_of(genes, owner)):
        if genes[i].level == genes[owner].level + 1:
            found |= genes[i].value > 0 or (genes[i].kind == TERM and genes[i].value != -1)
    return found


@kernel
def is_allowed(genes: Genome, space: Space) -> bool:
    """Whether the user's primitives can write it, within the limits of size and nesting."""
    for i in range(1, end_of(genes, 0)):
        gene = genes[i]
        if not offers(space, gene.kind):
            return False
        if gene.kind == TERM:
            allowed = space.adds or genes[i - 1].level < gene.level
        elif gene.state == HELD:
            allowed = allows_exponent(gene.value, space)
        else:
            allowed = space.powerable[gene.column] if gene.kind == INPUT else space.powers
        if not allowed or (is_function(genes, i) and _nesting(genes, i) > space.max_nesting):
            return False
    return written_size(genes) <= space.max_size


@kernel
def allows_exponent(value: float, space: Space) -> bool:
    steps = 2 * value if space.roots else value
    return bool(space.powers or (steps == np.rint(steps) and abs(value) <= 16 and (value >= 0 or space.divides)))
