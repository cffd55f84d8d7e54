"""The random edits that turn a parent into a draft."""

from enum import IntEnum, auto

import numpy as np
from numpy.random import Generator

from hgsfi_dist.expression.tree import Ints
from hgsfi_dist.kernels.compiled import GENERATOR, INTS, entry, kernel
from hgsfi_dist.methods.frontier.genome.genes import (
    BRACKET,
    EXACT,
    EXP,
    FITTED,
    GENOMES,
    HELD,
    INPUT,
    LOG,
    MAX_GENES,
    RESCALED,
    SPACE,
    TERM,
    Genome,
    Genomes,
    Space,
    add,
    add_copy,
    add_factors,
    add_input,
    clear,
    copy,
    end_of,
    is_bare,
    owner_of,
    remove,
    set_keys,
)
from hgsfi_dist.methods.frontier.genome.random_parts import (
    ANY,
    FACTORS,
    SUMS,
    TERMS,
    add_monomial,
    add_pair,
    add_random_factor,
    add_random_input,
    below,
    bracket_exponent,
    chance,
    log_uniform,
    open_factor,
    pick,
    random_function,
    relax_term,
    sign,
)


class Move(IntEnum):
    MULTIPLY = auto()
    ADD_TERM = auto()
    DELETE = auto()
    REPLACE = auto()
    EXPONENT = auto()
    SWAP = auto()
    WRAP_FACTORS = auto()
    WRAP_TERMS = auto()
    RELAX = auto()
    BORROW = auto()
    SHAKE = auto()
    FACTOR_OUT = auto()
    MULTIPLY_OUT = auto()
    RESHAPE = auto()
    VARY_EXPONENT = auto()


# Each move, as often as it is to be drawn.
_MOVES = np.repeat(np.array(list(Move)), [14, 7, 10, 10, 8, 9, 20, 4, 4, 6, 3, 6, 2, 16, 2])


@entry(GENERATOR, GENOMES, INTS, SPACE, GENOMES, GENOMES)
def mutate(rng: Generator, members: Genomes, parents: Ints, space: Space, drafts: Genomes, spare: Genomes) -> None:
    for k in range(len(parents)):
        genes, before = drafts[k], spare[0]
        copy(genes, members[parents[k]])
        while True:
            copy(before, genes)
            _edit(rng, genes, before, members[parents[below(rng, len(parents))]], space)
            if not (chance(rng, 0.25) and 1 < end_of(genes, 0) < MAX_GENES):
                break


@entry(GENERATOR, GENOMES, INTS, SPACE, GENOMES)
def draw_atoms(rng: Generator, members: Genomes, parents: Ints, space: Space, drafts: Genomes) -> None:
    """Single terms for `growth` to screen: random ones, and factors that have served the parents."""
    for k in range(len(parents)):
        genes, parent = drafts[k], members[parents[k]]
        clear(genes)
        term, factor = add(genes, 0, TERM, 1.0, HELD), pick(rng, parent, SUMS)
        if factor and chance(rng, 0.1):
            add_copy(genes, term, parent, factor)
        elif len(space.centres) > 1 and chance(rng, 0.25):
            add_pair(rng, genes, term, space)
        elif chance(rng, 0.3):
            add_monomial(rng, genes, term, parent, space)
        else:
            add_random_factor(rng, genes, term, parent, space)


@kernel
def _edit(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    """`before` is a copy of `genes` to read from."""
    move = _MOVES[below(rng, len(_MOVES))]
    term, factor = pick(rng, genes, TERMS), pick(rng, genes, FACTORS)
    if move == Move.ADD_TERM:
        _add_term(rng, genes, before, space)
    elif move == Move.RELAX:
        relax(rng, genes, term if chance(rng, 0.6) else 0, space)
    elif move == Move.BORROW:
        _borrow(rng, genes, term, mate if chance(rng, 0.7) else before)
    elif move == Move.WRAP_TERMS:
        _wrap_terms(rng, genes, before, space)
    elif move == Move.SHAKE:
        _shake(rng, genes)
    elif move == Move.MULTIPLY or not factor:
        _loosen(rng, genes, term)
        add_random_factor(rng, genes, term, before, space)
        if chance(rng, 0.15):
            relax_term(rng, genes, term, space)
    elif move == Move.RESHAPE:
        _reshape(rng, genes, before, space)
    elif move == Move.DELETE:
        part = pick(rng, genes, ANY)
        if genes[part].kind != TERM:
            _loosen(rng, genes, owner_of(genes, part))
        if part:
            remove(genes, part, end_of(genes, part))
    elif move == Move.FACTOR_OUT:
        _factor_out(rng, genes, before, factor)
    elif move == Move.MULTIPLY_OUT:
        _multiply_out(genes, before, pick(rng, genes, SUMS))
    else:
        term = owner_of(genes, factor)
        _loosen(rng, genes, term)
        if move == Move.REPLACE:
            remove(genes, factor, end_of(genes, factor))
            add_random_factor(rng, genes, term, before, space)
        elif move == Move.EXPONENT:
            _change_exponent(rng, genes, factor)
        elif move == Move.WRAP_FACTORS:
            _wrap_factors(rng, genes, before, factor, space)
        elif move == Move.VARY_EXPONENT:
            _vary_exponent(rng, genes, before, factor, space)
        elif genes[factor].kind == INPUT:
            genes[factor].column = below(rng, len(space.centres))
        else:
            genes[factor].kind = random_function(rng, space)


@kernel
def _loosen(rng: Generator, genes: Genome, term: int) -> None:
    """A term that is about to change keeps its magnitude, or now and then its simple coefficient."""
    if genes[term].state != HELD or genes[term].level == 1 or chance(rng, 0.6):
        genes[term].state = RESCALED


@kernel
def relax(rng: Generator, genes: Genome, chosen: int, space: Space) -> None:
    """Fit every coefficient, and every power in the chosen term; in all terms, if that is 0."""
    for i in range(end_of(genes, 0) - 1, 0, -1):
        if genes[i].kind == TERM:
            genes[i].state = max(genes[i].state, FITTED)
            if i == chosen or (chosen == 0 and not is_bare(genes, i)):
                relax_term(rng, genes, i, space)


@kernel
def _add_term(rng: Generator, genes: Genome, before: Genome, space: Space) -> None:
    sibling = pick(rng, genes, TERMS)
    share = 0.0 if chance(rng, 0.5) else sign(rng) * log_uniform(rng, 0.03, 1.0)
    term = add(genes, owner_of(genes, sibling), TERM, share * genes[sibling].magnitude, RESCALED)
    if chance(rng, 0.2):
        return
    if chance(rng, 0.3):
        add_factors(genes, term, before, sibling)
    if chance(rng, 0.6):
        add_monomial(rng, genes, term, before, space)
    else:
        add_random_factor(rng, genes, term, before, space)


@kernel
def _borrow(rng: Generator, genes: Genome, term: int, donor: Genome) -> None:
    part = pick(rng, donor, ANY)
    if not part:
        return
    if donor[part].kind == TERM:
        added = add_copy(genes, owner_of(genes, term), donor, part)
        if added:
            genes[added].state, genes[added].magnitude = RESCALED, 0.1 * sign(rng) * genes[term].magnitude
            if donor[part + 1].kind != INPUT:
                _shake_from(rng, genes, added + 1, end_of(genes, added))
    else:
        genes[term].state = RESCALED
        if not is_bare(genes, term) and chance(rng, 0.3):
            remove(genes, term + 1, end_of(genes, term + 1))
        add_copy(genes, term, donor, part)


@kernel
def _change_exponent(rng: Generator, genes: Genome, factor: int) -> None:
    gene = genes[factor]
    if gene.state == HELD and chance(rng, 0.3):
        gene.state = FITTED
    elif chance(rng, 0.5):
        gene.value, gene.state = np.rint(gene.value) + sign(rng), HELD
    else:
        gene.value, gene.state = bracket_exponent(rng), HELD


@kernel
def _shake(rng: Generator, genes: Genome) -> None:
    _shake_from(rng, genes, 1, end_of(genes, 0))


@kernel
def _shake_from(rng: Generator, genes: Genome, start: int, stop: int) -> None:
    for i in range(start, stop):
        if genes[i].state == FITTED and chance(rng, 0.6):
            spread = 5.0 if genes[i].kind == TERM else 1.5
            genes[i].value *= log_uniform(rng, 1 / spread, spread) * (-1 if chance(rng, 0.15) else 1)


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
def _wrap_factors(rng: Generator, genes: Genome, before: Genome, factor: int, space: Space) -> None:
    """Move some factors of a term into a new bracket or function, or repeat them there."""
    term = owner_of(genes, factor)
    taken = _take_parts(rng, genes, before, factor, 1.2 * rng.random())
    if chance(rng, 0.25):
        _put_parts(genes, term, before, taken)
    inner = open_factor(rng, genes, term, space)
    _put_parts(genes, inner, before, taken)
    if chance(rng, 0.6):
        _simplify_argument(rng, genes, term, inner, space)
    if genes[inner].state != HELD and chance(rng, 0.3):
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
    if chance(rng, 0.3):
        power *= -1.0 if chance(rng, 0.6) else 0.5
    for i in range(argument + 1, end_of(genes, argument)):
        if genes[i].level == level:
            genes[i].value, genes[i].state = np.rint(2 * genes[i].value / power) / 2, HELD
    outermost = argument
    while genes[outermost].level > genes[host].level + 1:
        outermost = owner_of(genes, outermost)
    if space.powers and genes[outermost].kind != EXP and chance(rng, 0.4):
        genes[outermost].value, genes[outermost].state = power, FITTED


@kernel
def _reshape(rng: Generator, genes: Genome, before: Genome, space: Space) -> None:
    """An approximation often finds the right argument under the wrong functions. Keep that, and draw them anew."""
    source = pick(rng, before, TERMS)
    for _ in range(3):
        if before[source].level == 1 or is_bare(before, source):
            source = pick(rng, before, TERMS)
    term = source
    while before[term].level > 1 and (term == source or chance(rng, 0.7)):
        term = owner_of(before, owner_of(before, term))
    column, powers_too = before[end_of(before, source) - 1].column, chance(rng, 0.4)
    for i in range(end_of(before, term) - 1, term, -1):
        involved = before[i].level == before[term].level + 1 and _mentions(before, i, column)
        if involved and (powers_too or before[i].kind != INPUT):
            remove(genes, i, end_of(genes, i))
    genes[term].state = RESCALED
    inner = open_factor(rng, genes, term, space)
    if chance(rng, 0.75):
        add_factors(genes, inner, before, source)
    else:
        add_input(genes, inner, column, 1.0, HELD)
    if chance(rng, 0.75):
        _simplify_argument(rng, genes, term, inner, space)
    if chance(rng, 0.7):
        relax_term(rng, genes, term, space)
    if chance(rng, 0.5):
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
def _vary_exponent(rng: Generator, genes: Genome, before: Genome, factor: int, space: Space) -> None:
    """u**a becomes u**(c·x), as exp(c·x·log(u))."""
    term = owner_of(genes, factor)
    remove(genes, factor, end_of(genes, factor))
    exponent = add(genes, add(genes, term, EXP, 1.0, HELD), TERM, sign(rng) * log_uniform(rng, 0.3, 3.0), RESCALED)
    add_random_input(rng, genes, exponent, space)
    base = add_copy(genes, add(genes, add(genes, exponent, LOG, 1.0, HELD), TERM, 1.0, HELD), before, factor)
    genes[base].value, genes[base].state = 1.0, HELD


@kernel
def _wrap_terms(rng: Generator, genes: Genome, before: Genome, space: Space) -> None:
    """Move some terms of a sum into a bracket with a fitted power or a new factor, or into a function."""
    first = pick(rng, genes, TERMS)
    owner = owner_of(genes, first)
    taken = _take_parts(rng, genes, before, first, 0.5 + rng.random())
    term = add(genes, owner, TERM, 1.0, FITTED)
    if chance(rng, 0.5):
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
def _factor_out(rng: Generator, genes: Genome, before: Genome, factor: int) -> None:
    """Take a factor out of the terms that share its base, or out of the whole sum. The values stay as they are."""
    set_keys(before, EXACT)
    owner, whole, taken = owner_of(before, owner_of(before, factor)), chance(rng, 0.5), 0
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
def _multiply_out(genes: Genome, before: Genome, bracket: int) -> None:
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
