"""Rows as instruments deliver them, under default settings."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeCV

from hgsfi_dist import SymbolicRegressor
from tests.naive import evaluate

RANDOM = np.random.default_rng(1)
A, B, X = RANDOM.uniform(1, 10, (3, 100))
NOISE = RANDOM.normal(size=100)
YEARS, TIMES = np.arange(2005.0, 2025), 1712345000 + 10.0 * np.arange(60)
NUMBER = r"[\d.]+(e[-+]\d+)?"


def fitted(target, evaluations=25_000, settings=None, **columns):
    model = SymbolicRegressor(max_evaluations=evaluations, settings=settings, random_state=0)
    return model.fit(pd.DataFrame(columns), target)


def assert_form(model, form):
    """With # for any number."""
    assert re.fullmatch(re.escape(form).replace(r"\#", NUMBER), model.formula_)


@pytest.mark.parametrize("typo", [lambda value: 10 * value, lambda value: -999.0])
def test_one_typo_in_a_line_is_named(typo):
    y = 2.1 * X + 1.3 + 0.2 * NOISE
    y[7] = typo(y[7])
    model = fitted(y, x=X)
    assert_form(model, "#*x + #")
    assert (model.outliers_.tolist(), model.noise_.name) == ([7], "constant")
    assert model.noise_.sigma == pytest.approx(0.2, rel=0.2)


def test_a_chosen_loss_overrides_and_sets_no_row_aside():
    y = 2.1 * X + 0.2 * NOISE + 5 * (np.arange(100) == 7)
    model = fitted(y, 5000, {"frontier.loss": "squared"}, x=X)
    assert len(model.outliers_) == 0 and model.noise_.sigma > 0.45


def test_noise_that_grows_with_the_signal():
    model = fitted(1.7 * A**2 * B * (1 + 0.1 * NOISE), a=A, b=B)
    assert_form(model, "#*a**2*b")
    assert (model.noise_.name, model.noise_.sigma) == ("proportional", pytest.approx(0.1, rel=0.2))


def test_such_noise_over_sixteen_decades():
    temperatures = 200 + (X - 1) * 111
    assert_form(fitted(1e13 * np.exp(-9000 / temperatures) * (1 + 0.02 * NOISE), T=temperatures), "#*exp(-#/T)")


@pytest.mark.parametrize("kind", ["normal", "lognormal", "exponential"])
def test_noise_alone_gets_a_constant(kind):
    assert_form(fitted(3 + getattr(np.random.default_rng(2), kind)(size=100), a=A, b=B), "#")


@pytest.mark.parametrize("kind", ["normal", "lognormal"])
def test_noise_alone_gets_no_block_of_idle_effects(kind):
    random = np.random.default_rng(3)
    inputs = dict(zip("abcde", random.uniform(1, 10, (5, 100)), strict=True))
    assert_form(fitted(3 + getattr(random, kind)(size=100), **inputs), "#")


def test_replicated_levels_get_a_curve_that_holds_between_them():
    def hump(levels):
        return 10 * np.exp(-(((levels - 32) / 16) ** 2))

    levels, between = np.repeat([10.0, 20, 30, 40, 50], 8), np.arange(15.0, 50, 10)
    model = fitted(hump(levels) + 0.2 * NOISE[:40], T=levels)
    np.testing.assert_allclose(model.predict(pd.DataFrame({"T": between})), hump(between), atol=0.6)


@pytest.mark.parametrize(
    ("law", "inputs", "size"),
    [
        ("90/(1 + exp(-0.45*(t - 2014)))", YEARS, 12),
        ("80*exp(0.41*(t - 2005))", YEARS, 8),
        ("3.3 + 0.02*(t - 1712345000)", TIMES, 7),
        ("12.5 + 2e-4*(t - 1712345250)**2", TIMES, 8),
        ("21 + 60*exp(-(t - 1712345000)/180)", TIMES, 10),
        ("0.7*(t - 48211.37)**1.3*exp(-4/(t - 48211.37))", 48212 + X, 14),
    ],
)
def test_an_input_far_from_zero(law, inputs, size):
    model = fitted(evaluate(law, {"t": inputs}), 200_000, t=inputs)
    assert model.stop_reason_ == "exact" and len(model.model_.tree) <= size


@pytest.mark.parametrize(
    ("shape", "form"),
    [
        (lambda u: np.exp(-(u**2)), "#*exp(-((w - #)/#)**2) + #"),
        (lambda u: 1 / (1 + u**2), "#/(1 + ((w - #)/#)**2) + #"),
    ],
)
def test_a_peak_comes_out_with_its_centre_and_width(shape, form):
    w = np.linspace(779.9, 780.6, 100)
    model = fitted(0.23 + 3.1 * shape((w - 780.24) / 0.06) + 0.03 * NOISE, w=w)
    assert_form(model, form)
    np.testing.assert_allclose(model.model_.constants[1:3], [780.24, 0.06], atol=0.002)


@pytest.mark.parametrize("saved", [np.float32, lambda values: values.astype(np.float32).astype(str).astype(float)])
def test_an_exact_law_saved_as_float32(saved):
    model = fitted(saved(9.81 * A * B), m=saved(A), h=saved(B))
    assert (model.formula_, model.stop_reason_) == ("9.81*m*h", "exact")


@pytest.mark.parametrize(
    ("law", "form"),
    [
        ("2.2 + 3.1*maximum(x - 4.3, 0)", "#*maximum(x - #, 0) + #"),
        ("0.57*x + 3.2*(x > 6.2)", "#*x + #*heaviside(x - #, 1)"),
    ],
)
def test_kinks_and_steps(law, form):
    assert_form(fitted(evaluate(law, {"x": X}) + 0.1 * NOISE, 40_000, x=X), form)


def test_a_two_valued_column_enters_only_as_it_is():
    flag = (B > 5) * 1.0
    model = fitted(0.4 * X + np.cos(3 * flag) + 0.1 * NOISE, x=X, flag=flag)
    assert "flag" in model.formula_
    assert not [text for text in model.front_["formula"] if re.search(r"\w\((-?[\d.]+\*)?flag\)|/flag|flag\*\*", text)]


def test_a_zero_row_is_not_divided_by():
    s = np.linspace(0, 20, 40)
    model = fitted(8 * s / (3 + s), s=s)
    assert model.formula_ == "8*s/(s + 3)"
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        assert all(np.isfinite(eval(text, vars(np), {"s": s})).all() for text in model.front_["formula"])


def test_no_offered_formula_escapes_between_the_rows():
    y = np.sin(X) + np.random.default_rng(3).standard_t(2, 100)
    model = fitted(y, 40_000, {"frontier.loss": "squared"}, x=X)
    assert len(model.front_) > 3
    for text in model.front_["formula"]:
        values = evaluate(text, {"x": np.linspace(X.min(), X.max(), 200_001)})
        assert np.abs(values - (y.min() + y.max()) / 2).max() < 3.5 * np.ptp(y)


def test_a_pole_that_rows_on_both_sides_show_is_kept():
    model = fitted(2.2 / (X - 5.03) + 1.3 + 0.1 * NOISE, x=X)
    assert_form(model, "#/(x - #) + #")


def test_equal_constants_are_tied():
    model = fitted(2.3 * np.exp(-0.41 * A) + 1.4 * B * np.exp(-0.41 * X) + 0.0003 * NOISE, 60_000, a=A, b=B, x=X)
    assert len(model.model_.constants) == 3 and re.search(r"exp\((c\d)\*a\).*exp\(\1\*x\)", model.model_.form)


def test_many_small_effects_are_kept_past_the_usual_size_and_predict_like_ridge():
    random = np.random.default_rng(4)
    inputs = random.normal(size=(600, 25))
    target = inputs @ random.normal(size=25) + 2 * random.normal(size=600)
    model = SymbolicRegressor(max_evaluations=10_000, random_state=0).fit(inputs[:80], target[:80])
    ridge = RidgeCV(np.logspace(-2, 3, 20)).fit(inputs[:80], target[:80])
    assert len(model.model_.tree) > 60
    assert model.score(inputs[80:], target[80:]) > ridge.score(inputs[80:], target[80:]) - 0.02
    limited = model.set_params(settings={"frontier.max_size": 30}).fit(inputs[:80], target[:80])
    assert limited.front_["size"].max() <= 30


def test_the_choice_has_the_least_description_length_of_its_front():
    front = fitted(np.log(A) * B + 0.3 * NOISE, a=A, b=B).front_
    assert front["description_length"].idxmin() == front["chosen"].idxmax()


def test_a_saturation_curve_is_written_as_such_despite_a_typo_at_its_foot():
    y = 8.2 * X / (3.3 + X) + 0.03 * NOISE
    y[X.argmin()] *= 10
    model = fitted(y, x=X)
    assert_form(model, "#*x/(x + #)")
    assert model.outliers_.tolist() == [X.argmin()]
