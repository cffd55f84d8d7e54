"""Reading a batch's folder, finished or not."""

import os
import warnings
from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hgsfi_dist.data.disturbance import Disturbance
from hgsfi_dist.data.problems import Problem, Sample, StudyTable, from_recipe
from hgsfi_dist.errors import InputError
from hgsfi_dist.fitting.model import Model
from hgsfi_dist.methods.history import FIGURE_19, History
from hgsfi_dist.store.files import DamagedFileError, read_parquet, write_parquet
from hgsfi_dist.store.fitted_rows import read_rows
from hgsfi_dist.store.manifest import Command, Manifest
from hgsfi_dist.store.schema import FRONTS, GENERATIONS, OK, RUNS, SUMMARY, schemas_for, with_later_labels
from hgsfi_dist.store.splits import with_splits


class StoredCell(NamedTuple):
    """A problem under one setting, as it was planned. Its method need not be installed."""

    cell_id: str
    setting_id: str
    problem: Problem
    method: str
    algorithm_version: str
    settings: dict[str, Any]  # those off their defaults, by key
    budget: dict[str, Any]
    disturbance: Disturbance
    base_seed: int
    runs: int
    history: History


class StoredBatch:
    """A folder of results. Each table is read when first used, in the order of the plan."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        if (manifest := Manifest.read(self.path)) is None:
            raise InputError(f"{path} is not the folder of a batch: it has no readable batch.json")
        self.manifest: Manifest = manifest
        self._problems: dict[str, Problem] = {}

    @cached_property
    def runs(self) -> pd.DataFrame:
        return self._runs.to_pandas()

    @cached_property
    def generations(self) -> pd.DataFrame:
        return self.read(GENERATIONS)

    @cached_property
    def fronts(self) -> pd.DataFrame:
        return self.read(FRONTS)

    @property
    def commands(self) -> list[Command]:
        """Every command that wrote to the folder, oldest first."""
        return [Command(**entry) for entry in self.manifest.commands]

    @property
    def config(self) -> dict[str, Any]:
        return self.commands[-1].config

    @cached_property
    def cells(self) -> list[StoredCell]:
        """All that any command planned."""
        return [self.cell(cell_id) for cell_id in self.manifest.cells]

    def cell(self, cell_id: str) -> StoredCell:
        recipe = self.manifest.cells[cell_id]
        filled: dict[str, Any] = recipe | {
            "problem": self.problem(recipe["problem_id"]),
            "disturbance": Disturbance.among(recipe),
            "history": History.from_recipe(recipe["history"]) if "history" in recipe else FIGURE_19,
        }
        return StoredCell(*(filled[name] for name in StoredCell._fields))

    def problem(self, problem_id: str) -> Problem:
        if problem_id not in self._problems:
            recipe = self.manifest.problems[problem_id]
            problem = from_recipe(recipe, partial(read_rows, self.path))
            self._problems[problem_id] = with_splits(self.path, problem) if isinstance(problem, StudyTable) else problem
        return self._problems[problem_id]

    def row(self, run_id: str) -> dict[str, Any]:
        """One row of runs/, with None for a null."""
        rows: list[dict[str, Any]] = self._runs.filter(pc.field("run_id") == run_id).to_pylist()
        if not rows:
            raise InputError(f"{self.path} has no run {run_id!r}")
        return rows[0]

    def sample(self, run_id: str) -> Sample:
        """The rows that a run was given."""
        row = self.row(run_id)
        return self.problem(row["problem_id"]).sample(row["seed"], Disturbance.among(row))

    def model(self, run_id: str) -> Model:
        """A finished run's formula, with its constants, their covariance, its noise model and its columns."""
        row = self.row(run_id)
        if row["status"] == OK and row["formula"] is None:
            raise InputError(f"run {run_id} is of {row['method']}, which gives no formula")
        if row["formula"] is None:
            raise InputError(f"run {run_id} failed, so it has no model: {row['error']}")
        train = self.sample(run_id).train
        return Model.from_record(row, train.columns, train.inputs)

    def read(self, table: str, run_ids: Iterable[str] | None = None) -> pd.DataFrame:
        """The rows of runs, generations or fronts, for all stored runs or for some."""
        wanted = self._runs["run_id"] if run_ids is None else pa.array(list(run_ids), pa.string())
        rows = self._runs if table == RUNS else self._stored(table, None if run_ids is None else wanted)
        positions = pc.index_in(rows["run_id"], wanted)
        # Nulls sort last. They are the runs not wanted, and rows written just ahead of their run.
        return rows.take(pc.sort_indices(positions)[: len(rows) - positions.null_count]).to_pandas()

    @cached_property
    def _runs(self) -> pa.Table:
        rows = with_later_labels(self._stored(RUNS))
        cells = pc.index_in(rows["cell_id"], pa.array(list(self.manifest.cells), pa.string()))
        order = pa.table({"cell": cells, "run": rows["run"], "repeat": rows["repeat"]})
        return rows.take(pc.sort_indices(order, [(name, "ascending") for name in order.column_names]))

    def _stored(self, table: str, run_ids: pa.Array | None = None) -> pa.Table:
        parts = [schemas_for([])[table].empty_table()]
        for path in sorted((self.path / table).glob("[!.]*.parquet")):
            try:
                part = read_parquet(path)
            except DamagedFileError as error:
                warnings.warn(f"{error} and left out; run the batch's command again to mend it", stacklevel=2)
                continue
            parts.append(part if run_ids is None else part.filter(pc.is_in(part["run_id"], run_ids)))
        return pa.concat_tables(parts, promote_options="permissive")


def write_summary(folder: Path, summary: pd.DataFrame) -> None:
    write_parquet(folder, SUMMARY, [pa.Table.from_pandas(summary, preserve_index=False)])
