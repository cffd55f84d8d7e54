"""Gives each call of a user's function all its arguments, in their order."""

from numpy.random import Generator

from hgsfi_dist.kernels.compiled import GENERATOR, entry, kernel
from hgsfi_dist.kernels.draws import below, chance, log_uniform
from hgsfi_dist.methods.frontier.genome.editing import MAX_GENES, add, add_input
from hgsfi_dist.methods.frontier.genome.expansion import arity_of
from hgsfi_dist.methods.frontier.genome.normal_form import move_back
from hgsfi_dist.methods.frontier.genome.space import SPACE, Space
from hgsfi_dist.structure.genes import CALL, FITTED, GENOMES, HELD, TERM, Genome, Genomes, end_of, owner_of

_BARE, _ELSEWHERE = 0.6, 0.25


@entry(GENERATOR, GENOMES, SPACE)
def complete_calls(rng: Generator, drafts: Genomes, space: Space) -> None:
    for k in range(len(drafts)):
        genes = drafts[k]
        for i in range(end_of(genes, 0) - 1, 0, -1):
            if genes[i].kind == TERM and genes[owner_of(genes, i)].kind < CALL:
                genes[i].column = 0
            elif genes[i].kind >= CALL and end_of(genes, 0) < MAX_GENES:
                _complete(rng, genes, i, arity_of(space.bodies, 1 + genes[i].kind - CALL), space)


@kernel
def _complete(rng: Generator, genes: Genome, call: int, arity: int, space: Space) -> None:
    """A move puts a new term last, and in the first argument. Now and then it goes to another."""
    given, level = 0, genes[call].level + 1
    for i in range(call + 1, end_of(genes, call)):
        if genes[i].level == level:
            is_new = genes[i].column == 0 and given != 1 and end_of(genes, i) == end_of(genes, call)
            if genes[i].column >= arity or (is_new and chance(rng, _ELSEWHERE)):
                genes[i].column = below(rng, arity)
            given |= 1 << genes[i].column
    for argument in range(arity):
        if not given >> argument & 1:
            is_bare = chance(rng, _BARE)
            term = add(genes, call, TERM, log_uniform(rng, 0.5, 3.0) if is_bare else 1.0, FITTED if is_bare else HELD)
            genes[term].column = argument
            if not is_bare:
                add_input(genes, term, below(rng, len(space.centres)), 1.0, HELD)
    for i in range(call + 1, end_of(genes, call)):
        for j in range(call + 1, i if genes[i].level == level else 0):
            if genes[j].level == level and genes[j].column > genes[i].column:
                move_back(genes, i, end_of(genes, i), j)
                break
