"""Simplification within the run's primitives and depth."""

import math

from hgsfi_dist.expression.primitives import Op, ops_named
from hgsfi_dist.expression.simplify import simplify
from hgsfi_dist.expression.terms import computed
from hgsfi_dist.expression.tree import Expr, Floats, Tree, constant, depth, flatten, fold, with_free_constants
from hgsfi_dist.expression.values import drop_idle_protection
from hgsfi_dist.methods.hgsfi.settings import HgsfiSettings
from hgsfi_dist.methods.tidying import tidied


def simplified(tree: Tree, settings: HgsfiSettings) -> Tree:
    """For an individual, which keeps its protection."""
    shorter = with_free_constants(simplify(with_free_constants(tree), ops=ops_named(settings.primitives)))
    return shorter if depth(shorter) <= settings.max_depth else tree


def final_model(tree: Tree, inputs: Floats, settings: HgsfiSettings) -> Tree:
    # Folding changes no value, so even a tree that algebra must leave alone gets it. That also keeps
    # 1/(2 - 2), on which Python raises, out of the formula.
    tree = with_free_constants(flatten(fold(tree, _folded)))
    shorter = tidied(tree, inputs, ops_named(settings.primitives))
    return shorter if depth(shorter) <= settings.max_depth else drop_idle_protection(tree, inputs)


def _folded(op: Op, operands: tuple[Expr, ...], value: float, slot: int) -> Expr:
    if operands and all(operand.op == Op.CONSTANT for operand in operands):
        number = computed(op, *(operand.value for operand in operands))
        if math.isfinite(number):
            return constant(number)
    if op == Op.PROTECTED_POW and operands[0].op == Op.CONSTANT:
        return Expr(Op.POW, (constant(abs(operands[0].value)), operands[1]))
    return Expr(op, operands, value, slot)
