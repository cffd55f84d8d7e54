"""The rows that formulas are fitted to, with the names that the user knows them by."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.groups import BLANK, numbered
from hgsfi_dist.data.names import find_name
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import Floats, Ints
from hgsfi_dist.fitting.frames import numbers_in, place


class Source(NamedTuple):
    data: Dataset
    target: str
    rows: Sequence[Any] | Ints  # a DataFrame's index, or the numbers in a file
    weights: str | None = None  # the column of weights, or of standard deviations if the errors are known
    group: str | None = None
    labels: tuple[str, ...] = ()  # of the groups

    def with_inputs(self, names: tuple[str, ...]) -> "Source":
        if names == self.data.names:
            return self
        inputs = self.data.inputs[:, [self.data.names.index(name) for name in names]]
        heading = self.data.heading._replace(labels=())
        return self._replace(data=replace(self.data, names=names, inputs=inputs, units=None, heading=heading))


class Frame:
    """A DataFrame or a dict of columns, whose columns are found by name."""

    def __init__(self, frame: Any) -> None:
        if not hasattr(frame, "keys"):
            raise InputError(f"the data must be a DataFrame or a dict of columns, not {type(frame).__name__}")
        self._frame, self._labels = frame, list(frame.keys())
        self.columns = tuple(map(str, self._labels))

    def find(self, name: object, key: str) -> int:
        return find_name(str(name), self.columns, key)

    def numbers(self, positions: Sequence[int]) -> Floats:
        """Columns by rows."""
        return numbers_in(self._frame, [self._labels[position] for position in positions])

    def inputs(self, names: Sequence[str]) -> Floats:
        """Rows by columns. Without names, the rows are still counted."""
        if names:
            return self.numbers([self.find(name, "predict") for name in names]).T
        return numbers_in({0: [0] * len(self._frame[self._labels[0]])}, [0]).T[:, :0]

    def precisions(self, position: int, are_sigmas: bool, n_rows: int) -> Floats:
        values: Floats = self.numbers([position])[0]
        self._check_length(position, len(values), n_rows)
        if (values <= 0).any():
            noun = "standard deviation" if are_sigmas else "weight"
            raise InputError(
                f"{place(self._frame, values.argmin(), self._labels[position])}: a {noun} must be positive"
            )
        if are_sigmas and not 1e-140 <= values.min(initial=1.0) <= values.max(initial=1.0) <= 1e140:
            raise InputError(f"column {self.columns[position]!r} is too extreme to square; change its unit")
        return values**-2.0 if are_sigmas else values

    def groups(self, position: int, n_rows: int) -> tuple[tuple[str, ...], Ints]:
        name = self._labels[position]
        if np.ndim(self._frame[name]) != 1:
            raise InputError(f"column {name!r} must be one column of labels")
        labels, groups = numbered(self._frame[name])
        if (groups == BLANK).any():
            raise InputError(f"{place(self._frame, groups.argmin(), name)}: the group's label is blank")
        self._check_length(position, len(groups), n_rows)
        return labels, groups

    def index(self, n_rows: int) -> Sequence[Any]:
        return getattr(self._frame, "index", range(n_rows))

    def _check_length(self, position: int, length: int, n_rows: int) -> None:
        if length != n_rows:
            raise InputError(f"column {self.columns[position]!r} has {length} rows, and the others have {n_rows}")
