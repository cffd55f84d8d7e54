"""Baselines, regressors and plug-ins through the real command, its workers and its store."""

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist.cli.main import main
from tests.cli.commands import run
from tests.methods.test_regressors import PLUG_INS

NO_FORMULA = ["ridge", "forest", "boosting", "sklearn.svm.SVR"]
WITH_FORMULA = ["lab_models.Plane", "lab_models"]  # a regressor that has `sympy`, and a module that has no `prepare`
TABLE = ["data.path=plane.csv", "data.target=y", "cluster.cpus=1", "runs=1"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("regressors"), np.random.default_rng(0)
    a, b = random.uniform(1, 3, (2, 120))
    table = pd.DataFrame({"a": a, "b": b, "y": 2 * a - b + 3 + random.normal(0, 0.01, 120)})
    table.to_csv(folder / "plane.csv", index=False)
    (folder / "lab_models.py").write_text(PLUG_INS)
    return folder


def succeeded(words, folder):
    done = run(words, folder)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def sweep(folder):
    """What the command printed, and its runs by method."""
    methods = f"method={','.join(NO_FORMULA + WITH_FORMULA)}"
    printed = succeeded(["-m", *TABLE, methods, "forest.trees=10", "boosting.trees=40", "out=sweep"], folder)
    return printed, pd.read_parquet(folder / "sweep/runs").set_index("method")


def test_one_sweep_holds_every_kind_of_method(sweep, folder):
    printed, runs = sweep
    assert sorted(runs.index) == sorted(NO_FORMULA + WITH_FORMULA)
    assert (runs["held_out_r2"] > 0.9).all()
    assert sorted(runs.index[runs["formula"].notna()]) == sorted(WITH_FORMULA)
    assert runs["evaluations"][["forest", "boosting"]].tolist() == [10, 40]
    assert "ridge: gives no formula" in printed
    assert "sklearn.svm.SVR" in (folder / "sweep/report.html").read_text(encoding="utf-8")


def test_a_baseline_is_replayed(sweep, folder):
    assert main(["replay", str(folder / "sweep"), sweep[1]["run_id"]["forest"]]) == 0


def test_the_parameters_of_a_regressor_are_swept(folder):
    parameters = "regressor.parameters={C: 10, kernel: linear},{C: 0.001}"
    succeeded(["-m", *TABLE, "method=sklearn.svm.SVR", parameters, "out=svr"], folder)
    weak, strong = sorted(pd.read_parquet(folder / "svr/runs")["held_out_r2"])
    assert (weak < 0.2, strong > 0.99) == (True, True)
    assert (folder / "svr/report.html").exists()


def test_a_wrong_parameter_is_one_line_before_any_work(folder):
    done = run([*TABLE, "method=sklearn.svm.SVR", "regressor.parameters={c: 10}", "out=refused"], folder)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "unexpected keyword argument 'c'" in done.stderr
    assert not (folder / "refused").exists()
