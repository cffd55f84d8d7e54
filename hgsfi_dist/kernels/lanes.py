"""A SIMD vector of float64 whose operators emit LLVM instructions while Numba compiles.

Explicit vectors leave nothing to the auto-vectoriser: no alias checks, no remainder loops, no calls to scalar libm.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils

from hgsfi_dist.kernels.rows import LANES

DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
INTEGERS = ir.VectorType(ir.IntType(64), LANES)
_LANE = ir.IntType(32)

Operand: TypeAlias = "Lanes | float"


def _arithmetic(on_doubles: str, on_integers: str, swap: bool = False) -> Callable[["Lanes", Operand], "Lanes"]:
    def operator(self: "Lanes", other: Operand) -> "Lanes":
        emit = getattr(self.builder, on_doubles if self.value.type == DOUBLES else on_integers)
        operands = self.value, self.like(other).value
        return Lanes(self.builder, emit(*(reversed(operands) if swap else operands)))

    return operator


def _comparison(symbol: str) -> Callable[["Lanes", Any], "Lanes"]:
    def operator(self: "Lanes", other: Operand) -> "Lanes":
        emit = self.builder.fcmp_ordered if self.value.type == DOUBLES else self.builder.icmp_signed
        return Lanes(self.builder, emit(symbol, self.value, self.like(other).value))

    return operator


class Lanes:
    """Doubles, their bits as integers, or the booleans of a comparison. A comparison with NaN is false."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder = builder
        self.value = value

    __add__ = __radd__ = _arithmetic("fadd", "add")
    __mul__ = __rmul__ = _arithmetic("fmul", "mul")
    __sub__, __rsub__ = _arithmetic("fsub", "sub"), _arithmetic("fsub", "sub", swap=True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv", "sdiv"), _arithmetic("fdiv", "sdiv", swap=True)
    __and__, __or__, __xor__ = _arithmetic("", "and_"), _arithmetic("", "or_"), _arithmetic("", "xor")
    __lshift__, __rshift__ = _arithmetic("", "shl"), _arithmetic("", "lshr")
    __lt__, __gt__ = _comparison("<"), _comparison(">")
    __eq__ = _comparison("==")  # type: ignore[assignment]
    __hash__ = object.__hash__

    def __neg__(self) -> "Lanes":
        return Lanes(self.builder, self.builder.fneg(self.value))

    def __invert__(self) -> "Lanes":
        return Lanes(self.builder, self.builder.not_(self.value))

    @classmethod
    def filled(cls, builder: Any, scalar: Any) -> "Lanes":
        first = builder.insert_element(ir.Constant(DOUBLES, ir.Undefined), scalar, _LANE(0))
        return cls(builder, builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_LANE, LANES), None)))

    def like(self, other: Operand, kind: Any = None) -> "Lanes":
        if isinstance(other, Lanes):
            return other
        kind = kind or self.value.type
        return Lanes(self.builder, ir.Constant(kind, [float(other) if kind == DOUBLES else other] * LANES))

    def bits(self) -> "Lanes":
        return Lanes(self.builder, self.builder.bitcast(self.value, INTEGERS))

    def doubles(self) -> "Lanes":
        return Lanes(self.builder, self.builder.bitcast(self.value, DOUBLES))

    def call(self, intrinsic: str, *others: Operand) -> "Lanes":
        operands = [self.like(operand).value for operand in (self, *others)]
        kind = ir.FunctionType(DOUBLES, [DOUBLES] * len(operands))
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{intrinsic}.v{LANES}f64")
        return Lanes(self.builder, self.builder.call(function, operands))

    def select(self, chosen: Operand, otherwise: Operand) -> "Lanes":
        values = (self.like(operand, DOUBLES).value for operand in (chosen, otherwise))
        return Lanes(self.builder, self.builder.select(self.value, *values))

    def rarely(self, special: Callable[[], Sequence["Lanes"]], usual: Sequence["Lanes"]) -> list["Lanes"]:
        """Like `select`, but `special` is computed only when some lane needs it."""
        builder = self.builder
        flags = builder.bitcast(self.value, ir.IntType(LANES))
        skipped = builder.block
        with builder.if_then(builder.icmp_unsigned("!=", flags, flags.type(0)), likely=False):
            patched = [self.select(*pair) for pair in zip(special(), usual, strict=True)]
            taken = builder.block
        joined = [builder.phi(plain.value.type) for plain in usual]
        for phi, plain, patch in zip(joined, usual, patched, strict=True):
            phi.add_incoming(plain.value, skipped)
            phi.add_incoming(patch.value, taken)
        return [Lanes(builder, phi) for phi in joined]

    def look_up(self, name: str, table: Sequence[float]) -> "Lanes":
        builder = self.builder
        stored = builder.module.globals.get(name) or cgutils.global_constant(
            builder.module, name, ir.Constant(ir.ArrayType(ir.DoubleType(), len(table)), list(table))
        )
        found = ir.Constant(DOUBLES, ir.Undefined)
        for lane in map(_LANE, range(LANES)):
            place = builder.gep(stored, [_LANE(0), builder.extract_element(self.value, lane)])
            found = builder.insert_element(found, builder.load(place), lane)
        return Lanes(builder, found)

    def total(self) -> Any:
        """The sum of the lanes, in an order that is the same on every CPU."""
        value, width = self.value, LANES
        while width := width // 2:
            halves = (ir.Constant(ir.VectorType(_LANE, width), list(range(at, at + width))) for at in (0, width))
            value = self.builder.fadd(*(self.builder.shuffle_vector(value, value, half) for half in halves))
        return self.builder.extract_element(value, _LANE(0))
