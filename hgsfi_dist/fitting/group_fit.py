"""Fits one form to all groups, and decides which of its constants differ among them."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Floats, Ints, Tree, constants_of
from hgsfi_dist.fitting.descent import Form
from hgsfi_dist.fitting.group_constants import fed
from hgsfi_dist.fitting.mixed import Linearised, Spreads
from hgsfi_dist.fitting.placing import Placer
from hgsfi_dist.fitting.problem import rows_by_group
from hgsfi_dist.fitting.refitting import THOROUGH, unit_weights
from hgsfi_dist.kernels.predict import jacobian, predict
from hgsfi_dist.kernels.rows import Rows

_MOST_STEPS, _SETTLED = 30, 0.02  # nats
_POOR, _FUTILE_TRIES, _LENDERS = 6.0, 2, 6


class State(NamedTuple):
    values: Floats  # groups by slots
    typical: Floats
    spreads: Spreads | None = None  # None until they are estimated


class Grouping:
    """The rows of a table by group. Groups without rows are left out, and the others numbered anew."""

    def __init__(self, data: Dataset) -> None:
        assert data.groups is not None
        self.data, (self.present, self.numbers) = data, np.unique(data.groups, return_inverse=True)
        self.sizes = np.bincount(self.numbers)

    @cached_property
    def rows(self) -> list[Ints]:
        return rows_by_group(self.numbers, len(self.present))

    @cached_property
    def _order(self) -> Ints:
        return np.concatenate(self.rows)

    def sums(self, by_row: Floats) -> Floats:
        """The last axis goes from rows to groups."""
        return np.add.reduceat(by_row[..., self._order], np.cumsum(self.sizes) - self.sizes, axis=-1)

    def normal_equations(self, slopes: Floats, residuals: Floats) -> tuple[Floats, Floats]:
        """From weighted derivatives, by rows and slots, and weighted residuals."""
        columns = slopes.T
        grams = np.stack([self.sums(column * columns) for column in columns]).transpose(2, 0, 1)
        return grams, self.sums(columns * residuals).T


class GroupedForm:
    def __init__(self, tree: Tree, grouping: Grouping) -> None:
        self.tree, self.grouping = tree, grouping
        every, width = np.arange(len(constants_of(tree))), len(grouping.data.names)
        self._fed, self._fed_for_slopes = (fed(tree, every, width, slopes) for slopes in (False, True))

    def _inputs(self, values: Floats) -> Floats:
        return np.hstack([self.grouping.data.inputs, values[self.grouping.numbers]])

    def predicted(self, values: Floats) -> Floats:
        return predict(self._fed, self._inputs(values))

    def slopes(self, values: Floats) -> Floats:
        return jacobian(self._fed_for_slopes, self._inputs(values))

    def linearised(self, state: State, target: Floats, weights: Floats, least_variance: float) -> Linearised | None:
        roots, data = np.sqrt(weights), self.grouping.data
        residuals = (target - self.predicted(state.values)) * roots
        grams, gradients = self.grouping.normal_equations(self.slopes(state.values) * roots[:, None], residuals)
        squared, count = float(residuals @ residuals), float(data.counts @ (weights > 0))
        if not math.isfinite(squared + grams.sum()):
            return None
        return Linearised(grams, gradients, state.values - state.typical, squared, count, least_variance)

    def descended(self, state: State, target: Floats, weights: Floats, least_variance: float) -> State:
        """Levenberg-Marquardt on the rows and the differences together. Constants are shared once it comes to rest."""
        damping, following = 1e-6, None
        for _ in range(_MOST_STEPS):
            if (here := self.linearised(state, target, weights, least_variance)) is None:
                break
            spreads = following or here.settled(state.spreads or here.wide_spreads(), 1)[1].next
            state = state._replace(spreads=spreads)
            before = self._misfit(state, target, weights)
            while damping < 1e6:
                solution = here.solved(spreads, damping)
                trial = State(state.values + solution.steps, state.typical + solution.centre_step, spreads)
                if (gain := before - self._misfit(trial, target, weights)) > -_SETTLED:
                    break
                damping = max(10 * damping, 1e-4)
            state, following = trial if gain > 0 else state, solution.next
            if not gain > _SETTLED * (1 + len(state.values) / 20):
                if (fewer := here.with_more_shared(spreads)) is None:
                    break
                while (again := here.with_more_shared(fewer)) is not None:
                    fewer = again
                state, following = self._shared(state, here, fewer, target, weights), fewer
            damping = min(damping / 100, 1.0)
        return state

    def _shared(self, state: State, here: Linearised, spreads: Spreads, target: Floats, weights: Floats) -> State:
        """By the linear model's step, or by the plain means if that goes astray."""
        solution, own = here.solved(spreads), spreads.among_groups > 0
        stepped = here.deviations + solution.steps - solution.centre_step
        tried = [
            State(typical + deviations * own, typical, spreads)
            for typical, deviations in (
                (state.typical + solution.centre_step, stepped),
                (state.typical, here.deviations),
            )
        ]
        return min(tried, key=lambda one: np.nan_to_num(self._misfit(one, target, weights), nan=math.inf))

    def _misfit(self, state: State, target: Floats, weights: Floats) -> float:
        assert state.spreads is not None
        among_groups, variance = state.spreads
        differences = (state.values - state.typical)[:, among_groups > 0] / among_groups[among_groups > 0]
        return float(weights @ (target - self.predicted(state.values)) ** 2 / variance + (differences**2).sum()) / 2

    def rescued(self, values: Floats, weights: Floats, least: float) -> Floats | None:
        """A group that fits poorly may be in a local minimum, as with a peak or a frequency of its own.

        It starts again from other groups' constants, and from a scan. None if that helps no group.
        """
        grouping, form, random = self.grouping, Form(self.tree), np.random.default_rng(0)
        squares = grouping.sums(weights * (grouping.data.target - self.predicted(values)) ** 2)
        means, has_rows = np.nan_to_num(squares / grouping.sizes, nan=math.inf), grouping.sizes > form.n_constants + 2
        bar = _POOR * max(means[has_rows].min(initial=math.inf), least)
        poor = [group for group in np.argsort(-means).tolist() if has_rows[group] and means[group] > bar]
        if not poor:
            return None
        placer, lenders = Placer(form, np.zeros(form.n_constants, bool)), values[np.argsort(means)[:_LENDERS]]
        mended, futile = values.copy(), 0
        for group in poor:
            own, own_weights = grouping.data.take(grouping.rows[group]), weights[grouping.rows[group]]
            starts = np.vstack([lenders, placer.placed(lenders[:1], lenders, own, own.target, random)])
            scaled = unit_weights(own.target, own_weights)
            reached, fits = form.fit(starts, Rows.of(own.inputs, own.target, scaled), THOROUGH)
            errors = fits.squared * (own_weights @ own.target**2) * np.where(placer.are_aliased(reached, own), 10, 1)
            # Of equal minima, the first keeps to its lender's side of any symmetry.
            best = int(np.argmax(errors <= 1.001 * errors.min() + least))
            if _POOR * errors[best] < squares[group] or not squares[group] < math.inf:
                mended[group], futile = reached[best], -len(poor)
            elif (futile := futile + 1) == _FUTILE_TRIES:
                break
        return None if (mended == values).all() else mended
