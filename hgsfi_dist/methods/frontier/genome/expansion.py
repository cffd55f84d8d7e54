"""Writes a body around the subtrees that a translation has just written: a user's function, or the frame.

In a body, a variable of slot -1 - a stands for argument a, whose inputs lie `value` columns further on. A numbered
constant is one that the genome carries. Where an argument or such a constant comes again, its copy is held and points
to the original, so that a fit can tie the two.
"""

import numpy as np

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import FIXED, FREE, Ints, Tree
from hgsfi_dist.kernels.compiled import kernel
from hgsfi_dist.methods.frontier.genome.editing import MAX_GENES, carried_at
from hgsfi_dist.methods.frontier.genome.layout import CARRIED, NODES_PER_GENE, Layout, emit
from hgsfi_dist.structure.genes import CALL, Genome, end_of

_CONSTANT, _VARIABLE, _ADD, _ABS = map(int, (Op.CONSTANT, Op.VARIABLE, Op.ADD, Op.ABS))
_ROOM = NODES_PER_GENE * MAX_GENES  # for the tree; the arguments wait beyond it
_MOVED = 2 * _ROOM  # from here on, `gene_at` has the new place of each node of the arguments


@kernel
def _span_of(bodies: Tree, back: int) -> tuple[int, int]:
    """Bodies count from the end: the frame is 0, and the user's functions follow."""
    end = len(bodies)
    for _ in range(back):
        end -= bodies[end - 1].length
    return end - bodies[end - 1].length, end


@kernel
def arity_of(bodies: Tree, back: int) -> int:
    first, end = _span_of(bodies, back)
    arity = 0
    for node in range(first, end):
        arity = max(arity, -bodies[node].slot) if bodies[node].op == _VARIABLE else arity
    return arity


@kernel
def expand(genes: Genome, i: int, bodies: Tree, layout: Layout, count: int, written: int, brief: bool) -> int:
    """Gene i, a call or the whole, has `written` arguments so far. A `brief` call is only as long as it is to read."""
    back = 1 + genes[i].kind - CALL if i else 0
    arity = 1 if brief else arity_of(bodies, back)
    for _ in range(abs(written - arity)):
        count = emit(layout, count, _ADD if written > arity else _CONSTANT, FIXED, 1.0)
    if brief:
        return count if written > 1 else emit(layout, count, _ABS, 0, 0.0)
    start = count
    for _ in range(arity):
        start -= layout.nodes[start - 1].length
    for node in range(start, count):
        layout.nodes[_ROOM + node], layout.gene_at[_ROOM + node] = layout.nodes[node], layout.gene_at[node]
        layout.gene_at[_MOVED + node] = -1
    end, stop = end_of(genes, i), count
    # Genes that are still to be closed or opened need their room too.
    limit = _ROOM - NODES_PER_GENE * (end_of(genes, 0) - end + genes[i].level + 1)
    first, last = _span_of(bodies, back)
    count = _write_body(genes, bodies[first:last], arity, layout, start, stop, limit)
    for j in range(i, end):
        for places in (layout.root, layout.sum_root):
            if start <= places[j] < stop:
                places[j] = layout.gene_at[_MOVED + places[j]] if count else start
    return count if count else emit(layout, start, _CONSTANT, FIXED, np.nan)


@kernel
def _write_body(genes: Genome, body: Tree, arity: int, layout: Layout, count: int, stop: int, limit: int) -> int:
    """Returns 0 if it would pass the limit."""
    seen = 0
    for place in range(len(body)):
        node = body[place]
        if node.op == _VARIABLE and node.slot < 0:
            last = stop - 1
            for _ in range(arity + node.slot):
                last -= layout.nodes[_ROOM + last].length
            if count + layout.nodes[_ROOM + last].length >= limit:
                return 0
            count = _write_argument(layout, count, last, int(node.value))
        elif count >= limit:
            return 0
        elif node.op == _CONSTANT and node.slot >= 0:
            value = genes[carried_at(genes, node.slot)].value if node.slot < genes[0].column else node.value
            again = seen >> node.slot & 1
            count = emit(layout, count, _CONSTANT, FIXED if again else FREE, value)
            layout.gene_at[count - 1] = -1 - (CARRIED + node.slot) if again else CARRIED + node.slot
            seen |= 1 << node.slot
        else:
            count = emit(layout, count, node.op, node.slot, node.value)
    return count


@kernel
def _write_argument(layout: Layout, count: int, last: int, shift: int) -> int:
    for node in range(last + 1 - layout.nodes[_ROOM + last].length, last + 1):
        layout.nodes[count], layout.gene_at[count] = layout.nodes[_ROOM + node], layout.gene_at[_ROOM + node]
        written = layout.nodes[count]
        if written.op == _VARIABLE:
            written.slot += shift
        if layout.gene_at[_MOVED + node] < 0:
            layout.gene_at[_MOVED + node] = count
        elif written.op == _CONSTANT and layout.gene_at[count] > 0:
            layout.gene_at[count] = -1 - layout.gene_at[count] if written.slot == FREE else 0
            written.slot = FIXED
        count += 1
    return count


@kernel
def tie_copies(tree: Tree, gene_at: Ints) -> None:
    """Gives each constant and its copies one slot, from 1."""
    slots = 0
    for node in range(len(tree)):
        if gene_at[node] < -1:
            original = 0
            while gene_at[original] != -1 - gene_at[node]:
                original += 1
            if tree[original].slot == FREE:
                slots += 1
                tree[original].slot = slots
            tree[node].slot = tree[original].slot
