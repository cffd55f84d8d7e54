"""Between genomes and ordinary trees in the user's inputs."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from hgsfi_dist.expression.primitives import PRIMITIVES, Op
from hgsfi_dist.expression.tree import FIXED, FREE, Expr, Tree, apply, constant, flatten, nest, variable
from hgsfi_dist.methods.frontier.genome.genes import (
    BRACKET,
    DRAFT_GENES,
    FITTED,
    GENE,
    HELD,
    INPUT,
    MAX_GENES,
    TERM,
    Genome,
    Genomes,
)

Gene = tuple[float, float, float, int, int, int, int, int]


def gene(level: int, kind: int, value: float, state: int, column: int = 0) -> Gene:
    return value, value, 0.0, 0, column, level, kind, state


def as_drafts(sums: Sequence[Sequence[Gene]]) -> Genomes:
    """Genomes from the genes of their terms. Those that are too long are left out."""
    fitting = [terms for terms in sums if len(terms) + 1 < MAX_GENES]
    drafts = np.zeros((len(fitting), DRAFT_GENES), GENE)
    for draft, terms in zip(drafts, fitting, strict=True):
        draft[: len(terms) + 1] = [gene(0, BRACKET, 1.0, HELD), *terms]
    return drafts


def as_tree(genome: Genome) -> Tree:
    """Held numbers become FIXED constants."""
    length = genome["level"].tolist().index(0, 1)
    parts: list[list[Expr]] = [[] for _ in range(length + 1)]
    for value, _, _, _, column, level, kind, state in reversed(genome[:length].tolist()):
        number, unit = constant(value, FIXED if state == HELD else FREE), state == HELD and value == 1
        below, parts[level + 1] = parts[level + 1][::-1], []
        if kind == TERM:
            expr = _joined(Op.MUL, below if unit and below else [number, *below])
        else:
            base = variable(column) if kind == INPUT else _joined(Op.ADD, below)
            base = base if kind in (INPUT, BRACKET) else apply(Op(kind), base)
            expr = base if unit else apply(Op.POW, base, number)
        parts[level].append(expr)
    return flatten(parts[0][0])


def genes_of(tree: Tree) -> list[Gene]:
    """The terms of a user's formula. Coefficients and exponents that are not whole are to be fitted."""
    return list(_terms(nest(tree), 1, 1.0))


def _joined(op: Op, parts: list[Expr]) -> Expr:
    return reduce(lambda left, right: apply(op, left, right), parts)


def _terms(expr: Expr, level: int, sign: float) -> Iterator[Gene]:
    match expr:
        case Expr(Op.ADD | Op.SUB, (left, right)):
            yield from _terms(left, level, sign)
            yield from _terms(right, level, sign if expr.op == Op.ADD else -sign)
        case Expr(Op.NEG, (operand,)):
            yield from _terms(operand, level, -sign)
        case _:
            numbers: list[float] = []
            factors = list(_factors(expr, level + 1, 1.0, numbers))
            yield gene(level, TERM, sign * float(np.prod(numbers)), FITTED if numbers else HELD)
            yield from factors


def _factors(expr: Expr, level: int, power: float, numbers: list[float]) -> Iterator[Gene]:
    """Constants of the product go to `numbers`."""
    state = HELD if (2 * power).is_integer() else FITTED
    op = PRIMITIVES[expr.op].plain or expr.op if expr.operands else expr.op
    match op, expr.operands:
        case Op.CONSTANT, _:
            numbers.append(np.float64(expr.value) ** power)
        case Op.VARIABLE, _:
            yield gene(level, INPUT, power, state, expr.slot)
        case Op.MUL | Op.DIV, (left, right):
            yield from _factors(left, level, power, numbers)
            yield from _factors(right, level, power if op == Op.MUL else -power, numbers)
        case Op.SQUARE | Op.SQRT, (base,):
            yield from _factors(base, level, power * (2 if op == Op.SQUARE else 0.5), numbers)
        case Op.POW, (base, Expr(Op.CONSTANT, value=exponent)):
            yield from _factors(base, level, power * exponent, numbers)
        case Op.POW, (base, exponent):
            yield from _factors(apply(Op.EXP, apply(Op.MUL, exponent, apply(Op.LOG, base))), level, power, numbers)
        case Op.ADD | Op.SUB | Op.NEG, _:
            yield gene(level, BRACKET, power, state)
            yield from _terms(expr, level + 1, 1.0)
        case _:
            yield gene(level, op, power, state)
            yield from _terms(expr.operands[0], level + 1, 1.0)
