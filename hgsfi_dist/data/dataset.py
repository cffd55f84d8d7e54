"""The rows that a method sees."""

from dataclasses import dataclass, replace

import numpy as np

from hgsfi_dist.expression.tree import Floats, Ints


@dataclass(frozen=True, eq=False)
class Dataset:
    names: tuple[str, ...]  # one per input, each able to stand in a formula
    inputs: Floats  # rows by inputs, all finite
    target: Floats
    weights: Floats | None = None  # positive; a row of weight 2 counts as two rows

    def __len__(self) -> int:
        return len(self.target)

    def take(self, rows: Ints) -> "Dataset":
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, inputs=self.inputs[rows], target=self.target[rows], weights=weights)

    def sample(self, count: int, random: np.random.Generator) -> "Dataset":
        """About `count` rows, with each input's extremes, where a formula is likeliest to leave its domain."""
        if len(self) <= count:
            return self
        extremes = [self.inputs.argmin(axis=0), self.inputs.argmax(axis=0)]
        return self.take(np.union1d(random.choice(len(self), count, replace=False), extremes))
