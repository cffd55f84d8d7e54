"""Refusing cells and rows that are not data, with the row, the column and the way out."""

from collections.abc import Sequence
from math import isclose

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.data.names import listed
from hgsfi_dist.data.reading.cells import Column, Grid
from hgsfi_dist.data.reading.notation import is_number, notation_advice
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.text import counted

_ROUNDING = 1e-3  # how far a shown total may be from the sum of the shown values


def refuse_totals(grid: Grid, target: Column, inputs: Sequence[Column], settings: TableSettings) -> None:
    rows = grid.row_numbers
    labelled = np.searchsorted(rows, sorted({row for column in grid.columns for row in column.total_labels}))
    if len(rows) < 3:
        return
    found = _labelled_total(target.values, labelled)
    if found is None and _ends_in_sum(target.values) and any(_ends_in_sum(column.values) for column in inputs):
        found = len(rows) - 1
    # Whoever names a row as the last one means it to be read.
    if found is not None and rows[found] != settings.last_row:
        at_end = len(rows) - found <= len(labelled) + 1 and found > 0
        way_out = f"set data.last_row={rows[found] - 1} to leave it out" if at_end else "remove it"
        if found == len(rows) - 1:
            way_out += f", or to {rows[found]} if it is data"
        raise InputError(f"row {rows[found]} looks like a totals row; {way_out}")


def _labelled_total(values: Floats, labelled: NDArray[np.intp]) -> int | None:
    """A row labelled Total or Mean that is one. The word alone might be a category."""
    plain = np.delete(values, labelled)
    total, start = float(np.nansum(plain)), 0
    for position in labelled.tolist():
        block = float(np.nansum(values[start:position])) if position - start > 1 else np.nan
        summaries = (total, total / max(1, len(plain)), block)
        if any(isclose(values[position], summary, rel_tol=_ROUNDING) for summary in summaries):
            return int(position)
        start = position + 1
    return len(values) - 1 if labelled.tolist() == [len(values) - 1] else None


def _ends_in_sum(values: Floats) -> bool:
    def adds_up(position: int, tolerance: float) -> bool:
        return isclose(values[position], np.nansum(values[:position]), rel_tol=tolerance)

    # In a doubling series every value is nearly the sum of those before it.
    return len(values) > 4 and values[-1] != 0 and adds_up(-1, _ROUNDING) and not adds_up(-2, 10 * _ROUNDING)


def refuse_bad_cells(grid: Grid, used: Sequence[Column]) -> None:
    found = [(column.first_bad, column.name) for column in used if column.first_bad]
    if not found:
        return
    (row, text), name = min(found)
    place = f"row {row}, column {name!r}: {text[:40]!r}"
    if is_number(text):
        raise InputError(f"{place} {notation_advice(text)}")
    position = int(np.searchsorted(grid.row_numbers, row))
    no_numbers = all(np.isnan(column.values[position]) for column in used)
    if no_numbers and position == 0 and not np.isnan(used[0].values).all():
        raise InputError(
            f"row {row} looks like a row of units or a second header ({text[:40]!r} in column {name!r}); "
            f"set data.first_row={row + 1} to skip it"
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
