"""From settings by key, as plain Python values, to a plan.

For each key, a given value beats the problem's, which beats the suite's.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from hgsfi_dist.batch.options import ClusterOptions
from hgsfi_dist.batch.plan import Plan
from hgsfi_dist.data.names import RespellNames
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.protocol import Method
from hgsfi_dist.methods.registry import find_method
from hgsfi_dist.planning.cells import plan_cells
from hgsfi_dist.planning.options import COMMON, MEASURED_POINTS, UNSWEPT, BatchOptions, unread
from hgsfi_dist.planning.suites import Choices, Entry, Suite, load_suite
from hgsfi_dist.settings import Settings, Spec

if TYPE_CHECKING:
    from hgsfi_dist.data.user_table import UserTable
    from hgsfi_dist.planning.earlier_search import EarlierSearch

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True, eq=False)
class Job:
    plan: Plan
    options: BatchOptions
    cluster: ClusterOptions
    tables: "dict[str, UserTable]"  # by problem_id; none for a suite or a study
    notes: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the tables of a study that each is about


def plan_job(
    settings: Mapping[str, Any],
    sweep: Mapping[str, Iterable[Any]] | None = None,
    config_dir: Path | None = None,
    command: Sequence[str] = (),
    respell_inputs: RespellNames | None = None,
) -> Job:
    """`settings` has one value for each key, and `sweep` has several: all their combinations are run."""
    options, cluster = _among(settings, BatchOptions), _among(settings, ClusterOptions)
    wanted = {key: [value] for key, value in settings.items() if key not in UNSWEPT} | _swept(sweep or {}, settings)
    earlier = _earlier_search(options, wanted)
    wanted = (earlier.source_keys() if earlier else {}) | wanted
    sources = {key: _checked(spec, wanted.pop(key)) for key, spec in TableSettings.specs().items() if key in wanted}

    shaping = sources | {"points": _checked(COMMON["points"], wanted.get("points", []))}
    suite = load_suite(options.suite, options.problems, config_dir, shaping, respell_inputs) if options.suite else None
    defaults: Choices = {key: [spec.default] for key, spec in COMMON.items()} | (suite.common if suite else {})
    methods = [find_method(name) for name in _checked(COMMON["method"], wanted.get("method", defaults["method"]))]
    wanted = (earlier.method_keys(methods) if earlier else {}) | wanted
    given = {key: _checked(_spec(key, methods), values) for key, values in wanted.items()}

    tables: dict[str, UserTable] = {}
    if suite is None:
        _check_source(options, shaping)
        suite, tables = _own_tables(sources, respell_inputs, earlier)
    config: dict[str, Any] = {
        "suite": None if tables else suite.name,
        "options": asdict(options),
        "cluster": asdict(cluster),
        "data": sources,
        "defaults": defaults,
        "given": given,
        "swept": {key: values for key, values in given.items() if len(values) > 1},
    }
    if earlier:
        config["continued"] = earlier.record
    cells = plan_cells(suite, methods, defaults, given)
    if tables:  # a folder's answer is that of the last command, whatever else it holds
        config["answered_by"] = {cell.cell_id: cell.runs for cell in cells}
    return Job(Plan(cells, config, list(command)), options, cluster, tables, suite.notes)


def _earlier_search(options: BatchOptions, wanted: Choices) -> "EarlierSearch | None":
    if options.continue_from is None:
        return None
    from hgsfi_dist.planning.earlier_search import EarlierSearch  # it needs pandas

    return EarlierSearch(options, wanted)


def _own_tables(
    sources: Choices, respell_inputs: RespellNames | None, earlier: "EarlierSearch | None"
) -> "tuple[Suite, dict[str, UserTable]]":
    # Reading a table needs PyArrow, which a suite's refusal should not wait for.
    from hgsfi_dist.planning.table_suite import TableProblems

    tables = TableProblems(sources, respell_inputs)
    problems = tables.own(earlier.fairly_tested if earlier else lambda table: table)
    entries = tuple(Entry(problem, {}) for problem in problems)
    return Suite(entries[0].problem.name, {}, entries, tables.notes), tables.answered


def _among(settings: Mapping[str, Any], kind: type[S]) -> S:
    return kind.from_keys({key: settings[key] for key in kind.specs() if key in settings})


def _swept(sweep: Mapping[str, Iterable[Any]], settings: Mapping[str, Any]) -> Choices:
    choices = {}
    for key, values in sweep.items():
        if key in UNSWEPT:
            raise InputError(f"{key} takes one value, and cannot be swept")
        if key in settings:
            raise InputError(f"{key} is both set and swept")
        choices[key] = [] if isinstance(values, str) or not isinstance(values, Iterable) else list(values)
        if not choices[key]:
            raise InputError(f"the sweep of {key} needs a list of values, not {values!r}")
    return choices


def _spec(key: str, methods: Sequence[Method]) -> Spec:
    for specs in (COMMON, *(method.settings.specs() for method in methods)):
        if key in specs:
            return specs[key]
    raise unread(key, [method.name for method in methods])


def _checked(spec: Spec, values: Iterable[Any]) -> list[Any]:
    """The distinct values, in the order given."""
    return list(dict.fromkeys(map(spec.checked, values)))


def _check_source(options: BatchOptions, sources: Choices) -> None:
    if not all(sources.get("data.path", [None])):
        raise InputError("choose what to run: +suite=NAME, or data.path=FILE data.target=COLUMN (see --help)")
    if any(sources["points"]):
        raise InputError(MEASURED_POINTS)
    if options.problems is not None:
        raise InputError("problems chooses from a suite, and data.path is a single table")
