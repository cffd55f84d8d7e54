"""The rows that a method sees."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.columns import Column
from hgsfi_dist.expression.tree import Floats, Ints

_MOST_ROWS_MERGED = 100_000  # sorting more would take a large share of a short time limit
# Rows that agree in every digit are more often copies than measurements, so they add only this much evidence.
_MOST_MEAN_REPEATS = 3.0


class Heading(NamedTuple):
    """How the user names the parts of a table."""

    labels: tuple[str, ...] = ()  # of the inputs, if they may differ from their names in a formula
    target: str = "y"
    target_unit: str | None = None
    group: str | None = None  # the column of labels
    group_labels: tuple[str, ...] = ()  # by group number


@dataclass(frozen=True, eq=False)
class Dataset:
    names: tuple[str, ...]  # one per input, each able to stand in a formula
    inputs: Floats  # rows by inputs, all finite
    target: Floats
    weights: Floats | None = None  # positive, on each squared error: the row's precision times its repeats
    repeats: Floats | None = None  # how many observations each row stands for
    known_errors: bool = False  # each precision is 1/σ² itself, not only in proportion to it
    groups: Ints | None = None  # each row's subject, batch or material, numbered from 0
    units: tuple[str | None, ...] | None = None  # of the inputs, as the table states them
    heading: Heading = field(default_factory=Heading)

    def __len__(self) -> int:
        return len(self.target)

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return tuple(map(Column.of, self.names, self.inputs.T, self.units or [None] * len(self.names)))

    @cached_property
    def counts(self) -> Floats:
        return np.ones(len(self)) if self.repeats is None else self.repeats

    @cached_property
    def precisions(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights / self.counts

    def take(self, rows: Ints) -> "Dataset":
        by_row = {name: getattr(self, name) for name in ("inputs", "target", "weights", "repeats", "groups")}
        return replace(self, **{name: values[rows] for name, values in by_row.items() if values is not None})

    def sample(self, count: int, random: np.random.Generator) -> "Dataset":
        """About `count` rows, with each input's extremes, where a formula is likeliest to leave its domain."""
        if len(self) <= count:
            return self
        extremes = [self.inputs.argmin(axis=0), self.inputs.argmax(axis=0)]
        return self.take(np.union1d(random.choice(len(self), count, replace=False), extremes))

    def merged(self) -> tuple["Dataset", Ints]:
        """Each distinct row once, in a fixed order, and the place there of each of these rows.

        So neither the order of a table nor the way that its repeats are given changes a search.
        """
        if len(self) > _MOST_ROWS_MERGED:
            distinct, places, counts = self, np.arange(len(self)), self.counts
        else:
            keys = [self.target, self.inputs, self.precisions, *([] if self.groups is None else [self.groups])]
            table = np.ascontiguousarray(np.column_stack(keys))
            rows = table.view(f"V{table[0].nbytes}").ravel()
            _, firsts, places = np.unique(rows, return_index=True, return_inverse=True)
            distinct, counts = self.take(firsts), np.bincount(places, self.counts).astype(np.float64)
        counts = counts / max(counts.min(), counts.mean() / _MOST_MEAN_REPEATS)
        weights = distinct.precisions * counts
        plain = (weights == 1).all() and not self.known_errors
        repeats = None if (counts == 1).all() else counts
        return replace(distinct, weights=None if plain else weights, repeats=repeats), places
