"""Spoiled targets and each method's own history, from the plan to the report."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist.analysis.page.notebook import Report
from hgsfi_dist.analysis.tables.run_report import run_report
from hgsfi_dist.loading import load_results
from tests.analysis.support import SMALL, planned, stored
from tests.batch.support import cell, store_here

ONE = ("+suite=nguyen", "problems=[nguyen8]")


def test_each_disturbance_is_a_setting_with_its_own_rows(tmp_path):
    sweep = ("noise=0,0.03", "noise_kind=additive,proportional", "outliers=0,0.1")
    batch = stored(tmp_path, planned(*ONE, "method=hgsfi", *SMALL, *sweep))
    columns = ["noise", "noise_kind", "outliers"]
    kinds = [(0, "additive"), (0.03, "additive"), (0.03, "proportional")]
    expected = [[*kind, outliers] for kind in kinds for outliers in (0, 0.1)]
    assert batch.runs[columns].to_numpy().tolist() == batch.summary[columns].to_numpy().tolist() == expected
    assert batch.runs["data_id"].nunique() == batch.summary["setting"].nunique() == 6

    _, wild, additive, _, proportional, _ = samples = [batch.sample(run_id) for run_id in batch.runs["run_id"]]
    assert [sample.data_id for sample in samples] == list(batch.runs["data_id"])
    clean = wild.clean_target
    assert np.count_nonzero(wild.train.target != clean) == len(clean) / 10
    draws = (additive.train.target - clean) / np.sqrt(np.mean(clean**2))
    assert proportional.train.target / clean - 1 == pytest.approx(draws)


def test_older_runs_read_as_undisturbed_before_and_after_their_folder_grows(tmp_path):
    copy = shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "copy")
    before = load_results(copy).runs
    store_here(copy, cell(1))
    for runs in (before, pd.read_parquet(copy / "runs")):
        assert set(zip(runs["noise_kind"], runs["outliers"], strict=True)) == {("additive", 0)}


def test_each_method_stores_prints_and_plots_its_own_history(tmp_path):
    words = ("method=hgsfi,frontier", "noise=0.05", "budget.evaluations=20000", *SMALL)
    batch = stored(tmp_path, planned(*ONE, *words))
    thesis, ours = (batch.read("generations", [run_id]) for run_id in batch.runs["run_id"])
    assert set(thesis) - set(thesis.dropna(axis=1)) == {"description_length"}
    filled = {"run_id", "generation", "trials", "description_length", "best_ss_resid", "best_r2"}
    assert set(ours.dropna(axis=1)) == filled
    assert ours["description_length"].is_monotonic_decreasing

    printed = [run_report(batch, run_id) for run_id in batch.runs["run_id"]]
    assert [("Online" in text, "Length (nats)" in text) for text in printed] == [(True, False), (False, True)]
    figures = Report(batch).figures
    assert figures["nguyen8-fitness-hgsfi"].title.startswith("Best fitness")
    assert figures["nguyen8-fitness-frontier"].title.endswith("lower is better")
