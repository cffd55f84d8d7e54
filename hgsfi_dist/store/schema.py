"""The columns of a batch's tables, derived from the run's record and the methods' settings."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from types import UnionType
from typing import Any, get_args, get_origin

import pyarrow as pa

from hgsfi_dist.data.disturbance import UNDISTURBED
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.history import FIGURE_19, History
from hgsfi_dist.methods.protocol import Method
from hgsfi_dist.scoring.record import FrontRow, RunRow
from hgsfi_dist.settings import Budget, Settings

RUNS, GENERATIONS, FRONTS = "runs", "generations", "fronts"
SUMMARY = "summary.parquet"
OK, FAILED = "ok", "failed"

_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}


@dataclass(frozen=True)
class RunLabel:
    """The columns of runs/ that say which run a row is, and how it ended."""

    run_id: str
    problem: str
    method: str
    run: int
    seed: int
    status: str
    error: str | None
    cell_id: str
    problem_id: str
    setting_id: str
    data_id: str
    algorithm_version: str
    base_seed: int
    noise: float
    noise_kind: str
    outliers: float
    repeat: int = 0


def _arrow_type(kind: Any) -> pa.DataType:
    if isinstance(kind, UnionType):
        return _arrow_type(get_args(kind)[0])
    if get_origin(kind) is tuple:
        return pa.list_(pa.field("element", _arrow_type(get_args(kind)[0])))
    return _TYPES[kind]


def _columns(record: Any) -> list[tuple[str, pa.DataType]]:
    return [(entry.name, _arrow_type(entry.type)) for entry in fields(record)]


def _setting_columns(settings: type[Settings]) -> list[tuple[str, pa.DataType]]:
    return [(spec.column, _TYPES.get(spec.kind, pa.string())) for spec in settings.specs().values()]


_RUN_ID = ("run_id", pa.string())
_COMMON = pa.schema(_columns(RunLabel) + _columns(RunRow) + _setting_columns(Budget))


def _history_columns(history: History) -> pa.Schema:
    return pa.schema([_RUN_ID, *((c.name, pa.from_numpy_dtype(history.dtype[c.name])) for c in history.columns)])


def setting_values(settings: Settings) -> dict[str, Any]:
    """The settings by column. A list becomes JSON text, which every tool can group by."""
    values = {spec.column: getattr(settings, spec.column) for spec in settings.specs().values()}
    return {name: json.dumps(value) if isinstance(value, tuple) else value for name, value in values.items()}


def merged(schemas: Iterable[pa.Schema]) -> pa.Schema:
    try:
        return pa.unify_schemas(list(schemas), promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"two settings of one name must have one type; rename one: {error}") from None


def schemas_for(methods: Iterable[Method]) -> dict[str, pa.Schema]:
    """Each table's schema, with a column for every setting and figure of these methods."""
    own, histories = [], [FIGURE_19]
    for method in methods:
        histories.append(method.history)
        own.append(pa.schema(_setting_columns(method.settings)))
        for name in sorted(set(own[-1].names) & set(_COMMON.names)):
            raise InputError(f"the setting {name} of {method.name} has the name of a result; rename it")
    return {
        GENERATIONS: merged(map(_history_columns, histories)),
        FRONTS: pa.schema([_RUN_ID, *_columns(FrontRow)]),
        RUNS: merged([_COMMON, *own]),
    }


def widened(table: pa.Table, schema: pa.Schema, methods: Mapping[str, Method]) -> pa.Table:
    """The table under a schema with more columns. A run older than a setting ran with its default."""
    missing = pa.schema([field for field in schema if field.name not in table.schema.names])
    defaults = {name: setting_values(method.settings()) for name, method in methods.items()}
    row_methods = table["method"].to_pylist() if "method" in table.schema.names else [""] * len(table)
    for field in missing:
        values = [defaults.get(method, {}).get(field.name) for method in row_methods]
        table = table.append_column(field, pa.array(values, field.type))
    return with_later_labels(table.select(schema.names).cast(schema))


def with_later_labels(table: pa.Table) -> pa.Table:
    """A run older than a kind of disturbance ran without it, and one older than repeats on the first split."""
    for name, default in (UNDISTURBED._asdict() | {"repeat": 0}).items():
        if name in table.schema.names:
            table = table.set_column(table.schema.get_field_index(name), name, table[name].fill_null(default))
    return table
