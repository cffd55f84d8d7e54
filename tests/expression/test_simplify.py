import numpy as np
import pytest
from hypothesis import given, settings

from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.primitives import Op, ops_named
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.simplify import for_readers, simplify
from hgsfi_dist.expression.terms import ALL_OPS
from hgsfi_dist.expression.tree import constants_of, free_constants, numbered, with_constants
from hgsfi_dist.expression.values import drop_idle_protection
from tests.naive import evaluate
from tests.random_trees import COLUMNS, INPUTS, NAMES, seeded, trees, well_conditioned

ALGEBRAIC = ops_named(["+", "-", "*", "/", "**", "neg", "sq", "sqrt", "exp", "log", "sin", "cos", "abs"])


@settings(seeded, max_examples=500)
@given(trees((*ALGEBRAIC, Op.PROTECTED_DIV), max_leaves=8))
def test_simplifying_keeps_the_values_and_never_grows_the_tree(tree):
    before, shorter = spell(tree, NAMES), simplify(tree)
    steady = well_conditioned(lambda columns: evaluate(before, columns))
    after = evaluate(spell(shorter, NAMES), COLUMNS)
    np.testing.assert_allclose(after[steady], evaluate(before, COLUMNS)[steady], rtol=1e-7, atol=1e-7)
    assert len(shorter) <= len(tree)


@pytest.mark.parametrize(
    ("formula", "tidy"),
    [
        ("2*(3 + 4*x)", "8*x + 6"),
        ("1*x*x + 0 - x*x*x*x*x*x*x", "x**2 - x**7"),
        ("0.1*3*x", "0.3*x"),
        ("x*y/x/y/y", "1/y"),
        ("exp(x)*exp(2*y)/exp(x)", "exp(2*y)"),
        ("sqrt(x*x)", "sqrt(x**2)"),
        ("cos(-x) - sin(-y)", "sin(y) + cos(x)"),
        ("2*x/(4 + 2*x)", "x/(x + 2)"),
        ("x*sin(y) + x*exp(y)", "x*(exp(y) + sin(y))"),
    ],
)
def test_known_forms(formula, tidy):
    assert spell(simplify(parse(formula, NAMES)), NAMES) == tidy


def test_only_positive_inputs_leave_a_root():
    assert spell(simplify(parse("sqrt(x*x*y*y)", NAMES), positive=[0]), NAMES) == "x*sqrt(y**2)"


def test_powers_are_written_in_the_primitives_on_offer():
    assert spell(simplify(parse("x*x*x + 0", NAMES), ops=ops_named("+*")), NAMES) == "x*x*x"


@pytest.mark.parametrize(("low", "protected"), [(0.5, False), (0.0, True)])
def test_protection_stays_only_where_it_takes_effect(low, protected):
    tree = drop_idle_protection(parse("where(x == 0, 1.7e140, 1/x)", "x"), np.array([[low], [2.0]]))
    assert ("where" in spell(tree, "x")) == protected


def marked(formula, **constants):
    """The numbers are held, and the named constants fitted."""
    return with_constants(parse(formula, NAMES, tuple(constants)), np.array(list(constants.values())))


@pytest.mark.parametrize(
    ("formula", "form"),
    [
        ("c*x*sqrt(x)", "c1*x**1.5"),
        ("c*x + d*x + y + y", "c1*x + 2*y"),
        ("exp(c*x)*d + 1/(3 + exp(c*x))", "c1*exp(c2*x) + 1/(exp(c2*x) + 3)"),
        ("x*pi*2/y*c/c", "2*pi*x/y"),
    ],
)
def test_each_constant_stays_fitted_held_or_tied(formula, form):
    shorter = numbered(simplify(marked(formula, c=0.37, d=1.9)))
    assert spell(shorter, NAMES, constants=("c1", "c2")) == form


@settings(seeded, max_examples=300)
@given(trees(ALGEBRAIC, max_leaves=8))
def test_a_form_for_readers_keeps_the_values_and_adds_no_fitted_constant(tree):
    before, written = spell(tree, NAMES), for_readers(tree, INPUTS, (), ALL_OPS)
    steady = well_conditioned(lambda columns: evaluate(before, columns))
    after = evaluate(spell(written, NAMES), COLUMNS)
    np.testing.assert_allclose(after[steady], evaluate(before, COLUMNS)[steady], rtol=1e-7, atol=1e-7)
    assert len(constants_of(numbered(written))) <= free_constants(tree).sum()


def test_a_bracket_is_turned_to_be_positive_on_the_rows():
    rows = np.array([[1.0, 5.0], [2.0, 9.0]])
    assert spell(for_readers(parse("-x/(y*(x - y))", NAMES), rows, (), ALL_OPS), NAMES) == "x/(y*(y - x))"
