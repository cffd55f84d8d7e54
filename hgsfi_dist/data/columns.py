"""What is known about one input, beyond its values."""

import math
from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np

from hgsfi_dist.expression.tree import Floats

_ROWS_FOR_LEVELS = 8192
_FAR, _VERY_FAR = 4.0, 25.0  # ranges from zero


class Kind(StrEnum):
    CONTINUOUS = "continuous"
    WHOLE = "whole"
    TWO_VALUED = "two-valued"


class Column(NamedTuple):
    name: str
    kind: Kind
    low: float
    high: float
    levels: int  # distinct values; at least so many, on a long table
    unit: str | None = None

    @classmethod
    def of(cls, name: str, values: Floats, unit: str | None = None) -> Self:
        low, high = float(values.min()), float(values.max())
        distinct = np.unique(values[:: -(-len(values) // _ROWS_FOR_LEVELS)])
        if len(distinct) <= 2:  # a stride can miss a rare level
            distinct = np.unique(values)
        whole = bool((distinct == np.rint(distinct)).all())
        kind = Kind.TWO_VALUED if len(distinct) <= 2 else Kind.WHOLE if whole else Kind.CONTINUOUS
        return cls(name, kind, low, high, len(distinct), unit)

    @property
    def scale(self) -> float:
        return self.high - self.low

    @property
    def is_very_far(self) -> bool:
        """From zero, so that hardly any law needs it as it is."""
        return abs(self.origin) > _VERY_FAR * self.scale

    @property
    def origin(self) -> float:
        """A round number just below the values if they lie far from zero, as years do; otherwise 0."""
        if self.kind is Kind.TWO_VALUED or not 0 < _FAR * self.scale < min(abs(self.low), abs(self.high)):
            return 0.0
        digits = -math.floor(math.log10(self.scale / 2))
        return round(math.floor(self.low * 10.0**digits) / 10.0**digits, digits)
