"""One pass over the rows for the errors and JᵀJ, and the damped solve.

A normal matrix is stored by rows in its upper triangle, with Jᵀr as one more column.
"""

from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.tree import Floats, Tree
from hgsfi_dist.kernels import vector_math as vm
from hgsfi_dist.kernels.compiled import kernel
from hgsfi_dist.kernels.evaluation import address_of, backward, forward, strip_of, vectors_in_block
from hgsfi_dist.kernels.lanes import Lanes
from hgsfi_dist.kernels.row_loops import VECTOR, row_loop
from hgsfi_dist.kernels.rows import ROOT_WEIGHT, TARGET
from hgsfi_dist.kernels.workspace import BLOCK, TILE, Workspace


class Errors(NamedTuple):
    squared: float  # which the fit minimises
    absolute: float


class Pass(NamedTuple):
    """What `sweep` is to do."""

    evaluate: bool  # if not, the values of the last sweep are still in place
    only_live: bool
    normal: int  # the normal matrix to fill, or NO_MATRIX
    give_up_at: float  # a loss at which the remaining rows cannot matter


NO_MATRIX = -1


@kernel
def sweep(tree: Tree, columns: Floats, work: Workspace, task: Pass) -> Errors:
    n_rows, count = columns.shape[1], work.n_constants
    squared = absolute = 0.0
    if task.normal != NO_MATRIX:
        for i in range(count * (count + TILE)):
            work.normal[task.normal, i] = 0.0
        for i in range(count, count + TILE):
            work.derivatives[i] = address_of(work.residuals)
    for first_row in range(0, n_rows, BLOCK):
        vectors = vectors_in_block(first_row, n_rows)
        start = address_of(columns) + 8 * first_row
        target, weight = (start + 8 * n_rows * TARGET, VECTOR), (start + 8 * n_rows * ROOT_WEIGHT, VECTOR)
        rows = target, weight, strip_of(work, len(tree) - 1, first_row)
        if task.evaluate:
            forward(tree, work, first_row, vectors, task.only_live)
            sums = _error_sums(vectors, rows, (), ())
            squared, absolute = squared + sums[0], absolute + sums[1]
            if not squared < task.give_up_at:
                return Errors(np.inf, np.inf)
        if task.normal != NO_MATRIX:
            written = (address_of(work.residuals), VECTOR), (address_of(work.row_scales), VECTOR)
            weighted_residuals(vectors, rows, written, ())
            backward(tree, work, first_row, vectors)
            _add_products(work, task.normal, vectors)
    return Errors(squared, absolute)


@kernel
def _add_products(work: Workspace, normal: int, vectors: int) -> None:
    count, strips = work.n_constants, work.derivatives
    for a in range(0, count, 2):
        above = (strips[a], VECTOR), (strips[a + 1], VECTOR)
        for b in range(a, count + 1, TILE):
            beside = (strips[b], VECTOR), (strips[b + 1], VECTOR), (strips[b + 2], VECTOR)
            sums = _tile_sums(vectors, above + beside, (), ())
            upper = a * (count + TILE) + b
            lower = upper + count + TILE
            work.normal[normal, upper] += sums[0]
            work.normal[normal, upper + 1] += sums[1]
            work.normal[normal, upper + 2] += sums[2]
            work.normal[normal, lower] += sums[3]
            work.normal[normal, lower + 1] += sums[4]
            work.normal[normal, lower + 2] += sums[5]


@kernel
def diagonal(work: Workspace, normal: int, j: int) -> float:
    return work.normal[normal, j * (work.n_constants + TILE + 1)]  # type: ignore[no-any-return]


@kernel
def solve(work: Workspace, normal: int) -> float:
    """Solve (JᵀJ + diag(damping)) shift = Jᵀr by LDLᵀ. Returns the decrease that the linear model predicts.

    A constant stays put if its damping is infinite, its column overflowed, or it only repeats earlier columns.
    """
    count, width = work.n_constants, work.n_constants + TILE
    predicted = 0.0
    for j in range(count):
        for k in range(j, count + 1):
            entry = work.normal[normal, j * width + k]
            for i in range(j):
                if work.pivots[i]:
                    entry -= work.factor[i * width + j] * work.pivots[i] * work.factor[i * width + k]
            work.factor[j * width + k] = entry
        pivot = work.factor[j * width + j] + work.damping[j]
        usable = max(1e-15 * diagonal(work, normal, j), 1e-300) < pivot < np.inf
        work.pivots[j] = 1 / pivot if usable else 0.0
    for j in range(count - 1, -1, -1):
        shift = 0.0
        if work.pivots[j]:
            shift = work.factor[j * width + count]
            for k in range(j + 1, count):
                if work.pivots[k]:
                    shift -= work.factor[j * width + k] * work.shift[k]
            shift *= work.pivots[j]
            predicted += shift * (work.normal[normal, j * width + count] + work.damping[j] * shift)
        work.shift[j] = shift
    return predicted


@row_loop(sums=2)
def _error_sums(y: Lanes, root: Lanes, model: Lanes, squared: Lanes, absolute: Lanes) -> list[Lanes]:
    weighted = (y - model) * root
    return [vm.fma(weighted, weighted, squared), vm.fma(vm.abs(weighted), root, absolute)]


@row_loop()
def weighted_residuals(y: Lanes, root: Lanes, model: Lanes) -> list[Lanes]:
    return [(y - model) * root, root]


@row_loop(sums=2 * TILE)
def _tile_sums(*vectors: Lanes) -> list[Lanes]:
    pairs = [(a, b) for a in vectors[:2] for b in vectors[2 : 2 + TILE]]
    return [vm.fma(a, b, total) for (a, b), total in zip(pairs, vectors[2 + TILE :], strict=True)]
