"""splits/: the test rows of each repeat of a study's table, whose rows data/ holds once."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from hgsfi_dist.data.problems import Split, StudyTable
from hgsfi_dist.errors import InputError
from hgsfi_dist.store.files import read_parquet, write_parquet

_SCHEMA = pa.schema(
    [
        ("problem_id", pa.string()),
        ("repeat", pa.int64()),
        ("data_id", pa.string()),
        ("rows_id", pa.string()),
        ("held_out", pa.large_list(pa.bool_())),
    ]
)


def write_splits(folder: Path, problem: StudyTable) -> None:
    """Those of an earlier command with more repeats stay. A file that is damaged or missing is made anew."""
    with suppress(InputError):
        if len(with_splits(folder, problem).splits) >= len(problem.splits):
            return
    rows = len(problem.train) + len(problem.held_out or ())
    first = Split.of(np.arange(rows) >= len(problem.train))
    groups = [_row(problem, repeat, split) for repeat, split in enumerate((first, *problem.splits))]
    write_parquet(folder, _file(problem), groups)


def with_splits(folder: Path, problem: StudyTable) -> StudyTable:
    if not (path := folder / _file(problem)).exists():
        raise InputError(f"{path} is missing; the command that made the batch writes it again")
    marks = read_parquet(path)["held_out"][1:]
    return replace(problem, splits=tuple(Split.of(row.values.to_numpy(zero_copy_only=False)) for row in marks))


def _file(problem: StudyTable) -> str:
    return f"splits/{problem.problem_id}.parquet"


def _row(problem: StudyTable, repeat: int, split: Split) -> pa.Table:
    marks = pa.LargeListArray.from_arrays([0, split.rows], split.held_out)
    return pa.table(
        [[problem.problem_id], [repeat], [problem.data_id(repeat)], [problem.data_id(0)], marks], _SCHEMA.names
    ).cast(_SCHEMA)
