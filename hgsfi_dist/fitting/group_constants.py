"""The constants of a formula that differ by group."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from hgsfi_dist.data.groups import BLANK, places_among
from hgsfi_dist.data.names import listed
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import FIXED, Expr, Floats, Ints, Tree, apply, constant, rewritten, variable


class GroupConstants(NamedTuple):
    """The formula's own constants are the typical ones. They stand last here, so `BLANK` picks them."""

    column: str
    labels: tuple[str, ...]
    values: Floats  # groups by slots; a shared constant repeats one value
    covariances: Floats  # by group. The last is for a group that was not seen, and includes the spread among groups
    spreads: Floats  # by slot: the standard deviation among groups; 0 for a shared constant

    @property
    def varying(self) -> Ints:
        return np.flatnonzero(self.spreads)

    def places_of(self, labels: tuple[str, ...], numbers: Ints, refusal: str | None = None) -> Ints:
        """For rows whose groups are numbered by other labels. With advice for a `refusal`, all must be known."""
        places = places_among(self.labels, labels)
        if refusal and (unseen := [label for label, place in zip(labels, places, strict=True) if place == BLANK]):
            raise InputError(
                f"{self.column} {listed(unseen)} was not seen in the fit, which had {listed(self.labels)}; {refusal}"
            )
        return np.append(places, BLANK)[numbers]

    def record(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in self._asdict().items()} | {"labels": self.labels}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        values, covariances, spreads = (np.array(record[name], float) for name in cls._fields[2:])
        covariances = covariances.reshape(len(values), len(spreads), len(spreads))
        return cls(record["column"], tuple(record["labels"]), values, covariances, spreads)


def fed(tree: Tree, varying: Ints, width: int, for_derivatives: bool = False) -> Tree:
    """Reads these constants as further inputs, so that one pass serves the rows of all groups.

    For derivatives, each is that input plus a constant of zero, which takes the derivative.
    """
    columns = {slot: width + at for at, slot in enumerate(varying.tolist())}

    def feed(part: Expr) -> Expr:
        if part.op != Op.CONSTANT or part.slot == FIXED or part.slot not in columns:
            return part
        given = variable(columns[part.slot])
        return apply(Op.ADD, given, constant(0.0, part.slot)) if for_derivatives else given

    return rewritten(tree, feed) if columns else tree
