"""A column of labels, such as subjects or batches, as group numbers."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from hgsfi_dist.expression.tree import Ints

BLANK = -1  # in place of a group's number

_WHOLE = re.compile(r"(-?\d+)\.0+")
_DECIMAL = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
_DIGITS = re.compile(r"(\d{1,100})")


def label_text(cell: object) -> str:
    """A number is the same label whether it was read as 3, 3.0 or "3.0"."""
    text = str(cell).strip()
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def numbered(cells: Any) -> tuple[tuple[str, ...], Ints]:
    """The distinct labels as text, sorted so that the order of the rows has no say, and each cell's place there."""
    import pandas as pd  # a fit without groups need not wait for it

    codes, distinct = pd.factorize(pd.Series(cells))
    texts = [*map(label_text, distinct), ""]  # the last is for the code of a missing value, -1
    labels = in_order(filter(None, texts))
    return labels, places_among(labels, texts)[codes]


def in_order(labels: Iterable[str]) -> tuple[str, ...]:
    """Numbers by their size, and then words, in which S2 comes before S10."""
    return tuple(sorted(set(labels), key=_sort_key))


def places_among(labels: tuple[str, ...], texts: Iterable[str]) -> Ints:
    """`BLANK` for a text that is none of the labels."""
    places = {label: place for place, label in enumerate(labels)}
    return np.array([places.get(text, BLANK) for text in texts], np.int64)


def _sort_key(label: str) -> tuple[Any, ...]:
    if _DECIMAL.fullmatch(label):
        return 0, float(label), label
    return 1, [int(part) if odd % 2 else part for odd, part in enumerate(_DIGITS.split(label))], label
