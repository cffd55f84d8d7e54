"""Makes generations: NumPy draws who reproduces and who changes, and a kernel applies the changes."""

import math
from typing import NamedTuple

import numba
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from hgsfi_dist.expression.primitives import Op, ops_named
from hgsfi_dist.expression.tree import FIXED, NODE, Floats, Forest, Ints, Tree, constant, variable
from hgsfi_dist.kernels.compiled import BOOL, FLOAT, GENERATOR, INT, INTS, TREE, allocating_kernel, entry
from hgsfi_dist.methods.hgsfi.grafting import Nursery, grow, put_nodes, settle
from hgsfi_dist.methods.hgsfi.operators import (
    UNIFORM_SITES,
    adjust_constants,
    choose_site,
    cross,
    mutate_node,
    mutate_subtree,
    permute,
)
from hgsfi_dist.methods.hgsfi.settings import HgsfiSettings


class Changes(NamedTuple):
    """What happens to each member of the reproduction pool."""

    n_crossed: int  # the first members, in pairs
    mutations: Ints
    permutations: Ints

    @property
    def changed(self) -> NDArray[np.bool_]:
        marks: NDArray[np.bool_] = self.mutations + self.permutations > 0
        marks[: self.n_crossed] = True
        return marks


class Breeder:
    def __init__(self, settings: HgsfiSettings, n_inputs: int, seed: int) -> None:
        self._settings = settings
        self._random = np.random.default_rng(seed)
        terminals = [variable(column) for column in range(n_inputs)]
        terminals += [constant(0.0)] * settings.random_constants + [constant(math.pi, FIXED)] * settings.pi
        self._nursery = Nursery.of(
            terminals,
            ops_named(settings.primitives, protected=True),
            settings.constant_range,
            (settings.initial_depth, settings.max_depth),
        )

    def random_trees(self, count: int) -> Forest:
        return Forest(*_random_trees(count, self._nursery, self._random))

    def reproduce(self, errors: Floats, count: int) -> Ints:
        """Choose `count` individuals, in random order, given each one's sum of absolute residuals."""
        if self._settings.selection == "tournament":
            rivals = self._random.integers(len(errors), size=(count, self._settings.tournament_size))
            winners: Ints = rivals[np.arange(count), errors[rivals].argmin(axis=1)]
            return winners
        fitness = normalised_performance(errors)
        best = fitness[fitness.argmax()]
        wheel = np.add.accumulate(fitness / best if best else np.ones(len(errors)))
        # Evenly spaced pointers give each individual its expected number of copies, rounded up or down.
        pointers = (np.arange(count) + self._random.random()) * (wheel[-1] / count)
        chosen: Ints = wheel[:-1].searchsorted(pointers, "right")
        self._random.shuffle(chosen)
        return chosen

    def draw_changes(self, sizes: Ints) -> Changes:
        """`sizes` are those of the trees in the reproduction pool."""
        settings, count = self._settings, len(sizes)
        pairs = min(self._rounded(settings.crossover_rate * settings.population / 2), count // 2)
        if settings.mutation_method == 1:
            mutations = self._each_with_chance(settings.mutation_rate, count)
        else:
            total = self._rounded(settings.mutation_rate * sizes.sum())
            mutations = np.bincount((self._random.random(total) * count).astype(np.int64), minlength=count)
        return Changes(2 * pairs, mutations, self._each_with_chance(settings.permutation_rate, count))

    def offspring(self, forest: Forest, pool: Ints, changes: Changes) -> Forest:
        """The members of the pool that change, after crossover, mutation, permutation and adjustment."""
        settings, changed = self._settings, changes.changed
        nodes, starts = _offspring(
            *forest,
            pool[changed],
            changes.n_crossed,
            changes.mutations[changed],
            changes.permutations[changed],
            settings.internal_share if settings.crossover_sites == "internal" else UNIFORM_SITES,
            settings.mutation_method == 1,
            settings.constant_adjustment,
            self._nursery,
            self._random,
        )
        return Forest(nodes, starts)

    def _rounded(self, expected: float) -> int:
        """Up or down at random, so that low rates and small populations keep their mean."""
        return int(expected + self._random.random())

    def _each_with_chance(self, chance: float, count: int) -> Ints:
        return (self._random.random(count) < chance).astype(np.int64)


def normalised_performance(errors: Floats) -> Floats:
    """Equation 2.19. It is 0 for a model that is not finite."""
    return 1 / (1 + errors)


def prepare() -> None:
    _random_trees.load()
    _offspring.load()


_NURSERY = numba.typeof(Nursery.of([variable(0)], [Op.ADD], 1.0, (2, 2)))


@allocating_kernel
def _append(nodes: Tree, starts: Ints, i: int, tree: Tree) -> Tree:
    """Make `tree` the forest's tree `i`. Returns the nodes, which move when they outgrow their array."""
    if starts[i] + len(tree) > len(nodes):
        larger = np.empty(2 * len(nodes) + len(tree), NODE)
        put_nodes(larger, 0, nodes[: starts[i]])
        nodes = larger
    starts[i + 1] = put_nodes(nodes, starts[i], tree)
    return nodes


@entry(INT, _NURSERY, GENERATOR)
def _random_trees(count: int, nursery: Nursery, random: Generator) -> tuple[Tree, Ints]:
    nodes, starts = np.empty(8 * count, NODE), np.empty(count + 1, np.int64)
    starts[0] = 0
    for i in range(count):
        size = settle(nursery.shoot[: grow(True, nursery, random)], 1, nursery, random)
        nodes = _append(nodes, starts, i, nursery.shoot[:size])
    return nodes[: starts[count]], starts


@entry(TREE, INTS, INTS, INT, INTS, INTS, FLOAT, BOOL, FLOAT, _NURSERY, GENERATOR)
def _offspring(
    old_nodes: Tree,
    old_starts: Ints,
    parents: Ints,
    n_crossed: int,
    mutations: Ints,
    permutations: Ints,
    internal_share: float,
    by_subtree: bool,
    adjustment: float,
    nursery: Nursery,
    random: Generator,
) -> tuple[Tree, Ints]:
    nodes, starts = np.empty(2 * len(old_nodes), NODE), np.empty(len(parents) + 1, np.int64)
    starts[0] = site = mate_site = 0
    for i in range(len(parents)):
        tree = old_nodes[old_starts[parents[i]] : old_starts[parents[i] + 1]]
        size = put_nodes(nursery.child, 0, tree)
        if i < n_crossed:
            mate = old_nodes[old_starts[parents[i ^ 1]] : old_starts[parents[i ^ 1] + 1]]
            if i % 2:  # the pair's second child gets the fragment that the first gave up
                site, mate_site = mate_site, site
            else:
                site = choose_site(tree, internal_share, random)
                mate_site = choose_site(mate, internal_share, random)
            size = cross(size, site, mate, mate_site, nursery, random)
        for _ in range(mutations[i]):
            size = mutate_subtree(size, nursery, random) if by_subtree else mutate_node(size, nursery, random)
        if permutations[i]:
            size = permute(size, nursery, random)
        adjust_constants(nursery.child[:size], adjustment, random)
        nodes = _append(nodes, starts, i, nursery.child[:size])
    return nodes[: starts[len(parents)]], starts
