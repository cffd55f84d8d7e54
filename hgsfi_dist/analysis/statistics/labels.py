"""Short names for problems and settings, which say only what tells them apart."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from hgsfi_dist.data.problems import Problem
from hgsfi_dist.methods.registry import BUILT_IN, find_method
from hgsfi_dist.settings import Budget, Spec
from hgsfi_dist.store.stored_batch import StoredCell
from hgsfi_dist.text import spelled

_UNSET = "default"


@cache
def known_specs(method: str) -> dict[str, Spec]:
    """A plug-in's are left out, so that opening a folder imports no module that the folder names."""
    return (find_method(method).settings.specs() if method in BUILT_IN else {}) | Budget.specs()


def changed_settings(cell: StoredCell) -> dict[str, Any]:
    """What is off its default, by key."""
    return cell.settings | cell.budget | cell.disturbance.changed()


def setting_of(cell: StoredCell, key: str) -> Any:
    spec = known_specs(cell.method).get(key)
    return _chosen(cell).get(key, spec.default if spec else _UNSET)


def distinguishing(cells: Sequence[StoredCell]) -> list[dict[str, Any]]:
    """For each cell, its values of whatever differs between the cells of some problem, by short name."""
    rivals = defaultdict(list)
    for cell in cells:
        rivals[cell.problem.problem_id, cell.method].append(_chosen(cell))
    own: dict[str, dict[str, None]] = defaultdict(dict)
    for (_, method), choices in rivals.items():
        own[method] |= dict.fromkeys(_differing(choices))
    shared = _differing(
        [{"method": c.method, **c.budget, **c.disturbance._asdict(), "seed": c.base_seed} for c in cells]
    )
    keys = {method: sorted({*own[method], *shared}, key=_reading_order) for method in own}
    starts: dict[str, int] = {}
    return [dict(_shown(cell, key, starts) for key in keys[cell.method]) for cell in cells]


def _shown(cell: StoredCell, key: str, starts: dict[str, int]) -> tuple[str, Any]:
    """The formulas that a search went on from are too long for a label, so each such start gets a number."""
    value = setting_of(cell, key)
    if cell.method in BUILT_IN and key == find_method(cell.method).earlier_key:
        return "continued", starts.setdefault(spelled(value), len(starts) + 1) if value else 0
    return _short(key, cell.method), value


def label(values: Mapping[str, Any]) -> str:
    return " ".join(value if key == "method" else f"{key}={spelled(value)}" for key, value in values.items())


def some_of(names: Sequence[str], most: int = 4) -> str:
    """For a sentence: all of a few, or the first of many."""
    *others, last = names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return f"{', '.join(others)} and {last}" if others else last


def problem_titles(problems: Iterable[Problem]) -> dict[str, str]:
    """By problem_id. Other data under the same name is another problem, and shows its identity."""
    names = {problem.problem_id: problem.name for problem in problems}
    uses = Counter(names.values())
    return {key: name if uses[name] == 1 else f"{name} ({key[:6]})" for key, name in names.items()}


def _chosen(cell: StoredCell) -> dict[str, Any]:
    run = {**cell.disturbance._asdict(), "seed": cell.base_seed, "version": cell.algorithm_version}
    return {"method": cell.method, **cell.settings, **cell.budget, **run}


def _differing(choices: Sequence[Mapping[str, Any]]) -> list[str]:
    keys = {key for choice in choices for key in choice}
    return [key for key in keys if any(choice.get(key, _UNSET) != choices[0].get(key, _UNSET) for choice in choices)]


def _reading_order(key: str) -> tuple[bool, bool, str]:
    return key != "method", key != "lm.enabled", key


def _short(key: str, method: str) -> str:
    return key.removeprefix("ga.").removeprefix(f"{method}.").removesuffix(".enabled")
