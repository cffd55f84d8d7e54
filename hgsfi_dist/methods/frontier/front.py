"""The best genomes of all epochs, confirmed under the user's loss on the same rows."""

import math

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.kernels.predict import predict
from hgsfi_dist.methods.frontier.archive import Archive
from hgsfi_dist.methods.frontier.arena import Arena, Language
from hgsfi_dist.methods.frontier.conversion import as_tree
from hgsfi_dist.methods.frontier.genome.genes import DRAFT_GENES, GENE, MAX_GENES, Genomes
from hgsfi_dist.methods.frontier.genome.prior import COST_PER_INPUT
from hgsfi_dist.methods.frontier.objective import Objective, description_lengths
from hgsfi_dist.methods.frontier.settings import FrontierSettings
from hgsfi_dist.methods.meter import Meter

_MOST_ROWS = 8192
_DEPTH = 3
_CLEARLY = 0.5  # nats


class Front:
    def __init__(self, data: Dataset, settings: FrontierSettings, meter: Meter, rng: np.random.Generator) -> None:
        self.language = Language.of(data, settings)
        data = data.sample(_MOST_ROWS, rng)
        self.objective = Objective(data, settings)
        self.arena = Arena(data, self.objective.weights, self.language, meter)
        self.archive = Archive(_DEPTH, self.objective.least_error)
        self.is_exact = False
        self.cost = 0.0  # of the choice, less what naming its inputs must cost
        self._meter = meter
        self._length = math.inf
        self._measures: Measures | None = None
        self._predicted = data.target

    def confirm(self, drafts: Genomes) -> bool:
        """Fit and admit an epoch's proposals. Returns whether the choice became clearly better."""
        genomes = self.arena.finished(drafts)
        if not (len(genomes) and len(self.archive.admit(self.arena.fit(genomes, self.objective.lm)))):
            return False
        traits, lengths, data = self.archive.traits, self.lengths(), self.arena.data
        best = int(lengths.argmin())
        if lengths[best] > self._length - _CLEARLY:
            return False
        self._length, tree = lengths[best], as_tree(self.archive.genomes[best])
        self.cost = traits["cost"][best] - COST_PER_INPUT * min(len(data.names), 6)
        self.is_exact = traits["error"][best] <= self.objective.exact_error
        self._meter.note_best(tree)
        self._predicted = predict(tree, data.inputs)
        self._measures = Measures(self._predicted, data.target, data.weights)
        return True

    def lengths(self) -> Floats:
        traits = self.archive.traits
        return description_lengths(self.objective.log_errors(traits["error"]), traits, len(self.arena.data))

    def residuals(self) -> Floats:
        """Of the current choice; zeros before there is one."""
        return self.arena.data.target - self._predicted

    def progress(self) -> tuple[float, ...]:
        """The columns of a generation after its count of trials."""
        if self._measures is None:
            return (math.nan,) * 3
        return self._length, self._measures.ss_residual, self._measures.r2

    def drafts(self) -> Genomes:
        drafts = np.empty((len(self.archive.genomes), DRAFT_GENES), GENE)
        drafts[:, :MAX_GENES] = self.archive.genomes
        return drafts
