"""Trees: flat arrays for the kernels, nested tuples for algebra in Python.

A flat tree is in postfix order, so its root comes last. The subtree at `i` is `tree[i + 1 - length : i + 1]`,
its last operand is at `i - 1`, and the first of two operands is at `i - 1 - tree[i - 1].length`.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.expression.primitives import ARITY, Op

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Tree: TypeAlias = NDArray[Any]
T = TypeVar("T")

NODE = np.dtype([("value", "f8"), ("length", "i4"), ("slot", "i2"), ("op", "u2")], align=True)
MAX_NODES = 1000
MAX_DEPTH = 100

# A variable's slot is its column. A constant is fitted on its own (FREE) or held (FIXED); or its slot is a number from
# 0, which ties it to the other appearances of the same constant.
FREE = -1
FIXED = -2

_OPS = tuple(Op)
_NO_BYTES = np.empty(0, f"V{NODE.itemsize}")


class Expr(NamedTuple):
    op: Op
    operands: tuple["Expr", ...] = ()
    value: float = 0.0
    slot: int = 0


def constant(value: float, slot: int = FREE) -> Expr:
    return Expr(Op.CONSTANT, (), float(value), slot)


def variable(column: int) -> Expr:
    return Expr(Op.VARIABLE, (), 0.0, column)


def apply(op: Op, *operands: Expr) -> Expr:
    return Expr(op, operands)


def flatten(expr: Expr) -> Tree:
    nodes: list[tuple[float, int, int, int]] = []

    def emit(part: Expr) -> None:
        start = len(nodes)
        for operand in part.operands:
            emit(operand)
        nodes.append((part.value, len(nodes) - start + 1, part.slot, part.op))

    emit(expr)
    return np.array(nodes, NODE)


def fold(tree: Tree, visit: Callable[[Op, tuple[T, ...], float, int], T]) -> T:
    """Reduce a tree from the leaves up, with `visit(op, operands' results, value, slot)`."""
    stack: list[T] = []
    for value, _, slot, op in tree.tolist():
        first = len(stack) - ARITY[op]
        stack[first:] = [visit(_OPS[op], tuple(stack[first:]), value, slot)]
    return stack[0]


def nest(tree: Tree) -> Expr:
    return fold(tree, Expr)


def depth(tree: Tree) -> int:
    """Levels in the tree, the root counting as 1."""
    return fold(tree, lambda op, below, value, slot: 1 + max(below, default=0))


def free_constants(tree: Tree) -> NDArray[np.bool_]:
    """Marks the nodes that a fit may change."""
    marks: NDArray[np.bool_] = (tree["op"] == Op.CONSTANT) & (tree["slot"] != FIXED)
    return marks


def with_free_constants(tree: Tree) -> Tree:
    """A copy in which a fit may change every constant."""
    freed = tree.copy()
    freed["slot"][freed["op"] == Op.CONSTANT] = FREE
    return freed


def numbered(tree: Tree) -> Tree:
    """A copy whose fitted constants have the slots 0, 1, ... from left to right. Tied ones still share theirs."""
    places, slots = np.flatnonzero(free_constants(tree)), dict[int, int]()
    keys = [slot if slot != FREE else ~place for place, slot in enumerate(tree["slot"][places].tolist())]
    renumbered = tree.copy()
    renumbered["slot"][places] = [slots.setdefault(key, len(slots)) for key in keys]
    return renumbered


def constants_of(tree: Tree) -> Floats:
    """By slot, for a tree whose fitted constants are numbered."""
    fitted = tree[free_constants(tree)]
    values = np.zeros(fitted["slot"].max(initial=-1) + 1)
    values[fitted["slot"]] = fitted["value"]
    return values


def with_constants(tree: Tree, values: Floats) -> Tree:
    changed, fitted = tree.copy(), free_constants(tree)
    changed["value"][fitted] = values[tree["slot"][fitted]]
    return changed


def unnumbered(tree: Tree) -> Tree:
    """A copy in which only constants that appear several times have a number."""
    places = np.flatnonzero(free_constants(tree))
    slots, plain = tree["slot"][places].tolist(), tree.copy()
    plain["slot"][places] = [slot if slots.count(slot) > 1 else FREE for slot in slots]
    return plain


def rewritten(tree: Tree, rule: Callable[[Expr], Expr]) -> Tree:
    """Each part replaced by what the rule makes of it, from the leaves up."""
    return flatten(fold(tree, lambda *node: rule(Expr(*node))))


def summands(expr: Expr, sign: float = 1.0) -> Iterator[tuple[float, Expr]]:
    """The terms of a sum, each with its sign."""
    if expr.op in (Op.ADD, Op.SUB):
        yield from summands(expr.operands[0], sign)
        yield from summands(expr.operands[1], sign if expr.op == Op.ADD else -sign)
    elif expr.op == Op.NEG:
        yield from summands(expr.operands[0], -sign)
    else:
        yield sign, expr


def sum_of(terms: Sequence[tuple[float, Expr]]) -> Expr:
    """The opposite of `summands`."""
    sign, total = terms[0] if terms else (1.0, constant(0.0, FIXED))
    total = total if sign > 0 else apply(Op.NEG, total)
    for sign, term in terms[1:]:
        total = apply(Op.ADD if sign > 0 else Op.SUB, total, term)
    return total


def joined(parts: Sequence[Tree]) -> Tree:
    """In a new array. NumPy copies structured arrays field by field, far slower than it copies their bytes."""
    return np.concatenate([_NO_BYTES, *(part.view(_NO_BYTES.dtype) for part in parts)]).view(NODE)


def _starts_of(sizes: Sequence[int] | Ints) -> Ints:
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(np.asarray(sizes, np.int64), out=starts[1:])
    return starts


class Forest(NamedTuple):
    """Many trees in one array. Tree `i` is `nodes[starts[i] : starts[i + 1]]`."""

    nodes: Tree
    starts: Ints

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> Self:
        return cls._packed(trees, [len(tree) for tree in trees])

    @classmethod
    def join(cls, forests: Sequence["Forest"]) -> Self:
        return cls._packed([part.nodes for part in forests], np.concatenate([part.sizes for part in forests]))

    @classmethod
    def _packed(cls, parts: Sequence[Tree], sizes: Sequence[int] | Ints) -> Self:
        return cls(joined(parts), _starts_of(sizes))

    @property
    def n_trees(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    def tree(self, i: int) -> Tree:
        return self.nodes[self.starts[i] : self.starts[i + 1]]

    def trees(self) -> Iterator[Tree]:
        return map(self.tree, range(self.n_trees))

    def part(self, start: int, stop: int) -> "Forest":
        starts = self.starts[start : stop + 1]
        return Forest(self.nodes[starts[0] : starts[-1]], starts - starts[0])

    def take(self, chosen: Ints) -> "Forest":
        sizes = self.sizes[chosen]
        starts = _starts_of(sizes)
        sources = (self.starts[chosen] - starts[:-1]).repeat(sizes) + np.arange(starts[-1])
        return Forest(self.nodes.take(sources), starts)
