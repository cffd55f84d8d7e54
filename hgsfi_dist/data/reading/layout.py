"""Finding the table in the first rows of a file: its header, and which columns hold numbers."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hgsfi_dist.data.names import loosely
from hgsfi_dist.data.reading.notation import is_number
from hgsfi_dist.data.reading.settings import TableSettings

HEAD_ROWS = 1100  # rows looked at; more than data.header_row allows
_SAMPLE_ROWS = 50  # of which the last this many, at most, show what a data row looks like

Row = list[str]


class Layout(NamedTuple):
    header_row: int | None  # from 1; None if no row can be the header
    names: Row
    width: int  # cells in the usual data row
    numeric: tuple[int, ...]  # the columns that mostly hold numbers

    @property
    def plausibility(self) -> tuple[bool, bool, int]:
        """Highest when the rows were split at the right separator."""
        return len(self.numeric) > 1, self.width > 1 and _fits(self.names, self.width), len(self.numeric)


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def _is_prose(row: Row, settings: TableSettings) -> bool:
    """A comment with a space after its mark, which a label such as #12 lacks."""
    return " ".join(row[:2]).lstrip().startswith(tuple(f"{mark} " for mark in settings.comment_marks))


def letter(position: int) -> str:
    """A column's name in a spreadsheet: A, B, ..., Z, AA."""
    return (letter(position // 26 - 1) if position >= 26 else "") + chr(ord("A") + position % 26)


def find_layout(head: Sequence[Row], settings: TableSettings) -> Layout:
    filled = [(number, row) for number, row in enumerate(head[: settings.last_row], 1) if not is_blank(row)]
    # Titles come first and notes last, so the sample is of the later rows that hold any number.
    body = [row for number, row in filled if number >= (settings.first_row or 1)] or [row for _, row in filled]
    rows = [row for row in body if any(map(is_number, row))] or body
    uncommented = [row for row in rows if not _is_prose(row, settings)]
    rows = uncommented if len(uncommented) > 2 else rows
    sample = rows[len(rows) // 3 :][-_SAMPLE_ROWS:]
    width = Counter(map(len, sample)).most_common(1)[0][0] if sample else 0
    counts = Counter(position for row in sample for position, cell in enumerate(row) if is_number(cell))
    numeric = tuple(sorted(position for position, count in counts.items() if 2 * count > len(sample)))

    header_row = settings.header_row
    if header_row is None:
        header_row = _likeliest_header(filled, width, numeric, settings)
    if header_row == 0:
        return Layout(0, [letter(position) for position in range(width)], width, numeric)
    names = dict(filled).get(header_row or 0)
    if names is None:
        return Layout(None, [], width, numeric)
    return Layout(header_row, _aligned([name.strip() for name in names], width, sample), width, numeric)


def _likeliest_header(
    filled: list[tuple[int, Row]], width: int, numeric: tuple[int, ...], settings: TableSettings
) -> int | None:
    """Of the rows above the first data row, the fullest that names the target and is as wide as the data."""
    ranks, target = {}, loosely(settings.target or "")
    for number, row in filled:
        if numeric and all(position < len(row) and is_number(row[position]) for position in numeric):
            break
        words = sum(bool(cell.strip()) and not is_number(cell) for cell in row)
        names_target = sum(map(bool, row)) > 1 and target in map(loosely, row)
        # Between equals, a title stands above the header and units below it.
        plain = row[0] == "#" or not _is_prose(row, settings)
        ranks[number] = (names_target, _fits(row, width), plain, words, number if names_target else -number)
    return max(ranks, key=ranks.__getitem__, default=None)


def _fits(row: Row, width: int) -> bool:
    return len(row) == width or (len(row) == width + 1 and row[0] == "#")


def _aligned(names: Row, width: int, sample: list[Row]) -> Row:
    """Names above their columns, though NumPy puts a # before them and R leaves row numbers unnamed."""
    if len(names) == width + 1 and names[0] == "#":
        return names[1:]
    if len(names) == width - 1 and len(sample) > 2 and all(row[-1].strip() for row in sample):
        first = sample[0][0]
        counted = first.isdecimal() and all(row[0] == str(int(first) + step) for step, row in enumerate(sample))
        # Whole numbers in the last column could be the decimals of 2,5 split at its comma.
        if counted and not all(row[-1].isdigit() for row in sample):
            return ["", *names]
    return names
