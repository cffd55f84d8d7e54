import re
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from latex2mathml.converter import convert
from scipy.special import erf

from hgsfi_dist.expression.export import to_latex, to_spreadsheet, to_sympy
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.primitives import PRIMITIVES, Op
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.tree import Expr, constant, flatten, variable
from tests.naive import evaluate
from tests.random_trees import COLUMNS, NAMES, seeded, trees, well_conditioned


def assert_same_values(values, tree):
    formula = spell(tree, NAMES)
    rows = well_conditioned(lambda columns: evaluate(formula, columns))
    expected = evaluate(formula, COLUMNS)
    np.testing.assert_allclose(np.broadcast_to(values, rows.shape)[rows], expected[rows], 1e-8, 1e-12)


@settings(seeded, max_examples=120)
@given(trees(max_leaves=4))
def test_sympy_gives_the_same_values(tree):
    function = sympy.lambdify(sympy.symbols(NAMES), to_sympy(tree, NAMES), ["scipy", "numpy"])
    with np.errstate(all="ignore"):
        assert_same_values(function(*COLUMNS.values()), tree)


def test_tame_formulas_are_in_sympys_normal_form():
    x, y = sympy.symbols(NAMES)
    assert to_sympy(parse("1 - 2*x + 3*x**2/sin(y)", NAMES), NAMES) == 3 * x**2 / sympy.sin(y) - 2 * x + 1


def test_sympy_keeps_every_digit_and_splits_no_exponential():
    tree = parse("0.1234567890123456*exp(x - 2000.5)", NAMES)
    function = sympy.lambdify(sympy.Symbol("x"), to_sympy(tree, NAMES), "numpy")
    assert function(2000.5) == 0.1234567890123456


def test_names_that_sympy_knows_stay_plain_symbols():
    names = ["E", "I", "S", "N", "lambda", "gamma", "exp", "wind speed (m/s)"]
    tree = parse("a + b + c + d + e + f + exp(g) + h", list("abcdefgh"))
    assert to_sympy(tree, names).free_symbols == {sympy.Symbol(name) for name in names}
    assert to_latex(tree, names) == (
        r"E + I + S + N + \lambda + \gamma + \exp\left(\mathit{exp}\right) + \mathit{wind\ speed\ (m/s)}"
    )


@pytest.mark.parametrize("op", PRIMITIVES)
def test_export_of_deep_nesting_ends_and_grows_with_the_tree(op):
    expr = Expr(Op.ADD, (Expr(Op.ADD, (variable(0), variable(0))), constant(700.5)))
    for _ in range(20):
        expr = Expr(op, (variable(1), expr)[-PRIMITIVES[op].arity :])
    tree = flatten(expr)
    for text in str(to_sympy(tree, NAMES)), to_latex(tree, NAMES), to_spreadsheet(tree, NAMES):
        assert "x" in text and len(text) < 100 * len(tree)


def test_a_tower_of_constants_is_what_numpy_makes_of_it():
    assert to_sympy(parse("x + 1/exp(exp(exp(exp(exp(5.5)))))", NAMES), NAMES) == sympy.Symbol("x")


@pytest.mark.parametrize(
    ("formula", "latex"),
    [
        ("-2.5e-7*x**2 - (x - y)", r"-2.5 \cdot 10^{-7} \cdot x^{2} - \left(x - y\right)"),
        ("(x/y)**2*-3", r"\left(\frac{x}{y}\right)^{2} \cdot \left(-3\right)"),
        ("(-2)**x + sqrt(abs(y))", r"\left(-2\right)^{x} + \sqrt{\left|y\right|}"),
    ],
)
def test_latex_brackets(formula, latex):
    assert to_latex(parse(formula, NAMES), NAMES) == latex


def test_a_name_stays_text_in_latex():
    latex = to_latex(flatten(variable(0)), ["}$\\input{a}% #&_^~@u\n"])
    assert latex == r"\mathit{\}\${\backslash}input\{a\}\%\ \#\&\_{\wedge}{\sim}@u\ }"


@seeded
@given(trees())
def test_latex_can_be_typeset(tree):
    assert "\\" not in "".join(ElementTree.fromstring(convert(to_latex(tree, NAMES))).itertext())


def as_python(spreadsheet):
    """A spreadsheet's functions in NumPy. Its precedence differs only in cases that are pinned below."""
    text = spreadsheet[1:].replace("^", "**").replace("arg=0", "arg==0").replace("LET(arg,", "LET(")
    text = re.sub(r",IF\(arg>0", ",lambda arg:IF(arg>0", text)
    functions = {p.name.upper().replace("ARC", "A"): getattr(np, p.name, None) for p in PRIMITIVES.values()}
    functions |= {"LN": np.log, "TRUNC": np.trunc, "MAX": np.maximum, "MIN": np.minimum, "IF": np.where, "ERF": erf}
    functions |= {"LET": lambda value, body: body(value), "IFERROR": lambda u, v: np.where(np.isfinite(u), u, v)}
    with np.errstate(all="ignore"):
        return eval(text, functions | COLUMNS)


@seeded
@given(trees())
def test_the_spreadsheet_formula_gives_the_same_values(tree):
    assert_same_values(as_python(to_spreadsheet(tree, NAMES)), tree)


@pytest.mark.parametrize(
    ("formula", "spreadsheet"),
    [("-x**2", "=-(A2^2)"), ("x**y**x", "=A2^(B2^A2)"), ("1e-7*log(x) - -2*y", "=1E-07*LN(A2)-(-2*B2)")],
)
def test_spreadsheet_precedence(formula, spreadsheet):
    assert to_spreadsheet(parse(formula, NAMES), ["A2", "B2"]) == spreadsheet


def test_nested_protection_still_evaluates_in_sympy():
    tree = flatten(Expr(Op.PROTECTED_LOG, (Expr(Op.PROTECTED_LOG, (variable(0),)),)))
    values = [to_sympy(tree, NAMES).subs("x", x).evalf() for x in (0.5, 20.0)]
    assert list(map(float, values)) == pytest.approx([0, np.log(np.log(20))])
