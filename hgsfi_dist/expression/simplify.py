"""Shortens a tree without changing its values, to rounding, wherever they are finite."""

import math
from collections.abc import Collection
from functools import reduce

import numpy as np

from hgsfi_dist.expression.primitives import PRIMITIVES, Op
from hgsfi_dist.expression.terms import (
    ALL_OPS,
    PI,
    Factors,
    Fitted,
    Terms,
    Writer,
    as_number,
    atom,
    computed,
    marked,
    merged,
    number,
    scaled,
    summed,
)
from hgsfi_dist.expression.tree import (
    FREE,
    Expr,
    Floats,
    Tree,
    constants_of,
    flatten,
    fold,
    numbered,
    unnumbered,
    variable,
)
from hgsfi_dist.expression.values import values_of

_ODD = {Op.SIN, Op.TAN, Op.ARCSIN, Op.ARCTAN, Op.SINH, Op.TANH, Op.INT, Op.ERF}
_EVEN = {Op.COS, Op.COSH, Op.ABS}
_MOST_EXPANDED_TERMS = 24
_BRACKET_PRICE = 1.5  # nodes, for a reader


def simplify(tree: Tree, positive: Collection[int] = (), ops: Collection[Op] = ALL_OPS) -> Tree:
    """The shortest form found. Each constant stays fitted, held or tied. `positive` lists the inputs above zero."""
    tree = unnumbered(tree)
    forms = [form for expand in (False, True) if len(form := _rewritten(tree, Algebra(positive, ops, expand)))]
    return min([*forms, tree], key=lambda form: (not is_written_in(form, ops), len(form)))


def for_readers(tree: Tree, inputs: Floats, positive: Collection[int], ops: Collection[Op]) -> Tree:
    """A short form whose brackets are positive on these rows, where they can be.

    It has no more fitted constants than the tree, as 2*c*x + c*y has more than c*(2*x + y).
    """
    tree, count = unnumbered(tree), _count_fitted(tree)
    forms = [_rewritten(tree, Algebra(positive, ops, expand, inputs)) for expand in (False, True)]
    if not len(forms[0]) or _count_fitted(forms[0]) > count:
        forms[0] = unnumbered(_rewritten(numbered(tree), Algebra(positive, ops, inputs=inputs)))
    forms = [form for form in forms if len(form) and _count_fitted(form) <= count and is_written_in(form, ops)]
    best = min(forms, key=_effort, default=tree)
    return tree if _effort(tree) + 1 < _effort(best) and is_written_in(tree, ops) else best


def without_inner_fractions(tree: Tree, inputs: Floats, positive: Collection[int], ops: Collection[Op]) -> Tree:
    """If that is shorter: 1/sqrt(b**2/a**2 + 1) is a/sqrt(a**2 + b**2)."""
    form = _rewritten(unnumbered(tree), _Clearing(positive, ops, inputs=inputs))
    is_better = 0 < len(form) < len(tree) and _count_fitted(form) <= _count_fitted(tree) and is_written_in(form, ops)
    return form if is_better else tree


def _effort(tree: Tree) -> float:
    """Of reading it: its nodes, and the sums that stand inside something."""
    is_sum = (tree["op"] == Op.ADD) | (tree["op"] == Op.SUB)
    joins = np.flatnonzero(is_sum)
    continued = is_sum[joins - 1 - tree["length"][joins - 1]].sum()
    return float(len(tree) + _BRACKET_PRICE * (len(joins) - continued - is_sum[-1]))


def _count_fitted(tree: Tree) -> int:
    return len(constants_of(numbered(tree)))


def is_written_in(tree: Tree, ops: Collection[Op]) -> bool:
    """A minus sign is always allowed, as is a square where powers are, and a plain form of what is protected."""
    allowed = {Op.CONSTANT, Op.VARIABLE, Op.NEG, *ops, *(PRIMITIVES[op].plain for op in ops if op in PRIMITIVES)}
    return set(tree["op"].tolist()) <= allowed | ({Op.SQUARE} if Op.POW in allowed else set())


def _rewritten(tree: Tree, algebra: "Algebra") -> Tree:
    """The tree rewritten through its normal form; empty if a constant overflows on the way."""
    try:
        rewritten = flatten(algebra.writer.sum(algebra.terms(tree)))
    except ArithmeticError:
        return tree[:0]
    return rewritten if np.isfinite(rewritten["value"]).all() else tree[:0]


class Algebra:
    """Brings a tree to normal form. With `expand`, products of sums are multiplied out.

    With `inputs`, sums are turned and scaled as a reader expects them on those rows.
    """

    def __init__(
        self,
        positive: Collection[int] = (),
        ops: Collection[Op] = ALL_OPS,
        expand: bool = False,
        inputs: Floats | None = None,
    ):
        self.writer = Writer(ops, 0.0 if inputs is None else _BRACKET_PRICE)
        self.meanings: dict[Expr, Terms] = {}  # the terms behind each sum or argument that was written out
        self._positive = positive
        self._ops = ops
        self._expand = expand
        self._inputs = inputs

    def terms(self, tree: Tree) -> Terms:
        return fold(tree, self._visit)

    def _visit(self, op: Op, operands: tuple[Terms, ...], value: float, slot: int) -> Terms:
        if not operands:
            return atom(variable(slot)) if op == Op.VARIABLE else _constant_terms(value, slot)
        numbers = [as_number(operand) for operand in operands]
        known = [value for value in numbers if value is not None]
        if len(known) == len(operands) and math.isfinite(folded := computed(op, *known)):
            return number(folded)
        first, last, last_number = operands[0], operands[-1], numbers[-1]
        match op:
            case Op.ADD:
                return summed([*first.items(), *last.items()])
            case Op.SUB:
                return summed([*first.items(), *scaled(last, -1.0).items()])
            case Op.NEG:
                return scaled(first, -1.0)
            case Op.MUL:
                return self._times(first, last)
            case Op.DIV | Op.PROTECTED_DIV if last_number:
                return summed((factors, c / last_number) for factors, c in first.items())
            case Op.DIV if last:
                return self._times(first, self._power(last, -1.0))
            case Op.SQUARE:
                return self._power(first, 2.0)
            case Op.SQRT if (
                self._inputs is not None
                and Op.ABS in self._ops
                and (base := _squared(first))
                and not self._is_positive(base)
            ):
                return self._call(Op.ABS, self.meanings.get(base) or atom(base))
            case Op.SQRT:
                return self._power(first, 0.5)
            case Op.POW if last_number is not None and first:
                return self._power(first, last_number)
            case Op.EXP:
                return self._exp(first)
            case Op.LOG:
                return self._log(first)
            case Op.STEP | Op.ABS | Op.MAX if (
                self._inputs is not None and len(first) > 1 and (op != Op.MAX or not last)
            ):
                return self._kink(op, first, operands[1:])
            case _ if op in _ODD | _EVEN and self._is_turned(first):
                return scaled(self._call(op, scaled(first, -1.0)), -1.0 if op in _ODD else 1.0)
        return self._call(op, *operands)

    def _written(self, terms: Terms) -> Expr:
        expr = self.writer.sum(terms)
        self.meanings[expr] = terms
        return expr

    def _call(self, op: Op, *operands: Terms) -> Terms:
        return atom(Expr(op, tuple(map(self._written, operands))))

    def _as_product(self, terms: Terms, signed: bool = True) -> tuple[Factors, float]:
        """A sum becomes one factor, scaled so that it holds no redundant constant."""
        if len(terms) == 1:
            return next(iter(terms.items()))
        magnitudes = [abs(c) for factors, c in sorted(terms.items()) if factors]
        unit = max(magnitudes, key=lambda magnitude: (magnitudes.count(magnitude), magnitude == 1))
        if self._inputs is not None and () in terms and any(base.op == Op.EXP for key in terms for base, _ in key):
            unit = abs(terms[()])  # as in 1 + k*exp(-t)
        if signed and self._is_turned(terms):
            unit = -unit
        return ((self._written(summed((factors, c / unit) for factors, c in terms.items())), 1.0),), unit

    def _kink(self, op: Op, terms: Terms, others: tuple[Terms, ...]) -> Terms:
        """With its place in view, as in 3*max(x - 4, 0)."""
        ((argument, _),), unit = Algebra._as_product(self, terms, signed=op == Op.ABS)
        return scaled(self._call(op, self.meanings[argument], *others), 1.0 if op == Op.STEP else abs(unit))

    def _is_turned(self, terms: Terms) -> bool:
        """Whether it reads better negated."""
        if self._inputs is None or not terms:
            return _leads_negative(terms)
        if len(terms) > 1:
            values = values_of(flatten(self.writer.sum(terms)), self._inputs)
            if values.min() >= 0 or values.max() <= 0:
                return bool(values.min() < 0)
        return _leads_negative({factors: c for factors, c in terms.items() if factors})

    def _times(self, left: Terms, right: Terms) -> Terms:
        if not left or not right:
            return {}
        by_number = as_number(left) is not None or as_number(right) is not None
        if not (by_number or (self._expand and len(left) * len(right) <= _MOST_EXPANDED_TERMS)):
            left, right = dict([self._as_product(left)]), dict([self._as_product(right)])
        products = (self._term(merged(f + g), a * b) for f, a in left.items() for g, b in right.items())
        return summed(term for product in products for term in product.items())

    def _term(self, factors: Factors, coefficient: float) -> Terms:
        exponentials = [pair for pair in factors if pair[0].op == Op.EXP]
        if len(exponentials) > 1 or any(exponent != 1 for _, exponent in exponentials):
            parts = (scaled(self.meanings[base.operands[0]], exponent) for base, exponent in exponentials)
            argument = summed(term for part in parts for term in part.items())
            joined = [(Expr(Op.EXP, (self._written(argument),)), 1.0)] if argument else []
            factors = merged([*(pair for pair in factors if pair not in exponentials), *joined])
        if len(factors) == 1 and factors[0][1] == 1 and factors[0][0] in self.meanings:
            return scaled(self.meanings[factors[0][0]], coefficient)
        return {factors: coefficient}

    def _power(self, terms: Terms, exponent: float) -> Terms:
        if self._expand and exponent in (2, 3) and len(terms) > 1:
            return reduce(self._times, [terms] * int(exponent))
        whole = exponent.is_integer()
        factors, coefficient = self._as_product(terms, signed=whole)
        if not whole:
            # Only what is surely positive may leave a root on its own.
            doubtful = tuple(pair for pair in factors if not self._is_positive(pair[0]))
            if coefficient < 0 or len(doubtful) > 1 or any(power % 2 == 0 for _, power in doubtful):
                inside = self._written({doubtful: math.copysign(1.0, coefficient)})
                factors = (*(pair for pair in factors if pair not in doubtful), (inside, 1.0))
                coefficient = abs(coefficient)
        raised = coefficient**exponent
        if not raised:
            raise OverflowError
        return self._term(merged((base, power * exponent) for base, power in factors), raised)

    def _is_positive(self, base: Expr) -> bool:
        return base.op in (Op.EXP, Op.COSH, Op.CONSTANT) or (base.op == Op.VARIABLE and base.slot in self._positive)

    def _exp(self, argument: Terms) -> Terms:
        outside, inside = number(1.0), {}
        for factors, coefficient in argument.items():
            if not factors and abs(coefficient) < 30:
                outside = scaled(outside, marked(math.exp(coefficient), coefficient))
            elif (log := _lone(factors, Op.LOG)) and (Op.POW in self._ops or coefficient == 1):
                outside = self._times(outside, self._power(self.meanings[log], coefficient))
            elif Op.POW in self._ops and (logs := [pair for pair in factors if _lone((pair,), Op.LOG)]):
                exponent = {tuple(pair for pair in factors if pair != logs[0]): coefficient}
                outside = self._times(outside, self._call(Op.POW, self.meanings[logs[0][0].operands[0]], exponent))
            else:
                inside[factors] = coefficient
        return self._times(outside, self._call(Op.EXP, inside)) if inside else outside

    def _log(self, argument: Terms) -> Terms:
        if len(argument) == 1:
            [(factors, coefficient)] = argument.items()
            if coefficient > 0 and (exponent := _lone(factors, Op.EXP)):
                return summed([*self.meanings[exponent].items(), ((), marked(math.log(coefficient), coefficient))])
            if coefficient > 0 and self._expand and all(self._is_positive(base) for base, _ in factors):
                logs = [(((Expr(Op.LOG, (self._written(atom(base)),)), 1.0),), power) for base, power in factors]
                return summed([*logs, ((), marked(math.log(coefficient), coefficient))])
        return self._call(Op.LOG, argument)


class _Clearing(Algebra):
    """Takes the common denominator out of each bracket."""

    def _as_product(self, terms: Terms, signed: bool = True) -> tuple[Factors, float]:
        lowest: dict[Expr, float] = {}
        for base, exponent in (pair for factors in terms for pair in factors if pair[1] < 0 and len(terms) > 1):
            lowest[base] = min(exponent, lowest.get(base, 0.0))
        inverse = [(base, -exponent) for base, exponent in lowest.items()]
        factors, unit = super()._as_product({merged([*key, *inverse]): c for key, c in terms.items()}, signed)
        return merged([*factors, *lowest.items()]), unit


def _constant_terms(value: float, slot: int) -> Terms:
    """π and tied constants are symbols, which no arithmetic merges. Their signs stand outside them."""
    if slot >= 0 or (value, slot) == (PI.value, PI.slot):
        return scaled(atom(Expr(Op.CONSTANT, (), abs(value), slot)), math.copysign(1.0, value))
    return number(Fitted(value) if slot == FREE else value)


def _lone(factors: Factors, op: Op) -> Expr | None:
    """The argument, if the product is just one call of `op`."""
    lone = len(factors) == 1 and factors[0][1] == 1 and factors[0][0].op == op
    return factors[0][0].operands[0] if lone else None


def _squared(terms: Terms) -> Expr | None:
    """The base, if the sum is just one square."""
    match list(terms.items()):
        case [(((base, 2),), 1)]:
            return base
    return None


def _leads_negative(terms: Terms) -> bool:
    return bool(terms) and min(terms.items())[1] < 0
