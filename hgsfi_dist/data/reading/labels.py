"""A column of labels, such as subjects or batches, as the file spells them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hgsfi_dist.data.names import find_name
from hgsfi_dist.data.reading.cells import Column, Grid
from hgsfi_dist.data.reading.checks import complete_rows


def labelled_rows(grid: Grid, name: str, drop_blanks: bool) -> tuple[str, NDArray[Any], NDArray[np.bool_]]:
    """The column's name, its cells, and marks on the rows that have a label. The grid must have kept its cells."""
    column = grid.columns[find_name(name, [column.name for column in grid.columns], "data.group")]
    cells = pd.concat(column.cells, ignore_index=True) if column.cells else pd.Series(column.values)
    filled = Column(column.name)
    filled.add_numbers(np.where(cells.isna(), np.nan, 0.0), grid.row_numbers)
    return column.name, cells.to_numpy(), complete_rows(grid, [filled], drop_blanks)
