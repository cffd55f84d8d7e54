"""Writes a genome as a tree, and reads the fitted constants back. A genome's size is that of its plain tree.

For a fit, a product of fitted powers is written exp(Σ a·(log x - centre)). That is one exponential for any number of
inputs, and changing an exponent leaves the term's magnitude alone, which keeps the fit well conditioned.

The floating input is written x + shift. Its shift is one constant for the whole genome, kept as the spread of gene 0.
"""

import math
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.primitives import ARITY, Op
from hgsfi_dist.expression.tree import FIXED, FREE, NODE, Ints, Tree
from hgsfi_dist.kernels.compiled import allocating_kernel, inlined_kernel, kernel
from hgsfi_dist.methods.frontier.genome.editing import DRAFT_GENES
from hgsfi_dist.methods.frontier.genome.space import Space
from hgsfi_dist.structure.genes import (
    BRACKET,
    HELD,
    INPUT,
    MAX,
    MIN,
    TERM,
    Genome,
    end_of,
    has_fitted_power,
    is_bare,
    is_fitted_power,
    owner_of,
)

NODES_PER_GENE = 12  # at most
SHIFT = -1  # in `gene_at`
_ARITY = np.array(ARITY)
_CONSTANT, _ADD, _MUL, _DIV = map(int, (Op.CONSTANT, Op.ADD, Op.MUL, Op.DIV))
_SUB, _NEG, _LOG = int(Op.SUB), int(Op.NEG), int(Op.LOG)
_POW, _SQUARE, _SQRT, _EXP = map(int, (Op.POW, Op.SQUARE, Op.SQRT, Op.EXP))


class Layout(NamedTuple):
    """A tree, and where each gene went in it."""

    nodes: Tree
    gene_at: Ints  # for each node that is a fitted constant
    root: Ints  # each gene's last node: a term's value, a factor's without its exponent
    sum_root: Ints  # the last node of each gene's sum
    started: Ints  # whether each gene has written any of its parts yet


@allocating_kernel
def new_layout() -> Layout:
    nodes, genes = NODES_PER_GENE * DRAFT_GENES, np.empty((3, DRAFT_GENES), np.int64)
    return Layout(np.empty(nodes, NODE), np.empty(nodes, np.int64), genes[0], genes[1], genes[2])


@kernel
def translate(genes: Genome, space: Space, layout: Layout, plain: bool) -> int:
    """Returns the number of nodes written. A `plain` tree is as a person writes it, in the inputs alone."""
    count, end, unfinished = 0, end_of(genes, 0), 0
    layout.started[0] = False
    for i in range(1, end + 1):
        while unfinished > 0 and genes[unfinished].level >= genes[i].level:
            owner = owner_of(genes, unfinished)
            if genes[unfinished].kind == TERM:
                count = (
                    _close_plain_term(genes, unfinished, owner, layout, count)
                    if plain
                    else _close_term(genes, unfinished, owner, space, layout, count)
                )
            else:
                count = _close_factor(genes, unfinished, owner, space, layout, count)
            unfinished = owner
        if i == end or (genes[i].kind == INPUT and not plain):
            continue
        layout.started[i] = False
        if genes[i].kind != TERM:
            count = _open_factor(genes, i, unfinished, layout, count)
        elif plain:
            count = _open_plain_term(genes, i, unfinished, layout, count)
        else:
            count = _write_inputs(genes, i, space, layout, count)
        unfinished = i
    layout.sum_root[0] = count - 1
    return count


@kernel
def read_back(genes: Genome, space: Space, tree: Tree, gene_at: Ints) -> None:
    for node in range(len(tree)):
        if gene_at[node] == SHIFT:
            genes[0].spread = tree[node].value
        elif tree[node].op == _CONSTANT and tree[node].slot == FREE and genes[gene_at[node]].kind != TERM:
            genes[gene_at[node]].value = tree[node].value
    for node in range(len(tree)):
        if tree[node].op == _CONSTANT and gene_at[node] > 0 and genes[gene_at[node]].kind == TERM:
            genes[gene_at[node]].value = tree[node].value / _centring(genes, gene_at[node], space)


@inlined_kernel
def _centring(genes: Genome, term: int, space: Space) -> float:
    exponent = 0.0
    for i in range(term + 1, end_of(genes, term)):
        if is_fitted_power(genes, i, term):
            exponent += genes[i].value * space.centres[genes[i].column]
    return math.exp(exponent) if exponent else 1.0


@inlined_kernel
def _emit(layout: Layout, count: int, op: int, slot: int, value: float) -> int:
    nodes, length = layout.nodes, 1
    for _ in range(_ARITY[op]):
        length += nodes[count - length].length
    nodes[count].op, nodes[count].slot, nodes[count].value, nodes[count].length = op, slot, value, length
    layout.gene_at[count] = 0
    return count + 1


@inlined_kernel
def _operator(layout: Layout, count: int, op: int) -> int:
    return _emit(layout, count, op, 0, 0.0)


@inlined_kernel
def _number(genes: Genome, i: int, value: float, layout: Layout, count: int) -> int:
    count = _emit(layout, count, _CONSTANT, FIXED if genes[i].state == HELD else FREE, value)
    layout.gene_at[count - 1] = i
    return count


@inlined_kernel
def _input(genes: Genome, column: int, space: Space, layout: Layout, count: int) -> int:
    count = _emit(layout, count, INPUT, column, 0.0)
    if column != space.floating:
        return count
    count = _emit(layout, count, _CONSTANT, FIXED, genes[0].spread)
    layout.gene_at[count - 1] = SHIFT
    return _operator(layout, count, _ADD)


@inlined_kernel
def _logarithm(genes: Genome, column: int, space: Space, layout: Layout, count: int) -> int:
    """Less its centre."""
    if column != space.floating:
        return _emit(layout, count, INPUT, len(space.centres) + column, 0.0)
    count = _operator(layout, _input(genes, column, space, layout, count), _LOG)
    return _operator(layout, _emit(layout, count, _CONSTANT, FIXED, space.centres[column]), _SUB)


@inlined_kernel
def _write_inputs(genes: Genome, term: int, space: Space, layout: Layout, count: int) -> int:
    """Held powers come first, so that they form a subtree which a fit evaluates only once."""
    end, n_fitted = end_of(genes, term), 0
    for i in range(term + 1, end):
        if genes[i].kind == INPUT and genes[i].state == HELD and genes[i].level == genes[term].level + 1:
            count = _open_factor(genes, i, term, layout, count)
            count = _close_factor(genes, i, term, space, layout, count)
    for i in range(term + 1, end):
        if is_fitted_power(genes, i, term):
            count = _number(genes, i, genes[i].value, layout, count)
            count = _operator(layout, _logarithm(genes, genes[i].column, space, layout, count), _MUL)
            count = _operator(layout, count, _ADD) if n_fitted else count
            n_fitted += 1
    if n_fitted:
        count = _operator(layout, count, _EXP)
        count = _operator(layout, count, _MUL) if layout.started[term] else count
        layout.started[term] = True
    return count


@inlined_kernel
def _open_factor(genes: Genome, i: int, term: int, layout: Layout, count: int) -> int:
    if genes[i].state == HELD and genes[i].value < 0 and not layout.started[term]:
        layout.started[term] = True
        return _emit(layout, count, _CONSTANT, FIXED, 1.0)
    return count


@inlined_kernel
def _close_factor(genes: Genome, i: int, term: int, space: Space, layout: Layout, count: int) -> int:
    gene = genes[i]
    layout.sum_root[i] = count - 1
    if gene.kind == MIN or gene.kind == MAX:
        count = _emit(layout, count, _CONSTANT, FIXED, 1.0 if gene.kind == MIN else 0.0)
    if gene.kind == INPUT:
        count = _input(genes, gene.column, space, layout, count)
    elif gene.kind != BRACKET:
        count = _operator(layout, count, gene.kind)
    layout.root[i] = count - 1
    exponent = abs(gene.value) if gene.state == HELD else gene.value
    if gene.state == HELD and exponent in (2.0, 0.5):
        count = _operator(layout, count, _SQUARE if exponent == 2 else _SQRT)
    elif gene.state != HELD or exponent != 1:
        count = _operator(layout, _number(genes, i, exponent, layout, count), _POW)
    if layout.started[term]:
        count = _operator(layout, count, _DIV if gene.state == HELD and gene.value < 0 else _MUL)
    layout.started[term] = True
    return count


@inlined_kernel
def _open_plain_term(genes: Genome, i: int, owner: int, layout: Layout, count: int) -> int:
    if genes[i].state == HELD and abs(genes[i].value) == 1 and not is_bare(genes, i):
        return count
    layout.started[i] = True
    return _number(genes, i, abs(genes[i].value) if layout.started[owner] else genes[i].value, layout, count)


@inlined_kernel
def _close_plain_term(genes: Genome, i: int, owner: int, layout: Layout, count: int) -> int:
    if layout.started[owner]:
        count = _operator(layout, count, _SUB if genes[i].value < 0 else _ADD)
    elif genes[i].state == HELD and genes[i].value == -1 and not is_bare(genes, i):
        count = _operator(layout, count, _NEG)
    layout.started[owner] = True
    return count


@inlined_kernel
def _close_term(genes: Genome, i: int, owner: int, space: Space, layout: Layout, count: int) -> int:
    coefficient = genes[i].value * _centring(genes, i, space)
    if genes[i].state != HELD or coefficient != 1 or not layout.started[i] or has_fitted_power(genes, i):
        count = _number(genes, i, coefficient, layout, count)
        count = _operator(layout, count, _MUL) if layout.started[i] else count
    layout.root[i] = count - 1
    if layout.started[owner]:
        count = _operator(layout, count, _ADD)
    layout.started[owner] = True
    return count
