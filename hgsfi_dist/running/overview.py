"""What a plan is about to do, in words."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from hgsfi_dist.batch.plan import Cell, Plan
from hgsfi_dist.data.problems import GeneratedProblem
from hgsfi_dist.methods.registry import differences
from hgsfi_dist.planning.job import Job
from hgsfi_dist.planning.options import COMMON
from hgsfi_dist.text import counted, printable, spelled

_LISTED_CELLS = 500
_MOST_NOTES, _MOST_NAMES = 6, 3


def headline(plan: Plan) -> str:
    problems = counted(len({cell.problem.name for cell in plan.cells}), "problem")
    limits = [cell.budget.max_seconds or 0 for cell in plan.cells]
    limit = f", at most {max(limits):g} s each" if all(limits) else ""
    return f"{counted(plan.n_runs, 'run')} of {', '.join(_by_method(plan.cells))} on {problems}{limit}"


def print_remarks(job: Job, every: bool) -> None:
    """What reading the tables turned up, such as rows that were skipped."""
    for line in dict.fromkeys(f"{table.path}: {note}" for table in job.tables.values() for note in table.notes):
        print(printable(line))
    # A remark on many tables comes first, and the rest must leave room for the results.
    notes = sorted(job.notes.items(), key=lambda note: -len(note[1]))
    shown = len(notes) if every else _MOST_NOTES
    for note, names in notes[:shown]:
        about = ", ".join(names) if every or len(names) <= _MOST_NAMES else counted(len(names), "table")
        print(printable(f"{about}: {note}"))
    if hidden := len(notes[shown:]):
        print(f"A dry run shows {counted(hidden, 'more remark')} on the tables.")


def print_plan(plan: Plan) -> None:
    from hgsfi_dist.analysis.tables.table import Table
    from hgsfi_dist.analysis.tables.terminal import print_tables

    sizes = Counter(name for name, _ in {(cell.problem.name, cell.problem.n_rows) for cell in plan.cells})
    resized = {name for name, count in sizes.items() if count > 1}
    rows = [
        {
            "Problem": cell.problem.name,
            "Method": cell.method.name,
            "Runs": cell.runs,
            "Settings": _changes(cell, plan.config["given"], resized),
        }
        for cell in plan.cells[:_LISTED_CELLS]
    ]
    hidden = len(plan.cells) - len(rows)
    notes = [f"{hidden:,} more rows are left out." if hidden else "", "This is a dry run: nothing was run."]
    print_tables([Table.of("plan", f"Plan: {headline(plan)}", rows, notes)])
    print_unequal_terms(plan)


def _changes(cell: Cell, given: Collection[str], resized: Collection[str]) -> str:
    """The settings that are off their defaults, or that the user gave."""
    values: dict[str, Any] = {**cell.disturbance._asdict(), "seed": cell.base_seed}
    shown = {key: value for key, value in values.items() if value != COMMON[key].default or key in given}
    if isinstance(cell.problem, GeneratedProblem) and (cell.problem.name in resized or "points" in given):
        shown["points"] = cell.problem.points
    for settings in (cell.settings, cell.budget):
        specs = settings.specs()
        read = (specs.keys() & given) - set(settings.idle_keys())
        shown |= {key: getattr(settings, specs[key].column) for key in read}
        shown |= settings.changed()
    if shown.pop(cell.method.earlier_key or "", None):  # a long list of formulas
        shown["continued"] = True
    return _words(sorted(shown.items())) or "defaults"


def print_unequal_terms(plan: Plan) -> None:
    if lines := unequal_terms(plan):
        print("", *lines, sep="\n")


def unequal_terms(plan: Plan) -> list[str]:
    """Lines that say where the methods of one batch do not compete on equal terms."""
    methods = _by_method(plan.cells)
    if len(methods) == 1:
        return []
    lines = []
    for what, describe in _TERMS.items():
        terms = {name: " or ".join(dict.fromkeys(map(describe, cells))) for name, cells in methods.items()}
        if len(set(terms.values())) > 1:
            lines += [f"The methods differ in {what}:", *(f"  {name}: {term}" for name, term in terms.items())]
    return lines + differences(methods)


def _by_method(cells: Sequence[Cell]) -> dict[str, list[Cell]]:
    methods: dict[str, list[Cell]] = {}
    for cell in cells:
        methods.setdefault(cell.method.name, []).append(cell)
    return methods


def _words(values: Iterable[tuple[str, Any]]) -> str:
    return " ".join(f"{key}={spelled(value)}" for key, value in values)


def _primitives(cell: Cell) -> str:
    return " ".join(sorted(getattr(cell.settings, "primitives", ()))) or "its own"


def _stopping_rule(cell: Cell) -> str:
    values = {key: cell.settings.value_of(key) for key in cell.method.stopping_keys if key in cell.settings.specs()}
    rule = _words((key, value) for key, value in values.items() if value is not None)
    if cell.method.stops_when_exact:
        return f"{rule}, or an exact fit"
    return rule or ("no limit on generations" if values else "its own")


_TERMS: dict[str, Callable[[Cell], str]] = {
    "budget": lambda cell: _words(cell.budget.changed().items()) or "none",
    "primitives": _primitives,
    "stopping rule": _stopping_rule,
}
