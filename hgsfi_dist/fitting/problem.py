"""A given formula on its rows: which constants differ by group, and what values they may take."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Floats, Ints, Tree
from hgsfi_dist.fitting.bounds import Bounds, Marks
from hgsfi_dist.fitting.descent import Form
from hgsfi_dist.fitting.group_constants import fed
from hgsfi_dist.kernels.predict import predict


@dataclass(frozen=True, eq=False)
class Problem:
    """Constants come as a matrix of groups by slots. The column of a shared constant repeats one value."""

    form: Form
    data: Dataset
    bounds: Bounds
    varying: Marks  # by slot

    @cached_property
    def groups(self) -> Ints:
        return np.zeros(len(self.data), np.int64) if self.data.groups is None else self.data.groups

    @cached_property
    def n_groups(self) -> int:
        return 1 if self.data.groups is None else int(self.data.groups.max()) + 1

    @cached_property
    def is_plain(self) -> bool:
        return self.bounds.is_open and not np.count_nonzero(self.varying)

    def reweighted(self, target: Floats, weights: Floats) -> "Problem":
        return replace(self, data=replace(self.data, target=target, weights=weights))

    def spread(self, constants: Floats, inputs: Floats, groups: Ints) -> tuple[Tree, Floats]:
        """One tree and its inputs for the rows of all groups, so that one pass gives values or derivatives.

        A constant that varies becomes a further input plus a constant of zero, which takes the derivative.
        """
        if not self.varying.any():
            return self.form.at(constants[0]), inputs
        tree = self._by_row.at(np.where(self.varying, 0.0, constants[0]))
        return tree, np.hstack([inputs, constants[:, self.varying][groups]])

    def predicted(self, constants: Floats) -> Floats:
        return predict(*self.spread(constants, self.data.inputs, self.groups))

    def squared(self, constants: Floats) -> float:
        return float(self.data.precisions @ (self.data.target - self.predicted(constants)) ** 2)

    @cached_property
    def _by_row(self) -> Form:
        return Form(fed(self.form.tree, np.flatnonzero(self.varying), len(self.data.names), for_derivatives=True))


def rows_by_group(groups: Ints, n_groups: int) -> list[Ints]:
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups, minlength=n_groups))[:-1])
