"""The formulas that an answer offers: the model first, and then others that the rows allow."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from hgsfi_dist.data.columns import Column
from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.expression.tree import Floats, Ints, Tree
from hgsfi_dist.fitting.model import Model

MOST_ALTERNATIVES = 5
_ALIKE = 0.25  # of the noise: formulas that are nowhere further apart say the same


class Alternative(NamedTuple):
    model: Model
    r2: float  # on the rows that its constants were fitted to
    rmse: float

    @classmethod
    def on(cls, data: Dataset, model: Model) -> Self:
        fit = Measures(model.predict(data.inputs, model.groups_of(data)), data.target, data.weights)
        return cls(model, fit.r2, fit.rmse)

    def record(self) -> dict[str, Any]:
        return {**self.model.record(), "r2": self.r2, "rmse": self.rmse}

    @classmethod
    def from_record(cls, record: Mapping[str, Any], columns: tuple[Column, ...], inputs: Floats | None) -> Self:
        r2, rmse = np.array([record.get("r2"), record.get("rmse")], float).tolist()
        return cls(Model.from_record(record, columns, inputs), r2, rmse)

    def renumbered(self, positions: Ints) -> Self:
        """With the rows that it set aside at these positions of a longer or reordered table."""
        wild_rows = tuple(sorted(positions[list(self.model.wild_rows)].tolist()))
        return self._replace(model=replace(self.model, wild_rows=wild_rows))


@np.errstate(all="ignore")
def unlike_each_other(model: Model, lengths: Sequence[tuple[float, Tree]], probes: Floats) -> list[Tree]:
    """Of these formulas with their description lengths, the likeliest that do not just repeat a likelier one."""
    shown, kept = [model.predict(probes)], []
    spreads = model.spreads(shown[0])
    for length, tree in sorted(lengths, key=lambda entry: entry[0]):
        values = replace(model, tree=tree).predict(probes)
        if length < math.inf and all((np.abs(values - other) > _ALIKE * spreads).any() for other in shown):
            shown.append(values)
            kept.append(tree)
    return kept
