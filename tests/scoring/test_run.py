from dataclasses import replace

import numpy as np
import pytest

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.disturbance import Disturbance
from hgsfi_dist.data.problems import Criterion, GeneratedProblem, TableProblem, Truth
from hgsfi_dist.expression.primitives import BY_NAME
from hgsfi_dist.methods.registry import find_method
from hgsfi_dist.planning.suites import load_problems
from hgsfi_dist.scoring.run import run_once
from hgsfi_dist.settings import Budget
from tests.naive import evaluate

each_method = pytest.mark.parametrize("method", ["hgsfi", "miso", "frontier"])


@pytest.fixture(scope="module")
def thesis():
    return {problem.name: problem for problem in load_problems("thesis")}


def run(problem, method="hgsfi", keys=None, evaluations=3000, seed=0, noise=0.0, seconds=None):
    method = find_method(method)
    defaults = {} if problem.criterion else method.table_defaults
    settings = method.settings.from_keys({**defaults, **(keys or {})})
    return run_once(problem, method, settings, Budget(seconds, evaluations), Disturbance(noise), seed)


def table(x, y, weights=None, held_out=None):
    return TableProblem(name="table", train=Dataset(("x",), x[:, None], y, weights), held_out=held_out)


def residuals_of(formula, data):
    return data.target - evaluate(formula, dict(zip(data.names, data.inputs.T, strict=True)))


def assert_scores_are_the_formulas(result, data):
    weights = np.ones(len(data)) if data.weights is None else data.weights
    corrected = weights @ (data.target - np.average(data.target, weights=weights)) ** 2
    for row in (*result.front, result.row):
        errors = np.abs(residuals_of(row.formula, data))
        assert row.rmse == pytest.approx(np.sqrt(weights @ errors**2 / weights.sum()), rel=1e-12, abs=0)
        assert row.r2 == pytest.approx(1 - weights @ errors**2 / corrected, rel=1e-12)
        assert row.test_value == pytest.approx(1 - weights @ errors / (weights @ abs(data.target)), rel=1e-12)
    assert result.row.largest_error == errors.max()
    assert [row.formula for row in result.front if row.chosen] == [result.row.formula]


@pytest.mark.parametrize(
    ("name", "uncorrected", "corrected", "absolute"),
    [("4.6", 384.288, 320.693, 79.7468), ("4.9", 1652.95, 1647.81, 519.388)],
)
def test_the_totals_are_those_of_the_thesis_reports(thesis, name, uncorrected, corrected, absolute):
    row = run(thesis[name], evaluations=100).row
    totals = (row.ss_uncorrected, row.ss_corrected, row.sum_abs_target)
    assert totals == pytest.approx((uncorrected, corrected, absolute), rel=5e-6)


@pytest.mark.parametrize("lm", [False, True])
def test_evolved_formulas_of_every_primitive_give_their_stored_scores(thesis, lm):
    keys = {"primitives": list(BY_NAME), "ga.pi": True, "ga.population": 60, "lm.enabled": lm}
    for seed, problem in enumerate([*thesis.values()] * 2):
        result = run(problem, keys=keys | {"ga.selection": "tournament"}, evaluations=1500, seed=seed)
        assert_scores_are_the_formulas(result, problem.sample(seed).train)


@pytest.mark.parametrize("formula", ["sin(exp(exp(x + 2)))", "(x + 1e17) - 1e17 + x"])
def test_a_formula_that_lives_on_its_rounding_gives_its_stored_scores(formula):
    x = np.linspace(1, 2.5, 50) if "sin" in formula else np.linspace(1, 100, 50)
    problem = table(x, evaluate(formula, {"x": x}))
    result = run(problem, keys={"start_formulas": [formula]}, evaluations=1)
    assert_scores_are_the_formulas(result, problem.train)
    assert result.row.r2 == 1


@each_method
def test_the_printed_formula_is_the_model_where_protection_acts(method):
    x = np.array([-2, -1e-4, 0, 1e-4, 2])
    problem = table(x, np.array([0.5, -3, 1, 4, 0.7]))
    for seed in range(4):
        keys = {} if method == "miso" else {"primitives": ["+", "*", "/", "log"]}
        assert_scores_are_the_formulas(run(problem, method, keys, 1500, seed), problem.train)


@each_method
def test_weighted_and_held_out_scores_are_the_formulas(method):
    random = np.random.default_rng(0)
    x = random.uniform(1, 2, 80)
    rows = Dataset(("x",), x[:, None], 1e4 * x + random.normal(0, 300, 80), random.uniform(1, 3, 80))
    problem = TableProblem(name="table", train=rows.take(np.arange(60)), held_out=rows.take(np.arange(60, 80)))
    result, held_out = run(problem, method, evaluations=600), problem.held_out
    assert_scores_are_the_formulas(result, problem.train)
    for row in (result.row, *result.front):
        squared = np.average(residuals_of(row.formula, held_out) ** 2, weights=held_out.weights)
        assert row.held_out_rmse == pytest.approx(np.sqrt(squared))
    assert (result.row.success, result.row.correct, result.row.criterion) == (None, None, None)


@pytest.mark.parametrize("method", ["hgsfi", "frontier"])
def test_the_answer_is_in_the_units_of_the_data(method):
    x = np.linspace(0, 10, 60)
    formula = run(table(x, 3 * x**2 - 2 * x + 1), method, evaluations=10_000).row.formula
    assert np.polyfit(x, evaluate(formula, {"x": x}), 2) == pytest.approx([3, -2, 1], abs=1e-4)


@each_method
def test_overflow_never_wins(method):
    x = np.arange(100.0)
    problem = table(x, np.exp(x))
    assert_scores_are_the_formulas(run(problem, method), problem.train)


@each_method
def test_a_run_that_time_cut_short_is_replayed_by_its_evaluation_count(method):
    random = np.random.default_rng(0)
    problem = table(random.uniform(1, 5, 20_000), random.normal(size=20_000))
    timed = run(problem, method, evaluations=None, seconds=0.02).row
    counted = run(problem, method, evaluations=timed.evaluations).row
    assert (timed.stop_reason, counted.stop_reason) == ("max_seconds", "max_evaluations")
    assert (timed.formula, timed.generations) == (counted.formula, counted.generations)


@pytest.mark.parametrize("method", ["hgsfi", "frontier"])
def test_a_search_does_as_well_as_the_papers_wind_chill_formula_that_it_starts_from(method):
    [problem] = load_problems("wind_chill")
    data, start = problem.sample(0).train, problem.published.formula
    keys = {"start_formulas": [start]}
    keys |= {"frontier.loss": "dead_zone", "dead_zone": 0.5} if method == "frontier" else {}
    row = run(problem, method, keys, evaluations=600).row
    errors, published = (np.abs(residuals_of(formula, data)) for formula in (row.formula, start))
    assert row.dead_zone_fitness == pytest.approx(1 / (1 + np.maximum(errors - 0.5, 0).sum()))
    assert row.success if method == "frontier" else errors.sum() <= published.sum() * (1 + 1e-9)


def test_constants_come_with_their_standard_errors():
    x = np.linspace(1, 5, 30)
    y = 2 * x + 1 + np.random.default_rng(0).normal(0, 0.1, 30)
    keys = {"start_formulas": ["3*x + 3"], "ga.population": 2, "ga.generations": 0}
    row = run(table(x, y), keys=keys).row
    constants, covariance = np.polyfit(x, y, 1, cov=True)
    assert row.constants == pytest.approx(constants, rel=1e-6)
    assert row.standard_errors == pytest.approx(np.sqrt(covariance.diagonal()), rel=1e-6)
    assert row.undetermined == ()


def test_constants_that_the_data_cannot_determine_are_named():
    x, formula = np.linspace(1, 5, 30), "2*sin(x + 1) + 3*cos(x + 5) + 4"
    row = run(table(x, np.sin(x)), keys={"start_formulas": [formula]}, evaluations=1).row
    assert sorted(row.constants[i] for i in row.undetermined) == [1, 2, 3, 5]


def test_the_convergence_value_is_the_threshold_of_success(thesis):
    loose = run(thesis["4.8"], keys={"ga.convergence": 0.5}).row
    assert (loose.success, loose.criterion, loose.criterion_threshold) == (True, "test_value", 0.5)
    assert loose.test_value < 0.99
    endless = run(thesis["4.8"], keys={"ga.convergence": None}, evaluations=500).row
    assert (endless.success, endless.criterion_threshold, endless.evaluations_at_success) == (False, 0.99, None)


def test_the_first_success_is_where_a_converging_run_would_have_stopped(thesis):
    stopped = run(thesis["4.7"], evaluations=None).row
    row = run(thesis["4.7"], keys={"ga.convergence": None}, evaluations=stopped.evaluations + 2000).row
    assert (row.evaluations_at_success, row.generations_at_success) == (stopped.evaluations, stopped.generations)
    assert 0 < row.cpu_seconds_at_success < row.cpu_seconds


def test_under_noise_success_and_correctness_are_judged_on_clean_targets():
    truth = Truth("2.5*x", ("x",), ((1.0, 5.0),))
    problem = GeneratedProblem(name="line", truth=truth, points=400, criterion=Criterion("test_value", 0.99))
    keys = {"start_formulas": ["2*x"], "ga.population": 2, "ga.generations": 0}
    row = run(problem, keys=keys, noise=0.05).row
    assert row.test_value < 0.99 < row.criterion_value
    assert (row.success, row.correct) == (True, True)
    assert run(replace(problem, truth=replace(truth, formula="x*x")), keys=keys).row.correct is False
