"""The room in which a genome is written as a tree."""

from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.primitives import ARITY
from hgsfi_dist.expression.tree import NODE, Ints, Tree
from hgsfi_dist.kernels.compiled import allocating_kernel, inlined_kernel
from hgsfi_dist.methods.frontier.genome.editing import DRAFT_GENES

NODES_PER_GENE = 12  # at most, on average over a genome of full length
# In `gene_at`: the floating input's shift, and the frame's first constant. A copy of constant n has -1 - n.
SHIFT, CARRIED = -1, DRAFT_GENES
_ARITY = np.array(ARITY)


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
    return Layout(np.empty(nodes, NODE), np.empty(2 * nodes, np.int64), genes[0], genes[1], genes[2])


@inlined_kernel
def emit(layout: Layout, count: int, op: int, slot: int, value: float) -> int:
    nodes, length = layout.nodes, 1
    for _ in range(_ARITY[op]):
        length += nodes[count - length].length
    nodes[count].op, nodes[count].slot, nodes[count].value, nodes[count].length = op, slot, value, length
    layout.gene_at[count] = 0
    return count + 1
