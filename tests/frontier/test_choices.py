"""What the user can ask of the search."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist import SymbolicRegressor
from hgsfi_dist.batch.fit_pool import pooled_fitter
from hgsfi_dist.batch.session import allowed_cpus
from hgsfi_dist.data.columns import Column
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.terms import ALL_OPS
from hgsfi_dist.expression.tree import fold, free_constants
from hgsfi_dist.methods.frontier import METHOD
from hgsfi_dist.methods.frontier.pen import Pen
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.settings import Budget
from tests.naive import evaluate
from tests.searching import predictions, search, table

HARD = "sin(5*a*b + exp(a)) + log(a + sin(b)**2)"


def everything_found(formula, settings, evaluations=8000, **rows):
    data = table(formula, **rows)
    outcome, _ = search("frontier", data, settings, max_evaluations=evaluations)
    return data, [outcome.tree, *outcome.front]


@pytest.mark.parametrize(
    ("primitives", "pattern"),
    [(["+", "-", "*"], r"[-+*() ab]*"), (["*", "/"], r"-?[*/()ab]*"), (["+", "*", "sin"], r"([-+*() ab]|sin)*")],
)
def test_only_the_chosen_primitives_appear(primitives, pattern):
    data, trees = everything_found("a**3/b + exp(b)", {"primitives": primitives})
    assert max(map(len, trees)) > 3
    for tree in trees:
        symbols = re.sub(r"\d+\.?\d*(e[-+]?\d+)?", "", spell(tree, data.names))
        assert re.fullmatch(pattern, symbols) and "**" not in spell(tree, data.names)


@pytest.mark.parametrize("size", [1, 4, 9])
def test_no_formula_passes_the_size_limit(size):
    assert max(map(len, everything_found(HARD, {"frontier.max_size": size})[1])) in range(size - 1, size + 1)


@pytest.mark.parametrize("limit", [0, 1])
def test_functions_nest_no_deeper_than_asked(limit):
    def nesting(op, below, value, slot):
        return max(below, default=0) + (len(below) == 1 and op not in (Op.NEG, Op.SQUARE, Op.SQRT))

    _, trees = everything_found("exp(sin(3*a))", {"frontier.max_nesting": limit})
    assert max(fold(tree, nesting) for tree in trees) == limit


def test_the_front_improves_with_every_size_and_is_finite_across_zero():
    data, (_, *front) = everything_found("log(a*a + 0.01)/(b + 3)", {}, low=-2.0, high=2.0)
    errors = [np.sum((predictions(tree, data) - data.target) ** 2) for tree in front]
    assert len(front) > 3 and np.isfinite(errors).all()
    assert (np.diff([len(tree) for tree in front]) > 0).all() and (np.diff(errors) < 0).all()


def test_the_absolute_loss_ignores_outliers():
    data = table("2.5*a/b", rows=100)
    spoiled = replace(data, target=data.target + 40 * (np.arange(100) % 17 == 0))
    outcome, _ = search("frontier", spoiled, {"frontier.loss": "absolute"}, max_evaluations=20_000)
    np.testing.assert_allclose(predictions(outcome.tree, data), data.target, rtol=1e-3)


def test_the_relative_loss_is_accurate_on_small_targets():
    data = table("3*exp(-7*a) + 1e-6*b", rows=200)
    noisy = replace(data, target=data.target * np.random.default_rng(1).normal(1, 0.02, 200))
    outcome, _ = search("frontier", noisy, {"frontier.loss": "relative"}, max_evaluations=30_000)
    np.testing.assert_allclose(predictions(outcome.tree, data), data.target, rtol=0.03)


def test_a_starting_formula_is_fitted_and_built_upon():
    _, (tree, *_) = everything_found(
        f"{HARD} + 2*b", {"start_formulas": ["sin(4.9*a*b + exp(a)) + log(a + sin(b)**2)"]}, 5000
    )
    data = table(f"{HARD} + 2*b")
    np.testing.assert_allclose(predictions(tree, data), data.target, rtol=1e-10)


@pytest.mark.parametrize("limit", [1, 5, 137, 3000])
def test_the_evaluation_budget_is_met_exactly(limit):
    data = table(HARD)
    outcome, meter = search("frontier", data, max_evaluations=limit)
    assert (meter.evaluations, outcome.stop_reason) == (limit, "max_evaluations")
    assert np.isfinite(predictions(outcome.tree, data)).all()


@pytest.mark.parametrize(("formula", "rows"), [("0*a", 30), ("0*a + 0.5", 30), ("0*a + 7", 1)])
def test_a_constant_target(formula, rows):
    data = table(formula, rows=rows)
    outcome, _ = search("frontier", data)
    assert spell(outcome.tree, data.names) == f"{data.target[0]:g}"


def test_patience_ends_a_search_that_has_no_budget():
    assert search("frontier", table(HARD, rows=200), {"frontier.patience": 500})[0].stop_reason == "patience"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"primitives": ["+", "sin"]}, r"needs \*"),
        ({"start_formulas": ["a*b + a"], "frontier.max_size": 3}, "5 nodes"),
        ({"start_formulas": ["cosh(a)*b"]}, "add cosh"),
        ({"start_formulas": ["exp(sin(log(b)))"]}, "raise frontier.max_nesting"),
    ],
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        search("frontier", table("a"), settings)


def test_a_thousand_inputs_are_the_limit():
    names = [f"x{i}" for i in range(1001)]
    data = table("3*x17", names[:-1], rows=100)
    assert spell(search("frontier", data, max_evaluations=8000)[0].tree, data.names) == "3*x17"
    with pytest.raises(InputError, match="at most 1,000 inputs"):
        search("frontier", table("3*x17", names))


@pytest.mark.skipif(allowed_cpus() < 2, reason="needs two cores")
def test_epochs_on_another_core_change_no_bit():
    data, settings, budget = table(HARD), METHOD.settings(), Budget(max_evaluations=120_000)
    alone = METHOD.engine().search(data, settings, 3, Meter(budget))
    with pooled_fitter(2) as fitter:
        helped = METHOD.engine().search(data, settings, 3, Meter(budget, fitter))
        assert fitter.remote_cpu_seconds > 0
    assert [tree.tobytes() for tree in (helped.tree, *helped.front)] == [
        tree.tobytes() for tree in (alone.tree, *alone.front)
    ]
    assert helped.history.tobytes() == alone.history.tobytes()


def test_a_start_that_the_rows_do_not_bear_is_refused():
    with pytest.raises(InputError, match="divides by an input that has a zero"):
        search("frontier", replace(table("a"), inputs=np.arange(120.0).reshape(60, 2)), {"start_formulas": ["b/a"]})


@pytest.mark.parametrize("part", ["growth", "snapping", "transforms", "motifs", "prior"])
def test_each_part_of_the_search_can_be_switched_off(part):
    data, budget = table("a*sin(3*b) + log(a + sin(b)**2)/(1 + a*b)"), 70_000 if part == "transforms" else 6000
    whole, without = (
        search("frontier", data, {f"frontier.{part}": on}, max_evaluations=budget)[0] for on in (True, False)
    )
    assert whole.history.tobytes() != without.history.tobytes()
    assert np.corrcoef(predictions(without.tree, data), data.target)[0, 1] > 0.9


def test_without_snapping_an_exponent_that_was_fitted_stays_fitted():
    data, start = table("3*a**1.5"), {"start_formulas": ["2*a**1.3"]}
    snapped, loose = (
        search("frontier", data, start | {"frontier.snapping": on}, max_evaluations=60)[0] for on in (True, False)
    )
    assert (free_constants(snapped.tree).sum(), free_constants(loose.tree).sum()) == (0, 2)


@pytest.mark.parametrize("name", ["step", "max", "maximum", "heaviside", "erf"])
def test_a_column_named_like_a_new_function_keeps_its_name(name):
    x = np.linspace(0, 5, 40)
    y = 2 * np.maximum(x - 2, 0) + (x > 3)
    model = SymbolicRegressor(max_evaluations=8000, random_state=0).fit(pd.DataFrame({name: x}), y)
    assert model.variables_ == (name,)
    np.testing.assert_allclose(evaluate(model.formula_, {name: x}), model.predict(pd.DataFrame({name: x})))
    assert model.score(pd.DataFrame({name: x}), y) > 0.98


def test_a_formula_whose_algebra_overflows_is_written_as_it_is():
    x = np.linspace(1, 2, 9)
    pen, tree = Pen([Column.of("x", x)], x[:, None], ALL_OPS), parse("x**2 + 1/(1e-200*x)**2", ["x"])
    assert spell(pen.tidy(tree), ["x"]) == spell(tree, ["x"])
