"""Putting a folder in order before more is written: after a crash, damage, or a release with more columns."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from hgsfi_dist.methods.protocol import INTERRUPTED, Method
from hgsfi_dist.store.files import DamagedFileError, read_parquet, remove, set_aside
from hgsfi_dist.store.parts import TABLES, Part, part_names, without
from hgsfi_dist.store.schema import OK, RUNS, merged, schemas_for, widened

Notify = Callable[[str], None]


def read_or_set_aside(folder: Path, name: str, notify: Notify) -> pa.Table | None:
    try:
        return read_parquet(folder / name)
    except FileNotFoundError:
        return None
    except DamagedFileError as error:
        notify(f"{error}. It is moved to {set_aside(folder, name)}, and this command's share of it is redone.")
        return None


class Inventory:
    """What a folder holds. Taking it leaves every file sound, under one schema, with each run once."""

    def __init__(self, folder: Path, methods: Mapping[str, Method], planned: Collection[str], notify: Notify) -> None:
        self.schemas = schemas_for(methods.values())
        self.finished: set[str] = set()  # of the planned runs
        self.failed: dict[str, str] = {}  # or interrupted, and so to be redone; the part that holds each
        self.empty_part: str | None = None
        self._folder, self._methods, self._planned, self._notify = folder, methods, planned, notify
        found = {name: self._mend(name) for name in part_names(folder)}
        for table in TABLES:
            stored = [schemas[table] for schemas in found.values() if table in schemas]
            self.schemas[table] = merged([*stored, self.schemas[table]])
        for name, schemas in found.items():
            if any(schema != self.schemas[table] for table, schema in schemas.items()):
                self._widen(name, schemas.keys())

    def _mend(self, name: str) -> dict[str, pa.Schema]:
        files = {table: read_or_set_aside(self._folder, f"{table}/{name}", self._notify) for table in TABLES}
        stored = {table: rows for table, rows in files.items() if rows is not None}
        whole = len(stored) == len(TABLES)
        runs = stored.get(RUNS, self.schemas[RUNS].empty_table())
        if not whole:
            # Runs that lost their histories are redone if this command can, and otherwise kept as they are.
            runs = without(runs, [run for run in runs["run_id"].to_pylist() if run in self._planned])
        if not len(runs) and not whole:
            for table in stored:
                remove(self._folder, f"{table}/{name}")
            return {}
        kept = {table: rows.filter(pc.is_in(rows["run_id"], runs["run_id"])) for table, rows in stored.items()}
        if any(len(kept[table]) < len(rows) for table, rows in stored.items()):
            Part(self._folder, name, kept).save()
        self._note(name, runs)
        return {table: rows.schema for table, rows in stored.items()}

    def _note(self, name: str, runs: pa.Table) -> None:
        if not len(runs):
            self.empty_part = name
        for run_id, status, reason in zip(
            *runs.select(["run_id", "status", "stop_reason"]).to_pydict().values(), strict=True
        ):
            if run_id not in self._planned:
                continue
            if status == OK and reason != INTERRUPTED:
                self.finished.add(run_id)
            else:
                self.failed[run_id] = name

    def _widen(self, name: str, tables: Collection[str]) -> None:
        stored = {table: read_parquet(self._folder / table / name) for table in tables}
        wide = {table: widened(rows, self.schemas[table], self._methods) for table, rows in stored.items()}
        Part(self._folder, name, wide).save()
