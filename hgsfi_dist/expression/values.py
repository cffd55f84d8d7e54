"""A tree's values as plain NumPy computes its printed formula, and what follows from them. Nothing is compiled."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hgsfi_dist.expression.primitives import PRIMITIVES, Op
from hgsfi_dist.expression.tree import FIXED, Floats, Tree, fold, with_free_constants


@np.errstate(all="ignore")
def values_of(tree: Tree, inputs: Floats, watch: Callable[[Op, tuple[Any, ...], Any], None] | None = None) -> Floats:
    """`watch` is shown each node in turn: its opcode, its operands' values and its own."""

    def visit(op: Op, operands: tuple[Any, ...], value: float, slot: int) -> Any:
        if operands:
            values = PRIMITIVES[op].value(np, *operands)
        else:
            values = inputs[:, slot] if op == Op.VARIABLE else np.float64(value)
        if watch:
            watch(op, operands, values)
        return values

    return np.full(len(inputs), fold(tree, visit))


def drop_idle_protection(tree: Tree, inputs: Floats) -> Tree:
    """A copy with each protected primitive made plain where its protection changes no row."""
    ops = []

    def choose(op: Op, operands: tuple[Any, ...], values: Any) -> None:
        plain = PRIMITIVES[op].plain if operands else None
        ops.append(plain if plain and np.array_equal(values, PRIMITIVES[plain].value(np, *operands)) else op)

    plain = tree.copy()
    if any(PRIMITIVES[op].plain for op in set(tree["op"].tolist()) if op in PRIMITIVES):
        values_of(tree, inputs, choose)
        plain["op"] = ops
    return plain


def freed_for(tree: Tree, inputs: Floats) -> Tree:
    """A copy with every constant free, but for exponents of negative bases: any step there gives NaN."""
    freed = with_free_constants(tree)
    lengths = tree["length"]
    for power in np.flatnonzero(tree["op"] == Op.POW):
        exponent_start = power - lengths[power - 1]
        base = tree[power + 1 - lengths[power] : exponent_start]
        if (values_of(base, inputs) < 0).any():
            exponent = freed[exponent_start:power]
            exponent["slot"][exponent["op"] == Op.CONSTANT] = FIXED
    return freed
