"""Checked columns of numbers from a DataFrame, or from any mapping of names to sequences."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import Floats


def numbers_in(frame: Any, labels: Sequence[Any]) -> Floats:
    """Labels by rows, all finite."""
    columns = [_column(frame, label) for label in labels]
    if len({len(column) for column in columns}) > 1:
        lengths = ", ".join(f"{label!r} has {len(column)}" for label, column in zip(labels, columns, strict=True))
        raise InputError(f"the columns differ in their number of rows: {lengths}")
    table = np.array(columns)
    if not (finite := np.isfinite(table)).all():
        row, column = np.argwhere(~finite.T)[0]
        raise InputError(f"{place(frame, row, labels[column])}: the cell is blank or not a finite number")
    return table


def place(frame: Any, row: Any, label: Any) -> str:
    """A cell as the user would look it up: by the index if there is one, else by position from 0."""
    return f"row {frame.index[row] if hasattr(frame, 'index') else row}, column {label!r}"


def _column(frame: Any, label: Any) -> Floats:
    cells = frame[label]
    # A Series hands over its array far faster than it converts to one.
    cells = np.asarray(getattr(cells, "values", cells))
    if cells.ndim != 1 or cells.dtype.kind in "mMc":
        raise InputError(f"column {label!r} must be one column of real numbers, not of {cells.dtype}")
    if cells.dtype.kind in "fiub":
        return cells.astype(np.float64, copy=False)
    values = np.empty(len(cells))
    for row, cell in enumerate(cells.tolist()):
        try:
            values[row] = float(cell)
        except (TypeError, ValueError):
            raise InputError(f"{place(frame, row, label)}: {cell!r} is not a number") from None
    return values
