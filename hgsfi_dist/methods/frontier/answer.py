"""The end of a search: the formula of least description length on all rows, its rivals, and the best at each size."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Tree, constant, flatten
from hgsfi_dist.fitting.description import Description, Evidence
from hgsfi_dist.fitting.refitting import on_all_rows, refitted
from hgsfi_dist.methods.frontier.refinements import rounded
from hgsfi_dist.methods.frontier.review import Review
from hgsfi_dist.methods.frontier.rivals import rivals_of
from hgsfi_dist.methods.frontier.shortlist import Shortlist
from hgsfi_dist.methods.fronts import best_at_each_size

_CONTENDERS = 3  # on a long table, so many are refitted on all rows
_MOST_TIDIED = 12
_NONE_OBEYS = (
    "no formula was found that is finite on every row and keeps to the template, the units and the constraints; "
    "check them, or search for longer"
)


class Answer(NamedTuple):
    chosen: Description
    front: list[Tree]
    alternatives: list[Tree]


def answer(review: Review, shortlists: Sequence[Shortlist], whole: Evidence) -> Answer:
    """The search is over, so this work is not counted against its budget. The review may have seen fewer rows."""
    evidence = review.evidence
    for shortlist in shortlists[:1]:
        review.add_plain_models(shortlist.stage)
    for shortlist in shortlists:
        if review.leader and not review.leader.is_exact and shortlist.lens.baseline is None:
            review.look_for_rivals(shortlist)
    for found in review.ranking[:_MOST_TIDIED]:
        review.without_redundancy(found)
    ranking = review.ranking or [refitted(evidence, flatten(constant(1.0)))]
    if not ranking[0].nats < np.inf and evidence.knowledge:
        raise InputError(_NONE_OBEYS)
    contenders = [found for found in ranking[:_CONTENDERS] if found is ranking[0] or not ranking[0].is_exact]
    contenders = [_finished(_on_all_rows(evidence, found), review) for found in (*contenders, *review.starts)]
    front = list(_front(contenders[0], ranking, review, shortlists))
    # The answer fits at least as well as the user's own formulas.
    worst = min((found.scatter.nats for found in review.starts), default=np.inf) + 1e-6
    chosen = min([*contenders, *front], key=lambda found: (found.scatter.nats > worst, found.nats))
    plain = list(map(review.without_redundancy, review.plain_models))
    rivals = [_finished(found, review).tree for found in rivals_of(chosen, [*ranking, *front], plain)]
    sized = best_at_each_size(_entry(found.tree, chosen, review) for found in (chosen, *front))
    if whole is evidence:
        return Answer(chosen, sized, rivals)
    return _on_whole(whole, [*contenders, *front], Answer(chosen, sized, rivals), worst)


def _on_all_rows(evidence: Evidence, found: Description) -> Description:
    """As it was, if no refit can be shown to obey the constraints."""
    refit = on_all_rows(evidence, found)
    return refit if refit.nats < np.inf else found


def _on_whole(whole: Evidence, others: Sequence[Description], found: Answer, worst: float) -> Answer:
    """More rows can pay for a longer formula, or fall where one is undefined."""
    chosen = found.chosen
    trees = [other.tree for other in (chosen, *others) if other.scatter.nats <= max(worst, chosen.scatter.nats)]
    best = min(
        map(whole.describe, [*trees, flatten(constant(chosen.residuals.predicted.mean()))]), key=lambda one: one.nats
    )
    best = best if best.is_exact else _on_all_rows(whole, best)
    front, rivals = (
        [there.tree for there in map(whole.describe, offered) if there.nats < np.inf]
        for offered in (found.front, found.alternatives)
    )
    return Answer(best, front, [tree for tree in rivals if tree["op"].tobytes() != best.tree["op"].tobytes()])


def _entry(tree: Tree, leader: Description, review: Review) -> tuple[int, float, Tree]:
    """Its size and its error: the squared one on the rows that the leader keeps, unless the user chose another."""
    evidence = review.evidence
    at = evidence.describe(tree).residuals if leader.groups else evidence.residuals(tree, evidence.sample)
    at = leader.scatter.kept(at)
    if evidence.loss.name not in ("auto", "squared"):
        return len(tree), evidence.scatter(at).nats, tree
    return len(tree), max(float(at.counts @ at.values**2), at.counts.sum() * leader.is_exact * at.floor**2), tree


def _front(
    leader: Description, ranking: Sequence[Description], review: Review, shortlists: Sequence[Shortlist]
) -> Iterator[Description]:
    """The shortlists add sizes that never had a chance to lead, and so were not reviewed."""
    reviewed = {id(found.tree): found for found in ranking}
    trees = [found.tree for found in ranking]
    for listed in shortlists:
        if listed.lens.baseline is None and leader.groups is None:  # with groups, each would need a slow fit
            trees += listed.front()
    for tree in best_at_each_size(_entry(tree, leader, review) for tree in trees):
        if id(tree) in reviewed:
            yield leader if tree is ranking[0].tree else _finished(reviewed[id(tree)], review)
        elif not (leader.is_exact and len(tree) >= len(leader.tree)):
            found = review.evidence.describe(review.writing.with_widths(review.writing.tidy(tree)))
            if review.vetting.allows(found):
                yield found


def _finished(found: Description, review: Review) -> Description:
    """With short constants if it is exact, and written once more if its fit has changed a sign."""
    evidence, writing = review.evidence, review.writing
    if found.is_exact and len(found.covariance) and found.groups is None:
        shorter = evidence.describe(rounded(found, evidence))
        before, after = (np.sqrt(np.mean(one.residuals.values**2)) for one in (found, shorter))
        found = shorter if shorter.is_exact and after <= 1.5 * max(before, found.residuals.floor) else found
    tree = found.tree
    is_odd = (tree["op"] == Op.CONSTANT) & (tree["slot"] >= 0) & ((tree["value"] < 0) | (tree["value"] == 1))
    if found.block is not None or is_odd.any():
        tree = writing.tidy(tree, found.block is not None)
    written = evidence.describe(writing.with_widths(writing.cleared(tree) if found.is_exact else tree))
    return written if written is found or review.vetting.allows(written) else found
