"""Inputs that are counted from an origin, as in (year - 2005), which keeps a formula short and well conditioned."""

from collections.abc import Sequence

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import FIXED, Expr, apply, constant, variable


def counted_from(column: int, origin: float, slot: int = FIXED) -> Expr:
    if not origin:
        return variable(column)
    return apply(Op.SUB if origin > 0 else Op.ADD, variable(column), constant(abs(origin), slot))


def column_of(expr: Expr, origins: Sequence[float]) -> int | None:
    """If this is an input, bare or counted from its origin."""
    first = expr.operands[0] if expr.operands else expr
    if (
        first.op == Op.VARIABLE
        and not first.operands
        and expr in (first, counted_from(first.slot, origins[first.slot]))
    ):
        return first.slot
    return None
