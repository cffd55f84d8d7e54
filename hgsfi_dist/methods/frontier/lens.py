"""How a search looks at the table: from which origins, under which weights, and less which baseline."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.calls import substituted
from hgsfi_dist.expression.origins import counted_from
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.simplify import simplify
from hgsfi_dist.expression.tree import FIXED, Expr, Floats, Tree, flatten, nest


class Kind(NamedTuple):
    centred: tuple[int, ...]  # the inputs that have an origin
    weighted: bool
    residual: bool
    floating: int


class Lens(NamedTuple):
    """The arrays by row are for `Stage.sample`."""

    origins: tuple[float, ...]
    weights: Floats | None = None  # from a noise model; 0 for a wild row
    is_even: bool = True  # that model has one spread for all rows
    baseline: Floats | None = None  # the values of a block of linear effects
    floating: int = -1  # the input whose origin is only a start, and is fitted along with every genome

    @property
    def kind(self) -> Kind:
        return Kind(
            tuple(np.flatnonzero(self.origins).tolist()),
            self.weights is not None,
            self.baseline is not None,
            self.floating,
        )

    def is_same(self, other: "Lens") -> bool:
        return (
            (self.origins, self.floating) == (other.origins, other.floating)
            and self.weights is other.weights
            and self.baseline is other.baseline
        )

    def shows(self, data: Dataset) -> Dataset:
        target = data.target if self.baseline is None else data.target - self.baseline
        return replace(data, inputs=data.inputs - np.array(self.origins), target=target)

    def seen(self, tree: Tree) -> Tree:
        """A formula in the inputs themselves, as it looks here."""
        moved = [counted_from(column, -origin) for column, origin in enumerate(self.origins)]
        return simplify(flatten(substituted(nest(tree), moved))) if any(self.origins) else tree

    def in_inputs(self, tree: Tree, fitted: bool = False) -> Tree:
        """A tree as seen here, in the inputs themselves. Its floating origin is fitted, and all if asked."""
        shift = float(tree["value"][(tree["op"] == Op.CONSTANT) & (tree["slot"] == 0)][:1].sum())
        first_slot = int(tree["slot"][tree["op"] == Op.CONSTANT].max(initial=-1)) + 1
        slots = {
            column: slot if fitted or column == self.floating else FIXED
            for slot, column in enumerate(self.kind.centred, first_slot)
        }
        return self._replaced(
            tree,
            {
                column: counted_from(column, self.origins[column] - shift * (column == self.floating), slot)
                for column, slot in slots.items()
            },
        )

    def from_round_origins(self, tree: Tree, origins: Sequence[float]) -> Tree:
        """The same form, whose constants must be fitted anew where the origins differ."""
        return self._replaced(tree, {column: counted_from(column, origins[column]) for column in self.kind.centred})

    def _replaced(self, tree: Tree, inputs: dict[int, Expr]) -> Tree:
        def uncovered(expr: Expr) -> Expr:
            if expr.op == Op.ADD and (expr.operands[1].op, expr.operands[1].slot) == (Op.CONSTANT, 0):
                expr = expr.operands[0]
            if expr.op == Op.VARIABLE:
                return inputs.get(expr.slot, expr)
            return expr._replace(operands=tuple(map(uncovered, expr.operands)))

        return flatten(uncovered(nest(tree))) if inputs else tree
