"""Tables in a terminal, and as plain lines in a pipe."""

from collections.abc import Iterable

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from hgsfi_dist.analysis.table import Table

_PIPED_NOTE_WIDTH = 100
_UNBOUNDED = 100_000
# A line of dashes under the headings, and nothing else.
_RULED = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)


def print_tables(tables: Iterable[Table]) -> None:
    console = Console()
    prose_width = console.width if console.is_terminal else _PIPED_NOTE_WIDTH
    if not console.is_terminal:
        console.width = _UNBOUNDED  # a row stays one line, for grep
    for table in map(Table.abridged, tables):
        with console.capture() as captured:
            console.print(Text(f"\n{table.title}", "bold"), width=prose_width)
            console.print(_grid(table, console.width))
            for note in table.notes:
                console.print(Text(note, "dim"), width=prose_width)
        print("\n".join(line.rstrip() for line in captured.get().splitlines()), flush=True)


def _grid(table: Table, width: int) -> Grid:
    headings = _stacked(list(table.frame))
    widths = [
        max(map(cell_len, [*heading.split("\n"), *cells]))
        for heading, (_, cells) in zip(headings, table.frame.items(), strict=True)
    ]
    roomy = sum(widths) + 2 * (len(widths) - 1) <= width
    grid = Grid(box=_RULED, show_edge=False, pad_edge=False, padding=(0, 0, 0, int(roomy)))
    for heading, numeric in zip(headings, table.numeric, strict=True):
        grid.add_column(Text(heading), justify="right" if numeric else "left", overflow="fold")
    for row in table.frame.to_numpy():
        grid.add_row(*map(Text, row))
    return grid


def _stacked(headings: list[str]) -> list[str]:
    """The headings with each group named only over its first column."""
    groups = [heading.rpartition("\n")[0] for heading in headings]
    return [
        heading.removeprefix(f"{group}\n") if group == before else heading
        for heading, group, before in zip(headings, groups, ["", *groups], strict=False)
    ]
