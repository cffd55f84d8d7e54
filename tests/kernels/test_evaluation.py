import numpy as np
import pytest
from hypothesis import given

from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.primitives import PRIMITIVES, Op
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.tree import Expr, Forest, constant, flatten, free_constants, variable
from hgsfi_dist.kernels.predict import jacobian, predict, predict_forest
from tests.naive import evaluate
from tests.random_trees import COLUMNS, INPUTS, NAMES, seeded, trees, well_conditioned

SMOOTH = tuple(op for op in PRIMITIVES if op not in (Op.INT, Op.STEP))


def assert_derivatives_match_differences(tree):
    found = jacobian(tree, INPUTS)
    nodes = np.flatnonzero(free_constants(tree))
    assert found.shape == (len(INPUTS), len(nodes))
    compared = 0
    for column, node in enumerate(nodes):

        def shifted(step, node=node):
            moved = tree.copy()
            moved["value"][node] += step
            return evaluate(spell(moved, NAMES), COLUMNS)

        with np.errstate(all="ignore"):
            coarse, fine = ((shifted(step) - shifted(-step)) / (2 * step) for step in (1e-5, 1e-6))
            trusted = np.abs(coarse - fine) < 1e-6 * np.abs(fine)
        np.testing.assert_allclose(found[trusted, column], fine[trusted], rtol=1e-4, atol=1e-8)
        compared += trusted.sum()
    return compared


@seeded
@given(trees((*SMOOTH, Op.STEP)))
def test_values_are_those_of_the_printed_formula_in_numpy(tree):
    formula = spell(tree, NAMES)
    steady = well_conditioned(lambda columns: evaluate(formula, columns))
    expected = evaluate(formula, COLUMNS)
    np.testing.assert_allclose(predict(tree, INPUTS)[steady], expected[steady], rtol=1e-9, atol=1e-13)


@seeded
@given(trees(SMOOTH))
def test_derivatives_match_central_differences(tree):
    assert_derivatives_match_differences(tree)


@pytest.mark.parametrize("op", SMOOTH, ids=lambda op: op.name)
def test_every_primitive_has_the_right_derivative_by_each_operand(op):
    operands = [Expr(Op.MUL, (constant(0.7 + i), variable(i))) for i in range(PRIMITIVES[op].arity)]
    assert assert_derivatives_match_differences(flatten(Expr(op, tuple(operands)))) > 50


def test_a_repeated_constant_has_one_derivative():
    tree = parse("a*x + sin(a*y) + b", NAMES, ("a", "unused", "b"))
    x, y = INPUTS.T
    expected = np.column_stack([x + y * np.cos(y), 0 * x, 1 + 0 * x])
    np.testing.assert_allclose(jacobian(tree, INPUTS), expected, atol=1e-14)


@pytest.mark.parametrize("layout", [np.asfortranarray, lambda a: a[::-2], lambda a: a.astype(int), lambda a: a[:0]])
def test_any_array_layout_predicts(layout):
    inputs = layout(INPUTS)
    forest = Forest.of([parse(formula, NAMES) for formula in ("x*y - x", "3", "y")])
    x, y = inputs.T
    np.testing.assert_array_equal(predict_forest(forest, inputs), [x * y - x, 3 + 0 * x, y])


def test_a_tree_that_needs_a_missing_input_is_refused():
    with pytest.raises(ValueError, match="input that the table lacks"):
        predict(parse("y", NAMES), INPUTS[:, :1])
