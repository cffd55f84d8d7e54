import numpy as np
import pytest
from hypothesis import given

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import names_in, parse
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.kernels.predict import predict
from tests.naive import evaluate
from tests.random_trees import INPUTS, NAMES, seeded, trees


@seeded
@given(trees())
def test_random_trees_survive_printing_and_parsing(tree):
    again = parse(spell(tree, NAMES), NAMES)
    np.testing.assert_allclose(predict(again, INPUTS), predict(tree, INPUTS), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    "formula",
    [
        "x**2 - x**7",
        "x - (y - 1)/(x*y)",
        "-x**2*(-y)",
        "(-x)**(y + 1)",
        "2*pi*sqrt(x/9.81)",
        "where(x == 0, 1.7e+140, y/x)",
        "where((_1 := x - y) == 0, -1.7e+140, log(where(_1 < 0, 1, _1)))",
    ],
)
def test_a_tidy_formula_prints_as_it_was_written(formula):
    assert spell(parse(formula, NAMES), NAMES) == formula


def test_a_printed_formula_works_on_integer_columns():
    formula = spell(parse("x**-2 + 2**y", NAMES), NAMES)
    assert evaluate(formula, {"x": [2], "y": [-1]}) == [0.75]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x^2", r"\*\*"),
        ("2x", "cannot read"),
        ("", "cannot read"),
        ("x # + y", "contains #"),
        ("sine(x)", "did you mean sin"),
        ("exp(x, y)", "one argument"),
        ("xx + 1", "did you mean x"),
        ("x.real", "only numbers"),
        ("__import__('os')", "unknown function"),
        ("1e999*x", "too large"),
        ("-" * 5000 + "x", "nested"),
        ("sin(" * 150 + "x" + ")" * 150, "nested"),
        ("x+" * 30_000 + "x", "characters"),
        ("+".join(["(" + "*".join("x" * 30) + ")"] * 30), "nodes"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_formula_is_refused_with_its_cause(formula, message):
    with pytest.raises(InputError, match=message):
        parse(formula, NAMES)


def test_names_come_in_reading_order():
    assert names_in("b1*(1 - exp(-b2*x))/pi + b1") == ("b1", "b2", "x")


def test_the_kinked_functions_go_by_short_and_numpy_names_which_columns_may_share():
    tree = parse("max(step, 0)*min(max, 2) + step(step - erf)", ["step", "max"], ["erf"])
    printed = spell(tree, ["step", "max"])
    assert printed == "maximum(step, 0)*minimum(max, 2) + heaviside(step - 1, 1)"
    assert parse(printed, ["step", "max"])["op"].tolist() == tree["op"].tolist()
