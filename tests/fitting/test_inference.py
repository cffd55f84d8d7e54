"""Bounds, groups, noise models and intervals of `fit_formula`, against SciPy and against slow, plain references."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from hgsfi_dist import InputError, fit_formula

MEASURED = Path(__file__).parents[3] / "shared/data/measured"
DECAY = "a*exp(-k*x) + c"
X = np.linspace(0.5, 10, 60)
NOISE = np.random.default_rng(0).normal(size=60)
FRAME = pd.DataFrame({"x": X, "y": 5 * np.exp(-0.4 * X) + 1 + 0.1 * NOISE, "s": 0.05 + 0.02 * X})


def decay(x, a, k, c):
    return a * np.exp(-k * x) + c


def values(named):
    return np.array(list(named.values()))


def subjects(count, rows=8, start=0.0):
    random, x = np.random.default_rng(2), np.linspace(0.2, 6, rows)
    sizes = random.uniform(1, 9, count).repeat(rows)
    frame = pd.DataFrame({"x": np.tile(x, count), "who": np.arange(count).repeat(rows)})
    frame["y"] = decay(frame["x"], sizes, 0.6, 1) + 0.05 * random.normal(size=len(frame))
    return frame.assign(x=frame["x"] + start).sample(frac=1, random_state=0)


@pytest.mark.parametrize("start", [None, {"a": 1, "k": 0.1, "c": 2}])
@pytest.mark.parametrize(("high", "low", "stopped"), [(0.3, -9, ("k",)), (9, 1.3, ("c",)), (9, -9, ())])
def test_bounds_agree_with_scipy(start, high, low, stopped):
    limits = [-np.inf, 0, low], [np.inf, high, np.inf]
    expected = optimize.curve_fit(decay, X, FRAME["y"], [1, 0.1, 2], bounds=limits, ftol=1e-14, xtol=1e-14)[0]
    fit = fit_formula(DECAY, FRAME, "y", start, bounds={"k": (0, high), "c": (low, None)})
    assert fit.converged and fit.at_bounds == stopped
    np.testing.assert_allclose(values(fit.constants), expected, rtol=1e-6)
    intervals = fit.confidence_intervals()
    assert intervals["k"][1] <= high and intervals["c"][0] >= low


def test_equal_bounds_hold_a_constant():
    held, written = fit_formula(DECAY, FRAME, "y", bounds={"c": (1, 1)}), fit_formula("a*exp(-k*x) + 1", FRAME, "y")
    assert held.standard_errors == pytest.approx(written.standard_errors | {"c": 0})
    assert (held.degrees_of_freedom, held.aic) == (written.degrees_of_freedom, pytest.approx(written.aic))
    np.testing.assert_allclose(held.predict_interval(FRAME), written.predict_interval(FRAME))


@pytest.mark.parametrize("scale", [1, 30])
def test_known_errors_are_believed_and_doubted_aloud(scale):
    frame = FRAME.assign(y=decay(X, 5, 0.4, 1) + FRAME["s"] * NOISE, s=scale * FRAME["s"])
    expected, covariance = optimize.curve_fit(decay, X, frame["y"], sigma=frame["s"], absolute_sigma=True)
    fit = fit_formula(DECAY, frame, "y", sigma="s")
    np.testing.assert_allclose(fit.covariance, covariance, rtol=1e-3)
    assert fit.aic == pytest.approx(6 - 2 * stats.norm.logpdf(frame["y"], decay(X, *expected), frame["s"]).sum())
    assert ("or the formula is wrong" in fit.summary()) == (scale > 1)
    low, high = fit.predict_interval(frame)
    np.testing.assert_allclose((high - low)[-20:] / 2, 1.96 * frame["s"][-20:], rtol=0.05)


def test_a_profile_ends_where_the_f_test_does():
    fit = fit_formula(DECAY, FRAME[:25], "y")
    for limit in fit.confidence_intervals(0.9)["k"]:
        squared = np.linalg.lstsq(np.column_stack([np.exp(-limit * X[:25]), np.ones(25)]), FRAME["y"][:25])[1][0]
        assert 22 * (squared / fit.residual_sum_of_squares - 1) == pytest.approx(stats.f.ppf(0.9, 1, 22), rel=1e-3)


def test_a_limit_that_the_data_do_not_set_is_infinite():
    fit = fit_formula("a*x/(k + x)", {"x": X, "y": X / (20 + X) + 0.04 * NOISE}, "y")
    low, high = fit.confidence_intervals(0.999)["k"]
    assert 0 < low < fit.constants["k"] and high == np.inf


@pytest.mark.parametrize("per_group", [["a"], ["a", "c"], None])
def test_groups_agree_with_one_dense_fit(per_group):
    frame = subjects(4)
    fit = pickle.loads(pickle.dumps(fit_formula(DECAY, frame, "y", group="who", per_group=per_group)))

    def dense(x, *constants):
        named = dict(zip(fit.constants, constants, strict=True))
        return decay(x, *(np.array([named.get(f"{n}[{who}]", named.get(n)) for who in frame["who"]]) for n in "akc"))

    expected, covariance = optimize.curve_fit(dense, frame["x"], frame["y"], np.ones(len(fit.constants)))
    assert fit.converged and fit.degrees_of_freedom == 32 - len(expected)
    np.testing.assert_allclose(values(fit.constants), expected, rtol=1e-5)
    np.testing.assert_allclose(fit.covariance, covariance, rtol=1e-3, atol=1e-9)
    np.testing.assert_allclose(fit.predict(frame[::-1])[::-1], dense(frame["x"], *expected), rtol=1e-5)
    with pytest.raises(InputError, match="no group '7' was fitted"):
        fit.predict({"x": [1], "who": [7.0]})


def test_thousands_of_groups_are_fitted_with_intervals_that_cover():
    frame = subjects(2000, rows=5)
    fit = fit_formula(DECAY, frame, "y", group="who", per_group="a", bounds={"k": (0, None)})
    assert fit.converged and fit.constants["k"] == pytest.approx(0.6, abs=4 * fit.standard_errors["k"])
    again = subjects(2000, rows=7)  # the same subjects, measured anew
    low, high = fit.predict_interval(again)
    assert 0.94 < again["y"].between(low, high).mean() < 0.96


def test_a_group_with_too_few_rows_alone_is_undetermined():
    frame = pd.concat([subjects(3), pd.DataFrame({"x": [1.0], "who": [9], "y": [3.0]})])
    fit = fit_formula(DECAY, frame, "y", group="who", per_group=["a", "c"])
    assert fit.converged and fit.undetermined == ("a[9]", "c[9]")


def test_groups_far_from_zero_and_with_their_own_frequencies():
    near, far = (fit_formula(DECAY, subjects(3, start=at), "y", group="who", per_group="a") for at in (0, 1e6))
    assert far.constants["k"] == pytest.approx(near.constants["k"], rel=1e-6)
    x, rates = np.tile(X, 6), np.arange(2.0, 14, 2)
    frame = {"x": x, "w0": rates.repeat(60), "y": np.sin(rates.repeat(60) * x) + 0.1 * np.tile(NOISE, 6)}
    fit = fit_formula("a*sin(w*x)", frame, "y", group="w0", per_group="w")
    np.testing.assert_allclose(values(fit.constants), [1, *rates], rtol=0.03)


@pytest.mark.parametrize("loss", ["auto", "absolute"])
@pytest.mark.parametrize("start", [None, {"a": 1, "k": 1, "c": 0}])
@pytest.mark.parametrize("wild", [{0: -999}, {3: 1e6, 30: 50, 59: -999}])
def test_wild_rows_ruin_neither_the_start_nor_the_names(loss, start, wild):
    frame = FRAME.copy()
    frame.loc[list(wild), "y"] = list(wild.values())
    fit = fit_formula("c + exp(-k*x)*a", frame, "y", start, loss=loss)
    assert fit.converged and fit.constants == pytest.approx({"a": 5, "k": 0.4, "c": 1}, rel=0.1)
    assert 0.005 < fit.standard_errors["k"] < 0.04
    assert fit.outliers.tolist() == (list(wild) if loss == "auto" else [])


def test_the_absolute_loss_reaches_the_linear_programme():
    design = np.column_stack([X, np.ones(60), np.eye(60), -np.eye(60)])
    limits = [(None, None)] * 2 + [(0, None)] * 120
    least = optimize.linprog([0, 0] + [1] * 120, A_eq=design, b_eq=FRAME["y"], bounds=limits).fun
    assert np.abs(fit_formula("a*x + b", FRAME, "y", loss="absolute").residuals).sum() == pytest.approx(least, rel=1e-4)


def test_errors_within_the_dead_zone_are_free():
    y = 2 * X + np.where(np.arange(60) % 6, 0.09, -0.09)
    fit = fit_formula("a*x + b", {"x": X, "y": y}, "y", loss="dead_zone", dead_zone=0.1)
    assert np.abs(fit.residuals).max() <= 0.1001


@pytest.mark.parametrize("loss", ["auto", "relative"])
def test_noise_that_grows_over_many_decades(loss):
    x = 100 + 110 * X
    frame = {"x": x, "y": 1e13 * np.exp(-9000 / x) * (1 + 0.02 * NOISE)}
    fit = fit_formula("a*exp(-e/x)", frame, "y", loss=loss)
    assert fit.converged and fit.constants["e"] == pytest.approx(9000, rel=1e-3)
    assert fit.noise.sigma == pytest.approx(0.02, rel=0.25)
    low, high = fit.predict_interval(frame)
    np.testing.assert_allclose((high / low)[5:], 1.08, rtol=0.03)


def test_a_wild_row_within_a_bounded_group_is_set_aside():
    frame = subjects(5).reset_index(drop=True)
    frame.loc[7, "y"] = -999
    fit = fit_formula(DECAY, frame, "y", group="who", per_group="a", bounds={"k": (0, 2)}, loss="auto")
    assert fit.outliers.tolist() == [7] and fit.constants["k"] == pytest.approx(0.6, rel=0.05)


def test_formulas_are_ranked_and_hints_reach_those_that_have_the_name():
    formulas = {"line": "a + b*x", "decay": DECAY, "drift": DECAY + " + b*s"}
    comparison = fit_formula(formulas, FRAME, "y", bounds={"k": (0, None)})
    table = comparison.table
    assert table["title"].iloc[-1] == "line" and table["aicc"].is_monotonic_increasing
    assert table["weight"].sum() == pytest.approx(1)
    assert comparison["decay"].aic == pytest.approx(fit_formula(DECAY, FRAME, "y").aic)


# From lmfit 1.3.4: the value, the standard error, and the limits of `conf_interval` at 95%.
LMFIT = [
    (
        "bod",
        "A*(1 - exp(-k*Time))",
        "demand",
        {},
        {"A": (19.1426, 2.4959, 14.0494, 38.4562), "k": (0.531091, 0.203082, 0.131398, 1.80817)},
    ),
    (
        "puromycin",
        "Vm*conc/(K + conc)",
        "rate",
        {"group": "state", "per_group": ["Vm"]},
        {"Vm[untreated]": (166.604, 5.80744, 154.616, 179.251), "K": (0.0579718, 0.00591021, 0.0459883, 0.072341)},
    ),
    (
        "theoph",
        "Dose*a*(exp(-ke*Time) - exp(-ka*Time))",
        "conc",
        {"group": "Subject", "per_group": ["a", "ka"]},
        {
            "ke": (0.08584, 0.004476, 0.0774428, 0.0949868),
            "a[1]": (3.34633, 0.160072, 3.05208, 3.6789),
            "ka[9]": (8.95161, 4.73614, 4.88038, np.inf),
        },
    ),
]


@pytest.mark.skipif(not MEASURED.is_dir(), reason="the measured tables are not in ../shared/data/measured")
@pytest.mark.parametrize(("table", "formula", "target", "options", "expected"), LMFIT)
def test_measured_tables_agree_with_lmfit(table, formula, target, options, expected):
    fit = fit_formula(formula, pd.read_csv(MEASURED / f"{table}.csv"), target, **options)
    for name, (low, high) in fit.confidence_intervals(0.95, expected).items():
        assert (fit.constants[name], fit.standard_errors[name], low, high) == pytest.approx(expected[name], rel=1e-3)
