"""Turning cells into columns of numbers, with a record of every cell that is not one."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hgsfi_dist.data.names import find_name, loosely
from hgsfi_dist.data.reading.notation import Notation
from hgsfi_dist.expression.tree import Floats, Ints

_BLANK = r"^(|na|n/a|#n/a|<na>|-?nan|null|none)$"
# A number with something around it: 12 kg, $3.50, (4.2), <0.1. Dates, times and codes such as A12 are not.
_QUANTITY = r"^[-+−(<>≤≥~≈$€£¥\s]*[.,]?\p{Nd}[\p{Nd}.,'\p{Zs}]*([de][-+]\d+)?([^\p{Nd}]{0,10}|\s*\pL[\pL/^]*\d)$"
_DATE_OR_INTERVAL = r"^\d{1,4}\.\d{1,2}\.\d{2,4}\.?$|^\d{4}-?Q\d$|^\(.*, .*[\])]$"  # 31.1.2024, 2024Q1, (0, 5]


class BadCell(NamedTuple):
    row: int
    text: str


@dataclass(eq=False)
class Column:
    name: str
    keeps_cells: bool = False
    hidden: bool = False  # in its workbook
    unit: str | None = None  # if the user says where the table states it
    stem: str = ""  # the name, less a unit that was read from it
    quantities: int = 0  # cells that are numbers, or were meant to be
    words: int = 0  # the other cells that are not blank
    first_bad: BadCell | None = None  # the first cell that is neither a finite number nor blank
    cells: list[pd.Series] = field(default_factory=list)  # as the file has them, if they are kept
    _texts: list[tuple[Ints, pa.Array]] = field(default_factory=list)  # those that are neither number nor blank, by row
    _parts: list[Floats] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.stem = self.name

    @cached_property
    def values(self) -> Floats:
        """NaN wherever a cell is not a finite number. Ask only once all cells are added."""
        parts, self._parts = self._parts, []
        return np.concatenate([np.empty(0), *parts])

    @property
    def is_numeric(self) -> bool:
        return self.quantities > 0 and self.quantities >= self.words

    def add_numbers(self, values: Floats, rows: Ints) -> None:
        infinite = np.isinf(values)
        if infinite.any():
            self._note_bad(rows[infinite.argmax()], str(values[infinite.argmax()]))
        self.quantities += int(np.count_nonzero(~np.isnan(values)))
        self._parts.append(np.where(infinite, np.nan, values))

    def add_text(self, cells: pa.Array, rows: Ints, notation: Notation) -> None:
        cells = pc.utf8_trim_whitespace(cells)
        if self.keeps_cells:
            self.cells.append(pc.if_else(pc.equal(cells, ""), None, cells).to_pandas())
        if notation.mark == ".":
            try:
                return self.add_numbers(as_floats(cells), rows)
            except pa.ArrowInvalid:
                pass  # some cell is no plain number, so each is looked at below
        numbers = _matching(cells, notation.pattern)
        bad = np.flatnonzero(~numbers & ~_matching(cells, _BLANK))
        if len(bad):
            self._note_others(cells.take(bad), rows[bad])
        plain = pc.replace_substring_regex(pc.if_else(numbers, cells, None), f"[{notation.grouping}]", "")
        plain = pc.replace_substring(pc.ascii_lower(plain), "d", "e")
        plain = pc.replace_substring(pc.replace_substring(plain, notation.mark, "."), "−", "-")
        return self.add_numbers(as_floats(plain), rows)

    def add_no_numbers(self, example: str, rows: Ints, filled: NDArray[np.bool_]) -> None:
        """Cells of a type that is no quantity, such as dates, however they would be spelled."""
        if filled.any():
            self._note_bad(rows[filled.argmax()], example)
        self.words += int(filled.sum())
        self._parts.append(np.full(len(rows), np.nan))

    def rows_saying(self, pattern: str) -> Ints:
        found = [rows[_matching(cells, pattern)] for rows, cells in self._texts]
        return np.concatenate([np.empty(0, np.int64), *found])

    def count_labels(self) -> int:
        """The distinct texts that are no numbers."""
        return int(pc.count_distinct(pa.chunked_array([cells for _, cells in self._texts], pa.string())).as_py())

    def words_up_to(self, row: int, count: int) -> tuple[str, list[str]]:
        """The text in one of the table's last rows, and up to `count` texts before it."""
        texts: dict[int, str] = {}
        for rows, cells in self._texts[-2:]:
            end = int(rows.searchsorted(row, "right"))
            near = slice(max(0, end - count - 1), end)
            texts |= dict(zip(rows[near].tolist(), cells[near].to_pylist(), strict=True))
        return texts.pop(row, ""), list(texts.values())[-count:]

    def _note_others(self, cells: pa.Array, rows: Ints) -> None:
        self._note_bad(rows[0], cells[0].as_py())
        meant = int(np.count_nonzero(_matching(cells, _QUANTITY) & ~_matching(cells, _DATE_OR_INTERVAL)))
        self.quantities += meant
        self.words += len(cells) - meant
        self._texts.append((rows, cells))

    def _note_bad(self, row: Any, text: str) -> None:
        if self.first_bad is None or row < self.first_bad.row:
            self.first_bad = BadCell(int(row), text)


class Grid(NamedTuple):
    """Every column of a file's table."""

    columns: list[Column]
    row_numbers: Ints
    notes: tuple[str, ...] = ()  # sentences on what was skipped

    def find(self, name: str, key: str) -> Column:
        """The column that the setting `key` means, with or without the unit in its header."""
        names, stems = [column.name for column in self.columns], [column.stem for column in self.columns]
        by_stem = name not in names and loosely(name) in map(loosely, stems)
        return self.columns[find_name(name, stems if by_stem else names, key)]


def as_floats(cells: pa.Array) -> Floats:
    values: Floats = pc.cast(cells, pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return values


def _matching(cells: pa.Array, pattern: str) -> Any:
    return pc.match_substring_regex(cells, pattern, ignore_case=True).to_numpy(zero_copy_only=False)
