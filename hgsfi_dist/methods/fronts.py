"""The accuracy-against-size front, for methods that keep none of their own."""

import math
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def best_at_each_size(candidates: Iterable[tuple[int, float, T]]) -> list[T]:
    """Of (size, error, model) entries, the models that beat all smaller ones, smallest first."""
    front, least = [], math.inf
    finite = (entry for entry in candidates if entry[1] < math.inf)
    for _, error, model in sorted(finite, key=lambda entry: entry[:2]):
        if error < least:
            front.append(model)
            least = error
    return front
