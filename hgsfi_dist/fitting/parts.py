"""What a part of a given formula is made of."""

from collections.abc import Iterator

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Expr


def leaves_of(expr: Expr) -> Iterator[Expr]:
    if not expr.operands:
        yield expr
    for operand in expr.operands:
        yield from leaves_of(operand)


def slots_in(expr: Expr) -> list[int]:
    """Of its fitted constants."""
    return sorted({leaf.slot for leaf in leaves_of(expr) if leaf.op == Op.CONSTANT and leaf.slot >= 0})


def columns_in(expr: Expr) -> list[int]:
    return sorted({leaf.slot for leaf in leaves_of(expr) if leaf.op == Op.VARIABLE})
