"""Looks inside a genome on the data: the size of its terms, and how the model responds to each part."""

import math
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.tree import Floats, Tree
from hgsfi_dist.kernels import vector_math as vm
from hgsfi_dist.kernels.compiled import allocating_kernel, kernel
from hgsfi_dist.kernels.evaluation import (
    address_of,
    backward,
    forward,
    make_all_live,
    plan,
    plan_derivatives,
    strip_of,
    vectors_in_block,
)
from hgsfi_dist.kernels.lanes import Lanes
from hgsfi_dist.kernels.normal_equations import weighted_residuals
from hgsfi_dist.kernels.row_loops import VECTOR, copy_rows, row_loop
from hgsfi_dist.kernels.rows import LANES, ROOT_WEIGHT, TARGET
from hgsfi_dist.kernels.workspace import BLOCK, Workspace
from hgsfi_dist.methods.frontier.genome.editing import MAX_GENES
from hgsfi_dist.methods.frontier.genome.layout import Layout
from hgsfi_dist.methods.frontier.genome.space import Space
from hgsfi_dist.methods.frontier.genome.translation import FOR_FIT, translate
from hgsfi_dist.structure.genes import FITTED, INPUT, RESCALED, TERM, Genome, end_of, holds_sum

_SAMPLED_VECTORS = 4  # rows enough to tell a term's magnitude


class Probe(NamedTuple):
    """Each line holds one value for each row. All but `values` are weighted."""

    residuals: Floats  # a single line
    jacobian: Floats  # by fitted constant, in the tree's order
    values: Floats  # by gene, inputs excepted
    responses: Floats  # by gene that holds a sum: the model's derivative by that sum


@allocating_kernel
def new_probe(n_rows: int) -> Probe:
    lines = np.zeros((3, MAX_GENES + 4, n_rows))
    return Probe(np.zeros((1, n_rows)), lines[0], lines[1], lines[2])


@kernel
def line(lines: Floats, i: int) -> tuple[int, int]:
    return address_of(lines) + 8 * i * lines.shape[1], VECTOR


@kernel
def measure_terms(genes: Genome, space: Space, layout: Layout, work: Workspace) -> None:
    """Give each RESCALED term its magnitude, inner ones first. If there is none, note every term's magnitude."""
    end = end_of(genes, 0)
    while True:
        deepest = 0
        for i in range(1, end):
            if genes[i].state == RESCALED:
                genes[i].value, deepest = 1.0, max(deepest, genes[i].level)
        tree = layout.nodes[: translate(genes, space, layout, FOR_FIT)]
        plan(tree, space.columns, work, False)
        vectors = min(_SAMPLED_VECTORS, space.columns.shape[1] // LANES)
        count = LANES * vectors
        forward(tree, work, 0, vectors, False)
        for i in range(1, end):
            gene = genes[i]
            if gene.kind == TERM and (gene.level == deepest or deepest == 0):
                absolute, signed, squared = _sizes(vectors, (strip_of(work, layout.root[i], 0),), (), ())
                magnitude = math.copysign(absolute / count, signed)
                if gene.state == RESCALED:
                    gene.value, gene.state = gene.magnitude / magnitude, FITTED
                else:
                    gene.magnitude = magnitude
                    gene.spread = math.sqrt(max(squared / count - (signed / count) ** 2, 0.0))
        if not any_rescaled(genes):
            return


@kernel
def any_rescaled(genes: Genome) -> bool:
    found = False
    for i in range(1, end_of(genes, 0)):
        found |= genes[i].state == RESCALED
    return found


@kernel
def examine(genes: Genome, tree: Tree, space: Space, layout: Layout, work: Workspace, probe: Probe) -> int:
    """Fill the probe for a genome and its translation. Returns the number of fitted constants."""
    n_rows = space.columns.shape[1]
    unused = plan(tree, space.columns, work, False)
    make_all_live(tree, work)
    plan_derivatives(tree, work, unused)
    for first_row in range(0, n_rows, BLOCK):
        vectors = vectors_in_block(first_row, n_rows)
        forward(tree, work, first_row, vectors, False)
        rows = (
            _block(space.columns, TARGET, first_row),
            _block(space.columns, ROOT_WEIGHT, first_row),
            strip_of(work, len(tree) - 1, first_row),
        )
        written = _block(probe.residuals, 0, first_row), (address_of(work.row_scales), VECTOR)
        weighted_residuals(vectors, rows, written, ())
        backward(tree, work, first_row, vectors)
        for j in range(work.n_constants):
            copy_rows(vectors, ((work.derivatives[j], VECTOR),), (_block(probe.jacobian, j, first_row),), ())
        for i in range(end_of(genes, 0)):
            if i > 0 and genes[i].kind != INPUT:
                values = strip_of(work, layout.root[i], first_row)
                copy_rows(vectors, (values,), (_block(probe.values, i, first_row),), ())
            if holds_sum(genes, i):
                response = work.adjoint[layout.sum_root[i]], VECTOR
                copy_rows(vectors, (response,), (_block(probe.responses, i, first_row),), ())
    return int(work.n_constants)


@kernel
def _block(lines: Floats, i: int, first_row: int) -> tuple[int, int]:
    return line(lines, i)[0] + 8 * first_row, VECTOR


@kernel
def dot(lines: Floats, i: int, others: Floats, j: int) -> float:
    return float(_dot(lines.shape[1] // LANES, (line(lines, i), line(others, j)), (), ())[0])


@row_loop(sums=1)
def _dot(a: Lanes, b: Lanes, total: Lanes) -> list[Lanes]:
    return [vm.fma(a, b, total)]


@row_loop(sums=3)
def _sizes(values: Lanes, absolute: Lanes, signed: Lanes, squared: Lanes) -> list[Lanes]:
    return [absolute + vm.abs(values), signed + values, vm.fma(values, values, squared)]
