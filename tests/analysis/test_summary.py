"""What the summary counts, and what it keeps apart."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist.analysis.page.notebook import Report
from hgsfi_dist.batch.plan import Plan
from hgsfi_dist.data.disturbance import Disturbance
from hgsfi_dist.store.stored_batch import write_summary
from tests.analysis.support import FAIL, SKIP, SMALL, dictated, planned, stored

ONE = ("+suite=thesis", "problems=[4.9]")


def test_failed_runs_stay_in_the_denominator_and_are_paid_for(tmp_path):
    outcomes = [
        dictated(True, 4, 1.0, correct=True),
        dictated(True, 8, 2.0),
        dictated(False, 51, 9.0, stop_reason="max_seconds"),
        FAIL,
        SKIP,
    ]
    batch = stored(tmp_path, planned(*ONE, "runs=5"), lambda cell, run: outcomes[run])
    write_summary(batch.path, batch.summary)
    (row,) = pd.read_parquet(tmp_path / "summary.parquet").itertuples()
    assert (row.planned, row.runs, row.finished, row.failed, row.budget_stopped) == (5, 4, 3, 1, 1)
    assert not row.complete
    assert (row.success_rate, row.correct_rate) == (0.5, 0.25)
    assert (row.mean_generations, row.sd_generations) == (6, pytest.approx(np.sqrt(8)))
    assert row.expected_cpu_seconds == (1 + 2 + 9 + 4) / 2
    assert row.koza_effort == 500 * 8 * 7


@pytest.mark.parametrize(("outcome", "rate"), [(FAIL, 0.0), (SKIP, np.nan)])
def test_a_cell_with_no_finished_run_has_its_row(tmp_path, outcome, rate):
    batch = stored(tmp_path, planned(*ONE, "runs=2", "ga.mutation_rate=0.1,0.2"), lambda cell, run: outcome)
    write_summary(batch.path, batch.summary)
    assert list(batch.summary["mutation_rate"]) == [0.1, 0.2]
    assert list(batch.summary["success_rate"]) == pytest.approx([rate, rate], nan_ok=True)
    report = Report(batch)
    report.write_html(tmp_path / "report.html")
    assert "No run has finished" in (tmp_path / "report.html").read_text()
    assert report.export(tmp_path / "export", ["csv", "svg"])


def test_other_settings_data_and_versions_get_rows_of_their_own(tmp_path):
    (first,) = planned(*ONE, "runs=2").cells
    cells = (
        first,
        replace(first, settings=replace(first.settings, population=9)),
        replace(first, problem=replace(first.problem, points=50)),
        replace(first, method=replace(first.method, version="later")),
        replace(first, disturbance=Disturbance(0.1)),
    )
    batch = stored(tmp_path, Plan(cells), lambda cell, run: dictated(cell is first))
    assert list(batch.summary["success_rate"]) == [1, 0, 0, 0, 0]
    shown = Report(batch).tables["results"].frame[["Problem", "population", "version", "noise"]]
    assert len(shown.drop_duplicates()) == 5


def test_random_samples_of_one_problem_belong_together(tmp_path):
    batch = stored(tmp_path, planned(*ONE, "runs=3", "noise=0.01", *SMALL))
    assert batch.runs["data_id"].nunique() == 3
    (row,) = batch.summary.itertuples()
    assert row.runs == 3
    assert row.test_value_of_all == pytest.approx(batch.runs["test_value"].mean())


def test_a_run_in_two_batches_counts_once_and_finished_beats_failed(tmp_path):
    short = stored(tmp_path / "a", planned(*ONE, "runs=2"), lambda cell, run: FAIL if run else dictated(True))
    long = stored(tmp_path / "b", planned(*ONE, "runs=3"), lambda cell, run: dictated(True))
    for batches in ((short, long), (long, short), (long, long, short)):
        report = Report(*batches)
        (row,) = report.summary.itertuples()
        assert (row.planned, row.runs, row.failed, row.success_rate) == (3, 3, 0, 1)
        assert "Best Function Model" in report.run_report(short.runs["run_id"][1])
