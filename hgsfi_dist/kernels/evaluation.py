"""The one interpreter: a forward sweep for a tree's values, and a reverse sweep for all its derivatives.

`plan` gives every node a strip in the workspace:

- `values`, `step`: where its values are. A subtree without variables is uniform, and has a step of 0.
- `moves`: 1 if the strip spans all rows, 0 if each block overwrites it.
- `slopes`: where the forward sweep leaves its derivative by its operand, laid out like the values; or 0.
- `live`: whether it depends on a free constant. Only live nodes change during a fit, or have an `adjoint`.
"""

import numpy as np

from hgsfi_dist.expression.primitives import ARITY, PRIMITIVES, Op
from hgsfi_dist.expression.tree import FIXED, FREE, Floats, Tree
from hgsfi_dist.kernels.compiled import kernel
from hgsfi_dist.kernels.lanes import Lanes
from hgsfi_dist.kernels.row_loops import (
    SLOPE_WITH_VALUE,
    VECTOR,
    apply_primitive,
    apply_with_slope,
    chain_rule,
    copy_rows,
    row_loop,
)
from hgsfi_dist.kernels.rows import FIRST_INPUT, LANES
from hgsfi_dist.kernels.workspace import BLOCK, RESIDENT, Workspace

_ARITY = np.array(ARITY)
_CONSTANT, _VARIABLE, _MUL = int(Op.CONSTANT), int(Op.VARIABLE), int(Op.MUL)
_KEEPS_SLOPE = np.array([op in SLOPE_WITH_VALUE for op in Op])
# By 2*opcode + operand: the derivative is 1, so the operand can share its parent's adjoint.
_PASSES_THROUGH = np.array([op in PRIMITIVES and PRIMITIVES[op].slopes[i:][:1] == (1,) for op in Op for i in (0, 1)])


@kernel
def address_of(array: Floats) -> int:
    return np.int64(array.ctypes.data)  # type: ignore[return-value]


@kernel
def strip_of(work: Workspace, node: int, first_row: int) -> tuple[int, int]:
    return work.values[node] + 8 * first_row * work.moves[node], work.step[node]


@kernel
def _slopes_of(work: Workspace, node: int, first_row: int) -> tuple[int, int]:
    return work.slopes[node] + 8 * first_row * work.moves[node], VECTOR


@kernel
def plan(tree: Tree, columns: Floats, work: Workspace, fitting: bool) -> int:
    """Lay out the values of a tree. Returns the address of the first unused strip."""
    n_rows = columns.shape[1]
    work.resident = fitting and n_rows * len(tree) <= RESIDENT
    unused, strip_bytes = address_of(work.strips), 8 * (n_rows if work.resident else BLOCK)
    n_order = n_live = n_constant_nodes = 0
    for i in range(len(tree)):
        node = tree[i]
        values, step, moves = address_of(work.uniform) + i * VECTOR, 0, 0
        live = node.op == _CONSTANT and node.slot != FIXED
        if node.op == _VARIABLE:
            values, step, moves = address_of(columns) + 8 * n_rows * (FIRST_INPUT + node.slot), VECTOR, 1
        elif node.op == _CONSTANT:
            _fill(work, i, node.value)
            work.constant_nodes[n_constant_nodes] = i
            n_constant_nodes += live
        else:
            left = work.left[i] = i - 1 - (tree[i - 1].length if _ARITY[node.op] == 2 else 0)
            live = (work.live[left] | work.live[i - 1]) != 0
            work.slopes[i] = 0
            if work.step[left] | work.step[i - 1]:
                values, step, moves = unused, VECTOR, work.resident
                unused += strip_bytes
                if fitting and live and _KEEPS_SLOPE[node.op]:
                    work.slopes[i] = unused
                    unused += strip_bytes
            work.order[n_order] = work.live_order[n_live] = i
            n_order += 1
            n_live += live
        work.values[i], work.step[i], work.moves[i], work.live[i] = values, step, moves, live
    work.n_order, work.n_live, work.n_constant_nodes = n_order, n_live, n_constant_nodes
    return unused


@kernel
def make_all_live(tree: Tree, work: Workspace) -> None:
    """Ask for the adjoint of every node, not only of those above a free constant."""
    for i in range(len(tree)):
        work.live[i] = True
    for k in range(work.n_order):
        work.live_order[k] = work.order[k]
    work.n_live = work.n_order


@kernel
def plan_derivatives(tree: Tree, work: Workspace, unused: int) -> None:
    """Number the free constants, shared ones first, and lay out the adjoints."""
    count = 0
    for k in range(work.n_constant_nodes):
        count = max(count, tree[work.constant_nodes[k]].slot + 1)
    for column in range(count):
        work.appearances[column], work.constants[column] = 0, 0.0

    work.adjoint[len(tree) - 1] = address_of(work.row_scales)
    for k in range(work.n_live - 1, -1, -1):
        i = work.live_order[k]
        for operand in range(_ARITY[tree[i].op]):
            child = i - 1 if operand else work.left[i]
            if _PASSES_THROUGH[2 * tree[i].op + operand]:
                work.adjoint[child] = work.adjoint[i]
            elif work.live[child]:
                work.adjoint[child] = unused
                unused += 8 * BLOCK

    for k in range(work.n_constant_nodes):
        i = work.constant_nodes[k]
        column = tree[i].slot
        if column == FREE:
            column, work.appearances[count] = count, 0
            count += 1
        work.column[i], work.constants[column], work.derivatives[column] = (column, tree[i].value, work.adjoint[i])
        work.appearances[column] += 1
    for column in range(count):
        if work.appearances[column] != 1:
            work.derivatives[column] = unused
            unused += 8 * BLOCK
    work.n_constants = count


@kernel
def _fill(work: Workspace, node: int, value: float) -> None:
    copy_rows(1, (), ((address_of(work.uniform) + node * VECTOR, 0),), (value,))


@kernel
def set_constants(work: Workspace, constants: Floats) -> None:
    for k in range(work.n_constant_nodes):
        i = work.constant_nodes[k]
        _fill(work, i, constants[work.column[i]])


@kernel
def forward(tree: Tree, work: Workspace, first_row: int, vectors: int, only_live: bool) -> None:
    for k in range(work.n_live if only_live else work.n_order):
        i = work.live_order[k] if only_live else work.order[k]
        operands = strip_of(work, work.left[i], first_row), strip_of(work, i - 1, first_row)
        values = strip_of(work, i, first_row)
        if work.slopes[i]:
            apply_with_slope(tree[i].op, vectors, (operands[0],), (values, _slopes_of(work, i, first_row)))
        else:
            apply_primitive(tree[i].op, vectors if work.step[i] else 1, operands, (values,))


@kernel
def backward(tree: Tree, work: Workspace, first_row: int, vectors: int) -> None:
    """Fill the strips in `derivatives` with the model's derivative by each constant, times `row_scales`."""
    for k in range(work.n_live - 1, -1, -1):
        i = work.live_order[k]
        u, v = strip_of(work, work.left[i], first_row), strip_of(work, i - 1, first_row)
        rule = int(tree[i].op)
        if work.slopes[i]:  # then the chain rule is that of u times the slope
            rule, v = _MUL, _slopes_of(work, i, first_row)
        known = u, v, strip_of(work, i, first_row), (work.adjoint[i], VECTOR)
        for operand in range(_ARITY[tree[i].op]):
            child = i - 1 if operand else work.left[i]
            if work.live[child] and work.adjoint[child] != work.adjoint[i]:
                chain_rule(2 * rule + operand, vectors, known, ((work.adjoint[child], VECTOR),))

    for column in range(work.n_constants):
        if work.appearances[column] != 1:
            total = (work.derivatives[column], VECTOR)
            copy_rows(vectors, (), (total,), (0.0,))
            for k in range(work.n_constant_nodes):
                i = work.constant_nodes[k]
                if work.column[i] == column:
                    _add(vectors, (total, (work.adjoint[i], VECTOR)), (total,), ())


@kernel
def vectors_in_block(first_row: int, n_rows: int) -> int:
    return (min(BLOCK, n_rows - first_row) + LANES - 1) // LANES


@row_loop()
def _add(a: Lanes, b: Lanes) -> list[Lanes]:
    return [a + b]
