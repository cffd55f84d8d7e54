"""The linear equations that make a formula's units consistent, and which of its numbers must carry one."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from hgsfi_dist.expression.calls import is_call, parts_of
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.terms import size
from hgsfi_dist.expression.tree import FIXED, Expr, Floats, flatten
from hgsfi_dist.expression.values import values_of

_POWERS = {Op.NEG: 1.0, Op.ABS: 1.0, Op.SQUARE: 2.0, Op.SQRT: 0.5, Op.STEP: 0.0}
_SAME = 1e-7

# An unknown is (CONSTANT, slot), (NUMBER, count), (HOLE, slot) or (COLUMN, position).
CONSTANT, NUMBER, HOLE, COLUMN = "constant", "number", "hole", "column"
Unknown = tuple[str, int]


class Balance:
    """`vectors` are the units of the inputs and then of the target, with None where one is unknown.

    A fitted constant may carry a unit. So may a held number if `carries` says so, and a zero always does.
    """

    def __init__(self, expr: Expr, vectors: Sequence[Floats | None], carries: Callable[[Expr], bool]) -> None:
        self._vectors, self._carries = vectors, carries
        self._known = max((len(vector) for vector in vectors if vector is not None), default=0)
        self._width = self._known + size(expr) + 1
        self._equations: list[Floats] = []
        self.unknowns: list[Unknown] = []
        self._equations.append(self._unit_of(expr) - self._column(len(vectors) - 1))
        system = np.array(self._equations)
        self._sides, self._matrix = -system[:, : self._known], system[:, self._known :][:, : len(self.unknowns)]

    def solution(self, free: Collection[Unknown] | None = None) -> dict[Unknown, Floats] | None:
        """With the other unknowns as pure numbers. None if there is none."""
        chosen = [at for at, unknown in enumerate(self.unknowns) if free is None or unknown in free]
        values = np.zeros((len(self.unknowns), self._known))
        values[chosen] = np.linalg.lstsq(self._matrix[:, chosen], self._sides)[0]
        holds = np.abs(self._matrix @ values - self._sides).max(initial=0.0) < _SAME
        return dict(zip(self.unknowns, values, strict=True)) if holds else None

    def needed(self, spared: Sequence[Unknown]) -> set[Unknown]:
        """The unknowns that are left when each of these in turn is made a pure number, if it can be."""
        free = set(self.unknowns)
        for unknown in spared:
            if self.solution(free - {unknown}) is not None:
                free.remove(unknown)
        return free

    def is_determined(self, unknown: Unknown, free: Collection[Unknown] | None = None) -> bool:
        chosen = [at for at, other in enumerate(self.unknowns) if free is None or other in free]
        others = [at for at in chosen if self.unknowns[at] != unknown]
        return _rank(self._matrix[:, others]) < _rank(self._matrix[:, chosen])

    def among(self, kind: str) -> list[Unknown]:
        return [unknown for unknown in self.unknowns if unknown[0] == kind]

    def _unknown(self, unknown: Unknown) -> Floats:
        if unknown not in self.unknowns:
            self.unknowns.append(unknown)
        return np.eye(1, self._width, self._known + self.unknowns.index(unknown)).ravel()

    def _column(self, position: int) -> Floats:
        vector = self._vectors[position]
        if vector is None:
            return self._unknown((COLUMN, position))
        return np.concatenate([vector, np.zeros(self._width - self._known)])

    def _unit_of(self, expr: Expr) -> Floats:
        pure = np.zeros(self._width)
        if expr.op == Op.CONSTANT:
            if expr.slot != FIXED:
                return self._unknown((CONSTANT, expr.slot))
            return self._unknown((NUMBER, len(self.unknowns))) if not expr.value or self._carries(expr) else pure
        units = [self._unit_of(operand) for operand in expr.operands]
        if expr.op == Op.VARIABLE:
            return self._unknown((HOLE, expr.slot)) if is_call(expr) else self._column(expr.slot)
        if expr.op in (Op.MUL, Op.DIV):
            return units[0] + units[1] if expr.op == Op.MUL else units[0] - units[1]
        if expr.op in (Op.ADD, Op.SUB, Op.MIN, Op.MAX):
            self._equations.append(units[0] - units[1])
            return units[0]
        if expr.op in _POWERS:
            return _POWERS[expr.op] * units[0]
        if expr.op == Op.POW and all(part.op != Op.VARIABLE for part in parts_of(expr.operands[1])):
            self._equations.append(units[1])
            return float(np.nan_to_num(values_of(flatten(expr.operands[1]), np.zeros((1, 0)))[0])) * units[0]
        self._equations += units
        return pure


def _rank(matrix: Floats) -> int:
    return int(np.linalg.matrix_rank(matrix, _SAME)) if matrix.size else 0
