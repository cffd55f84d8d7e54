"""A set of weighted rows on which genomes are fitted and compared."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import NODE, Floats, Forest, Ints
from hgsfi_dist.kernels.fits import LmSettings
from hgsfi_dist.kernels.rows import Rows
from hgsfi_dist.kernels.workspace import workspace
from hgsfi_dist.methods.frontier.genome.broods import TRAITS, Traits, finish_drafts, gather, read_forest, write_forest
from hgsfi_dist.methods.frontier.genome.editing import DRAFT_GENES, MAX_GENES
from hgsfi_dist.methods.frontier.genome.translation import NODES_PER_GENE
from hgsfi_dist.methods.frontier.language import Language
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.structure.genes import GENE, Gene, Genomes
from hgsfi_dist.structure.prior import FITTED_COST
from hgsfi_dist.structure.reading import genome_of

_NO_COUNTERS = np.zeros(0, np.uint8)


class Brood(NamedTuple):
    genomes: Genomes
    traits: Traits


def as_drafts(sums: Sequence[Sequence[Gene]]) -> Genomes:
    """From the genes of their terms. Those that are too long are left out."""
    fitting = [terms for terms in sums if len(terms) + 1 < MAX_GENES]
    drafts = np.zeros((len(fitting), DRAFT_GENES), GENE)
    for draft, terms in zip(drafts, fitting, strict=True):
        draft[: len(terms) + 3] = genome_of(terms)
    return drafts


def widened(genomes: Genomes) -> Genomes:
    """Finished genomes as drafts again."""
    drafts = np.empty((len(genomes), DRAFT_GENES), GENE)
    gather(genomes, genomes, np.arange(len(genomes)), drafts)
    return drafts


class Arena:
    def __init__(self, data: Dataset, weights: Floats, language: Language, meter: Meter) -> None:
        logs = np.log(np.abs(data.inputs))
        finite = np.isfinite(logs)
        centres = np.where(finite, logs, 0).sum(axis=0) / np.maximum(finite.sum(axis=0), 1)
        self.data, self.weights, self.language = data, weights, language
        self.features = np.hstack([data.inputs, logs - centres])
        self.rows = Rows.of(self.features, data.target, weights)
        self.space = language.space(self.rows.columns, centres)
        self._count = float(data.counts @ (weights > 0))
        self._meter = meter

    def finished(self, drafts: Genomes, tries: NDArray[np.uint8] = _NO_COUNTERS) -> Genomes:
        genomes = np.empty((len(drafts), MAX_GENES), GENE)
        return genomes[: finish_drafts(drafts, self.space, tries, workspace(), genomes)]

    def written(self, genomes: Genomes, plain: bool = False) -> tuple[Forest, NDArray[np.int64]]:
        """The trees, over `features` unless they are plain, and the gene behind each of their constants."""
        room = len(genomes) * MAX_GENES * NODES_PER_GENE
        nodes, gene_at, starts = (np.empty(room, NODE), np.empty(room, np.int64), np.empty(len(genomes) + 1, np.int64))
        write_forest(genomes, self.space, plain, nodes, gene_at, starts)
        return Forest(nodes[: starts[-1]], starts), gene_at

    def sizes(self, genomes: Genomes) -> Ints:
        return self.written(genomes, plain=True)[0].sizes

    def fit(self, genomes: Genomes, lm: LmSettings) -> Brood:
        """Fit the genomes in place. The brood is shorter if the budget runs out."""
        forest, gene_at = self.written(genomes)
        fits = self._meter.fit(forest, self.rows, lm)
        traits, fitted = np.empty(len(fits.squared), TRAITS), fits.forest
        read_forest(genomes, self.space, fitted.nodes, gene_at, fitted.starts, fits.squared, workspace(), traits)
        return Brood(genomes[: len(traits)], traits)

    def promise(self, traits: Traits) -> Floats:
        """A quick guess at description lengths, to steer by: the weights are fixed, and all constants cost alike."""
        n_fitted = traits["n_fitted"]
        constants = n_fitted * (0.5 * math.log(self._count) + 1 - FITTED_COST)
        guesses: Floats = (
            traits["cost"] + constants + np.maximum(self._count - n_fitted, 0) / 2 * np.log(traits["error"])
        )
        return guesses
