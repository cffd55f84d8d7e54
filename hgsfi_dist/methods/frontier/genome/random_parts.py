"""Draws new parts for a genome. Arguments are scaled to the data, so no draw depends on the user's units."""

import math

import numpy as np
from numpy.random import Generator

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.kernels.compiled import kernel
from hgsfi_dist.kernels.draws import below, chance, log_uniform, sign
from hgsfi_dist.kernels.rows import FIRST_INPUT
from hgsfi_dist.methods.frontier.genome.editing import MAX_GENES, add, add_copy, add_input
from hgsfi_dist.methods.frontier.genome.space import POWERABLE, SIGNED, TWO_VALUED, Space, input_is, offers
from hgsfi_dist.structure.genes import (
    ABS,
    BRACKET,
    COS,
    EXP,
    FITTED,
    HELD,
    INPUT,
    LOG,
    MAX,
    RESCALED,
    STEP,
    TERM,
    Genome,
    end_of,
    is_bare,
    is_kink,
    is_wave,
)

_ARCSIN, _ARCCOS = int(Op.ARCSIN), int(Op.ARCCOS)
_INPUT_EXPONENTS = np.array([1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, 2, 2, -2, 0.5, 3])
_BRACKET_EXPONENTS = np.array([1, 1, 1, 1, -1, -1, -1, -1, -1, -1, 2, 2, -2, 0.5, 0.5, -0.5, -0.5, 3])
_MOST_RELAXED_INPUTS = 10
ANY, TERMS, FACTORS, SUMS = range(4)


@kernel
def pick(rng: Generator, genes: Genome, among: int) -> int:
    """A gene at random; 0 if there is none. Gene 0 is among the SUMS only."""
    end = end_of(genes, 0)
    for _ in range(30):
        i = below(rng, end)
        kind = genes[i].kind
        if among == SUMS:
            if kind != TERM and kind != INPUT:
                return i
        elif i > 0 and (among == ANY or (kind == TERM) == (among == TERMS)):
            return i
    return int(among == TERMS and end > 1)


@kernel
def bracket_exponent(rng: Generator) -> float:
    return float(_BRACKET_EXPONENTS[below(rng, len(_BRACKET_EXPONENTS))])


@kernel
def random_function(rng: Generator, space: Space) -> int:
    return int(space.functions[below(rng, len(space.functions))])


@kernel
def add_random_input(rng: Generator, genes: Genome, term: int, space: Space) -> None:
    column, exponent = below(rng, len(space.centres)), _INPUT_EXPONENTS[below(rng, len(_INPUT_EXPONENTS))]
    if input_is(space, column, TWO_VALUED):
        add_input(genes, term, column, 1.0, HELD)
    elif input_is(space, column, SIGNED) and offers(space, ABS) and chance(rng, space.odds.signed_input_in_abs):
        size = add(genes, term, ABS, exponent, HELD if exponent == 1 or not space.powers else FITTED)
        add_input(genes, add(genes, size, TERM, 1.0, HELD), column, 1.0, HELD)
    elif not input_is(space, column, SIGNED) and chance(rng, space.odds.input_plus_one):
        is_logarithm = chance(rng, space.odds.logarithm_of_it)
        _add_one_plus(
            genes, add(genes, term, LOG if is_logarithm else BRACKET, 1.0 if is_logarithm else -1.0, HELD), column
        )
    else:
        fitted = input_is(space, column, POWERABLE) and chance(rng, space.odds.input_exponent_fitted)
        add_input(genes, term, column, exponent, FITTED if fitted else HELD)


@kernel
def _add_one_plus(genes: Genome, factor: int, column: int) -> None:
    add(genes, factor, TERM, 1.0, HELD)
    add_input(genes, add(genes, factor, TERM, 1.0, HELD), column, 1.0, HELD)


@kernel
def loosen(rng: Generator, genes: Genome, term: int, space: Space) -> None:
    """A term that is about to change keeps its magnitude, or now and then its simple coefficient."""
    if genes[term].state != HELD or genes[term].level == 1 or chance(rng, space.odds.held_coefficient_loosened):
        genes[term].state = RESCALED


@kernel
def relax_terms(rng: Generator, genes: Genome, chosen: int, space: Space) -> None:
    """Fit every coefficient, and every power in the chosen term; in all terms, if that is 0."""
    for i in range(end_of(genes, 0) - 1, 0, -1):
        if genes[i].kind == TERM:
            genes[i].state = max(genes[i].state, FITTED)
            if i == chosen or (chosen == 0 and not is_bare(genes, i)):
                relax_term(rng, genes, i, space)


@kernel
def relax_term(rng: Generator, genes: Genome, term: int, space: Space) -> None:
    """Let the term take any power of every input. The values stay as they are."""
    n_inputs = len(space.centres)
    first = below(rng, n_inputs)
    for k in range(min(n_inputs, _MOST_RELAXED_INPUTS)):
        column = (first + k) % n_inputs
        if input_is(space, column, POWERABLE) and end_of(genes, 0) < MAX_GENES:
            add_input(genes, term, column, 1e-9, FITTED)  # not 0, which an input of 0 would turn into NaN


@kernel
def add_monomial(rng: Generator, genes: Genome, term: int, parent: Genome, space: Space) -> None:
    """Multiply a term by some inputs, or by factors that the parent already has."""
    source, added = pick(rng, parent, TERMS), 0
    if source and chance(rng, space.odds.monomial_from_parent):
        share, inverted = 0.4 + 0.7 * rng.random(), chance(rng, space.odds.monomial_inverted)
        for i in range(source + 1, end_of(parent, source)):
            if parent[i].level == parent[source].level + 1 and chance(rng, share):
                added = add_copy(genes, term, parent, i)
                if added and inverted:
                    genes[added].value *= -1
    if not added:
        add_random_input(rng, genes, term, space)
        for _ in range(min(len(space.centres) - 1, 4)):
            if chance(rng, space.odds.monomial_ends):
                break
            add_random_input(rng, genes, term, space)


@kernel
def open_argument(rng: Generator, genes: Genome, factor: int, space: Space, plain: bool) -> int:
    """Give an empty factor its sum, and return the term whose factors are still to come.

    The coefficients of a `plain` sum are simple numbers, as where the inputs are in consistent units.
    """
    kind, magnitude = genes[factor].kind, log_uniform(rng, 0.2, 4.0)
    periodic, odds = is_wave(genes, factor), space.odds
    if is_kink(genes, factor):  # it must bend among the rows
        side = sign(rng)
        add(genes, factor, TERM, -side, FITTED)
        return add(genes, factor, TERM, side * log_uniform(rng, 0.6, 2.0), RESCALED)
    if kind == BRACKET or chance(
        rng, odds.second_term_in_log_or_wave if kind == LOG or periodic else odds.second_term_elsewhere
    ):
        if kind == EXP or chance(rng, odds.second_term_input):
            other = add(genes, factor, TERM, 1.0, HELD if plain else RESCALED)
            add_input(genes, other, below(rng, len(space.centres)), 1.0, HELD)
        elif periodic:
            add(genes, factor, TERM, 6.3 * rng.random(), FITTED)
        else:
            add(genes, factor, TERM, 1.0, HELD if plain or kind == BRACKET else FITTED)
        if chance(rng, odds.difference) and not periodic:
            magnitude = -log_uniform(rng, 0.1, 2.0 if genes[factor].value >= 1 else 0.5)
    if periodic:
        may_turn = genes[factor].state == HELD and genes[factor].value > 0 and chance(rng, odds.wave_turns_often)
        magnitude = log_uniform(rng, 0.4, 40.0 if may_turn else 2.0)
    elif kind == EXP:
        magnitude *= (-1 if chance(rng, odds.exponential_decays) else 1) * (
            5 if chance(rng, odds.exponential_steep) else 1
        )
    elif kind in (_ARCSIN, _ARCCOS):
        magnitude = 0.25
    if plain:
        scale = 1.0 if chance(rng, odds.plain_coefficient_one) else 2.0 ** sign(rng)
        return add(genes, factor, TERM, scale * (sign(rng) if periodic else math.copysign(1.0, magnitude)), HELD)
    return add(genes, factor, TERM, magnitude, RESCALED)


@kernel
def add_empty_factor(rng: Generator, genes: Genome, term: int, space: Space) -> int:
    kind = random_function(rng, space)
    if kind != EXP and space.powers and chance(rng, space.odds.factor_exponent_fitted):
        return add(
            genes,
            term,
            kind,
            bracket_exponent(rng) * (1.0 if chance(rng, space.odds.fitted_exponent_near_zero) else 0.05),
            FITTED,
        )
    return add(
        genes,
        term,
        kind,
        bracket_exponent(rng) if kind == BRACKET or (kind != EXP and chance(rng, space.odds.function_raised)) else 1.0,
        HELD,
    )


@kernel
def open_factor(rng: Generator, genes: Genome, term: int, space: Space) -> int:
    """Multiply a term by one or two brackets or functions. Returns the innermost term, whose factors are to come."""
    if chance(rng, space.odds.one_minus_function):  # as in 1 - exp(-u) and 1 - cos(u), where the 1 is exact
        kind = (
            EXP
            if chance(rng, space.odds.one_minus_exp)
            else COS
            if chance(rng, space.odds.one_minus_cos)
            else random_function(rng, space)
        )
        factor = add(genes, term, BRACKET, bracket_exponent(rng), HELD)
        unit = sign(rng) if abs(genes[factor].value) == 0.5 else 1.0
        add(genes, factor, TERM, unit, HELD)
        factor = add(
            genes,
            add(genes, factor, TERM, -unit if chance(rng, space.odds.one_minus_not_plus) else 1.0, HELD),
            kind,
            1.0,
            HELD,
        )
        return add(genes, factor, TERM, sign(rng) * log_uniform(rng, 0.3, 3.0), RESCALED)
    layers = 1 + chance(rng, space.odds.two_layers)
    if layers == 2 and chance(rng, space.odds.peak):  # a peak or a dip: f((1 - u)**2)
        term = open_argument(rng, genes, add_empty_factor(rng, genes, term, space), space, False)
        factor = add(genes, term, BRACKET, 2.0, HELD)
        add(genes, factor, TERM, 1.0, HELD)
        return add(genes, factor, TERM, -(log_uniform(rng, 1.0, 1.5) ** (sign(rng) * rng.random() ** 3)), RESCALED)
    for _ in range(layers):
        term = open_argument(
            rng, genes, add_empty_factor(rng, genes, term, space), space, chance(rng, space.odds.argument_plain)
        )
    return term


@kernel
def add_pair(rng: Generator, genes: Genome, term: int, space: Space) -> None:
    """Multiply a term by a power or a function of two inputs' sum, difference, product or ratio."""
    factor, combined = add_empty_factor(rng, genes, term, space), chance(rng, space.odds.pair_multiplied)
    inner = add(genes, factor, TERM, 1.0, HELD)
    add_input(genes, inner, below(rng, len(space.centres)), 1.0, HELD)
    if genes[factor].kind == LOG or (combined and genes[factor].kind != BRACKET):
        add_input(genes, inner, below(rng, len(space.centres)), -1.0 if genes[factor].kind == LOG else sign(rng), HELD)
    else:
        inner = add(genes, factor, TERM, -1.0 if chance(rng, space.odds.pair_subtracted) else 1.0, HELD)
        add_input(genes, inner, below(rng, len(space.centres)), 1.0, HELD)


@kernel
def _add_kink(rng: Generator, genes: Genome, term: int, space: Space) -> None:
    """Multiply a term by a ramp, a step or a V in one input, placed at one of the rows."""
    column, side = below(rng, len(space.centres)), sign(rng)
    factor = add(genes, term, (MAX, MAX, STEP, ABS)[below(rng, 4)], 1.0, HELD)
    add_input(genes, add(genes, factor, TERM, side, HELD), column, 1.0, HELD)
    add(genes, factor, TERM, -side * space.columns[FIRST_INPUT + column, below(rng, space.columns.shape[1])], FITTED)


@kernel
def add_random_factor(rng: Generator, genes: Genome, term: int, parent: Genome, space: Space) -> None:
    if chance(rng, space.odds.factor_input):
        add_random_input(rng, genes, term, space)
    elif chance(rng, space.odds.factor_kink):
        _add_kink(rng, genes, term, space)
    elif len(space.centres) > 1 and chance(rng, space.odds.factor_pair):
        add_pair(rng, genes, term, space)
    elif chance(rng, space.odds.factor_variable_power):  # a variable power: exp(v*log(u))
        term = add(genes, add(genes, term, EXP, 1.0, HELD), TERM, sign(rng) * log_uniform(rng, 0.2, 3.0), RESCALED)
        add_random_input(rng, genes, term, space)
        base = add(genes, term, LOG, 1.0, HELD)
        if chance(rng, space.odds.power_of_one_plus):
            _add_one_plus(genes, base, below(rng, len(space.centres)))
        else:
            add_monomial(rng, genes, open_argument(rng, genes, base, space, True), parent, space)
    else:
        term = open_factor(rng, genes, term, space)
        add_monomial(rng, genes, term, parent, space)
        if genes[term].state != HELD and chance(rng, space.odds.factor_relaxed):
            relax_term(rng, genes, term, space)
