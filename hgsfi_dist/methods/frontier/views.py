"""Transforms of the target. Many laws are a plain sum once their reciprocal, square or logarithm is taken."""

from dataclasses import replace

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.methods.frontier.arena import widened
from hgsfi_dist.methods.frontier.genome.editing import MAX_GENES
from hgsfi_dist.methods.frontier.language import Language
from hgsfi_dist.structure.genes import BRACKET, EXP, HELD, TERM, Genomes, gene

# By power: the primitives that can undo it.
_UNDONE_BY = {-1.0: (Op.DIV, Op.POW), 0.0: (Op.EXP,), 2.0: (Op.SQRT, Op.POW), -2.0: (Op.SQRT, Op.POW)}


class View:
    """A power of the target, where 0 stands for its logarithm. One that does not apply becomes the power 1."""

    def __init__(self, power: float, target: Floats, language: Language) -> None:
        self._sign = 1.0 if np.median(target) >= 0 else -1.0
        # Noise may push a few small targets across zero.
        usable = target != 0 if power == -1 else self._sign * target > 0
        if usable.mean() < 0.75 or not any(op in language.ops for op in _UNDONE_BY.get(power, ())):
            power, self._sign, usable = 1.0, 1.0, np.ones(len(target), bool)
        self._power, self.usable_rows = power, np.flatnonzero(usable)

    @property
    def is_plain(self) -> bool:
        return self._power == 1

    def of(self, data: Dataset, weights: Floats) -> tuple[Dataset, Floats]:
        """The transformed rows, and weights under which a small error counts as it did before."""
        if self.is_plain:
            return data, weights
        sizes = self._sign * data.target
        if self._power == 0:
            return replace(data, target=np.log(sizes)), weights * sizes**2
        return replace(data, target=sizes**self._power), weights * sizes**2 / sizes ** (2 * self._power)

    def language(self, language: Language) -> Language:
        dimensions = language.dimensions
        return language._replace(dimensions=dimensions and dimensions._replace(target=dimensions.target * self._power))

    def undone(self, genomes: Genomes) -> Genomes:
        """Drafts for the target itself."""
        drafts = widened(genomes)
        if self.is_plain:
            return drafts
        body = drafts[:, 3 : MAX_GENES + 2]
        body[:] = genomes[:, 1:]
        body["level"] += 2 * (body["level"] > 0)
        inverse = gene(2, BRACKET, 1 / self._power, HELD) if self._power else gene(2, EXP, 1.0, HELD)
        drafts[:, 1:3] = [gene(1, TERM, self._sign, HELD), inverse]
        return drafts
