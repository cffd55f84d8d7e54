"""Laws that the search must find exactly, and write tidily."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.disturbance import Disturbance
from hgsfi_dist.data.problems import GeneratedProblem, Truth
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.planning.suites import load_problems
from hgsfi_dist.scoring.judge import judge
from tests.searching import predictions, search, table

KEPLER = Path(__file__).parents[3] / "shared/data/measured/kepler.csv"


def formula_for(data, settings=None, evaluations=300_000):
    outcome, _ = search("frontier", data, settings, max_evaluations=evaluations)
    return spell(outcome.tree, data.names)


@pytest.mark.parametrize("problem", load_problems("thesis"), ids=lambda problem: problem.name)
def test_every_problem_of_the_thesis_is_recovered_and_ends_the_search(problem):
    data = problem.sample(0).train
    outcome, _ = search("frontier", data, max_evaluations=500_000)
    assert outcome.stop_reason == "exact"
    assert judge(outcome.tree, problem.truth, data).correct


@pytest.mark.parametrize(
    "formula",
    [
        "a**2 - a**7",
        "cos(2*a)",
        "6.032*exp(-a) + 0.45",
        "a**b",
        "2.5*a/b**2",
        "a/sqrt(a**2 + b**2)",
        "a",
        "3*a**2 - 2*a + 1",
        "2*pi*sqrt(a/b)",
        "a/(4*pi*b**2)",
        "maximum(a, b)",
        "1.7*abs(a - b)",
        "3*erf(0.7*a)",
        "8.314*a/(b - 0.043) - 365/b**2",
    ],
)
def test_formulas_are_tidy(formula):
    assert formula_for(table(formula)) == formula


@pytest.mark.parametrize("scale", ["2.5e-30", "2.5e+30"])
def test_the_scale_of_the_target_does_not_change_the_form(scale):
    assert formula_for(table(f"{scale}*a/b**2")) == f"{scale}*a/b**2"


@pytest.mark.parametrize(("low", "rate"), [(1e-20, "2e+20"), (1e20, "2e-20")])
def test_constants_inside_functions_follow_the_scale_of_the_inputs(low, rate):
    assert formula_for(table(f"exp(-{rate}*a)", "a", low=low / 10, high=low * 3)) == f"exp(-{rate}*a)"


@pytest.mark.parametrize("digits", [8, 12])
def test_a_table_saved_with_fewer_digits_still_counts_as_exact(digits):
    data = table("2.718*a*exp(-0.37*b)", rows=200)
    saved = np.vectorize(lambda value: float(f"{value:.{digits}g}"))
    outcome, _ = search("frontier", Dataset(data.names, saved(data.inputs), saved(data.target)), max_evaluations=10**5)
    assert (spell(outcome.tree, data.names), outcome.stop_reason) == ("2.718*a*exp(-0.37*b)", "exact")


def test_a_large_offset_does_not_make_a_rough_fit_pass_for_exact():
    data = table("101325 + 200*sin(2*a)/b", rows=200)
    rounded = replace(data, target=data.target.round())
    assert search("frontier", rounded, max_evaluations=20_000)[0].stop_reason == "max_evaluations"


def test_a_target_that_spans_43_decades():
    x = np.arange(100.0)
    assert formula_for(Dataset(("x",), x[:, None], np.exp(x))) == "exp(x)"


def test_a_wave_of_many_cycles():
    assert formula_for(table("3*sin(170*a)", "a", rows=300)) == "3*sin(170*a)"


@pytest.mark.parametrize("formula", ["a*log(a) + (1 - a)*log(1 - a)", "b*log(1/a)**0.65"])
def test_laws_of_a_share_between_0_and_1(formula):
    data = table(formula, rows=200, low=0.02, high=0.98)
    outcome, _ = search("frontier", data, max_evaluations=500_000)
    assert judge(outcome.tree, Truth(formula, data.names, ((0.02, 0.98),) * 2), data).correct


def test_irrelevant_columns_are_left_out():
    assert formula_for(table("3*c*sin(k)", "abcdefghijkl", rows=200)) == "3*c*sin(k)"


@pytest.mark.parametrize("formula", ["4.2*a**0.37*b", "3*a/(b + 0.7)", "2*a*exp(-0.8*b)", "1.3*a + 0.4*b"])
def test_noise_buys_no_terms(formula):
    truth = Truth(formula, ("a", "b", "c"), ((0.5, 5.0),) * 3)
    sample = GeneratedProblem(name="law", truth=truth, points=200).sample(0, Disturbance(0.01))
    outcome, _ = search("frontier", sample.train, max_evaluations=20_000)
    assert judge(outcome.tree, truth, replace(sample.train, target=sample.clean_target)).correct


def test_pure_noise_gives_its_mean():
    data = replace(table("a", rows=200), target=np.random.default_rng(1).normal(10, 1, 200))
    assert float(formula_for(data, evaluations=20_000)) == pytest.approx(data.target.mean(), rel=0.02)


@pytest.mark.skipif(not KEPLER.exists(), reason="needs ../shared/data/measured")
def test_six_planets_give_keplers_law():
    planets = pd.read_csv(KEPLER)
    formula = formula_for(Dataset(("a",), planets[["a"]].to_numpy(), planets["P"].to_numpy()))
    assert re.fullmatch(r"36\d\.\d+\*a\*\*1\.5", formula)


def test_a_large_table_is_fitted_on_all_its_rows():
    data = table("2*a/b", rows=200_000)
    noisy = replace(data, target=data.target * 1.17 + np.random.default_rng(1).normal(0, 0.3, len(data)))
    outcome, _ = search("frontier", noisy, max_evaluations=6000)
    least_squares = data.target * (data.target @ noisy.target) / (data.target @ data.target)
    np.testing.assert_allclose(predictions(outcome.tree, noisy), least_squares, rtol=1e-7)


def test_wind_chill_gets_twice_the_papers_fitness_in_25_nodes():
    data = load_problems("wind_chill")[0].sample(0).train
    settings = {"frontier.loss": "dead_zone", "dead_zone": 0.5, "frontier.max_size": 25}
    outcome, _ = search("frontier", data, settings, max_evaluations=60_000)
    beyond = np.maximum(np.abs(predictions(outcome.tree, data) - data.target) - 0.5, 0)
    assert len(outcome.tree) <= 25
    assert 1 / (1 + beyond.sum()) >= 0.15
