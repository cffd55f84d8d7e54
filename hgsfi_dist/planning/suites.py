"""Suites: the problems of a YAML file, each with the settings that the file gives its methods."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hgsfi_dist.batch.plan import check_size
from hgsfi_dist.data.names import RespellNames, listed
from hgsfi_dist.data.problems import Problem
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.registry import find_method
from hgsfi_dist.planning.configs import find_file, read_suite
from hgsfi_dist.planning.definitions import PROBLEM_KEYS, define_problem, mapping, with_judgement
from hgsfi_dist.planning.options import COMMON, MEASURED_POINTS, Choices, as_path, placed, unknown, unread
from hgsfi_dist.planning.table_lists import listed_tables, names_files
from hgsfi_dist.settings import KNOWLEDGE, Spec

if TYPE_CHECKING:
    from hgsfi_dist.planning.table_suite import TableProblems

__all__ = ["Choices", "Entry", "Suite", "choices_of", "load_problems", "load_suite"]

_SUITE_KEYS = ("description", "tables", "target", "data", "methods", "problems")
_DEFAULTS_FOR_PROBLEMS = ("points", "grid", "criterion")
_FILE_PROBLEM_KEYS = ("data", "target", "formula", "criterion", "published")


class Entry(NamedTuple):
    problem: Problem
    methods: Mapping[str, Choices]
    knowledge: Mapping[str, Any] = {}  # as the file has it, for whichever method runs


@dataclass(frozen=True)
class Suite:
    name: str
    common: Choices
    entries: tuple[Entry, ...]
    notes: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the tables that each remark is about


def load_problems(suite: str) -> list[Problem]:
    """The problems of a built-in suite, or of a YAML file."""
    return [entry.problem for entry in load_suite(suite).entries]


def load_suite(
    name: str,
    only: Collection[str] | None = None,
    config_dir: Path | None = None,
    given: Choices | None = None,
    respell_inputs: RespellNames | None = None,
) -> Suite:
    """`given` has the keys that change a problem itself, `points` and `data.*`, which beat the file's."""
    path = find_file("suite", name, config_dir)
    content = _with_data_nested(read_suite(path))
    if "formula" in content:
        problem = {key: content.pop(key) for key in (*PROBLEM_KEYS, "data") if key in content}
        content["problems"] = {path.stem: problem}
    with placed(path):
        definitions = _definitions(content, path.parent)
        own = (*_SUITE_KEYS, *_DEFAULTS_FOR_PROBLEMS, *KNOWLEDGE)
        common = dict(_flattened({key: value for key, value in content.items() if key not in own}))
        for key in sorted(common.keys() - COMMON.keys()):
            raise unknown("key", key, [*own, *COMMON], "a method's settings go under methods: NAME:")
        choices = {key: choices_of(COMMON[key], value) for key, value in common.items()}
    definitions = {name: definitions[name] for name in _chosen(definitions, only, path.stem)}
    maker = _Maker(content, path.parent, given or {}, respell_inputs)
    maker.check_all_read(definitions.values())
    with placed(path):
        return Suite(path.stem, choices, maker.entries(definitions), maker.notes)


def _definitions(content: dict[str, Any], folder: Path) -> dict[str, dict[str, Any]]:
    has_files = "tables" in content and names_files(content["tables"])
    files = listed_tables(content.pop("tables"), folder) if has_files else {}
    definitions = content.get("problems") or {}
    if not (definitions or files) or not isinstance(definitions, dict):
        raise InputError("needs problems:, with a name and a definition for each; docs/papers.md shows how")
    for name, definition in definitions.items():
        if not isinstance(name, str):
            raise InputError(f"put the problem name {name} in quotes: without them, YAML reads 4.10 as 4.1")
        with placed(f"problem {name}"):
            own, base = _with_data_nested(mapping(definition, "its definition")), files.pop(name, None)
            # A problem of a listed table's name adds to what the list says.
            definitions[name] = base | own | {"data": base["data"] | _data_keys(own)} if base else own
    definitions |= files
    for key in sorted(content.keys() & {"target", "data"}):
        if not any("data" in definition for definition in definitions.values()):
            raise InputError(f"{key} at the top is for tables from files, and this suite has none")
    return definitions


def _with_data_nested(content: dict[Any, Any]) -> dict[Any, Any]:
    """`data.target: y` is `data: {target: y}`."""
    dotted = {key: key.removeprefix("data.") for key in content if str(key).startswith("data.")}
    if not dotted:
        return content
    data = mapping(content.get("data", {}), "data") | {short: content[key] for key, short in dotted.items()}
    return {key: value for key, value in content.items() if key not in dotted} | {"data": data}


def _data_keys(content: Mapping[str, Any]) -> dict[str, Any]:
    return ({"target": content["target"]} if "target" in content else {}) | mapping(content.get("data", {}), "data")


class _Maker:
    """Makes the entries of one suite from their definitions."""

    def __init__(self, suite: dict[str, Any], folder: Path, given: Choices, respell: RespellNames | None) -> None:
        self._suite, self._folder, self._respell = suite, folder, respell
        self._points = [points for points in given.get("points", []) if points is not None]
        self._sources = {key: values for key, values in given.items() if key != "points"}
        self.notes: dict[str, list[str]] = {}

    def check_all_read(self, definitions: Collection[Mapping[str, Any]]) -> None:
        from_files = any("data" in definition for definition in definitions)
        for key, values in self._sources.items():
            if values != [TableSettings.specs()[key].default] and (key == "data.path" or not from_files):
                raise InputError(f"{key} is for your own table, and a suite has its own data; give one or the other")
        if self._points and not any("ranges" in definition for definition in definitions):
            raise InputError(MEASURED_POINTS)
        check_size(len(self._points) * len(definitions), 0)

    def entries(self, definitions: Mapping[str, dict[str, Any]]) -> tuple[Entry, ...]:
        """All are tried, so that one refusal names every table that cannot be read."""
        methods, entries, faults = _method_choices(self._suite.get("methods", {})), [], {}
        for name, definition in definitions.items():
            try:
                entries += self._entries(name, dict(definition), methods)
            except InputError as error:
                faults[name] = error
        for name, fault in faults.items():
            others = f"; also at fault: {listed(list(faults)[1:])}" if len(faults) > 1 else ""
            raise InputError(f"problem {name}: {fault}{others}") from fault
        return tuple(entries)

    def _entries(self, name: str, definition: dict[str, Any], shared: Mapping[str, Choices]) -> list[Entry]:
        own = {key: definition.pop(key) for key in KNOWLEDGE if key in definition}
        methods = {method: {k: v for k, v in given.items() if k not in own} for method, given in shared.items()}
        for method, choices in _method_choices(definition.pop("methods", {})).items():
            methods[method] = methods.get(method, {}) | choices
        knowledge = {key: self._suite[key] for key in KNOWLEDGE if key in self._suite} | own
        inherited = {key: self._suite[key] for key in _DEFAULTS_FOR_PROBLEMS if key in self._suite}
        problems = (self._from_file if "data" in definition else self._defined)(name, definition, inherited)
        if "tables" in self._suite:
            problems = [_showing(problem, self._suite["tables"]) for problem in problems]
        return [Entry(problem, methods, knowledge) for problem in problems]

    def _defined(self, name: str, definition: dict[str, Any], inherited: dict[str, Any]) -> list[Problem]:
        stated = (inherited | definition).get("points")
        if "ranges" not in definition or not (self._points or isinstance(stated, list)):
            return [define_problem(name, definition, inherited)]
        counts = self._points or choices_of(COMMON["points"], stated)
        return [define_problem(name, definition | {"points": points}, inherited) for points in counts]

    def _from_file(self, name: str, definition: dict[str, Any], inherited: dict[str, Any]) -> list[Problem]:
        keys = _data_keys(self._suite) | _data_keys(mapping(definition, "a table's definition", _FILE_PROBLEM_KEYS))
        for key in ("path", "test_path"):
            if isinstance(keys.get(key), str):
                keys[key] = str(self._folder / as_path(keys[key]))
        tables = self._tables.of_suite(name, {f"data.{key}": value for key, value in keys.items()})
        return [with_judgement(table, inherited | definition) for table in tables]

    @cached_property
    def _tables(self) -> "TableProblems":
        # Reading a table needs PyArrow, which other suites should not wait for.
        from hgsfi_dist.planning.table_suite import TableProblems

        tables = TableProblems({key: v for key, v in self._sources.items() if key != "data.path"}, self._respell)
        self.notes = tables.notes
        return tables


def _chosen(names: Collection[str], only: Collection[str] | None, suite: str) -> list[str]:
    if only is not None and not only:
        raise InputError("problems must name at least one problem")
    for name in only or ():
        if name not in names and len(names) <= 20:
            raise InputError(f"unknown problem {name!r}; suite {suite} has {', '.join(names)}")
        if name not in names:
            raise unknown("problem", name, names, f"+suite={suite} dry_run=true lists them")
    return [name for name in names if only is None or name in only]


def _showing(problem: Problem, tables: Collection[int]) -> Problem:
    """Some rows stand in two of the thesis's tables; a suite shows only its own tables."""
    figures = tuple(
        replace(
            row,
            tables=tuple(number for number in row.tables if number in tables),
            correct_tables=tuple(number for number in row.correct_tables if number in tables),
        )
        for row in problem.published.figures
    )
    return replace(problem, published=replace(problem.published, figures=figures))


def _method_choices(methods: Any) -> dict[str, Choices]:
    by_method: dict[str, Choices] = {}
    for name, settings in mapping(methods, "methods").items():
        specs, by_method[name] = find_method(name).settings.specs(), {}
        by_column = [key for key, spec in specs.items() if spec.rule.by_column]
        for key, value in _flattened(mapping(settings, f"methods: {name}"), whole=by_column):
            if key in COMMON:
                raise InputError(f"{key} is the same for all methods, so it goes at the top of the file")
            if key not in specs:
                raise unread(key, [name])
            by_method[name][key] = choices_of(specs[key], value)
    return by_method


def choices_of(spec: Spec, value: Any) -> list[Any]:
    several = value and isinstance(value, list) and (spec.kind is not tuple or isinstance(value[0], list | dict))
    return list(dict.fromkeys(map(spec.checked, value if several else [value])))


def _flattened(content: Mapping[Any, Any], prefix: str = "", whole: Collection[str] = ()) -> Iterator[tuple[str, Any]]:
    """`ga: {population: 9}` and `ga.population: 9` are the same key. Those in `whole` take a mapping as their value."""
    for key, value in content.items():
        if value and isinstance(value, dict) and f"{prefix}{key}" not in whole:
            yield from _flattened(value, f"{prefix}{key}.", whole)
        else:
            yield f"{prefix}{key}", value
