import json
import os
import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from hgsfi_dist import InputError, SymbolicRegressor
from hgsfi_dist.methods.meter import Meter
from tests.naive import evaluate

OURS = ["hgsfi", "frontier", "miso"]


def quick(method="miso", **changes):
    return SymbolicRegressor(method, **{"max_evaluations": 1500, "random_state": 0, **changes})


def python(code, *arguments):
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def frame():
    return pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (50, 2)), columns=["wind speed (m/s)", "t"])


@pytest.fixture
def y(frame):
    return frame["t"] ** 2 - 3 * frame["wind speed (m/s)"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("method", OURS)
def test_scikit_learns_checks(method):
    results = check_estimator(quick(method), on_fail=None)
    failures = [f"{one['check_name']}: {one['exception']}" for one in results if one["status"] == "failed"]
    assert len(results) > 50
    assert [failure for failure in failures if "miso takes at most" not in failure] == []


@pytest.mark.parametrize("method", OURS)
def test_the_formula_is_the_model(method):
    x = np.array([-2, -1e-4, 0, 1e-4, 2, 3, 4])
    model = quick(method).fit(x[:, None], np.log(abs(x) + 0.1) / (x + 3))
    predicted = model.predict(x[:, None])
    assert evaluate(model.formula_, {"x0": x}) == pytest.approx(predicted)
    with np.errstate(all="ignore"):
        assert sympy.lambdify(sympy.Symbol("x0"), model.sympy())(x) == pytest.approx(predicted)
    assert model.front_.query("chosen")["formula"].item() == model.formula_


def test_columns_are_matched_by_name(frame, y):
    model = quick().fit(frame, y)
    assert model.variables_ == ("wind_speed_m_s", "t")
    assert model.score(frame, y) > 0.999
    for other in frame.iloc[:, ::-1], frame.iloc[:, ::-1].assign(note="calm"):
        np.testing.assert_array_equal(model.predict(other), model.predict(frame))
    with pytest.raises(InputError, match="lacks the columns 't'"):
        model.predict(frame.rename(columns={"t": "T"}))
    with pytest.raises(InputError, match="several columns of one name"):
        model.predict(pd.concat([frame, frame["t"]], axis=1))


@pytest.mark.parametrize("cell", [np.nan, np.inf, "n/a", None])
def test_a_bad_cell_is_named(frame, y, cell):
    model = quick().fit(frame, y)
    frame = frame.astype(float if isinstance(cell, float) else object)
    frame.loc[7, "t"] = cell
    for call in model.predict, lambda spoiled: model.fit(spoiled, y):
        with pytest.raises(InputError, match="row 7, column 't'"):
            call(frame)


def test_a_blank_target_and_dates_are_refused(frame, y):
    with pytest.raises(InputError, match="row 3, column 'y'"):
        quick().fit(frame, y.mask(y.index == 3))
    with pytest.raises(InputError, match="column 't' must be one column of real numbers"):
        quick().fit(frame.assign(t=pd.date_range("2020-01-01", periods=50)), y)


def test_names_that_python_or_sympy_know_work_as_variables():
    names = ["E", "I", "S", "N", "lambda", "gamma", "exp"]
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (40, 7)), columns=names)
    start = "E + I + S + N + lambda_ + gamma + exp(exp_)"
    y = frame.iloc[:, :6].sum(axis=1) + np.exp(frame["exp"])
    model = quick("hgsfi", settings={"start_formulas": [start], "ga.convergence": 0.999}).fit(frame, y)
    assert model.sympy().free_symbols == set(map(sympy.Symbol, names))
    assert r"\lambda" in model.latex()
    assert evaluate(model.formula_, frame.set_axis(model.variables_, axis=1)) == pytest.approx(y.to_numpy())


@pytest.mark.parametrize("method", OURS)
def test_weights_are_repeats(frame, y, method):
    repeats, y = np.arange(50) % 3, np.sin(y)
    weighted = quick(method).fit(frame, y, sample_weight=repeats)
    rows = np.repeat(np.arange(50), repeats)[::-1]
    assert quick(method).fit(frame.iloc[rows], y.iloc[rows]).formula_ == weighted.formula_


def test_a_grid_search_over_a_pipeline(frame, y):
    grid = {"symbolicregressor__settings": [{"ga.generations": 0, "ga.population": 4}, {"ga.generations": 30}]}
    found = GridSearchCV(make_pipeline(StandardScaler(), quick()), grid, cv=2).fit(frame, y)
    assert found.best_index_ == 1 and found.best_score_ > 0.99


def test_a_pickle_predicts_the_same_in_a_new_process_and_one_job_imports_no_ray(frame, y, tmp_path):
    model = quick("hgsfi").fit(frame, y)
    (tmp_path / "saved").write_bytes(pickle.dumps((model, frame, y)))
    predicted, refitted, imported = python(
        "import json, pickle, sys; model, X, y = pickle.load(open(sys.argv[1], 'rb'));"
        "print(json.dumps([model.predict(X).tolist(), model.fit(X, y).formula_, list(sys.modules)]))",
        tmp_path / "saved",
    )
    assert (predicted, refitted) == (model.predict(frame).tolist(), model.formula_)
    assert not {"ray", "sympy", "hydra"} & set(imported)


def test_importing_the_package_imports_nothing_heavy():
    imported = python("import json, sys, hgsfi_dist; print(json.dumps(list(sys.modules)))")
    assert not {"numpy", "numba", "sklearn", "pandas", "ray"} & set(imported)


def test_every_export_exists():
    import hgsfi_dist

    assert [getattr(hgsfi_dist, name).__name__ for name in hgsfi_dist.__all__] == hgsfi_dist.__all__


def test_two_jobs_find_the_same_formula():
    formulas = python(
        "import json, numpy as np; from hgsfi_dist import SymbolicRegressor as R;"
        "X = np.random.default_rng(0).uniform(1, 3, (3000, 2)); y = np.sin(X.prod(axis=1));"
        "models = [R('hgsfi', max_evaluations=1000, n_jobs=jobs, random_state=0) for jobs in (1, 2)];"
        "print(json.dumps([model.fit(X, y).formula_ for model in models]))"
    )
    assert formulas[0] == formulas[1]


@pytest.mark.parametrize("method", [*OURS, "operon"])
def test_ctrl_c_ends_an_endless_fit_and_keeps_the_last_one(frame, y, method, monkeypatch):
    if method == "operon":
        pytest.importorskip("pyoperon", reason="needs the extra operon")
    model = quick(method).fit(frame, y)
    before, spend, sent = model.predict(frame), Meter.spend, threading.Event()

    def interrupting(meter, count):
        spend(meter, count)
        if meter.evaluations > 1200 and not sent.is_set():
            sent.set()
            os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(Meter, "spend", interrupting)
    noise = np.random.default_rng(1).normal(size=(200, 4))
    with pytest.raises(KeyboardInterrupt):
        model.set_params(max_evaluations=None, max_seconds=1e6).fit(noise[:, 1:], noise[:, 0])
    np.testing.assert_array_equal(model.predict(frame), before)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"settings": {"ga.populaton": 9}}, "did you mean ga.population"),
        ({"settings": "ga.population=9"}, "must be a dict"),
        ({"max_seconds": -1}, "seconds must be at least"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_bad_parameters(frame, y, changes, message):
    with pytest.raises(InputError, match=message):
        quick(**changes).fit(frame, y)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_a_target_too_extreme_to_square_is_refused(scale):
    inputs = np.arange(1.0, 9.0)[:, None]
    with pytest.raises(ValueError, match="too extreme to square"):
        SymbolicRegressor().fit(inputs, scale * inputs[:, 0])
