"""The moves that add, remove or change one part of a genome."""

import numpy as np
from numpy.random import Generator

from hgsfi_dist.kernels.compiled import kernel
from hgsfi_dist.kernels.draws import below, chance, log_uniform, sign
from hgsfi_dist.methods.frontier.genome.editing import add, add_copy, add_factors, remove
from hgsfi_dist.methods.frontier.genome.random_parts import (
    ANY,
    FACTORS,
    TERMS,
    add_monomial,
    add_random_factor,
    bracket_exponent,
    loosen,
    pick,
    random_function,
    relax_term,
    relax_terms,
)
from hgsfi_dist.methods.frontier.genome.space import Space
from hgsfi_dist.structure.genes import FITTED, HELD, INPUT, RESCALED, TERM, Genome, end_of, is_bare, owner_of


@kernel
def multiply(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    """A term gains a new factor."""
    term = pick(rng, genes, TERMS)
    loosen(rng, genes, term, space)
    add_random_factor(rng, genes, term, before, space)
    if chance(rng, space.odds.multiplied_term_relaxed):
        relax_term(rng, genes, term, space)


@kernel
def add_term(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    """A sum gains a term, which starts small beside its sibling."""
    sibling = pick(rng, genes, TERMS)
    share = 0.0 if chance(rng, space.odds.new_term_from_zero) else sign(rng) * log_uniform(rng, 0.03, 1.0)
    term = add(genes, owner_of(genes, sibling), TERM, share * genes[sibling].magnitude, RESCALED)
    if chance(rng, space.odds.new_term_bare):
        return
    if chance(rng, space.odds.new_term_like_sibling):
        add_factors(genes, term, before, sibling)
    if chance(rng, space.odds.new_term_monomial):
        add_monomial(rng, genes, term, before, space)
    else:
        add_random_factor(rng, genes, term, before, space)


@kernel
def delete(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    """A term or a factor goes."""
    part = pick(rng, genes, ANY)
    if part:
        if genes[part].kind != TERM:
            loosen(rng, genes, owner_of(genes, part), space)
        remove(genes, part, end_of(genes, part))


@kernel
def replace_factor(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    factor = pick(rng, genes, FACTORS)
    term = owner_of(genes, factor) if factor else 1
    loosen(rng, genes, term, space)
    if factor:
        remove(genes, factor, end_of(genes, factor))
    add_random_factor(rng, genes, term, before, space)


@kernel
def change_exponent(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    factor = pick(rng, genes, FACTORS)
    if not factor:
        return
    loosen(rng, genes, owner_of(genes, factor), space)
    gene = genes[factor]
    if gene.state == HELD and chance(rng, space.odds.exponent_freed):
        gene.state = FITTED
    elif chance(rng, space.odds.exponent_stepped):
        gene.value, gene.state = np.rint(gene.value) + sign(rng), HELD
    else:
        gene.value, gene.state = bracket_exponent(rng), HELD


@kernel
def swap(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    """One input takes the place of another, or one function that of another."""
    factor = pick(rng, genes, FACTORS)
    if not factor:
        return
    loosen(rng, genes, owner_of(genes, factor), space)
    if genes[factor].kind == INPUT:
        genes[factor].column = below(rng, len(space.centres))
    else:
        genes[factor].kind = random_function(rng, space)


@kernel
def relax(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    """Every coefficient is fitted, and one term or all may take any power of every input."""
    relax_terms(rng, genes, pick(rng, genes, TERMS) if chance(rng, space.odds.relax_one_term) else 0, space)


@kernel
def borrow(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    """A term or a factor is copied from the mate, or from elsewhere in the genome."""
    donor = mate if chance(rng, space.odds.borrow_from_mate) else before
    term, part = pick(rng, genes, TERMS), pick(rng, donor, ANY)
    if not part:
        return
    if donor[part].kind == TERM:
        added = add_copy(genes, owner_of(genes, term), donor, part)
        if added:
            genes[added].state, genes[added].magnitude = RESCALED, 0.1 * sign(rng) * genes[term].magnitude
            if donor[part + 1].kind != INPUT:
                _shake_between(rng, genes, added + 1, end_of(genes, added), space)
    else:
        genes[term].state = RESCALED
        if not is_bare(genes, term) and chance(rng, space.odds.borrowed_factor_replaces):
            remove(genes, term + 1, end_of(genes, term + 1))
        add_copy(genes, term, donor, part)


@kernel
def shake(rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
    """The fitted constants start from elsewhere, in case theirs is a local minimum."""
    _shake_between(rng, genes, 1, end_of(genes, 0), space)


@kernel
def _shake_between(rng: Generator, genes: Genome, start: int, stop: int, space: Space) -> None:
    for i in range(start, stop):
        if genes[i].state == FITTED and chance(rng, space.odds.constant_shaken):
            spread = 5.0 if genes[i].kind == TERM else 1.5
            genes[i].value *= log_uniform(rng, 1 / spread, spread) * (-1 if chance(rng, space.odds.shaken_sign) else 1)
