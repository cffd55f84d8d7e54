"""The random edits that turn a parent into a draft."""

from enum import IntEnum, auto

import numpy as np
from numpy.random import Generator

from hgsfi_dist.expression.tree import Ints
from hgsfi_dist.kernels.compiled import GENERATOR, INTS, entry, kernel
from hgsfi_dist.kernels.draws import below, chance, log_uniform, sign
from hgsfi_dist.methods.frontier.genome.genes import (
    FITTED,
    GENOMES,
    HELD,
    INPUT,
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
    clear,
    copy,
    end_of,
    is_bare,
    owner_of,
    remove,
)
from hgsfi_dist.methods.frontier.genome.random_parts import (
    ANY,
    FACTORS,
    SUMS,
    TERMS,
    add_monomial,
    add_pair,
    add_random_factor,
    bracket_exponent,
    pick,
    random_function,
    relax_term,
)
from hgsfi_dist.methods.frontier.genome.regrouping import (
    factor_out,
    mirror,
    multiply_out,
    reshape,
    vary_exponent,
    wrap_factors,
    wrap_terms,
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
    MIRROR = auto()


# Each move, as often as it is to be drawn.
_MOVES = np.repeat(np.array(list(Move)), [14, 7, 10, 10, 8, 9, 20, 4, 4, 6, 3, 6, 2, 16, 2, 4])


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
        wrap_terms(rng, genes, before, space)
    elif move == Move.MIRROR:
        mirror(rng, genes, before, term, space)
    elif move == Move.SHAKE:
        _shake(rng, genes, 1, end_of(genes, 0))
    elif move == Move.MULTIPLY or not factor:
        _loosen(rng, genes, term)
        add_random_factor(rng, genes, term, before, space)
        if chance(rng, 0.15):
            relax_term(rng, genes, term, space)
    elif move == Move.RESHAPE:
        reshape(rng, genes, before, space)
    elif move == Move.DELETE:
        part = pick(rng, genes, ANY)
        if genes[part].kind != TERM:
            _loosen(rng, genes, owner_of(genes, part))
        if part:
            remove(genes, part, end_of(genes, part))
    elif move == Move.FACTOR_OUT:
        factor_out(rng, genes, before, factor)
    elif move == Move.MULTIPLY_OUT:
        multiply_out(genes, before, pick(rng, genes, SUMS))
    else:
        term = owner_of(genes, factor)
        _loosen(rng, genes, term)
        if move == Move.REPLACE:
            remove(genes, factor, end_of(genes, factor))
            add_random_factor(rng, genes, term, before, space)
        elif move == Move.EXPONENT:
            _change_exponent(rng, genes, factor)
        elif move == Move.WRAP_FACTORS:
            wrap_factors(rng, genes, before, factor, space)
        elif move == Move.VARY_EXPONENT:
            vary_exponent(rng, genes, before, factor, space)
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
                _shake(rng, genes, added + 1, end_of(genes, added))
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
def _shake(rng: Generator, genes: Genome, start: int, stop: int) -> None:
    for i in range(start, stop):
        if genes[i].state == FITTED and chance(rng, 0.6):
            spread = 5.0 if genes[i].kind == TERM else 1.5
            genes[i].value *= log_uniform(rng, 1 / spread, spread) * (-1 if chance(rng, 0.15) else 1)
