"""The review: each promising formula is fitted with its own noise model, vetted, and given its description length."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Floats, Ints, Tree, constant, flatten, nest, summands
from hgsfi_dist.fitting.description import Description, Evidence
from hgsfi_dist.fitting.refitting import is_least_squares, refitted, working
from hgsfi_dist.fitting.shrinkage import block_in
from hgsfi_dist.methods.frontier import refinements
from hgsfi_dist.methods.frontier.language import Language
from hgsfi_dist.methods.frontier.plain import plain_models
from hgsfi_dist.methods.frontier.shortlist import Proposal, Shortlist
from hgsfi_dist.methods.frontier.stage import Stage
from hgsfi_dist.methods.frontier.vetting import Vetting
from hgsfi_dist.methods.frontier.writing import Writing

_MOST_AT_ONCE = 6
_WITHIN_REACH = 12.0  # nats behind the leader that a refinement may make up, or more for each constant of an exact fit
_SURELY_PLAINEST = 10  # nodes
_MOST_RIVALS, _ROWS_FOR_RIVALS = 16, 2000  # and fewer on a long table, which leaves less doubt
_MOST_KEPT = 48
_LITTLE_LEFT = 1e-3  # a formula that leaves this share of the variance has no room for many small effects


class Review:
    def __init__(self, evidence: Evidence, language: Language, by_hole: Sequence[Language]) -> None:
        self.evidence, self.language = evidence, language
        self.writing, self.vetting = Writing(evidence, language), Vetting(evidence, language, by_hole)
        knowledge = evidence.knowledge
        self._has_template = bool(knowledge and knowledge.has_template)
        self._takes_blocks = evidence.data.groups is None and not self._has_template
        self._pool: dict[bytes, Description] = {}  # by form
        self._has_plain_models = False
        self.plain_models: list[Description] = []
        self.leader: Description | None = None
        self.with_block: Description | None = None  # the best that has one
        self.unbound: list[Description] = []  # formulas that break the constraints, each better than those before
        self.starts: list[Description] = []

    def begin(self, starts: Sequence[Tree], earlier: Sequence[Tree]) -> None:
        self.starts = [found for tree in starts if (found := self.consider(tree, None))]
        for tree in earlier:
            self.consider(tree, None, self._takes_blocks and block_in(nest(tree), self.evidence.origins) is not None)

    @property
    def ranking(self) -> list[Description]:
        return sorted(self._pool.values(), key=lambda found: found.nats)

    def look_through(self, shortlist: Shortlist) -> None:
        best = None
        for _ in range(_MOST_AT_ONCE):
            if (waiting := shortlist.next_for_review()) is None:
                break
            proposal, structure, promise = waiting
            found = self._consider_as_seen(proposal, shortlist)
            shortlist.note_review(structure, promise, found and found.nats)
            if found and (best is None or found.nats < best.nats):
                best = found
            if found and self._may_lead(found):
                self._refine(found)
        if best and best.block is None and best.nats < self._least + 4 * _WITHIN_REACH:
            self._add_block(best)
        self.add_plain_models(shortlist.stage)

    def look_for_rivals(self, shortlist: Shortlist) -> None:
        """Formulas that cannot lead may still be alternatives."""
        for _ in range(min(_MOST_RIVALS, _ROWS_FOR_RIVALS // len(self.evidence.sample))):
            if (waiting := shortlist.next_for_review(_WITHIN_REACH)) is not None:
                self._consider_as_seen(waiting[0], shortlist)

    def add_plain_models(self, stage: Stage) -> None:
        """Once. A search can miss them among the many formulas that fit a little better."""
        is_exact = self.leader is not None and self.leader.is_exact
        if self._has_plain_models or (self.leader and is_exact and not _may_be_plain(self.leader.tree)):
            return
        self._has_plain_models, leading = True, self.leader and self._weights_of(self.leader)
        for weights in [None] if leading is None else [None, leading]:
            trees = plain_models(stage, weights, is_exact)
            self.plain_models += filter(None, [self.consider(tree, weights) for tree in trees])
            if not is_exact and (mean := self.consider(stage.tree_of(flatten(constant(1.0))), weights)):
                self._add_block_to(mean.tree, weights)

    @property
    def _least(self) -> float:
        return self.leader.nats if self.leader else math.inf

    def _may_lead(self, found: Description) -> bool:
        return found.nats < self._least + _WITHIN_REACH * (1 + 3 * found.is_exact * len(found.covariance))

    def _weights_of(self, found: Description) -> Floats | None:
        if is_least_squares(found.scatter):
            return None
        return working(found.scatter, found.residuals, self.evidence.sample, 1.0)[1]

    def _consider_as_seen(self, proposal: Proposal, shortlist: Shortlist) -> Description | None:
        """A centred input is tried from its round origin, and from a fitted one."""
        lens, stage, tree = shortlist.lens, shortlist.stage, proposal.tree
        trees = [stage.tree_of(lens.from_round_origins(tree, stage.origins), proposal.carried)]
        weights = lens.weights if stage.sample.groups is None else None
        if lens.baseline is not None:
            return self._add_block_to(trees[0], weights)
        if set(lens.kind.centred) & set(tree["slot"][tree["op"] == Op.VARIABLE].tolist()):
            trees.append(shortlist.whole(proposal, fitted=True))
        return _best([self.consider(tree, weights) for tree in trees])

    def consider(self, tree: Tree, weights: Floats | None, as_block: bool = False) -> Description | None:
        """The formula once it is tidied and fitted, if it may be offered."""
        tree, knowledge = tree if as_block else self.writing.tidy(tree), self.evidence.knowledge
        if knowledge and knowledge.reading(tree) is None:
            return None
        if knowledge and knowledge.constraints and not as_block:  # k/x + 1 would be undefined at 0
            tree = self.writing.with_widths(tree)
        found = refitted(self.evidence, tree, weights, as_block, self._least + 4 * _WITHIN_REACH)
        if (
            found.nats < math.inf
            and not found.groups
            and (moved := refinements.with_steps_moved(found, self.evidence)) is not None
        ):
            found = refitted(self.evidence, moved, weights, as_block)
        return self.admit(found)

    def admit(self, found: Description) -> Description | None:
        unbound = found.unbound
        if unbound and unbound.nats < min(one.nats for one in [*self.unbound, found]) and self.vetting.allows(unbound):
            self.unbound.append(unbound)
        if not self.vetting.allows(found):
            return None
        held = np.where(found.tree["slot"] < 0, found.tree["value"], 0.0)
        form = found.tree["op"].tobytes() + found.tree["slot"].tobytes() + held.tobytes()
        self._pool[form] = _best([found, self._pool.get(form)]) or found
        if len(self._pool) > _MOST_KEPT:
            del self._pool[max(self._pool, key=lambda key: self._pool[key].nats)]
        self.leader = _best([self.leader, found])
        if found.block is not None:
            self.with_block = _best([self.with_block, found])
        return found

    def _refine(self, found: Description) -> None:
        found = self.without_redundancy(found)
        plain = refinements.without_idle_sizes(found.tree, self.evidence.sample.inputs)
        if not np.array_equal(plain["op"], found.tree["op"]):
            found = _best([self.consider(plain, self._weights_of(found)), found]) or found
        for tree in map(self.writing.tidy, refinements.with_other_kinks(found.tree)):
            if len(tree) < len(found.tree):
                self.consider(tree, self._weights_of(found))
        others = [self.consider(tree, self._weights_of(found)) for tree in refinements.with_logarithms(found.tree)]
        for other in filter(None, [found, *others]):
            self._snap(other)

    def without_redundancy(self, found: Description) -> Description:
        """Its named constants would be undetermined, so the redundant form goes even if it is a little shorter."""
        knowledge = self.evidence.knowledge
        while knowledge and self._has_template:
            trees = refinements.without_redundancy(
                found, knowledge.named_slots(found.tree), self.evidence.sample.inputs
            )
            better = _best([self.consider(tree, self._weights_of(found)) for tree in trees])
            if (
                better is None
                or better.nats > found.nats + _WITHIN_REACH
                or len(better.covariance) >= len(found.covariance)
            ):
                break
            self._pool = {form: other for form, other in self._pool.items() if other is not found}
            self.leader, found = self.ranking[0], better
        return found

    def _snap(self, found: Description) -> None:
        """Ties and holds its constants one at a time, while that shortens it."""
        while self.language.settings.snapping and found.block is None:
            trees = [refinements.tied(found, self.evidence), *refinements.held(found, self.evidence)]
            tried = (self.consider(tree, self._weights_of(found)) for tree in trees if tree is not None)
            better = next((other for other in tried if other and other.nats < found.nats), None)
            if better is None or len(better.covariance) >= len(found.covariance):
                return
            found = better

    @cached_property
    def _effect_columns(self) -> Ints:
        return refinements.effect_columns(self.evidence)

    def _add_block(self, found: Description) -> None:
        rows = self.evidence.sample
        left = np.var(rows.target - found.residuals.predicted) / (np.var(rows.target) or 1.0)
        is_linear = all(term.op == Op.CONSTANT for _, term in summands(nest(found.tree)))
        if left > _LITTLE_LEFT and not is_linear:
            self._add_block_to(found.tree, self._weights_of(found))

    def _add_block_to(self, tree: Tree, weights: Floats | None) -> Description | None:
        """With all inputs, and then with only those that tell. Beside a curve, they must tell more."""
        columns, tried = self._effect_columns, []
        for least in 1.0, 2.0, 3.0, math.inf:
            if (
                not (self.language.adds and self._takes_blocks)
                or (whole := refinements.with_block(tree, columns, self.evidence)) is None
            ):
                break
            found = refitted(self.evidence, whole, weights, shrunk=True)
            tried.append(self.admit(found))
            if found.block is None:
                break
            bars = [bar for bar in (1.0, 2.0, 3.0)[: 2 + found.block.is_beside_a_curve] if bar >= least]
            fewer = (refinements.telling_columns(found, bar) for bar in bars)
            columns = next((kept for kept in fewer if len(kept) < len(columns)), columns[:0])
            weights = self._weights_of(found)
        return _best(tried)


def _may_be_plain(tree: Tree) -> bool:
    """Whether an exact formula could be a plain model in disguise."""
    return len(set(tree["slot"][tree["op"] == Op.VARIABLE].tolist())) == 1 and len(tree) > _SURELY_PLAINEST


def _best(found: Sequence[Description | None]) -> Description | None:
    return min(filter(None, found), key=lambda one: one.nats, default=None)
