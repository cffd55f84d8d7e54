"""A formula that the user already has: what its names stand for, and the estimate of its constants."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import check_squarable
from hgsfi_dist.data.names import aliases, listed
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import names_in, parse
from hgsfi_dist.fitting.bounds import Bounds
from hgsfi_dist.fitting.descent import Form
from hgsfi_dist.fitting.estimate import Estimate, estimate_of
from hgsfi_dist.fitting.problem import Problem
from hgsfi_dist.fitting.settings import FitSettings
from hgsfi_dist.knowledge.mistyping import refuse_mistyped_columns

MAX_CONSTANTS = 100


class Reading(NamedTuple):
    """What the names in a formula stand for."""

    text: str
    form: Form
    constants: tuple[str, ...]
    inputs: tuple[str, ...]
    positions: tuple[int, ...]  # of the inputs among the columns


class Hints(NamedTuple):
    """What the user says of the constants, by name."""

    start: Mapping[str, float]
    bounds: Mapping[str, Any]
    per_group: Collection[str] | None  # None lets every constant differ, if there are groups


def read_formulas(formulas: Sequence[str], columns: tuple[str, ...], target: int, hints: Hints) -> list[Reading]:
    """A hint applies to each formula that has a constant of that name, and at least one must."""
    hinted = {"start": hints.start, "bounds": hints.bounds, "per_group": hints.per_group or ()}
    declared = frozenset(name for names in hinted.values() for name in names)
    readings = [read_formula(formula, columns, target, declared) for formula in formulas]
    constants = list(dict.fromkeys(name for reading in readings for name in reading.constants))
    for key, names in hinted.items():
        for name in sorted(set(names).difference(constants), key=str):
            kind = "a column" if name in aliases(columns) else "not in the formula"
            raise InputError(f"{key}: {name!r} is {kind}; the constants are {listed(constants)}")
    return readings


@lru_cache(maxsize=256)
def read_formula(formula: str, columns: tuple[str, ...], target: int, declared: frozenset[str]) -> Reading:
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
    offered = [alias for alias, number in position.items() if number != target]
    advice = "if it is a constant, give it a starting value or bounds"
    refuse_mistyped_columns([name for name in constants if name not in declared], offered, inputs, advice)
    return Reading(formula, Form(tree), constants, inputs, positions)


def fit_reading(reading: Reading, data: Dataset, hints: Hints, settings: FitSettings) -> Estimate:
    names = reading.constants
    bounds = Bounds.of(names, hints.bounds)
    if hints.per_group and data.groups is None:
        raise InputError("per_group needs a column of group labels")
    if settings.loss == "relative" and data.known_errors:
        raise InputError("give known standard deviations or loss=relative, not both: each sets the rows' spreads")
    varies = [data.groups is not None and (hints.per_group is None or name in hints.per_group) for name in names]
    free = ~bounds.held
    problem = Problem(reading.form, data, bounds, free & varies)
    count = np.count_nonzero(free) + (problem.n_groups - 1) * np.count_nonzero(problem.varying)
    if not count:
        raise InputError("the bounds hold every constant, so there is nothing to fit")
    if len(data) < count:
        raise InputError(f"too few rows: {len(data)} cannot determine {count} constants")
    check_squarable(data.target)
    given = np.array(
        [
            _start(name, hints.start, *ends)
            for name, *ends in zip(names, bounds.low.tolist(), bounds.high.tolist(), strict=True)
        ]
    )
    if not settings.search and np.isnan(given).any():
        raise InputError(f"with the search turned off, every constant needs a starting value: {listed(names)}")
    if (estimate := estimate_of(problem, given, settings)) is None:
        where = "for any starting values tried" if settings.search else "at the starting values"
        raise InputError(f"the formula is not finite on every row {where}")
    return estimate


def _start(name: str, start: Mapping[str, float], low: float, high: float) -> float:
    if name not in start:
        return low if low == high else math.nan
    if not (isinstance(value := start[name], float | Real) and math.isfinite(value)):
        raise InputError(f"start: {name} must be a finite number, not {value!r}")
    if not low <= value <= high:
        raise InputError(f"start: {name} = {value:g} is outside its bounds, {low:g} to {high:g}")
    return float(value)
