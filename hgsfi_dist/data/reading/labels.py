"""A column of labels, such as subjects or batches, as the file spells them."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hgsfi_dist.data.groups import BLANK, numbered
from hgsfi_dist.data.reading.cells import Column, Grid
from hgsfi_dist.data.reading.checks import complete_rows

# Fewer than in a column of numbers: none is a treatment, and Na an element.
_BLANKS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")
_FROM_WORKBOOK = re.compile(r"-?\d+e-\d+")  # how its reader spells 2.5


def labels_of(column: Column) -> pd.Series:
    """Each row's label as text, or null for a blank. The column must have kept its cells."""
    labels, groups = numbered(pd.concat(column.cells, ignore_index=True) if column.cells else column.values)
    texts = [repr(float(label)) if _FROM_WORKBOOK.fullmatch(label) else label for label in labels]
    spelled = np.array([*(None if text in _BLANKS else text for text in texts), None], object)
    return pd.Series(spelled[np.where(groups == BLANK, len(labels), groups)])


def labelled_rows(grid: Grid, name: str, labels: pd.Series, drop_blanks: bool) -> NDArray[np.bool_]:
    """Marks the rows that have a label."""
    filled = Column(name)
    filled.add_numbers(np.where(labels.isna(), np.nan, 0.0), grid.row_numbers)
    return complete_rows(grid, [filled], drop_blanks)
