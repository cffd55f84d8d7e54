"""Profile confidence intervals: how far one constant can be moved, the others following, before the fit is too poor."""

import math
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.fitting.bounds import Marks
from hgsfi_dist.fitting.joint_descent import minimised
from hgsfi_dist.fitting.problem import Problem

_FURTHEST = 1e6  # standard errors; a profile that is still low there never rises
_ITERATIONS, _GAIN = 300, 1e-9


class Profile(NamedTuple):
    problem: Problem  # weighted as in the fit
    best: Floats
    held: Marks  # the constant, by group and slot
    error: float  # its standard error
    trace: Floats  # how all constants move with it, near the best
    variance: float  # of a weighted residual

    def limits(self, reach: float) -> tuple[float, float]:
        """Where the sum of squares has risen by reach² variances; a bound or infinity if it does not."""
        low, high = (float(np.broadcast_to(ends, self.best.shape)[self.held][0]) for ends in self.problem.bounds)
        return self._limit(-1.0, low, reach), self._limit(1.0, high, reach)

    @np.errstate(all="ignore")
    def _limit(self, side: float, bound: float, reach: float) -> float:
        from scipy.optimize import brentq

        problem, value = self.problem, float(self.best[self.held][0])
        least, room = problem.squared(self.best), abs(bound - value)
        inner, constants, trace = 0.0, self.best, side * self.trace

        @cache
        def refitted(distance: float) -> tuple[float, Floats]:
            """The root of the rise in variances, which is nearly a line in the distance, and the constants there."""
            bounds = problem.bounds.holding(self.held, np.full(self.best.shape, value + side * distance))
            starts = bounds.clip(constants), bounds.clip(constants + trace * (distance - inner))
            start = starts[problem.squared(starts[1]) < problem.squared(starts[0])]
            reached = minimised(replace(problem, bounds=bounds), start, _ITERATIONS, _GAIN)[0]
            rise = (problem.squared(reached) - least) / self.variance
            return math.sqrt(max(rise, 0.0)) if rise < (10 * reach) ** 2 else 10 * reach, reached

        distance, haste = 0.5 * reach * self.error, 1.02
        while inner < min(room, _FURTHEST * self.error):
            root, reached = refitted(distance := min(distance, room))
            if root >= reach:
                crossing = brentq(lambda at: refitted(at)[0] - reach, inner, distance, xtol=1e-5 * distance)
                return value + side * float(crossing)
            inner, constants, trace = distance, reached, (reached - constants) / (distance - inner)
            distance, haste = distance * min(haste * reach / max(root, 1e-9), 3.0), haste**2 if haste < 3 else haste
        return bound
