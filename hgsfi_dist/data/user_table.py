"""A user's table once it is read and checked, and its split into training and held-out rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Ints


@dataclass(frozen=True, eq=False)
class UserTable:
    path: str
    data: Dataset  # every kept row, in the file's order; `data.names` are the aliases of `input_columns`
    held_out: NDArray[np.bool_]  # marks the rows that no search and no choice may see
    input_columns: tuple[str, ...]  # as the file spells them
    target_column: str
    target_name: str  # the alias of `target_column`
    weights_column: str | None
    sigma_column: str | None  # if set, `data.weights` are 1/σ² of it
    row_numbers: Ints  # of the kept rows, as an editor or a spreadsheet numbers them
    input_letters: tuple[str, ...]  # each input's column in a spreadsheet
    left_out: tuple[tuple[str, str], ...]  # each unused column, and why
    dropped_rows: Ints  # the numbers of the rows dropped for their blanks
    notes: tuple[str, ...] = ()  # sentences on the other rows that were skipped
    folds: int = 0  # of the cross-validation, if there is one
    test_path: str | None = None  # if set, the held-out rows are this file's, and come last
    split_column: str | None = None  # if set, the held-out rows are those that it marks, and come last

    @property
    def has_own_test(self) -> bool:
        return self.test_path is not None or self.split_column is not None

    def split(self) -> tuple[Dataset, Dataset | None]:
        """The training rows, and the held-out ones if there are any."""
        if not self.held_out.any():
            return self.data, None
        return self.data.take(np.flatnonzero(~self.held_out)), self.data.take(np.flatnonzero(self.held_out))
