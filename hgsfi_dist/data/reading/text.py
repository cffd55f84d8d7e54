"""Reading a text table. Arrow splits its body; Python's `csv` splits the first rows, and any irregular one."""

import csv
import re
from collections.abc import Iterable, Iterator
from io import TextIOWrapper
from itertools import chain, islice
from string import whitespace
from typing import BinaryIO, cast

import pyarrow as pa
import pyarrow.csv
from charset_normalizer import from_bytes

from hgsfi_dist.data.reading.cells import Grid
from hgsfi_dist.data.reading.gathering import Gatherer
from hgsfi_dist.data.reading.layout import HEAD_ROWS, Row, find_layout
from hgsfi_dist.data.reading.settings import SEPARATORS, TableSettings
from hgsfi_dist.errors import InputError

# The likeliest first. Left to choose among all code pages, the detector takes a lone ° for Chinese.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "utf_16_le", "utf_16_be"]
_START = 1 << 16  # bytes that show the encoding
_MARKUP = re.compile(r"\s*<(!doctype|\?xml|html|table)\b", re.IGNORECASE)
_SPACES = re.compile("[ \t]+")


def read_text(file: BinaryIO, settings: TableSettings, keep_cells: bool) -> Grid:
    with _decoded(file, settings) as text:
        count = sum(1 for _ in text)
        text.seek(0)
        start = text.readlines(4 * _START)[:HEAD_ROWS]
        if _MARKUP.match("".join(start)):
            raise InputError("this is HTML or XML; open it in a spreadsheet, and save it as CSV or .xlsx")
        separator = _separator(start, settings)
        text.seek(0)
        preamble = (settings.first_row or 1) - 1
        first_rows = islice(_rows(_tidied(text, separator), separator, settings.comment_marks, preamble), HEAD_ROWS)
        head = cast(list[Row], list(first_rows))
        gatherer = Gatherer(head, count, settings, keep_cells, separator)
        text.seek(0)
        rows = _rows(_tidied(text, separator), separator, gatherer.comment_marks, preamble, len(gatherer.columns))
        for numbers, part in gatherer.parts(rows):
            gatherer.add(numbers, _columns(part, separator, len(gatherer.columns)))
        return gatherer.grid()


def _decoded(file: BinaryIO, settings: TableSettings) -> TextIOWrapper:
    encoding = settings.encoding or _encoding(b"".join(file.readlines(_START)), settings.target or "")
    file.seek(0)
    try:
        # A replaced byte can spoil a word, but never pass for a number.
        return TextIOWrapper(file, "utf-8-sig" if encoding == "utf_8" else encoding, errors="replace")
    except LookupError:
        raise InputError(f"data.encoding: there is no text encoding {encoding!r}") from None


def _encoding(start: bytes, target: str) -> str:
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
        rows = [_split([line], separator, strict=False) for line in _tidied(lines, separator)]
        return find_layout(rows, settings).plausibility

    return max(present, key=plausibility)


def _tidied(lines: Iterable[str], separator: str) -> Iterator[str]:
    return (_SPACES.sub(" ", line).strip() + "\n" for line in lines) if separator == " " else iter(lines)


def _split(lines: Iterable[str], separator: str, strict: bool) -> Row:
    """The first row, for which only its own lines are taken."""
    return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))


def _rows(
    lines: Iterator[str], separator: str, comment_marks: tuple[str, ...], preamble: int, width: int = 0
) -> Iterator[Row | str]:
    """Each row's cells; but a line that plainly holds a row of `width` cells is left whole, for Arrow.

    Arrow alone would not do: it lets an unmatched quotation mark swallow the rows below without a word.
    """
    cell = f'(?:"(?:[^"]|"")*+"|[^"{separator}]*+)'
    well_quoted = re.compile(f"{cell}(?:[{separator}]{cell}){{{max(width - 1, 0)}}}\n?").fullmatch
    no_content, numbered = f'{separator}"{whitespace}\N{NO-BREAK SPACE}', enumerate(lines, 1)
    for number, line in numbered:
        content = line.lstrip(no_content)
        has_width = well_quoted(line) if '"' in line else line.count(separator) == width - 1
        if width and has_width and content and not content.startswith(comment_marks):
            yield line
            continue
        try:
            is_prose = number <= preamble and line.count('"') % 2 == 0
            if is_prose or line.lstrip().startswith(comment_marks):  # its quotation marks mean nothing
                yield _split([line], separator, strict=False)
            else:
                yield _split(chain([line], (later for _, later in numbered)), separator, strict=True)
        except csv.Error as error:
            raise InputError(
                f"a quotation mark is unmatched in the row that starts in line {number} ({error})"
            ) from None


def _columns(rows: list[Row | str], separator: str, width: int) -> list[pa.Array]:
    content = "".join(row if isinstance(row, str) else _joined(row, separator) for row in rows).encode()
    names = list(map(str, range(width)))
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=names),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return [column.combine_chunks() for column in table.columns]


def _joined(row: Row, separator: str) -> str:
    return separator.join('"' + cell.replace('"', '""') + '"' for cell in row) + "\n"
