"""Reading one sheet of a workbook, as its author sees it."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import BinaryIO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)
from xlrd import XLRDError

from hgsfi_dist.data.names import find_name, listed
from hgsfi_dist.data.reading.cells import Grid
from hgsfi_dist.data.reading.gathering import Gatherer, check_size
from hgsfi_dist.data.reading.hidden import Hidden, hidden_cells
from hgsfi_dist.data.reading.layout import HEAD_ROWS, Row
from hgsfi_dist.data.reading.merged_header import Merge, with_header_flattened
from hgsfi_dist.data.reading.notation import is_number
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.errors import InputError
from hgsfi_dist.text import counted


def read_workbook(file: BinaryIO, settings: TableSettings, keep_cells: bool) -> Grid:
    try:
        with CalamineWorkbook.from_filelike(file) as book:
            if settings.sheet is None:
                sheet, merges = _only_data_sheet(book)
            else:
                sheet, merges = _sheet(book, find_name(settings.sheet, book.sheet_names, "data.sheet", "sheet"))
        hidden = hidden_cells(file, sheet.name)
    except (CalamineError, XLRDError, BadZipFile, ParseError, KeyError) as error:
        raise InputError(f"the file cannot be read as a workbook; it may be damaged or encrypted ({error})") from None
    rows = _sheet_rows(sheet)
    head = with_header_flattened(list(islice(rows, HEAD_ROWS)), merges, settings.target)
    gatherer = Gatherer(head, sheet.total_height + 1, settings, keep_cells)
    notes = [] if hidden else ["Rows and columns that this kind of workbook hides are read like the others."]
    hidden = hidden or Hidden([], [])
    for column, is_hidden in zip(gatherer.columns, _marks(hidden.columns, len(gatherer.columns))[1:], strict=True):
        column.hidden = bool(is_hidden)
    if skipped := _add_body(gatherer, chain(head, rows), hidden.rows, sheet, settings):
        if settings.hidden_rows is None:
            raise InputError(
                f"{counted(len(skipped), 'row')} of the table {'is' if len(skipped) == 1 else 'are'} hidden or "
                f"filtered out (row {listed(skipped)}); set data.hidden_rows=skip or data.hidden_rows=use"
            )
        notes.append(f"Skipped {counted(len(skipped), 'hidden row')}: {listed(skipped)}.")
    return gatherer.grid(*notes)


def _add_body(
    gatherer: Gatherer, rows: Iterator[Row], hidden: Sequence[range], sheet: CalamineSheet, settings: TableSettings
) -> list[int]:
    """Gives the numbers of the hidden rows that it passed over."""
    unwanted = _marks([] if settings.hidden_rows == "use" else hidden, sheet.total_height + 1)
    skipped: list[int] = []
    for numbers, part in gatherer.parts(rows):
        skipped += numbers[unwanted[numbers]].tolist()
        if shown := [row for number, row in zip(numbers, part, strict=True) if not unwanted[number]]:
            cells = (pa.array(column, pa.string()) for column in zip(*shown, strict=True))
            gatherer.add(numbers[~unwanted[numbers]], cells)
    return skipped


def _marks(spans: Sequence[range], count: int) -> NDArray[np.bool_]:
    """By number, from 0 to `count`."""
    marks = np.zeros(count + 1, np.bool_)
    for span in spans:
        marks[span.start : span.stop] = True
    return marks


def _sheet(book: CalamineWorkbook, position: int) -> tuple[CalamineSheet, Sequence[Merge]]:
    try:
        sheet = book.get_sheet_by_index(position, load_merged_cells=True)
        return sheet, sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return book.get_sheet_by_index(position, load_merged_cells=False), []


def _only_data_sheet(book: CalamineWorkbook) -> tuple[CalamineSheet, Sequence[Merge]]:
    names, chosen = [], None
    for position, about in enumerate(book.sheets_metadata):
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet, merges = _sheet(book, position)
            rows = islice(_sheet_rows(sheet), HEAD_ROWS)
            if sum(sum(map(is_number, row)) > 1 for row in rows) > 1:
                names.append(about.name)
                chosen = sheet, merges
    if len(names) > 1:
        raise InputError(f"several sheets hold data ({listed(names)}); name one as data.sheet")
    return _sheet(book, 0) if chosen is None else chosen


def _sheet_rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.end is not None:
        width = sheet.end[1] + 1
        check_size(0, width)
        for row in sheet.iter_rows():
            # The library leaves out empty columns on the left.
            yield [""] * (width - len(row)) + [_cell_text(cell) for cell in row]


def _cell_text(cell: object) -> str:
    """A stored number is spelled with no decimal mark, 2.5 as 25e-1, which is exact in either notation."""
    if not isinstance(cell, float):
        return str(cell)
    digits, _, exponent = repr(cell).partition("e")
    whole, _, decimals = digits.removesuffix(".0").partition(".")
    return f"{whole}{decimals}e{int(exponent or 0) - len(decimals)}".removesuffix("e0")
