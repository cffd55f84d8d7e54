"""Counts the inputs of a given formula from their origins, wherever its constants can absorb the shift.

On Unix times, a + b*t + c*t**2 is past what float64 can fit. In t - t0 it is easy, and it is the same formula with
other values of a and b.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.origins import counted_from
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import (
    FIXED,
    MAX_NODES,
    Expr,
    Floats,
    apply,
    constant,
    flatten,
    nest,
    rewritten,
    sum_of,
    summands,
    variable,
)
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.fitting.descent import Form
from hgsfi_dist.fitting.parts import columns_in, leaves_of, slots_in
from hgsfi_dist.fitting.placing import Phases
from hgsfi_dist.fitting.problem import Problem
from hgsfi_dist.kernels.predict import jacobian

_MOST_MONOMIALS = 64
_HIGHEST_DEGREE = 20

Factor = tuple[Expr, int]  # and its power, 1 or -1


class _Shift(NamedTuple):
    """One constant's value before and after one input is centred, each in terms of the constants on the other side."""

    slot: int
    written: Expr
    centred: Expr


class Centring(NamedTuple):
    form: Form
    stages: list[list[_Shift]]  # one for each centred input
    phases: Phases

    @property
    def moved(self) -> set[int]:
        return {shift.slot for stage in self.stages for shift in stage}

    def centred(self, written: Floats) -> Floats:
        for stage in self.stages:
            written = _replaced(written, {shift.slot: shift.centred for shift in stage})[0]
        return written

    def written(self, centred: Floats) -> tuple[Floats, Floats]:
        """With each group's derivatives of them by the centred constants."""
        slopes = np.eye(centred.shape[1])[None]
        for stage in reversed(self.stages):
            centred, step = _replaced(centred, {shift.slot: shift.written for shift in stage})
            slopes = step @ slopes
        return self.phases.wrapped(centred), slopes


def centring_of(problem: Problem, given: Floats) -> Centring | None:
    data = problem.data
    # Finding the origins costs a tenth of a small fit, and an input that nears zero has none.
    if all(2 * sizes.min() <= sizes.max() for sizes in np.abs(data.inputs.T)):
        return None
    origins = {position: column.origin for position, column in enumerate(data.columns) if column.origin}
    if not origins:
        return None
    expr, stages = nest(problem.form.tree), []
    for position, origin in origins.items():
        centrer = _Centrer(problem, position, origin)
        expr = centrer.centred(expr)
        stages.append(centrer.shifts)
    if not any(stages) or len(tree := flatten(expr)) > MAX_NODES // 2:
        return None
    return Centring(Form(tree), stages, Phases.of(problem.form, problem.bounds, given))


def _replaced(constants: Floats, formulas: dict[int, Expr]) -> tuple[Floats, Floats]:
    values, slopes = constants.copy(), np.tile(np.eye(constants.shape[1]), (len(constants), 1, 1))

    def fed(part: Expr) -> Expr:
        is_fitted = part.op == Op.CONSTANT and part.slot >= 0
        return apply(Op.ADD, variable(part.slot), constant(0.0)) if is_fitted else part

    for slot, formula in formulas.items():
        tree = rewritten(flatten(formula), fed)
        appearances = [leaf.slot for leaf in leaves_of(formula) if slots_in(leaf)]
        values[:, slot] = values_of(tree, constants)
        slopes[:, slot] = jacobian(tree, constants) @ np.eye(constants.shape[1])[appearances]
    return values, slopes


class _Monomial(NamedTuple):
    degree: int
    factors: tuple[Factor, ...]  # none holds the input


class _Centrer:
    def __init__(self, problem: Problem, column: int, origin: float) -> None:
        self.problem, self.column, self.origin = problem, column, origin
        self.appearances = Counter(leaf.slot for leaf in leaves_of(nest(problem.form.tree)) if slots_in(leaf))
        self.shifts: list[_Shift] = []

    def centred(self, expr: Expr) -> Expr:
        if not expr.operands or self.column not in columns_in(expr):
            return expr
        if expr.op in (Op.ADD, Op.SUB):
            terms = [(sign, term, self._monomials(_signed(sign, term))) for sign, term in summands(expr)]
            if shifts := self._polynomial_shifts([one for *_, monomials in terms for one in monomials or ()]):
                self.shifts += shifts
                return sum_of([(sign, self._moved(t) if found else self.centred(t)) for sign, t, found in terms])
        if expr.op in (Op.MUL, Op.DIV) and (product := self._centred_growth(list(_factors(expr)))):
            return product
        return expr._replace(operands=tuple(map(self.centred, expr.operands)))

    def _moved(self, expr: Expr, to: Expr | None = None) -> Expr:
        to = to or counted_from(self.column, self.origin)
        return nest(rewritten(flatten(expr), lambda part: to if part == variable(self.column) else part))

    def _monomials(self, expr: Expr) -> list[_Monomial] | None:
        """Multiplied out, if it is a polynomial in the input."""
        if expr == variable(self.column):
            return [_Monomial(1, ())]
        if self.column not in columns_in(expr):
            return [_Monomial(0, tuple(_factors(expr)))]
        first, last = expr.operands[0], expr.operands[-1]
        if expr.op in (Op.ADD, Op.SUB):
            parts = [self._monomials(_signed(*term)) for term in summands(expr)]
            return None if None in parts else [one for part in parts for one in part or ()]
        if expr.op == Op.DIV and self.column not in columns_in(last):
            return _times(self._monomials(first), [_Monomial(0, tuple(_factors(last, -1)))])
        if expr.op == Op.NEG:
            return self._monomials(_signed(-1.0, first))
        if expr.op in (Op.MUL, Op.SQUARE):
            return _times(self._monomials(first), self._monomials(last))
        if expr.op == Op.POW and last.slot == FIXED and last.value in range(1, _HIGHEST_DEGREE + 1):
            return reduce(_times, [self._monomials(first)] * int(last.value))
        return None

    def _polynomial_shifts(self, monomials: list[_Monomial]) -> list[_Shift]:
        """Every degree below the highest needs a constant of its own, to take up what the higher ones shed."""
        polynomials: dict[frozenset[tuple[Factor, int]], list[_Monomial]] = defaultdict(list)
        for degree, factors in monomials:
            others = Counter(factor for factor in factors if columns_in(factor[0]))
            polynomials[frozenset(others.items())].append(
                _Monomial(degree, tuple(f for f in factors if f not in others))
            )
        uses = Counter(slot for _, factors in monomials for part, _ in factors for slot in slots_in(part))
        shifts: list[_Shift] = []
        for terms in polynomials.values():
            for degree in range(max(term.degree for term in terms)):
                higher = [term for term in terms if term.degree > degree]
                needed = {slot for term in higher for part, _ in term.factors for slot in slots_in(part)}
                takers = [
                    (own, rest)
                    for term in terms
                    if term.degree == degree
                    for own, rest in self._takers(term.factors, needed)
                    if uses[own.slot] == 1 and not slots_in(rest)
                ]
                # A bare t - t0 is well conditioned as it is.
                if not takers or not needed:
                    return []
                own, rest = takers[0]
                written, centred = (
                    apply(Op.ADD, own, apply(Op.DIV, _shed(higher, degree, by), rest))
                    for by in (-self.origin, self.origin)
                )
                shifts.append(_Shift(own.slot, written, centred))
        return shifts

    def _centred_growth(self, factors: list[Factor]) -> Expr | None:
        """In a*exp(k*t), the factor takes up the shift."""
        for position, (part, power) in enumerate(factors):
            grows = part.op == Op.EXP or (part.op == Op.POW and not columns_in(part.operands[0]))
            exponent = self._monomials(part.operands[-1]) if grows and columns_in(part) == [self.column] else None
            if exponent and all(term.degree == 1 for term in exponent):
                for own, _ in self._takers(factors, set(slots_in(part))):
                    written, centred = (
                        _product([(own, 1), (self._moved(part, constant(by, FIXED)), power)])
                        for by in (-self.origin, self.origin)
                    )
                    self.shifts.append(_Shift(own.slot, written, centred))
                    rebuilt = [
                        (self._moved(f) if i == position else self.centred(f), p) for i, (f, p) in enumerate(factors)
                    ]
                    return _product(rebuilt)
        return None

    def _takers(self, factors: Sequence[Factor], needed: set[int]) -> Iterator[tuple[Expr, Expr]]:
        """Each factor that is a constant free to follow those needed, with the product of the other factors."""
        varying, limited = self.problem.varying, self.problem.bounds.limited
        for position, (part, power) in enumerate(factors):
            if part.op != Op.CONSTANT or power < 0 or self.appearances[part.slot] != 1 or limited[part.slot]:
                continue
            if varying[part.slot] or not varying[list(needed)].any():
                yield part, _product([*factors[:position], *factors[position + 1 :]])


def _signed(sign: float, expr: Expr) -> Expr:
    return expr if sign > 0 else apply(Op.MUL, constant(-1.0, FIXED), expr)


def _factors(expr: Expr, power: int = 1) -> Iterator[Factor]:
    if expr.op in (Op.MUL, Op.DIV):
        yield from _factors(expr.operands[0], power)
        yield from _factors(expr.operands[1], power if expr.op == Op.MUL else -power)
    elif expr.op == Op.NEG:
        yield from _factors(_signed(-1.0, expr.operands[0]), power)
    else:
        yield expr, power


def _product(factors: Sequence[Factor]) -> Expr:
    has_head = bool(factors) and factors[0][1] > 0
    product = factors[0][0] if has_head else constant(1.0, FIXED)
    for part, power in factors[has_head:]:
        product = apply(Op.MUL if power > 0 else Op.DIV, product, part)
    return product


def _times(left: list[_Monomial] | None, right: list[_Monomial] | None) -> list[_Monomial] | None:
    if left is None or right is None or len(left) * len(right) > _MOST_MONOMIALS:
        return None
    products = [_Monomial(a.degree + b.degree, a.factors + b.factors) for a in left for b in right]
    return products if max(term.degree for term in products) <= _HIGHEST_DEGREE else None


def _shed(higher: list[_Monomial], degree: int, by: float) -> Expr:
    """What these terms in (x + by) give to the coefficient of x**degree, by the binomial theorem."""
    with np.errstate(over="ignore"):
        sizes = [math.comb(term.degree, degree) * np.float64(by) ** (term.degree - degree) for term in higher]
    terms = [_product([(constant(size, FIXED), 1), *term.factors]) for size, term in zip(sizes, higher, strict=True)]
    return sum_of([(1.0, term) for term in terms])
