"""Holds fitted constants at simple values, zero among them, in the order that harms the fit least.

Near the optimum, holding constant j at v adds (θj - v)² / Cjj to the squared error, where C = (JᵀJ)⁻¹, and moves
the others along column j of C. So a whole sequence of snaps costs one Jacobian.
"""

import math
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.tree import Floats, Ints, Tree
from hgsfi_dist.kernels.compiled import FLOAT, INTS, entry, kernel
from hgsfi_dist.kernels.workspace import WORKSPACES, Workspace
from hgsfi_dist.methods.frontier.genome.admission import allows_exponent
from hgsfi_dist.methods.frontier.genome.editing import MAX_GENES, copy
from hgsfi_dist.methods.frontier.genome.layout import CARRIED, Layout, new_layout
from hgsfi_dist.methods.frontier.genome.probing import Probe, dot, examine, new_probe
from hgsfi_dist.methods.frontier.genome.space import SPACE, Space
from hgsfi_dist.methods.frontier.genome.translation import FOR_FIT, read_back, translate
from hgsfi_dist.structure.cost import MAX_DENOMINATOR, number_cost
from hgsfi_dist.structure.genes import GENOMES, HELD, TERM, Genome, Genomes, has_fitted_power
from hgsfi_dist.structure.prior import FITTED_COST

# A draft is written just before the squared error would pass each of these multiples.
_TOLERANCES = np.array([1.1, 2.0, 10.0, 1000.0])
_GENE_COST = 3.0  # about what it saves to lose the gene as well
DRAFTS_PER_PARENT = len(_TOLERANCES) + 1


class _Estimate(NamedTuple):
    """By fitted constant."""

    nodes: Ints
    held: Ints
    units: Floats  # the constants are scaled by these, which gives JᵀJ a unit diagonal
    covariance: Floats


@entry(GENOMES, INTS, SPACE, FLOAT, WORKSPACES, GENOMES)
def snap(members: Genomes, parents: Ints, space: Space, floor: float, work: Workspace, drafts: Genomes) -> int:
    """Returns the number of drafts written. Squared errors under `floor` count as that much."""
    layout, probe = new_layout(), new_probe(space.columns.shape[1])
    marks, numbers = np.empty((2, MAX_GENES), np.int64), np.empty((MAX_GENES + 1, MAX_GENES))
    estimate, count = _Estimate(marks[0], marks[1], numbers[0], numbers[1:]), 0
    for k in range(len(parents)):
        genes = members[parents[k]]
        tree = layout.nodes[: translate(genes, space, layout, FOR_FIT)]
        n_constants = examine(genes, tree, space, layout, work[0], probe)
        for j in range(n_constants):
            estimate.nodes[j], estimate.held[j] = work[0].constant_nodes[j], False
        _invert(probe, n_constants, estimate)
        error = max(dot(probe.residuals, 0, probe.residuals, 0), floor)
        count += _snap_in_turn(genes, tree, space, layout, estimate, n_constants, error, drafts[count:])
    return count


@kernel
def _invert(probe: Probe, count: int, estimate: _Estimate) -> None:
    """Gauss-Jordan in place. A slight ridge gives a redundant constant a huge variance, so it is snapped first."""
    matrix, units = estimate.covariance, estimate.units
    for i in range(count):
        units[i] = math.sqrt(dot(probe.jacobian, i, probe.jacobian, i)) + 1e-150
        for j in range(i + 1):
            matrix[i, j] = matrix[j, i] = dot(probe.jacobian, i, probe.jacobian, j) / units[i] / units[j]
        matrix[i, i] += 1e-12
    for k in range(count):
        pivot, matrix[k, k] = 1 / matrix[k, k], 1.0
        for j in range(count):
            matrix[k, j] *= pivot
        for i in range(count):
            if i != k:
                multiple, matrix[i, k] = matrix[i, k], 0.0
                for j in range(count):
                    matrix[i, j] -= multiple * matrix[k, j]


@kernel
def _snap_in_turn(
    genes: Genome,
    tree: Tree,
    space: Space,
    layout: Layout,
    estimate: _Estimate,
    count: int,
    error: float,
    drafts: Genomes,
) -> int:
    written, tolerance, grown, unwritten = 0, 0, error, False
    for step in range(count + 1):
        j, value, harm = _cheapest_snap(genes, tree, space, layout, estimate, count, grown)
        passes = j < 0 or grown + harm > _TOLERANCES[tolerance] * error
        if unwritten and (passes or step == 1):
            _write(genes, tree, space, layout, estimate, count, drafts[written])
            written += 1
        grown += harm
        while tolerance < len(_TOLERANCES) and grown > _TOLERANCES[tolerance] * error:
            tolerance += 1
        if j < 0 or tolerance == len(_TOLERANCES):
            break
        _hold(tree, estimate, count, j, value)
        unwritten = True
    return written


@kernel
def _cheapest_snap(
    genes: Genome, tree: Tree, space: Space, layout: Layout, estimate: _Estimate, count: int, error: float
) -> tuple[int, float, float]:
    """The constant, its simple value and the added error that cost least for each nat saved; -1 if none is left."""
    best, lowest = (-1, 0.0, 0.0), np.inf
    for j in range(count):
        node = estimate.nodes[j]
        i, value = layout.gene_at[node], tree[node].value
        if i >= CARRIED or estimate.held[j] or not estimate.covariance[j, j] > 0:
            continue
        is_coefficient = genes[i].kind == TERM
        # Beside fitted powers the coefficient is centred, so only zero means the same in the genome.
        for denominator in range(1 if is_coefficient and has_fitted_power(genes, i) else MAX_DENOMINATOR + 1):
            simple = np.rint(value * denominator) / denominator if denominator else 0.0
            if denominator == 1 and simple == 0:
                simple = math.copysign(1.0, value)
            saved = FITTED_COST + number_cost(genes, i, value, False, space.prior)
            saved += _GENE_COST if simple == 0 else -number_cost(genes, i, simple, True, space.prior)
            harm = ((value - simple) * estimate.units[j]) ** 2 / estimate.covariance[j, j]
            price = (harm / error + 0.01) / saved**3
            if saved > 0 and price < lowest and (is_coefficient or allows_exponent(simple, space)):
                best, lowest = (j, simple, harm), price
    return best


@kernel
def _hold(tree: Tree, estimate: _Estimate, count: int, j: int, value: float) -> None:
    matrix, held = estimate.covariance, tree[estimate.nodes[j]]
    pull = (value - held.value) * estimate.units[j] / matrix[j, j]
    estimate.held[j], held.value = True, value
    for a in range(count):
        if not estimate.held[a]:
            tree[estimate.nodes[a]].value += pull * matrix[a, j] / estimate.units[a]
            share = matrix[a, j] / matrix[j, j]
            for b in range(count):
                if b != j:
                    matrix[a, b] -= share * matrix[j, b]


@kernel
def _write(
    genes: Genome, tree: Tree, space: Space, layout: Layout, estimate: _Estimate, count: int, draft: Genome
) -> None:
    copy(draft, genes)
    read_back(draft, space, tree, layout.gene_at)
    for j in range(count):
        if estimate.held[j]:
            draft[layout.gene_at[estimate.nodes[j]]].state = HELD
