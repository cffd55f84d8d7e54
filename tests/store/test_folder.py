"""The folder of a batch: resuming, extending, damage, and readers that know nothing of us."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

from hgsfi_dist.batch.ledger import Ledger
from hgsfi_dist.batch.plan import Plan
from hgsfi_dist.batch.replay import replay
from hgsfi_dist.batch.runner import run_batch
from hgsfi_dist.batch.worker import Ended
from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.problems import TableProblem
from hgsfi_dist.errors import InputError
from hgsfi_dist.loading import load_results
from hgsfi_dist.methods.registry import BUILT_IN, find_method
from hgsfi_dist.settings import Budget, setting
from hgsfi_dist.store import collector
from hgsfi_dist.store.folder import claimed
from tests.batch.faulty import FaultySettings
from tests.batch.support import assert_same_results, cell, store_here

TABLES = ("runs", "generations", "fronts")


def table_problem(shift=0.0, names=("x",), weighted=False):
    inputs = np.random.default_rng(0).random((30, len(names)))
    rows = Dataset(names, inputs, 3 * inputs[:, 0] + shift, inputs[:, 0] + 1 if weighted else None)
    train, held_out = rows.take(np.arange(24)), rows.take(np.arange(24, 30))
    return TableProblem(name="pump", train=train, held_out=held_out, columns=names, in_suite=False)


def with_settings(base, settings):
    return replace(base, method=replace(base.method, settings=settings), settings=settings())


def assert_one_schema_for_each_table(out):
    for table in (*TABLES, "data"):
        schemas = [pq.read_schema(path) for path in (out / table).glob("*")]
        assert all(schema == schemas[0] for schema in schemas)


def test_only_missing_runs_are_done(tmp_path):
    assert len(store_here(tmp_path, cell(3))) == 3
    assert store_here(tmp_path, cell(3)) == []
    assert store_here(tmp_path, cell(5)) == [(0, 3), (0, 4)]
    assert store_here(tmp_path, cell(2)) == []
    batch = load_results(tmp_path)
    assert list(batch.runs["run"]) == [0, 1, 2, 3, 4]
    assert [stored.runs for stored in batch.cells] == [5]
    assert len(batch.commands) == 4
    assert batch.commands[0].versions["numpy"] == np.__version__


def test_other_settings_data_or_versions_make_other_runs(tmp_path):
    first = cell(2, problem=table_problem())
    later_version = replace(first, method=replace(first.method, version="2"))
    others = [cell(2, problem=table_problem(), trigger="x"), cell(2, problem=table_problem(1)), later_version]
    for each in (first, *others):
        assert len(store_here(tmp_path, each)) == 2
    batch = load_results(tmp_path)
    assert batch.runs["run_id"].nunique() == 8
    assert list(batch.summary["finished"]) == [2, 2, 2, 2]
    with pytest.raises(InputError, match="version 2"):
        replay(tmp_path, later_version.run_id(0))


def test_a_failed_row_stays_until_its_retry_replaces_it(tmp_path):
    store_here(tmp_path, cell(4), failing=[(0, 1), (0, 2)])
    assert store_here(tmp_path, cell(4), failing=[(0, 2)]) == [(0, 1), (0, 2)]
    runs = pd.read_parquet(tmp_path / "runs").sort_values("run")
    assert list(runs["status"]) == ["ok", "ok", "failed", "ok"]
    failed = runs.iloc[2]
    assert (failed["error"], failed["success"], failed["correct"]) == ("asked to", False, False)
    assert len(pd.read_parquet(tmp_path / "generations")) == 6


def test_every_setting_of_every_method_is_a_flat_column(tmp_path):
    store_here(tmp_path, cell(1, "hgsfi", population=20, max_generations=2, mutation_rate=0.25))
    runs = pd.read_parquet(tmp_path / "runs")
    for name in BUILT_IN:
        assert {spec.column for spec in find_method(name).settings.specs().values()} <= set(runs.columns)
    assert [runs[name].dtype for name in ("lm", "population", "mutation_rate")] == [bool, int, float]
    assert runs["mutation_rate"][0] == 0.25
    assert "+" in json.loads(runs["primitives"][0])


def test_a_setting_added_later_widens_every_file(tmp_path):
    @dataclass(frozen=True)
    class Later(FaultySettings):
        novelty: int = setting(7, "faulty.novelty", "Added by a later release")

    store_here(tmp_path, cell(1, "hgsfi", population=20, max_generations=2))
    store_here(tmp_path, cell(2))
    assert store_here(tmp_path, with_settings(cell(3), Later)) == [(0, 2)]
    store_here(tmp_path, cell(2, "hgsfi", population=20, max_generations=2))
    assert_one_schema_for_each_table(tmp_path)
    assert list(pd.read_parquet(tmp_path / "runs")["novelty"].fillna(0)) == [0, 7, 7, 7, 0]


def test_a_setting_cannot_shadow_a_result_or_change_a_type(tmp_path):
    @dataclass(frozen=True)
    class Shadowing(FaultySettings):
        size: int = setting(7, "faulty.size", "")

    @dataclass(frozen=True)
    class Retyped(FaultySettings):
        population: str = setting("many", "faulty.population", "")

    for settings, column in ((Shadowing, "size"), (Retyped, "population")):
        with pytest.raises(InputError, match=column):
            store_here(tmp_path, with_settings(cell(1), settings))


def test_other_tools_read_the_folder_at_every_stage(tmp_path, monkeypatch):
    monkeypatch.setitem(collector._PART_ROWS, "runs", 25)
    ledger = Ledger(Plan((cell(40),)), tmp_path, lambda progress: None, print)
    for count, task in enumerate(ledger.missing):
        if count in (0, 1, 17, 25, 39):
            assert len(pd.read_parquet(tmp_path / "runs")) == count
            assert len(pl.read_parquet(tmp_path / "runs")) == count
            assert len(duckdb.sql(f"from '{tmp_path}/runs/*.parquet'").fetchall()) == count
        ledger.record([Ended(task, None, "asked to")])
        ledger.save()
    assert len(list((tmp_path / "runs").iterdir())) == 2


@pytest.mark.parametrize("harm", ["truncate", "flip"])
@pytest.mark.parametrize("victim", ["runs/*2.*", "generations/*1.*", "fronts/*2.*", "data/*", "batch.json"])
def test_a_damaged_file_is_named_and_made_good(tmp_path, victim, harm):
    out, unbroken, problem = tmp_path / "out", tmp_path / "unbroken", table_problem()
    store_here(unbroken, cell(4, problem=problem))
    for runs in (2, 4):
        store_here(out, cell(runs, problem=problem))
    [path] = out.glob(victim)
    content = bytearray(path.read_bytes())
    if harm == "truncate":
        del content[len(content) // 2 :]
    else:
        content[40] ^= 0xFF
    path.write_bytes(content)

    notices = []
    redone = store_here(out, cell(4, problem=problem), notices=notices)
    assert len(redone) == (2 if path.parent.name in TABLES else 0)
    assert len(notices) == 1
    assert f"{path} is damaged" in notices[0]
    assert [kept.read_bytes() for kept in (out / "damaged").iterdir()] == [content]
    assert_same_results(load_results(out), load_results(unbroken))
    assert len(pd.read_parquet(out / "generations")) == 8


def test_lost_histories_do_not_cost_the_runs_of_another_command(tmp_path):
    mine, other = cell(2), cell(2, trigger="x")
    store_here(tmp_path, mine, other)
    (tmp_path / "generations/part-00001.parquet").write_bytes(b"")
    with pytest.warns(UserWarning, match="part-00001.parquet is damaged"):
        assert load_results(tmp_path).generations.empty
    assert len(store_here(tmp_path, mine)) == 2
    assert len(load_results(tmp_path).runs) == 4
    assert len(store_here(tmp_path, other)) == 2
    assert len(pd.read_parquet(tmp_path / "generations")) == 8


def test_a_crash_between_two_tables_leaves_no_row_twice(tmp_path):
    out, shorter = tmp_path / "out", tmp_path / "shorter"
    store_here(out, cell(4))
    store_here(shorter, cell(2))
    shutil.copy(shorter / "runs/part-00001.parquet", out / "runs")
    assert len(load_results(out).generations) == 4
    assert store_here(out, cell(4)) == [(0, 2), (0, 3)]
    assert [len(pd.read_parquet(out / table)) for table in TABLES] == [4, 8, 4]


def test_tables_are_stored_with_their_split(tmp_path):
    cells = [cell(1, problem=table_problem()), cell(1, problem=table_problem(names=("a", "b"), weighted=True))]
    store_here(tmp_path, *cells)
    assert_one_schema_for_each_table(tmp_path)
    assert list(pd.read_parquet(tmp_path / "data").groupby("data_id")["held_out"].sum()) == [6, 6]
    for each in cells:
        stored = load_results(tmp_path).sample(each.run_id(0))
        assert stored.data_id == each.problem.data_id(0)
        np.testing.assert_array_equal(stored.held_out.inputs, each.problem.held_out.inputs)


@pytest.mark.parametrize("budget", [Budget(max_evaluations=500), Budget(max_seconds=0.02)])
def test_a_run_replays_from_a_moved_folder(tmp_path, budget):
    endless = {"population": 50, "max_generations": 100_000, "convergence": None}
    planned = cell(1, "hgsfi", table_problem(), budget, **endless)
    store_here(tmp_path / "here", planned)
    result, stored = replay((tmp_path / "here").rename(tmp_path / "there"), planned.run_id(0))
    assert stored["stop_reason"] == ("max_seconds" if budget.max_seconds else "max_evaluations")
    for column in ("formula", "evaluations", "generations", "r2", "held_out_rmse", "stop_reason"):
        assert getattr(result.row, column) == stored[column]


@pytest.mark.parametrize("name", ["notes.txt", "batch.json", "runs"])
def test_an_unrelated_folder_is_refused_untouched(tmp_path, name):
    (tmp_path / name).write_text("[1, 2]")
    with pytest.raises(InputError, match="not a batch"):
        run_batch(Plan((cell(1),)), tmp_path)
    with pytest.raises(InputError, match="is a file"):
        run_batch(Plan((cell(1),)), tmp_path / name)
    with pytest.raises(InputError, match="not the folder of a batch"):
        load_results(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "[1, 2]")]


def test_a_second_writer_is_refused_until_the_first_dies(tmp_path):
    hold = "import sys, filelock\nwith filelock.FileLock(sys.argv[1]): print(flush=True); input()"
    command = [sys.executable, "-c", hold, tmp_path / ".writer.lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        with pytest.raises(InputError, match="another batch is writing"), claimed(tmp_path):
            pass
        writer.kill()
    assert len(store_here(tmp_path, cell(1))) == 1


def test_a_later_format_is_refused(tmp_path):
    store_here(tmp_path, cell(1))
    (tmp_path / "batch.json").write_text('{"format": "hgsfi-dist batch", "format_version": 2}')
    for attempt in (load_results, lambda out: store_here(out, cell(2))):
        with pytest.raises(InputError, match="storage format 2"):
            attempt(tmp_path)
