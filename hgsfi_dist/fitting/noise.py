"""Noise models: how the rows scatter about a formula. To add one, write its class and name it in `LOSSES`."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from hgsfi_dist.expression.tree import Floats

_GAUSSIAN = 0.5 * math.log(2 * math.pi)
_KNEES = np.linspace(1, 0, 12)
_LEAST_SKEWED = 0.1  # mean relative error


class Residuals(NamedTuple):
    values: Floats  # each times the root of its row's precision
    predicted: Floats
    target: Floats
    counts: Floats  # observations in each row; 0 for one that is set aside
    floor: float  # no spread is smaller: rounding, or the target's resolution


@dataclass(frozen=True)
class Noise:
    """Gaussian, with one spread for all rows of equal precision. The other models vary this one."""

    name: ClassVar[str] = "constant"
    parameters: ClassVar[int] = 0  # beyond the spread
    price: ClassVar[float] = 0.0  # nats, for being this model
    sets_scale: ClassVar[bool] = False  # standard errors come from `sigma`, not from the sum of squares
    passes: ClassVar[int] = 6  # of reweighting, at most

    sigma: float = 1.0

    def applies(self, at: Residuals) -> bool:
        return True

    def shape(self, predicted: Floats, target: Floats) -> Floats | float:
        """Each row's spread, as a multiple of `sigma`."""
        return 1.0

    def spreads(self, at: Residuals) -> Floats | float:
        spreads: Floats | float = np.maximum(self.sigma * self.shape(at.predicted, at.target), at.floor)
        return spreads

    def estimated(self, at: Residuals) -> Self:
        """With the parameters that make these residuals likeliest."""
        return self.rescaled(at)

    def rescaled(self, at: Residuals) -> Self:
        """The same, for `sigma` alone."""
        relative = at.values / self.shape(at.predicted, at.target)
        return replace(self, sigma=math.sqrt(at.counts @ (relative * relative) / at.counts.sum()))

    def nats(self, at: Residuals) -> Floats:
        """Minus the log-likelihood of one observation in each row."""
        spreads = self.spreads(at)
        return 0.5 * (at.values / spreads) ** 2 + (np.log(spreads) + _GAUSSIAN)

    def working(self, at: Residuals, smoothing: float) -> tuple[Floats, Floats | float]:
        """Residuals and weights whose least squares raise the likelihood. `smoothing` falls from 1 during a fit."""
        return at.values, self.spreads(at) ** -2.0

    def record(self) -> dict[str, float]:
        return asdict(self)

    def __str__(self) -> str:
        return f"constant, with a standard deviation of {self.sigma:.3g}"


@dataclass(frozen=True)
class Proportional(Noise):
    """A spread that is a share of the signal."""

    name = "proportional"
    price = 0.5

    def applies(self, at: Residuals) -> bool:
        return bool(at.predicted.min() > 0 or at.predicted.max() < 0)

    def shape(self, predicted: Floats, target: Floats) -> Floats:
        return np.abs(predicted)

    def __str__(self) -> str:
        return f"growing in proportion to the signal, with a standard deviation of {100 * self.sigma:.3g}% of the value"


@dataclass(frozen=True)
class Growing(Noise):
    """A spread that grows with the signal or, as counts do, with its root, and levels off where that is small."""

    name = "growing"
    parameters = 1
    price = 3.0

    knee: float = 0.0  # below this signal, the spread levels off
    power: float = 1.0

    def shape(self, predicted: Floats, target: Floats) -> Floats:
        return np.hypot(predicted, self.knee) ** self.power

    def estimated(self, at: Residuals) -> Self:
        sizes = np.abs(at.predicted)
        largest = float(sizes.max()) or 1.0
        knees = 0.5 * max(float(sizes.min()) / largest / 2, 1e-20) ** _KNEES
        variances = (sizes / largest) ** 2 + knees[:, None] ** 2
        squares, count = at.counts * at.values**2, at.counts.sum()
        logs = np.log(variances) @ at.counts
        sums = np.stack([(1 / np.sqrt(variances)) @ squares, (1 / variances) @ squares])
        power, knee = divmod(int((count * np.log(sums) + np.outer([0.5, 1.0], logs)).argmin()), len(knees))
        return replace(self, knee=float(knees[knee]) * largest, power=(0.5, 1.0)[power]).rescaled(at)

    def __str__(self) -> str:
        law = f"{100 * self.sigma:.3g}% of the value" if self.power == 1 else f"{self.sigma:.3g}*sqrt(value)"
        least = self.sigma * self.knee**self.power
        return f"growing with the signal, with a standard deviation of {law}, and at least {least:.3g}"


@dataclass(frozen=True)
class Skewed(Proportional):
    """A positive target whose spread is a large share of the signal, with a long upper tail: the gamma distribution."""

    name = "skewed"
    price = 3.0

    def applies(self, at: Residuals) -> bool:
        """Where the share is small, it cannot be told from Gaussian noise that grows."""
        is_positive = min(at.target.min(), at.predicted.min()) > 0
        return bool(is_positive and np.abs(at.target / at.predicted - 1).mean() > _LEAST_SKEWED)

    def _deviances(self, at: Residuals) -> Floats:
        excess = at.target / at.predicted - 1
        bend = np.where(np.abs(excess) > 1e-4, 2 * (excess - np.log1p(excess)) / excess**2, 1.0)
        return bend * (at.values / at.predicted) ** 2

    def rescaled(self, at: Residuals) -> Self:
        mean = float(at.counts @ self._deviances(at) / at.counts.sum())
        return replace(self, sigma=math.sqrt(3 * math.sqrt(1 + 2 * mean / 3) - 3))

    def nats(self, at: Residuals) -> Floats:
        """By Stirling's series."""
        spreads = np.maximum(self.sigma * at.target, at.floor)
        return self._deviances(at) / (2 * self.sigma**2) + np.log(spreads) + (_GAUSSIAN + self.sigma**2 / 12)

    def __str__(self) -> str:
        return f"growing with the signal and skewed, with a standard deviation of {100 * self.sigma:.3g}% of the value"


@dataclass(frozen=True)
class Known(Noise):
    """The user's own standard deviations."""

    name = "known"
    price = -8.0  # they are believed until the rows clearly scatter by more, or by less
    sets_scale = True

    def rescaled(self, at: Residuals) -> Self:
        return self

    def __str__(self) -> str:
        return "as given for each row"


@dataclass(frozen=True)
class Relative(Noise):
    """A spread in proportion to the observed value."""

    name = "relative"

    smallest: float = 1.0  # a target of zero has no relative error, so it counts like the smallest other one

    def shape(self, predicted: Floats, target: Floats) -> Floats:
        return np.maximum(np.abs(target), self.smallest)

    def estimated(self, at: Residuals) -> Self:
        sizes = np.abs(at.target)
        return replace(self, smallest=float(sizes[sizes > 1e-130].min(initial=sizes.max() or 1.0))).rescaled(at)

    def __str__(self) -> str:
        return f"relative, with a standard deviation of {100 * self.sigma:.3g}% of the value"


@dataclass(frozen=True)
class Laplace(Noise):
    """The absolute loss, with a flat top for errors within a dead zone. `sigma` is the scale of its tails."""

    name = "absolute"
    sets_scale = True
    passes = 40

    zone: float = 0.0

    def _beyond(self, at: Residuals) -> Floats:
        return np.maximum(np.abs(at.values) - self.zone, 0)

    def rescaled(self, at: Residuals) -> Self:
        mean = float(at.counts @ self._beyond(at) / at.counts.sum())
        return replace(self, sigma=mean / 2 + math.sqrt(mean * mean / 4 + mean * self.zone))

    def spreads(self, at: Residuals) -> float:
        return max(self.sigma + self.zone, at.floor)

    def nats(self, at: Residuals) -> Floats:
        return self._beyond(at) / max(self.sigma, at.floor) + math.log(2 * self.spreads(at))

    def working(self, at: Residuals, smoothing: float) -> tuple[Floats, Floats]:
        """The loss is (|r - d| + |r + d|)/2 - d. Each |·| is bounded above by a parabola that touches it."""
        least = smoothing * self.spreads(at)
        above, below = (1 / np.maximum(np.abs(at.values + edge), least) for edge in (-self.zone, self.zone))
        return at.values - self.zone * (above - below) / (above + below), (above + below) / (2 * self.spreads(at))

    def __str__(self) -> str:
        return f"absolute errors, with a scale of {self.sigma:.3g}" + f" beyond {self.zone:g}" * (self.zone > 0)


class Loss(NamedTuple):
    """What the user says of the noise."""

    name: str = "squared"
    dead_zone: float = 0.0

    @property
    def sets_rows_aside(self) -> bool:
        return self.name == "auto"

    def candidates(self, known_errors: bool) -> tuple[Noise, ...]:
        believed = known_errors and self.name in ("auto", "squared")
        return (Known(), Noise()) if believed else LOSSES[self.name](self.dead_zone)


# By name: the models that compete, given the dead zone.
LOSSES: dict[str, Callable[[float], tuple[Noise, ...]]] = {
    "auto": lambda zone: (Noise(), Proportional(), Growing(), Skewed()),
    "squared": lambda zone: (Noise(),),
    "absolute": lambda zone: (Laplace(),),
    "relative": lambda zone: (Relative(),),
    "dead_zone": lambda zone: (Laplace(zone=zone),),
}


def restored(name: str, record: dict[str, float]) -> Noise:
    kinds = {
        noise.name: type(noise) for loss in LOSSES for known in (False, True) for noise in Loss(loss).candidates(known)
    }
    return kinds[name](**record)
