"""From each key's values to the cells of a plan: every combination that makes a different search."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from itertools import product
from typing import Any, cast

from hgsfi_dist.batch.plan import Cell, check_size
from hgsfi_dist.data.disturbance import Disturbance
from hgsfi_dist.data.problems import GeneratedProblem, Problem, StudyTable, TableProblem
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.protocol import Method
from hgsfi_dist.methods.registry import DEFAULT_METHOD, find_method
from hgsfi_dist.planning.options import COMMON, placed
from hgsfi_dist.planning.suites import Choices, Entry, Suite, choices_of
from hgsfi_dist.settings import KNOWLEDGE, TABLE_SECONDS, Budget, Settings

SUITE_SECONDS = 10.0
_BUDGET_KEYS = Budget.specs().keys()

Values = tuple[tuple[str, Any], ...]


def plan_cells(suite: Suite, methods: Sequence[Method], defaults: Choices, given: Choices) -> tuple[Cell, ...]:
    grids = [(entry, m, _grid(entry, m, defaults, given)) for entry in suite.entries for m in methods]
    check_size(sum(math.prod(map(len, grid.values())) for _, _, grid in grids), 0)
    cells: dict[str, Cell] = {}
    for entry, method, grid in grids:
        for cell in _cells_of(entry, method, grid):
            if cell.cell_id not in cells or cell.runs > cells[cell.cell_id].runs:
                cells[cell.cell_id] = cell
    _check_all_read(given, cells.values())
    return tuple(cells.values())


def _grid(entry: Entry, method: Method, defaults: Choices, given: Choices) -> Choices:
    """The values of only those keys that this method and problem read, so that the others repeat no run."""
    keys = [*(key for key in COMMON if key not in ("method", "points")), *method.settings.specs()]
    from_file = isinstance(entry.problem, StudyTable) or not entry.problem.in_suite
    usual = {key: [value] for key, value in method.table_defaults.items()} if from_file else {}
    stated = _convergence(entry, method) | _knowledge(entry, method, given) | entry.methods.get(method.name, {})
    choices = defaults | usual | stated | given
    grid = {key: choices[key] for key in keys if key in choices}
    if not isinstance(entry.problem, GeneratedProblem):
        grid |= {key: [COMMON[key].default] for key in Disturbance._fields}
    # A default time limit would make a run with budget.evaluations irreproducible.
    if "budget.seconds" not in given and all(grid[key] == [None] for key in _BUDGET_KEYS):
        if not entry.problem.in_suite:
            grid["budget.seconds"] = [TABLE_SECONDS]
        elif from_file or not (method.untimed and all(find_method(name).untimed for name in defaults["method"])):
            grid["budget.seconds"] = [SUITE_SECONDS]
    return grid


def _convergence(entry: Entry, method: Method) -> Choices:
    """A method with a convergence test stops as soon as it meets the problem's criterion."""
    criterion = entry.problem.criterion
    if method.convergence_key and criterion and criterion.measure == "test_value":
        return {method.convergence_key: [criterion.threshold]}
    return {}


def _knowledge(entry: Entry, method: Method, given: Choices) -> Choices:
    specs = method.settings.specs()
    for key in KNOWLEDGE:
        if key not in specs and any(given.get(key, [entry.knowledge.get(key)])):
            raise _unhonoured(method, key)
    with _placed(entry.problem):
        return {key: choices_of(specs[key], value) for key, value in entry.knowledge.items() if key in specs}


def _check_knowledge(problem: Problem, method: Method, settings: Settings) -> None:
    with _placed(problem):
        if method.check_knowledge:
            method.check_knowledge(settings, lambda: problem.sample(0).train)
        elif isinstance(problem, TableProblem) and problem.train.groups is not None:
            raise _unhonoured(method, "data.group")
        elif isinstance(problem, TableProblem) and problem.train.units is not None:
            raise _unhonoured(method, "data.units")


def _unhonoured(method: Method, key: str) -> InputError:
    return InputError(f"{method.name} cannot honour {key}; leave that out, or use method={DEFAULT_METHOD}")


def _placed(problem: Problem) -> AbstractContextManager[None]:
    return placed(f"problem {problem.name}") if problem.in_suite else nullcontext()


def _cells_of(entry: Entry, method: Method, grid: Choices) -> Iterator[Cell]:
    checked, repeats = set(), entry.problem.repeats if isinstance(entry.problem, StudyTable) else 1
    for values in product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        runs, seed = point.pop("runs"), point.pop("seed")
        disturbance = Disturbance.among({key: point.pop(key) for key in Disturbance._fields})
        budget = _settings(Budget, tuple((key, point.pop(key)) for key in _BUDGET_KEYS))
        settings = _settings(cast(Any, method.settings), tuple(point.items()))
        if settings not in checked:
            checked.add(settings)
            if method.check:
                method.check(settings, entry.problem.names)
            _check_knowledge(entry.problem, method, settings)
        yield Cell(entry.problem, method, settings, budget, disturbance, seed, runs * repeats)


@cache
def _settings(kind: Any, values: Values) -> Any:
    """Settings that have no effect are left at their defaults, so that equal searches have one identity."""
    settings = kind.from_keys(dict(values))
    idle = settings.idle_keys()
    active = {key: value for key, value in values if key not in idle}
    return settings if len(active) == len(values) else kind.from_keys(active)


def _check_all_read(given: Choices, cells: Iterable[Cell]) -> None:
    waiting = given.keys() - (COMMON.keys() - set(Disturbance._fields))
    for cell in cells:
        if not waiting:
            return
        waiting -= cell.settings.specs().keys() - set(cell.settings.idle_keys())
        if isinstance(cell.problem, GeneratedProblem):
            waiting -= set(Disturbance._fields) if cell.disturbance.noise else {"noise", "outliers"}
    for key in sorted(waiting & {"noise", "outliers"}):
        raise InputError(f"{key} applies only to generated data, and these rows are measured")
    for key in sorted(waiting):
        raise InputError(f"{key} has no effect with the other settings, so no run would read it")
