"""What a model says beyond its formula: short constants, their table, and intervals."""

import numpy as np
import pytest
from scipy import stats

from hgsfi_dist import InputError, fit_formula
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.values import values_of


def fitted(formula, x, y, start=None, **options):
    return fit_formula(formula, {"x": x, "y": y}, "y", start, **options).model


def line(count=12):
    x = np.linspace(1, 10, count)
    return x, 2 * x + 1 + np.random.default_rng(0).normal(0, 0.3, count)


@pytest.mark.parametrize("noise", [0, 1e-6, 0.05])
def test_rounding_keeps_a_parabola_far_from_zero(noise):
    x = 1712345000 + 10.0 * np.arange(60)
    y = 12 + 2e-4 * (x - 1712345250) ** 2 + np.random.default_rng(0).normal(0, noise, 60)
    model = fitted("a + b*(x - c)**2", x, y, {"a": 12, "b": 2e-4, "c": 1712345240})
    shown = values_of(parse(model.display, ["x"]), x[:, None])
    assert np.abs(shown - model.predict(x[:, None])).max() <= max(0.2 * noise, 1e-7)
    assert "17123452" in model.latex()
    assert "17123452" in model.latex(3)


def test_constants_are_as_short_as_their_errors_allow():
    assert fitted("a*x + b", *line()).display == "1.98*x + 1.13"


def test_the_table_marks_held_tied_and_undetermined_constants():
    table = fitted("a*b*x**1.5 + k*x + k", *line(), {"a": 1, "b": 1, "k": 1}).constants_table
    marks = {row.name: row.status for row in table}
    assert marks == {"a": "undetermined", "b": "undetermined", "k": "tied", "1.5": "held"}


@pytest.mark.parametrize("formula", ["a*x + b", "a*c*x + b"])
def test_the_interval_of_a_line_is_the_textbook_one(formula):
    x, y = line()
    new, fit = np.array([0.0, 5.0, 30.0]), stats.linregress(x, y)
    spread = np.sqrt(((y - fit.slope * x - fit.intercept) ** 2).sum() / 10)
    width = stats.t.ppf(0.95, 10) * spread * np.sqrt(1 + 1 / 12 + (new - x.mean()) ** 2 / (12 * x.var()))
    low, high = fitted(formula, x, y).predict_interval(new[:, None], 0.9)
    np.testing.assert_allclose((high - low) / 2, width, rtol=0.05 if "c" in formula else 1e-6)


def test_a_level_is_a_share():
    with pytest.raises(InputError, match="between 0 and 1"):
        fitted("a*x + b", *line()).predict_interval(np.ones((1, 1)), 95)
