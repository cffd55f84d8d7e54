"""The genetic operators of section 3.2, which change the nursery's child and return its new size."""

from numpy.random import Generator

from hgsfi_dist.expression.tree import FREE, Tree
from hgsfi_dist.kernels.compiled import kernel
from hgsfi_dist.kernels.draws import below
from hgsfi_dist.methods.hgsfi.grafting import ARITIES, Nursery, graft, grow, put_nodes, put_symbol

UNIFORM_SITES = -1.0


@kernel
def choose_site(tree: Tree, internal_share: float, random: Generator) -> int:
    """A function node with the given probability, else a terminal; or any node, given UNIFORM_SITES."""
    site = below(random, len(tree))
    if internal_share != UNIFORM_SITES and len(tree) > 1:
        internal = random.random() < internal_share
        while (tree[site].length > 1) != internal:
            site = below(random, len(tree))
    return site


@kernel
def cross(size: int, site: int, mate: Tree, mate_site: int, nursery: Nursery, random: Generator) -> int:
    return graft(size, site, mate[mate_site + 1 - mate[mate_site].length : mate_site + 1], nursery, random)


@kernel
def mutate_subtree(size: int, nursery: Nursery, random: Generator) -> int:
    """The first mutation method."""
    grown = grow(False, nursery, random)
    return graft(size, below(random, size), nursery.shoot[:grown], nursery, random)


@kernel
def mutate_node(size: int, nursery: Nursery, random: Generator) -> int:
    """Figure 18. In every case the new node keeps the first operands, and gets terminals for the rest."""
    child, shoot = nursery.child, nursery.shoot
    site, spare = below(random, size), len(shoot) - 1
    arity = put_symbol(shoot, spare, 0, len(nursery.symbols), nursery, random)
    kept, stop = ARITIES[child[site].op], site
    while kept > arity:
        kept, stop = kept - 1, stop - child[stop - 1].length
    end = put_nodes(shoot, 0, child[site + 1 - child[site].length : stop])
    for _ in range(arity - kept):
        put_symbol(shoot, end, 0, nursery.n_terminals, nursery, random)
        end += 1
    shoot[end] = shoot[spare]
    return graft(size, site, shoot[: end + 1], nursery, random)


@kernel
def permute(size: int, nursery: Nursery, random: Generator) -> int:
    """Swap the operands of a random function node, if it has two."""
    child, shoot = nursery.child, nursery.shoot
    site = choose_site(child[:size], 1.0, random)
    end, stop = 0, site
    for _ in range(ARITIES[child[site].op]):
        start = stop - child[stop - 1].length
        end, stop = put_nodes(shoot, end, child[start:stop]), start
    shoot[end] = child[site]
    return graft(size, site, shoot[: end + 1], nursery, random)


@kernel
def adjust_constants(tree: Tree, share: float, random: Generator) -> None:
    """Move each constant up or down by a share of its value, which helps LM out of a local minimum."""
    for i in range(len(tree)):
        if tree[i].slot == FREE:
            tree[i].value *= 1 + (share if random.random() < 0.5 else -share)
