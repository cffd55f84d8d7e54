"""What a part of a given formula is made of."""

from collections.abc import Iterator

from hgsfi_dist.expression.calls import parts_of
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Expr


def leaves_of(expr: Expr) -> Iterator[Expr]:
    return (part for part in parts_of(expr) if not part.operands)


def slots_in(expr: Expr) -> list[int]:
    """Of its fitted constants."""
    return sorted({leaf.slot for leaf in leaves_of(expr) if leaf.op == Op.CONSTANT and leaf.slot >= 0})


def columns_in(expr: Expr) -> list[int]:
    return sorted({leaf.slot for leaf in leaves_of(expr) if leaf.op == Op.VARIABLE})
