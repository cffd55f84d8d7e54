"""Gathering the rows of a text file or a sheet into columns, within the limits on size."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import TypeVar

import numpy as np
import pyarrow as pa

from hgsfi_dist.data.names import listed
from hgsfi_dist.data.reading.cells import Column, Grid
from hgsfi_dist.data.reading.comments import comment_marks, is_comment
from hgsfi_dist.data.reading.layout import Layout, Row, find_layout, is_blank
from hgsfi_dist.data.reading.notation import detect_notation, is_number
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.data.unit_text import unit_in
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import Ints
from hgsfi_dist.text import counted

MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 40_000_000
_CELLS_AT_ONCE = 100_000

R = TypeVar("R", Row, Row | str)


def check_size(rows: int, columns: int) -> None:
    for count, limit, what in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"the table has {count:,} {what}, and the limit is {limit:,}; save a part of it")


class Gatherer:
    """Finds the table in a file's first rows, picks the rows of its body, and collects their cells."""

    def __init__(
        self, head: Sequence[Row], count: int, settings: TableSettings, keep_cells: bool, separator: str | None = None
    ) -> None:
        """`count` is how many rows there are at most; `separator` is what split them, if they were text."""
        layout = find_layout(head, settings)
        if not layout.width:
            raise InputError("the file is empty")
        if layout.header_row is None:
            raise InputError(
                "found no row of column names; give its number as data.header_row, "
                "or set data.header_row=0 to call the columns A, B, C, ..."
            )
        self._layout, self._separator = layout, separator
        above_body, units = layout.header_row, list[str | None]()
        if settings.units == "row":
            above_body, units = _units_row(head, layout, separator)
        self._body = max(above_body, (settings.first_row or 1) - 1), settings.last_row
        check_size(min(count, settings.last_row or count) - self._body[0], max(layout.width, len(layout.names)))
        shown = head[slice(*self._body)]
        self.comment_marks = comment_marks(shown, layout, settings)
        shown = [row for row in shown if not is_comment(row, self.comment_marks)]
        numeric = ([row[position] for row in shown if position < len(row)] for position in layout.numeric)
        self._notation = detect_notation(numeric, settings.decimal, separator == ";")
        self.columns = [Column(name, keep_cells, unit=unit) for name, unit in zip_longest(layout.names, units)]
        self._numbers = [np.empty(0, np.int64)]
        self._comments: list[int] = []

    def parts(self, rows: Iterable[R]) -> Iterator[tuple[Ints, list[R | Row]]]:
        """The body's rows with their numbers, some at a time and as wide as the header. `rows` are all the file's."""
        body = self._filled(islice(enumerate(rows, 1), *self._body))
        while part := list(islice(body, max(500, _CELLS_AT_ONCE // len(self.columns)))):
            yield np.array([number for number, _ in part]), [row for _, row in part]

    def _filled(self, numbered: Iterable[tuple[int, R]]) -> Iterator[tuple[int, R | Row]]:
        for number, row in numbered:
            if isinstance(row, str):  # a line that is known to be a regular row
                yield number, row
            elif is_comment(row, self.comment_marks):
                self._comments.append(number)
            elif not is_blank(row):
                even = len(row) == len(self.columns)
                yield number, row if even else _evened(number, row, self._layout, self._separator)

    def add(self, numbers: Ints, cells_by_column: Iterable[pa.Array]) -> None:
        self._numbers.append(numbers)
        for column, cells in zip(self.columns, cells_by_column, strict=True):
            column.add_text(cells, numbers, self._notation)

    def grid(self, *notes: str) -> Grid:
        if comments := self._comments:
            notes += (f"Skipped {counted(len(comments), 'comment row')}: {listed(comments)}.",)
        return Grid(self.columns, np.concatenate(self._numbers), notes)


def _units_row(head: Sequence[Row], layout: Layout, separator: str | None) -> tuple[int, list[str | None]]:
    """The number of the row under the header, and each column's unit in it."""
    below = islice(enumerate(head, 1), layout.header_row, None)
    number, row = next(((number, row) for number, row in below if not is_blank(row)), (0, []))
    row = row[1:] if row[:1] == ["#"] and len(row) > len(layout.names) else row
    if not row or any(is_number(cell) and cell.strip() != "1" for cell in row):
        raise InputError("data.units=row needs a row of units under the header, and the table goes on with numbers")
    return number, list(map(unit_in, _evened(number, row, layout, separator)))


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
