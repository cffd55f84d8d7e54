"""Keeps the genomes that few others beat on both cost and error."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.expression.tree import Ints
from hgsfi_dist.methods.frontier.arena import Arena, Brood
from hgsfi_dist.methods.frontier.genome.broods import SAME_ERROR, TRAITS, gather, rank_by_dominance
from hgsfi_dist.methods.frontier.genome.editing import MAX_GENES
from hgsfi_dist.structure.genes import GENE, Genomes
from hgsfi_dist.structure.prior import FITTED_COST, cost_if_exact


class Archive:
    def __init__(self, arena: Arena, depth: int, least_error: float) -> None:
        """A member is dropped once `depth` others beat it. Errors under `least_error` all count as exact."""
        self._arena, self._depth, self._least_error = arena, depth, least_error
        self.genomes = np.empty((0, MAX_GENES), GENE)
        self.traits = np.empty(0, TRAITS)
        self.ranks = np.empty(0, np.int64)  # 0 on the front

    def admit(self, brood: Brood, vetoes: Callable[[Genomes], NDArray[np.bool_]] | None = None) -> Ints:
        """Returns the places of the newcomers, which come last. `vetoes` marks those to refuse, if inexact."""
        old = len(self.traits)
        traits = np.frombuffer(bytearray().join([self.traits.tobytes(), brood.traits.tobytes()]), TRAITS)
        errors = traits["error"] = np.maximum(traits["error"], self._least_error)
        exact = old + np.flatnonzero(errors[old:] == self._least_error)
        if len(exact):
            sizes = self._arena.sizes(brood.genomes.take(exact - old, axis=0))
            traits["cost"][exact] = (
                cost_if_exact(sizes, traits["cost"][exact]) + FITTED_COST * traits["n_fitted"][exact]
            )
        errors[old:] *= 1 + SAME_ERROR  # a tie goes to the member
        ranks = np.empty(len(traits), np.int64)
        cheapest_first = np.lexsort((errors, traits["cost"].round(6)))
        rank_by_dominance(traits, cheapest_first, self._depth, ranks)
        hopeful = np.flatnonzero(ranks[old:] < self._depth) if vetoes else ranks[:0]
        if vetoes and len(hopeful) and (vetoed := vetoes(brood.genomes.take(hopeful, axis=0))).any():
            errors[np.setdiff1d(old + hopeful[vetoed], exact)] = np.inf
            errors[old + np.flatnonzero(ranks[old:] == self._depth)] = np.inf
            rank_by_dominance(traits, cheapest_first, self._depth, ranks)

        kept = np.flatnonzero(ranks < self._depth)
        staying = int(kept.searchsorted(old))
        if staying < len(kept):
            genomes = np.empty((len(kept), MAX_GENES), GENE)
            gather(self.genomes, brood.genomes, kept, genomes)
            self.genomes, self.traits, self.ranks = genomes, traits.take(kept), ranks[kept]
        return np.arange(staying, len(kept))

    def keep(self, marks: NDArray[np.bool_]) -> None:
        self.genomes, self.traits, self.ranks = self.genomes[marks], self.traits[marks], self.ranks[marks]
