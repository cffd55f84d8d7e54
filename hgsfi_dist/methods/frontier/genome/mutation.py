"""Turns parents into drafts, each by one or more random moves."""

from collections.abc import Callable, Sequence

from numpy.random import Generator

from hgsfi_dist.expression.tree import Ints
from hgsfi_dist.kernels.compiled import GENERATOR, INTS, entry, kernel
from hgsfi_dist.kernels.draws import below, chance
from hgsfi_dist.methods.frontier.genome import moves, regrouping
from hgsfi_dist.methods.frontier.genome.editing import MAX_GENES, copy
from hgsfi_dist.methods.frontier.genome.space import SPACE, Space
from hgsfi_dist.methods.frontier.odds import MoveWeights
from hgsfi_dist.structure.genes import GENOMES, Genome, Genomes, end_of

# A move edits its first genome. It may read the second, which is a copy of that one, and the third, another parent.
Move = Callable[[Generator, Genome, Genome, Genome, Space], None]
MOVES: list[Move] = [(vars(moves) | vars(regrouping))[name] for name in MoveWeights._fields]


def _dispatch(numbers: Sequence[int]) -> Callable[[int, Generator, Genome, Genome, Genome, Space], None]:
    """A kernel that makes the move of a given number. Numba cannot call into a list, so it is a tree of tests."""
    half = len(numbers) // 2
    if len(numbers) <= 2:
        last, first_move, last_move = numbers[-1], MOVES[numbers[0]], MOVES[numbers[-1]]

        def either(number: int, rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
            if number == last:
                last_move(rng, genes, before, mate, space)
            else:
                first_move(rng, genes, before, mate, space)

        return kernel(either)
    middle, lower, upper = numbers[half], _dispatch(numbers[:half]), _dispatch(numbers[half:])

    def among(number: int, rng: Generator, genes: Genome, before: Genome, mate: Genome, space: Space) -> None:
        if number < middle:
            lower(number, rng, genes, before, mate, space)
        else:
            upper(number, rng, genes, before, mate, space)

    return kernel(among)


_make_move = _dispatch(range(len(MOVES)))


@entry(GENERATOR, GENOMES, INTS, SPACE, GENOMES, GENOMES)
def mutate(rng: Generator, members: Genomes, parents: Ints, space: Space, drafts: Genomes, spare: Genomes) -> None:
    for k in range(len(parents)):
        genes, before = drafts[k], spare[0]
        copy(genes, members[parents[k]])
        while True:
            copy(before, genes)
            drawn, number = rng.random(), 0
            while number + 1 < len(space.odds.moves) and space.odds.moves[number] <= drawn:
                number += 1
            _make_move(number, rng, genes, before, members[parents[below(rng, len(parents))]], space)
            if not (chance(rng, space.odds.another_move) and 1 < end_of(genes, 0) < MAX_GENES):
                break
