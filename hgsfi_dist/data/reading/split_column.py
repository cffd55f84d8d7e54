"""A column in which a table marks its own test rows."""

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.data.names import loosely
from hgsfi_dist.data.reading.cells import Column, Grid
from hgsfi_dist.errors import InputError

_TRAIN, _TEST = "^train(ing)?$", "^test(ing)?$"


def is_split_column(column: Column) -> bool:
    return loosely(column.name) == "split" and bool(len(column.rows_saying(_TEST)))


def marked_as_test(column: Column, grid: Grid) -> NDArray[np.bool_]:
    train, test = (np.isin(grid.row_numbers, column.rows_saying(word)) for word in (_TRAIN, _TEST))
    if not (marked := train | test).all():
        raise InputError(f"row {grid.row_numbers[marked.argmin()]}, column {column.name!r}: it must say train or test")
    return test
