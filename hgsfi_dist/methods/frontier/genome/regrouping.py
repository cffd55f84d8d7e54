"""The moves that put parts of a genome into new brackets and functions, or take them out."""

import math

import numpy as np
from numpy.random import Generator

from hgsfi_dist.kernels.compiled import kernel
from hgsfi_dist.kernels.draws import below, chance, log_uniform, sign
from hgsfi_dist.methods.frontier.genome.editing import MAX_GENES, add, add_copy, add_factors, add_input, remove
from hgsfi_dist.methods.frontier.genome.random_parts import (
    FACTORS,
    SUMS,
    TERMS,
    add_random_factor,
    add_random_input,
    loosen,
    open_factor,
    pick,
    random_function,
    relax_term,
)
from hgsfi_dist.methods.frontier.genome.space import Space
from hgsfi_dist.structure.genes import (
    BRACKET,
    EXACT,
    EXP,
    FITTED,
    HELD,
    INPUT,
    LOG,
    RESCALED,
    TANH,
    TERM,
    Genome,
    end_of,
    is_bare,
    owner_of,
    set_keys,
)


@kernel
def _take_parts(rng: Generator, genes: Genome, before: Genome, first: int, share: float) -> int:
    """Remove `first` and a random share of its siblings. Returns a bit for each, by its place in `before`."""
    owner, taken = owner_of(before, first), 0
    for i in range(end_of(before, owner) - 1, owner, -1):
        if before[i].level == before[first].level and (i == first or chance(rng, share)):
            taken |= 1 << i
            remove(genes, i, end_of(genes, i))
    return taken


@kernel
def _put_parts(genes: Genome, owner: int, before: Genome, taken: int) -> None:
    for i in range(MAX_GENES):
        if taken >> i & 1:
            add_copy(genes, owner, before, i)


@kernel
def wrap_factors(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    """Move some factors of a term into a new bracket or function, or repeat them there."""
    factor = pick(rng, genes, FACTORS)
    if not factor:
        return
    loosen(rng, genes, owner_of(genes, factor), space)
    term = owner_of(genes, factor)
    taken = _take_parts(rng, genes, before, factor, 1.2 * rng.random())
    if chance(rng, space.odds.wrapped_factors_stay):
        _put_parts(genes, term, before, taken)
    inner = open_factor(rng, genes, term, space)
    _put_parts(genes, inner, before, taken)
    if chance(rng, space.odds.wrapped_power_moves_out):
        _simplify_argument(rng, genes, term, inner, space)
    if genes[inner].state != HELD and chance(rng, space.odds.wrapped_part_relaxed):
        relax_term(rng, genes, inner, space)
        relax_term(rng, genes, term, space)


@kernel
def _simplify_argument(rng: Generator, genes: Genome, host: int, argument: int, space: Space) -> None:
    """A power often stands in for a function. So x**-3.7 is wrapped as f(x)**-3.7, not as f(x**-3.7)."""
    power, level = 0.0, genes[argument].level + 1
    for i in range(argument + 1, end_of(genes, argument)):
        if genes[i].level == level and abs(genes[i].value) > abs(power):
            power = genes[i].value
    if power == 0:
        return
    if chance(rng, space.odds.power_altered):
        power *= -1.0 if chance(rng, space.odds.power_inverted) else 0.5
    for i in range(argument + 1, end_of(genes, argument)):
        if genes[i].level == level:
            genes[i].value, genes[i].state = np.rint(2 * genes[i].value / power) / 2, HELD
    outermost = argument
    while genes[outermost].level > genes[host].level + 1:
        outermost = owner_of(genes, outermost)
    if space.powers and genes[outermost].kind != EXP and chance(rng, space.odds.power_kept_outside):
        genes[outermost].value, genes[outermost].state = power, FITTED


@kernel
def reshape(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    """An approximation often finds the right argument under the wrong functions. Keep that, and draw them anew."""
    source = pick(rng, before, TERMS)
    for _ in range(3):
        if before[source].level == 1 or is_bare(before, source):
            source = pick(rng, before, TERMS)
    term = source
    while before[term].level > 1 and (term == source or chance(rng, space.odds.reshaped_further_up)):
        term = owner_of(before, owner_of(before, term))
    column, powers_too = before[end_of(before, source) - 1].column, chance(rng, space.odds.reshaped_powers_too)
    for i in range(end_of(before, term) - 1, term, -1):
        involved = before[i].level == before[term].level + 1 and _mentions(before, i, column)
        if involved and (powers_too or before[i].kind != INPUT):
            remove(genes, i, end_of(genes, i))
    genes[term].state = RESCALED
    inner = open_factor(rng, genes, term, space)
    if chance(rng, space.odds.reshaped_argument_kept):
        add_factors(genes, inner, before, source)
    else:
        add_input(genes, inner, column, 1.0, HELD)
    if chance(rng, space.odds.reshaped_power_moves_out):
        _simplify_argument(rng, genes, term, inner, space)
    if chance(rng, space.odds.reshaped_term_relaxed):
        relax_term(rng, genes, term, space)
    if chance(rng, space.odds.reshaped_term_alone):
        owner = owner_of(genes, term)
        remove(genes, end_of(genes, term), end_of(genes, owner))
        remove(genes, owner + 1, term)


@kernel
def _mentions(genes: Genome, part: int, column: int) -> bool:
    found = False
    for i in range(part, end_of(genes, part)):
        found |= genes[i].kind == INPUT and genes[i].column == column
    return found


@kernel
def vary_exponent(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    """u**a becomes u**(c·x), as exp(c·x·log(u))."""
    factor = pick(rng, genes, FACTORS)
    if not factor:
        return
    loosen(rng, genes, owner_of(genes, factor), space)
    term = owner_of(genes, factor)
    remove(genes, factor, end_of(genes, factor))
    exponent = add(genes, add(genes, term, EXP, 1.0, HELD), TERM, sign(rng) * log_uniform(rng, 0.3, 3.0), RESCALED)
    add_random_input(rng, genes, exponent, space)
    base = add_copy(genes, add(genes, add(genes, exponent, LOG, 1.0, HELD), TERM, 1.0, HELD), before, factor)
    genes[base].value, genes[base].state = 1.0, HELD


@kernel
def wrap_terms(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    """Move some terms of a sum into a bracket with a fitted power or a new factor, or into a function."""
    first = pick(rng, genes, TERMS)
    owner = owner_of(genes, first)
    taken = _take_parts(rng, genes, before, first, 0.5 + rng.random())
    term = add(genes, owner, TERM, 1.0, FITTED)
    if chance(rng, space.odds.terms_get_a_factor):
        _put_parts(genes, add(genes, term, BRACKET, 1.0, HELD), before, taken)
        genes[term].state, genes[term].magnitude = RESCALED, before[first].magnitude
        add_random_factor(rng, genes, term, before, space)
        return
    kind = random_function(rng, space)
    factor = add(genes, term, kind, 1.0, FITTED if kind == BRACKET else HELD)
    _put_parts(genes, factor, before, taken)
    if kind != BRACKET:
        genes[term].state, genes[term].magnitude = RESCALED, before[first].magnitude
        scale = log_uniform(rng, 0.2, 2.0) / abs(before[first].magnitude) * (sign(rng) if kind == EXP else 1.0)
        for i in range(factor + 1, end_of(genes, factor)):
            if genes[i].level == genes[factor].level + 1:
                genes[i].state, genes[i].magnitude = RESCALED, genes[i].magnitude * scale


@kernel
def factor_out(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    """Take a factor out of the terms that share its base, or out of the whole sum. The values stay as they are."""
    factor = pick(rng, genes, FACTORS)
    if not factor:
        return
    set_keys(before, EXACT)
    owner, whole, taken = owner_of(before, owner_of(before, factor)), chance(rng, space.odds.whole_sum_factored), 0
    for i in range(end_of(before, owner) - 1, owner, -1):
        if before[i].level == before[factor].level and before[i].key == before[factor].key:
            taken |= 1 << owner_of(before, i)
        if before[i].level == before[owner].level + 1 and (whole or taken >> i & 1):
            taken |= 1 << i
            remove(genes, i, end_of(genes, i))
    term = add(genes, owner, TERM, 1.0, HELD)
    genes[term].magnitude = before[owner_of(before, factor)].magnitude
    add_copy(genes, term, before, factor)
    bracket = add(genes, term, BRACKET, 1.0, HELD)
    _put_parts(genes, bracket, before, taken)
    for i in range(end_of(genes, bracket) - 1, bracket, -1):
        if genes[i].level == genes[bracket].level + 1:
            inverse = add_copy(genes, i, before, factor)
            if inverse:
                genes[inverse].value *= -1


@kernel
def multiply_out(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    """A product with a bracket becomes a sum of products."""
    bracket = pick(rng, genes, SUMS)
    if not bracket or before[bracket].kind != BRACKET or before[bracket].value != 1:
        return
    term = owner_of(before, bracket)
    owner = owner_of(before, term)
    remove(genes, term, end_of(genes, term))
    for i in range(bracket + 1, end_of(before, bracket)):
        product = add_copy(genes, owner, before, i) if before[i].level == before[bracket].level + 1 else 0
        if product:
            genes[product].value *= before[term].value
            genes[product].state = FITTED
            for j in range(term + 1, end_of(before, term)):
                if before[j].level == before[bracket].level and j != bracket:
                    add_copy(genes, product, before, j)


@kernel
def mirror(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    """Laws are often symmetric. Add a twin of a term, with one input swapped for another, or x for 1 - x."""
    term = pick(rng, genes, TERMS)
    twin = add_copy(genes, owner_of(genes, term), before, term)
    if not twin or is_bare(genes, twin):
        return
    old = genes[twin + below(rng, end_of(genes, twin) - twin)].column
    new = below(rng, len(space.centres))
    if chance(rng, space.odds.mirror_negated):
        genes[twin].value *= -1
        genes[twin].magnitude *= -1
    for i in range(end_of(genes, twin) - 1, twin, -1):
        if genes[i].kind != INPUT or (genes[i].column != old and genes[i].column != new):
            continue
        if new != old:
            genes[i].column = old + new - genes[i].column
        elif end_of(genes, 0) < MAX_GENES:
            genes[i].kind, genes[i].column = BRACKET, 0
            add(genes, i, TERM, 1.0, HELD)
            add_input(genes, add(genes, i, TERM, -1.0, HELD), old, 1.0, HELD)


@kernel
def by_ratio(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    """Two terms often stand for the two ends of one curve. So a + b becomes b times a new function of a/b."""
    kept = pick(rng, before, TERMS)
    kept = gone = pick(rng, before, TERMS) if before[kept].level == 1 else kept
    owner, seen = owner_of(before, kept), 0
    for i in range(owner + 1, end_of(before, owner)):
        if before[i].level == before[kept].level and i != kept:
            seen += 1
            gone = i if below(rng, seen) == 0 else gone
    if gone == kept:
        return
    remove(genes, gone, end_of(genes, gone))
    term = kept - (end_of(before, gone) - gone) * (gone < kept)
    genes[term].state = RESCALED
    genes[term].magnitude = before[kept].magnitude + before[gone].magnitude
    if chance(rng, space.odds.ratio_saturates):
        inner, side = _open_saturation(rng, genes, term), -1.0
    else:
        inner, side = open_factor(rng, genes, term, space), -1.0 if chance(rng, space.odds.ratio_inverted) else 1.0
    if genes[inner].state == RESCALED:  # the curve bends where the two terms are equal
        genes[inner].state = FITTED
        genes[inner].value = math.copysign(abs(before[gone].value / before[kept].value) ** side, genes[inner].value)
    for source, power in ((gone, side), (kept, -side)):
        for i in range(source + 1, end_of(before, source)):
            added = add_copy(genes, inner, before, i) if before[i].level == before[source].level + 1 else 0
            if added:
                genes[added].value *= power


@kernel
def _open_saturation(rng: Generator, genes: Genome, term: int) -> int:
    """Divide a term b by 1 - exp(-u), tanh(u) or log(1 + u). For u = b/a, that starts out as a, like a + b."""
    kind = (EXP, EXP, TANH, LOG)[below(rng, 4)]
    factor = add(genes, term, BRACKET if kind == EXP else kind, -1.0, HELD)
    if kind != TANH:
        add(genes, factor, TERM, 1.0, HELD)
    if kind == EXP:
        factor = add(genes, add(genes, factor, TERM, -1.0, HELD), EXP, 1.0, HELD)
    return add(genes, factor, TERM, -1.0 if kind == EXP else 1.0, RESCALED)
