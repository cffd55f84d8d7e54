"""Whole tunings through Ray, of a method whose best settings are known."""

import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist import Interval, Report, load_model, load_results, run_batch
from hgsfi_dist.cli.main import main
from tests.batch.support import ROOT, assert_same_results, started, stored_runs, wait_until
from tests.tuning.bowl import distance

BOWL = "tests.tuning.bowl"
LINES = """
criterion: {measure: r2, threshold: 0.99}
points: 20
problems:
  near: {formula: 2*x, ranges: {x: [-1, 1]}}
  far: {formula: 2*x, ranges: {x: [-9, 9]}}
"""
AXES = {"bowl.x": "interval(0,1)", "bowl.rate": "tag(log,interval(1e-5,1))"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuning")
    (folder / "lines.yaml").write_text(LINES)
    return folder


@pytest.fixture(autouse=True)
def workers_find_the_bowl(monkeypatch):
    monkeypatch.chdir(ROOT)


def words(home, out, *more):
    axes = [f"{key}={text}" for key, text in AXES.items()]
    job = [f"suite={home / 'lines.yaml'}", f"method={BOWL}", f"bowl.slow_while={home / 'slow'}"]
    return ["-m", *job, *axes, "tune.runs=300", f"out={out}", *more]


@pytest.fixture(scope="module")
def tuned(home):
    """The finished command, and its folder."""
    command = [sys.executable, "-m", "hgsfi_dist", *words(home, home / "whole", "cluster.cpus=1")]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done, home / "whole"


def record_of(out):
    record = load_results(out).tuning
    del record["command"]
    return record


def test_it_finds_the_bottom_within_its_runs_and_drops_losers_early(tuned):
    record, batch = record_of(tuned[1]), load_results(tuned[1])
    assert distance(record["winner"]["bowl.x"], record["winner"]["bowl.rate"]) < 0.12
    assert 290 <= len(batch.runs) <= 300
    assert tuned[0].stderr.endswith(f"{len(batch.runs)}/{len(batch.runs)} runs\n")
    assert len(batch.commands) == 1
    candidates = pd.DataFrame(record["candidates"])
    assert candidates.runs[0] >= 5 * candidates.runs.median()


def test_the_gain_is_that_of_fresh_seeds_alone(tuned):
    (done, out), runs = tuned, load_results(tuned[1]).runs
    record = record_of(out)
    winner, defaults = (runs[runs.cell_id.isin(record["confirmation"][side])] for side in ("winner", "defaults"))
    assert list(winner.seed) == list(defaults.seed)
    assert not set(winner.seed) & set(runs.drop([*winner.index, *defaults.index]).seed)
    assert set(winner.x) == {record["winner"]["bowl.x"]}
    assert set(defaults.x) == {0.1}
    # Random settings seldom succeed here, so the search goes by the description, and the rate is given beside it.
    assert (record["objective"], record["gain"]["verdict"]) == ("description_length", "better")
    saved = defaults.description_length.to_numpy() - winner.description_length.to_numpy()
    assert record["gain"]["estimate"] == pytest.approx(np.median(saved))
    gain = record["success"]
    assert (gain["pairs"], gain["verdict"]) == (30, "better")
    assert gain["estimate"] == pytest.approx(winner.success.mean() - defaults.success.mean())
    assert 0 < gain["low"] < gain["high"]
    assert done.stdout.strip().splitlines() == [*record["conclusion"], "", f"Results: {out}"]
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "time limit" not in done.stdout
    assert "60 planned" in page
    assert all(line in page for line in record["conclusion"])
    assert Report(out).summary.runs.sum() == 60


def test_a_killed_tuning_resumes_on_two_cores_to_the_very_same_end(home, tuned, capsys):
    out = home / "broken"
    (home / "slow").touch()
    with started([sys.executable, "-m", "hgsfi_dist", *words(home, out, "cluster.cpus=1")]):
        wait_until(lambda: stored_runs(out) > 70)
    (home / "slow").unlink()
    kept = pd.read_parquet(out / "runs")
    assert main(["status", str(out)]) == 0
    shown = capsys.readouterr().out
    assert f"300 planned, {len(kept)} done" in shown
    assert main([*shlex.split(shown.splitlines()[-1])[3:], "cluster.cpus=2"]) == 0
    assert record_of(out) == record_of(tuned[1])
    assert_same_results(load_results(out), load_results(tuned[1]))
    assert set(kept.cpu_seconds) <= set(load_results(out).runs.cpu_seconds)


def test_python_finds_the_commands_runs_and_status_repeats_the_conclusion(home, tuned, capsys):
    out, before = tuned[1], record_of(tuned[1])
    sweep = {"bowl.rate": Interval(1e-5, 1, log=True), "bowl.x": AXES["bowl.x"]}
    settings = {"bowl.slow_while": home / "slow", "tune.runs": 300}
    runs = len(run_batch(settings, suite=home / "lines.yaml", method=BOWL, sweep=sweep, out=out).runs)
    said = capsys.readouterr()
    assert f"{runs}/{runs} runs, {runs} already stored" in said.err
    assert said.out.splitlines() == before["conclusion"]
    assert record_of(out) == before
    assert main(["status", str(out)]) == 0
    assert capsys.readouterr().out.endswith(said.out)


def test_a_table_is_tuned_on_its_training_rows_and_failures_lose(tmp_path, capsys):
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, 60)
    pd.DataFrame({"x": x, "y": 2 * x + random.normal(0, 0.1, 60)}).to_csv(tmp_path / "line.csv", index=False)
    table = [f"data.path={tmp_path / 'line.csv'}", "data.target=y", "data.held_out=0.3", f"out={tmp_path / 'out'}"]
    axes = ["bowl.x=0.1,0.4,0.7", "bowl.shape=round,dented,broken"]
    assert main([*table, f"method={BOWL}", *axes, "tune.runs=80", "runs=10", "cluster.cpus=1"]) == 1
    said, record = capsys.readouterr(), record_of(tmp_path / "out")
    assert (record["objective"], record["winner"]) == ("description_length", {"bowl.shape": "round", "bowl.x": 0.7})
    assert record["gain"]["low"] > 0
    assert record["held_out"]["high"] < 1
    assert record["gain"]["pairs"] == 10
    assert said.err.count("the bowl is broken") == 1
    runs = load_results(tmp_path / "out").runs
    assert f"{(runs.status == 'failed').sum()} runs failed" in said.err
    confirmed = runs[runs.cell_id.isin(record["confirmation"]["winner"])]
    assert load_model(tmp_path / "out").formula_.count("x") == 1
    assert f"the best of {len(confirmed)} runs" in said.out
    assert (tmp_path / "out" / "predictions.csv").is_file()


def wavy_table(path, rows, seed):
    random = np.random.default_rng(seed)
    x = random.uniform(-3, 3, rows)
    pd.DataFrame({"x": x, "y": 20 * np.sin(2 * x) + random.normal(0, 1, rows)}).to_csv(path, index=False)
    return path


SVR = {"method": "sklearn.svm.SVR", "sweep": {"regressor.parameters.C": Interval(0.01, 100, log=True)}}


def test_the_test_rows_have_no_say_in_the_search_and_a_seedless_baseline_counts_once(tmp_path):
    data = {"path": wavy_table(tmp_path / "train.csv", 60, 0), "target": "y"}
    data["test_path"] = wavy_table(tmp_path / "test.csv", 30, 1)
    batch = run_batch({"tune.runs": 50, "cluster.cpus": 1}, data=data, out=tmp_path / "out", **SVR)
    record, test_inputs = record_of(batch.path), set(pd.read_csv(data["test_path"]).x.round(9))
    fresh = batch.runs.cell_id.isin(record["confirmation"]["winner"] + record["confirmation"]["defaults"])
    for run_id, is_fresh in zip(batch.runs.run_id, fresh, strict=True):
        train, held_out, *_ = batch.sample(run_id)
        tested = test_inputs & {*train.inputs[:, 0].round(9), *held_out.inputs[:, 0].round(9)}
        assert len(tested) == (30 if is_fresh else 0)
    assert batch.runs.data_id[~fresh].nunique() > 1
    assert record["gain"]["estimate"] < 0.5
    assert (record["gain"]["pairs"], record["gain"]["verdict"]) == (1, "unresolved")
    assert "each split counts once" in record["conclusion"][-1]


def test_a_suite_of_tables_is_confirmed_on_every_split(tmp_path):
    for seed in range(2):
        wavy_table(tmp_path / f"wave{seed}.csv", 60, seed)
    (suite := tmp_path / "waves.yaml").write_text("tables: wave*.csv\ntarget: y\n")
    batch = run_batch({"tune.runs": 60, "data.repeats": 5, "cluster.cpus": 1}, suite=suite, out=tmp_path / "out", **SVR)
    record = record_of(batch.path)
    winner = batch.runs[batch.runs.cell_id.isin(record["confirmation"]["winner"])]
    assert winner.groupby("problem").data_id.nunique().to_dict() == {"wave0": 5, "wave1": 5}
    assert len(batch.runs) <= 60
    assert (record["gain"]["pairs"], record["gain"]["verdict"]) == (10, "better")
    assert "may flatter the winner" in record["conclusion"][-1]


def test_it_says_when_the_clock_had_a_say(home, tmp_path, capsys):
    slow = [f"bowl.slow_while={home}", "budget.seconds=0.05", "tune.runs=40", "cluster.cpus=1"]
    assert main(words(home, tmp_path, *slow)) == 0
    assert "The time limit ended 28 runs" in capsys.readouterr().out


def test_it_ends_at_once_if_every_run_fails(home, tmp_path, capsys):
    assert main(words(home, tmp_path, "bowl.shape=broken", "cluster.cpus=1")) == 1
    assert capsys.readouterr().err.count("the bowl is broken") == 1
    assert 0 < stored_runs(tmp_path) < 100
    assert not (tmp_path / "tuning.json").exists()
