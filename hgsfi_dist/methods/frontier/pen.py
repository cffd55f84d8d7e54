"""Puts a formula as a person would write it, with the same values and no further fitted constants."""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from hgsfi_dist.data.columns import Column
from hgsfi_dist.expression.origins import column_of, counted_from
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.simplify import Algebra, for_readers, without_inner_fractions
from hgsfi_dist.expression.terms import ONE, Fitted, Terms, Writer
from hgsfi_dist.expression.tree import (
    FIXED,
    FREE,
    Expr,
    Floats,
    Tree,
    apply,
    constant,
    constants_of,
    flatten,
    nest,
    numbered,
    rewritten,
    sum_of,
    summands,
    unnumbered,
    variable,
)
from hgsfi_dist.fitting.shrinkage import block_in
from hgsfi_dist.methods.tidying import if_same

_LARGEST_EXPONENT = 600


class Pen:
    def __init__(self, columns: Sequence[Column], inputs: Floats, ops: Collection[Op]) -> None:
        self._columns, self._origins, self._ops = columns, [column.origin for column in columns], ops
        # Algebra must not multiply out (x - origin), so that is an input of its own, after the others.
        self._inputs = np.hstack([inputs, inputs - self._origins])
        self._positive = {place for place, column in enumerate(self._columns) if column.low > 0}
        self._positive |= {len(self._columns) + place for place, c in enumerate(self._columns) if c.low > c.origin}

    def tidy(self, tree: Tree, as_block: bool = False) -> Tree:
        """A block's terms stay apart, and lead."""
        expr = nest(numbered(tree))
        if not as_block or (block := block_in(expr, self._origins)) is None:
            return self._tidy(tree)
        values = constants_of(numbered(tree))[block.slots] * block.signs
        effects = [
            (math.copysign(1, c), apply(Op.MUL, constant(abs(c)), x)) for c, x in zip(values, block.bases, strict=True)
        ]
        terms = [*effects, *map(_with_sign_outside, summands(nest(self._tidy(flatten(block.rest)))))]
        first = next((term for term in terms if term[0] > 0), terms[0])
        terms.remove(first)
        return flatten(sum_of([first, *terms]))

    def _tidy(self, tree: Tree) -> Tree:
        tree = unnumbered(tree)
        if any(self._origins):
            tree = rewritten(tree, self._centred)
        if Op.SQUARE in tree["op"] and {Op.SUB, Op.POW} <= set(self._ops):
            with suppress(ArithmeticError):  # a constant may overflow on the way
                tree = flatten(self._with_vertex(nest(rewritten(tree, self._with_peak_centred))))
        tree = if_same(for_readers(tree, self._inputs, self._positive, self._ops), tree, self._inputs)
        return flatten(self._uncentred(nest(tree))) if any(self._origins) else tree

    def cleared(self, tree: Tree) -> Tree:
        """For exact formulas, among which only length counts."""
        if Op.DIV not in tree["op"] or any(self._origins):
            return tree
        return if_same(without_inner_fractions(tree, self._inputs, self._positive, self._ops), tree, self._inputs)

    def _centred(self, part: Expr) -> Expr:
        match part:
            case Expr(Op.ADD | Op.SUB, (Expr(Op.VARIABLE, slot=column), Expr(Op.CONSTANT) as number)) if column < len(
                self._origins
            ):
                origin, own = self._origins[column], variable(len(self._origins) + column)
                if column_of(part, self._origins) is not None:
                    return own
                place = number.value if part.op == Op.SUB else -number.value
                if number.slot == FREE and abs(place - origin) < abs(origin) / 2:
                    return apply(Op.SUB, own, constant(place - origin))
        return part

    def _uncentred(self, part: Expr) -> Expr:
        """A centred input beside a fitted number is counted from that place, as in (x - 780.24)."""
        width = len(self._origins)
        match list(summands(part)):
            case [(sign, Expr(Op.VARIABLE, slot=own)), (other, Expr(Op.CONSTANT, value=value, slot=slot))] | [
                (other, Expr(Op.CONSTANT, value=value, slot=slot)),
                (sign, Expr(Op.VARIABLE, slot=own)),
            ] if own >= width and slot == FREE:
                place = self._origins[own - width] - sign * other * value
                return (
                    counted_from(own - width, place, FREE)
                    if sign > 0
                    else apply(Op.SUB, constant(place), variable(own - width))
                )
        if part.op == Op.VARIABLE and part.slot >= width:
            return counted_from(part.slot - width, self._origins[part.slot - width])
        return part._replace(operands=tuple(map(self._uncentred, part.operands)))

    def _with_peak_centred(self, part: Expr) -> Expr:
        """exp(a*x**2 + b*x) and 1/(a*x**2 + b*x + c) show their centre."""
        found = self._completed_square(part.operands[-1]) if part.op in (Op.EXP, Op.DIV) else None
        if found is None:
            return part
        a, square, level, others = found
        if part.op == Op.EXP and a < 0 and abs(level) < _LARGEST_EXPONENT:
            argument = apply(Op.ADD, apply(Op.MUL, constant(a), square), Writer().sum(others))
            return apply(Op.MUL, constant(math.exp(level)), apply(Op.EXP, argument))
        if part.op == Op.DIV and a * level > 0 and not others:
            height = apply(Op.MUL, constant(1 / a), part.operands[0])
            return apply(Op.DIV, height, apply(Op.ADD, square, constant(level / a)))
        return part

    def _with_vertex(self, whole: Expr) -> Expr:
        """A parabola in a centred input is best counted from its own vertex."""
        found = self._completed_square(whole, first_slot=len(self._columns))
        if found is None or not any(term.op == Op.CONSTANT for _, term in summands(whole)):
            return whole
        a, square, level, others = found
        return sum_of([(1, apply(Op.MUL, constant(a), square)), (1, constant(level)), (1, Writer().sum(others))])

    def _completed_square(self, expr: Expr, first_slot: int = 0) -> tuple[float, Expr, float, Terms] | None:
        """As a*(x - centre)**2 + level + others, if it has such a centre among the rows."""
        terms = Algebra().terms(flatten(expr)) if expr.op in (Op.ADD, Op.SUB) else {}
        for factors, a in terms.items():
            if len(factors) != 1 or factors[0][0].op != Op.VARIABLE or factors[0][1] != 2:
                continue
            x, linear = factors[0][0], ((factors[0][0], 1.0),)
            if x.slot < first_slot or linear not in terms:
                continue
            centre, column = -terms[linear] / (2 * a), self._columns[x.slot % len(self._columns)]
            origin = column.origin * (x.slot >= len(self._columns))
            if isinstance(centre, Fitted) and column.low < centre + origin < column.high:
                others = {key: value for key, value in terms.items() if key not in (factors, linear, ())}
                square = apply(Op.SQUARE, apply(Op.SUB, x, constant(centre)))
                return a, square, terms.get((), 0.0) - a * centre**2, others
        return None

    def with_widths(self, tree: Tree) -> Tree:
        """Peaks as h*exp(-((x - c)/w)**2) and h/(1 + ((x - c)/w)**2), and saturation as h*x/(x + k)."""
        return rewritten(unnumbered(tree), _with_width) if {Op.SUB, Op.DIV, Op.POW} <= set(self._ops) else tree


def _with_sign_outside(signed: tuple[float, Expr]) -> tuple[float, Expr]:
    sign, term = signed
    if (first := _first(term)).op == Op.CONSTANT and first.slot < 0 and first.value < 0:
        return -sign, _with_first(term, first._replace(value=-first.value))
    return signed


def _first(product: Expr) -> Expr:
    return _first(product.operands[0]) if product.op in (Op.MUL, Op.DIV) else product


def _with_first(product: Expr, number: Expr) -> Expr:
    if product.op not in (Op.MUL, Op.DIV):
        return number
    return apply(product.op, _with_first(product.operands[0], number), product.operands[1])


def _is_distance(expr: Expr) -> bool:
    leaves = sorted((term.op, term.slot == FIXED) for _, term in summands(expr))
    return leaves == [(Op.CONSTANT, False), (Op.VARIABLE, False)]


def _in_widths(terms: Sequence[tuple[float, Expr]], wanted: float) -> list[tuple[float, Expr]]:
    """Each term c*(x - m)**2 of the wanted sign becomes ((x - m)/w)**2."""
    written = []
    for sign, term in terms:
        match term:
            case Expr(Op.MUL, (Expr(Op.CONSTANT) as c, Expr(Op.SQUARE, (distance,)))) if (
                c.slot == FREE and sign * c.value * wanted > 0 and _is_distance(distance)
            ):
                sign, term = wanted, apply(Op.SQUARE, apply(Op.DIV, distance, constant(abs(c.value) ** -0.5)))
        written.append((sign, term))
    return written


def _with_width(part: Expr) -> Expr:
    match part:
        case Expr(
            Op.DIV, (height, Expr(Op.ADD, (Expr(Op.DIV, (Expr(Op.CONSTANT) as k, Expr(Op.VARIABLE) as x)), one)))
        ) if one == ONE:
            return apply(Op.DIV, x if height == ONE else apply(Op.MUL, height, x), apply(Op.ADD, x, k))
    terms = list(summands(part.operands[-1])) if part.op in (Op.EXP, Op.DIV) else []
    if part.op == Op.DIV and len(terms) == 2:
        height = _first(part.operands[0])
        match terms:
            case [(1, Expr(Op.SQUARE, (distance,))), (1, Expr(Op.CONSTANT) as c)] if (
                _is_distance(distance) and c.value > 0 and c.slot == height.slot == FREE
            ):
                width = apply(Op.SQUARE, apply(Op.DIV, distance, constant(c.value**0.5)))
                return apply(
                    Op.DIV, _with_first(part.operands[0], constant(height.value / c.value)), apply(Op.ADD, ONE, width)
                )
    written = _in_widths(terms, -1.0 if part.op == Op.EXP else 1.0)
    return part if written == terms else part._replace(operands=(*part.operands[:-1], sum_of(written)))
