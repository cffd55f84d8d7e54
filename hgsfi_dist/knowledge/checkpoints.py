"""The constraints at sample points: a quick stand-in for their proof, which a search and a fit can follow."""

from collections import Counter
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.expression.tree import Floats, Ints
from hgsfi_dist.knowledge.constraints import Box, Constraints, Demand

_STEPS, _LINES, _POINTS = 12, 6, 32
_EDGE = 1e-3  # of the range: steps this short stand for the derivative at an end
_NONE, _UNEXPECTED = 1e-8, 4.0
_SAFETY = 1e-3  # of the target's size, over the range


class Checkpoints(NamedTuple):
    """Each margin is a sum of three values less `least`, and must not be negative."""

    points: Floats
    places: Ints  # margins by 3
    factors: Floats
    least: Floats
    weights: Floats  # with these, breaches add up to about the distance from a formula that obeys
    safety: Floats  # what a fit should keep to spare, since the points miss what lies between them
    demands: Ints
    is_observed: NDArray[np.bool_]  # the rows bear on it
    expected: Floats  # margins by constraints: marks those of each slope or bend that the user expects to see

    @classmethod
    def of(cls, constraints: Constraints) -> Self:
        random, parts, count = np.random.default_rng(0), [], 0
        for number, demand in enumerate(constraints.demands):
            points, places, *rest = (_along if demand.order else _across)(demand, constraints, random)
            inside = np.all(points == points.clip(*constraints.observed), axis=1, keepdims=True).ravel()
            is_observed = inside[places].all(axis=1) | demand.is_anchor
            parts.append((points, places + count, *rest, np.full(len(places), number), is_observed))
            count += len(points)
        arrays, demands = list(map(np.concatenate, zip(*parts, strict=True))), constraints.demands
        # Convex and concave together ask for a line, and so expect no bend.
        signs = Counter((demand.order, demand.column) for demand in demands)
        expected = [at for at, demand in enumerate(demands) if demand.order and signs[demand.order, demand.column] == 1]
        return cls._make([*arrays, np.equal.outer(arrays[-2], expected).astype(float)])

    def combined(self, values: Floats) -> Floats:
        """The last axis goes from points to margins, without `least`."""
        sums: Floats = sum(values[..., self.places[:, at]] * self.factors[:, at] for at in range(3))  # type: ignore[assignment]
        return sums

    def breaches(self, values: Floats) -> Floats:
        return np.asarray((self.least - self.combined(values)).clip(0) * self.weights)

    def surprise(self, values: Floats) -> Floats:
        """In nats. A line is concave, and a constant increasing, but who says so seldom means those."""
        shown = np.abs(self.combined(values)) @ self.expected > _NONE * np.abs(values).max(axis=-1, keepdims=True)
        return np.asarray(_UNEXPECTED * np.count_nonzero(~shown, axis=-1), float)

    def distances(self, values: Floats) -> Floats:
        """For formulas by points. Infinite for one that is not finite at them all."""
        return np.asarray(np.where(np.isfinite(values).all(axis=-1), self.breaches(values).sum(axis=-1), np.inf))


def _spread(box: Box, observed: Box, count: int, random: np.random.Generator) -> Floats:
    """The far corners of the box and of the rows, and then points in turn among the rows, at a corner, and anywhere."""
    shares = random.random((count, len(box.low)))
    shares[1::3] = shares[1::3].round()
    shares[:2] = [[0.0], [1.0]]
    points = box.low + shares * (box.high - box.low)
    points[2::3] = (observed.low + shares[2::3] * (observed.high - observed.low)).clip(box.low, box.high)
    return np.unique(np.vstack([points, *observed]).clip(box.low, box.high), axis=0)


def _across(demand: Demand, constraints: Constraints, random: np.random.Generator) -> tuple[NDArray[Any], ...]:
    points = _spread(demand.box, constraints.observed, _POINTS, random)
    ends = [(sign, sign * end) for sign, end in ((1.0, demand.least), (-1.0, demand.most)) if np.isfinite(end)]
    signs, least = np.reshape(ends, (-1, 2)).repeat(len(points), axis=0).T
    places = np.tile(np.arange(len(points)), len(ends))[:, None].repeat(3, axis=1)
    weights = np.full(len(signs), len(points) ** (-1 if demand.is_anchor else -0.5))
    return points, places, np.outer(signs, [1.0, 0.0, 0.0]), least, weights, np.zeros(len(signs))


def _along(demand: Demand, constraints: Constraints, random: np.random.Generator) -> tuple[NDArray[Any], ...]:
    column, order, observed = demand.column, demand.order, constraints.observed
    low, high = demand.box.low[column], demand.box.high[column]
    span = (high - low) or 1.0
    among_rows = (np.linspace(observed.low[column], observed.high[column], _STEPS) - low) / span
    ends = _EDGE * np.arange(1, 1 + order)
    shares = np.unique(np.concatenate([np.linspace(0, 1, _STEPS), among_rows, ends, 1 - ends]).round(4))
    through = _spread(demand.box, observed, _LINES, random)
    through[:, column] = low
    through = np.unique(through, axis=0)
    points = through.repeat(len(shares), axis=0)
    points[:, column] = np.tile((low + shares * (high - low)).clip(low, high), len(through))

    firsts, gaps = np.arange(len(shares) - order), np.diff(shares)
    factors, widths = np.tile([-1.0, 1.0, 0.0], (len(firsts), 1)), gaps
    if order == 2:  # the change of slope
        factors = np.column_stack([1 / gaps[:-1], -1 / gaps[:-1] - 1 / gaps[1:], 1 / gaps[1:]])
        widths = (gaps[:-1] + gaps[1:]) / 2
    places = np.minimum(firsts[:, None] + np.arange(3), firsts[:, None] + order)
    places = (places + len(shares) * np.arange(len(through))[:, None, None]).reshape(-1, 3)
    factors = np.tile(factors if demand.least == 0 else -factors, (len(through), 1))
    weights = np.full(len(places), (0.5 if order == 1 else 0.05) / len(through))
    safety = np.tile(_SAFETY * constraints.size * widths, len(through))
    return points, places, factors, np.zeros(len(places)), weights, safety
