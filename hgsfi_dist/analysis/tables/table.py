"""A table for people, and its forms for other programs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, Self

import pandas as pd

from hgsfi_dist.analysis.numbers import MISSING
from hgsfi_dist.expression.latex_text import as_text
from hgsfi_dist.text import printable

# The terminal and the page show this many rows of a table. Exports hold them all.
MAX_SHOWN_ROWS = 1000

_NUMERIC = re.compile(r"([-+/*†‡%±\d., ]|to|e[-+]|inf)*")


def groups_of(headings: Iterable[str]) -> list[tuple[str, int, int]]:
    """The first line of the headings: each group's name, and the start and stop of its columns."""
    groups, start = [], 0
    for name, members in groupby(heading.rpartition("\n")[0] for heading in headings):
        stop = start + len(list(members))
        groups.append((name, start, stop))
        start = stop
    return groups


@dataclass(frozen=True, eq=False)
class Table:
    """Cells are text. A heading `group\\npart` shares its first line with its neighbours in the group."""

    name: str  # the stem of its exported files
    title: str
    frame: pd.DataFrame
    notes: tuple[str, ...] = ()
    naming_columns: int = 1  # how many, from the left, say what a row is about
    maths: Mapping[str, str] = field(default_factory=dict)  # LaTeX for the cells that hold a formula, by their text

    @classmethod
    def of(cls, name: str, title: str, rows: Iterable[Mapping[str, Any]], notes: Iterable[str] = ()) -> Self:
        frame = pd.DataFrame(list(rows), dtype=object).fillna(MISSING).map(printable)
        return cls(name, printable(title), frame, tuple(printable(note) for note in notes if note))

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold figures, and so line up on the right. The first holds names, such as 4.10."""
        return [
            position > 0 and all(map(_NUMERIC.fullmatch, cells))
            for position, (_, cells) in enumerate(self.frame.items())
        ]

    def without_empty_columns(self) -> Self:
        return replace(self, frame=self.frame.loc[:, (self.frame != MISSING).any()])

    def abridged(self, most: int = MAX_SHOWN_ROWS) -> "Table":
        if (hidden := len(self.frame) - most) <= 0:
            return self
        note = f"{hidden:,} more rows are left out here; the report command's --export writes them all."
        return replace(self, frame=self.frame.head(most), notes=(note, *self.notes))

    def to_csv(self) -> str:
        cells = self.frame.map(inert).set_axis([inert(heading) for heading in self._headings()], axis=1)
        return str(cells.to_csv(index=False, lineterminator="\n"))

    def to_markdown(self) -> str:
        heading, *rows = [" | ".join(map(_markdown, row)) for row in self._lines()]
        rule = " | ".join("---:" if numeric else "---" for numeric in self.numeric)
        grid = "\n".join(f"| {line} |" for line in (heading, rule, *rows))
        return "\n\n".join([f"**{_markdown(self.title)}**", grid, *map(_markdown, self.notes)]) + "\n"

    def to_latex(self) -> str:
        """A float for the booktabs package."""
        _, *rows = [" & ".join(map(self._typeset, row)) + r" \\" for row in self._lines()]
        sides = ["r" if numeric else "l" for numeric in self.numeric]
        stacks = [r"\\".join(map(as_text, heading.split("\n"))) for heading in self.frame]
        heading = " & ".join(rf"\shortstack[{side}]{{{text}}}" for side, text in zip(sides, stacks, strict=True))
        lines = [
            r"\begin{table}",
            r"\centering\footnotesize",
            rf"\caption{{{as_text(self.title)}}}",
            rf"\begin{{tabular}}{{{''.join(sides)}}}",
            *(r"\toprule", heading + r" \\", r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            *(rf"\par\smallskip {as_text(note)}" for note in self.notes),
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def _typeset(self, cell: str) -> str:
        return f"${self.maths[cell]}$" if cell in self.maths else as_text(cell)

    def _repr_markdown_(self) -> str:
        return self.abridged().to_markdown()

    def _headings(self) -> list[str]:
        return [printable(re.sub(r"(?<=[_.])\n", "", heading)) for heading in self.frame]

    def _lines(self) -> list[list[str]]:
        return [self._headings(), *self.frame.to_numpy().tolist()]


def inert(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless a quote comes first."""
    is_figure = re.fullmatch(r"-|[-+]?[\d.,]+(e[-+]\d+)?", cell)
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) and not is_figure else cell


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&$~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
