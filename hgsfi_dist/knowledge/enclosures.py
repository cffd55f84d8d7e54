"""Interval arithmetic: bounds on a formula's value, slope and curvature over many boxes at once.

An interval is NaN where the formula may be undefined. Zero times infinity is zero, because an infinite end is never
reached. Rounding is not directed; the proof's tolerance is far above it.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hgsfi_dist.expression.primitives import PRIMITIVES, Op
from hgsfi_dist.expression.tree import Floats, Tree, fold


class Interval(NamedTuple):
    low: Any
    high: Any

    def __add__(self, other: "Interval") -> "Interval":  # type: ignore[override]
        return (
            other if self is ZERO else self if other is ZERO else Interval(self.low + other.low, self.high + other.high)
        )

    def __neg__(self) -> "Interval":
        return self if self is ZERO else Interval(-self.high, -self.low)

    def __mul__(self, other: "Interval") -> "Interval":  # type: ignore[override]
        if self is ZERO or other is ZERO:
            return ZERO
        return _hull(*(np.where((a == 0) & (b == b) | (b == 0) & (a == a), 0.0, a * b) for a in self for b in other))

    def power(self, exponent: float) -> "Interval":
        if exponent in (0, 1):
            return self if exponent else ONE
        low, high = self.low + 0.0, np.where(self.high == 0, -0.0, self.high)  # zero is approached from within
        ends = _hull(np.power(low, exponent), np.power(np.where(low == 0, self.high + 0.0, high), exponent))
        spans_zero = (low < 0) & (high > 0)
        if exponent < 0:
            return _where(spans_zero, _UNDEFINED, ends)
        return _where(spans_zero, Interval(0.0, ends.high), ends) if exponent % 2 == 0 else ends


def point(value: Any) -> Interval:
    return Interval(np.float64(value), np.float64(value))


ZERO, ONE, _TWO, _UNDEFINED = point(0.0), point(1.0), point(2.0), point(math.nan)
_ALL, _UPWARD = Interval(-math.inf, math.inf), Interval(0.0, math.inf)


class Jet(NamedTuple):
    value: Interval
    slope: Interval = ZERO
    curvature: Interval = ZERO


@np.errstate(all="ignore")
def enclosure(tree: Tree, low: Floats, high: Floats, column: int, order: int) -> Jet:
    """The boxes are rows by inputs. Derivatives are by this column, and right only up to this order."""

    def visit(op: Op, operands: tuple[Jet, ...], value: float, slot: int) -> Jet:
        if op == Op.VARIABLE:
            return Jet(Interval(low[:, slot], high[:, slot]), ONE if order and slot == column else ZERO)
        jet = _applied(op, operands) if operands else Jet(point(value))
        # An overflow or a division by zero is a fault in any part, even where the whole has a limit.
        is_finite = np.isfinite(jet.value.low) & np.isfinite(jet.value.high)
        checked = jet.value if is_finite.all() else _where(is_finite, jet.value, _UNDEFINED)
        return Jet(checked, jet.slope, jet.curvature if order > 1 else ZERO)

    return fold(tree, visit)


def _hull(*values: Any) -> Interval:
    low = high = values[0]
    for value in values[1:]:
        low, high = np.minimum(low, value), np.maximum(high, value)
    return Interval(low, high)


def _where(marks: Any, marked: Interval, other: Interval) -> Interval:
    return Interval(np.where(marks, marked.low, other.low), np.where(marks, marked.high, other.high))


def _applied(op: Op, operands: tuple[Jet, ...]) -> Jet:
    u, v = operands[0], operands[-1]
    match op:
        case Op.ADD:
            return Jet(*(a + b for a, b in zip(u, v, strict=True)))
        case Op.SUB:
            return Jet(*(a + -b for a, b in zip(u, v, strict=True)))
        case Op.NEG:
            return Jet(*(-a for a in u))
        case Op.MUL:
            return _product(u, v)
        case Op.DIV:
            return _product(u, _power(v, -1.0))
        case Op.SQUARE | Op.SQRT:
            return _power(u, 2.0 if op == Op.SQUARE else 0.5)
        case Op.POW if np.ndim(v.value.low) == 0:
            return _power(u, float(v.value.low))
        case Op.POW:
            return _applied(Op.EXP, (_product(v, _applied(Op.LOG, (u,))),))
        case Op.MAX:
            return _larger(u, v)
        case Op.MIN:
            return _applied(Op.NEG, (_larger(*(_applied(Op.NEG, (w,)) for w in operands)),))
    value = _range(op, u.value)
    return Jet(value) if _is_flat(u) else _chained(u, value, *_DERIVATIVES[op](u.value, value))


def _is_flat(u: Jet) -> bool:
    return u.slope is ZERO and u.curvature is ZERO


def _chained(u: Jet, value: Interval, first: Interval, second: Interval) -> Jet:
    bend = ZERO if u.slope is ZERO else second * u.slope.power(2)
    return Jet(value, first * u.slope, bend + first * u.curvature)


def _product(u: Jet, v: Jet) -> Jet:
    curvature = u.curvature * v.value + _TWO * u.slope * v.slope + u.value * v.curvature
    return Jet(u.value * v.value, u.slope * v.value + u.value * v.slope, curvature)


def _power(u: Jet, p: float) -> Jet:
    if _is_flat(u) or p == 1:
        return u._replace(value=u.value.power(p))
    return _chained(u, u.value.power(p), point(p) * u.value.power(p - 1), point(p * (p - 1)) * u.value.power(p - 2))


def _larger(u: Jet, v: Jet) -> Jet:
    """Where the two may cross, the slope jumps upward."""
    value = Interval(np.maximum(u.value.low, v.value.low), np.maximum(u.value.high, v.value.high))
    if _is_flat(u) and _is_flat(v):
        return Jet(value)
    first, second = u.value.low > v.value.high, v.value.low > u.value.high
    slope, curvature = (
        _where(first, a, _where(second, b, _hull(*a, *b) + jump))
        for a, b, jump in ((u.slope, v.slope, ZERO), (u.curvature, v.curvature, _UPWARD))
    )
    return Jet(value, slope, curvature)


def _reaches(u: Interval, place: float, period: float) -> Any:
    return np.ceil((u.low - place) / period) <= np.floor((u.high - place) / period)


def _spans_zero(u: Interval) -> Any:
    return (u.low <= 0) & (u.high >= 0)


def _range(op: Op, u: Interval) -> Interval:
    """Each function is monotonic but for the places that are named here."""
    ends = _hull(*(PRIMITIVES[op].value(np, end) for end in u))
    if op in (Op.SIN, Op.COS):
        top = math.pi / 2 * (op == Op.SIN)
        at_top, at_bottom = (_reaches(u, place, math.tau) for place in (top, top + math.pi))
        return Interval(np.where(at_bottom, -1.0, ends.low), np.where(at_top, 1.0, ends.high))
    if op == Op.TAN:
        return _where(_reaches(u, math.pi / 2, math.pi), _UNDEFINED, ends)
    if op in (Op.ABS, Op.COSH):
        return _where(_spans_zero(u), Interval(float(op == Op.COSH), ends.high), ends)
    return ends


def _of_arcsin(u: Interval, w: Interval) -> tuple[Interval, Interval]:
    rest = ONE + -u.power(2)
    return rest.power(-0.5), u * rest.power(-1.5)


def _of_erf(u: Interval, w: Interval) -> tuple[Interval, Interval]:
    first = point(2 / math.sqrt(math.pi)) * _range(Op.EXP, -u.power(2))
    return first, -_TWO * u * first


def _of_jumps(u: Interval, w: Interval) -> tuple[Interval, Interval]:
    jumps = w.low != w.high
    return _where(jumps, _UPWARD, point(0.0)), _where(jumps, _ALL, point(0.0))


# The first and second derivatives, from the operand and the value. Each names its operand as seldom as it can.
_DERIVATIVES: dict[Op, Callable[[Interval, Interval], tuple[Interval, Interval]]] = {
    Op.EXP: lambda u, w: (w, w),
    Op.LOG: lambda u, w: (u.power(-1), -u.power(-2)),
    Op.SIN: lambda u, w: (_range(Op.COS, u), -w),
    Op.COS: lambda u, w: (-_range(Op.SIN, u), -w),
    Op.TAN: lambda u, w: (ONE + w.power(2), _TWO * (w + w.power(3))),
    Op.ARCSIN: _of_arcsin,
    Op.ARCCOS: lambda u, w: (-_of_arcsin(u, w)[0], -_of_arcsin(u, w)[1]),
    Op.ARCTAN: lambda u, w: ((ONE + u.power(2)).power(-1), -_TWO * u * (ONE + u.power(2)).power(-2)),
    Op.SINH: lambda u, w: (_range(Op.COSH, u), w),
    Op.COSH: lambda u, w: (_range(Op.SINH, u), w),
    Op.TANH: lambda u, w: (ONE + -w.power(2), -_TWO * w * (ONE + -w.power(2))),
    Op.ERF: _of_erf,
    Op.ABS: lambda u, w: (
        Interval(np.where(u.low < 0, -1.0, 1.0), np.where(u.high > 0, 1.0, np.where(u.low < 0, -1.0, 1.0))),
        _where(_spans_zero(u), _UPWARD, point(0.0)),
    ),
    Op.STEP: _of_jumps,
    Op.INT: _of_jumps,
}
