"""What `fit_formula` finds with no starting values. The truth's own sum of squares is the mark to reach."""

import numpy as np
import pytest

from hgsfi_dist import fit_formula
from tests.naive import evaluate

UNIX = 1712345000 + 3.0 * np.arange(200)
YEARS = np.arange(2005.0, 2025.0)
LONG = np.linspace(0, 100, 2000)
PEAK = "{0}*exp(-(t - m{0})**2/(2*s{0}**2))"


def fitted(formula, t, clean, noise, **options):
    errors = noise * np.random.default_rng(1).normal(size=len(t))
    frame = {"t": t, "y": clean + errors}
    fit = fit_formula(formula, frame, "y", **options)
    assert fit.converged and fit.residual_sum_of_squares <= errors @ errors
    for predicted in (fit.predict(frame), evaluate(fit.formula, {"t": t})):
        assert ((frame["y"] - predicted) ** 2).sum() == pytest.approx(fit.residual_sum_of_squares, rel=1e-5)
    return fit


@pytest.mark.parametrize("cycles", [45, 130, 240, 900])
def test_many_cycles_give_the_true_frequency_and_no_alias(cycles):
    frequency = 2 * np.pi * cycles / 100
    fit = fitted("a*sin(w*t + p) + c", LONG, 2 * np.sin(frequency * LONG + 0.7) + 1, 0.5)
    assert fit.constants == pytest.approx({"a": 2, "w": frequency, "p": 0.7, "c": 1}, abs=0.1)


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        ("a*cos(2*pi*(t - t0)/T)", {"a": 1, "t0": 0.2, "T": 0.57}),
        ("a*sin(2*pi*f*t) + b*cos(2*pi*f*t) + c*t", {"a": 1, "b": -2, "f": 1.71, "c": 0.3}),
        ("a*sin(w*t)**2", {"a": 2, "w": 7.3}),
        ("a*exp(-t/d)*sin(w*t + p)", {"a": 3, "d": 20, "w": 11.3, "p": 1}),
        (
            "a*sin(u*t + p) + b*sin(v*t + q) + c*sin(w*t)",
            {"a": 3, "u": 4, "p": 1, "b": 1, "v": 13, "q": 2, "c": 0.4, "w": 9},
        ),
        (PEAK.format("a") + " + b + c*t", {"a": 2, "ma": 61.3, "sa": 0.08, "b": 5, "c": 0.1}),
        ("a/(1 + ((t - m)/w)**2) + c*exp(-k*t)", {"a": -2, "m": 27.7, "w": 0.1, "c": 9, "k": 0.03}),
        (
            " + ".join(map(PEAK.format, "abc")),
            {"a": 5, "ma": 20, "sa": 0.2, "b": 2, "mb": 55, "sb": 0.1, "c": 1, "mc": 80, "sc": 0.4},
        ),
    ],
)
def test_tones_and_narrow_peaks_are_found_however_they_are_written(formula, truth):
    fitted(formula, LONG, evaluate(formula, {"t": LONG, **truth}), 0.1)


@pytest.mark.parametrize("formula", ["a + b*t + c*t**2", "a + t*(b + c*t)", "c*t*t - b*t/2 + a"])
@pytest.mark.parametrize("start", [None, {"a": 0, "b": 0, "c": 0}])
def test_a_parabola_on_timestamps_reaches_the_least_squares(formula, start):
    fit = fitted(formula, UNIX, 12 + 1e-4 * (UNIX - UNIX.mean()) ** 2, 0.1, start=start)
    reference, covariance = np.polyfit(UNIX - UNIX.mean(), fit.source.data.target, 2, cov=True)
    assert fit.constants["c"] == pytest.approx(reference[0], rel=1e-8)
    assert fit.constants["a"] == pytest.approx(np.polyval(reference, -UNIX.mean()), rel=1e-8)
    assert fit.standard_errors["c"] == pytest.approx(covariance[0, 0] ** 0.5, rel=1e-6)
    assert not fit.undetermined and "far from zero" in fit.summary()


@pytest.mark.parametrize(
    ("formula", "t", "clean"),
    [
        ("a + b*t + c*t**2 + d*t**3 + e*t**4", YEARS, 1e-2 * (YEARS - 2012) ** 4),
        ("L/(1 + exp(-r*(t - m)))", YEARS, 90 / (1 + np.exp(-0.45 * (YEARS - 2014)))),
        ("L/(1 + exp(a + b*t))", YEARS, 90 / (1 + np.exp(-0.45 * (YEARS - 2014)))),
        ("a*exp(k*t)", YEARS, 80 * np.exp(0.41 * (YEARS - 2005))),
        ("a*b**t", YEARS, 80 * 1.03 ** (YEARS - 2005)),
        ("c + a*exp(-t/d)", UNIX, 21 + 60 * np.exp(-(UNIX - UNIX[0]) / 180)),
        ("c + a*exp(-(t - t0)/d)", UNIX, 21 + 60 * np.exp(-(UNIX - UNIX[0]) / 180)),
        ("c + a*sin(2*pi*t/T + p)", UNIX, 3 + np.sin(UNIX / 7)),
        (PEAK.format("a") + " + b + c*t", UNIX, 4 * np.exp(-(((UNIX - UNIX[77]) / 9) ** 2)) + (UNIX - UNIX[0]) / 99),
    ],
)
def test_inputs_far_from_zero(formula, t, clean):
    fitted(formula, t, clean, 0.1)


@pytest.mark.parametrize(
    ("formula", "bounds"), [("a + b*t + c*t**2", {"a": (0, None)}), ("a + b*log(t) + c*log(t)**2", None)]
)
def test_a_formula_that_cannot_be_centred_does_not_claim_a_minimum(formula, bounds):
    fit = fit_formula(formula, {"t": UNIX, "y": 1e-4 * (UNIX - UNIX[60]) ** 2}, "y", bounds=bounds)
    assert not fit.converged


def test_a_line_on_years_stays_as_it_was_written():
    fit = fitted("a + b*t", YEARS, YEARS / 2, 0.1)
    assert fit.formula == "{a!r} + {b!r}*t".format(**fit.constants)


def test_the_search_keeps_within_bounds():
    clean = 3 * np.sin(2 * LONG) + np.sin(0.3 * LONG)
    fit = fit_formula("a*sin(w*t)", {"t": LONG, "y": clean}, "y", bounds={"w": (0.1, 1)})
    assert fit.converged and fit.constants == pytest.approx({"a": 1, "w": 0.3}, rel=0.05)
