"""Grows random trees, and grafts them onto others within the limits of depth and size.

A *draft* is a run of nodes in postfix order whose lengths may be stale; `settle` makes a tree of it.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from hgsfi_dist.expression.primitives import ARITY, Op
from hgsfi_dist.expression.tree import FREE, MAX_NODES, NODE, Expr, Ints, Tree
from hgsfi_dist.kernels.compiled import kernel
from hgsfi_dist.kernels.draws import below

ARITIES = np.array(ARITY)
_LONGEST_DRAFT = 2 * MAX_NODES + 2


class Nursery(NamedTuple):
    """What trees are made of, and room to make them in."""

    symbols: Tree  # the thesis's set S, terminals first; a free constant stands for a random one
    n_terminals: int
    constant_range: float
    initial_depth: int
    max_depth: int
    child: Tree  # starts with the tree that is being changed
    shoot: Tree  # a draft that waits to be grafted
    draft: Tree
    ancestors: Ints
    levels: Ints
    waiting: Ints  # the levels of operands that are still to come

    @classmethod
    def of(cls, terminals: Sequence[Expr], ops: Sequence[Op], constant_range: float, depths: tuple[int, int]) -> Self:
        symbols = [(symbol.value, 1, symbol.slot, symbol.op) for symbol in (*terminals, *map(Expr, ops))]
        trees = np.empty((3, _LONGEST_DRAFT), NODE)
        stacks = np.empty((3, _LONGEST_DRAFT), np.int64)
        return cls(np.array(symbols, NODE), len(terminals), constant_range, *depths, *trees, *stacks)


@kernel
def put_symbol(nodes: Tree, i: int, first: int, stop: int, nursery: Nursery, random: Generator) -> int:
    """Put one of `symbols[first:stop]` at `nodes[i]`. Returns its arity."""
    nodes[i] = nursery.symbols[first + below(random, stop - first)]
    if nodes[i].slot == FREE:
        nodes[i].value = (2 * random.random() - 1) * nursery.constant_range
    return int(ARITIES[nodes[i].op])


@kernel
def put_nodes(nodes: Tree, start: int, source: Tree) -> int:
    """Copy `source` to `nodes[start:]`. Returns where it ends."""
    # Numba tests a signed index for wrapping around, which keeps a loop from becoming a plain copy.
    destination = nodes[start:]
    for i in range(np.uint64(len(source))):
        destination[i] = source[i]
    return start + len(source)


@kernel
def grow(function_root: bool, nursery: Nursery, random: Generator) -> int:
    """Make the shoot a random draft (section 2.2.1.2), from its root backwards. Returns its size."""
    waiting, start = nursery.waiting, MAX_NODES
    waiting[0], n_waiting = 1, 1
    while n_waiting:
        n_waiting, start = n_waiting - 1, start - 1
        level = waiting[n_waiting]
        may_branch = level < nursery.initial_depth and n_waiting + 2 <= start
        first = nursery.n_terminals if function_root and level == 1 else 0
        stop = len(nursery.symbols) if may_branch else nursery.n_terminals
        for _ in range(put_symbol(nursery.shoot, start, first, stop, nursery, random)):
            waiting[n_waiting] = level + 1
            n_waiting += 1
    return put_nodes(nursery.shoot, 0, nursery.shoot[start:MAX_NODES])


@kernel
def graft(size: int, site: int, shoot: Tree, nursery: Nursery, random: Generator) -> int:
    """Replace the child's subtree at `site` with a draft, unless that passes MAX_NODES. Returns its size."""
    child, draft, ancestors = nursery.child, nursery.draft, nursery.ancestors
    count, i = 0, size - 1
    while i != site:
        ancestors[count], count = i, count + 1
        first_operand = i - 1 - child[i - 1].length
        i = first_operand if site <= first_operand else i - 1
    end = settle(draft[: put_nodes(draft, 0, shoot)], count + 1, nursery, random)
    start, growth = site + 1 - child[site].length, end - child[site].length
    if size + growth > MAX_NODES:
        return size
    if growth:
        for k in range(count):
            child[ancestors[k]].length += growth
        end = put_nodes(draft, end, child[site + 1 : size])
    put_nodes(child, start, draft[:end])
    return int(size + growth)


@kernel
def settle(draft: Tree, root_level: int, nursery: Nursery, random: Generator) -> int:
    """Prune a draft in place, with random terminals at the cuts, and set its lengths. Returns its size."""
    levels, waiting = nursery.levels, nursery.waiting
    waiting[0], n_waiting = root_level, 1
    for i in range(len(draft) - 1, -1, -1):
        levels[i] = waiting[n_waiting - 1]
        waiting[n_waiting - 1] = waiting[n_waiting] = levels[i] + 1
        n_waiting += ARITIES[draft[i].op] - 1
    end = 0
    for i in range(len(draft)):
        if levels[i] > nursery.max_depth:
            continue
        draft[end] = draft[i]
        arity, length = ARITIES[draft[end].op], 1
        if arity and levels[i] == nursery.max_depth:
            arity = put_symbol(draft, end, 0, nursery.n_terminals, nursery, random)
        for _ in range(arity):
            length += draft[end - length].length
        draft[end].length = length
        end += 1
    return end
