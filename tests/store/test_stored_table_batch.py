"""format_1_table/ holds a batch on a user's table, written by the first release. Never remake it."""

import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist import InputError, load_model, load_results, read_table
from hgsfi_dist.batch.plan import Cell
from hgsfi_dist.cli.main import main
from hgsfi_dist.planning.job import plan_job
from tests.batch.support import store_here
from tests.cli.commands import run
from tests.naive import evaluate

FIXTURE = Path(__file__).with_name("format_1_table")
TABLES = ("runs", "generations", "fronts")
SOURCE = {"data.path": str(FIXTURE / "pump.csv"), "data.target": "flow", "method": "hgsfi", "budget.evaluations": 600}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURE / "batch", tmp_path / "batch")


def assert_holds_the_fixture(batch):
    for table in TABLES:
        stored, loaded = pd.read_parquet(FIXTURE / "batch" / table), getattr(batch, table)
        kept = loaded[loaded["run_id"].isin(stored["run_id"])][stored.columns]
        in_order = [rows.sort_values("run_id", kind="stable", ignore_index=True) for rows in (kept, stored)]
        pd.testing.assert_frame_equal(*in_order, check_exact=True)


def test_it_opens_whole(folder):
    batch = load_results(folder)
    assert_holds_the_fixture(batch)
    assert batch.summary[["method", "finished"]].to_numpy().tolist() == [["frontier", 2], ["hgsfi", 2]]
    for stored in batch.runs.itertuples():
        train, _, _, data_id = batch.sample(stored.run_id)
        errors = evaluate(stored.formula, dict(zip(train.names, train.inputs.T, strict=True))) - train.target
        assert (data_id, train.weights @ errors**2) == (stored.data_id, pytest.approx(stored.ss_residual))


def test_it_is_reported(folder, capsys):
    assert main(["report", str(folder)]) == 0
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "speed (rpm)" in page
    assert "Best fitness by generation in the best run of frontier" in page
    for stored in load_results(folder).runs.itertuples():
        assert main(["report", str(folder), "--run", stored.run_id]) == 0
        assert f"flow = {stored.formula}" in capsys.readouterr().out


def test_its_answer_loads_with_errors_and_intervals(folder):
    model, rows = load_model(folder), read_table(FIXTURE / "pump.csv")
    (stored,) = load_results(folder).runs.query("formula == @model.formula_").head(1).itertuples()
    columns = dict(zip(model.variables_, rows[model.feature_names_in_].to_numpy().T, strict=True))
    np.testing.assert_allclose(model.predict(rows), evaluate(stored.formula, columns))
    low, high = model.predict_interval(rows, sample_weight=rows["w"])
    assert ((low < rows["flow"]) & (rows["flow"] < high)).mean() > 0.85
    assert "Held-out" in model.summary()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_its_pickled_estimator_opens_whole():
    model, rows = pickle.loads((FIXTURE / "estimator.pickle").read_bytes()), read_table(FIXTURE / "pump.csv")
    columns = dict(zip(model.variables_, rows[model.feature_names_in_].to_numpy().T, strict=True))
    np.testing.assert_allclose(model.predict(rows), evaluate(model.formula_, columns))
    np.testing.assert_allclose(evaluate(model.display_, columns), model.predict(rows), 1e-14)
    assert model.front_.query("chosen")["formula"].tolist() == model.alternatives_["formula"].tolist()
    assert model.display_ in model.summary() and model.sympy().free_symbols
    assert set(model.constants_["status"]) == {"unknown"}
    with pytest.raises(InputError, match="fit it again"):
        model.predict_interval(rows)


def test_its_runs_of_the_thesis_method_replay_identically(folder, capsys):
    for run_id in load_results(folder).runs.query("method == 'hgsfi'")["run_id"]:
        assert main(["replay", str(folder), run_id]) == 0
    assert capsys.readouterr().out.count("Identical") == 2


def test_a_stored_cell_can_grow(folder):
    batch = load_results(folder)
    stored = batch.cells[1]
    cell = Cell.from_recipe(batch.manifest.cells[stored.cell_id], stored.problem)
    assert store_here(folder, replace(cell, runs=3)) == [(0, 2)]
    assert list(load_results(folder).summary["finished"]) == [2, 3]


def test_the_command_adds_runs_on_the_same_rows(folder):
    words = [f"{key}={value}" for key, value in SOURCE.items()]
    done = run([*words, "data.weights=w", "data.held_out=0.2", "cluster.cpus=1", "out=batch"], folder.parent)
    assert done.returncode == 0, done.stderr
    batch = load_results(folder)
    assert_holds_the_fixture(batch)
    assert (len(pd.read_parquet(folder / "runs")), batch.runs["data_id"].nunique()) == (5, 1)


def test_known_errors_are_stored_and_make_other_data(tmp_path):
    (cell,) = plan_job(SOURCE | {"data.sigma": "w", "data.held_out": 0.2}).plan.cells
    store_here(tmp_path, cell)
    train, held_out, _, data_id = load_results(tmp_path).sample(cell.run_id(0))
    assert (train.known_errors, held_out.known_errors, data_id) == (True, True, cell.problem.data_id(0))
    np.testing.assert_array_equal(train.weights, cell.problem.train.weights)
    assert replace(cell.problem, train=replace(train, known_errors=False)).data_id(0) != data_id
