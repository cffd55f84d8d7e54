"""The command's reader for Python: a whole table as a DataFrame."""

import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hgsfi_dist.data.names import listed
from hgsfi_dist.data.reading.cells import Column, Grid
from hgsfi_dist.data.reading.checks import complete_rows, refuse_bad_cells
from hgsfi_dist.data.reading.files import read_grid
from hgsfi_dist.data.reading.labels import labels_of
from hgsfi_dist.data.reading.layout import letter
from hgsfi_dist.data.reading.non_inputs import HIDDEN, is_saved_index, why_no_input
from hgsfi_dist.data.reading.settings import SPLIT_KEYS, TableSettings
from hgsfi_dist.data.reading.summaries import refuse_summaries
from hgsfi_dist.errors import InputError
from hgsfi_dist.text import counted

_FOR_FITS = ("path", "target", "inputs", "weights", "sigma", *(key.removeprefix("data.") for key in SPLIT_KEYS))
_OPTIONS = [entry.name for entry in fields(TableSettings) if entry.name not in _FOR_FITS]


def read_table(path: str | os.PathLike[str], columns: Sequence[str] | None = None, **options: Any) -> pd.DataFrame:
    """Read a text table, a workbook or Parquet as the command does, with the same checks.

    `columns` names those to read, by default all. `options` are the `data.*` keys that say how to read a file, such
    as `sheet="June"` or `last_row=40`. Numbers become floats and blanks NaN, and text stays text. A warning names
    whatever was skipped. `group="subject"` keeps that column as labels, and `units="row"` or `"header"` puts the
    table's units in the frame's `attrs["units"]`.
    """
    for unknown in sorted(options.keys() - _OPTIONS):
        raise InputError(f"read_table has no option {unknown!r}; it has columns, {', '.join(_OPTIONS)}")
    try:
        settings = TableSettings(**options)
        grid = read_grid(Path(path).expanduser(), settings, keep_cells=True)
        frame, notes = _frame(grid, [columns] if isinstance(columns, str) else columns, settings)
    except InputError as error:
        cause = re.sub(rf"\bdata\.({'|'.join(_OPTIONS)})\b", r"\1", str(error).replace("data.inputs", "columns"))
        raise InputError(f"{repr(os.fspath(path))[1:-1]}: {cause}") from None
    for note in notes:
        warnings.warn(f"{os.fspath(path)}: {note}", stacklevel=2)
    return frame


def _frame(grid: Grid, wanted: Sequence[str] | None, settings: TableSettings) -> tuple[pd.DataFrame, list[str]]:
    notes = list(grid.notes)
    group = None if settings.group is None else grid.find(settings.group, "data.group")
    if wanted is None:
        chosen = [column for column in grid.columns if not column.hidden and not _is_padding(column)]
        if hidden := [column.name for column in grid.columns if column.hidden and not _is_padding(column)]:
            notes.append(f"Left out: {listed(hidden)} ({HIDDEN}).")
        # Unlike a count of the rows, such a column may be data that has lost its name.
        for position, column in enumerate(grid.columns):
            if not column.name and column.is_numeric and (np.diff(column.values) != 1).any():
                notes.append(f"Left out: column {letter(position)} (no name, like a saved index).")
    else:
        chosen = [grid.find(name, "columns") for name in wanted]
    chosen += [group] if group and group not in chosen else []
    numeric = [column for column in chosen if column.is_numeric and column is not group]
    if numeric:
        refuse_summaries(grid, [column for column in numeric if not why_no_input(column)] or numeric, settings)
    refuse_bad_cells(grid, numeric)
    frame = pd.DataFrame(
        {at: labels_of(column) if column is group else _series(column) for at, column in enumerate(chosen)}
    )
    frame.columns = [column.name or letter(grid.columns.index(column)) for column in chosen]
    if settings.units:
        frame.attrs["units"] = {name: column.unit for name, column in zip(frame, chosen, strict=True) if column.unit}
    kept = complete_rows(grid, numeric, drop_blanks=True)
    if group:
        kept &= frame.iloc[:, chosen.index(group)].notna().to_numpy()
    if settings.drop_blanks and not kept.all():
        dropped = grid.row_numbers[~kept].tolist()
        notes.append(f"Dropped {counted(len(dropped), 'row')} with blanks: {listed(dropped)}.")
        frame = frame[kept].reset_index(drop=True)
    return frame, notes


def _is_padding(column: Column) -> bool:
    """An empty margin, or the row numbers that pandas or R saved."""
    if column.is_numeric:
        return is_saved_index(column) and not column.name.isalpha()
    return not (column.name or column.words)


def _series(column: Column) -> pd.Series:
    if column.is_numeric or not column.words:
        return pd.Series(column.values)
    return pd.concat(column.cells, ignore_index=True)
