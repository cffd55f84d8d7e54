"""SIMD loops over a block of rows, as Numba intrinsics.

A loop reads and writes strips. A strip is (address, step): a step of VECTOR bytes walks along the rows, and a step
of 0 repeats one vector, which is how a constant serves every row.
"""

from collections.abc import Callable, Sequence
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hgsfi_dist.expression.primitives import PRIMITIVES, Op, Primitive
from hgsfi_dist.kernels import vector_math
from hgsfi_dist.kernels.lanes import DOUBLES, Lanes
from hgsfi_dist.kernels.rows import LANES

VECTOR = 8 * LANES

# From one vector of each strip that is read, then each running sum, then each scalar, a body returns one vector for
# each strip that is written, then each new sum.
Body = Callable[..., Sequence[Lanes]]


def _emit_loop(
    builder: Any, count: Any, reads: Any, writes: Any, body: Body, sums: int = 0, scalars: Sequence[Any] = ()
) -> list[Any]:
    totals = [cgutils.alloca_once_value(builder, DOUBLES(None)) for _ in range(sums)]
    filled = [Lanes.filled(builder, scalar) for scalar in scalars]
    with cgutils.for_range(builder, count) as loop:

        def places(strips: Any) -> list[Any]:
            pairs = (cgutils.unpack_tuple(builder, strip) for strip in cgutils.unpack_tuple(builder, strips))
            addresses = (builder.add(address, builder.mul(step, loop.index)) for address, step in pairs)
            return [builder.inttoptr(address, DOUBLES.as_pointer()) for address in addresses]

        vectors = [Lanes(builder, builder.load(place, align=8)) for place in places(reads) + totals]
        for result, place in zip(body(*vectors, *filled), places(writes) + totals, strict=True):
            builder.store(result.value, place, align=8)
    return [Lanes(builder, builder.load(total)).total() for total in totals]


def row_loop(sums: int = 0) -> Callable[[Body], Any]:
    """Turns a body into `loop(count of vectors, strips read, strips written, scalars) -> sums`."""

    def decorate(body: Body) -> Any:
        def typed(_: Any, count: Any, reads: Any, writes: Any, scalars: Any) -> Any:
            result = types.UniTuple(types.float64, sums)

            def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
                numbers = cgutils.unpack_tuple(builder, values[3])
                totals = _emit_loop(builder, values[0], values[1], values[2], body, sums, numbers)
                return context.make_tuple(builder, result, totals)

            return result(types.int64, reads, writes, scalars), emit

        return intrinsic(typed)

    return decorate


@row_loop()
def copy_rows(value: Lanes) -> list[Lanes]:
    """From a strip or a scalar."""
    return [value]


def _switched_loop(bodies: dict[int, Body]) -> Any:
    """`loop(case, count of vectors, strips read, strips written)`, with a loop of its own for each case."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        end = builder.append_basic_block("end")
        switch = builder.switch(values[0], end)
        for case, body in bodies.items():
            block = builder.append_basic_block(f"case{case}")
            switch.add_case(int(case), block)
            builder.position_at_end(block)
            _emit_loop(builder, values[1], values[2], values[3], body)
            builder.branch(end)
        builder.position_at_end(end)
        return context.get_dummy_value()

    def typed(_: Any, case: Any, count: Any, reads: Any, writes: Any) -> Any:
        return types.none(types.int64, types.int64, reads, writes), emit

    return intrinsic(typed)


def _value_body(primitive: Primitive) -> Body:
    return lambda *operands: [primitive.value(vector_math, *operands[: primitive.arity])]


def _slope(primitive: Primitive, operand: int, *operands_and_value: Lanes) -> Any:
    slope = primitive.slopes[operand]
    return slope(vector_math, *operands_and_value) if callable(slope) else slope


def _value_and_slope_body(primitive: Primitive) -> Body:
    def body(u: Lanes) -> list[Lanes]:
        value = primitive.value(vector_math, u)
        return [value, _slope(primitive, 0, u, value)]

    return body


def _chain_body(primitive: Primitive, operand: int) -> Body:
    def body(u: Lanes, v: Lanes, w: Lanes, adjoint: Lanes) -> list[Lanes]:
        product = adjoint * _slope(primitive, operand, *(u, v)[: primitive.arity], w)
        # A row where a finite model has no finite derivative, as after 1/exp(1000), does not steer the fit.
        return [vector_math.where(vector_math.abs(product) < float("inf"), product, 0.0)]

    return body


# The case is the opcode. Reads (u, v); writes the primitive's value.
apply_primitive = _switched_loop({op: _value_body(primitive) for op, primitive in PRIMITIVES.items()})

# Their slopes are dear on their own, and nearly free along with their values. Reads u; writes both.
SLOPE_WITH_VALUE = (Op.SIN, Op.COS)
apply_with_slope = _switched_loop({op: _value_and_slope_body(PRIMITIVES[op]) for op in SLOPE_WITH_VALUE})

# The case is 2*opcode + operand. Reads (u, v, the value, its adjoint); writes the operand's adjoint.
chain_rule = _switched_loop(
    {2 * op + i: _chain_body(primitive, i) for op, primitive in PRIMITIVES.items() for i in range(primitive.arity)}
)
