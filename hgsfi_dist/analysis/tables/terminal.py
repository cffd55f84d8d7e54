"""Tables in a terminal, and as plain lines in a pipe."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from textwrap import TextWrapper
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console

from hgsfi_dist.analysis.tables.table import Table, groups_of


class _Column(NamedTuple):
    heading: str
    cells: list[str]  # the heading's last line first
    numeric: bool


def print_tables(tables: Iterable[Table]) -> None:
    console = Console(highlight=False)
    width = console.width if console.is_terminal else sys.maxsize  # in a pipe a line stays whole, for grep
    fill = TextWrapper(width, subsequent_indent="  ", break_on_hyphens=False).fill
    for table in map(Table.abridged, tables):
        console.out(f"\n{fill(table.title)}", style="bold")
        print("\n\n".join(_blocks(table, width)), *map(fill, table.notes), sep="\n")


def plain_lines(table: Table) -> list[str]:
    """As `print_tables` writes it to a pipe."""
    table = table.abridged()
    return [table.title, *next(_blocks(table, sys.maxsize)).splitlines(), *table.notes]


def _blocks(table: Table, width: int) -> Iterator[str]:
    """The table, in several blocks if it is too wide. Each starts with the columns that name a row."""
    columns = [
        _Column(heading, [heading.rpartition("\n")[2], *cells], numeric)
        for (heading, cells), numeric in zip(table.frame.items(), table.numeric, strict=True)
    ]
    naming = table.naming_columns if _width(columns[: table.naming_columns], 1) < width * 0.6 else 1
    names, rest = columns[:naming], columns[naming:]
    while True:
        count = len(rest)
        while count > 1 and _width(names + rest[:count], 1) > width:
            count -= 1
        block, rest = names + rest[:count], rest[count:]
        yield "\n".join(line.rstrip() for line in _lines(block, 2 if _width(block, 2) <= width else 1))
        if not rest:
            return


def _widths(columns: Sequence[_Column], gap: int) -> list[int]:
    """A group's first column grows if the group's name needs the room."""
    widths = [max(map(cell_len, column.cells)) for column in columns]
    for name, start, stop in groups_of(column.heading for column in columns):
        widths[start] += max(0, cell_len(name) - _joined(widths[start:stop], gap))
    return widths


def _width(columns: Sequence[_Column], gap: int) -> int:
    return _joined(_widths(columns, gap), gap)


def _joined(widths: Sequence[int], gap: int) -> int:
    return sum(widths) + gap * (len(widths) - 1)


def _lines(columns: Sequence[_Column], gap: int) -> Iterator[str]:
    widths, between = _widths(columns, gap), " " * gap
    names = []
    for name, start, stop in groups_of(column.heading for column in columns):
        room = _joined(widths[start:stop], gap)
        spanning = name and stop - start > 1
        names.append(
            f" {name} ".center(room, "-")
            if spanning and room > len(name) + 3
            else _padded(name, room, columns[start].numeric)
        )
    if "".join(names).strip():
        yield between.join(names)
    cells = [
        [_padded(cell, width, column.numeric) for cell in column.cells]
        for column, width in zip(columns, widths, strict=True)
    ]
    heading, *rows = map(between.join, zip(*cells, strict=True))
    yield from (heading, "-" * _joined(widths, gap), *rows)


def _padded(text: str, width: int, numeric: bool) -> str:
    room = " " * (width - cell_len(text))
    return room + text if numeric else text + room
