"""data/: the rows of every measured table that was fitted, a file for each `data_id`."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.problems import Sample, StudyTable, TableProblem
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import Ints
from hgsfi_dist.store.files import DamagedFileError, read_parquet, write_parquet
from hgsfi_dist.store.splits import write_splits

# Tables differ in their inputs and the files must share a schema, so a row's inputs are one list.
_SCHEMA = pa.schema(
    [
        ("data_id", pa.string()),
        ("held_out", pa.bool_()),
        ("inputs", pa.large_list(pa.float64())),
        ("target", pa.float64()),
        ("weight", pa.float64()),
        ("group", pa.int64()),
    ]
)


def rows_file(data_id: str) -> str:
    return f"data/{data_id}.parquet"


def write_rows(folder: Path, sample: Sample) -> None:
    parts = {False: sample.train, True: sample.held_out}
    groups = [_table(sample.data_id, held_out, rows) for held_out, rows in parts.items() if rows is not None]
    _widen_older_files(folder)
    write_parquet(folder, rows_file(sample.data_id), groups)


def _widen_older_files(folder: Path) -> None:
    """All files must share a schema. The first is widened last, so it alone shows whether that is still to do."""
    paths = sorted((folder / "data").glob("*.parquet"))
    with suppress(pa.ArrowException, OSError):
        if not paths or pq.read_schema(paths[0]).names == _SCHEMA.names:
            return
    for path in reversed(paths):
        with suppress(DamagedFileError):  # it is set aside when its problem is next planned
            write_parquet(folder, rows_file(path.stem), [_widened(read_parquet(path))])


def _widened(table: pa.Table) -> pa.Table:
    return pa.concat_tables([_SCHEMA.empty_table(), table], promote_options="default")


def write_row_numbers(folder: Path, problem: TableProblem) -> None:
    """Where the rows of data/ stand: in the user's file, and in each split of a study."""
    if isinstance(problem, StudyTable):
        write_splits(folder, problem)
    if problem.row_numbers is not None:
        write_parquet(folder, _numbers_file(problem), [pa.table({"row": problem.row_numbers})])


def read_row_numbers(folder: Path, problem: TableProblem) -> Ints | None:
    """None for a table that the first release stored."""
    path = folder / _numbers_file(problem)
    return np.array(read_parquet(path)["row"]) if path.exists() else None


def _numbers_file(problem: TableProblem) -> str:
    return f"row_numbers/{problem.problem_id}.parquet"


def _table(data_id: str, held_out: bool, rows: Dataset) -> pa.Table:
    count, width = rows.inputs.shape
    inputs = pa.LargeListArray.from_arrays(np.arange(count + 1) * width, rows.inputs.ravel())
    weights = pa.nulls(count) if rows.weights is None else rows.weights
    groups = pa.nulls(count) if rows.groups is None else rows.groups
    columns = [pa.repeat(data_id, count), pa.repeat(held_out, count), inputs, rows.target, weights, groups]
    return pa.table(columns, schema=_SCHEMA)


def read_rows(folder: Path, data_id: str, names: tuple[str, ...]) -> tuple[Dataset, Dataset | None]:
    """The training rows and the held-out rows."""
    path = folder / rows_file(data_id)
    if not path.exists():
        raise InputError(f"{path} is missing; the command that made the batch writes it again")
    table = _widened(read_parquet(path))
    split = len(table) - int(table["held_out"].to_numpy().sum())
    train, held_out = table.slice(0, split), table.slice(split)
    return _dataset(train, names), _dataset(held_out, names) if len(held_out) else None


def _dataset(table: pa.Table, names: tuple[str, ...]) -> Dataset:
    inputs = np.concatenate([chunk.flatten() for chunk in table["inputs"].chunks])
    weights = None if table["weight"].null_count else np.array(table["weight"])
    groups = None if table["group"].null_count else np.array(table["group"])
    return Dataset(names, inputs.reshape(len(table), len(names)), np.array(table["target"]), weights, groups=groups)
