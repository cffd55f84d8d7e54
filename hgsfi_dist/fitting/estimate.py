"""What the rows say of a given formula's constants and its noise. Each figure is computed when first asked for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import FIXED, Floats
from hgsfi_dist.fitting.blocks import Blocks
from hgsfi_dist.fitting.centring import Centring, centring_of
from hgsfi_dist.fitting.covariance import Covariance
from hgsfi_dist.fitting.descent import Ending
from hgsfi_dist.fitting.intervals import is_well_conditioned
from hgsfi_dist.fitting.model import Model
from hgsfi_dist.fitting.noise import Known, Laplace, Noise, Residuals
from hgsfi_dist.fitting.problem import Problem
from hgsfi_dist.fitting.profiles import Profile
from hgsfi_dist.fitting.reweighting import Solution, solution_of
from hgsfi_dist.fitting.scatter import Scatter, likeliest
from hgsfi_dist.fitting.settings import FitSettings

_ROUNDING = 1e-14  # of the target's size
_HARMLESS = 1e-14  # of the sum of squares


@dataclass(frozen=True, eq=False)
class Estimate:
    problem: Problem
    solution: Solution
    centring: Centring | None = None  # if set, the problem and the solution are those of the centred formula

    @cached_property
    def values(self) -> Floats:
        """The constants of the formula as it was written, by group and slot."""
        constants = self.solution.descent.constants
        return constants if self.centring is None else self.centring.written(constants)[0]

    @cached_property
    def residuals(self) -> Residuals:
        data, predicted = self.problem.data, self.problem.predicted(self.solution.descent.constants)
        floor = _ROUNDING * math.sqrt(data.precisions @ data.target**2 / len(data)) or 1e-100
        return Residuals(
            (data.target - predicted) * np.sqrt(data.precisions), predicted, data.target, data.counts, floor
        )

    @cached_property
    def scatter(self) -> Scatter:
        plain = Known() if self.problem.data.known_errors else Noise()
        return self.solution.scatter or likeliest([plain], self.residuals, sets_aside=False)

    @cached_property
    def n_kept(self) -> int:
        wild = 0 if self.solution.scatter is None else int(self.scatter.wild.sum())
        return len(self.problem.data) - wild

    @property
    def degrees_of_freedom(self) -> int:
        return self.n_kept - self.solution.descent.rank

    @property
    def squared(self) -> float:
        """Of the rows kept, under the user's weights alone."""
        if self.solution.scatter is None:
            return self.solution.descent.squared
        return float(self.residuals.values**2 @ ~self.scatter.wild)

    @cached_property
    def noise(self) -> Noise:
        """With its spread corrected for the constants that were fitted."""
        noise, spare = self.scatter.noise, self.degrees_of_freedom
        if noise.sets_scale or spare <= 0:
            return noise
        return replace(noise, sigma=noise.sigma * math.sqrt(self.n_kept / spare))

    @property
    def log_likelihood(self) -> float:
        """The likeliest noise model's, without the price that it paid to be chosen."""
        noise, data = self.scatter.noise, self.problem.data
        price = noise.price + noise.parameters * 0.5 * math.log(len(data))
        return price - self.scatter.nats + 0.5 * float(np.log(data.precisions).sum())

    @property
    def n_parameters(self) -> int:
        """Those of the noise count too."""
        noise = self.scatter.noise
        return self.solution.descent.rank + noise.parameters + (not isinstance(noise, Known))

    @cached_property
    def _weighted(self) -> Problem:
        data, spreads = self.problem.data, self.scatter.noise.spreads(self.residuals)
        return self.problem.reweighted(data.target, ~self.scatter.wild * data.precisions / spreads**2)

    @cached_property
    def _variance(self) -> float:
        noise = self.scatter.noise
        if isinstance(noise, Laplace) and not noise.zone:
            rank = self.solution.descent.rank
            return (_scale_at_median(self.residuals.values, rank) / noise.spreads(self.residuals)) ** 2
        if noise.sets_scale:
            return 1.0
        squared = self._weighted.squared(self.solution.descent.constants)
        return squared / self.degrees_of_freedom if self.degrees_of_freedom > 0 else math.nan

    @cached_property
    @np.errstate(all="ignore")
    def _inverse(self) -> Covariance:
        constants = self.solution.descent.constants
        if (blocks := Blocks.of(self._weighted, constants)) is None:
            unknown = np.full((*constants.shape, 1), np.nan)
            return Covariance(unknown, unknown, np.zeros(constants.shape, np.bool_))
        inverse, free = blocks.inverse()[0], ~self.problem.bounds.held
        return Covariance(inverse.own * free[:, None], inverse.shared * free[:, None], inverse.lost & free)

    @cached_property
    def _own_covariance(self) -> Covariance:
        return self._inverse.scaled(math.sqrt(self._variance))

    @cached_property
    @np.errstate(all="ignore")
    def covariance(self) -> Covariance:
        """Of `values`."""
        if self.centring is None:
            return self._own_covariance
        return self._own_covariance.mapped(self.centring.written(self.solution.descent.constants)[1])

    @cached_property
    def errors(self) -> Floats:
        descent, spare = self.solution.descent, self.degrees_of_freedom
        if descent.inverse is None or self.solution.scatter or self.centring or spare <= 0 or not descent.squared:
            return self.covariance.errors
        # Plain fits are often repeated by the thousand, and the whole covariance would double their cost.
        variance = 1.0 if self.problem.data.known_errors else descent.squared / spare
        return np.sqrt(descent.inverse.diagonal() * variance)[None].repeat(len(descent.constants), axis=0)

    def can_profile(self, slot: int) -> bool:
        """It takes a smooth likelihood, at a minimum that stands clear of rounding."""
        is_smooth = self.solution.descent.ending is Ending.MINIMUM and not isinstance(self.noise, Laplace)
        return is_smooth and not (self.centring and slot in self.centring.moved)

    def interval(self, group: int, slot: int, level: float, profiled: bool) -> tuple[float, float]:
        from scipy.special import stdtrit  # slow to import

        reach = float(stdtrit(math.inf if isinstance(self.noise, Known) else self.degrees_of_freedom, (1 + level) / 2))
        value, error, bounds = float(self.values[group, slot]), float(self.errors[group, slot]), self.problem.bounds
        if not (profiled and 0 < reach * error < math.inf and self.can_profile(slot)):
            low, high = np.clip([value - reach * error, value + reach * error], bounds.low[slot], bounds.high[slot])
            return float(low), float(high)
        held = np.zeros(self.values.shape, np.bool_)
        held[group if self.problem.varying[slot] else slice(None), slot] = True
        trace = self._own_covariance.beside(group, slot) / error**2
        return Profile(self._weighted, self.solution.descent.constants, held, error, trace, self._variance).limits(
            reach
        )

    def model(self, group: int, names: Sequence[str]) -> Model:
        """For one group's rows. Held constants become numbers in it."""
        problem, free = self.problem, ~self.problem.bounds.held
        tree, slots = problem.form.at(self.solution.descent.constants[group]), np.flatnonzero(free)
        named = (tree["op"] == Op.CONSTANT) & (tree["slot"] >= 0)
        tree["slot"][named] = np.where(free, np.cumsum(free) - 1, FIXED)[tree["slot"][named]]
        moved = self.centring.moved if self.centring else ()
        return Model(
            tree,
            problem.data.columns,
            tuple(f"{names[slot]}_centred" if slot in moved else names[slot] for slot in slots.tolist()),
            self._own_covariance.among(np.full(len(slots), group), slots),
            self.noise,
            self._wild_rows,
            degrees_of_freedom=self.degrees_of_freedom,
            typical_precision=self._typical_precision,
            # A model takes these for all the rows that its constants rest on, which one group's are not.
            fitted_inputs=None if problem.varying.any() else problem.data.inputs,
        )

    @cached_property
    def _wild_rows(self) -> tuple[int, ...]:
        return tuple(np.flatnonzero(self.scatter.wild).tolist())

    @cached_property
    def _typical_precision(self) -> float:
        return float(1 / np.mean(1 / self.problem.data.precisions))


def _scale_at_median(residuals: Floats, rank: int) -> float:
    """Half the reciprocal of their density there, which is all that a median's error depends on (Siddiqui).

    The mean absolute residual would let one wild row widen every interval.
    """
    free = residuals[np.argsort(np.abs(residuals))[rank:]]  # the fit passes through the others
    if len(free) < 2:
        return math.nan
    reach = min(0.97 * len(free) ** (-1 / 3), 0.35)  # Hall and Sheather's bandwidth
    low, high = np.quantile(free, [0.5 - reach, 0.5 + reach])
    return float(high - low) / (4 * reach)


def estimate_of(problem: Problem, given: Floats, settings: FitSettings) -> Estimate | None:
    """None if no start makes the formula finite."""
    if (centring := centring_of(problem, given)) is None:
        solution = solution_of(problem, given, settings)
        return solution and Estimate(problem, solution)
    centred, start = replace(problem, form=centring.form), centring.centred(given[None])[0]
    if (solution := solution_of(centred, np.where(np.isinf(start), np.nan, start), settings)) is None:
        return None
    estimate = Estimate(centred, solution, centring)
    written = Estimate(
        problem, solution._replace(descent=solution.descent._replace(constants=estimate.values, inverse=None))
    )
    return written if _is_as_good(written, estimate) else estimate


@np.errstate(all="ignore")
def _is_as_good(written: Estimate, centred: Estimate) -> bool:
    """Whether float64 can carry the formula as the user wrote it."""
    at, slots = centred.residuals, np.flatnonzero(~written.problem.bounds.held)
    change = written.residuals.values - at.values
    if not change @ change <= _HARMLESS * (at.values @ at.values) + len(change) * (100 * at.floor) ** 2:
        return False
    return is_well_conditioned(written._inverse.among(np.zeros_like(slots), slots))
