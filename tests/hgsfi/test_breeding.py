import math
from collections import Counter

import numpy as np
import pytest

from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.primitives import BY_NAME, Op, ops_named
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.tree import FIXED, MAX_NODES, Forest, depth, flatten, nest, with_free_constants
from hgsfi_dist.methods.hgsfi.breeding import Breeder, Changes
from hgsfi_dist.methods.hgsfi.settings import HgsfiSettings

NAMES = tuple("abcdefgh")


def breeder_of(n_inputs=1, **settings):
    return Breeder(HgsfiSettings(**settings), n_inputs, seed=1)


def children(breeder, formulas, count, crossed=False, mutations=0, permutations=0):
    """The formulas of `count` children of the given parents, taken in turn."""
    parents = Forest.of([with_free_constants(parse(formula, NAMES)) for formula in formulas])
    changes = Changes(count * crossed, np.full(count, mutations), np.full(count, permutations))
    forest = breeder.offspring(parents, np.arange(count) % len(formulas), changes)
    return [spell(tree, NAMES) for tree in forest.trees()]


def assert_valid(forest, max_depth):
    for tree in forest.trees():
        assert flatten(nest(tree)).tolist() == tree.tolist()
        assert depth(tree) <= max_depth
        assert len(tree) <= MAX_NODES


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"primitives": tuple(BY_NAME), "pi": True, "permutation_rate": 0.5, "crossover_sites": "uniform"},
        {"crossover_rate": 0, "mutation_rate": 0.5, "max_depth": 4},
        {"crossover_rate": 0, "mutation_rate": 1, "mutation_method": 1, "max_depth": 4},
        {"crossover_rate": 1, "initial_depth": 2, "max_depth": 2},
    ],
)
def test_operators_keep_trees_valid_and_within_depth(settings):
    breeder, limits = breeder_of(3, population=61, **settings), HgsfiSettings(**settings)
    forest = breeder.random_trees(61)
    assert_valid(forest, limits.initial_depth)
    for _ in range(25):
        pool = breeder.reproduce(1 / forest.sizes, 61)
        changes = breeder.draw_changes(forest.sizes[pool])
        forest = Forest.join([breeder.offspring(forest, pool, changes), forest.take(pool[~changes.changed])])
        assert forest.n_trees == 61
        assert_valid(forest, limits.max_depth)
        assert set(forest.nodes["op"]) <= {Op.CONSTANT, Op.VARIABLE, *ops_named(limits.primitives, protected=True)}


@pytest.mark.parametrize("method", [1, 2])
def test_no_tree_passes_the_node_limit(method):
    breeder = breeder_of(primitives=("+", "-", "*", "/"), initial_depth=60, max_depth=60, mutation_method=method)
    forest = breeder.random_trees(40)
    assert forest.sizes.max() > MAX_NODES - 3
    assert_valid(forest, 60)
    changes = Changes(40, np.full(40, 3), np.ones(40, int))
    assert_valid(breeder.offspring(forest, np.arange(40), changes), 60)


def test_random_trees_have_a_function_at_the_root_and_draw_on_every_terminal():
    forest = breeder_of(3, pi=True).random_trees(500)
    assert {depth(tree) for tree in forest.trees()} == {2, 3, 4}
    assert set(forest.nodes["slot"][forest.nodes["op"] == Op.VARIABLE]) == {0, 1, 2}
    constants = forest.nodes[forest.nodes["op"] == Op.CONSTANT]
    assert set(constants["value"][constants["slot"] == FIXED]) == {math.pi}
    assert -25 <= constants["value"].min() < -24
    assert 24 < constants["value"].max() <= 25


def test_crossover_exchanges_the_two_fragments():
    offspring = children(breeder_of(), ["a + b*c", "sin(d - e)"], 400, crossed=True)
    for first, second in zip(offspring[::2], offspring[1::2], strict=True):
        assert sorted((first + second).translate(str.maketrans("", "", "() "))) == sorted("a+b*csind-e")
    assert {"a + sin(d - e)", "sin(b*c)"} <= set(offspring)


@pytest.mark.parametrize(("sites", "share"), [("internal", 0.9), ("uniform", 1 / 3)])
def test_share_of_crossover_sites_at_function_nodes(sites, share):
    offspring = children(breeder_of(crossover_sites=sites), ["a + b", "c"], 4000, crossed=True)
    assert offspring[::2].count("c") / 2000 == pytest.approx(share, abs=0.04)


def test_pruning_puts_a_terminal_at_the_deepest_level():
    breeder = breeder_of(initial_depth=3, max_depth=3, random_constants=False)
    offspring = set(children(breeder, ["sin(sin(b))", "cos(cos(c))"], 600, crossed=True))
    assert {"sin(cos(a))", "sin(sin(a))"} <= offspring


def test_the_second_mutation_method_has_the_cases_of_figure_18():
    breeder = breeder_of(primitives=("*", "sin"), random_constants=False)
    assert set(children(breeder, ["b - c"], 500, mutations=1)) == {
        *("a", "sin(b)", "b*c"),
        *("a - c", "sin(a) - c", "a*a - c"),
        *("b - a", "b - sin(a)", "b - a*a"),
    }
    at_the_root = {child for child in children(breeder, ["exp(b)"], 500, mutations=1) if "exp" not in child}
    assert at_the_root == {"a", "sin(b)", "b*a"}


def test_the_first_mutation_method_grows_a_subtree_from_any_symbol():
    breeder = breeder_of(primitives=("sin",), random_constants=False, mutation_method=1, initial_depth=3)
    assert set(children(breeder, ["b"], 200, mutations=1)) == {"a", "sin(a)", "sin(sin(a))"}


def test_permutation_swaps_the_operands_of_one_function():
    offspring = children(breeder_of(), ["a/(b - sin(c))", "d"], 200, permutations=1)
    assert set(offspring) == {"(b - sin(c))/a", "a/(sin(c) - b)", "a/(b - sin(c))", "d"}


def test_each_constant_of_a_changed_tree_moves_by_a_tenth():
    assert set(children(breeder_of(), ["10 + 20"], 200, permutations=1)) == {
        f"{first} + {second}" for first in (18, 22) for second in (9, 11)
    }


def test_copies_are_in_proportion_to_fitness():
    errors = np.array([0, 1, 3, 3, np.inf])  # fitness 1/2, 1/4, 1/8, 1/8 and 0
    assert Counter(breeder_of().reproduce(errors, 80).tolist()) == {0: 40, 1: 20, 2: 10, 3: 10}
    assert Counter(breeder_of().reproduce(np.full(2, np.inf), 10).tolist()) == {0: 5, 1: 5}


def test_a_tournament_goes_to_the_least_error():
    pool = breeder_of(selection="tournament", tournament_size=2).reproduce(np.array([2.0, 1.0]), 4000)
    assert pool.mean() == pytest.approx(0.75, abs=0.03)


def test_the_rates_set_how_much_changes():
    sizes = np.full(499, 10)
    by_node = breeder_of(permutation_rate=0.2).draw_changes(sizes)
    assert by_node.n_crossed == 450
    assert by_node.mutations.sum() in (99, 100)
    assert by_node.permutations.sum() == pytest.approx(100, abs=30)
    by_individual = breeder_of(mutation_method=1, mutation_rate=0.5).draw_changes(sizes)
    assert by_individual.mutations.max() == 1
    assert by_individual.mutations.sum() == pytest.approx(250, abs=40)
