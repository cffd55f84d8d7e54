"""The least squares of a problem, from the starting values that the user gave and those that a search finds."""

from dataclasses import replace

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.fitting.descent import LEVENBERG, MARQUARDT, PROJECTED, Descent, descend
from hgsfi_dist.fitting.joint_descent import descend_jointly
from hgsfi_dist.fitting.placing import Placer
from hgsfi_dist.fitting.problem import Problem, rows_by_group
from hgsfi_dist.fitting.settings import FitSettings
from hgsfi_dist.fitting.starts import search_start
from hgsfi_dist.kernels.fits import LmSettings
from hgsfi_dist.kernels.rows import Rows

_PILOT_GROUPS = 3  # searched alone, for where the rows of all groups together show no shape
_POOR = 4.0  # times the median group's mean square


def least_squares(problem: Problem, given: Floats, settings: FitSettings) -> tuple[Descent, bool] | None:
    """And whether a search found its start. `given` is by slot, and NaN where nothing is known."""
    tried: list[tuple[Descent, bool]] = []
    grouped = problem.varying.any()
    if not np.isnan(given).any():
        start = given[None].repeat(problem.n_groups, axis=0)
        # Projection reaches furthest, but discards the linear constants' starts, and so may swap like terms.
        for lm in (MARQUARDT, LEVENBERG, PROJECTED):
            # The kernel's ways serve a bounded or grouped problem only to bring its start closer.
            closer = start if problem.is_plain or (lm is MARQUARDT and not grouped) else _apart(problem, start, lm)
            tried.append((descended(problem, closer, settings, lm), False))
            if tried[-1][0].converged:
                return tried[-1]
    if settings.search:
        found = _search_groups(problem, given, settings) if grouped else _search(problem, given, settings)
        tried += [(descent, True) for descent in found]
    return min((entry for entry in tried if entry[0].merit < np.inf), key=lambda entry: entry[0].merit, default=None)


def descended(problem: Problem, start: Floats, settings: FitSettings, lm: LmSettings = MARQUARDT) -> Descent:
    if not problem.is_plain:
        return descend_jointly(problem, start, settings.max_iterations)
    lm = lm._replace(max_iterations=settings.max_iterations)
    descent = descend(problem.form, start[0], problem.data, _rows(problem.data), lm)
    return descent._replace(constants=descent.constants.repeat(problem.n_groups, axis=0))


def _rows(data: Dataset) -> Rows:
    return Rows.of(data.inputs, data.target, data.weights)


def _search(problem: Problem, given: Floats, settings: FitSettings) -> list[Descent]:
    found = search_start(problem.form, given, problem.bounds, problem.data, settings.seed)
    return [] if found is None else [descended(problem, np.tile(found, (problem.n_groups, 1)), settings, PROJECTED)]


def _parts(problem: Problem) -> list[Dataset]:
    return [problem.data.take(rows) for rows in rows_by_group(problem.groups, problem.n_groups)]


def _apart(problem: Problem, start: Floats, lm: LmSettings) -> Floats:
    """The kernel's fit within the bounds: of each group's own constants if there are any, and otherwise of all."""
    form, bounds, lm = problem.form, problem.bounds, lm._replace(max_iterations=100)
    if not problem.varying.any():
        return form.fit_within(bounds, start[:1], _rows(problem.data), lm)[0].repeat(len(start), axis=0)
    own = bounds.holding(~problem.varying, start[0])
    return np.vstack([form.fit_within(own, start[:1], _rows(part), lm)[0] for part in _parts(problem)])


def _search_groups(problem: Problem, given: Floats, settings: FitSettings) -> list[Descent]:
    form, bounds, parts = problem.form, problem.bounds, _parts(problem)
    pilots = [problem.data, *sorted(parts, key=len, reverse=True)[:_PILOT_GROUPS]]
    starts: list[Floats] = []
    for rows in pilots:
        # Told of the first fit, the others take its side of any symmetry, such as two rates that can swap.
        if (start := search_start(form, starts[0] if starts else given, bounds, rows, settings.seed)) is not None:
            starts.append(start)
    found = [
        descended(problem, _apart(problem, np.tile(start, (len(parts), 1)), PROJECTED), settings) for start in starts
    ]
    if not found:
        return []
    least = min(descent.merit for descent in found)
    best = next(descent for descent in found if descent.merit <= least * (1 + 1e-7))
    return [_regrouped(problem, best, parts, settings)]


@np.errstate(all="ignore")
def _regrouped(problem: Problem, best: Descent, parts: list[Dataset], settings: FitSettings) -> Descent:
    """Searches alone each group that fits poorly, or all of them if they have waves or peaks of their own."""
    form, constants = problem.form, best.constants.copy()
    own = problem.bounds.holding(~problem.varying, constants[0])
    squares = problem.data.precisions * (problem.data.target - problem.predicted(constants)) ** 2
    squared = np.nan_to_num(np.bincount(problem.groups, squares), nan=np.inf)
    means = squared / np.bincount(problem.groups)
    for group in np.flatnonzero((means > _POOR * np.median(means)) | bool(Placer(form, own.held).n_sites)):
        alone = Problem(form, replace(parts[group], groups=None), own, np.zeros_like(problem.varying))
        for descent in _search(alone, constants[group], settings):
            if descent.squared < squared[group] * (1 - 1e-6):
                constants[group] = descent.constants[0]
    return best if (constants == best.constants).all() else descended(problem, constants, settings)
