"""Suites: the problems of a YAML file, each with the settings that the file gives its methods."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from hgsfi_dist.data.problems import Problem
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.registry import find_method
from hgsfi_dist.planning.configs import find_file, read_suite
from hgsfi_dist.planning.definitions import PROBLEM_KEYS, define_problem, mapping
from hgsfi_dist.planning.options import COMMON, KNOWLEDGE, placed, unknown, unread
from hgsfi_dist.settings import Spec

# The values to run for each key. More than one makes a sweep, as with the two LM arms of the thesis.
Choices = dict[str, list[Any]]

_SUITE_KEYS = ("description", "tables", "methods", "problems")
_DEFAULTS_FOR_PROBLEMS = ("points", "grid", "criterion")


class Entry(NamedTuple):
    problem: Problem
    methods: Mapping[str, Choices]
    knowledge: Mapping[str, Any] = {}  # as the file has it, for whichever method runs


@dataclass(frozen=True)
class Suite:
    name: str
    common: Choices
    entries: tuple[Entry, ...]


def load_problems(suite: str) -> list[Problem]:
    """The problems of a built-in suite, or of a YAML file."""
    return [entry.problem for entry in load_suite(suite).entries]


def load_suite(name: str, only: Collection[str] | None = None, config_dir: Path | None = None) -> Suite:
    path = find_file("suite", name, config_dir)
    content = read_suite(path)
    if "formula" in content:
        problem = {key: content.pop(key) for key in PROBLEM_KEYS if key in content}
        content["problems"] = {path.stem: problem}
    with placed(path):
        definitions = _definitions(content)
        own = (*_SUITE_KEYS, *_DEFAULTS_FOR_PROBLEMS, *KNOWLEDGE)
        common = dict(_flattened({key: value for key, value in content.items() if key not in own}))
        for key in sorted(common.keys() - COMMON.keys()):
            raise unknown("key", key, [*own, *COMMON], "a method's settings go under methods: NAME:")
        choices = {key: choices_of(COMMON[key], value) for key, value in common.items()}
    chosen = _chosen(definitions, only, path.stem)
    with placed(path):
        return Suite(path.stem, choices, tuple(_entry(name, definitions[name], content) for name in chosen))


def _definitions(content: dict[str, Any]) -> dict[str, Any]:
    definitions = content.get("problems")
    if not definitions or not isinstance(definitions, dict):
        raise InputError("needs problems:, with a name and a definition for each; docs/papers.md shows how")
    for name in definitions:
        if not isinstance(name, str):
            raise InputError(f"put the problem name {name} in quotes: without them, YAML reads 4.10 as 4.1")
    return definitions


def _chosen(names: Collection[str], only: Collection[str] | None, suite: str) -> list[str]:
    if only is not None and not only:
        raise InputError("problems must name at least one problem")
    for name in only or ():
        if name not in names and len(names) <= 20:
            raise InputError(f"unknown problem {name!r}; suite {suite} has {', '.join(names)}")
        if name not in names:
            raise unknown("problem", name, names, f"+suite={suite} dry_run=true lists them")
    return [name for name in names if only is None or name in only]


def _entry(name: str, definition: Any, suite: dict[str, Any]) -> Entry:
    methods = _method_choices(suite.get("methods", {}))
    with placed(f"problem {name}"):
        definition = dict(mapping(definition, "its definition"))
        own = {key: definition.pop(key) for key in KNOWLEDGE if key in definition}
        methods = {method: {k: v for k, v in given.items() if k not in own} for method, given in methods.items()}
        for method, choices in _method_choices(definition.pop("methods", {})).items():
            methods[method] = methods.get(method, {}) | choices
        inherited = {key: suite[key] for key in _DEFAULTS_FOR_PROBLEMS if key in suite}
        problem = define_problem(name, definition, inherited)
    knowledge = {key: suite[key] for key in KNOWLEDGE if key in suite} | own
    return Entry(_showing(problem, suite["tables"]) if "tables" in suite else problem, methods, knowledge)


def _showing(problem: Problem, tables: Any) -> Problem:
    """Some rows stand in two of the thesis's tables; a suite shows only its own tables."""
    if not isinstance(tables, list):
        raise InputError("tables must be a list of the thesis's table numbers")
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
