"""format_1/ was written by the first release. Never remake it: every later release must open it whole."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist.analysis.page.rendering import write_report
from hgsfi_dist.batch.plan import Cell
from hgsfi_dist.loading import load_results
from hgsfi_dist.methods.registry import find_method
from hgsfi_dist.settings import Budget
from tests.batch.support import cell, store_here
from tests.naive import evaluate

FOLDER = Path(__file__).with_name("format_1")


def test_every_table_opens_whole(tmp_path):
    batch = load_results(FOLDER)
    for table in ("runs", "generations", "fronts"):
        stored, loaded = pd.read_parquet(FOLDER / table), getattr(batch, table)
        assert len(loaded) == len(stored) > 0
        assert set(stored.columns) <= set(loaded.columns)
    assert list(batch.summary["problem"]) == ["4.1", "4.1", "4.10", "4.10", "pump", "4.1"]
    assert list(batch.summary["finished"]) == [2, 2, 2, 2, 1, 0]
    assert list(batch.summary["failed"]) == [0, 0, 0, 0, 0, 1]
    assert len(batch.commands) == 3
    write_report(batch.results, tmp_path / "report.html")
    assert "ZeroDivisionError" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_stored_formulas_give_their_scores_on_the_stored_data():
    batch = load_results(FOLDER)
    for run in batch.runs.query("status == 'ok'").itertuples():
        sample = batch.sample(run.run_id)
        predicted = evaluate(run.formula, dict(zip(sample.train.names, sample.train.inputs.T, strict=True)))
        assert sample.data_id == run.data_id
        assert np.sum((predicted - sample.train.target) ** 2) == pytest.approx(run.ss_residual)


def test_runs_keep_their_identity():
    batch = load_results(FOLDER)
    for stored in batch.cells:
        method = replace(find_method(stored.method), version=stored.algorithm_version)
        settings, budget = method.settings.from_keys(stored.settings), Budget.from_keys(stored.budget)
        today = Cell(stored.problem, method, settings, budget, stored.disturbance, stored.base_seed)
        assert today.run_id(0) in set(batch.runs["run_id"])


def test_it_can_be_extended(tmp_path):
    copy = shutil.copytree(FOLDER, tmp_path / "copy")
    store_here(copy, cell(2))
    before, after = load_results(FOLDER).runs, load_results(copy).runs
    assert len(pd.read_parquet(copy / "runs")) == len(before) + 2
    assert list(after["formula"][:9]) == list(before["formula"][:9])
