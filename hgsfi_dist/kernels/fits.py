"""Fits and scores many trees in one call."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numba
import numpy as np

from hgsfi_dist.expression.tree import NODE, Floats, Forest, Ints, Tree, joined
from hgsfi_dist.kernels import predict
from hgsfi_dist.kernels.compiled import FLOAT, INT, INTS, array_of, entry
from hgsfi_dist.kernels.levenberg_marquardt import LmSettings, Stop, fit_tree
from hgsfi_dist.kernels.rows import FIRST_INPUT, Rows
from hgsfi_dist.kernels.workspace import WORKSPACES, Workspace, check_fits_workspace, workspace

__all__ = ["Fits", "LmSettings", "Stop", "fit_forest", "prepare"]


class Fits(NamedTuple):
    """One entry for each tree. The sums are weighted, and infinite where the tree is not finite on every row."""

    forest: Forest
    squared: Floats
    absolute: Floats
    iterations: Ints
    stop: Ints

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        forests, *arrays = zip(*parts, strict=True)
        return cls(Forest.join(forests), *map(np.concatenate, arrays))


def fit_forest(forest: Forest, rows: Rows, settings: LmSettings) -> Fits:
    """A tree's result depends on nothing but that tree, so a forest may be split in any way."""
    nodes = joined([forest.nodes])
    sums, counts = np.empty((2, forest.n_trees)), np.empty((2, forest.n_trees), np.int64)
    _fit_forest(nodes, forest.starts, rows.columns, settings, workspace(), sums, counts)
    return Fits(Forest(nodes, forest.starts), sums[0], sums[1], counts[0], counts[1])


def prepare() -> None:
    """Compile or load the fitting and prediction kernels now."""
    _fit_forest.load()
    predict.prepare()


@entry(
    array_of(NODE, writable=True),
    INTS,
    array_of(FLOAT, 2),
    numba.typeof(LmSettings()),
    WORKSPACES,
    array_of(FLOAT, 2, writable=True),
    array_of(INT, 2, writable=True),
)
def _fit_forest(
    nodes: Tree, starts: Ints, columns: Floats, settings: LmSettings, work: Workspace, sums: Floats, counts: Ints
) -> None:
    for t in range(len(starts) - 1):
        tree = nodes[starts[t] : starts[t + 1]]
        check_fits_workspace(tree, len(columns) - FIRST_INPUT)
        errors, counts[0, t], counts[1, t] = fit_tree(tree, columns, settings, work[0])
        sums[0, t], sums[1, t] = errors.squared, errors.absolute
