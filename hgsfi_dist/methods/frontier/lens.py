"""How a search looks at the table: from which origins, under which weights, and less which baseline."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import FIXED, Expr, Floats, Tree, rewritten
from hgsfi_dist.fitting.origins import counted_from


class Kind(NamedTuple):
    centred: tuple[int, ...]  # the inputs that have an origin
    weighted: bool
    residual: bool


class Lens(NamedTuple):
    """The arrays by row are for `Evidence.sample`."""

    origins: tuple[float, ...]
    weights: Floats | None = None  # from a noise model; 0 for a wild row
    is_even: bool = True  # that model has one spread for all rows
    baseline: Floats | None = None  # the values of a block of linear effects

    @property
    def kind(self) -> Kind:
        return Kind(tuple(np.flatnonzero(self.origins).tolist()), self.weights is not None, self.baseline is not None)

    def is_same(self, other: "Lens") -> bool:
        return self.origins == other.origins and self.weights is other.weights and self.baseline is other.baseline

    def shows(self, data: Dataset) -> Dataset:
        target = data.target if self.baseline is None else data.target - self.baseline
        return replace(data, inputs=data.inputs - np.array(self.origins), target=target)

    def in_inputs(self, tree: Tree, origins: tuple[float, ...], fitted: bool = False) -> Tree:
        """A tree as seen here, in the inputs themselves. Each centred one is counted from its entry in `origins`."""
        centred = self.kind.centred

        def uncovered(expr: Expr) -> Expr:
            if expr.op != Op.VARIABLE or expr.slot not in centred:
                return expr
            return counted_from(expr.slot, origins[expr.slot], centred.index(expr.slot) if fitted else FIXED)

        return rewritten(tree, uncovered) if centred else tree
