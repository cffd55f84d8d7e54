"""Writes a genome as a tree, and reads the fitted constants back. A genome's size is that of its plain tree.

For a fit, a product of fitted powers is written exp(Σ a·(log x - centre)). That is one exponential for any number of
inputs, and changing an exponent leaves the term's magnitude alone, which keeps the fit well conditioned.

The floating input is written x + shift. Its shift is one constant for the whole genome, kept as the spread of gene 0.
"""

import math

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import FIXED, FREE, Ints, Tree
from hgsfi_dist.kernels.compiled import inlined_kernel, kernel
from hgsfi_dist.methods.frontier.genome.editing import carried_at
from hgsfi_dist.methods.frontier.genome.expansion import expand
from hgsfi_dist.methods.frontier.genome.layout import CARRIED, SHIFT, Layout, emit
from hgsfi_dist.methods.frontier.genome.space import Space
from hgsfi_dist.structure.genes import (
    BRACKET,
    CALL,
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

# Styles. A PLAIN tree is as a person writes it, in the inputs alone. A BRIEF one only measures that, with each of
# the user's functions as one node. Only a tree for a fit stands in its frame.
FOR_FIT, PLAIN, BRIEF = range(3)
_CONSTANT, _ADD, _MUL, _DIV = map(int, (Op.CONSTANT, Op.ADD, Op.MUL, Op.DIV))
_SUB, _NEG, _LOG = int(Op.SUB), int(Op.NEG), int(Op.LOG)
_POW, _SQUARE, _SQRT, _EXP = map(int, (Op.POW, Op.SQUARE, Op.SQRT, Op.EXP))


@kernel
def translate(genes: Genome, space: Space, layout: Layout, style: int) -> int:
    """Returns the number of nodes written."""
    count, end, unfinished, plain = 0, end_of(genes, 0), 0, style != FOR_FIT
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
                if genes[unfinished].kind >= CALL:
                    count = _close_call(genes, unfinished, space.bodies, layout, count, style)
                count = _close_factor(genes, unfinished, owner, space, layout, count)
            unfinished = owner
        if i == end or (genes[i].kind == INPUT and not plain):
            continue
        layout.started[i] = False
        if genes[unfinished].kind >= CALL and _opens_argument(genes, i, unfinished):
            layout.started[unfinished] = False
        if genes[i].kind != TERM:
            count = _open_factor(genes, i, unfinished, layout, count)
        elif plain:
            count = _open_plain_term(genes, i, unfinished, layout, count)
        else:
            count = _write_inputs(genes, i, space, layout, count)
        unfinished = i
    layout.sum_root[0] = count - 1
    if space.carried >= 0 and not plain:
        count = expand(genes, 0, space.bodies, layout, count, 1, False)
    return count


@kernel
def _opens_argument(genes: Genome, term: int, call: int) -> bool:
    before = term - 1
    while genes[before].level > genes[term].level:
        before -= 1
    return bool(before == call or genes[before].column != genes[term].column)


@kernel
def _close_call(genes: Genome, i: int, bodies: Tree, layout: Layout, count: int, style: int) -> int:
    """Its sum, to growth, is its first argument."""
    written, last = 0, count - 1
    for term in range(i + 1, end_of(genes, i)):
        if genes[term].level == genes[i].level + 1 and _opens_argument(genes, term, i):
            last -= layout.nodes[last].length if written else 0
            written += 1
    layout.sum_root[i] = last
    return expand(genes, i, bodies, layout, count, written, style == BRIEF)


@kernel
def read_back(genes: Genome, space: Space, tree: Tree, gene_at: Ints) -> None:
    for node in range(len(tree)):
        if gene_at[node] == SHIFT:
            genes[0].spread = tree[node].value
        elif gene_at[node] >= CARRIED:
            genes[carried_at(genes, gene_at[node] - CARRIED)].value, genes[0].column = tree[node].value, space.carried
        elif gene_at[node] > 0 and tree[node].slot != FIXED and genes[gene_at[node]].kind != TERM:
            genes[gene_at[node]].value = tree[node].value
    for node in range(len(tree)):
        if 0 < gene_at[node] < CARRIED and genes[gene_at[node]].kind == TERM:
            genes[gene_at[node]].value = tree[node].value / _centring(genes, gene_at[node], space)


@inlined_kernel
def _centring(genes: Genome, term: int, space: Space) -> float:
    exponent = 0.0
    for i in range(term + 1, end_of(genes, term)):
        if is_fitted_power(genes, i, term):
            exponent += genes[i].value * space.centres[genes[i].column]
    return math.exp(exponent) if exponent else 1.0


@inlined_kernel
def _operator(layout: Layout, count: int, op: int) -> int:
    return emit(layout, count, op, 0, 0.0)


@inlined_kernel
def _number(genes: Genome, i: int, value: float, layout: Layout, count: int) -> int:
    count = emit(layout, count, _CONSTANT, FIXED if genes[i].state == HELD else FREE, value)
    layout.gene_at[count - 1] = i
    return count


@inlined_kernel
def _input(genes: Genome, column: int, space: Space, layout: Layout, count: int) -> int:
    count = emit(layout, count, INPUT, column, 0.0)
    if column != space.floating:
        return count
    count = emit(layout, count, _CONSTANT, FIXED, genes[0].spread)
    layout.gene_at[count - 1] = SHIFT
    return _operator(layout, count, _ADD)


@inlined_kernel
def _logarithm(genes: Genome, column: int, space: Space, layout: Layout, count: int) -> int:
    """Less its centre."""
    if column != space.floating:
        return emit(layout, count, INPUT, len(space.centres) + column, 0.0)
    count = _operator(layout, _input(genes, column, space, layout, count), _LOG)
    return _operator(layout, emit(layout, count, _CONSTANT, FIXED, space.centres[column]), _SUB)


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
        return emit(layout, count, _CONSTANT, FIXED, 1.0)
    return count


@inlined_kernel
def _close_factor(genes: Genome, i: int, term: int, space: Space, layout: Layout, count: int) -> int:
    gene = genes[i]
    if gene.kind < CALL:
        layout.sum_root[i] = count - 1
    if gene.kind == MIN or gene.kind == MAX:
        count = emit(layout, count, _CONSTANT, FIXED, 1.0 if gene.kind == MIN else 0.0)
    if gene.kind == INPUT:
        count = _input(genes, gene.column, space, layout, count)
    elif gene.kind != BRACKET and gene.kind < CALL:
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
