"""What every formula must obey. Each constraint bounds the value, the slope or the curvature on a box."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.knowledge.columns import position_of

MAX_CONSTRAINTS, _LONGEST = 50, 500
_SHAPES = {"increasing": (1, 1), "decreasing": (1, -1), "convex": (2, 1), "concave": (2, -1)}
_USAGE = "increasing(x), decreasing(x), convex(x), concave(x), between(0, 1), at(x=0) == 0 or domain(x, 0, 50)"
_CALL = re.compile(r"\s*(\w+)\s*\((.*?)\)\s*(?:==?([^=]+))?", re.DOTALL)
_ROUNDING = 1e-10  # of the target's size


class Box(NamedTuple):
    low: Floats
    high: Floats


class Demand(NamedTuple):
    """The derivative of this order by this input lies from `least` to `most`, all over the box."""

    text: str
    box: Box
    order: int
    column: int
    least: float
    most: float

    @property
    def is_anchor(self) -> bool:
        return self.least == self.most


class Constraints(NamedTuple):
    demands: tuple[Demand, ...]  # the first only asks that the formula be finite
    observed: Box
    size: float  # of the target

    @property
    def domain(self) -> Box:
        return self.demands[0].box

    @property
    def tolerance(self) -> float:
        return _ROUNDING * self.size

    @classmethod
    def read(cls, texts: Sequence[str], data: Dataset) -> Self | None:
        if not texts:
            return None
        if len(texts) > MAX_CONSTRAINTS or max(map(len, texts)) > _LONGEST:
            raise InputError(f"constraints: give at most {MAX_CONSTRAINTS}, of up to {_LONGEST} characters each")
        observed = Box(data.inputs.min(axis=0), data.inputs.max(axis=0))
        domain, read = Box(observed.low.copy(), observed.high.copy()), []
        for text in texts:
            try:
                read.append(_read(" ".join(text.split()), data, domain))
            except InputError as error:
                raise InputError(f"constraints: {text!r:.80}: {error}") from None
        demands = [_at(demand, fixed) for demand, fixed in read if demand]
        _check_compatible(demands)
        finite = Demand("a finite value on the domain", domain, 0, 0, -math.inf, math.inf)
        return cls(
            (finite, *demands),
            observed,
            float(np.median(np.abs(data.target))) or float(np.abs(data.target).max()) or 1.0,
        )


def _read(text: str, data: Dataset, domain: Box) -> tuple[Demand | None, dict[int, float]]:
    """The demand, and the inputs that it fixes. The domain is widened in place."""
    parts = _CALL.fullmatch(text)
    word, inside, value = parts.groups() if parts else ("", "", None)

    def column(name: str) -> int:
        return position_of(name.strip().strip("'\""), data, "constraints")

    def widen(position: int, *values: float) -> None:
        domain.low[position], domain.high[position] = (
            min(domain.low[position], *values),
            max(domain.high[position], *values),
        )

    match word, inside.split(","), value:
        case shape, _, None if shape in _SHAPES:
            order, sign = _SHAPES[shape]
            return Demand(text, domain, order, column(inside), *sorted((0.0, sign * math.inf))), {}
        case "between", [low, high], None:
            return Demand(text, domain, 0, 0, *_range(_end(low, -math.inf), _end(high, math.inf))), {}
        case "domain", [*name, low, high], None if name:
            widen(column(",".join(name)), *_range(_number(low), _number(high)))
            return None, {}
        case "at", pairs, str(wanted) if all("=" in pair for pair in pairs):
            fixed = {column(pair.rpartition("=")[0]): _number(pair.rpartition("=")[2]) for pair in pairs}
            for position, place in fixed.items():
                widen(position, place)
            return Demand(text, domain, 0, 0, _number(wanted), _number(wanted)), fixed
    raise InputError(f"write it like {_USAGE}")


def _at(demand: Demand, fixed: dict[int, float]) -> Demand:
    box = Box(demand.box.low.copy(), demand.box.high.copy())
    for position, place in fixed.items():
        box.low[position] = box.high[position] = place
    return demand._replace(box=box)


def _end(text: str, open_end: float) -> float:
    return open_end if text.strip().lower() in ("none", "null", str(open_end)) else _number(text)


def _number(text: str) -> float:
    if "inf" in text.lower() or not math.isfinite(value := values_of(parse(text, ()), np.zeros((1, 0)))[0]):
        raise InputError(f"{text.strip()} must be a finite number")
    return float(value)


def _range(low: float, high: float) -> tuple[float, float]:
    if not low < high:
        raise InputError("the lower end must come first, and lie below the upper")
    return low, high


def _check_compatible(demands: Sequence[Demand]) -> None:
    values = [demand for demand in demands if not demand.order]
    for one in values:
        for other in values:
            if one.least <= other.most:
                continue
            # Where the first lies above the second, the formula must rise on the way from the second to it.
            ahead, behind = one.box.low > other.box.high, one.box.high < other.box.low
            slopes = [demand for demand in demands if demand.order == 1]
            barred = [d for d in slopes if (ahead[d.column] and d.most == 0) or (behind[d.column] and d.least == 0)]
            if {demand.column for demand in barred} == set(np.flatnonzero(ahead | behind).tolist()):
                texts = " and ".join(demand.text for demand in (other, one, *barred))
                raise InputError(f"constraints: no formula can obey {texts} at once")
