"""A finished search's formulas as a setting of the next one, so that they are part of its identity."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import names_in, parse
from hgsfi_dist.expression.tree import Tree, with_constants, with_free_constants


def as_earlier(records: Iterable[Mapping[str, Any]]) -> tuple[str, ...]:
    """From rows of a front, or models' records. The first release stored no forms, only formulas."""
    entries = (
        [record["form"], list(record["constants"])]
        if isinstance(record.get("form"), str)
        else [record["formula"], None]
        for record in records
    )
    return tuple(dict.fromkeys(map(json.dumps, entries)))


def read_earlier(entries: Sequence[str], names: Sequence[str]) -> list[Tree]:
    trees = []
    for entry in entries:
        try:
            form, values = json.loads(entry)
            constants, numbers = [name for name in names_in(form) if name not in names], np.array(values or [], float)
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise InputError(f"{entry!r:.60} is not an earlier search's formula; use continue_from") from None
        if numbers.shape != (len(constants),):
            raise InputError(f"cannot go on from {form}: the table now lacks some of its columns")
        tree = parse(form, names, constants)
        trees.append(with_free_constants(tree) if values is None else with_constants(tree, numbers))
    return trees
