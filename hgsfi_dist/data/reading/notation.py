"""How a table writes its numbers: the decimal mark, and what may group the thousands."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hgsfi_dist.data.reading.settings import DECIMAL_MARKS
from hgsfi_dist.errors import InputError

_SAFE_GROUPING = " \u00a0\u202f'’"  # none of these can be taken for a decimal mark
_EXPONENT = "(?:(?:[eE][-+−]?|[dD][-+−])[0-9]+)"  # Fortran writes D and a sign; 3D1 is a code


class Notation(NamedTuple):
    mark: str = "."
    other_groups: bool = False  # the other of point and comma groups thousands

    @property
    def grouping(self) -> str:
        return _SAFE_GROUPING + (".,".replace(self.mark, "") if self.other_groups else "")

    @property
    def pattern(self) -> str:
        """Matches a whole number cell, in Python's regular expressions and in Arrow's."""
        whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{self.grouping}][0-9]{{3}})+)"
        return f"^[-+−]?(?:{whole}(?:[{self.mark}][0-9]*)?|[{self.mark}][0-9]+){_EXPONENT}?$"


_WITH_POINT = re.compile(Notation(".", True).pattern)
_WITH_COMMA = re.compile(Notation(",", True).pattern)


def is_number(cell: str) -> bool:
    """Whether the cell is a number in either notation."""
    cell = cell.strip()
    return bool(_WITH_POINT.match(cell) or _WITH_COMMA.match(cell))


def detect_notation(columns: Iterable[Sequence[str]], decimal: str | None, semicolons: bool) -> Notation:
    """The notation of these numeric columns. A cell such as 1,234 never decides it, nor is guessed at."""
    if decimal:
        return Notation(DECIMAL_MARKS[decimal], True)
    columns = [[cell.strip() for cell in column] for column in columns]
    cells = [cell for column in columns for cell in column]
    points = [cell for cell in cells if _WITH_POINT.match(cell) and not _WITH_COMMA.match(cell)]
    commas = [cell for cell in cells if _WITH_COMMA.match(cell) and not _WITH_POINT.match(cell)]
    if len(commas) > len(points):
        return Notation(",", any("." in cell for cell in commas))
    if not points:
        for column in columns:
            _refuse_possible_thousands(column, semicolons)
    return Notation(".", any("," in cell for cell in points))


def _refuse_possible_thousands(column: list[str], semicolons: bool) -> None:
    """1.080 is a decimal unless the file hints otherwise: by its semicolons, or by a bare 950 beside it."""
    dotted = [cell for cell in column if "." in cell and is_number(cell)]
    padded_beside_bare = any(cell.endswith("0") for cell in dotted) and any(map(str.isdigit, column))
    if dotted and (semicolons or padded_beside_bare):
        raise InputError(f"{dotted[0]!r} {notation_advice(dotted[0])}")


def notation_advice(cell: str) -> str:
    """Which setting makes a number of this cell, which is one in some notation."""
    if _WITH_POINT.match(cell) and _WITH_COMMA.match(cell):
        return "could hold a decimal mark or a thousands separator; set data.decimal=point or data.decimal=comma"
    mark = "point" if _WITH_POINT.match(cell) else "comma"
    return f"is written unlike the other numbers; correct it, or set data.decimal={mark} if that holds for all"
