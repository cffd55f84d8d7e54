"""The range that each constant of a given formula may take."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import Floats

Marks: TypeAlias = NDArray[np.bool_]


class Bounds(NamedTuple):
    """By slot, or by group and slot. A constant whose bounds are equal is held."""

    low: Floats
    high: Floats

    @classmethod
    def of(cls, names: Sequence[str], given: Mapping[str, Any]) -> Self:
        pairs = [_checked(name, given[name]) if name in given else (-math.inf, math.inf) for name in names]
        return cls(*np.array(pairs).T)

    @property
    def held(self) -> Marks:
        marks: Marks = self.low == self.high
        return marks

    @property
    def limited(self) -> Marks:
        marks: Marks = np.isfinite(self.low) | np.isfinite(self.high)
        return marks

    @property
    def is_open(self) -> bool:
        return not np.count_nonzero(self.limited)

    def clip(self, constants: Floats) -> Floats:
        return np.minimum(np.maximum(constants, self.low), self.high)

    def reached_by(self, constants: Floats) -> Marks:
        return (constants <= self.low) | (constants >= self.high)

    def holding(self, marks: Marks, constants: Floats) -> "Bounds":
        return Bounds(np.where(marks, constants, self.low), np.where(marks, constants, self.high))


def _checked(name: str, pair: Any) -> tuple[float, float]:
    is_pair = isinstance(pair, list | tuple | np.ndarray) and len(pair) == 2
    if not is_pair or not all(end is None or (isinstance(end, Real) and not math.isnan(end)) for end in pair):
        raise InputError(f"bounds: {name} needs a pair (low, high) of numbers, with None for no limit, not {pair!r}")
    low, high = -math.inf if pair[0] is None else float(pair[0]), math.inf if pair[1] is None else float(pair[1])
    if low > high or low == math.inf or high == -math.inf:
        raise InputError(f"bounds: no value of {name} lies from {low:g} to {high:g}")
    return low, high
