"""What each move, and growth, does to a formula."""

from collections import Counter

import numpy as np
import pytest

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import free_constants
from hgsfi_dist.fitting.refitting import THOROUGH
from hgsfi_dist.kernels.workspace import workspace
from hgsfi_dist.methods.frontier.genome import growth
from hgsfi_dist.methods.frontier.genome.editing import DRAFT_GENES
from hgsfi_dist.methods.frontier.genome.mutation import mutate
from hgsfi_dist.methods.frontier.odds import MoveWeights, Odds
from hgsfi_dist.methods.frontier.stock import Stockroom
from hgsfi_dist.structure.genes import GENE, TERM
from tests.frontier.genomes import arena_for, formulas_of, genomes_of, trees_of

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def drafts_by(move, *parents, target="x", count=200):
    """Of the first parent, each by that one move."""
    weights = MoveWeights._make(float(name == move) for name in MoveWeights._fields)
    arena = arena_for(target, weights=weights, odds=Odds(another_move=0))
    members, drafts = genomes_of(arena, *parents), np.empty((count, DRAFT_GENES), GENE)
    chosen = np.arange(count) % len(parents)
    mutate(np.random.default_rng(0), members, chosen, arena.space, drafts, drafts[:1].copy())
    return arena, drafts[chosen == 0]


def children(move, *parents):
    arena, drafts = drafts_by(move, *parents)
    return arena, arena.finished(drafts)


def used(genome):
    return genome[1 : genome["level"].tolist().index(0, 1)]


def outline(genome):
    """The number of its outer terms, and of their factors."""
    levels = Counter(used(genome)["level"].tolist())
    return levels[1], levels[2]


# A parent, and a law that the move alone reaches from it once the constants are fitted.
REACHES = {
    "multiply": ("2*x", "3*x*exp(-0.7*y)"),
    "add_term": ("2*x", "2*x + 0.4/y"),
    "delete": ("2*x*sin(y) + 3", "2*x + 3"),
    "replace_factor": ("2*x*sin(y)", "2*x/y"),
    "change_exponent": ("2*x*y", "2*x*y**2"),
    "swap": ("2*exp(0.3*x)", "2*sin(0.3*x)"),
    "relax": ("2*x", "2*x**1.37/y**0.61"),
    "shake": ("sin(1.1*x)", "sin(5.2*x)"),
    "wrap_factors": ("2*x*y", "2*x/(1 + 0.8*y)"),
    "wrap_terms": ("2*x + 3*y", "(2*x + 3*y)**1.7"),
    "reshape": ("2*tanh(0.4*x*y)", "3*log(1 + 0.5*x*y)"),
    "vary_exponent": ("2*x**1.3", "2*x**(0.8*y)"),
    "mirror": ("2*x*exp(y)", "2*x*exp(y) - 2*y*exp(x)"),
    "by_ratio": ("2*x + 3*y", "2*x/(1 - exp(-0.6*x/y))"),
}


def test_every_move_has_a_test():
    assert {*REACHES, "borrow", "factor_out", "multiply_out"} == set(MoveWeights._fields)


@pytest.mark.parametrize("move", REACHES)
def test_a_move_reaches_the_law_that_it_is_for(move):
    parent, law = REACHES[move]
    arena, drafts = drafts_by(move, parent, target=law, count=1500)
    assert arena.fit(genomes_of(arena, parent), THOROUGH).traits["error"][0] > 1e-4
    assert arena.fit(arena.finished(drafts), THOROUGH).traits["error"].min() < 1e-18


def test_multiply_adds_a_factor_and_no_term():
    _, drafts = drafts_by("multiply", "2*x + 3*y")
    assert all(terms == 2 and factors > 2 for terms, factors in map(outline, drafts))


def test_add_term_leaves_the_other_terms_as_they_are():
    arena, drafts = drafts_by("add_term", "2*x + 3*y")
    parent = used(genomes_of(arena, "2*x + 3*y")[0])
    assert all(outline(draft)[0] == 3 and (used(draft)["value"][:4] == parent["value"]).all() for draft in drafts)


def test_delete_removes_each_part_sooner_or_later():
    _, drafts = drafts_by("delete", "2*x*y + 3")
    assert set(map(outline, drafts)) == {(1, 0), (1, 2), (2, 1)}


def test_shake_changes_fitted_constants_and_nothing_else():
    arena, genomes = children("shake", "2*x**2*exp(0.3*y)")
    trees = trees_of(arena, genomes)
    assert len({tree["op"].tobytes() for tree in trees}) == 1 and all(Op.SQUARE in tree["op"] for tree in trees)
    assert len({tuple(tree["value"][free_constants(tree)]) for tree in trees}) > len(trees) / 2


def test_borrow_takes_terms_and_factors_from_the_mate():
    arena, genomes = children("borrow", "2*x", "3*tanh(y)")
    with_tanh = [genome for genome in genomes if Op.TANH in used(genome)["kind"]]
    assert {(1, 2), (2, 2)} <= set(map(outline, with_tanh))
    assert all(used(genome)["kind"][0] == TERM for genome in genomes) and "sin" not in "".join(
        formulas_of(arena, genomes)
    )


@pytest.mark.parametrize(
    ("move", "parent", "terms"), [("factor_out", "2*x*y + 3*x*exp(y)", 1), ("multiply_out", "x*(2*y + 3*sin(y))", 2)]
)
def test_regrouping_keeps_the_formula(move, parent, terms):
    arena, drafts = drafts_by(move, parent, target=parent)
    genomes, traits = arena.fit(arena.finished(drafts), THOROUGH)
    assert traits["error"].max() < 1e-18
    assert terms in {outline(genome)[0] for genome in genomes}


@pytest.mark.parametrize(
    ("parent", "law"), [("2*x", "2*x + 0.7*sin(x)/y"), ("2*exp(0.5*x)", "2*exp(0.5*x - 0.1*log(y)/x)")]
)
def test_growth_builds_the_missing_product_in_any_sum(parent, law):
    arena = arena_for(law)
    members = arena.fit(genomes_of(arena, parent), THOROUGH).genomes
    drafts = np.empty((8 * growth.DRAFTS_PER_PARENT, DRAFT_GENES), GENE)
    parents, stock = np.zeros(8, np.int64), Stockroom(arena).stock
    count = growth.grow(np.random.default_rng(0), members, parents, arena.space, stock, workspace(), drafts)
    errors = arena.fit(arena.finished(drafts[:count]), THOROUGH).traits["error"]
    before = arena.fit(members, THOROUGH).traits["error"][0]
    assert np.median(errors) < before / 5 and errors.min() < before / 100
