"""Conclusions over many measured tables, and runs that have no formula."""

import errno
import os
import signal
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hgsfi_dist import Report
from hgsfi_dist.analysis.tables.overview import main_tables
from hgsfi_dist.analysis.tables.terminal import plain_lines
from hgsfi_dist.errors import InputError
from hgsfi_dist.report import main
from tests.analysis.support import FAIL, SKIP, SMALL, planned, real_run, rows_of, stored

NEIGHBOURS = "sklearn.neighbors.KNeighborsRegressor"
METHODS = "method=ridge,forest,boosting"


def suite(folder, count):
    for number in range(count):
        a, b, noise = np.random.default_rng(number).uniform(1, 3, (3, 40))
        pd.DataFrame({"a": a, "b": b, "y": a * b + 0.1 * noise}).to_csv(folder / f"t{number:02}.csv", index=False)
    (folder / "study.yaml").write_text("tables: t*.csv\ntarget: y")
    return f"+suite={folder / 'study.yaml'}"


def scored(score):
    """An outcome with the held-out R² that `score(table, method, run)` gives."""
    first = cache(lambda cell: real_run(cell, 0))
    cells = []

    def outcome(cell, run):
        cells[:] = cells or [cell]
        value, result = score(int(cell.problem.name[1:]), cell.method.name, run), first(cells[0])
        return value if value in (FAIL, SKIP) else replace(result, row=replace(result.row, held_out_r2=value))

    return outcome


def page_of(report, folder):
    report.write_html(folder / "page.html")
    return (folder / "page.html").read_text()


def test_tables_are_ranked_by_their_medians_over_splits(tmp_path):
    def score(table, method, run):
        usual = {"ridge": 0.5, "forest": 0.7, "boosting": 0.6 + 0.2 * (table < 3)}[method] + table / 100
        return usual + [0, 0.001, 0.3 if method == "ridge" else -50][run]

    batch = stored(tmp_path / "out", planned(suite(tmp_path, 14), METHODS, "data.repeats=3"), scored(score))
    report = Report(batch)
    medians = batch.runs.pivot_table("held_out_r2", "problem", "method", "median")
    np.testing.assert_allclose(report.scores[medians.columns], medians)
    assert report.ranks["mean_rank"].to_dict() == pytest.approx({"forest": 17 / 14, "boosting": 25 / 14, "ridge": 3})
    assert report.ranks["best_on"].tolist() == [11, 3, 0]
    assert report.friedman.p == pytest.approx(stats.friedmanchisquare(*medians.to_numpy().T).pvalue)
    assert report.sections.verdict.startswith("forest ranks first in these runs. It beats ridge")
    pooled = report.comparisons.query("problem == 'All problems' and second == 'boosting'").iloc[0]
    assert (pooled["pairs"], pooled["p"]) == (14, pytest.approx(stats.binomtest(11, 14).pvalue))
    assert "share rows" in report.comparisons.iloc[-1]["conclusion"]

    screen = [line for table in main_tables(batch.results) for line in plain_lines(table)]
    assert len(screen) < 15
    assert (
        "Nemenyi's critical difference is 0.89: forest is ahead of ridge by more, and is within it of boosting."
        in screen
    )
    assert len(report.tables["results"].frame) == 3 * len(report.tables["scores"].frame) == 42
    dots, bars = (layer["data"] for layer in report.figures["critical-difference"].plot.as_dict()["layers"][1:3])
    assert dots["rank"].tolist() == report.ranks["mean_rank"].tolist()
    np.testing.assert_allclose(bars[["a", "b"]], [[17 / 14, 25 / 14]], atol=0.05)


def test_runs_without_a_score_count_as_the_worst(tmp_path):
    def score(table, method, run):
        return {"ridge": 0.5, "forest": FAIL if run else 0.9, "boosting": 0.9 if run else None}[method]

    report = Report(stored(tmp_path / "out", planned(suite(tmp_path, 2), METHODS, "data.repeats=3"), scored(score)))
    assert report.scores.iloc[0].to_dict() == {"ridge": 0.5, "forest": -np.inf, "boosting": 0.9}
    assert report.ranks["unscored"].to_dict() == {"boosting": 2, "ridge": 0, "forest": 4}
    assert [row["Median R² held out"] for row in rows_of(report.tables["results"])[:2]] == ["0.500000", "-inf"]
    assert list(rows_of(report.tables["scores"])[0].values())[2:] == ["0.5000", "-inf‡", "*0.9000‡"]
    page = page_of(report, tmp_path)
    assert "No held-out score for 6 runs" in page
    assert "no size or no score for forest" in page


def test_only_splits_that_all_have_run_are_compared(tmp_path):
    def score(table, method, run):
        return SKIP if run and method == "forest" else 0.9 if run else 0.2 if method == "forest" else 0.1

    words = suite(tmp_path, 2), "method=ridge,forest", "data.repeats=3"
    report = Report(stored(tmp_path / "out", planned(*words), scored(score)))
    assert list(report.ranks.index) == ["forest", "ridge"]
    assert "incomplete" in " ".join(report.tables["ranks"].notes)


@pytest.mark.parametrize("ended", [0, 1, 2, 5])
def test_a_study_under_way_ranks_all_settings_on_the_tables_that_they_have_reached(tmp_path, ended):
    outcome = scored(lambda table, method, run: 0.5 if 2 * table + (method == "forest") < ended else SKIP)
    report = Report(stored(tmp_path / "out", planned(suite(tmp_path, 3), "method=ridge,forest"), outcome))
    assert "incomplete" in page_of(report, tmp_path)
    assert ("ranks" in report.tables) == (ended == 5)
    if ended == 5:
        assert report.scores.shape == (2, 2)
        assert "Left out: t02." in " ".join(report.tables["ranks"].notes)


def test_a_method_added_on_one_table_is_named_and_changes_no_rank(tmp_path):
    outcome = scored(lambda table, method, run: 0.9 if (method == "ridge") == (table > 0) else 0.1)
    before = Report(stored(tmp_path / "out", planned(words := suite(tmp_path, 3), "method=ridge,forest"), outcome))
    ranks = before.ranks
    after = Report(stored(tmp_path / "out", planned(words, "method=boosting", "problems=[t00]"), outcome))
    pd.testing.assert_frame_equal(after.ranks, ranks)
    assert "Not run on all these tables, and so not ranked: boosting." in after.tables["ranks"].notes


def test_two_methods_on_ones_own_tables_are_compared(tmp_path):
    suite(tmp_path, 3)
    paths = ",".join(map(str, sorted(tmp_path.glob("*.csv"))))
    plan = planned(f"data.path=choice({paths})", "data.target=y", "method=ridge,forest")
    page = page_of(Report(stored(tmp_path / "out", plan, scored(lambda _, method, run: len(method) / 10))), tmp_path)
    assert "Whether forest or ridge has a higher R² on held-out rows is not resolved: table by table" in page
    assert "a median difference of 0.1 (no 95% interval yet; corrected p = 0.25; 3 tables)" in page
    assert "cannot be paired" not in page


def test_one_table_under_several_splits_is_not_taken_for_many(tmp_path):
    plan = planned(suite(tmp_path, 1), "method=ridge,forest", "data.split_seed=0,1")
    report = Report(stored(tmp_path / "out", plan))
    assert "not independent" in " ".join(report.tables["ranks"].notes)
    assert "have the same rows" in report.sections.conclusions[0].conclusion


@pytest.mark.parametrize("methods", [NEIGHBOURS, f"ridge,{NEIGHBOURS},hgsfi"])
@pytest.mark.parametrize("source", ["tables", "generated", "own", "repeated"])
def test_runs_without_a_formula_are_reported(tmp_path, capfd, source, methods):
    tables, own = suite(tmp_path, 2), [f"data.path={tmp_path / 't00.csv'}", "data.target=y"]
    words = {
        "tables": [tables],
        "generated": ["+suite=nguyen", "problems=[nguyen1,nguyen2]", "runs=1"],
        "own": own,
        "repeated": [*own, "data.repeats=2"],
    }[source]
    batch = stored(tmp_path / "out", planned(*words, f"method={methods}", *SMALL * ("hgsfi" in methods)))
    assert main([str(batch.path), "--export", str(tmp_path / "paper"), "--formats", "csv,tex"]) == 0
    assert main([str(batch.path), "--run", batch.runs.query("method == @NEIGHBOURS")["run_id"].iloc[0]]) == 0
    out, errors = capfd.readouterr()
    assert f"{NEIGHBOURS} gives no formula" in out
    assert errors == ""
    page = (batch.path / "report.html").read_text()
    assert ("No run gave a formula" in page) == (methods == NEIGHBOURS)
    assert "could not be drawn" not in page


def test_one_table_has_no_ranks(tmp_path):
    report = Report(stored(tmp_path / "out", planned(suite(tmp_path, 1), "method=ridge", "data.repeats=5")))
    scores = np.sort(report.results.runs["held_out_r2"])
    assert rows_of(report.tables["results"])[0]["Held out quartiles"] == f"{scores[1]:.4f} to {scores[3]:.4f}"
    with pytest.raises(InputError, match="ranks need two settings"):
        _ = report.friedman


def test_a_full_disk_leaves_the_earlier_page_whole(tmp_path):
    resource = pytest.importorskip("resource")
    batch = stored(tmp_path / "out", planned(suite(tmp_path, 1), "method=ridge"))
    Report(batch).write_html(page := batch.path / "report.html")
    whole, files = page.read_bytes(), sorted(batch.path.iterdir())

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) // 2,) * 2)

    command = [sys.executable, "-B", "-m", "hgsfi_dist.report", batch.path]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_files)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f"{page}: {os.strerror(errno.EFBIG)}" in done.stderr
    assert (page.read_bytes(), sorted(batch.path.iterdir())) == (whole, files)
