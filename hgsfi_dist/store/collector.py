"""The collector: takes runs as they finish, and has them on the disk within seconds."""

import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hgsfi_dist.scoring.record import RunResult
from hgsfi_dist.store.folder import disk_errors_explained
from hgsfi_dist.store.mending import Inventory
from hgsfi_dist.store.parts import Part, part_names
from hgsfi_dist.store.schema import FRONTS, GENERATIONS, RUNS

_SAVE_SECONDS = 1.5
# A part is closed at any of these. They bound the cost of a save, the memory held, and what damage takes.
_PART_ROWS = {RUNS: 2_500, GENERATIONS: 250_000, FRONTS: 50_000}
_PART_SECONDS = 900


class _Finished(NamedTuple):
    columns: dict[str, Any]  # its label and settings
    result: RunResult | None


class Collector:
    def __init__(self, folder: Path, inventory: Inventory) -> None:
        self._folder, self._schemas, self._failed = folder, inventory.schemas, inventory.failed
        taken = set(part_names(folder)) - {inventory.empty_part}
        self._names = (name for number in count(1) if (name := f"part-{number:05}.parquet") not in taken)
        self._unsaved: list[_Finished] = []
        self._saved_at = time.monotonic()
        self._open_part()
        if not taken:
            self._part.save()  # DuckDB and Polars cannot read a table that has no file

    def add(self, columns: dict[str, Any], result: RunResult | None) -> None:
        self._unsaved.append(_Finished(columns, result))

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at >= _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        self._saved_at = time.monotonic()
        # A retried run goes where its failed row is, so that one rename swaps them and no reader sees both.
        by_part = defaultdict(list)
        for run in self._unsaved:
            by_part[self._failed.get(run.columns["run_id"])].append(run)
        self._unsaved = []
        with disk_errors_explained(self._folder):
            for name, runs in by_part.items():
                if name is None:
                    self._append(runs)
                else:
                    self._replace(Part.read(self._folder, name), runs)

    def _open_part(self) -> None:
        empty = {table: pa.Table.from_batches([], schema) for table, schema in self._schemas.items()}
        self._part = Part(self._folder, next(self._names), empty)
        self._opened_at = time.monotonic()

    def _append(self, runs: Sequence[_Finished]) -> None:
        self._part.extend(self._tables(runs))
        full = any(self._part.count(table) >= rows for table, rows in _PART_ROWS.items())
        if full or time.monotonic() - self._opened_at >= _PART_SECONDS:
            self._part.merge()
            self._part.save()
            self._open_part()
        else:
            self._part.save()

    def _replace(self, part: Part, runs: Sequence[_Finished]) -> None:
        part.drop([run.columns["run_id"] for run in runs])
        part.extend(self._tables(runs))
        part.save()

    def _tables(self, runs: Sequence[_Finished]) -> dict[str, pa.Table]:
        results = {run.columns["run_id"]: run.result for run in runs if run.result}
        rows = [run.columns | (vars(run.result.row) if run.result else {}) for run in runs]
        fronts = [{"run_id": run_id, **vars(row)} for run_id, result in results.items() for row in result.front]
        return {
            GENERATIONS: self._generations(results),
            FRONTS: pa.Table.from_pylist(fronts, self._schemas[FRONTS]),
            RUNS: pa.Table.from_pylist(rows, self._schemas[RUNS]),
        }

    def _generations(self, results: dict[str, RunResult]) -> pa.Table:
        by_kind: dict[np.dtype[Any], dict[str, NDArray[Any]]] = defaultdict(dict)
        for run_id, result in results.items():
            by_kind[result.history.dtype][run_id] = result.history
        schema = self._schemas[GENERATIONS]
        tables = [_stacked(histories, kind, schema) for kind, histories in by_kind.items()]
        return pa.concat_tables(tables or [pa.Table.from_batches([], schema)])


def _stacked(histories: dict[str, NDArray[Any]], kind: np.dtype[Any], schema: pa.Schema) -> pa.Table:
    """Histories with the same columns, by run_id. The table's other columns are null."""
    joined = np.frombuffer(b"".join(history.tobytes() for history in histories.values()), kind)
    owners = np.repeat(np.arange(len(histories)), [len(history) for history in histories.values()])
    columns = {name: pa.array(joined[name], from_pandas=True) for name in kind.names or ()}
    columns["run_id"] = pa.array(list(histories), pa.string()).take(owners)
    return pa.table([columns.get(name, pa.nulls(len(joined))) for name in schema.names], schema=schema)
