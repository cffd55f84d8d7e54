"""A problem from its definition in YAML, checked before any work starts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from itertools import compress, product
from typing import Any, cast

import numpy as np

from hgsfi_dist.data.dataset import Dataset, Heading
from hgsfi_dist.data.measures import Measures, check_squarable
from hgsfi_dist.data.names import aliases
from hgsfi_dist.data.problems import Criterion, Figures, GeneratedProblem, Problem, Published, TableProblem, Truth
from hgsfi_dist.data.splits import stacked
from hgsfi_dist.data.truths import truth_of
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.planning.options import unknown
from hgsfi_dist.settings import Settings, setting

MAX_VALUES = 20_000_000  # points times inputs
THESIS_CRITERION = Criterion("test_value", 0.99)


@dataclass(frozen=True)
class _Fields(Settings):
    target: str = setting("y", "target", "The name of the output")
    formula: str | None = setting(None, "formula", "What makes the data")
    points: int = setting(200, "points", "Training rows", 3, 1e6)
    grid: bool = setting(False, "grid", "Even steps, in place of random points")


@dataclass(frozen=True)
class _CriterionFields(Settings):
    measure: str = setting("test_value", "measure", "What is scored", choices=("test_value", "dead_zone_fitness", "r2"))
    threshold: float | None = setting(None, "threshold", "By default, the published formula's score", 0, 1)
    dead_zone: float = setting(0.0, "dead_zone", "Errors up to this size count as none", low=0)


@dataclass(frozen=True)
class _Sampling(Settings):
    log: bool = setting(False, "log", "As many points in each decade")
    either_sign: bool = setting(False, "either_sign", "The range is that of the size, and the sign is random")


PROBLEM_KEYS = (*_Fields.specs(), "ranges", "table", "criterion", "published")


def define_problem(name: str, definition: Mapping[str, Any], inherited: Mapping[str, Any]) -> Problem:
    given = {**inherited, **mapping(definition, "its definition", PROBLEM_KEYS)}
    plain = _Fields.from_keys({key: given[key] for key in _Fields.specs() if key in given})
    problem: Problem
    if plain.formula and "ranges" in given and "table" not in given:
        problem = _generated(name, plain.formula, given["ranges"], plain)
    elif "table" in given and not definition.keys() & {"formula", "ranges", "points", "grid"}:
        problem = TableProblem(name=name, target_name=plain.target, train=_crossed_table(given["table"], plain.target))
    else:
        raise InputError("needs either a formula and its ranges, or data with the path of a table, or a table")
    return _judged(problem, given)


def with_judgement(problem: TableProblem, given: Mapping[str, Any]) -> Problem:
    """A table from a file, with the true formula, criterion and published results that its definition gives."""
    formula = _Fields(formula=given.get("formula")).formula
    return _judged(
        replace(problem, truth=truth_of(formula, stacked(problem.train, problem.held_out))) if formula else problem,
        given,
    )


def _judged(problem: Problem, given: Mapping[str, Any]) -> Problem:
    problem = replace(problem, published=_published(given.get("published", {}), problem.names))
    if "criterion" in given:
        return replace(problem, criterion=_criterion(given["criterion"], problem))
    return replace(problem, criterion=THESIS_CRITERION) if problem.truth else problem


def mapping(value: Any, what: str, keys: tuple[str, ...] | None = None) -> dict[Any, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{what} must be a mapping of keys to values, not {value!r:.60}")
    for key in value:
        if keys and key not in keys:
            raise unknown("key", str(key), keys, f"{what} takes {', '.join(keys)}")
    return value


def _generated(name: str, formula: str, ranges: Any, plain: _Fields) -> GeneratedProblem:
    names = _input_names(ranges, "ranges")
    ends, samplings = zip(*(_range(input_name, ranges[input_name]) for input_name in names), strict=True)
    if plain.grid and samplings[0].changed():
        raise InputError("grid takes even steps over a plain [low, high]; leave it out to draw random points")
    if plain.grid and len(names) > 1:
        raise InputError("grid is for one input; leave it out to draw random points")
    if plain.points * len(names) > MAX_VALUES:
        raise InputError(f"points times inputs must be at most {MAX_VALUES:,}")
    logged = tuple(compress(names, (sampling.log for sampling in samplings)))
    signed = tuple(compress(names, (sampling.either_sign for sampling in samplings)))
    truth = Truth(formula, names, ends, logged, signed)
    problem = GeneratedProblem(name=name, target_name=plain.target, truth=truth, points=plain.points, grid=plain.grid)
    # Making a sample also refuses a formula that is not finite on its ranges.
    target = problem.sample(0).clean_target
    check_squarable(target)
    if not np.ptp(target):
        raise InputError("the formula is constant on these ranges")
    return problem


def _range(name: str, given: Any) -> tuple[tuple[float, float], _Sampling]:
    what, keys = f"the range of {name}", ("range", *_Sampling.specs())
    spelled_out = dict(mapping(given, what, keys)) if isinstance(given, dict) else {"range": given}
    ends = _numbers(spelled_out.pop("range", None), what)
    if len(ends) != 2 or not 0 < ends[1] - ends[0] < math.inf:
        raise InputError(f"{what} must be [low, high], not {given}")
    sampling = _Sampling.from_keys(spelled_out)
    if sampling.log and ends[0] <= 0:
        raise InputError(f"{what} must lie above 0 for log; either_sign: true adds the negative values")
    if sampling.either_sign and ends[0] < 0:
        raise InputError(f"with either_sign, {what} is that of its size, and cannot start below 0")
    return (ends[0], ends[1]), sampling


def _crossed_table(table: Any, target: str) -> Dataset:
    """A printed two-way table: the first input runs across, the second down."""
    table = mapping(table, "table", ("axes", "values"))
    names = _input_names(table.get("axes"), "axes")
    axes = [_numbers(table["axes"][name], f"axis {name}") for name in names]
    rows = table.get("values")
    values = [_numbers(row, "a row of values") for row in rows] if isinstance(rows, list) else []
    if len(axes) != 2 or [len(row) for row in values] != [len(axes[0])] * len(axes[1]):
        raise InputError("table needs two axes, and for each value of the second a row as long as the first")
    inputs = np.array([(across, down) for down, across in product(axes[1], axes[0])])
    return Dataset(names, inputs, np.array(values).ravel(), heading=Heading(names, target))


def _input_names(inputs: Any, what: str) -> tuple[str, ...]:
    names = tuple(mapping(inputs, what))
    if not names:
        raise InputError(f"{what} must name at least one input")
    for name in names:
        if not isinstance(name, str) or aliases([name]) != (name,):
            raise InputError(f"an input cannot be called {name!r}; a formula needs a plain name of its own")
    return names


def _numbers(values: Any, what: str) -> list[float]:
    numeric = isinstance(values, list) and all(type(v) in (int, float) and abs(v) < 1e308 for v in values)
    if not (numeric and values):
        raise InputError(f"{what} must be a list of finite numbers, not {values!r:.60}")
    return [float(value) for value in values]


def _published(given: Any, names: tuple[str, ...]) -> Published:
    given = mapping(given, "published", ("source", "formula", "note", "figures"))
    texts = {key: str(value) for key, value in given.items() if key != "figures"}
    if "formula" in texts:
        parse(texts["formula"], names)
    try:
        return Published.of(given.get("figures", ()), **texts)
    except TypeError:
        keys = ", ".join(entry.name for entry in fields(Figures))
        raise InputError(f"figures must be a list of rows, each with {keys}") from None


def _criterion(given: Any, problem: Problem) -> Criterion | None:
    if given is None:
        return None
    chosen = _CriterionFields.from_keys(mapping(given, "criterion", tuple(_CriterionFields.specs())))
    criterion = Criterion(cast(Any, chosen.measure), chosen.threshold or 0.0, chosen.dead_zone)
    if chosen.threshold is not None:
        return criterion
    if not problem.published.formula:
        raise InputError("criterion needs a threshold, or a published formula to take it from")
    rows = problem.sample(0).train
    predicted = values_of(parse(problem.published.formula, rows.names), rows.inputs)
    score = criterion.score(Measures(predicted, rows.target))
    if not math.isfinite(score):
        raise InputError("the published formula is not finite on the data")
    # Rounded down, so that the last bits of one machine's exp neither fail the formula nor change run_id.
    return replace(criterion, threshold=math.floor(score * 1e10) / 1e10)
