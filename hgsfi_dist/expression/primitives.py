"""Every primitive, defined once: its spelling, its value and its derivatives.

`value` and `slopes` are written against a namespace `m` with NumPy's function names. Given NumPy they compute;
given `kernels.vector_math` they emit the SIMD row loops.
"""

import math
from collections.abc import Callable, Iterable
from enum import IntEnum, auto
from importlib import import_module
from typing import Any, NamedTuple

from hgsfi_dist.errors import InputError

# The thesis's MAX_DOUBLE_VALUE, which stands in for infinity.
HUGE = 1.7e140


class Op(IntEnum):
    CONSTANT = 0
    VARIABLE = auto()
    ADD = auto()
    SUB = auto()
    MUL = auto()
    DIV = auto()
    POW = auto()
    NEG = auto()
    SQUARE = auto()
    SQRT = auto()
    EXP = auto()
    LOG = auto()
    SIN = auto()
    COS = auto()
    TAN = auto()
    ARCSIN = auto()
    ARCCOS = auto()
    ARCTAN = auto()
    SINH = auto()
    COSH = auto()
    TANH = auto()
    INT = auto()
    ABS = auto()
    PROTECTED_DIV = auto()
    PROTECTED_POW = auto()
    PROTECTED_SQRT = auto()
    PROTECTED_LOG = auto()
    PROTECTED_ARCSIN = auto()
    PROTECTED_ARCCOS = auto()
    MIN = auto()
    MAX = auto()
    STEP = auto()
    ERF = auto()


# The derivative by one operand, from (m, operands..., the primitive's value). A number if it never varies.
Slope = Callable[..., Any] | float


class Primitive(NamedTuple):
    name: str  # as users write it in `primitives`
    spelling: str  # a NumPy expression in the operands u and v; t names a repeated part
    value: Callable[..., Any]
    slopes: tuple[Slope, ...]
    plain: Op | None = None  # for a protected primitive, the one it protects

    @property
    def arity(self) -> int:
        return len(self.slopes)


def _function(name: str, slope: Slope) -> Primitive:
    return Primitive(name, f"{name}(u)", lambda m, u: getattr(m, name)(u), (slope,))


def _power_by_base(m: Any, u: Any, v: Any, w: Any) -> Any:
    return m.where(u == 0, m.where(v == 1, 1.0, 0.0), v * w / u)


def _power_by_exponent(m: Any, u: Any, v: Any, w: Any) -> Any:
    return m.where(u == 0, 0.0, w * m.log(m.abs(u)))


def _arcsin_slope(m: Any, u: Any, w: Any) -> Any:
    return m.where(m.abs(u) < 1, 1 / m.sqrt((1 - u) * (1 + u)), 0.0)


def _arccos_slope(m: Any, u: Any, w: Any) -> Any:
    return -_arcsin_slope(m, u, w)


def _erf(m: Any, u: Any) -> Any:
    """NumPy has none, and SciPy's is slow to import."""
    return (m if hasattr(m, "erf") else import_module("scipy.special")).erf(u)


def _first_is_less(m: Any, u: Any, v: Any, w: Any) -> Any:
    return m.where(u < v, 1.0, 0.0)


def _first_is_not_less(m: Any, u: Any, v: Any, w: Any) -> Any:
    return m.where(u < v, 0.0, 1.0)


PRIMITIVES: dict[Op, Primitive] = {
    Op.ADD: Primitive("+", "u + v", lambda m, u, v: u + v, (1.0, 1.0)),
    Op.SUB: Primitive("-", "u - v", lambda m, u, v: u - v, (1.0, -1.0)),
    Op.MUL: Primitive("*", "u*v", lambda m, u, v: u * v, (lambda m, u, v, w: v, lambda m, u, v, w: u)),
    Op.DIV: Primitive("/", "u/v", lambda m, u, v: u / v, (lambda m, u, v, w: 1 / v, lambda m, u, v, w: -w / v)),
    Op.POW: Primitive("**", "u**v", lambda m, u, v: m.power(u, v), (_power_by_base, _power_by_exponent)),
    Op.NEG: Primitive("neg", "-u", lambda m, u: -u, (-1.0,)),
    Op.SQUARE: Primitive("sq", "u**2", lambda m, u: u * u, (lambda m, u, w: u + u,)),
    Op.SQRT: _function("sqrt", lambda m, u, w: 0.5 / w),
    Op.EXP: _function("exp", lambda m, u, w: w),
    Op.LOG: _function("log", lambda m, u, w: 1 / u),
    Op.SIN: _function("sin", lambda m, u, w: m.cos(u)),
    Op.COS: _function("cos", lambda m, u, w: -m.sin(u)),
    Op.TAN: _function("tan", lambda m, u, w: 1 + w * w),
    Op.ARCSIN: _function("arcsin", _arcsin_slope),
    Op.ARCCOS: _function("arccos", _arccos_slope),
    Op.ARCTAN: _function("arctan", lambda m, u, w: 1 / (1 + u * u)),
    Op.SINH: _function("sinh", lambda m, u, w: m.cosh(u)),
    Op.COSH: _function("cosh", lambda m, u, w: m.sinh(u)),
    Op.TANH: _function("tanh", lambda m, u, w: 1 - w * w),
    Op.INT: Primitive("int", "trunc(u)", lambda m, u: m.trunc(u), (0.0,)),
    Op.ABS: _function("abs", lambda m, u, w: m.copysign(1.0, u)),
    Op.PROTECTED_DIV: Primitive(
        "/",
        f"where((t := v) == 0, {HUGE}, u/t)",
        lambda m, u, v: m.where(v == 0, HUGE, u / v),
        (lambda m, u, v, w: m.where(v == 0, 0.0, 1 / v), lambda m, u, v, w: m.where(v == 0, 0.0, -w / v)),
        Op.DIV,
    ),
    Op.PROTECTED_POW: Primitive(
        "**", "abs(u)**v", lambda m, u, v: m.power(m.abs(u), v), (_power_by_base, _power_by_exponent), Op.POW
    ),
    Op.PROTECTED_SQRT: Primitive(
        "sqrt", "sqrt(abs(u))", lambda m, u: m.sqrt(m.abs(u)), (lambda m, u, w: m.copysign(0.5 / w, u),), Op.SQRT
    ),
    Op.PROTECTED_LOG: Primitive(
        "log",
        f"where((t := u) == 0, -{HUGE}, log(where(t < 0, 1, t)))",
        lambda m, u: m.where(u == 0, -HUGE, m.log(m.where(u < 0, 1.0, u))),
        (lambda m, u, w: m.where(u > 0, 1 / u, 0.0),),
        Op.LOG,
    ),
    Op.PROTECTED_ARCSIN: Primitive(
        "arcsin", "arcsin(clip(u, -1, 1))", lambda m, u: m.arcsin(m.clip(u, -1.0, 1.0)), (_arcsin_slope,), Op.ARCSIN
    ),
    Op.PROTECTED_ARCCOS: Primitive(
        "arccos", "arccos(clip(u, -1, 1))", lambda m, u: m.arccos(m.clip(u, -1.0, 1.0)), (_arccos_slope,), Op.ARCCOS
    ),
    Op.MIN: Primitive("min", "minimum(u, v)", lambda m, u, v: m.minimum(u, v), (_first_is_less, _first_is_not_less)),
    Op.MAX: Primitive("max", "maximum(u, v)", lambda m, u, v: m.maximum(u, v), (_first_is_not_less, _first_is_less)),
    Op.STEP: Primitive("step", "heaviside(u, 1)", lambda m, u: m.heaviside(u, 1.0), (0.0,)),
    Op.ERF: Primitive("erf", "erf(u)", _erf, (lambda m, u, w: m.exp(-u * u) * (2 / math.sqrt(math.pi)),)),
}

ARITY = tuple(PRIMITIVES[op].arity if op in PRIMITIVES else 0 for op in Op)
PROTECTED = {primitive.plain: op for op, primitive in PRIMITIVES.items() if primitive.plain}
BY_NAME = {primitive.name: op for op, primitive in PRIMITIVES.items() if not primitive.plain}


def ops_named(names: Iterable[str], *, protected: bool = False) -> tuple[Op, ...]:
    """The opcodes for users' names of primitives, each once and in a fixed order."""
    wanted = set(names)
    if unknown := sorted(wanted - BY_NAME.keys()):
        raise InputError(f"unknown primitive {unknown[0]!r}; choose from {' '.join(BY_NAME)}")
    return tuple(PROTECTED.get(op, op) if protected else op for name, op in BY_NAME.items() if name in wanted)
