"""A tree's values and derivatives on any table, a block of rows at a time."""

import numpy as np

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import FREE, Floats, Forest, Ints, Tree
from hgsfi_dist.kernels.compiled import FLOAT, INTS, TREE, array_of, entry, kernel
from hgsfi_dist.kernels.evaluation import (
    address_of,
    backward,
    forward,
    plan,
    plan_derivatives,
    strip_of,
    vectors_in_block,
)
from hgsfi_dist.kernels.row_loops import VECTOR, copy_rows
from hgsfi_dist.kernels.rows import FIRST_INPUT, LANES
from hgsfi_dist.kernels.workspace import BLOCK, WORKSPACES, Workspace, check_fits_workspace, workspace

_VARIABLE = int(Op.VARIABLE)


def predict(tree: Tree, inputs: Floats) -> Floats:
    values: Floats = _run(tree, np.array([0, len(tree)]), inputs, 0)[0]
    return values


def predict_forest(forest: Forest, inputs: Floats) -> Floats:
    """Trees by rows."""
    return _run(forest.nodes, forest.starts, inputs, 0)


def jacobian(tree: Tree, inputs: Floats) -> Floats:
    """Rows by free constants: the shared ones by slot, then the others in the tree's order."""
    slots = tree["slot"][tree["op"] == Op.CONSTANT].tolist()
    count = max([FREE, *slots]) + 1 + slots.count(FREE)
    return _run(tree, np.array([0, len(tree)]), inputs, count)[1:].T


def prepare() -> None:
    _evaluate.load()


def _run(nodes: Tree, starts: Ints, inputs: Floats, n_derivatives: int) -> Floats:
    n_rows, width = inputs.shape
    results = np.empty((len(starts) - 1 + n_derivatives, n_rows + -n_rows % LANES))
    staged = np.zeros((FIRST_INPUT + width, BLOCK))
    inputs = np.require(inputs, np.float64, "A")
    _evaluate(np.ascontiguousarray(nodes), starts, inputs, staged, workspace(), results)
    return results[:, :n_rows]


_MATRIX = array_of(FLOAT, 2, writable=True)


@entry(TREE, INTS, array_of(FLOAT, 2, layout="A"), _MATRIX, WORKSPACES, _MATRIX)
def _evaluate(nodes: Tree, starts: Ints, inputs: Floats, staged: Floats, works: Workspace, results: Floats) -> None:
    """Rows of `results` beyond one for each tree receive the derivatives of a single tree."""
    work, n_trees = works[0], len(starts) - 1
    for t in range(n_trees):
        tree = nodes[starts[t] : starts[t + 1]]
        check_fits_workspace(tree, inputs.shape[1])
        unused = plan(tree, staged, work, False)
        if len(results) > n_trees:
            plan_derivatives(tree, work, unused)
            for row in range(BLOCK):
                work.row_scales[row] = 1.0
        for first_row in range(0, len(inputs), BLOCK):
            vectors = vectors_in_block(first_row, len(inputs))
            _stage(tree, inputs, first_row, staged, work)
            place, root = address_of(results) + 8 * (t * results.shape[1] + first_row), len(tree) - 1
            in_place = root > 0 and work.step[root] != 0
            if in_place:
                work.values[root] = place
            forward(tree, work, 0, vectors, False)
            if not in_place:
                copy_rows(vectors, (strip_of(work, root, 0),), ((place, VECTOR),), ())
            if len(results) > n_trees:
                backward(tree, work, 0, vectors)
                for j in range(work.n_constants):
                    place += 8 * results.shape[1]
                    copy_rows(vectors, ((work.derivatives[j], VECTOR),), ((place, VECTOR),), ())


@kernel
def _stage(tree: Tree, inputs: Floats, first_row: int, staged: Floats, work: Workspace) -> None:
    """Point the variables at a block of their columns: where they lie if that is a run of whole vectors."""
    count = min(BLOCK, len(inputs) - first_row)
    direct = inputs.strides[0] == 8 and count == BLOCK
    copied = 0  # a bit for each of the first columns, which are then copied once however often they appear
    for i in range(len(tree)):
        if tree[i].op != _VARIABLE:
            continue
        column = int(tree[i].slot)
        source, destination = inputs[first_row:, column], staged[FIRST_INPUT + column]
        work.values[i] = address_of(source) if direct else address_of(destination)
        if not direct and not (column < 63 and copied >> column & 1):
            copied |= (column < 63) << (column & 63)
            for row in range(np.uint64(count)):
                destination[row] = source[row]
