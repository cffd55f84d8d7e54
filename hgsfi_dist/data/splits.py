"""Which rows test a formula. Replicates and groups stay together, and the target has no say."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Floats, Ints, Tree
from hgsfi_dist.expression.values import values_of

# Fewer held-out rows would tell nothing, and a table that small needs every row for the fit.
MIN_HELD_OUT = 5
SMALL_TABLE = 500  # rows; up to here, all are searched and the search is cross-validated
FOLDS, HELD_OUT_SHARE = 5, 0.2
_FEWEST_LEVELS = 4  # with fewer distinct inputs, no formula could tell one from the others
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def holds_out_groups(data: Dataset) -> bool:
    """Of fewer groups, a search needs all to tell which constants differ. Rows are then held out within them."""
    return data.groups is not None and len(np.unique(data.groups)) >= FOLDS


def clusters_of(data: Dataset) -> Ints:
    """Rows that must stay together share a number: a group, or else equal inputs. Numbered as they first appear."""
    by_group = holds_out_groups(data)
    _, firsts, places = np.unique(data.groups if by_group else _hashes(data), return_index=True, return_inverse=True)  # type: ignore[call-overload]
    if len(firsts) < _FEWEST_LEVELS and not by_group:
        return np.arange(len(data))
    clusters: Ints = firsts.argsort().argsort()[places]
    return clusters


def _hashes(data: Dataset) -> NDArray[np.uint64]:
    """One number for each row's inputs and group, which sorts far faster than the rows."""
    hashes = np.zeros(len(data), np.uint64) if data.groups is None else data.groups.astype(np.uint64)
    for column in data.inputs.T:
        hashes = (hashes ^ (column + 0.0).view(np.uint64)) * _MIXER
        hashes ^= hashes >> np.uint64(32)
    return hashes


def held_out_rows(data: Dataset, share: float, seed: int, ordered: bool = False) -> NDArray[np.bool_]:
    """Marks about this share of the rows: the last ones if `ordered`, and otherwise random ones."""
    if (wanted := int(len(data) * share)) < MIN_HELD_OUT:
        return np.zeros(len(data), np.bool_)
    if ordered:
        return np.arange(len(data)) >= len(data) - wanted
    clusters = clusters_of(data)
    sizes = np.bincount(clusters)
    order = np.random.default_rng(seed).permutation(len(sizes))
    order = order[sizes[order] <= max(wanted, sizes.min())]
    return np.isin(clusters, order[sizes[order].cumsum() <= max(wanted, sizes.min())])


def default_folds(rows: int) -> int:
    """0 where a table is not cross-validated unless the user asks."""
    return FOLDS if MIN_HELD_OUT <= rows <= SMALL_TABLE else 0


def folds_of(data: Dataset, folds: int, seed: int) -> Ints:
    """Each row's fold, from 0. There are fewer folds if there are fewer clusters."""
    clusters = clusters_of(data)
    return np.random.default_rng(seed).permutation(int(clusters.max()) + 1)[clusters] % folds


def predicted_by_fold(trees: Sequence[Tree], inputs: Floats, folds: Ints) -> Floats:
    """Each row by the formula that was found without its fold."""
    predicted = np.empty(len(inputs))
    for fold, tree in enumerate(trees):
        predicted[folds == fold] = values_of(tree, inputs[folds == fold])
    return predicted


def stacked(first: Dataset, second: Dataset | None) -> Dataset:
    """The rows of one, and then those of the other."""
    if second is None:
        return first
    by_row = {
        name: np.concatenate([getattr(first, name), getattr(second, name)])
        for name in ("inputs", "target", "weights", "repeats", "groups")
        if getattr(first, name) is not None
    }
    return replace(first, **by_row)  # type: ignore[arg-type]
