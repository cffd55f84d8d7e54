"""A set of weighted rows on which genomes are fitted and compared."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import NODE, Floats, Forest, Ints
from hgsfi_dist.kernels.fits import LmSettings, fit_forest
from hgsfi_dist.kernels.predict import predict_forest
from hgsfi_dist.kernels.rows import Rows
from hgsfi_dist.kernels.workspace import workspace
from hgsfi_dist.methods.frontier.frame import Frame
from hgsfi_dist.methods.frontier.genome.arguments import complete_calls
from hgsfi_dist.methods.frontier.genome.broods import TRAITS, Traits, finish_drafts, gather, read_forest, write_forest
from hgsfi_dist.methods.frontier.genome.dimensions import balance, count_units
from hgsfi_dist.methods.frontier.genome.editing import DRAFT_GENES, MAX_GENES
from hgsfi_dist.methods.frontier.genome.layout import NODES_PER_GENE
from hgsfi_dist.methods.frontier.genome.translation import BRIEF, FOR_FIT
from hgsfi_dist.methods.frontier.language import Language
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.structure.genes import GENE, Gene, Genomes
from hgsfi_dist.structure.prior import FITTED_COST
from hgsfi_dist.structure.reading import genome_of

_NO_COUNTERS = np.zeros(0, np.uint8)
_STRICTNESS = 0.1  # a genome's distance from the constraints counts as an error on this share of the rows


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
    """With a frame, the data's target is only an estimate of the hole's value, and the fits are to the frame's.

    With groups, each is fitted on its own. The genomes keep the constants of group 0, and grow on its rows.
    """

    def __init__(
        self,
        data: Dataset,
        weights: Floats,
        language: Language,
        meter: Meter,
        frame: Frame | None = None,
        seed: int = 0,
    ) -> None:
        logs = np.log(np.abs(data.inputs))
        finite = np.isfinite(logs)
        centres = np.where(finite, logs, 0).sum(axis=0) / np.maximum(finite.sum(axis=0), 1)
        self.data, self.weights, self.language, self.frame = data, weights, language, frame
        features = np.hstack([data.inputs, logs - centres]) if frame is None else frame.features(frame.rows, centres)
        target, parts = data.target if frame is None else frame.target, [slice(None)]
        if data.groups is not None:
            parts = [np.flatnonzero(data.groups == group) for group in np.unique(data.groups)]  # type: ignore[misc]
        self.rows, *self._other_groups = (Rows.of(features[part], target[part], weights[part]) for part in parts)
        # What seeds are placed on.
        self.seen = data if data.groups is None else data.take(parts[0])  # type: ignore[arg-type]
        self.seen_weights = (weights if frame is None else weights * frame.slopes**2)[parts[0]]
        self.features, self.space = features[parts[0]], language.space(self.rows.columns, centres, frame)
        self._probes = frame.features(frame.probes, centres) if frame and frame.probes else None
        self._count, self._meter, self._seed = float(data.counts @ (weights > 0)), meter, seed

    @cached_property
    def _rng(self) -> np.random.Generator:
        return np.random.default_rng([self._seed, 1])

    def balance(self, drafts: Genomes, share: float) -> None:
        """This share of them is made consistent in its units by inputs, and the rest by constants."""
        if self.language.dimensions is not None:
            balance(self._rng, drafts, self.language.dimensions, share)

    def finished(self, drafts: Genomes, tries: NDArray[np.uint8] = _NO_COUNTERS, balanced: float = 0.0) -> Genomes:
        if any(len(function.parameters) > 1 for function in self.language.functions):
            complete_calls(self._rng, drafts, self.space)
        self.balance(drafts, balanced)
        genomes = np.empty((len(drafts), MAX_GENES), GENE)
        return genomes[: finish_drafts(drafts, self.space, tries, workspace(), genomes)]

    def written(self, genomes: Genomes, style: int = FOR_FIT, framed: bool = True) -> tuple[Forest, NDArray[np.int64]]:
        """The trees, over `features` unless they are plain, and the gene behind each of their constants."""
        room = len(genomes) * MAX_GENES * NODES_PER_GENE
        nodes, gene_at, starts = (np.empty(room, NODE), np.empty(room, np.int64), np.empty(len(genomes) + 1, np.int64))
        write_forest(genomes, self.space if framed else self.space._replace(carried=-1), style, nodes, gene_at, starts)
        return Forest(nodes[: starts[-1]], starts), gene_at

    def values(self, genomes: Genomes) -> Floats:
        """Of the genomes alone, on the rows that are `seen`."""
        return predict_forest(self.written(genomes, framed=False)[0], self.features)

    def sizes(self, genomes: Genomes) -> Ints:
        return self.written(genomes, BRIEF)[0].sizes

    def fit(self, genomes: Genomes, lm: LmSettings) -> Brood:
        """Fit the genomes in place. The brood is shorter if the budget runs out."""
        forest, gene_at = self.written(genomes)
        fits = self._meter.fit(forest, self.rows, lm)
        traits, fitted, errors = np.empty(len(fits.squared), TRAITS), fits.forest, fits.squared
        extra: Floats | float = 0.0
        for rows in self._other_groups:
            errors = errors + fit_forest(fitted, rows, lm).squared
        if self.frame and self.frame.checkpoints and self._probes is not None:
            values = predict_forest(fitted, self._probes)
            distances, extra = self.frame.checkpoints.distances(values), self.frame.checkpoints.surprise(values)
            errors = errors + _STRICTNESS * len(self.weights) * np.median(self.weights) * distances**2
        read_forest(genomes, self.space, fitted.nodes, gene_at, fitted.starts, errors, workspace(), traits)
        traits["cost"] += extra
        if self.language.dimensions is not None:
            count_units(genomes, self.language.dimensions, counts := np.empty(len(traits)))
            traits["error"][counts == np.inf] = np.inf
            traits["cost"] += self.language.prior.unit * np.where(counts < np.inf, counts, 0)
        return Brood(genomes[: len(traits)], traits)

    def promise(self, traits: Traits) -> Floats:
        """A quick guess at description lengths, to steer by: the weights are fixed, and all constants cost alike."""
        n_groups = 1 + len(self._other_groups)
        n_fitted = traits["n_fitted"] * n_groups
        constants = n_fitted * (0.5 * math.log(self._count / n_groups) + 1 - FITTED_COST / n_groups)
        guesses: Floats = (
            traits["cost"] + constants + np.maximum(self._count - n_fitted, 0) / 2 * np.log(traits["error"])
        )
        return guesses
