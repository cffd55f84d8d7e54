"""Guided growth: screens hundreds of new terms for the price of one fit.

Adding c·g to a sum moves the model along z = g times the model's derivative by that sum. Once the other constants
have adjusted, the squared error falls by (r·z)² / |z'|², where r and z' are orthogonal to their Jacobian. The
products g that promise most are built greedily from a stock of atoms.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import types
from numpy.random import Generator

from hgsfi_dist.expression.tree import Floats, Ints
from hgsfi_dist.kernels import vector_math as vm
from hgsfi_dist.kernels.compiled import FLOAT, GENERATOR, INT, INTS, entry, kernel
from hgsfi_dist.kernels.draws import below, chance
from hgsfi_dist.kernels.lanes import Lanes
from hgsfi_dist.kernels.row_loops import copy_rows, row_loop
from hgsfi_dist.kernels.rows import LANES
from hgsfi_dist.kernels.workspace import WORKSPACES, Workspace
from hgsfi_dist.methods.frontier.genome.editing import DRAFT_GENES, MAX_GENES, add, add_copy, add_factors, clear, copy
from hgsfi_dist.methods.frontier.genome.layout import new_layout
from hgsfi_dist.methods.frontier.genome.normal_form import normalise
from hgsfi_dist.methods.frontier.genome.probing import Probe, dot, examine, line, new_probe
from hgsfi_dist.methods.frontier.genome.random_parts import (
    SUMS,
    TERMS,
    add_monomial,
    add_pair,
    add_random_factor,
    bracket_exponent,
    pick,
    relax_term,
    relax_terms,
)
from hgsfi_dist.methods.frontier.genome.space import SPACE, Space
from hgsfi_dist.methods.frontier.genome.translation import FOR_FIT, translate
from hgsfi_dist.structure.genes import (
    BRACKET,
    EXP,
    FITTED,
    GENE,
    GENOMES,
    HELD,
    RESCALED,
    TERM,
    Genome,
    Genomes,
    end_of,
    holds_sum,
    owner_of,
)

_SITES, _STEPS, _SAMPLED_ATOMS = 2, 4, 160
DRAFTS_PER_PARENT = _SITES * _STEPS * 2


class Stock(NamedTuple):
    """Atoms, each a genome of one term. The first `n_basic` are always screened; of the rest, a sample."""

    atoms: Genomes
    values: Floats
    n_basic: int


_STOCK = types.NamedTuple((GENOMES, FLOAT[:, ::1], INT), Stock)


@entry(GENERATOR, GENOMES, INTS, SPACE, _STOCK, WORKSPACES, GENOMES)
def grow(
    rng: Generator, members: Genomes, parents: Ints, space: Space, stock: Stock, work: Workspace, drafts: Genomes
) -> int:
    """Returns the number of drafts written."""
    layout, probe = new_layout(), new_probe(space.columns.shape[1])
    spare, directions = np.empty((2, DRAFT_GENES), GENE), np.empty((2, space.columns.shape[1]))
    count = 0
    for k in range(len(parents)):
        parent = spare[0]
        copy(parent, members[parents[k]])
        if chance(rng, space.odds.relaxed_before_growth):
            relax_terms(rng, parent, pick(rng, parent, TERMS) if chance(rng, space.odds.relaxed_one_term) else 0, space)
            normalise(parent)
        if not 1 < end_of(parent, 0) < MAX_GENES - 5 - space.carried:
            continue
        tree = layout.nodes[: translate(parent, space, layout, FOR_FIT)]
        n_constants = examine(parent, tree, space, layout, work[0], probe)
        rank = _orthonormalise(probe, n_constants)
        for _ in range(_SITES):
            count += _grow_at_site(rng, parent, spare[1], space, stock, probe, rank, directions, drafts[count:])
    return count


@entry(GENERATOR, GENOMES, INTS, SPACE, GENOMES)
def draw_atoms(rng: Generator, members: Genomes, parents: Ints, space: Space, drafts: Genomes) -> None:
    """Single terms to screen: random ones, and factors that have served the parents."""
    for k in range(len(parents)):
        genes, parent = drafts[k], members[parents[k]]
        clear(genes)
        term, factor = add(genes, 0, TERM, 1.0, HELD), pick(rng, parent, SUMS)
        if factor and chance(rng, space.odds.atom_from_parent):
            add_copy(genes, term, parent, factor)
        elif len(space.centres) > 1 and chance(rng, space.odds.atom_pair):
            add_pair(rng, genes, term, space)
        elif chance(rng, space.odds.atom_monomial):
            add_monomial(rng, genes, term, parent, space)
        else:
            add_random_factor(rng, genes, term, parent, space)


@kernel
def _orthonormalise(probe: Probe, count: int) -> int:
    """Gram-Schmidt on the Jacobian, then on the residuals. Returns the rank; the next lines are zero."""
    basis, vectors, rank = probe.jacobian, probe.jacobian.shape[1] // LANES, 0
    for j in range(count):
        before = dot(basis, j, basis, j)
        _project_out(basis, j, basis, rank)
        after = dot(basis, j, basis, j)
        if 1e-20 * before < after < np.inf:
            _scale(vectors, (line(basis, j),), (line(basis, rank),), (1 / math.sqrt(after),))
            rank += 1
    _project_out(probe.residuals, 0, basis, rank)
    for j in range(rank, rank + 4):
        copy_rows(vectors, (), (line(basis, j),), (0.0,))
    return rank


@kernel
def _project_out(lines: Floats, j: int, basis: Floats, rank: int) -> None:
    for i in range(rank):
        along = dot(lines, j, basis, i)
        _subtract(lines.shape[1] // LANES, (line(lines, j), line(basis, i)), (line(lines, j),), (along,))


@kernel
def _gain(probe: Probe, rank: int, directions: Floats, lines: Floats, i: int) -> float:
    """The promise of direction 0 times a line. The product is left as direction 1."""
    vectors, z, basis = lines.shape[1] // LANES, line(directions, 1), probe.jacobian
    along, whole = _multiply(vectors, (line(directions, 0), line(lines, i), line(probe.residuals, 0)), (z,), ())
    novel = whole
    for j in range(0, rank, 4):
        a, b, c, d = _overlaps(
            vectors, (z, line(basis, j), line(basis, j + 1), line(basis, j + 2), line(basis, j + 3)), (), ()
        )
        novel -= a * a + b * b + c * c + d * d
    return float(along / novel * along) if novel > 1e-13 * whole else 0.0


@kernel
def _best_atom(
    rng: Generator, probe: Probe, rank: int, directions: Floats, stock: Stock, sampled: int
) -> tuple[float, int]:
    n_basic, best = stock.n_basic, (0.0, 0)
    others = len(stock.values) - n_basic
    first = below(rng, others)
    for k in range(n_basic + min(sampled, others)):
        atom = k if k < n_basic else n_basic + (first + k) % others
        gain = _gain(probe, rank, directions, stock.values, atom)
        if gain > best[0]:
            best = gain, atom
    return best


@kernel
def _grow_at_site(
    rng: Generator,
    parent: Genome,
    product: Genome,
    space: Space,
    stock: Stock,
    probe: Probe,
    rank: int,
    directions: Floats,
    drafts: Genomes,
) -> int:
    """Build a product for one sum, on its own or on top of one of its terms, with drafts at each step."""
    host, on_host = pick(rng, parent, TERMS), chance(rng, space.odds.growth_on_a_term)
    vectors = directions.shape[1] // LANES
    copy_rows(vectors, (line(probe.responses, owner_of(parent, host)),), (line(directions, 0),), ())
    best = 0.0
    if on_host:
        _gain(probe, rank, directions, probe.values, host)
        copy_rows(vectors, (line(directions, 1),), (line(directions, 0),), ())
    clear(product)
    add(product, 0, TERM, 1.0, HELD)
    count = 0
    for step in range(_STEPS):
        sampled = (
            0 if chance(rng, space.odds.basic_atoms_only) else _SAMPLED_ATOMS if step == 0 else _SAMPLED_ATOMS // 4
        )
        gain, atom = _best_atom(rng, probe, rank, directions, stock, sampled)
        # Atoms count from 1, and the parent's own factors from -1.
        best, winner = (gain, atom + 1) if gain > best else (best, 0)
        for i in range(1, end_of(parent, 0)):
            gain = _gain(probe, rank, directions, probe.values, i) if holds_sum(parent, i) else 0.0
            if gain > best:
                best, winner = gain, -i
        if winner == 0:
            break
        if winner > 0:
            _gain(probe, rank, directions, stock.values, winner - 1)
            add_factors(product, 1, stock.atoms[winner - 1], 1)
        else:
            _gain(probe, rank, directions, probe.values, -winner)
            product[add_copy(product, 1, parent, -winner)].value = 1.0
        copy_rows(vectors, (line(directions, 1),), (line(directions, 0),), ())
        best *= 1.0001
        for variant in range(1 + on_host):
            copy(drafts[count], parent)
            _attach(rng, drafts[count], parent, host, product, space, on_host, variant == 0)
            count += 1
    return count


@kernel
def _attach(
    rng: Generator, genes: Genome, parent: Genome, host: int, product: Genome, space: Space, on_host: bool, added: bool
) -> None:
    """To first order, t + c·t·g is also t·exp(c·g) and t·(1 + c·g)**p. Each starts from c = 0."""
    if added:
        term = add(genes, owner_of(genes, host), TERM, 0.0, FITTED)
        if on_host:
            add_factors(genes, term, parent, host)
    elif chance(rng, space.odds.grown_as_factor):
        term, genes[host].state = host, RESCALED
    else:
        genes[host].state = FITTED
        if chance(rng, space.odds.grown_as_exponential):
            factor = add(genes, host, EXP, 1.0, HELD)
        else:
            factor = add(genes, host, BRACKET, bracket_exponent(rng), HELD)
            add(genes, factor, TERM, 1.0, HELD)
        term = add(genes, factor, TERM, 0.0, FITTED)
    add_factors(genes, term, product, 1)
    if chance(rng, space.odds.grown_part_relaxed):
        relax_term(rng, genes, term, space)


@row_loop()
def _scale(values: Lanes, factor: Lanes) -> list[Lanes]:
    return [values * factor]


@row_loop()
def _subtract(values: Lanes, direction: Lanes, amount: Lanes) -> list[Lanes]:
    return [vm.fma(-amount, direction, values)]


@row_loop(sums=2)
def _multiply(a: Lanes, b: Lanes, residuals: Lanes, along: Lanes, whole: Lanes) -> list[Lanes]:
    product = a * b
    return [product, vm.fma(product, residuals, along), vm.fma(product, product, whole)]


@row_loop(sums=4)
def _overlaps(z: Lanes, *rest: Lanes) -> list[Lanes]:
    return [vm.fma(z, direction, total) for direction, total in zip(rest[:4], rest[4:], strict=True)]
