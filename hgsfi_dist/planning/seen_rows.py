"""A search that goes on from another must not be tested on rows that shaped the other's formulas."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.problems import TableProblem
from hgsfi_dist.data.splits import FOLDS, MIN_HELD_OUT, clusters_of
from hgsfi_dist.data.user_table import UserTable
from hgsfi_dist.errors import InputError
from hgsfi_dist.text import counted


def tested_on_unseen_rows(table: UserTable, earlier: TableProblem, same_split: bool) -> UserTable:
    """With `same_split`, the rows that were held out stay so, beside the usual share of the new ones."""
    names = [name for name in table.data.names if name in earlier.names]
    rows, trained = _marks(table.data, names), _marks(earlier.train, names)
    if not table.held_out.any() or np.array_equal(rows[~table.held_out], trained):
        return table
    seen = np.isin(rows, trained)
    if table.has_own_test:
        # A test row that has a twin among the training rows is the user's own doing.
        if count := int(np.sum(seen & table.held_out & ~np.isin(rows, rows[~table.held_out]))):
            raise InputError(
                f"the earlier search trained on {counted(count, 'test row')}; test on others, or start afresh"
            )
        return table
    held_out, clusters = table.held_out, clusters_of(table.data)
    if same_split and earlier.held_out is not None:
        held_out = held_out | np.isin(clusters, clusters[np.isin(rows, _marks(earlier.held_out, names))])
    held_out = held_out & ~np.isin(clusters, clusters[seen])
    if not MIN_HELD_OUT <= np.count_nonzero(held_out) <= len(held_out) / 2:
        note = "The rows that the earlier search never saw make no test set, so the search is cross-validated afresh."
        return replace(table, held_out=np.zeros_like(held_out), folds=FOLDS, notes=(*table.notes, note))
    note = f"Only rows that the earlier search never saw are held out: {np.count_nonzero(held_out):,}."
    return replace(table, held_out=held_out, notes=(*table.notes, note))


def _marks(data: Dataset, names: list[str]) -> NDArray[np.uint64]:
    """One number for each row's values, since a new file may hold the rows in any order."""
    values = np.column_stack([data.inputs[:, [data.names.index(name) for name in names]], data.target]) + 0.0
    return np.asarray(pd.util.hash_pandas_object(pd.DataFrame(values), index=False))
