"""A sheet's header of several rows, which vertically merged cells hold together, as one row."""

from collections.abc import Sequence

from hgsfi_dist.data.names import loosely
from hgsfi_dist.data.reading.layout import Row
from hgsfi_dist.data.reading.notation import is_number

# The first and last cell of merged ones, each as (row, column) from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]


def with_header_flattened(head: Sequence[Row], merges: Sequence[Merge], target: str | None) -> list[Row]:
    """The first rows of a sheet, with the names in the last row of such a header and its other rows blank."""
    rows = list(head)
    data_start = next((position for position, row in enumerate(rows) if sum(map(is_number, row)) > 1), len(rows))
    above = [(first, last) for first, last in merges if last[0] < data_start and first[1] < len(rows[first[0]])]
    tall = [(first[0], last[0]) for first, last in above if first[0] < last[0] and first[1] == last[1]]
    if not tall:
        return rows
    top, bottom = max(tall, key=lambda span: (span[1], -span[0]))
    band = [list(row) for row in rows[top : bottom + 1]]
    for (first_row, first_column), (last_row, last_column) in above:
        for row in band[first_row - top : last_row - top + 1] if first_row >= top else ():
            width = len(row[first_column : last_column + 1])
            row[first_column : last_column + 1] = [rows[first_row][first_column]] * width
    rows[top : bottom + 1] = [*([""] * len(row) for row in band[1:]), _names(band, loosely(target or ""))]
    return rows


def _names(band: Sequence[Row], target: str) -> Row:
    """One row if it tells the columns apart, as names over units do; else each column's words joined."""
    joined = [" ".join(dict.fromkeys(filter(None, map(str.strip, words)))) for words in zip(*band, strict=True)]
    named = sum(map(bool, joined))
    choices = [*(row for row in band if len({name for name in row if name.strip()}) == named), joined]
    return next((row for row in choices if target and target in map(loosely, row)), choices[0])
