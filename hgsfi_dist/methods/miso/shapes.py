"""Shape functions, and the paper's operators on them. Every shape passes through (0, 0) and (1, 1)."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Expr, Floats, Tree, apply, constant, flatten, variable
from hgsfi_dist.kernels.predict import predict

X = variable(0)
_PARABOLA = apply(Op.SUB, apply(Op.MUL, constant(2), X), apply(Op.SQUARE, X))
_SCALING_FACTORS = np.array([0.5, 0.75, 0.9, 0.95, 0.995, 1, 1.005, 1.05, 1.1, 1.5, 2])

# In the final formula each x becomes (input - low)*scale.
_NODES_PER_X = 5
_ENDS = np.array([0.0, 1.0])
_END_TOLERANCE = 1e-10


class Shape(NamedTuple):
    expr: Expr
    tree: Tree

    @classmethod
    def of(cls, expr: Expr) -> "Shape":
        return cls(expr, flatten(expr))

    @classmethod
    def sound(cls, expr: Expr, max_size: int) -> "Shape | None":
        """The shape, if it is small enough and rounding has not moved its ends."""
        if _size_in_formula(expr) > max_size:
            return None
        shape = cls.of(expr)
        start, end = shape.at(_ENDS).tolist()
        return shape if abs(start) + abs(end - 1) <= _END_TOLERANCE else None

    def at(self, points: Floats) -> Floats:
        return predict(self.tree, points.reshape(-1, 1))

    def scalings(self, points: Floats) -> Iterable[tuple[float, float, Floats]]:
        """For each of the paper's factors: a, f(a), and f(a*x)/f(a) at the points."""
        ends = self.at(_SCALING_FACTORS)
        values = self.at(_SCALING_FACTORS[:, None] * points).reshape(len(ends), -1)
        values /= ends[:, None]
        return zip(_SCALING_FACTORS.tolist(), ends.tolist(), values, strict=True)


def _size_in_formula(f: Expr) -> int:
    if f.operands:
        return 1 + sum(map(_size_in_formula, f.operands))
    return _NODES_PER_X if f.op is Op.VARIABLE else 1


def random_shape(random: np.random.Generator, max_exponent: float) -> Shape:
    kind = int(3 * random.random())
    if kind < 2:
        return _PLAIN_SHAPES[kind]
    # The paper's text draws a positive exponent, but its result has a negative one. Near 0 the shape is 0/0.
    exponent = math.copysign(max(max_exponent * random.random(), 1e-3), random.random() - 0.5)
    rise = apply(Op.SUB, constant(1), apply(Op.EXP, _times(exponent, X)))
    return Shape.of(_times(-1 / math.expm1(exponent), rise))


def averaged(f: Expr, g: Expr, share: float) -> Expr:
    return f if f == g else apply(Op.ADD, _times(share, f), _times(1 - share, g))


def multiplied(f: Expr, g: Expr) -> Expr:
    return apply(Op.SQUARE, f) if f == g else apply(Op.MUL, f, g)


def composed(f: Expr, g: Expr) -> Expr:
    """f(g(x))."""
    if not f.operands:
        return g if f == X else f
    operands = tuple([composed(operand, g) for operand in f.operands])
    if f.op is Op.MUL and operands[0].op is Op.CONSTANT:
        return _times(operands[0].value, operands[1])
    return Expr(f.op, operands)


def scaled(f: Expr, factor: float, at_factor: float) -> Expr:
    """f(a*x)/f(a)."""
    return _times(1 / at_factor, composed(f, _times(factor, X)))


def reflected(f: Expr) -> Expr:
    """2*x - f(x)."""
    if f.op is Op.SUB and f.operands[0] == _TWICE_X:
        return f.operands[1]
    return f if f == X else apply(Op.SUB, _TWICE_X, f)


def _times(factor: float, f: Expr) -> Expr:
    """Factors merge, so that scaling a shape again and again does not grow it."""
    if f.op is Op.MUL and f.operands[0].op is Op.CONSTANT:
        factor, f = factor * f.operands[0].value, f.operands[1]
    return Expr(Op.MUL, (constant(factor), f))


_TWICE_X = _times(2, X)
_PLAIN_SHAPES = (Shape.of(X), Shape.of(_PARABOLA))
