"""Reading a user's table: which columns and rows are used, and why the others are not."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from hgsfi_dist.data.dataset import Dataset, Heading
from hgsfi_dist.data.groups import in_order, numbered, places_among
from hgsfi_dist.data.measures import check_squarable
from hgsfi_dist.data.names import aliases, listed
from hgsfi_dist.data.reading.cells import Column, Grid
from hgsfi_dist.data.reading.checks import complete_rows, refuse_bad_cells
from hgsfi_dist.data.reading.files import read_grid
from hgsfi_dist.data.reading.labels import labelled_rows, labels_of
from hgsfi_dist.data.reading.layout import letter
from hgsfi_dist.data.reading.non_inputs import why_no_input
from hgsfi_dist.data.reading.settings import SPLIT_KEYS, TableSettings
from hgsfi_dist.data.reading.split_column import is_split_column, marked_as_test
from hgsfi_dist.data.reading.summaries import refuse_summaries
from hgsfi_dist.data.splits import HELD_OUT_SHARE, SMALL_TABLE, default_folds, held_out_rows, stacked
from hgsfi_dist.data.user_table import UserTable
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import Floats, Ints

MIN_ROWS = 3
_SIGMA_SIZES = 1e-140, 1e140  # beyond these, sums of 1/σ² overflow or vanish

# Names the inputs, given the names of all the columns.
ChooseInputs = Callable[[Sequence[str]], Sequence[str]]


def read_table(settings: TableSettings, choose_inputs: ChooseInputs | None = None) -> UserTable:
    return TableReader().read(settings, choose_inputs)


class TableReader:
    """Reads a file once for all settings that differ only in how its rows are split."""

    def __init__(self) -> None:
        self._tables: dict[tuple[TableSettings, bool], UserTable] = {}

    def read(
        self, settings: TableSettings, choose_inputs: ChooseInputs | None = None, find_split_column: bool = False
    ) -> UserTable:
        table = self._whole(settings, choose_inputs, find_split_column)
        if settings.test_path is None:
            with _named(table.path):
                return _split(table, settings)
        own = replace(settings, path=settings.test_path, test_path=None, last_row=None)
        test = self._whole(replace(own, target=table.target_column, inputs=table.input_columns), None, False)
        dropped = [f"Dropped rows with blanks: {listed(test.dropped_rows.tolist())}."] * bool(len(test.dropped_rows))
        return replace(
            table,
            data=_with_test_rows(table.data, test),
            held_out=np.arange(len(table.data) + len(test.data)) >= len(table.data),
            row_numbers=np.concatenate([table.row_numbers, test.row_numbers]),
            notes=(*table.notes, *(f"In {test.path}: {note}" for note in (*test.notes, *dropped))),
            test_path=test.path,
        )

    def _whole(self, settings: TableSettings, choose_inputs: ChooseInputs | None, find_split_column: bool) -> UserTable:
        unsplit = {key: value for key, value in settings.changed().items() if key not in SPLIT_KEYS}
        key = TableSettings.from_keys(unsplit | {"data.split_column": settings.split_column}), find_split_column
        if key not in self._tables:
            self._tables[key] = _read(key[0], choose_inputs, find_split_column)
        return self._tables[key]


def _split(table: UserTable, settings: TableSettings) -> UserTable:
    if table.split_column is None:
        share, folds = _test_of(len(table.data), settings)
        held_out = held_out_rows(table.data, share, settings.split_seed, settings.split == "ordered")
        table = replace(table, held_out=held_out, folds=folds)
    if not np.ptp(table.data.target[~table.held_out]):
        name = table.target_column
        raise InputError(f"the target {name!r} is constant on the training rows; set data.held_out=0 to use all")
    return table


def _with_test_rows(train: Dataset, test: UserTable) -> Dataset:
    """The two files share one numbering of their groups."""
    parts = train, test.data
    stated = [(*(part.units or ()), part.heading.target_unit) for part in parts]
    for name, ours, theirs in zip((*train.heading.labels, train.heading.target), *stated, strict=False):
        if ours != theirs:
            raise InputError(f"{test.path}: the unit of {name!r} is {theirs!r}, and {ours!r} in data.path")
    rows = stacked(*parts)
    if train.groups is None:
        return rows
    labels = in_order(label for part in parts for label in part.heading.group_labels)
    groups = [places_among(labels, part.heading.group_labels)[part.groups] for part in parts]
    return replace(rows, groups=np.concatenate(groups), heading=train.heading._replace(group_labels=labels))


@contextmanager
def _named(path: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{repr(path)[1:-1]}: {error}") from None


def _read(settings: TableSettings, choose_inputs: ChooseInputs | None, find_split_column: bool) -> UserTable:
    if settings.path is None:
        raise InputError("name the table's file with data.path")
    with _named(settings.path):
        grid = read_grid(Path(settings.path).expanduser(), settings, keep_cells=settings.group is not None)
        inputs = choose_inputs([column.stem for column in grid.columns]) if choose_inputs else settings.inputs
        split = next(filter(is_split_column, grid.columns), None) if find_split_column else None
        if settings.split_column is not None:
            split = grid.find(settings.split_column, "data.split_column")
        table = _table(grid, inputs, settings)
        return table if split is None else _tested_by(split, grid, table)


def _tested_by(column: Column, grid: Grid, table: UserTable) -> UserTable:
    held_out = marked_as_test(column, grid)[np.isin(grid.row_numbers, table.row_numbers)]
    if not held_out.any() or np.count_nonzero(~held_out) < MIN_ROWS:
        raise InputError(f"column {column.name!r} must mark some rows as test, and at least {MIN_ROWS} as train")
    order = held_out.argsort(kind="stable")
    return replace(
        table,
        data=table.data.take(order),
        held_out=held_out[order],
        row_numbers=table.row_numbers[order],
        left_out=tuple(entry for entry in table.left_out if entry[0] != column.name),
        split_column=column.name,
    )


def _table(grid: Grid, wanted: Sequence[str] | None, settings: TableSettings) -> UserTable:
    target, weights, group, inputs, left_out = _roles(grid, wanted, settings)
    _check_row_count(len(grid.row_numbers), 0)
    used = [target, *inputs, *([weights] if weights else [])]
    refuse_summaries(grid, [target, *inputs], settings)
    refuse_bad_cells(grid, used)
    if not inputs:
        reasons = ", ".join(f"{name!r}: {reason}" for name, reason in left_out[:12]) or "it has no others"
        raise InputError(f"no column can serve as an input beside {target.name!r} ({reasons})")
    kept = complete_rows(grid, used, settings.drop_blanks)
    heading, groups = Heading(tuple(column.name for column in inputs), target.name, target.unit), None
    if group:
        cells = labels_of(group)
        kept &= labelled_rows(grid, group.name, cells, settings.drop_blanks)
        labels, groups = numbered(cells[kept])
        heading = heading._replace(group=group.name, group_labels=labels)
    rows = grid.row_numbers[kept]
    _check_row_count(len(rows), len(kept) - len(rows))
    known_errors = settings.sigma is not None
    row_weights = _row_weights(weights.name, weights.values[kept], rows, known_errors) if weights else None

    alias = dict(zip(grid.columns, aliases([column.stem for column in grid.columns]), strict=True))
    values = np.empty((len(rows), len(inputs)))
    for position, column in enumerate(inputs):
        values[:, position] = column.values[kept]
    names = tuple(alias[column] for column in inputs)
    units = _units(inputs, target, settings)
    data = Dataset(names, values, target.values[kept], row_weights, None, known_errors, groups, units, heading)
    _check_target(target.name, data.target)
    return UserTable(
        path=str(settings.path),
        data=data,
        held_out=np.zeros(len(data), np.bool_),
        input_columns=heading.labels,
        target_column=target.name,
        target_name=alias[target],
        weights_column=weights.name if weights and not known_errors else None,
        sigma_column=weights.name if weights and known_errors else None,
        row_numbers=rows,
        input_letters=tuple(letter(grid.columns.index(column)) for column in inputs),
        left_out=tuple(left_out),
        dropped_rows=grid.row_numbers[~kept],
        notes=grid.notes,
    )


def _units(inputs: Sequence[Column], target: Column, settings: TableSettings) -> tuple[str | None, ...] | None:
    if settings.units is None:
        return None
    if not any(column.unit for column in (target, *inputs)):
        raise InputError(f"data.units={settings.units} finds no unit for the target or any input, as in 'speed (m/s)'")
    return tuple(column.unit for column in inputs)


def _test_of(rows: int, settings: TableSettings) -> tuple[float, int]:
    """The share to hold out, and the number of folds."""
    if settings.folds or settings.held_out is not None:
        return settings.held_out or 0.0, settings.folds or 0
    return (HELD_OUT_SHARE, 0) if settings.split == "ordered" or rows > SMALL_TABLE else (0.0, default_folds(rows))


def _roles(
    grid: Grid, wanted: Sequence[str] | None, settings: TableSettings
) -> tuple[Column, Column | None, Column | None, list[Column], list[tuple[str, str]]]:
    """The target, the weights or σ, the labels, the inputs, and the other columns' names with a reason for each."""
    if settings.target is None:
        names = [column.name for column in grid.columns]
        raise InputError(f"name the column to predict with data.target; the columns are {listed(names)}")
    target = grid.find(settings.target, "data.target")
    key = "data.weights" if settings.sigma is None else "data.sigma"
    weights = None if (given := settings.value_of(key)) is None else grid.find(given, key)
    group = None if settings.group is None else grid.find(settings.group, "data.group")
    named = [grid.find(name, "data.inputs") for name in wanted or ()]
    roles = [target, *([weights] if weights else []), *named]
    if repeated := [column.name for column in roles if roles.count(column) > 1]:
        raise InputError(f"column {repeated[0]!r} is named twice among data.target, data.inputs and {key}")
    if group in roles:
        raise InputError(f"column {settings.group!r} labels the groups, so it cannot be the target, an input or {key}")
    inputs, left_out = list(named), []
    for position, column in enumerate(grid.columns):
        if column in (*roles, group) or not (column.name or column.quantities or column.words):
            continue
        if reason := why_no_input(column) if wanted is None else "not asked for":
            left_out.append((column.name or f"column {letter(position)}", reason))
        else:
            inputs.append(column)
    return target, weights, group, inputs, left_out


def _check_row_count(count: int, dropped: int) -> None:
    if count < MIN_ROWS:
        after = f" once {dropped:,} with blanks are dropped" if dropped else ""
        raise InputError(f"too few rows: the table has {count} of data{after}, and a fit needs at least {MIN_ROWS}")


def _check_target(name: str, values: Floats) -> None:
    check_squarable(values)
    if values.min() == values.max():
        raise InputError(f"the target {name!r} is constant, {values[0]:g} in every row, so there is nothing to find")


def _row_weights(name: str, values: Floats, rows: Ints, are_sigmas: bool) -> Floats:
    what = "a standard deviation" if are_sigmas else "a weight"
    if values[lowest := values.argmin()] <= 0:
        raise InputError(f"row {rows[lowest]}, column {name!r}: {what} must be positive, not {values[lowest]:g}")
    if not are_sigmas:
        return values
    if not _SIGMA_SIZES[0] <= values[worst := np.abs(np.log(values)).argmax()] <= _SIGMA_SIZES[1]:
        limits = " to ".join(map(str, _SIGMA_SIZES))
        raise InputError(f"row {rows[worst]}, column {name!r}: {what} must be {limits}, not {values[worst]:g}")
    return 1 / values**2
