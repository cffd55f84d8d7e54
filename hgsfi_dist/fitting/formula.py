"""`fit_formula`: least-squares values for the constants of a formula that the user already has."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import Measures, check_squarable
from hgsfi_dist.data.names import aliases, find_name, listed, loosely
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import names_in, parse
from hgsfi_dist.expression.tree import Floats, constants_of
from hgsfi_dist.fitting.descent import LEVENBERG, MARQUARDT, PROJECTED, Descent, Form, descend
from hgsfi_dist.fitting.description import Evidence
from hgsfi_dist.fitting.frames import numbers_in, place
from hgsfi_dist.fitting.model import Model
from hgsfi_dist.fitting.noise import Loss
from hgsfi_dist.fitting.refitting import is_least_squares, refitted, working
from hgsfi_dist.fitting.settings import FitSettings
from hgsfi_dist.fitting.starts import search_start
from hgsfi_dist.fitting.uncertainty import model_of
from hgsfi_dist.kernels.fits import LmSettings
from hgsfi_dist.kernels.rows import Rows

MAX_CONSTANTS = 100


@dataclass(frozen=True, eq=False)
class FormulaFit:
    model: Model = field(repr=False)
    residual_sum_of_squares: float  # weighted, if the rows are
    degrees_of_freedom: int
    converged: bool
    stop_reason: str
    iterations: int  # of the descent that gave these constants
    searched: bool  # whether they come from a search for starting values, not from `start`

    @property
    def constants(self) -> dict[str, float]:
        return dict(zip(self.model.constant_names, self.model.constants.tolist(), strict=True))

    @property
    def standard_errors(self) -> dict[str, float]:
        """Infinite for an undetermined constant; NaN if no rows are left over."""
        return dict(zip(self.model.constant_names, self.model.standard_errors.tolist(), strict=True))

    @property
    def undetermined(self) -> tuple[str, ...]:
        """The constants that the data cannot determine: other values fit just as well."""
        return tuple(name for name, error in self.standard_errors.items() if error == math.inf)

    @property
    def formula(self) -> str:
        """With the fitted values written in, at full precision."""
        return self.model.formula

    def predict(self, frame: Any) -> Floats:
        labels = list(frame.keys())
        names = [str(label) for label in labels]
        used = [labels[find_name(name, names, "predict")] for name in self.model.names]
        return self.model.predict(numbers_in(frame, used or labels[:1]).T)


class Reading(NamedTuple):
    """What the names in a formula stand for."""

    form: Form
    constants: tuple[str, ...]
    inputs: tuple[str, ...]
    positions: tuple[int, ...]  # of the inputs among the columns


def fit_formula(
    formula: str,
    frame: Any,
    target: str,
    start: Mapping[str, float] | None = None,
    *,
    weights: str | None = None,
    sigma: str | None = None,
    loss: str = FitSettings.loss,
    dead_zone: float = FitSettings.dead_zone,
    search: bool = FitSettings.search,
    max_iterations: int = FitSettings.max_iterations,
    seed: int = FitSettings.seed,
) -> FormulaFit:
    """Fit the names in `formula` that are not columns of `frame`, a DataFrame or a dict of columns.

    `start` may give values for all, some or none of them. Starting values are searched for where they are
    missing or lead to no minimum, unless `search` is false. `weights` names a column of relative weights,
    such as 1/σ², and `sigma` one of known standard deviations. `loss` names the noise model. Check
    `converged` on the result.
    """
    settings, start = _settings(search, loss, dead_zone, max_iterations, seed), {} if start is None else dict(start)
    if not hasattr(frame, "keys"):
        raise InputError(f"the data must be a DataFrame or a dict of columns, not {type(frame).__name__}")
    labels = list(frame.keys())
    columns = tuple(map(str, labels))
    roles = [find_name(str(target), columns, "target")]
    reading = read_formula(formula, columns, roles[0], frozenset(start))
    if weights is not None and sigma is not None:
        raise InputError("give weights or sigma, not both")
    key, label, noun = ("weights", weights, "weight") if sigma is None else ("sigma", sigma, "standard deviation")
    if label is not None:
        roles.append(find_name(str(label), columns, key))
    table = numbers_in(frame, [labels[position] for position in (*roles, *reading.positions)])
    if label is not None and (table[1] <= 0).any():
        raise InputError(f"{place(frame, table[1].argmin(), label)}: a {noun} must be positive")
    precisions = None if label is None else table[1] if sigma is None else table[1] ** -2
    data = Dataset(reading.inputs, table[len(roles) :].T, table[0], precisions, known_errors=sigma is not None)
    return fit_reading(reading, data, start, settings)


# Fits are often repeated over groups or resamples, and one costs less than these checks.
_settings = lru_cache(maxsize=16)(FitSettings)


@lru_cache(maxsize=256)
def read_formula(formula: str, columns: tuple[str, ...], target: int, started: frozenset[str]) -> Reading:
    names = names_in(formula)
    position = {alias: number for number, alias in enumerate(aliases(columns))}
    inputs = tuple(name for name in names if name in position)
    constants = tuple(name for name in names if name not in position)
    tree = parse(formula, inputs, constants)
    positions = tuple(position[name] for name in inputs)
    if target in positions:
        raise InputError(f"the formula uses its own target {columns[target]!r}; give only the right-hand side")
    if not 0 < len(constants) <= MAX_CONSTANTS:
        raise InputError(
            f"the formula has {len(constants)} constants to fit, and must have 1 to {MAX_CONSTANTS}; "
            "each name that is not a column is one"
        )
    for name in sorted(started.difference(constants), key=str):
        kind = "a column" if name in position else "not in the formula"
        raise InputError(f"start: {name!r} is {kind}; the constants are {listed(constants)}")
    unused = [alias for alias, number in position.items() if number != target and alias not in inputs]
    _refuse_mistyped_columns([name for name in constants if name not in started], unused, bool(inputs))
    return Reading(Form(tree), constants, inputs, positions)


def _refuse_mistyped_columns(constants: Sequence[str], unused: Sequence[str], uses_any: bool) -> None:
    """A mistyped column would be fitted as one more constant, and nothing would show it."""
    advice = "if it is a constant, give it a starting value"
    for name in constants:
        for column in unused:
            if loosely(name) == loosely(column):
                raise InputError(f"the formula's {name!r} is not a column (did you mean {column!r}?); {advice}")
    if len(constants) > 1 and not uses_any:
        raise InputError(f"the formula uses none of the columns, which it can name as {listed(unused)}")


def fit_reading(reading: Reading, data: Dataset, start: Mapping[str, float], settings: FitSettings) -> FormulaFit:
    names = reading.constants
    if len(data) < len(names):
        raise InputError(f"too few rows: {len(data)} cannot determine {len(names)} constants")
    check_squarable(data.target)
    for name, value in start.items():
        if not (isinstance(value, float | Real) and math.isfinite(value)):
            raise InputError(f"start: {name} must be a finite number, not {value!r}")
    if len(start) < len(names) and not settings.search:
        raise InputError(f"with the search turned off, every constant needs a starting value: {listed(names)}")
    given = np.array([start.get(name, math.nan) for name in names], np.float64)
    best, searched = _best_descent(reading.form, given, data, settings)
    evidence = Evidence(data, Loss(settings.loss, settings.dead_zone))
    if settings.loss != "squared":
        best = _under_its_noise(reading.form, best, evidence, settings)
    model = model_of(evidence, reading.form.at(best.constants), names)
    return FormulaFit(
        model=model,
        residual_sum_of_squares=Measures(model.predict(data.inputs), data.target, data.weights).ss_residual,
        degrees_of_freedom=len(data) - len(model.wild_rows) - best.local.rank,
        converged=best.converged,
        stop_reason=best.ending.value,
        iterations=best.iterations,
        searched=searched,
    )


@np.errstate(all="ignore")
def _under_its_noise(form: Form, squares: Descent, evidence: Evidence, settings: FitSettings) -> Descent:
    """From the least squares. The last descent, under the weights that were found, says whether it is a minimum."""
    tree = form.at(squares.constants)
    found = refitted(evidence, tree)
    scatter, at = evidence.on_all_rows(found.tree, found.scatter)
    if is_least_squares(scatter):
        return squares
    tree["value"] = found.tree["value"]
    target, weights = working(scatter, at, evidence.data, 1e-6)
    data = replace(evidence.data, target=target, weights=weights)
    lm = MARQUARDT._replace(max_iterations=settings.max_iterations)
    return descend(form, constants_of(tree), data, Rows.of(data.inputs, target, weights), lm)


def _best_descent(form: Form, given: Floats, data: Dataset, settings: FitSettings) -> tuple[Descent, bool]:
    rows = Rows.of(data.inputs, data.target, data.weights)

    def descent(start: Floats, lm: LmSettings) -> Descent:
        return descend(form, start, data, rows, lm._replace(max_iterations=settings.max_iterations))

    tried: list[tuple[Descent, bool]] = []
    if not np.isnan(given).any():
        # Projection reaches furthest, but discards the linear constants' starts, and so may swap like terms.
        for lm in (MARQUARDT, LEVENBERG, PROJECTED):
            tried.append((descent(given, lm), False))
            if tried[-1][0].converged:
                return tried[-1]
    if settings.search and (found := search_start(form, given, data, settings.seed)) is not None:
        tried.append((descent(found, PROJECTED), True))
    finite = [entry for entry in tried if math.isfinite(entry[0].local.squared)]
    if not finite:
        where = "for any starting values tried" if settings.search else "at the starting values"
        raise InputError(f"the formula is not finite on every row {where}")
    return min(finite, key=lambda entry: entry[0].local.squared * (1 if entry[0].converged else 1 + 1e-9))
