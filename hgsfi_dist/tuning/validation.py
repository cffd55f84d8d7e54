"""Keeps a table's test rows out of a search that goes by the error on unseen rows."""

import numpy as np

from hgsfi_dist.data.problems import Problem, Split, StudyTable, TableProblem
from hgsfi_dist.data.splits import HELD_OUT_SHARE, held_out_rows

_SPLITS = 20


def stand_in(problem: Problem) -> Problem:
    """A table's training rows alone, split anew for each run. Any other problem, or too small a table, stays."""
    if not isinstance(problem, TableProblem):
        return problem
    rows = problem.train
    first, *later = (held_out_rows(rows, HELD_OUT_SHARE, seed) for seed in range(_SPLITS))
    if not first.any():
        return problem
    order = first.argsort(kind="stable")
    return StudyTable(
        name=f"{problem.name} (validation)",
        target_name=problem.target_name,
        merged=problem.merged,
        train=rows.take(np.flatnonzero(~first)),
        held_out=rows.take(np.flatnonzero(first)),
        columns=problem.columns,
        repeats=_SPLITS,
        split_rule="validation",
        splits=tuple(Split.of(marks[order]) for marks in later),
    )


def shares_test_rows(problem: Problem, searched: Problem, by_error: bool) -> bool:
    """Whether rows that this problem's runs hold out had a say in a search on `searched`."""
    if not isinstance(problem, TableProblem):
        return False
    resplit = bool(problem.folds or (isinstance(problem, StudyTable) and problem.splits))
    return resplit or (by_error and searched is problem and problem.held_out is not None)
