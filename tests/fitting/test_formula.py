import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

from hgsfi_dist import InputError, fit_formula
from hgsfi_dist.cli.main import main
from tests.naive import evaluate

X = np.linspace(0.5, 10, 40)
NOISE = np.random.default_rng(0).normal(size=40)
DECAY = pd.DataFrame({"x": X, "y": 5 * np.exp(-0.4 * X) + 1 + 0.05 * NOISE, "w": 1 + X})


@pytest.mark.parametrize("weights", [None, "w"])
def test_constants_and_errors_agree_with_scipy(weights):
    sigma = None if weights is None else DECAY["w"] ** -0.5
    values, covariance = curve_fit(lambda x, a, k, c: a * np.exp(-k * x) + c, X, DECAY["y"], sigma=sigma)
    fit = fit_formula("a*exp(-k*x) + c", DECAY, target="y", weights=weights)
    assert fit.converged and fit.degrees_of_freedom == 37
    np.testing.assert_allclose(list(fit.constants.values()), values, rtol=1e-5)
    np.testing.assert_allclose(list(fit.standard_errors.values()), np.sqrt(np.diag(covariance)), rtol=1e-4)


def test_the_result_is_its_formula_and_survives_pickling():
    frame = DECAY.rename(columns={"x": "time (s)"})
    fit = pickle.loads(pickle.dumps(fit_formula("a*exp(-k*time_s) + 1", frame, "y", {"k": 1})))
    predicted = evaluate(fit.formula, {"time_s": X})
    np.testing.assert_allclose(fit.predict(frame[["w", "time (s)"]]), predicted)
    assert fit.residual_sum_of_squares == pytest.approx(((frame["y"] - predicted) ** 2).sum())


@pytest.mark.parametrize(
    ("formula", "truth", "x"),
    [
        ("a*exp(-e/x)", {"a": 3e12, "e": 9000}, 300 + 20 * X),
        ("v*x**n/(k**n + x**n)", {"v": 2e-9, "n": 2.5, "k": 4e-6}, 1e-6 * X),
        ("a/(1 + exp(-r*(x - m)))", {"a": 8e9, "r": 0.05, "m": 1990}, 1900 + 15 * X),
        ("a*log(x - b) + c", {"a": 2, "b": 99, "c": -7}, 100 + X),
        ("a*exp(-d*x)*sin(w*x)", {"a": 1e-30, "d": 0.2, "w": 2.7}, X),
    ],
)
def test_no_starting_values_are_needed_at_any_scale(formula, truth, x):
    y = evaluate(formula, {"x": x, **truth})
    fit = fit_formula(formula, {"x": x, "y": y}, "y")
    assert fit.converged and fit.searched
    assert fit.constants == pytest.approx(truth, rel=1e-7, abs=0)


def test_redundant_constants_are_named_and_the_others_keep_their_errors():
    fit = fit_formula("a*b*x + c", DECAY, "y", {"a": 1, "b": 2, "c": 0})
    assert fit.converged and fit.undetermined == ("a", "b")
    assert fit.standard_errors["c"] == pytest.approx(fit_formula("a*x + c", DECAY, "y").standard_errors["c"])


def test_a_line_through_timestamps_is_past_the_normal_equations_but_is_fitted():
    fit = fit_formula("a + b*x", {"x": 1.7e9 + X, "y": X + 0.01 * NOISE}, "y")
    assert fit.converged
    assert fit.constants["b"] == pytest.approx(np.polyfit(X, X + 0.01 * NOISE, 1)[0], rel=1e-5)


def test_no_spare_rows_give_no_standard_errors():
    fit = fit_formula("a*x + b", {"x": [1, 2], "y": [3, 5]}, "y")
    assert fit.constants == pytest.approx({"a": 2, "b": 1}) and math.isnan(fit.standard_errors["a"])


@pytest.mark.parametrize(
    ("formula", "start", "options", "reason"),
    [
        ("a*exp(-k*x) + c", {"a": 1, "k": 3, "c": 0}, {"max_iterations": 2}, "limit on iterations"),
        ("a*exp(-k*x) + c", {"a": 1, "k": 1e6, "c": 0}, {}, "stopped responding"),
        ("a*a*x", {"a": 0}, {}, "stopped responding"),
    ],
)
def test_a_fit_that_is_stuck_says_so_and_a_search_frees_it(formula, start, options, reason):
    stuck = fit_formula(formula, DECAY, "y", start, search=False, **options)
    assert not stuck.converged and reason in stuck.stop_reason
    freed = fit_formula(formula, DECAY, "y", start)
    assert freed.converged and freed.residual_sum_of_squares < stuck.residual_sum_of_squares


@pytest.mark.parametrize("start", [None, {"a": 10, "b": 1}])
def test_a_minimum_at_infinity_is_not_convergence(start):
    assert not fit_formula("a*x/(b*b + x)", {"x": X, "y": X**1.5}, "y", start).converged


@pytest.mark.parametrize(
    ("formula", "changes", "options", "message"),
    [
        ("a*X + b", {}, {}, "did you mean 'x'"),
        ("Vm*conc/(K + Conc)", {"conc": X}, {}, "did you mean 'conc'"),
        ("Vm*conc/(K + cnoc)", {"conc": X}, {}, "did you mean 'conc'"),
        ("a*x + b*presure", {"pressure": X}, {}, "did you mean 'pressure'"),
        ("a*x + b*windspeed", {"wind speed": X}, {}, "did you mean 'wind_speed'"),
        ("a*x", {}, {"bounds": {"a": (2, 1)}}, "no value of a"),
        ("a*x", {}, {"bounds": {"a": 0}}, "needs a pair"),
        ("a*x", {}, {"bounds": {"a": (1, 1)}}, "nothing to fit"),
        ("a*x", {}, {"bounds": {"x": (0, 1)}}, "'x' is a column"),
        ("a*x", {}, {"bounds": {"a": (0, 1)}, "start": {"a": 2}}, "outside its bounds"),
        ("a*x", {}, {"per_group": ["a"]}, "needs a column"),
        ("a*x", {"g": ["p", None] * 20}, {"group": "g"}, "row 1, column 'g'"),
        ("a*x + b", {}, {"group": "w"}, "too few rows"),
        ("a*x", {"w": -1}, {"sigma": "w"}, "must be positive"),
        ("a*x", {}, {"sigma": "w", "weights": "w"}, "not both"),
        ("a*x", {}, {"loss": "huber"}, "loss must be one of"),
        ([], {}, {}, "must be text"),
        (["a*x", "a*log(-x)"], {}, {}, r"a\*log\(-x\): the formula is not finite"),
        ("a*t + b", {}, {}, "uses none of the columns"),
        ("a*y", {}, {}, "its own target"),
        ("2*x", {}, {}, "0 constants"),
        ("a*x", {}, {"start": {"b": 1}}, "'b' is not in the formula"),
        ("a*x", {}, {"start": {"a": math.nan}}, "finite number"),
        ("a*x", {}, {"search": False}, "needs a starting value"),
        ("a*x", {"x": [1, None] * 20}, {}, "row 1, column 'x'"),
        ("a*x", {"x": [1, "two"] * 20}, {}, "row 1, column 'x': 'two'"),
        ("a*x", {"x": pd.date_range("2024", periods=40)}, {}, "real numbers"),
        ("a*x", {"w": 0}, {"weights": "w"}, "must be positive"),
        ("a*x", {"y": 1e-200 * X}, {}, "too extreme to square"),
        ("a*log(-x)", {}, {}, "not finite"),
        ("a*__import__('os').getpid()", {}, {}, "holds only numbers"),
    ],
)
def test_bad_input_is_refused(formula, changes, options, message):
    with pytest.raises(InputError, match=message):
        fit_formula(formula, DECAY.assign(**changes), "y", **options)


def test_names_that_only_resemble_a_column_are_constants():
    frame = DECAY.rename(columns={"x": "time"})
    assert fit_formula("a*exp(-(time - time0)) + lime", frame, "y").converged
    assert "'X' was fitted as a constant" in fit_formula("a*exp(-x/X)", DECAY, "y").summary()


def test_the_command_prints_the_same_fit_and_fails_when_it_does_not_converge(tmp_path, capsys):
    DECAY.assign(spare=[1, None] * 20).to_csv(tmp_path / "decay.csv", sep=";", decimal=",")
    words = ["fit", "a*exp(-k*x) + c", f"data.path={tmp_path / 'decay.csv'}", "data.target=y"]
    assert main([*words, "start.k=1"]) == 0
    fit = fit_formula(words[1], DECAY, "y")
    [line] = [line for line in capsys.readouterr().out.splitlines() if line.startswith("k ")]
    printed = [float(figure) for figure in line.split()[1:3]]
    assert printed == pytest.approx([fit.constants["k"], fit.standard_errors["k"]], rel=1e-5)

    assert main([*words, "start.a=1", "start.k=1e6", "start.c=0", "search=false"]) == 1
    assert "NOT CONVERGED" in capsys.readouterr().out
    assert main([*words, "start.k=fast"]) == 2
    assert "start.k must be a number" in capsys.readouterr().err
