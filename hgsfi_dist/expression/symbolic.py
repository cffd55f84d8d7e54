"""Trees as SymPy expressions, built so that SymPy never has to think.

Left to itself, SymPy multiplies out towers of powers and untangles nested conditions, which may never end,
and it splits exp(x - 2000.0) into two factors that float64 cannot hold. So only tame parts are put in its
normal form.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy.utilities.lambdify import implemented_function

from hgsfi_dist.expression.primitives import HUGE, PRIMITIVES, Op
from hgsfi_dist.expression.tree import Tree, fold

_TAME_NESTING = 2
_LARGEST_EXACT = 30  # whole numbers up to this stay exact; powers of larger ones could fill the memory
_ARITHMETIC = (Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.NEG)


class _Part(NamedTuple):
    expression: Any
    nesting: int = 0  # functions and powers inside one another
    branches: bool = False  # holds a primitive that repeats its operand


def _joined(kind: Any, *parts: Any) -> Any:
    return kind(*(term for part in parts for term in kind.make_args(part)))


def _negated(u: Any) -> Any:
    coefficient, rest = u.as_coeff_Mul()
    return _number(-float(coefficient)) if rest == 1 else _joined(sympy.Mul, _number(-float(coefficient)), rest)


def _quotient(u: Any, v: Any) -> Any:
    return _joined(sympy.Mul, u, sympy.Pow(v, -1))


def _clipped(u: Any) -> Any:
    return sympy.Max(-1, sympy.Min(1, u, evaluate=False), evaluate=False)


_BRANCHING: dict[Op, Callable[..., Any]] = {
    Op.INT: lambda u: sympy.sign(u) * sympy.floor(sympy.Abs(u, evaluate=False), evaluate=False),
    Op.STEP: lambda u: sympy.Piecewise((0, sympy.Lt(u, 0, evaluate=False)), (1, True), evaluate=False),
    Op.PROTECTED_DIV: lambda u, v: sympy.Piecewise(
        (HUGE, sympy.Eq(v, 0, evaluate=False)), (_quotient(u, v), True), evaluate=False
    ),
    Op.PROTECTED_LOG: lambda u: sympy.Piecewise(
        (sympy.log(u), sympy.Gt(u, 0, evaluate=False)),
        (0, sympy.Lt(u, 0, evaluate=False)),
        (-HUGE, True),
        evaluate=False,
    ),
}
_BUILDERS: dict[Op, Callable[..., Any]] = {
    **_BRANCHING,
    Op.ADD: lambda u, v: _joined(sympy.Add, u, v),
    Op.SUB: lambda u, v: _joined(sympy.Add, u, _negated(v)),
    Op.MUL: lambda u, v: _joined(sympy.Mul, u, v),
    Op.DIV: _quotient,
    Op.POW: sympy.Pow,
    Op.NEG: _negated,
    Op.SQUARE: lambda u: sympy.Pow(u, 2),
    Op.ABS: lambda u: sympy.Abs(u, evaluate=False),
    Op.MIN: partial(sympy.Min, evaluate=False),
    Op.MAX: partial(sympy.Max, evaluate=False),
    Op.PROTECTED_POW: lambda u, v: sympy.Pow(sympy.Abs(u, evaluate=False), v),
    Op.PROTECTED_SQRT: lambda u: sympy.sqrt(sympy.Abs(u, evaluate=False)),
    Op.PROTECTED_ARCSIN: lambda u: sympy.asin(_clipped(u)),
    Op.PROTECTED_ARCCOS: lambda u: sympy.acos(_clipped(u)),
}


def symbolic(tree: Tree, names: Sequence[str]) -> Any:
    def visit(op: Op, operands: tuple[_Part, ...], value: float, slot: int) -> _Part:
        if op is Op.CONSTANT:
            return _Part(_number(value))
        return _Part(sympy.Symbol(names[slot])) if op is Op.VARIABLE else _applied(op, operands)

    return fold(tree, visit).expression


def _applied(op: Op, operands: tuple[_Part, ...]) -> _Part:
    arguments = [operand.expression for operand in operands]
    if all(argument.is_Number for argument in arguments):
        return _Part(_number(float(_numeric(op, *arguments))))
    nesting = max(operand.nesting for operand in operands) + (op not in _ARITHMETIC)
    if op is Op.EXP and arguments[0].is_Add:
        nesting += _TAME_NESTING
    branches = any(operand.branches for operand in operands)
    build = _BUILDERS.get(op) or getattr(sympy, PRIMITIVES[op].name.replace("arc", "a"))
    if branches and op in _BRANCHING:
        # Spelled out, each level would double the text. A named function still evaluates and lambdifies.
        build = implemented_function(op.name.lower() + "_", partial(_numeric, op))
    with sympy.evaluate(nesting <= _TAME_NESTING and not branches):
        return _Part(build(*arguments), nesting, branches or op in _BRANCHING)


@np.errstate(all="ignore")
def _numeric(op: Op, *operands: Any) -> Any:
    return np.float64(PRIMITIVES[op].value(np, *map(np.float64, operands)))


def _number(value: float) -> Any:
    if value.is_integer() and abs(value) <= _LARGEST_EXACT:
        return sympy.Integer(value)
    return sympy.Float(repr(value), 17) if np.isfinite(value) else sympy.Float(value)
