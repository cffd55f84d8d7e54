"""The settings that a tuning may choose among, and the cells that a choice of them makes."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hgsfi_dist.batch.plan import Cell
from hgsfi_dist.errors import InputError
from hgsfi_dist.settings import Rule, Spec
from hgsfi_dist.tuning.options import Interval

Point = dict[str, Any]  # a value for each tuned key
Axis = Interval | list[Any]

_PROBES = 100


@dataclass(frozen=True, eq=False)
class Space:
    axes: dict[str, Axis]
    # The defaults: a cell for each problem and condition. Every point is measured on the same ones.
    cells: tuple[Cell, ...]

    def cells_at(self, point: Point) -> list[Cell]:
        """Raises InputError if the method refuses these values together."""
        return [_cell_at(cell, point) for cell in self.cells]

    def size(self) -> float:
        """How many points it has."""
        return math.prod(map(_length, self.axes.values()))

    def coordinates(self, point: Point) -> list[float]:
        """From 0 to 1 along each interval, and a 0 or a 1 for each choice."""
        return [place for key, axis in self.axes.items() for place in _coordinates(axis, point[key])]


def space_of(axes: Mapping[str, Axis], cells: Sequence[Cell]) -> Space:
    """Cells that read no tuned key are left out, and so are those that differ from another only in tuned keys."""
    specs = cells[0].settings.specs()
    axes = {key: _checked(key, axes[key], specs) for key in sorted(axes)}
    probes, read = list(_probes(axes)), set[str]()
    kept: dict[tuple[str, ...], Cell] = {}
    # Of the thesis's two arms, the method's own default stands for the defaults when lm.enabled is tuned.
    for cell in sorted(cells, key=lambda cell: len(cell.settings.changed().keys() & axes.keys())):
        made = _allowed(cell, probes)
        if own := {key for one in made for key in axes.keys() - set(one.settings.idle_keys())}:
            kept.setdefault(tuple(one.cell_id for one in made), cell)
            read |= own
    for key in sorted(axes.keys() - read):
        raise InputError(f"{key} has no effect with the other settings, so no run would read it")
    return Space(dict(axes), tuple(cell for cell in cells if cell in kept.values()))


def entry_of(key: str, specs: Mapping[str, Spec]) -> tuple[str, str] | None:
    """For a key such as `regressor.parameters.C`, the key of the mapping and the name within it."""
    names = (name for name, spec in specs.items() if spec.rule.by_column and key.startswith(f"{name}."))
    return next(((name, key[len(name) + 1 :]) for name in names), None)


def _checked(key: str, axis: Axis, specs: Mapping[str, Spec]) -> Axis:
    spec = specs.get(key) or Spec(key, float, False, None, Rule(key, "An entry of a mapping"))
    if not isinstance(axis, Interval):
        return list(dict.fromkeys(map(spec.checked, axis)))
    if spec.kind not in (int, float):
        raise InputError(f"{key} is not a number, so it has no interval; list its values as a,b,c")
    low, high = spec.checked(axis.low), spec.checked(axis.high)
    if None in (low, high) or not low < high:
        raise InputError(f"the interval of {key} must go from a lower number to a higher one")
    if axis.log and low <= 0:
        raise InputError(f"the interval of {key} must start above 0 to be searched on a log scale")
    if not (axis.whole or spec.kind is int):
        return Interval(low, high, axis.log)
    if math.ceil(low) >= math.floor(high):
        raise InputError(f"the interval of {key} must hold at least two whole numbers")
    return Interval(math.ceil(low), math.floor(high), axis.log, whole=True)


def _cell_at(cell: Cell, point: Point) -> Cell:
    """Settings that have no effect stay at their defaults, as in a sweep, so that equal searches are one."""
    values, kind, specs = cell.settings.changed(), type(cell.settings), cell.settings.specs()
    for key, value in point.items():
        if entry := entry_of(key, specs):
            values[entry[0]] = (*values.get(entry[0], ()), f"{entry[1]}: {value}")
        else:
            values[key] = value
    settings = kind.from_keys(values)
    if idle := values.keys() & set(settings.idle_keys()):
        settings = kind.from_keys({key: value for key, value in values.items() if key not in idle})
    if cell.method.check:
        cell.method.check(settings, cell.problem.names)
    return replace(cell, settings=settings)


def _probes(axes: Mapping[str, Axis]) -> Iterator[Point]:
    """Corners of the space."""
    draw = random.Random(0)
    ends = {key: [axis.low, axis.high] if isinstance(axis, Interval) else axis for key, axis in axes.items()}
    for values in dict.fromkeys(tuple(map(draw.choice, ends.values())) for _ in range(_PROBES)):
        yield dict(zip(ends, values, strict=True))


def _allowed(cell: Cell, points: Sequence[Point]) -> list[Cell]:
    made, refusals = [], []
    for point in points:
        try:
            made.append(_cell_at(cell, point))
        except InputError as refusal:
            refusals.append(refusal)
    if not made:
        raise refusals[0]
    return made


def _length(axis: Axis) -> float:
    if isinstance(axis, Interval):
        return axis.high - axis.low + 1 if axis.whole else math.inf
    return len(axis)


def _coordinates(axis: Axis, value: Any) -> list[float]:
    if not isinstance(axis, Interval):
        return [float(value == choice) for choice in axis]
    low, place, high = (math.log(number) if axis.log else number for number in (axis.low, value, axis.high))
    return [(place - low) / (high - low)]
