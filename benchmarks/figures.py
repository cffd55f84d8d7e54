"""What every benchmark returns."""

from typing import NamedTuple


class Figure(NamedTuple):
    work: str
    measured: str
    target: str = ""
