"""Takes drafts to the fitting kernel and back."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.expression.tree import NODE, Floats, Ints, Tree
from hgsfi_dist.kernels.compiled import FLOATS, INT, INTS, TREE, array_of, entry, kernel
from hgsfi_dist.kernels.workspace import WORKSPACES, Workspace
from hgsfi_dist.methods.frontier.genome.admission import Breach, breach_of
from hgsfi_dist.methods.frontier.genome.editing import MAX_GENES, copy
from hgsfi_dist.methods.frontier.genome.expansion import tie_copies
from hgsfi_dist.methods.frontier.genome.layout import SHIFT, new_layout
from hgsfi_dist.methods.frontier.genome.normal_form import fix_phases, fix_scales, normalise
from hgsfi_dist.methods.frontier.genome.probing import any_rescaled, measure_terms
from hgsfi_dist.methods.frontier.genome.space import SPACE, Space
from hgsfi_dist.methods.frontier.genome.translation import read_back, translate
from hgsfi_dist.structure.cost import structure_cost
from hgsfi_dist.structure.genes import (
    FITTED,
    GENE,
    GENOMES,
    HELD,
    RESCALED,
    SHAPE,
    STRUCTURE,
    TERM,
    Genome,
    Genomes,
    end_of,
    is_wave,
    set_keys,
)
from hgsfi_dist.structure.prior import FITTED_COST

TRAITS = np.dtype(
    [
        ("error", "f8"),
        ("cost", "f8"),  # with each fitted constant at FITTED_COST
        ("n_fitted", "i8"),
        ("structure", "i8"),
        ("shape", "i8"),
        ("visits", "i8"),  # drafts made from it
        ("polished", "?"),
        ("proposed", "?"),
    ],
    align=True,
)
Traits: TypeAlias = NDArray[Any]
SAME_ERROR = 1e-3  # errors within this share of each other are taken for the same model
_WRITABLE_INTS = array_of(INT, writable=True)


@entry(GENOMES, SPACE, array_of(np.dtype("u1"), writable=True), WORKSPACES, GENOMES)
def finish_drafts(drafts: Genomes, space: Space, tries: NDArray[np.uint8], work: Workspace, brood: Genomes) -> int:
    """Copy to `brood` the drafts that are worth a fit, in normal form. Returns how many.

    `tries` counts the drafts of each structure, by its hash. A structure gets ever rarer fresh starts, and
    only one if it is linear in its constants. With no counters, every valid draft passes.
    """
    layout, count = new_layout(), 0
    for k in range(len(drafts)):
        genes = drafts[k]
        normalise(genes)
        genes[0].column = min(genes[0].column, max(space.carried, 0))
        if not (1 < end_of(genes, 0) < MAX_GENES - 1 - space.carried):
            continue
        if len(tries):
            counter = set_keys(genes, STRUCTURE) >> 20 & len(tries) - 1
            tried = tries[counter]
            tries[counter] = tried + 1 if tried < 255 else 192
            if tried and ((space.carried < 0 and _is_linear(genes)) or (tried & tried - 1 and tried != 192)):
                continue
        if breach_of(genes, space, layout) != Breach.NONE:
            continue
        for i in range(1, end_of(genes, 0)):
            if genes[i].level == 1 and genes[i].state == RESCALED:
                genes[i].value, genes[i].state = 1.0, FITTED
        if any_rescaled(genes):
            measure_terms(genes, space, layout, work[0])
        fix_scales(genes)
        if _is_tame(genes):
            copy(brood[count], genes)
            count += 1
    return count


@kernel
def _is_tame(genes: Genome) -> bool:
    tame = True
    for i in range(1, end_of(genes, 0)):
        tame &= abs(genes[i].value) < (1e200 if genes[i].kind == TERM else 50)
    return tame


@kernel
def _is_linear(genes: Genome) -> bool:
    for i in range(end_of(genes, 0)):
        if genes[i].state != HELD and genes[i].level > 1:
            return False
    return True


@entry(GENOMES, SPACE, INT, array_of(NODE, writable=True), _WRITABLE_INTS, _WRITABLE_INTS)
def write_forest(brood: Genomes, space: Space, style: int, nodes: Tree, gene_at: Ints, starts: Ints) -> None:
    layout, starts[0] = new_layout(), 0
    for k in range(len(brood)):
        tree = layout.nodes[: translate(brood[k], space, layout, style)]
        for i in range(len(tree)):
            nodes[starts[k] + i], gene_at[starts[k] + i] = tree[i], layout.gene_at[i]
            if layout.gene_at[i] == SHIFT:  # held elsewhere, but here tied and fitted
                nodes[starts[k] + i].slot = 0
        starts[k + 1] = starts[k] + len(tree)
        if len(space.bodies) > 1:
            tie_copies(nodes[starts[k] : starts[k + 1]], gene_at[starts[k] : starts[k + 1]])


@entry(GENOMES, SPACE, TREE, INTS, INTS, FLOATS, WORKSPACES, array_of(TRAITS, writable=True))
def read_forest(
    brood: Genomes,
    space: Space,
    nodes: Tree,
    gene_at: Ints,
    starts: Ints,
    errors: Floats,
    work: Workspace,
    traits: Traits,
) -> None:
    """Take in the fitted constants and describe each genome. One whose error is infinite is left as it is."""
    layout = new_layout()
    for k in range(len(errors)):
        genes, found = brood[k], traits[k]
        found.error, found.cost, found.n_fitted, found.visits = errors[k], 0.0, 0, 0
        found.polished = found.proposed = False
        if not errors[k] < np.inf:
            continue
        read_back(genes, space, nodes[starts[k] : starts[k + 1]], gene_at[starts[k] : starts[k + 1]])
        fix_scales(genes)
        fix_phases(genes, space)
        waves = False
        for i in range(1, end_of(genes, 0)):
            found.n_fitted += genes[i].state != HELD
            waves |= is_wave(genes, i)
        if waves:  # their cost depends on how far they turn
            measure_terms(genes, space, layout, work[0])
        found.shape, found.structure = set_keys(genes, SHAPE), set_keys(genes, STRUCTURE)
        found.cost = structure_cost(genes, len(space.centres), space.prior) + FITTED_COST * found.n_fitted
        if not _is_tame(genes):
            found.error = np.inf


@entry(array_of(GENE, writable=True), SPACE)
def find_breach(genes: Genome, space: Space) -> Breach:
    return breach_of(genes, space, new_layout())


@entry(GENOMES, SPACE, WORKSPACES)
def note_magnitudes(genomes: Genomes, space: Space, work: Workspace) -> None:
    layout = new_layout()
    for k in range(len(genomes)):
        measure_terms(genomes[k], space, layout, work[0])


@entry(array_of(GENE, 2), array_of(GENE, 2), INTS, GENOMES)
def gather(members: Genomes, brood: Genomes, places: Ints, gathered: Genomes) -> None:
    """Places count through the members and on through the brood. Only the genes in use are copied."""
    for k in range(len(places)):
        copy(gathered[k], members[places[k]] if places[k] < len(members) else brood[places[k] - len(members)])


@entry(array_of(TRAITS), INTS, INT, _WRITABLE_INTS)
def rank_by_dominance(traits: Traits, cheapest_first: Ints, depth: int, ranks: Ints) -> None:
    """Count the members that cost no more and fit better, those of the same shape several times.

    A repeat of a cheaper member, by its structure or its error, gets a rank of `depth`, as does any lower rank.
    """
    leaders, count = np.empty(depth + 1, np.int64), 0  # the best so far, by error
    for k in range(len(cheapest_first)):
        i = cheapest_first[k]
        member, place, rank = traits[i], 0, 0
        while place < count and rank < depth and traits[leaders[place]].error <= member.error * (1 + SAME_ERROR):
            leader = traits[leaders[place]]
            repeats = leader.structure == member.structure or leader.error >= member.error * (1 - 2 * SAME_ERROR)
            rank += depth if repeats else 4 if leader.shape == member.shape else 1
            place += 1
        ranks[i] = min(rank, depth) if member.error < np.inf else depth
        if ranks[i] < depth:
            for j in range(count, place, -1):
                leaders[j] = leaders[j - 1]
            leaders[place], count = i, min(count + 1, depth)
