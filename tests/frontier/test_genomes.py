"""The compiled edits, against the plain trees that genomes stand for."""

import numpy as np
import pytest
from hypothesis import assume, given

from hgsfi_dist.expression.primitives import ops_named
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.simplify import simplify
from hgsfi_dist.fitting.refitting import THOROUGH
from hgsfi_dist.kernels.predict import predict, predict_forest
from hgsfi_dist.kernels.workspace import workspace
from hgsfi_dist.methods.frontier.arena import as_drafts
from hgsfi_dist.methods.frontier.genome import snapping
from hgsfi_dist.methods.frontier.genome.broods import note_magnitudes
from hgsfi_dist.methods.frontier.genome.editing import DRAFT_GENES
from hgsfi_dist.methods.frontier.genome.mutation import mutate
from hgsfi_dist.structure.genes import GENE, TERM
from hgsfi_dist.structure.reading import genes_of
from tests.frontier.genomes import INPUTS, arena_for, genomes_of, trees_of
from tests.random_trees import NAMES, seeded, trees


@seeded
@given(trees(ops_named(["+", "-", "*", "/", "**", "neg", "sq", "sin", "exp", "min", "max", "abs"]), max_leaves=4))
def test_a_tree_keeps_its_values_as_a_genome(tree):
    with np.errstate(all="ignore"):
        drafts, expected = as_drafts([genes_of(tree)]), predict(tree, INPUTS)
    assume(len(drafts) and np.abs(expected).max() < 1e4)
    found = predict(trees_of(arena_for("x"), drafts)[0], INPUTS)
    defined = np.isfinite(found)  # u**v becomes exp(v*log(u)), and (u*v)**p becomes u**p * v**p
    np.testing.assert_allclose(found[defined], expected[defined], rtol=1e-7, atol=1e-7)


@np.errstate(all="ignore")
def test_generations_of_mutants_stay_well_formed_and_translate_faithfully():
    arena, rng = arena_for("x*y"), np.random.default_rng(0)
    members, agreed = genomes_of(arena, "2*x**1.3*y", "x/(1 + y)", "exp(-x)*sin(2*y) + 3"), []
    for _ in range(12):
        note_magnitudes(members, arena.space, workspace())
        drafts = np.empty((300, DRAFT_GENES), GENE)
        mutate(rng, members, rng.integers(len(members), size=300), arena.space, drafts, drafts[:1].copy())
        members = arena.finished(drafts)
        fitted = predict_forest(arena.written(members)[0], arena.features)
        for genome, plain, values in zip(members, trees_of(arena, members), fitted, strict=True):
            genes = genome[1 : genome["level"].tolist().index(0, 1)]
            assert ((genes["kind"] == TERM) == (genes["level"] % 2 == 1)).all()
            assert np.diff(genes["level"], prepend=0).max() == 1
            if np.abs(values).max() < 1e3 and np.abs(genes["value"]).max() < 1e3:
                agreed.append(np.median(np.abs(predict(plain, INPUTS) - values)) < 1e-7)
    # A few, such as the sine of a huge power, turn a difference in the last bit into any other.
    assert len(agreed) > 1000 and np.mean(agreed) > 0.995


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2*x*y*x", "3*y*x**2"),
        ("2*x/(3 + 4*y)", "5*x/(7*y + 2)"),
        ("2*exp(3*x)*exp(4*y + 1)", "2*exp(3*y + 2*x)"),
        ("2*(3*x + 4*y) + 5*x", "2*y + 3*x"),
    ],
)
def test_equal_structures_have_one_normal_form(first, second):
    arena = arena_for("x + y")
    traits = arena.fit(genomes_of(arena, first, second), THOROUGH._replace(max_iterations=0)).traits
    assert traits["structure"][0] == traits["structure"][1]


def test_snapping_drops_idle_terms_and_rounds_exponents():
    arena = arena_for("3*x**2/y")
    loose = arena.fit(genomes_of(arena, "2*x**1.7*y**-0.8 + 0.3*sin(x) + 0.1"), THOROUGH._replace(absolute_gain=1e-20))
    drafts = np.empty((snapping.DRAFTS_PER_PARENT, DRAFT_GENES), GENE)
    count = snapping.snap(loose.genomes, np.array([0]), arena.space, 1e-12, workspace(), drafts)
    assert spell(simplify(trees_of(arena, arena.finished(drafts[:count]))[-1]), NAMES) == "3*x**2/y"
