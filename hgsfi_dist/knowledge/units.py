"""The units of a table's columns, as Pint reads them, and the names of units made from those."""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import combinations, islice
from typing import Any, NamedTuple, Self

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.terms import dusted
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.knowledge.columns import position_of

_LONGEST = 100
_POWER = re.compile(r"\*\*\s*(?:[-+]?[\d.]{1,5}|\([-+]?[\d.]{1,5}(?:/[\d.]{1,3})?\))(?![\d.]|\s*\*\*)")
_ARITHMETIC = re.compile(r"\*\*|[-+#,;=]|(?<![\w.])(?!1(?![\w.]))[\d.]")
_MOST_TRIED, _MOST_FACTORS = 3000, 5
_SAME = 1e-7


class Unit(NamedTuple):
    powers: dict[str, float]  # of the base dimensions
    scale: float  # in SI units
    offset: float  # to add first, as for °C
    factors: tuple[str, ...]  # the units that it is written with


@cache
def _registry() -> Any:
    import pint  # slow to import

    return pint.UnitRegistry()


@lru_cache(maxsize=1024)
def read_unit(text: str) -> Unit:
    from pint.util import string_preprocessor

    # Pint works out any arithmetic that it is given, and 9**9**9 would never end.
    if len(text) > _LONGEST or _ARITHMETIC.search(_POWER.sub("", string_preprocessor(text))) or not text:
        raise InputError(f"cannot read the unit {text!r:.60}; write it like kg*m/s^2, or 1 for a pure number")
    registry = _registry()
    try:
        unit = registry.parse_units(text)
        zero, one, two = (float(registry.Quantity(value, unit).to_base_units().magnitude) for value in (0.0, 1.0, 2.0))
    except Exception:  # its parser raises a dozen kinds
        raise InputError(f"unknown unit {text!r}") from None
    if not (0 < one - zero < math.inf and math.isclose(two - one, one - zero)):
        raise InputError(f"{text!r} is logarithmic, or out of range; give its column the unit 1")
    step = registry.Quantity(1.0, unit) - registry.Quantity(0.0, unit)
    scale = dusted(float(step.to_base_units().magnitude))
    factors = tuple(name.replace("delta_degree_Celsius", "kelvin") for name, _ in step.unit_items())
    return Unit(dict(unit.dimensionality), scale, float(f"{zero / scale:.12g}"), factors)


class Units(NamedTuple):
    """By input, and then for the target. A vector has the base dimensions' powers, and the logarithm of the scale."""

    texts: tuple[str | None, ...]
    units: tuple[Unit | None, ...]
    bases: tuple[str, ...]

    @classmethod
    def read(cls, entries: Sequence[str], data: Dataset) -> Self | None:
        """What the user says comes before what the table says."""
        texts = [*(data.units or [None] * len(data.names)), data.heading.target_unit]
        for entry in entries:
            name, colon, text = entry.rpartition(":")
            if not colon:
                raise InputError(f"units must be a mapping by column, such as {{speed: m/s}}, not {entry!r:.60}")
            if text.strip() != "None":
                texts[position_of(name.strip(), data, "units", with_target=True)] = text.strip()
        units = []
        for name, given in zip((*data.names, data.heading.target), texts, strict=True):
            try:
                units.append(None if given is None else read_unit(given))
            except InputError as error:
                raise InputError(f"units: {name}: {error}") from None
        bases = tuple(sorted({base for unit in units if unit for base in unit.powers}))
        return cls(tuple(texts), tuple(units), bases) if any(units) else None

    def vector(self, unit: Unit) -> Floats:
        return np.array([*(unit.powers.get(base, 0.0) for base in self.bases), math.log(unit.scale)])

    @property
    def vectors(self) -> list[Floats | None]:
        return [unit and self.vector(unit) for unit in self.units]

    def name_of(self, vector: Floats) -> str:
        """With as few of the columns' own units as will do, and whole powers if it can."""
        if np.abs(vector).max() < _SAME:
            return "1"
        factors = list(dict.fromkeys(name for unit in self.units[::-1] if unit for name in unit.factors))
        vectors = np.array([self.vector(read_unit(name)) for name in factors]).reshape(len(factors), len(vector))
        few = (places for size in range(1, _MOST_FACTORS) for places in combinations(range(len(factors)), size))
        fitting: list[tuple[float, tuple[int, ...], list[float]]] = []
        for places in *islice(few, _MOST_TRIED), tuple(range(len(factors))):
            if fitting and len(places) > min(fitting)[0]:
                break
            powers = np.linalg.lstsq(vectors[list(places)].T, vector)[0]
            if np.abs(powers @ vectors[list(places)] - vector).max() < _SAME:
                fractions = np.count_nonzero(np.abs(powers - powers.round()) > _SAME)
                fitting.append(
                    (len(places) + 1.5 * fractions + np.abs(powers).sum() / 10, places, powers.round(4).tolist())
                )
        _, places, rounded = min(fitting)
        symbols = [f"{_registry().Unit(factors[place]):~}" for place in places]
        return _written(dict(zip(symbols, rounded, strict=True)))


def _written(powers: dict[str, float]) -> str:
    above, below = (
        [name + f"^{abs(power):g}" * (abs(power) != 1) for name, power in powers.items() if side * power > 0]
        for side in (1, -1)
    )
    under = f"/({'*'.join(below)})" if len(below) > 1 else "".join(f"/{name}" for name in below)
    return ("*".join(above) or "1") + under
