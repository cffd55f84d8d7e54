"""Reads any tree as a genome, and prices it."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

import numba
import numpy as np

from hgsfi_dist.expression.calls import Functions, abridged, is_call, written_out
from hgsfi_dist.expression.primitives import PRIMITIVES, Op
from hgsfi_dist.expression.terms import PI
from hgsfi_dist.expression.tree import FIXED, Expr, Floats, Tree, apply, constant, flatten, nest, summands
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.kernels.compiled import INT, array_of, entry
from hgsfi_dist.kernels.records import Record
from hgsfi_dist.structure.cost import structure_cost
from hgsfi_dist.structure.genes import (
    BRACKET,
    CALL,
    FITTED,
    GENE,
    HELD,
    INPUT,
    STRUCTURE,
    TERM,
    Gene,
    Genome,
    gene,
    set_keys,
)
from hgsfi_dist.structure.prior import PRIOR, Prior, compiled

_ZERO, _ONE = constant(0.0, FIXED), constant(1.0, FIXED)
_ROOT = _END = gene(0, BRACKET, 1.0, HELD)


def genes_of(tree: Tree, functions: Functions = ()) -> list[Gene]:
    """The genes of a tree's terms, with the same values. A constant that is fitted there is fitted here."""
    return list(_Reader().terms(abridged(nest(tree), functions), 1))


def genome_of(genes: Sequence[Gene]) -> Genome:
    """The kernels look two genes ahead, so the end is marked twice."""
    return np.array([_ROOT, *genes, _END, _END], GENE)


def cost_of(expr: Expr, inputs: Floats, prior: Prior = PRIOR, functions: Functions = ()) -> float:
    """Of everything but the values of its fitted constants. The inputs show how far its waves turn."""
    reader = _Reader(inputs, functions)
    cost = _cost(genome_of(list(reader.terms(expr, 1))), inputs.shape[1], compiled(prior))
    return cost + prior.pi * reader.n_pi + prior.tie * (len(reader.tied) - len(set(reader.tied)))


def family_of(tree: Tree) -> frozenset[Hashable]:
    """Equal for formulas that differ only in their numbers, such as 2*x**1.5 and 3*sqrt(x)."""
    parts: list[list[Hashable]] = [[] for _ in range(2 * len(tree) + 3)]
    for value, _, _, _, column, level, kind, state in reversed(genes_of(tree)):
        below, parts[level + 1] = parts[level + 1], []
        is_plain = kind == TERM or (state == HELD and value == 1)
        parts[level].append((kind, column, is_plain or (value > 0,), frozenset(Counter(below).items())))
    return frozenset(Counter(parts[1]).items())


def prepare() -> None:
    _cost.load()


@entry(array_of(GENE, writable=True), INT, numba.typeof(compiled(PRIOR)))
def _cost(genes: Genome, n_inputs: int, prior: Record) -> float:
    set_keys(genes, STRUCTURE)
    return structure_cost(genes, n_inputs, prior)


class _Reader:
    """With inputs, it reads for a price: π is counted apart from its multiple, and terms in waves are measured."""

    def __init__(self, inputs: Floats | None = None, functions: Functions = ()) -> None:
        self._inputs, self._functions = inputs, functions
        self.n_pi = 0
        self.tied: list[int] = []

    def terms(self, expr: Expr, level: int, in_wave: bool = False, argument: int = 0) -> Iterator[Gene]:
        for sign, term in summands(expr):
            numbers: list[Expr] = []
            factors = list(self._factors(term, level + 1, _ONE, numbers))
            value = sign * math.prod(number.value for number in numbers)
            state = HELD if all(number.slot == FIXED for number in numbers) else FITTED
            spread = 0.0
            if in_wave and factors and self._inputs is not None:
                spread = float(values_of(flatten(written_out(term, self._functions)), self._inputs).std())
            yield value, value, spread, *gene(level, TERM, value, state, argument)[3:]
            yield from factors

    def _factors(self, expr: Expr, level: int, power: Expr, numbers: list[Expr]) -> Iterator[Gene]:
        """Constants of the product go to `numbers`."""
        state = HELD if power.slot == FIXED else FITTED

        def raised(base: Expr, by: float, slot: int = FIXED) -> Iterator[Gene]:
            return self._factors(base, level, constant(power.value * by, max(power.slot, slot)), numbers)

        if is_call(expr):
            yield gene(level, CALL + expr.slot, power.value, state)
            for argument, operand in enumerate(expr.operands):
                yield from self.terms(operand, level + 1, argument=argument)
            return
        match (PRIMITIVES[expr.op].plain or expr.op if expr.operands else expr.op), expr.operands:
            case Op.CONSTANT, _ if expr == PI and self._inputs is not None:
                self.n_pi += 1
            case Op.CONSTANT, _:
                self.tied += [expr.slot] * (expr.slot >= 0)
                with np.errstate(all="ignore"):
                    numbers.append(constant(np.float64(expr.value) ** power.value, max(expr.slot, power.slot)))
            case Op.VARIABLE, _:
                yield gene(level, INPUT, power.value, state, expr.slot)
            case (Op.MUL | Op.DIV) as op, (left, right):
                yield from raised(left, 1.0)
                yield from raised(right, 1.0 if op == Op.MUL else -1.0)
            case (Op.SQUARE | Op.SQRT) as op, (base,):
                yield from raised(base, 2.0 if op == Op.SQUARE else 0.5)
            case Op.NEG, (operand,) if power.value.is_integer():
                numbers.append(constant((-1.0) ** power.value, FIXED))
                yield from raised(operand, 1.0)
            case Op.POW, (base, exponent) if (number := _as_number(exponent)) is not None:
                self.tied += [number.slot] * (number.slot >= 0)
                yield from raised(base, number.value, number.slot)
            case Op.POW, (base, exponent):
                yield from raised(apply(Op.EXP, apply(Op.MUL, exponent, _logarithm(base))), 1.0)
            case Op.ADD | Op.SUB | Op.NEG, _:
                yield gene(level, BRACKET, power.value, state)
                yield from self.terms(expr, level + 1)
            case (Op.MIN | Op.MAX) as op, (left, right) if right.operands or (right.op, right.value) != _second(op):
                yield from raised(_by_ramp(op, left, right), 1.0)
            case op, (operand, *_):
                yield gene(level, op, power.value, state)
                yield from self.terms(operand, level + 1, op in (Op.SIN, Op.COS))


def _second(op: Op) -> tuple[Op, float]:
    return Op.CONSTANT, float(op == Op.MIN)


def _by_ramp(op: Op, left: Expr, right: Expr) -> Expr:
    ramp = apply(Op.MAX, apply(Op.SUB, left, right), _ZERO)
    return apply(Op.ADD, right, ramp) if op == Op.MAX else apply(Op.SUB, left, ramp)


def _logarithm(base: Expr) -> Expr:
    is_positive_number = base.op == Op.CONSTANT and base.value > 0
    return base._replace(value=math.log(base.value)) if is_positive_number else apply(Op.LOG, base)


def _as_number(expr: Expr) -> Expr | None:
    """An exponent such as 2, -c or 1/3."""
    match expr:
        case Expr(Op.CONSTANT):
            return expr
        case Expr(Op.NEG, (Expr(Op.CONSTANT) as number,)):
            return number._replace(value=-number.value)
        case Expr(Op.DIV, (Expr(Op.CONSTANT) as above, Expr(Op.CONSTANT) as below)) if below.value:
            return constant(above.value / below.value, max(above.slot, below.slot))
    return None
