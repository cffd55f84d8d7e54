import numpy as np
import pytest

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.problems import Truth
from hgsfi_dist.expression.parsing import parse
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
