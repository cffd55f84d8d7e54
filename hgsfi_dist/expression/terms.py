"""The normal form that simplification works in: a sum of coefficients times products of powers."""

import math
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeAlias

import numpy as np

from hgsfi_dist.expression.primitives import PRIMITIVES, Op
from hgsfi_dist.expression.tree import FIXED, FREE, Expr, constant

Factors: TypeAlias = tuple[tuple[Expr, float], ...]  # sorted pairs of base and exponent
Terms: TypeAlias = dict[Factors, float]  # each product's coefficient; () is the constant term

ALL_OPS = frozenset(Op)
ONE = constant(1.0, FIXED)
PI = constant(math.pi, FIXED)


def _keeping_mark(name: str) -> Callable[..., Any]:
    operator = getattr(float, f"__{name}__")
    return lambda *operands: Fitted(operator(*operands))


class Fitted(float):
    """A number that a fit decides. So is whatever arithmetic makes of it, and any other number is held."""

    __slots__ = ()
    __add__, __radd__, __mul__, __rmul__ = map(_keeping_mark, ("add", "radd", "mul", "rmul"))
    __truediv__, __rtruediv__, __pow__, __rpow__ = map(_keeping_mark, ("truediv", "rtruediv", "pow", "rpow"))
    __neg__, __abs__ = map(_keeping_mark, ("neg", "abs"))


def marked(value: float, *sources: float) -> float:
    return Fitted(value) if Fitted in map(type, sources) else value


def _constant(value: float) -> Expr:
    return constant(value, FREE if isinstance(value, Fitted) else FIXED)


def number(value: float) -> Terms:
    return {(): value} if value else {}


def as_number(terms: Terms) -> float | None:
    return terms.get((), 0.0) if terms.keys() <= {()} else None


def atom(expr: Expr) -> Terms:
    return {((expr, 1.0),): 1.0}


def scaled(terms: Terms, factor: float) -> Terms:
    return summed((factors, coefficient * factor) for factors, coefficient in terms.items())


def summed(pairs: Iterable[tuple[Factors, float]]) -> Terms:
    terms: Terms = {}
    for factors, coefficient in pairs:
        terms[factors] = terms.get(factors, 0.0) + coefficient
    return {factors: dusted(coefficient) for factors, coefficient in terms.items() if coefficient}


def merged(pairs: Iterable[tuple[Expr, float]]) -> Factors:
    exponents: dict[Expr, float] = {}
    for base, exponent in pairs:
        exponents[base] = exponents.get(base, 0.0) + exponent
    return tuple(sorted((base, dusted(exponent)) for base, exponent in exponents.items() if exponent))


def dusted(value: float) -> float:
    """Undo the last-digit error that arithmetic leaves on a short decimal, as in 0.1*3."""
    if value.is_integer():
        return value
    short = float(f"{value:.10g}")
    return marked(short, value) if abs(short - value) <= 5e-16 * abs(value) else value


def computed(op: Op, *operands: float) -> float:
    with np.errstate(all="ignore"):
        return marked(float(PRIMITIVES[op].value(np, *map(np.float64, operands))), *operands)


def size(expr: Expr) -> int:
    return 1 + sum(map(size, expr.operands))


class Writer:
    """Writes terms as a short expression, in the given primitives where they suffice."""

    def __init__(self, ops: Collection[Op] = ALL_OPS, bracket_price: float = 0.0) -> None:
        """A sum is factored only if that saves more nodes than the price."""
        self._ops, self._bracket_price = ops, bracket_price

    def sum(self, terms: Terms) -> Expr:
        if len(terms) < 2:
            return self._chain(terms)
        plain = self._chain(terms)
        factored = min(map(self._chain, self._factored(terms)), key=size, default=plain)
        return factored if size(factored) + self._bracket_price < size(plain) else plain

    def _chain(self, terms: Terms) -> Expr:
        ordered = sorted(terms.items(), key=_reading_order)
        if not ordered:
            return _constant(0.0)
        # Leading with a positive term saves a sign.
        first = next((term for term in ordered if term[1] > 0), ordered[0])
        ordered.remove(first)
        expr = self._product(*first)
        for factors, coefficient in ordered:
            if coefficient < 0 and Op.SUB in self._ops:
                expr = Expr(Op.SUB, (expr, self._product(factors, -coefficient)))
            else:
                expr = Expr(Op.ADD, (expr, self._product(factors, coefficient)))
        return expr

    def _factored(self, terms: Terms) -> Iterable[Terms]:
        """The sum with a common coefficient, or its most widely shared base, taken out."""
        sharing: dict[tuple[Expr, bool], Terms] = {}
        for factors, coefficient in terms.items():
            for base, exponent in factors:
                sharing.setdefault((base, exponent > 0), {})[factors] = coefficient
        group = max(sharing.items(), key=lambda pair: (len(pair[1]) - 1) * size(pair[0][0]))[1]
        if len(group) < 2:
            group = terms
        common = _common_factors(group)
        magnitudes = {abs(coefficient) for coefficient in group.values()}
        unit = magnitudes.pop() if len(magnitudes) == 1 else 1.0
        if max(group.values()) < 0:
            unit = -unit
        if common or unit != 1:
            inverse = [(base, -exponent) for base, exponent in common]
            inner = self.sum({merged([*factors, *inverse]): c / unit for factors, c in group.items()})
            rest = {factors: c for factors, c in terms.items() if factors not in group}
            yield summed([*rest.items(), (merged([*common, (inner, 1.0)]), unit)])

    def _product(self, factors: Factors, coefficient: float) -> Expr:
        roots = [(base, 2 * exponent) for base, exponent in factors if abs(exponent) == 0.5]
        if len(roots) > 1:
            sign = 1.0 if any(exponent > 0 for _, exponent in roots) else -1.0
            radicand = self._product(tuple((base, sign * exponent) for base, exponent in roots), 1.0)
            factors = (*(pair for pair in factors if abs(pair[1]) != 0.5), (radicand, sign / 2))
        divides = Op.DIV in self._ops
        above = [self._power(base, power) for base, power in factors if power > 0 or not divides]
        below = [self._power(base, -power) for base, power in factors if power < 0 and divides]
        if coefficient == -1 and above:
            above[0] = Expr(Op.NEG, (above[0],))
        elif above and not below and divides and _is_unit_fraction(coefficient):
            below = [_constant(marked(round(1 / coefficient), coefficient))]
        elif above and PI in below and 0 < coefficient < 1 and (1 / coefficient).is_integer():
            below.insert(0, _constant(1 / coefficient))
        elif coefficient != 1 or not above:
            above.insert(0, _constant(coefficient))
        return Expr(Op.DIV, (_multiplied(above), _multiplied(below))) if below else _multiplied(above)

    def _power(self, base: Expr, exponent: float) -> Expr:
        if exponent == 1:
            return base
        if exponent == 2 and (Op.SQUARE in self._ops or Op.POW in self._ops):
            return Expr(Op.SQUARE, (base,))
        if exponent == 0.5 and Op.SQRT in self._ops:
            return Expr(Op.SQRT, (base,))
        if Op.POW not in self._ops and 1 < exponent <= 16 and (2 * exponent).is_integer():
            part = 2.0 if exponent > 2 and Op.SQUARE in self._ops else 1.0
            return Expr(Op.MUL, (self._power(base, exponent - part), self._power(base, part)))
        return Expr(Op.POW, (base, _constant(exponent)))


def _reading_order(term: tuple[Factors, float]) -> tuple[bool, float, Factors]:
    factors = term[0]
    return not factors, sum(abs(exponent) * size(base) for base, exponent in factors), factors


def _common_factors(terms: Terms) -> Factors:
    first, *others = map(dict, terms)
    common = []
    for base, exponent in first.items():
        exponents = [exponent, *(other.get(base, 0.0) for other in others)]
        if all(other * exponent > 0 for other in exponents):
            common.append((base, min(exponents, key=abs)))
    return tuple(common)


def _is_unit_fraction(value: float) -> bool:
    """True for 1/3 or 1/7, which read better as a division than as seventeen digits."""
    return 0.01 < value < 1 and value != round(value, 6) and math.isclose(1 / value, round(1 / value), rel_tol=1e-15)


def _multiplied(parts: list[Expr]) -> Expr:
    expr = parts[0]
    for part in parts[1:]:
        expr = Expr(Op.MUL, (expr, part))
    return expr
