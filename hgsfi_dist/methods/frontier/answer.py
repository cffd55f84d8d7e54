"""The end of a search: the best formula at each size, and the one of least description length on all rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.tree import Tree, constant, flatten
from hgsfi_dist.fitting.description import Description
from hgsfi_dist.fitting.refitting import on_all_rows, refitted
from hgsfi_dist.methods.frontier.refinements import rounded
from hgsfi_dist.methods.frontier.review import Review
from hgsfi_dist.methods.frontier.shortlist import Shortlist
from hgsfi_dist.methods.fronts import best_at_each_size

_CONTENDERS = 3  # on a long table, so many are refitted on all rows


class Answer(NamedTuple):
    chosen: Description
    front: list[Tree]


def answer(review: Review, shortlists: Sequence[Shortlist]) -> Answer:
    """The search is over, so this work is not counted against its budget."""
    evidence = review.evidence
    review.add_plain_models()
    mean = refitted(evidence, flatten(constant(1.0)))
    ranking = review.ranking or [mean]
    ranking[:_CONTENDERS] = [on_all_rows(evidence, found) for found in ranking[:_CONTENDERS]]
    leader = min(ranking, key=lambda found: found.nats)
    # The answer fits at least as well as the user's own formulas.
    worst = min((found.scatter.nats for found in review.starts), default=np.inf)

    def misfit(tree: Tree) -> float:
        values = evidence.residuals(tree, evidence.sample).values
        return max(float(leader.weights / evidence.sample.precisions @ values**2), len(values) * leader.is_exact)

    unreviewed = [
        review.writing.tidy(found.lens.in_inputs(tree, found.lens.origins))
        for found in shortlists
        if found.lens.baseline is None
        and (found.lens.weights is None) == (not any(one.lens.kind.weighted for one in shortlists) or leader.is_exact)
        for tree in found.front()
    ]
    reviewed = {id(found.tree): found for found in (*ranking, mean)}
    trees = [*(found.tree for found in reviewed.values()), *unreviewed]
    candidates = best_at_each_size((len(tree), misfit(tree), tree) for tree in trees)
    offered = [*ranking[:_CONTENDERS], *review.starts]
    offered += [reviewed.get(id(tree)) or evidence.describe(tree) for tree in candidates]
    offered = [
        _finished(found, review) for found in offered if id(found.tree) in reviewed or review.vetting.allows(found)
    ]
    chosen = min(offered, key=lambda found: (found.scatter.nats > worst + 1e-6, found.nats))
    return Answer(chosen, best_at_each_size((len(found.tree), misfit(found.tree), found.tree) for found in offered))


def _finished(found: Description, review: Review) -> Description:
    """A fit may have changed signs, so it is written once more."""
    evidence, writing = review.evidence, review.writing
    if found.is_exact:
        shorter = evidence.describe(rounded(found, evidence))
        found = (
            shorter
            if shorter.is_exact
            and shorter.scatter.noise.sigma <= 1.5 * max(found.scatter.noise.sigma, found.residuals.floor)
            else found
        )
    tree = found.tree
    if found.block is not None or found.is_exact or _has_stray_sign(tree):
        tree = writing.tidy(tree, found.block is not None)
    written = evidence.describe(writing.with_widths(tree))
    return written if written is found or review.vetting.allows(written) else found


def _has_stray_sign(tree: Tree) -> bool:
    return bool(((tree["value"] < 0) & (tree["slot"] >= 0)).any())
