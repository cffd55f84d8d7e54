"""A given formula's constants under a noise model, by reweighted least squares from several first weights."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.fitting.descent import Descent
from hgsfi_dist.fitting.description import Evidence
from hgsfi_dist.fitting.noise import Laplace, Loss, Residuals
from hgsfi_dist.fitting.problem import Problem
from hgsfi_dist.fitting.refitting import working
from hgsfi_dist.fitting.scatter import Scatter
from hgsfi_dist.fitting.settings import FitSettings
from hgsfi_dist.fitting.solving import descended, least_squares

_MOST_PASSES = 100
_SETTLED = 1e-6  # of the noise's spread
_LEAST_SMOOTHING = 1e-6
_NEIGHBOURS = 5
_TIE = 1e-6  # nats; of two ways to one minimum, the plainer is kept


class Solution(NamedTuple):
    descent: Descent  # the last one, under the weights that were found, says whether this is a minimum
    searched: bool
    scatter: Scatter | None = None  # None for plain least squares


def solution_of(problem: Problem, given: Floats, settings: FitSettings) -> Solution | None:
    if settings.loss == "squared":
        found = least_squares(problem, given, settings)
        return found and Solution(*found)
    evidence = Evidence(problem.data, Loss(settings.loss, settings.dead_zone))
    solutions: list[tuple[tuple[bool, float], Solution]] = []
    with np.errstate(all="ignore"):
        for weights in _first_weights(problem, settings.loss):
            if found := least_squares(problem.reweighted(problem.data.target, weights), given, settings):
                descent, scatter = _reweighted(problem, found[0], evidence, settings)
                # The absolute loss gains most by running off after a wild row at the edge; a true minimum is wanted.
                strays = isinstance(scatter.noise, Laplace) and not descent.converged
                if scatter.nats < np.inf:
                    solutions.append(
                        ((strays, scatter.nats + _TIE * len(solutions)), Solution(descent, found[1], scatter))
                    )
    return min(solutions, key=lambda entry: entry[0])[1] if solutions else None


def _first_weights(problem: Problem, loss: str) -> Iterator[Floats]:
    """Least squares can land far from the answer: pulled by wild rows, or blind to all but the largest values."""
    data, sizes = problem.data, np.abs(problem.data.target)
    relative = (sizes.max() / np.maximum(sizes, sizes[sizes > 0].min(initial=np.inf))).clip(1, 1e60) ** 2
    if loss == "relative":
        yield data.precisions * relative
        return
    yield data.precisions
    yield data.precisions * _tameness(problem, data.target)
    if loss == "auto" and sizes.any():
        yield data.precisions * relative * _tameness(problem, np.log(relative))


def _tameness(problem: Problem, values: Floats) -> Floats:
    """Near 0 for a row that is far from its neighbours' median, along the input that gives the smoothest curve."""
    from scipy.ndimage import median_filter

    def distances(along: Floats) -> Floats:
        order = np.lexsort((along, problem.groups))
        medians: Floats = median_filter(values[order], _NEIGHBOURS, mode="mirror")[np.argsort(order)]
        return np.abs(values - medians)

    nearest = min(map(distances, list(problem.data.inputs.T) or [np.zeros(len(values))]), key=np.mean)
    usual = 3 * np.quantile(nearest, 0.85) or np.median(np.abs(values - np.median(values))) or 1.0
    tameness: Floats = 1 / (1 + np.minimum(nearest / usual, 1e30) ** 4)
    return tameness


def _reweighted(
    problem: Problem, descent: Descent, evidence: Evidence, settings: FitSettings
) -> tuple[Descent, Scatter]:
    def residuals() -> Residuals:
        tree, inputs = problem.spread(descent.constants, problem.data.inputs, problem.groups)
        return evidence.residuals(tree, replace(problem.data, inputs=inputs))

    at, iterations = residuals(), descent.iterations
    scatter = evidence.scatter(at)
    for passes in range(1, _MOST_PASSES + 1):
        # Wild rows inflate the spread under the absolute loss, so both tolerances go by the usual residual.
        spreads = scatter.noise.spreads(at)
        usual = float(np.clip(np.quantile(np.abs(at.values) / spreads, 0.75), 1e-12, 1.0))
        smoothing = usual * max(0.6**passes, _LEAST_SMOOTHING)
        weighted = problem.reweighted(*working(scatter, at, problem.data, smoothing))
        descent = descended(weighted, descent.constants, settings)
        before, at, iterations = at, residuals(), iterations + descent.iterations
        scatter = evidence.scatter(at)
        if not np.abs((at.values - before.values) / spreads).max() > _SETTLED * usual:
            break
    return descent._replace(iterations=iterations), scatter
