"""A hole as a table of its own: its arguments are the inputs, in coherent units where the units are known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.calls import Functions, abridged, outlined, substituted, with_new_slots, written_out
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.simplify import simplify
from hgsfi_dist.expression.tree import FIXED, Expr, Floats, Tree, apply, constant, flatten, nest, rewritten, variable
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.knowledge.template import Site

_ROWS = 128

# Rewrites one piece of a formula. Its further variables stand for these calls, written out.
Edit = Callable[[Tree, Sequence[Tree]], Tree]


@dataclass(frozen=True, eq=False)
class Hole:
    """The arrays are by argument, and then for its value. A number in coherent units is (number + offset)*scale."""

    sites: Sequence[Site]
    functions: Functions
    data: Dataset  # the whole table
    scales: Floats
    offsets: Floats
    dimensions: Floats | None = None  # a line of base powers each; NaN where unknown

    @property
    def width(self) -> int:
        return len(self.sites[0])

    @cached_property
    def is_converted(self) -> bool:
        return bool((self.scales != 1).any() or self.offsets.any())

    @cached_property
    def is_on_inputs(self) -> bool:
        return list(self.sites) == [tuple(map(variable, range(len(self.data.names))))]

    def arguments(self, inputs: Floats, coherent: bool = True) -> list[Floats]:
        """By site: rows by arguments."""
        given = [inputs]
        if not self.is_on_inputs:
            given = [np.column_stack([values_of(flatten(part), inputs) for part in site]) for site in self.sites]
        is_changed = coherent and self.is_converted
        return [(values + self.offsets[:-1]) * self.scales[:-1] for values in given] if is_changed else given

    def table(self, coherent: bool = True) -> Dataset:
        """The arguments of all sites, one below the other. The target means nothing."""
        if self.is_on_inputs and not (coherent and self.is_converted):
            return self.data
        inputs = np.vstack(self.arguments(self.data.inputs, coherent))
        return Dataset(tuple(f"x{at}" for at in range(self.width)), inputs, np.zeros(len(inputs)))

    @cached_property
    def coherent(self) -> Dataset:
        return self.table()

    @cached_property
    def origins(self) -> list[float]:
        return [column.origin for column in self.coherent.columns]

    @cached_property
    def some_rows(self) -> Floats:
        return self.coherent.inputs[:: -(-len(self.coherent) // _ROWS)]

    def value_in_own_unit(self, value: Expr) -> Expr:
        return _shifted(_scaled(value, 1 / self.scales[-1]), -self.offsets[-1])

    def in_own_units(self, formula: Expr) -> Expr:
        if not self.is_converted:
            return formula
        arguments = [_scaled(_shifted(variable(at), self.offsets[at]), self.scales[at]) for at in range(self.width)]
        return self._merged(self.value_in_own_unit(substituted(formula, arguments)), self._positive_as_given)

    def in_coherent_units(self, formula: Expr) -> Expr:
        if not self.is_converted:
            return formula
        arguments = [
            _shifted(_scaled(variable(at), 1 / self.scales[at]), -self.offsets[at]) for at in range(self.width)
        ]
        value = _scaled(_shifted(substituted(formula, arguments), self.offsets[-1]), self.scales[-1])
        return self._merged(value, self._positive)

    @cached_property
    def _positive(self) -> set[int]:
        return {at for at, column in enumerate(self.coherent.columns) if column.low > 0}

    @cached_property
    def _positive_as_given(self) -> set[int]:
        return {at for at in self._positive if not self.offsets[at]}

    def _merged(self, formula: Expr, positive: set[int]) -> Expr:
        def merged(piece: Tree, calls: Sequence[Tree]) -> Tree:
            """An input that is counted from a far place must not be multiplied out."""
            symbols = list(map(variable, range(self.width + len(calls))))

            def set_aside(part: Expr) -> Expr:
                if not self._is_counted(part):
                    return part
                symbols.extend([part] * (part not in symbols))
                return variable(symbols.index(part))

            return flatten(substituted(nest(simplify(rewritten(piece, set_aside), positive)), symbols))

        return self.edited(formula, merged)

    def _is_counted(self, part: Expr) -> bool:
        match part:
            case Expr(Op.ADD | Op.SUB, (Expr(Op.VARIABLE, slot=at), Expr(Op.CONSTANT, value=place))) if at < self.width:
                is_as_given = self.scales[at] == 1 and not self.offsets[at]
                return bool(is_as_given and 0 < abs(self.origins[at]) / 2 < abs(place))
        return False

    def edited(self, formula: Expr, edit: Edit) -> Expr:
        """Algebra would dissolve the user's functions, so it sees what is around them and within them apart."""
        slots = count()

        def piecewise(expr: Expr) -> Expr:
            outline, calls = outlined(expr, self.width)
            edited = edit(flatten(outline), [flatten(written_out(call, self.functions)) for call in calls])
            calls = [call._replace(operands=tuple(map(piecewise, call.operands))) for call in calls]
            return substituted(with_new_slots(nest(edited), slots), [*map(variable, range(self.width)), *calls])

        return written_out(piecewise(abridged(formula, self.functions)), self.functions)


def _scaled(expr: Expr, scale: float) -> Expr:
    return expr if scale == 1 else apply(Op.MUL, constant(scale, FIXED), expr)


def _shifted(expr: Expr, offset: float) -> Expr:
    return apply(Op.ADD if offset > 0 else Op.SUB, expr, constant(abs(offset), FIXED)) if offset else expr
