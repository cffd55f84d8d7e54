"""From the keys of a command line to a plan.

For each key, the command line beats a sweep file, which beats the problem, which beats the suite.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from hgsfi_dist.batch.options import ClusterOptions
from hgsfi_dist.batch.plan import Cell, Plan, check_size
from hgsfi_dist.cli.arguments import assignments, single_value, swept_values, table_values
from hgsfi_dist.cli.configs import find_file, read_sweep
from hgsfi_dist.cli.options import COMMON, UNSWEPT, BatchOptions, unread
from hgsfi_dist.cli.suites import Choices, Entry, Suite, load_suite
from hgsfi_dist.data.disturbance import Disturbance
from hgsfi_dist.data.problems import GeneratedProblem
from hgsfi_dist.data.table_settings import TableSettings
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.protocol import Method
from hgsfi_dist.methods.registry import find_method
from hgsfi_dist.settings import TABLE_SECONDS, Budget, Spec

if TYPE_CHECKING:
    from hgsfi_dist.data.user_table import UserTable

SUITE_SECONDS = 10.0
_BUDGET_KEYS = Budget.specs().keys()

Values = tuple[tuple[str, Any], ...]


@dataclass(frozen=True, eq=False)
class Job:
    plan: Plan
    options: BatchOptions
    cluster: ClusterOptions
    tables: "dict[str, UserTable]"  # by problem_id; none for a suite


def plan_job(
    words: Iterable[str], multirun: bool = False, config_dir: Path | None = None, command: Sequence[str] = ()
) -> Job:
    texts = assignments(words)
    unswept = {key: single_value(UNSWEPT[key], texts.pop(key)) for key in UNSWEPT if key in texts}
    options = BatchOptions.from_keys(_among(unswept, BatchOptions.specs()))
    cluster = ClusterOptions.from_keys(_among(unswept, ClusterOptions.specs()))
    swept = read_sweep(find_file("sweep", options.sweep, config_dir)) if options.sweep else {}
    texts, may_sweep = swept | texts, {*swept, *(texts if multirun else ())}
    sources = {
        key: _values(spec, texts.pop(key), may_sweep) for key, spec in TableSettings.specs().items() if key in texts
    }

    suite = load_suite(options.suite, options.problems, config_dir) if options.suite else None
    defaults: Choices = {key: [spec.default] for key, spec in COMMON.items()}
    defaults |= suite.common if suite else {}
    names = swept_values(COMMON["method"], texts["method"]) if "method" in texts else defaults["method"]
    methods = [find_method(name) for name in names]
    given = _given(texts, methods, may_sweep)
    _check_source(options, sources)

    tables: dict[str, UserTable] = {}
    if suite is None:
        from hgsfi_dist.cli.table_suite import table_suite

        suite, tables = table_suite(sources, methods)
    cells = _cells(suite, methods, defaults, given)
    config = {
        "suite": None if tables else suite.name,
        "options": asdict(options),
        "cluster": asdict(cluster),
        "data": sources,
        "defaults": defaults,
        "given": given,
        "swept": {key: values for key, values in given.items() if len(values) > 1},
    }
    return Job(Plan(cells, config, list(command)), options, cluster, tables)


def _among(values: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    return {key: values[key] for key in keys if key in values}


def _given(texts: Mapping[str, str], methods: Sequence[Method], may_sweep: set[str]) -> Choices:
    given = {}
    for key, text in texts.items():
        owners = [specs[key] for specs in (COMMON, *(m.settings.specs() for m in methods)) if key in specs]
        if key in UNSWEPT:
            raise InputError(f"{key} cannot be swept")
        if not owners:
            raise unread(key, [method.name for method in methods])
        given[key] = _values(owners[0], text, may_sweep)
    return given


def _values(spec: Spec, text: str, may_sweep: set[str]) -> list[Any]:
    key = spec.rule.key
    values = table_values(spec, text) if key in TableSettings.specs() else swept_values(spec, text)
    if len(values) > 1 and key not in may_sweep:
        raise InputError(f"{key}={text} is a sweep; add -m to run all its values")
    return values


def _check_source(options: BatchOptions, sources: Choices) -> None:
    if options.suite:
        for key, values in sources.items():
            if values != [TableSettings.specs()[key].default]:
                raise InputError(f"{key} is for your own table, and a suite has its own data; give one or the other")
    elif not all(sources.get("data.path", [None])):
        raise InputError("choose what to run: +suite=NAME, or data.path=FILE data.target=COLUMN (see --help)")
    elif options.problems is not None:
        raise InputError("problems chooses from a suite, and data.path is a single table")


def _cells(suite: Suite, methods: Sequence[Method], defaults: Choices, given: Choices) -> tuple[Cell, ...]:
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
    keys = [*(key for key in COMMON if key != "method"), *method.settings.specs()]
    grid = _among(defaults | _convergence(entry, method) | entry.methods.get(method.name, {}) | given, keys)
    if not isinstance(entry.problem, GeneratedProblem):
        grid |= {key: [COMMON[key].default] for key in Disturbance._fields}
    # A default time limit would make a run with budget.evaluations irreproducible.
    if "budget.seconds" not in given and all(grid[key] == [None] for key in _BUDGET_KEYS):
        if not entry.problem.in_suite:
            grid["budget.seconds"] = [TABLE_SECONDS]
        elif not (method.untimed and all(find_method(name).untimed for name in defaults["method"])):
            grid["budget.seconds"] = [SUITE_SECONDS]
    return grid


def _convergence(entry: Entry, method: Method) -> Choices:
    """A method with a convergence test stops as soon as it meets the problem's criterion."""
    criterion = entry.problem.criterion
    if method.convergence_key and criterion and criterion.measure == "test_value":
        return {method.convergence_key: [criterion.threshold]}
    return {}


def _cells_of(entry: Entry, method: Method, grid: Choices) -> Iterator[Cell]:
    for values in product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        runs, seed = point.pop("runs"), point.pop("seed")
        disturbance = Disturbance.among({key: point.pop(key) for key in Disturbance._fields})
        budget = _settings(Budget, tuple((key, point.pop(key)) for key in _BUDGET_KEYS))
        settings = _settings(cast(Any, method.settings), tuple(point.items()))
        if method.check:
            method.check(settings, entry.problem.names)
        yield Cell(entry.problem, method, settings, budget, disturbance, seed, runs)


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
