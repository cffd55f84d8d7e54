"""From `key=value` words to checked values.

Numbers, switches and sweeps go through Hydra's override grammar. Paths, names and formulas do not: it would
read problem 4.10 as 4.1, expand `${...}`, and refuse spaces, brackets and accents.
"""

import math
import os
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ChoiceSweep, RangeSweep
from hydra.errors import HydraException

from hgsfi_dist.batch.plan import MAX_CELLS
from hgsfi_dist.cli.options import unknown
from hgsfi_dist.errors import InputError
from hgsfi_dist.settings import Settings, Spec

# A quote counts only around a whole item, so that an apostrophe can stand in a name.
_TOKEN = re.compile(r"""(?:^|(?<=[,\[]))\s*(['"]).*?\1\s*(?=[,\]]|$)|.""", re.DOTALL)
_MAX_SWEEP_DEPTH = 20


def assignments(words: Iterable[str]) -> dict[str, str]:
    """The text given for each key. As in Hydra, the last word wins; a leading + changes nothing."""
    texts = {}
    for word in words:
        key, equals, text = word.lstrip("+").partition("=")
        if not (key and equals):
            raise InputError(f"expected key=value, not {word!r}; put a value with spaces in quotes")
        if not text:
            raise InputError(f"{key}= needs a value")
        texts[key] = text
    return texts


def as_path(text: str) -> Path:
    """Not every shell expands ~ after a key. Unlike pathlib, this takes ~name literally if it is no user."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def read_settings(words: Iterable[str], *classes: type[Settings]) -> dict[str, Any]:
    """One value for each key, for a command that sweeps nothing."""
    specs = {key: spec for settings in classes for key, spec in settings.specs().items()}
    values = {}
    for key, text in assignments(words).items():
        if key not in specs:
            raise unknown("setting", key, specs, f"choose from {', '.join(specs)}")
        values[key] = single_value(specs[key], text)
    return values


def single_value(spec: Spec, text: str) -> Any:
    if text == "null" and spec.optional:
        return None
    if spec.kind is tuple:
        return spec.checked(_items(text))
    if spec.kind is str and not spec.rule.choices:
        return _unquoted(text)
    first, *others = swept_values(spec, text)
    if others:
        raise InputError(f"{spec.rule.key} takes one value, not {text}")
    return first


def swept_values(spec: Spec, text: str) -> list[Any]:
    """The distinct values of a key, in the order given."""
    if spec.kind is tuple:
        lists = _split(text.removeprefix("choice(").removesuffix(")"))
        values: Iterable[Any] = map(_items, lists if all(map(_is_list, lists)) else [text])
    elif spec.kind is str:
        # Hydra reads true and false as switches, but here they are words among other words.
        values = (str(value).lower() if isinstance(value, bool) else value for value in _parsed(spec, text))
    else:
        values = _parsed(spec, text)
    return list(dict.fromkeys(map(spec.checked, values)))


def table_values(spec: Spec, text: str) -> list[Any]:
    """The values of a `data.*` key. A path or a column may hold commas, so only `choice(a,b)` sweeps one."""
    if spec.kind is str and not spec.rule.choices:
        listed = re.fullmatch(r"choice\((.*)\)", text)
        return list(dict.fromkeys(single_value(spec, part) for part in (_split(listed[1]) if listed else [text])))
    return [None] if text == "null" and spec.optional else swept_values(spec, text)


def _parsed(spec: Spec, text: str) -> Iterator[Any]:
    key = spec.rule.key
    if text.count("(") + text.count("[") + text.count("{") > _MAX_SWEEP_DEPTH:
        raise InputError(f"{key} has more than {_MAX_SWEEP_DEPTH} brackets")
    try:
        override = OverridesParser.create().parse_overrides([f"key={text}"])[0]
    except HydraException as error:
        raise InputError(f"cannot read {key}={text}: {str(error).splitlines()[0]}") from error
    value = override.value()
    if isinstance(value, RangeSweep):
        return _decimal_range(key, value)
    if isinstance(value, ChoiceSweep):
        return iter(override.sweep_iterator(transformer=lambda entry: getattr(entry, "text", entry)))
    if override.is_sweep_override():
        raise InputError(f"{key}={text} has no fixed points; use a,b,c or range(start,stop,step)")
    return iter([value])


def _decimal_range(key: str, sweep: RangeSweep) -> Iterator[int | float]:
    """Steps in decimals as they were typed. Hydra adds binary floats, and reaches 0.30000000000000004."""
    ends: tuple[Any, ...] = (sweep.start, sweep.stop, sweep.step)
    if not sweep.step or not all(abs(end) < 1e308 for end in ends):
        raise InputError(f"the range of {key} needs finite ends and a step other than 0")
    start, stop, step = (Fraction(end if isinstance(end, int) else f"{end:.14g}") for end in ends)
    count = math.ceil((stop - start) / step)
    if not 0 < count <= MAX_CELLS:
        raise InputError(f"the range of {key} has {max(count, 0):,} values; it must have 1 to {MAX_CELLS:,}")
    points = (start + i * step for i in range(count))
    return (int(point) if point.denominator == 1 else float(point) for point in points)


def _split(text: str) -> list[str]:
    """The parts between the commas that stand outside brackets and quotes."""
    parts, start, depth = [], 0, 0
    for token in _TOKEN.finditer(text):
        depth = max(0, depth + (token[0] in "([") - (token[0] in ")]"))
        if token[0] == "," and not depth:
            parts.append(text[start : token.start()].strip())
            start = token.end()
    return [*parts, text[start:].strip()]


def _is_list(text: str) -> bool:
    return text.startswith("[") and text.endswith("]")


def _items(text: str) -> list[str]:
    """The entries of `[a,b]`, or of `a,b`."""
    parts = _split(text)
    if len(parts) == 1 and _is_list(parts[0]):
        parts = _split(parts[0][1:-1])
    return [_unquoted(part) for part in parts if part]


def _unquoted(text: str) -> str:
    """Quotes are not needed, but Hydra's users write them."""
    quoted = re.fullmatch(r"""'([^']*)'|"([^"]*)["]""", text)
    return text[1:-1] if quoted else text
