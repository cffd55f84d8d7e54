"""Refusing cells that are not numbers, with the row, the column and the way out."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.data.names import listed
from hgsfi_dist.data.reading.cells import Column, Grid
from hgsfi_dist.data.reading.notation import is_number, notation_advice
from hgsfi_dist.errors import InputError
from hgsfi_dist.text import counted


def refuse_bad_cells(grid: Grid, used: Sequence[Column]) -> None:
    found = [(column.first_bad, column.name) for column in used if column.first_bad]
    if not found:
        return
    (row, text), name = min(found)
    place = f"row {row}, column {name!r}: {text[:40]!r}"
    if is_number(text):
        raise InputError(f"{place} {notation_advice(text)}")
    position = int(np.searchsorted(grid.row_numbers, row))
    cells = np.array([column.values[position] for column in used])
    no_numbers = np.isnan(cells).all()
    # 1 is the unit of a pure number.
    like_units = no_numbers or ((np.isnan(cells) | (cells == 1)).all() and text[0].isalpha())
    if like_units and position == 0 and not np.isnan(used[0].values).all():
        raise InputError(
            f"row {row} looks like a row of units or a second header ({text[:40]!r} in column {name!r}); "
            f"set data.units=row to read its units, or data.first_row={row + 1} to skip it"
        )
    if no_numbers and position and np.isnan(used[0].values[position:]).all():
        raise InputError(f"{place} is not a number; if the table ends before it, set data.last_row={row - 1}")
    raise InputError(f"{place} is not a finite number; correct it, or choose other columns with data.inputs")


def complete_rows(grid: Grid, used: Sequence[Column], drop_blanks: bool) -> NDArray[np.bool_]:
    """Marks the rows that have a number in every used column."""
    blank = np.zeros(len(grid.row_numbers), np.bool_)
    for column in used:
        blank |= np.isnan(column.values)
    if blank.any() and not drop_blanks:
        first, count = blank.argmax(), int(blank.sum())
        names = [column.name for column in used if np.isnan(column.values[first])]
        raise InputError(
            f"row {grid.row_numbers[first]}, column {listed(names)}: the cell is blank or has no value; "
            f"fill it, or set data.drop_blanks=true to drop {counted(count, 'such row')}"
        )
    return ~blank
