"""A set of weighted rows on which genomes are fitted and compared."""

from collections.abc import Collection
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.primitives import PRIMITIVES, Op, ops_named
from hgsfi_dist.expression.tree import NODE, Floats, Forest
from hgsfi_dist.kernels.fits import LmSettings
from hgsfi_dist.kernels.rows import Rows
from hgsfi_dist.kernels.workspace import workspace
from hgsfi_dist.methods.frontier.genome.broods import TRAITS, Traits, finish_drafts, read_forest, write_forest
from hgsfi_dist.methods.frontier.genome.genes import BRACKET, GENE, INPUT, MAX_GENES, TERM, Genomes, Space
from hgsfi_dist.methods.frontier.genome.translation import NODES_PER_GENE
from hgsfi_dist.methods.frontier.settings import FrontierSettings
from hgsfi_dist.methods.meter import Meter

# How often each is drawn as a new factor. Any other function that the user names is drawn twice.
_DRAWS = {Op.EXP: 12, Op.LOG: 6, Op.SIN: 4, Op.COS: 4, Op.TAN: 1, Op.TANH: 3, Op.ARCSIN: 1, Op.ARCTAN: 1}
_BRACKET_DRAWS = 24
_WRITTEN_AS_POWERS = (Op.NEG, Op.SQUARE, Op.SQRT)
_SCAFFOLDING = 1.4  # a genome may outgrow the size limit by this much, on the way to a smaller one
_NO_COUNTERS = np.zeros(0, np.uint8)


class Language(NamedTuple):
    """What formulas for one table may be made of."""

    ops: Collection[Op]
    lowest: Floats  # of each input, over all rows
    max_size: int
    max_nesting: int

    @classmethod
    def of(cls, data: Dataset, settings: FrontierSettings) -> Self:
        ops = frozenset(ops_named(settings.primitives))
        return cls(ops, data.inputs.min(axis=0), settings.max_size, settings.max_nesting)

    def space(self, columns: Floats, centres: Floats) -> Space:
        functions = [op for op in sorted(self.ops) if PRIMITIVES[op].arity == 1 and op not in _WRITTEN_AS_POWERS]
        draws = [_BRACKET_DRAWS, *(_DRAWS.get(op, 2) for op in functions)]
        powers = Op.POW in self.ops
        return Space(
            columns,
            centres,
            ((self.lowest >= 0) & powers).astype(np.int64),
            np.repeat(np.array([BRACKET, *functions], np.int64), draws),
            sum(1 << kind for kind in (TERM, BRACKET, INPUT, *functions)),
            Op.ADD in self.ops or Op.SUB in self.ops,
            Op.DIV in self.ops,
            Op.SQRT in self.ops,
            powers,
            int(_SCAFFOLDING * self.max_size) + 2,
            self.max_nesting,
        )


class Brood(NamedTuple):
    genomes: Genomes
    traits: Traits


class Arena:
    def __init__(self, data: Dataset, weights: Floats, language: Language, meter: Meter) -> None:
        logs = np.log(np.abs(data.inputs))
        finite = np.isfinite(logs)
        centres = np.where(finite, logs, 0).sum(axis=0) / np.maximum(finite.sum(axis=0), 1)
        self.data, self.weights = data, weights
        self.features = np.hstack([data.inputs, logs - centres])
        self.rows = Rows.of(self.features, data.target, weights)
        self.space = language.space(self.rows.columns, centres)
        self._meter = meter

    def finished(self, drafts: Genomes, tries: NDArray[np.uint8] = _NO_COUNTERS) -> Genomes:
        genomes = np.empty((len(drafts), MAX_GENES), GENE)
        return genomes[: finish_drafts(drafts, self.space, tries, workspace(), genomes)]

    def written(self, genomes: Genomes) -> tuple[Forest, NDArray[np.int64]]:
        """The trees, over `features`, and the gene behind each of their constants."""
        room = len(genomes) * MAX_GENES * NODES_PER_GENE
        nodes, gene_at, starts = (np.empty(room, NODE), np.empty(room, np.int64), np.empty(len(genomes) + 1, np.int64))
        write_forest(genomes, self.space, nodes, gene_at, starts)
        return Forest(nodes[: starts[-1]], starts), gene_at

    def fit(self, genomes: Genomes, lm: LmSettings) -> Brood:
        """Fit the genomes in place. The brood is shorter if the budget runs out."""
        forest, gene_at = self.written(genomes)
        fits = self._meter.fit(forest, self.rows, lm)
        errors = fits.absolute if lm.absolute_loss else fits.squared
        traits = np.empty(len(errors), TRAITS)
        read_forest(genomes, self.space, fits.forest.nodes, gene_at, fits.forest.starts, errors, workspace(), traits)
        return Brood(genomes[: len(traits)], traits)
