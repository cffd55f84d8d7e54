from dataclasses import replace
from math import factorial

import numpy as np
import pytest
from scipy.interpolate import pade

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.disturbance import Disturbance
from hgsfi_dist.data.problems import GeneratedProblem, Truth
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.tree import Forest
from hgsfi_dist.expression.values import freed_for
from hgsfi_dist.kernels.fits import LmSettings, fit_forest
from hgsfi_dist.kernels.rows import Rows
from hgsfi_dist.planning.suites import load_problems
from hgsfi_dist.scoring.judge import judge
from tests.naive import evaluate


def truth_of(formula, **ranges):
    return Truth(formula, tuple(ranges), tuple(ranges.values()))


def verdict(formula, truth, clean=None):
    return judge(parse(formula, truth.names), truth, clean)


LINE = truth_of("2.3*x", x=(0.5, 3))
QUARTIC = truth_of("x + x**2 + x**3 + x**4", x=(-2, 2))
SEVENTH = truth_of("x**2 - x**7", x=(-5, 5))
CUBIC = truth_of("-2.3 + 3*x + 0.45*x**2 - 1.23*x**3", x=(-5, 5))
WAVE = truth_of("3.2*sin(x) + 2.5*cos(x)", x=(-2, 18))
WEIBULL = truth_of("21.1 - 19.81*exp(-0.00177*x**3.18)", x=(0, 14))
HYPERBOLA = truth_of("x/(0.3 + 0.06*x)", x=(0, 10))
LOGISTIC = truth_of("10/(1 + 25*exp(-0.8*x))", x=(0, 10))
TWO_RATES = truth_of("2*(exp(-0.3*x) - exp(-0.6*x))", x=(0, 20))
SINE = truth_of("sin(x)", x=(-1, 1))
TINY = truth_of("2.5e-30*a/b**2", a=(1, 5), b=(1, 5))
VAST = truth_of("6.674e-11*m*n/r**2", m=(1e24, 1e25), n=(1e29, 1e30), r=(1e10, 1e11))
ARRHENIUS = truth_of("1e13*exp(-9000/t)", t=(280, 400))
SNELL = truth_of("arcsin(n*sin(a))", n=(0, 1), a=(1, 5))
GROWTH = truth_of("exp(x) + x", x=(0, 99))


@pytest.mark.parametrize(
    ("truth", "formula"),
    [
        (QUARTIC, "x*(x + 1)*(x**2 + 1)"),
        (QUARTIC, "0.998*x + 1.002*x**2 + 1.001*x**3 + 0.999*x**4"),
        (SEVENTH, "1.2*x**2 - 1.0001*x**7"),
        (CUBIC, "x*x*(-1.23*x) + 4.596 + -5.138 - (x*x*-0.45 + x*-3 - -1.758)"),  # Figure 20
        (WAVE, "4.061*cos(x - 0.9076)"),  # Figure 21
        (WAVE, "-4.05*sin(1.001*x + 3.8)"),
        (HYPERBOLA, "(-78.333 + x)/(5 + x) + 15.667"),  # Figure 24
        (WEIBULL, "21.2 - 19.9*exp(-0.002*x**3.1)"),
        (WEIBULL, "21.1 - 19.8*0.9982**abs(x)**3.17"),
        (LOGISTIC, "5.01 + 4.98*tanh(0.401*x - 1.6)"),
        (LOGISTIC, "exp(0.81*x)/(2.6 + 0.1*exp(0.81*x))"),
        (TWO_RATES, "4.1*exp(-0.45*x)*sinh(0.147*x)"),
        (TWO_RATES, "2.2*exp(-0.31*x) - 2.2*exp(-0.58*x)"),
        (TINY, "2.51e-30*a/b**2.003"),
        (TINY, "a/(6.3e14*b)**2"),
        (VAST, "6.7e-11*m*n/r**2"),
        (VAST, "7e-11*m*n/r**2.002"),
        (ARRHENIUS, "exp(29.9 - 8990/t)"),
        (SNELL, "0.99*arcsin(1.002*n*sin(a))"),
        (LINE, "2.31*x + 1e-9*sin(x)"),  # junk that was negligible already
        (LINE, "2.3*x + 1e-17*exp(3*x)"),  # though not far outside the range
        (truth_of("(x + 1)**2", x=(0, 3)), "(x + 1.01)*(x + 0.98)"),
    ],
)
def test_equivalent_forms_are_correct(truth, formula):
    assert verdict(formula, truth).correct


@pytest.mark.parametrize(
    ("truth", "formula"),
    [
        # Figure 25
        (WEIBULL, "1.257 + 0.3169*x - 0.39541*x**2 + 0.19104*x**3 - 0.01958*x**4 + 0.000598*x**5"),
        (SEVENTH, "-x**7"),
        (GROWTH, "exp(x)"),
        (SINE, "x - x**3/6 + x**5/120 - x**7/5040"),
        (LOGISTIC, "5 + 3.9*arctan(0.55*x - 2.2)"),
        (LINE, "115*sin(0.02*x)"),
        (LINE, "230*exp(0.01*x) - 230"),
        (truth_of("exp(x)", x=(0, 1)), "(1 + x/200)**201"),
        (truth_of("2*x", x=(-3, -0.1)), "-2*abs(x)"),  # equal only within the range
    ],
)
def test_approximations_are_not(truth, formula):
    inputs = {"x": np.linspace(*truth.ranges[0])}
    values = evaluate(truth.formula, inputs)
    assert np.var(evaluate(formula, inputs) - values) < 0.01 * np.var(values)
    assert verdict(formula, truth) == (False, False)


@pytest.mark.parametrize(
    ("truth", "formula"),
    [
        (LINE, "2.3*x + 0.001*sin(x)"),
        (LINE, "2.3*x + 1e-4*sin(2.1*x + 0.3)"),
        (LINE, "2.3*x*exp(0.001*x)"),
        (LINE, "2.3*x + exp(-9*x)"),
        (LINE, "2*x + 0.3*x**1.1"),
        (LINE, "2.3*x*(x + 4.01)/(x + 4)"),
        (LINE, "2.3*x + 0.01*sin(x) - 0.01*cos(x - 1.5)"),
        (SINE, "sin(x + 0.001)"),
        (QUARTIC, "x + x**2 + x**3 + x**4 + 1e-4*x**5"),
        (TINY, "2.5e-30*a/b**2 + 1e-34*b"),
        (VAST, "6.674e-11*m*n/(r + 1e6)**2"),
        (ARRHENIUS, "1e13*exp(-9000/t) + 0.001*t"),
    ],
)
def test_the_truth_plus_junk_is_not(truth, formula):
    assert verdict(formula, truth) == (False, False)


def test_a_poor_fit_of_the_true_form_is_not():
    assert verdict("1.5*x", LINE) == (False, False)


def test_the_thesis_forgives_a_constant_term_but_wants_a_closer_fit():
    assert verdict("2.3*x + 0.0005", LINE) == (False, True)
    assert verdict("2.3*x + 0.05", LINE) == (False, False)
    assert verdict("2.31*x", LINE) == (True, False)
    assert verdict("2.3*x", LINE) == (True, True)


def test_a_formula_that_protection_makes_wrong_on_a_training_row_is_not_correct():
    x = np.linspace(-5, 5, 101)
    clean = Dataset(("x",), x[:, None], evaluate(CUBIC.formula, {"x": x}))
    assert not verdict("x*(where(x == 0, 1.7e+140, -2.3/x) + 3 + 0.45*x - 1.23*x*x)", CUBIC, clean).correct
    assert verdict("-2.3 + x*(3 + 0.45*x - 1.23*x*x)", CUBIC, clean).correct


@pytest.mark.parametrize("suite", ["thesis", "nguyen", "feynman", "strogatz"])
def test_every_truth_is_correct_with_a_noisy_scale_and_wrong_with_junk(suite):
    for problem in load_problems(suite):
        truth, rows = problem.truth, problem.sample(0).train
        junk = 1e-3 * float(np.median(np.abs(rows.target)))
        assert verdict(f"1.0003*({truth.formula})", truth, rows).correct, problem.name
        assert not verdict(f"{truth.formula} + {junk}*cos(7*{truth.names[0]})", truth, rows).correct, problem.name


def noisy_verdict(formula, truth, seed=0, fit=False, points=200):
    sample = GeneratedProblem(name="law", truth=truth, points=points).sample(seed, Disturbance(0.01))
    rows, tree = sample.train, parse(formula, truth.names)
    if fit:
        forest, settings = Forest.of([freed_for(tree, rows.inputs)]), LmSettings(absolute_tolerance=0.0)
        tree = fit_forest(forest, Rows.of(rows.inputs, rows.target, None), settings).forest.tree(0)
    return judge(tree, truth, replace(rows, target=sample.clean_target), rows).correct


PRODUCT = truth_of("a*b/(1 + a)", a=(1, 5), b=(1, 5))


@pytest.mark.parametrize(
    "formula",
    [
        "1*a*b/(1 + a) + 0.01",
        "1*a*(b + 0.01)/(1 + a) + 0.01",
        "1*a*b/(1 + a)*exp(0.01*b)",
        "1*a*b/(1 + a + 0.01*b) + 0.01*sin(a) + 0.01*b**2",
    ],
)
def test_parts_that_only_fit_the_noise_are_pruned(formula):
    assert all(noisy_verdict(formula, PRODUCT, seed, fit=True) for seed in range(10))
    assert not verdict(formula, PRODUCT).correct


@pytest.mark.parametrize("extra", ["0.02", "0.01*sin(3*a)", "0.001*b**3"])
def test_an_extra_term_that_stands_out_from_the_noise_stays(extra):
    assert not noisy_verdict(f"a*b/(1 + a) + {extra}", PRODUCT)
    assert noisy_verdict(f"a*b/(1 + a) + 0.1*{extra}", PRODUCT)


def test_more_rows_show_a_smaller_term():
    formula = "a*b/(1 + a) + 0.003*sin(3*a)"
    assert [noisy_verdict(formula, PRODUCT, points=points) for points in (200, 20_000)] == [True, False]


def test_terms_too_small_alone_are_not_pruned_together():
    waves = [f" + 0.007*sin({k}*a)" for k in range(3, 15, 2)]
    assert all(noisy_verdict(f"a*b/(1 + a){wave}", PRODUCT) for wave in waves)
    assert not noisy_verdict(f"a*b/(1 + a){''.join(waves)}", PRODUCT)


@pytest.mark.parametrize(
    ("truth", "formula"),
    [
        (truth_of("a*b + 0.001*a", a=(1, 5), b=(1, 5)), "1*a*b"),
        (truth_of("a*b + 0.001*a", a=(1, 5), b=(1, 5)), "1*a*b + 0.001*b + 0.001"),
        (truth_of("m/sqrt(1 - v**2/100)", m=(1, 5), v=(1, 2)), "1*m + 0.005*m*v**2 + 0.001"),
        (SINE, "1*x - 0.16*x**3 + 0.008*x**5 + 0.001"),
    ],
)
def test_noise_excuses_no_missing_term_and_no_approximation(truth, formula):
    assert not any(noisy_verdict(formula, truth, seed, fit=True) for seed in range(10))


def test_a_true_term_that_is_lost_in_the_noise_does_not_count_against_a_formula():
    assert noisy_verdict("a*b + 0.001*a", truth_of("a*b + 0.001*a", a=(1, 5), b=(1, 5)))


def test_a_series_that_is_exact_within_the_ranges_is_not_correct():
    """Einstein's heat capacity against its series in 1/T, which gets better as the range is extended upward."""
    truth = truth_of("exp(1/t)/(t*(exp(1/t) - 1))**2", t=(0.8, 5))
    series = "1 - 1/t**2/12 + 1/t**4/240 - 1/t**6/6048 + 1/t**8/172800 - 1/t**10/5322240"
    t = {"t": np.linspace(0.8, 6.05)}
    assert np.abs(evaluate(series, t) / evaluate(truth.formula, t) - 1).max() < 1e-7
    assert verdict(series, truth) == (False, False)
    assert verdict("1/(2*t*sinh(0.5/t))**2 + 0.5 - 0.25*sin(t)**2 - 0.25*cos(t)**2 - 0.25", truth).correct


@pytest.mark.parametrize("degree_below", [0, 5], ids=["Taylor", "Pade"])
def test_an_approximant_that_is_exact_over_the_extended_range_is_not_correct(degree_below):
    truth, x = truth_of("exp(x)", x=(0, 1)), {"x": np.linspace(0, 1.25)}
    above, below = pade([1 / factorial(power) for power in range(13)], degree_below)
    formula = "/".join(
        f"({' + '.join(f'{value}*x**{power}' for power, value in enumerate(part.coeffs[::-1]))})"
        for part in (above, below)
    )
    assert np.abs(evaluate(formula, x) / np.exp(x["x"]) - 1).max() < 1e-8
    assert verdict(formula, truth) == (False, False)
