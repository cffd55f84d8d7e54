"""Gathering the rows of a text file or a sheet into columns, within the limits on size."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from hgsfi_dist.data.names import listed
from hgsfi_dist.data.reading.cells import Column, Grid
from hgsfi_dist.data.reading.layout import HEAD_ROWS, Layout, Row, find_layout, is_blank
from hgsfi_dist.data.reading.notation import detect_notation, is_number
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.errors import InputError

MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 40_000_000
_CELLS_AT_ONCE = 50_000


def check_size(rows: int, columns: int) -> None:
    for count, limit, what in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"the table has {count:,} {what}, and the limit is {limit:,}; save a part of it")


def gather(rows: Iterator[Row], count: int, settings: TableSettings, separator: str | None = None) -> Grid:
    """`count` is how many rows there are at most; `separator` is what split them, if they were text."""
    head = list(islice(rows, HEAD_ROWS))
    layout = find_layout(head, settings)
    if not layout.width:
        raise InputError("the file is empty")
    if layout.header_row is None:
        raise InputError(
            "found no row of column names; give its number as data.header_row, "
            "or set data.header_row=0 to call the columns A, B, C, ..."
        )
    skipped = max(layout.header_row, (settings.first_row or 1) - 1)
    check_size(min(count, settings.last_row or count) - skipped, max(layout.width, len(layout.names)))
    shown = head[skipped : settings.last_row]
    numeric = ([row[position] for row in shown if position < len(row)] for position in layout.numeric)
    notation = detect_notation(numeric, settings.decimal, separator == ";")

    columns = [Column(name) for name in layout.names]
    numbers = [np.empty(0, np.int64)]
    body = islice(enumerate(chain(head, rows), 1), skipped, settings.last_row)
    filled = ((number, row) for number, row in body if not is_blank(row))
    while part := list(islice(filled, max(500, _CELLS_AT_ONCE // len(columns)))):
        numbers.append(np.array([number for number, _ in part]))
        even = (row if len(row) == len(columns) else _evened(number, row, layout, separator) for number, row in part)
        for column, cells in zip(columns, zip(*even, strict=True), strict=True):
            column.add_text(pa.array(cells, pa.string()), numbers[-1], notation)
    return Grid(columns, np.concatenate(numbers))


def _evened(number: int, row: Row, layout: Layout, separator: str | None) -> Row:
    """A row padded or cut to the header's width, where that cannot put a number under the wrong name."""
    width = len(layout.names)
    numbers_end = width if separator == " " else min(width, max(layout.numeric, default=-1) + 1)
    if len(row) < numbers_end:
        advice = f"column {layout.names[len(row)]!r} or one before it is missing"
        if separator == " ":
            advice += ", or a name with a space lacks its quotes"
        if not any(map(is_number, row)):
            advice = f"if the table ends before it, set data.last_row={number - 1}"
    elif not is_blank(row[width:]) or (len(row) > layout.width and any(map(is_number, row[numbers_end:]))):
        advice = "a name is missing, a cell holds an unquoted separator, or data.separator needs setting"
    else:
        return (row + [""] * width)[:width]
    raise InputError(
        f"row {number} has {len(row)} cells ({listed([cell[:20] for cell in row])}) "
        f"but the header in row {layout.header_row} has {width}; {advice}"
    )
