"""Turning cells into columns of numbers, with a record of every cell that is not one."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hgsfi_dist.data.reading.notation import Notation
from hgsfi_dist.expression.tree import Floats, Ints

_BLANK = r"^(|na|n/a|#n/a|<na>|-?nan|null|none)$"
# A number with something around it: 12 kg, $3.50, (4.2), <0.1. Dates, times and codes such as A12 are not.
_QUANTITY = r"^[-+−(<>≤≥~≈$€£¥\s]*[.,]?\p{Nd}[\p{Nd}.,'\p{Zs}]*([de][-+]\d+)?([^\p{Nd}]{0,10}|\s*\pL[\pL/^]*\d)$"
_DOTTED_DATE = r"^\d{1,4}\.\d{1,2}\.\d{2,4}\.?$"
_TOTAL_LABEL = r"^((grand |sub-?)?totals?|sum|summe|gesamt|mean|average|avg)\b"


class BadCell(NamedTuple):
    row: int
    text: str


@dataclass(eq=False)
class Column:
    name: str
    quantities: int = 0  # cells that are numbers, or were meant to be
    words: int = 0  # the other cells that are not blank
    first_bad: BadCell | None = None  # the first cell that is neither a finite number nor blank
    total_labels: list[int] = field(default_factory=list)  # the rows where it says Total, or the like
    _parts: list[Floats] = field(default_factory=list)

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
        plain = pc.replace_substring(pc.replace_substring(plain, notation.mark, "."), "−", "-")
        return self.add_numbers(as_floats(plain), rows)

    def _note_others(self, cells: pa.Array, rows: Ints) -> None:
        self._note_bad(rows[0], cells[0].as_py())
        meant = int(np.count_nonzero(_matching(cells, _QUANTITY) & ~_matching(cells, _DOTTED_DATE)))
        self.quantities += meant
        self.words += len(cells) - meant
        self.total_labels += rows[_matching(cells, _TOTAL_LABEL)].tolist()

    def _note_bad(self, row: Any, text: str) -> None:
        if self.first_bad is None or row < self.first_bad.row:
            self.first_bad = BadCell(int(row), text)


class Grid(NamedTuple):
    """Every column of a file's table."""

    columns: list[Column]
    row_numbers: Ints


def as_floats(cells: pa.Array) -> Floats:
    values: Floats = pc.cast(cells, pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return values


def _matching(cells: pa.Array, pattern: str) -> Any:
    return pc.match_substring_regex(cells, pattern, ignore_case=True).to_numpy(zero_copy_only=False)
