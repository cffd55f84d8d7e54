"""Problems from the user's files: one for a table, or one for each point of a sweep over `data.*` keys."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from hgsfi_dist.data.names import RespellNames, listed
from hgsfi_dist.data.problems import StudyTable, TableProblem
from hgsfi_dist.data.reading.roles import TableReader
from hgsfi_dist.data.reading.settings import MAX_TABLES, TEST_KEYS, TableSettings
from hgsfi_dist.data.user_table import UserTable
from hgsfi_dist.errors import InputError
from hgsfi_dist.planning.options import Choices
from hgsfi_dist.planning.study_tables import remarks, study_table
from hgsfi_dist.text import counted, spelled


class TableProblems:
    """Reads each file once, however many problems are made of it."""

    def __init__(self, given: Choices, respell_inputs: RespellNames | None) -> None:
        """`given` has the command's `data.*` keys."""
        # The first repeats of many are those of a few.
        self._given = given | ({"data.repeats": [max(given["data.repeats"])]} if "data.repeats" in given else {})
        if (count := math.prod(map(len, self._given.values()))) > MAX_TABLES:
            raise InputError(f"the sweep over data keys makes {count:,} tables; the limit is {MAX_TABLES}")
        self._respell, self._reader = respell_inputs, TableReader()
        self.answered: dict[str, UserTable] = {}  # by problem_id
        self.notes: dict[str, list[str]] = {}  # for each remark, the problems of a study that it is about

    def own(self, resplit: Callable[[UserTable], UserTable]) -> Iterator[TableProblem]:
        """Those of `data.path`. Points that give the same rows are one problem."""
        for labels, source in self._points({}):
            name = " ".join([Path(str(source.path)).stem, *labels])
            if source.repeats > 1:
                yield _varied(self._studied(name, source, False))
            else:
                table = resplit(self._read(source, False))
                problem = _answered(name, table, source)
                if self.answered.setdefault(problem.problem_id, table) is table:
                    yield problem

    def of_suite(self, name: str, stated: Mapping[str, Any]) -> Iterator[StudyTable]:
        """`stated` has the `data.*` keys of the suite's file."""
        for labels, source in self._points(stated):
            yield self._studied(" ".join([name, *labels]), source, True)

    def _points(self, stated: Mapping[str, Any]) -> Iterator[tuple[list[str], TableSettings]]:
        swept = [key for key, values in self._given.items() if len(values) > 1 and key != "data.path"]
        for values in product(*self._given.values()):
            point = dict(zip(self._given, values, strict=True))
            labels = [f"{key.removeprefix('data.')}={spelled(point[key])}" for key in swept]
            yield labels, TableSettings.from_keys({**stated, **point})

    def _read(self, source: TableSettings, find_split_column: bool) -> UserTable:
        respell = partial(self._respell, source.inputs) if self._respell and source.inputs else None
        return self._reader.read(source, respell, find_split_column)

    def _studied(self, name: str, source: TableSettings, in_suite: bool) -> StudyTable:
        asked = any(source.value_of(key) is not None for key in TEST_KEYS) or source.split == "ordered"
        table = self._read(source, in_suite and not asked)
        problem = study_table(name, table, source)
        for note in (*table.notes, *_omissions(table, source), *remarks(problem, table)):
            self.notes.setdefault(note, []).append(name)
        return problem


def _answered(name: str, table: UserTable, source: TableSettings) -> TableProblem:
    train, held_out = table.split()
    return TableProblem(
        name=name,
        target_name=table.target_name,
        in_suite=False,
        merged=True,
        train=train,
        held_out=held_out,
        columns=table.input_columns,
        precision_column=table.weights_column or table.sigma_column,
        folds=table.folds,
        fold_seed=source.split_seed if table.folds else 0,
        refitted=held_out is not None and not table.has_own_test,
        row_numbers=table.row_numbers[table.held_out.argsort(kind="stable")],
    )


def _varied(problem: StudyTable) -> StudyTable:
    if not problem.splits:
        cause = "no row of this table is held out" if problem.held_out is None else "these test rows are fixed"
        raise InputError(f"data.repeats draws new test rows, and {cause}; use runs to repeat the search")
    return problem


def _omissions(table: UserTable, source: TableSettings) -> Iterator[str]:
    if table.left_out and source.inputs is None:
        reasons = dict.fromkeys(reason for _, reason in table.left_out)
        yield f"Left out: {listed([name for name, _ in table.left_out])} ({'; '.join(list(reasons)[:3])})."
    if len(table.dropped_rows):
        yield f"Dropped {counted(len(table.dropped_rows), 'row')} with blanks."
