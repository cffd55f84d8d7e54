"""Why runs failed: each cause once, in a line."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from hgsfi_dist.text import counted

_MOST_CAUSES, _MOST_PROBLEMS, _MOST_CHARACTERS = 10, 3, 300
_PLACE = re.compile(r"(.*?)( \([^()]*, line \d+\))?", re.DOTALL)
_FIGURE = re.compile(r"0x[0-9a-f]+|\b[0-9a-f]{16,}\b|-?\d[\d.]*(e[-+]?\d+)?")


class Failure(NamedTuple):
    problem: str
    error: str


def causes(failures: Iterable[Failure]) -> list[str]:
    """The commonest first."""
    failures = list(failures)
    groups = _grouped(failures, lambda error: error)
    if len(groups) > _MOST_CAUSES:
        groups = _grouped(failures, _without_figures)
    lines = list(map(_line, groups[:_MOST_CAUSES]))
    if rest := groups[_MOST_CAUSES:]:
        others = f"{counted(sum(map(len, rest)), 'run')} with {counted(len(rest), 'other cause')}"
        lines.append(f"  {others}; see the error column of runs/")
    return lines


def _grouped(failures: Iterable[Failure], cause_of: Callable[[str], object]) -> list[list[Failure]]:
    groups = defaultdict(list)
    for failure in failures:
        groups[cause_of(failure.error)].append(failure)
    return sorted(groups.values(), key=len, reverse=True)


def _parts(error: str) -> tuple[str, str]:
    """What was raised, and where."""
    match = _PLACE.fullmatch(error)
    assert match
    return match[1], match[2] or ""


def _without_figures(error: str) -> tuple[str, str]:
    """One fault may quote another seed or value in every run."""
    message, place = _parts(error)
    return _FIGURE.sub("", message), place


def _line(group: list[Failure]) -> str:
    problems = list(dict.fromkeys(failure.problem for failure in group))
    where = ", ".join(problems) if len(problems) <= _MOST_PROBLEMS else counted(len(problems), "problem")
    example = ", such as" if len({failure.error for failure in group}) > 1 else ""
    message, place = _parts(group[0].error)
    message = " ".join(message.split())
    cut = message if len(message) <= _MOST_CHARACTERS else f"{message[:_MOST_CHARACTERS]}..."
    return f"  {counted(len(group), 'run')} on {where}{example}: {cut}{place}"
