"""A user's table as a problem of a study: tested on held-out rows, once for each repeat, and with no answer."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.identity import identity
from hgsfi_dist.data.problems import Split, StudyTable
from hgsfi_dist.data.reading.settings import MAX_REPEATS, TableSettings
from hgsfi_dist.data.splits import HELD_OUT_SHARE, MIN_HELD_OUT, folds_of, held_out_rows
from hgsfi_dist.data.user_table import UserTable
from hgsfi_dist.errors import InputError
from hgsfi_dist.text import counted

_FEWEST_TESTED = 3 * MIN_HELD_OUT  # rows of a table that can spare some by default
_FEWEST_IN_FOLD = 2  # for an R²

Marks = NDArray[np.bool_]


def study_table(name: str, table: UserTable, source: TableSettings) -> StudyTable:
    rounds = source.repeats * (source.folds or 1)
    if rounds > MAX_REPEATS:
        raise InputError(f"data.repeats times data.folds must be at most {MAX_REPEATS:,}")
    marks = _splits(table, source)
    first = next(marks)
    order = first.argsort(kind="stable")
    train, held_out = replace(table, held_out=first).split()
    return StudyTable(
        name=name,
        target_name=table.target_name,
        merged=True,
        train=train,
        held_out=held_out,
        columns=table.input_columns,
        precision_column=table.weights_column or table.sigma_column,
        row_numbers=table.row_numbers[order],
        repeats=rounds,
        split_rule=identity(source.held_out, source.folds, source.split, source.split_seed, bool(table.test_path)),
        splits=tuple(Split.of(later[order]) for later in marks),
    )


def remarks(problem: StudyTable, table: UserTable) -> Iterator[str]:
    """Where the study is not what the user may take it for."""
    if problem.held_out is None:
        yield "No row is held out, so it has no score on unseen rows and no rank."
    elif problem.repeats > 1 and not problem.splits:
        yield "Its test rows are fixed, so its repeats differ only in the seed of the search."
    elif problem.repeats > 1 and table.split_column is not None:
        yield f"Repeat 0 is the split in the column {table.split_column!r}; the others draw as many test rows anew."


def _splits(table: UserTable, source: TableSettings) -> Iterator[Marks]:
    """The test rows of each repeat, or of the first alone if they never change."""
    data, ordered = table.data, source.split == "ordered"
    seeds = [source.split_seed, *(int(identity(source.split_seed, later), 16) for later in range(1, source.repeats))]
    if source.folds:
        for seed in seeds:
            yield from _folds(data, source.folds, seed)
        return
    share = _share(table, source)
    first = table.held_out if table.has_own_test else held_out_rows(data, share, seeds[0], ordered)
    yield first
    if first.any() and not (table.test_path or ordered):
        yield from (held_out_rows(data, share, seed) for seed in seeds[1:])


def _share(table: UserTable, source: TableSettings) -> float:
    rows = len(table.data)
    if source.held_out is not None:
        return source.held_out
    if not table.has_own_test and rows < _FEWEST_TESTED:
        return 0.0
    wanted = int(table.held_out.sum()) if table.has_own_test else math.floor(HELD_OUT_SHARE * rows)
    return (max(wanted, MIN_HELD_OUT) + 0.5) / rows  # the half survives rounding down


def _folds(data: Dataset, count: int, seed: int) -> Iterator[Marks]:
    folds = folds_of(data, count, seed)
    if np.bincount(folds, minlength=count).min() < _FEWEST_IN_FOLD:
        raise InputError(f"{counted(len(data), 'row')} are too few for data.folds={count}: a study scores each fold")
    return (folds == fold for fold in range(count))
