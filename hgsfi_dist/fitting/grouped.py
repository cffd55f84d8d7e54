"""A table with groups, as the judge of forms. To describe a form is to fit it, starting from its constants."""

import math
from contextlib import suppress

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import FIXED, Floats, Tree, constants_of, free_constants, nest, numbered, with_constants
from hgsfi_dist.fitting.descent import Form
from hgsfi_dist.fitting.description import Description, Evidence, key_of
from hgsfi_dist.fitting.group_constants import GroupConstants
from hgsfi_dist.fitting.group_fit import GroupedForm, Grouping, State
from hgsfi_dist.fitting.mixed import MOST_SPENT
from hgsfi_dist.fitting.noise import Loss
from hgsfi_dist.fitting.obeying import obeying
from hgsfi_dist.fitting.refitting import is_least_squares, working
from hgsfi_dist.kernels.predict import predict_forest
from hgsfi_dist.knowledge.knowledge import Knowledge
from hgsfi_dist.structure.prior import PRIOR, Prior

_PASSES = 3
_SPARE_ROWS = 3  # beyond the constants of all groups, before exactness means anything


def evidence_of(data: Dataset, loss: Loss, prior: Prior = PRIOR, knowledge: Knowledge | None = None) -> Evidence:
    return (Evidence if data.groups is None else GroupedEvidence)(data, loss, prior, knowledge)


class GroupedEvidence(Evidence):
    def __init__(self, data: Dataset, loss: Loss, prior: Prior, knowledge: Knowledge | None) -> None:
        super().__init__(data, loss, prior, knowledge)
        self.sample, self.grouping = data, Grouping(data)
        self._own_weights = data.counts * data.precisions
        self._kept: dict[bytes, State] = {}  # by the tree that a fit ended with

    def _describe(self, tree: Tree) -> Description:
        constants = constants_of(tree)
        if len(constants) and self.reading(tree) is not None:
            form = GroupedForm(tree, self.grouping)
            with suppress(np.linalg.LinAlgError):
                state = self._kept.get(key_of(tree)) or self._fitted(form, constants)
                if found := self._described_at(form, state):
                    return self._kept_to_constraints(form, state, found)
        found = super()._describe(tree)
        return found._replace(nats=math.inf) if len(constants) else found._replace(groups=self._none_differ())

    def _least_variance(self, weights: Floats) -> float:
        return float(self.rounding**2 * (weights @ self.data.target**2) / self.data.counts.sum()) or 1e-300

    def _fitted(self, form: GroupedForm, constants: Floats) -> State:
        target, weights, least = self.data.target, self._own_weights, self._least_variance(self._own_weights)
        values = np.tile(constants, (len(self.grouping.present), 1))
        state = form.descended(State(values, constants), target, weights, least)
        # The starting constants may suit one group well, and the joint fit may have left them.
        for tried in state.values, values:
            if (mended := form.rescued(tried, weights, self.precision**2 / self.rounding**2 * least)) is not None:
                other = form.descended(State(mended, np.median(mended, axis=0)), target, weights, least)
                state = min(state, other, key=lambda one: getattr(self._described_at(form, one), "nats", math.inf))
                break
        for passes in range(1, _PASSES):
            at = self.around(form.predicted(state.values), self.data)
            if state.spreads is None or is_least_squares(scatter := self.scatter(at)):
                break
            target, weights = working(scatter, at, self.data, 0.3**passes)
            # Other weights may show differences that were shared away.
            state = form.descended(state._replace(spreads=None), target, weights, self._least_variance(weights))
        return state

    def _described_at(self, form: GroupedForm, state: State) -> Description | None:
        rows, tree = self.data, with_constants(form.tree, state.typical)
        at = self.around(form.predicted(state.values), rows)
        scatter = self.scatter(at)
        weights = self.weights(scatter, at, rows)
        here = form.linearised(state, rows.target, weights, 1.0)
        if here is None or state.spreads is None or not math.isfinite(scatter.nats):
            return None
        # The noise was estimated from residuals that the fit has shrunk.
        spreads, is_given = state.spreads._replace(variance=1.0), rows.known_errors and scatter.noise.sets_scale
        for _ in range(0 if is_given else 2):
            spreads = spreads._replace(
                variance=here.observations / max(here.observations - here.solved(spreads).spent, 0.5)
            )
        solution, variance = here.solved(spreads), spreads.variance
        if not solution.spent <= max(MOST_SPENT * here.observations, len(state.typical) + 0.5):
            return None
        is_exact = self._is_exact(at) and here.observations - solution.spent >= _SPARE_ROWS
        if (structure := self._structure_of(tree, is_exact)) is None:
            return None
        prices = self._prices(state.typical, here.grams.sum(axis=0), weights).sum() + len(state.typical) / 2
        widening = (here.observations * math.log(variance) - here.squared * (1 - 1 / variance)) / 2
        nats = (
            structure + prices + solution.differences_nats + scatter.nats + widening + self._for_offset(nest(tree), at)
        )
        unseen = solution.centre_covariance + np.diag(spreads.among_groups**2)
        groups = self._constants(
            np.vstack([state.values, state.typical]),
            np.vstack([solution.covariances, unseen[None]]),
            spreads.among_groups,
        )
        slopes = form.slopes(state.values) * np.sqrt(weights)[:, None]
        self._kept[key_of(tree)] = state
        found = Description(tree, nats, scatter, at, weights, slopes, solution.centre_covariance, None, is_exact)
        return found._replace(groups=groups, spent=solution.spent)

    def _constants(self, values: Floats, covariances: Floats, spreads: Floats) -> GroupConstants:
        heading = self.data.heading
        labels = tuple(heading.group_labels[at] if heading.group_labels else str(at) for at in self.grouping.present)
        return GroupConstants(heading.group or "group", labels, values, covariances, spreads)

    def _none_differ(self) -> GroupConstants:
        count = len(self.grouping.present) + 1
        return self._constants(np.empty((count, 0)), np.empty((count, 0, 0)), np.empty(0))

    def _kept_to_constraints(self, form: GroupedForm, state: State, found: Description) -> Description:
        """The shared constants move for the typical formula, and then each group's own move for that group."""
        if not (self.knowledge and (points := self.knowledge.checkpoints)) or self._obeys(found):
            return found
        assert state.spreads is not None
        own, rows = state.spreads.among_groups > 0, self.data
        levelled = rows.target - found.residuals.predicted + self.residuals(found.tree, rows).predicted
        typical = constants_of(obeying(found.tree, rows.inputs, levelled, found.weights, points))
        values, one_form = np.where(own, state.values, typical), Form(found.tree)
        distances = points.distances(predict_forest(one_form.forest(values), points.points))
        for group in np.flatnonzero((distances > 0) & own.any()).tolist():
            tree, mine = one_form.at(values[group]), self.grouping.rows[group]
            tree["slot"][free_constants(tree) & ~np.isin(tree["slot"], np.flatnonzero(own))] = FIXED
            moved = obeying(numbered(tree), rows.inputs[mine], rows.target[mine], found.weights[mine], points)
            values[group, own] = constants_of(moved)
        moved_found = self._described_at(form, State(values, typical, state.spreads))
        return moved_found._replace(unbound=found) if moved_found else found
