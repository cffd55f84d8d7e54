"""Opening a text file, a workbook or a Parquet file as a grid of columns."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from hgsfi_dist.data.names import find_name, listed
from hgsfi_dist.data.reading.cells import Column, Grid, as_floats
from hgsfi_dist.data.reading.gathering import check_size, gather
from hgsfi_dist.data.reading.layout import HEAD_ROWS, Row, find_layout
from hgsfi_dist.data.reading.notation import detect_notation, is_number
from hgsfi_dist.data.reading.settings import SEPARATORS, TableSettings
from hgsfi_dist.errors import InputError

MAX_TEXT_MB = 1000
MAX_WORKBOOK_MB = 100

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# The likeliest first. Left to choose among all code pages, the detector takes a lone ° for Chinese.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "utf_16_le", "utf_16_be"]
_START = 1 << 16  # bytes that show the encoding


def read_grid(path: Path, settings: TableSettings) -> Grid:
    suffix = path.suffix.lower()
    if settings.sheet is not None and suffix not in _WORKBOOKS:
        raise InputError("data.sheet is set, but the file is not a workbook")
    if not path.is_file():
        raise InputError("this is not a file" if path.exists() else "there is no such file")
    try:
        if suffix in _WORKBOOKS:
            return _read_workbook(path, settings)
        return _read_parquet(path, settings) if suffix in (".parquet", ".pq") else _read_text(path, settings)
    except (OSError, UnicodeError, CalamineError, pa.ArrowException) as error:
        raise InputError(f"the file cannot be read: {' '.join(str(error).split())}") from None


def _check_file_size(path: Path, limit: int) -> None:
    if (size := path.stat().st_size / 1e6) > limit:
        raise InputError(f"the file has {size:,.0f} MB, and the limit for its kind is {limit} MB; use Parquet")


def _read_text(path: Path, settings: TableSettings) -> Grid:
    _check_file_size(path, MAX_TEXT_MB)
    encoding = settings.encoding or _encoding(path, settings.target or "")
    try:
        # A replaced byte can spoil a word, but never pass for a number.
        text = path.open(encoding="utf-8-sig" if encoding == "utf_8" else encoding, errors="replace")
    except LookupError:
        raise InputError(f"data.encoding: there is no text encoding {encoding!r}") from None
    with text:
        count = sum(1 for _ in text)
        text.seek(0)
        separator = _separator(text.readlines(4 * _START)[:HEAD_ROWS], settings)
        text.seek(0)
        return gather(_split(text, separator, strict=True), count, settings, separator)


def _encoding(path: Path, target: str) -> str:
    with path.open("rb") as raw:
        start = b"".join(raw.readlines(_START))
    # An even length ends on a whole character in UTF-16 too. The usual threshold refuses rare Chinese words.
    matches = from_bytes(start[: len(start) & ~1], cp_isolation=_ENCODINGS, threshold=0.9)
    encoding = min((match.encoding for match in matches), key=_ENCODINGS.index, default=None)
    if encoding is None or target.encode(encoding, "ignore").decode(encoding) != target:
        raise InputError("this is not text in UTF-8, UTF-16 or Windows-1252; if it is text, set data.encoding")
    return encoding


def _separator(lines: list[str], settings: TableSettings) -> str:
    if settings.separator:
        return SEPARATORS[settings.separator]
    # Nothing is gained by splitting a line far wider than a table may be.
    lines = [line[: csv.field_size_limit() // 2] for line in lines]
    present = [mark for mark in SEPARATORS.values() if mark == " " or any(mark in line for line in lines)]

    def plausibility(separator: str) -> tuple[bool, bool, int]:
        rows = [next(_split([line], separator, strict=False)) for line in lines]
        return find_layout(rows, settings).plausibility

    return max(present, key=plausibility)


def _split(lines: Iterable[str], separator: str, strict: bool) -> Iterator[Row]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        yield from reader
    except csv.Error as error:
        raise InputError(f"a quotation mark is unmatched in or before line {reader.line_num} ({error})") from None


def _read_workbook(path: Path, settings: TableSettings) -> Grid:
    _check_file_size(path, MAX_WORKBOOK_MB)
    with CalamineWorkbook.from_path(path) as book:
        if settings.sheet is None:
            sheet = _only_data_sheet(book)
        else:
            sheet = _sheet(book, find_name(settings.sheet, book.sheet_names, "data.sheet", "sheet"))
    return gather(_sheet_rows(sheet), sheet.total_height + 1, settings)


def _sheet(book: CalamineWorkbook, position: int) -> CalamineSheet:
    return book.get_sheet_by_index(position, load_merged_cells=False)


def _only_data_sheet(book: CalamineWorkbook) -> CalamineSheet:
    names, chosen = [], None
    for position, about in enumerate(book.sheets_metadata):
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = _sheet(book, position)
            rows = islice(_sheet_rows(sheet), HEAD_ROWS)
            if sum(sum(map(is_number, row)) > 1 for row in rows) > 1:
                names.append(about.name)
                chosen = sheet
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


def _read_parquet(path: Path, settings: TableSettings) -> Grid:
    with path.open("rb") as raw:
        file = pq.ParquetFile(raw)
        check_size(file.metadata.num_rows, len(file.schema_arrow))
        table = file.read()
    rows = slice((settings.first_row or 1) - 1, settings.last_row)
    numbers = np.arange(1, table.num_rows + 1)[rows]
    columns = [Column(name.strip()) for name in table.column_names]
    for column, cells in zip(columns, table[rows].columns, strict=True):
        if any(test(cells.type) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)):
            column.add_numbers(as_floats(cells), numbers)
            continue
        text = _parquet_text(cells)
        head = [[cell for cell in text[:HEAD_ROWS].to_pylist() if is_number(cell)]]
        column.add_text(text, numbers, detect_notation(head, settings.decimal, False))
    return Grid(columns, numbers)


def _parquet_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(cells.type) or pa.types.is_duration(cells.type) or "binary" in str(cells.type):
        return pa.chunked_array([pa.repeat(f"a {cells.type}", len(cells))])
    return pc.fill_null(pc.cast(cells, pa.string()), "")
