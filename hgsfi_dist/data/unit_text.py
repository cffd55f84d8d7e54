"""Units as a table states them, in its headers or in a row of their own. They stay text here."""

import re
from collections.abc import Sequence

_BRACKETED = r"\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\]"
_HEADER = re.compile(rf"(.*?\S)\s*(?:{_BRACKETED})", re.DOTALL)
_CELL = re.compile(_BRACKETED)
_LONGEST_HEADER = 300
_PURE_NUMBER = ("-", "\N{EN DASH}", "\N{EM DASH}")


def split_header(header: str) -> tuple[str, str | None]:
    """The name and the unit in `speed (m/s)` or `speed [m/s]`. A header that ends otherwise has no unit."""
    if len(header) <= _LONGEST_HEADER and (parts := _HEADER.fullmatch(header.strip())):
        return parts[1], unit_in(parts[2] or parts[3] or "")
    return header, None


def split_headers(headers: Sequence[str]) -> tuple[tuple[str, ...], tuple[str | None, ...]]:
    """The names and the units. Headers that differ only in their units keep them in their names."""
    parts = [split_header(header) for header in headers]
    stems = [stem for stem, _ in parts]
    names = tuple(stem if stems.count(stem) == 1 else header for stem, header in zip(stems, headers, strict=True))
    return names, tuple(unit for _, unit in parts)


def unit_in(cell: str) -> str | None:
    """Without brackets around it. A dash is a pure number, and a blank is unknown."""
    text = cell.strip()
    if inner := _CELL.fullmatch(text):
        text = (inner[1] or inner[2] or "").strip()
    return "1" if text in _PURE_NUMBER else text or None
