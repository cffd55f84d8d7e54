import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from hgsfi_dist.batch.plan import Cell
from hgsfi_dist.data.disturbance import UNDISTURBED
from hgsfi_dist.data.problems import Criterion, GeneratedProblem, TableProblem, Truth
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.registry import differences, find_method
from hgsfi_dist.methods.regressors import BASELINES
from hgsfi_dist.scoring.run import run_once
from hgsfi_dist.settings import Budget
from tests.searching import table

FEW = {"ridge": {}, "forest": {"forest.trees": 20}, "boosting": {"boosting.trees": 40}}
PLANE = GeneratedProblem(
    name="plane", truth=Truth("2*a - b + 3", ("a", "b"), ((1, 3), (1, 3))), points=100, criterion=Criterion("r2", 0.999)
)
PLUG_INS = """
import numpy as np
import sympy
from sklearn.linear_model import LinearRegression

from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.methods.protocol import GENERATION, Method, Outcome
from hgsfi_dist.settings import Settings


class Plane(LinearRegression):
    def sympy(self):
        return self.intercept_ + self.coef_ @ sympy.symbols("x0 x1")


class Kinked(Plane):
    def predict(self, X):
        return np.e * np.abs(X[:, 0] - 2) + np.maximum(X.max(axis=1), 2.5) / 3

    def sympy(self):
        a, b = sympy.symbols("x0 x1")
        return sympy.E * abs(a - 2) + sympy.Max(a, b, 2.5) / 3


class Misprinted(Plane):
    def sympy(self):
        return "x0 + x1"


def search(data, settings, seed, meter):
    return Outcome(parse("2*a - b + 3", data.names), 1.0, "done", np.zeros(1, GENERATION))


METHOD = Method("guess", "1", Settings, __name__)
"""


def run(problem, name, settings=None, seed=0, **budget):
    method = find_method(name)
    chosen = method.settings.from_keys(FEW.get(name, {}) | (settings or {}))
    if method.check:
        method.check(chosen, problem.names)
    return run_once(problem, method, chosen, Budget(**budget), UNDISTURBED, seed).row


def split(data, rows=80):
    train, test = np.split(np.arange(len(data)), [rows])
    return TableProblem(name="table", train=data.take(train), held_out=data.take(test))


@pytest.fixture
def plug_ins(tmp_path, monkeypatch):
    (tmp_path / "lab_models.py").write_text(PLUG_INS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("lab_models", None)


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_has_scores_and_a_size_but_no_formula(name):
    row = run(PLANE, name)
    assert (row.formula, row.constants, row.correct, row.stop_reason) == (None, None, False, "fitted")
    assert row.held_out_r2 > 0.9
    assert row.success == (name == "ridge")
    assert row.size == 9 if name == "ridge" else row.size > 200


@pytest.mark.parametrize("name", BASELINES)
def test_units_do_not_matter_to_a_baseline(name):
    data = table("a*b", rows=120)
    moved = replace(data, inputs=data.inputs * [1e-9, 1] + [0, 1.7e9], target=data.target * 1e-30)
    assert run(split(moved), name).held_out_r2 == pytest.approx(run(split(data), name).held_out_r2, abs=0.01)


@pytest.mark.parametrize("name", [*BASELINES, "sklearn.linear_model.LinearRegression"])
def test_weights_count(name):
    data = table("a + b", rows=300)
    spoiled = (np.arange(300) % 2 == 0) & (np.arange(300) < 240)
    data = replace(data, target=data.target + 3 * spoiled, weights=np.where(spoiled, 1e-4, 1.0))
    assert run(split(data, 240), name).held_out_r2 > 0.7
    assert run(split(replace(data, weights=None), 240), name).held_out_r2 < 0


@pytest.mark.parametrize("name", BASELINES)
@pytest.mark.parametrize("rows", [2, 3])
def test_the_smallest_tables(name, rows):
    assert np.isfinite(run(TableProblem(name="tiny", train=table("a", rows=rows)), name).rmse)


@pytest.mark.parametrize(
    ("name", "whole"),
    [
        ("forest", RandomForestRegressor(20, random_state=3)),
        ("boosting", HistGradientBoostingRegressor(max_iter=40, min_samples_leaf=4)),
    ],
)
def test_trees_grown_under_the_meter_are_those_of_one_fit(name, whole):
    problem = split(table("a*b", rows=120))
    inputs = StandardScaler().fit_transform(problem.train.inputs)
    target = StandardScaler().fit_transform(problem.train.target[:, None])[:, 0]
    assert run(problem, name, seed=3).r2 == pytest.approx(whole.fit(inputs, target).score(inputs, target))


@pytest.mark.parametrize("name", ["forest", "boosting"])
def test_time_stops_the_trees_and_their_count_replays_the_run(name):
    endless = {f"{name}.trees": 100_000}
    timed = run(PLANE, name, endless, max_seconds=0.1)
    assert timed.stop_reason == "max_seconds"
    assert run(PLANE, name, endless, max_evaluations=timed.evaluations).held_out_rmse == timed.held_out_rmse
    assert run(PLANE, name, max_evaluations=13).evaluations == 13


def test_a_regressor_gets_its_parameters_and_the_folds_of_the_searches():
    problem = TableProblem(name="table", train=(data := table("a*b")), in_suite=False, merged=True, folds=5)
    row = run(problem, "sklearn.svm.SVR", {"regressor.parameters": ["C: 30", "kernel: poly"]})
    folds = PredefinedSplit(problem.fold_of_rows)
    predicted = cross_val_predict(SVR(C=30, kernel="poly"), data.inputs, data.target, cv=folds)
    assert row.held_out_r2 == pytest.approx(r2_score(data.target, predicted))
    assert row.size is None


def test_standardising_a_regressor():
    problem = split(table("1000*a*b", rows=120))
    assert run(problem, "sklearn.svm.SVR").held_out_r2 < 0.1
    assert run(problem, "sklearn.svm.SVR", {"regressor.standardise": True}).held_out_r2 > 0.9


def test_a_regressor_gets_the_seed_of_its_run():
    problem, name = split(table("a*b", rows=120)), "sklearn.tree.ExtraTreeRegressor"
    first, again, other = (run(problem, name, seed=seed).held_out_rmse for seed in (1, 1, 2))
    assert first == again != other


def test_parameters_are_part_of_the_identity_but_their_spelling_is_not():
    method = find_method("sklearn.svm.SVR")

    def run_id(parameters):
        return Cell(PLANE, method, method.settings.from_keys({"regressor.parameters": parameters})).run_id(0)

    spelled = run_id(["shrinking: false", "C: 1e1", "kernel: 'rbf'"])
    assert spelled == run_id({"C": 10.0, "kernel": "rbf", "shrinking": False})
    assert len({spelled, run_id([]), run_id(["C: 2"])}) == 3


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("sklearn.svm.SVRR", [], "did you mean SVR"),
        ("sklearn.svm.SVC", [], "not a scikit-learn regressor"),
        ("sklearn.svm", [], "named by its class"),
        ("sklearn.svm.SVR", ["c: 1"], "unexpected keyword argument 'c'"),
        ("sklearn.svm.SVR", ["C: -1"], "'C' parameter of SVR must be"),
        ("sklearn.svm.SVR", ["C: float(2)"], r"Got 'float\(2\)'"),
        ("sklearn.svm.SVR", ["C"], "such as C: 10"),
        ("sklearn.svm.SVR", ["C: 1", "C: 2"], "twice"),
        ("sklearn.ensemble.VotingRegressor", [], "estimators"),
    ],
)
def test_refusals(name, parameters, message):
    with pytest.raises(InputError, match=message):
        run(PLANE, name, {"regressor.parameters": parameters})


def test_the_formula_of_a_regressor_is_judged(plug_ins):
    assert run(PLANE, "lab_models.Plane").correct
    kinked = run(PLANE, "lab_models.Kinked")
    assert "abs(" in kinked.formula
    assert not kinked.correct
    with pytest.raises(InputError, match="is not its model"):
        run(PLANE, "lab_models.Misprinted")
    with pytest.raises(InputError, match="data's units"):
        run(PLANE, "lab_models.Plane", {"regressor.standardise": True})
    notes = differences(["lab_models.Plane", "ridge"])
    assert ["no formula" in note for note in notes] == [False, True]


def test_a_plug_in_needs_no_prepare(plug_ins):
    assert run(PLANE, "lab_models").correct
