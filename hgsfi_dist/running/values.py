"""The grammar of a value on the command line or in a sweep file.

    values = value ("," value)*
    value  = function "(" values ")"  |  "[" word ("," word)* "]"  |  "{" entry ("," entry)* "}"  |  word
    entry  = word ":" word

It is Hydra's, except that a word stays as typed until its key says what it is. Hydra's own parser would read
problem 4.10 as 4.1, expand `${...}`, and refuse spaces, brackets and accents.
"""

import math
import random
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from hgsfi_dist.batch.plan import MAX_CELLS
from hgsfi_dist.data.names import loosely
from hgsfi_dist.errors import InputError
from hgsfi_dist.settings import Spec
from hgsfi_dist.tuning.options import Interval

# A quote counts only around a whole item, so that an apostrophe can stand in a name.
_TOKEN = re.compile(r"""(?:^|(?<=[,\[]))\s*(['"]).*?\1\s*(?=[,\]]|$)|.""", re.DOTALL)
_CALL = re.compile(r"(\w+)\((.*)\)", re.DOTALL)
# A value has commas only inside brackets or quotes, so a name may hold them anywhere.
_QUOTED = r"""'[^']*'|"[^"]*["]"""
_BARE = r"(?=\S)(?>\([^()]*\)|\[[^][]*\]|[^,:])+?"
_ENTRY = re.compile(rf"\s*({_QUOTED}|.+?)\s*:\s*({_QUOTED}|{_BARE})\s*(?:,\s*|$)", re.DOTALL)
_BETWEEN_MAPPINGS = re.compile(r"(?<=})\s*,\s*(?={)")
_LITERALS = {"true": True, "false": False, "null": None}
_MAX_DEPTH = 20


def read_values(key: str, text: str, spec: Spec | None) -> list[Any]:
    try:
        values = parse_values(text, spec)
    except InputError as error:
        raise InputError(f"cannot read {key}={text}: {error}") from None
    if not values:
        raise InputError(f"{key}={text} has no values")
    return values


def written(values: Sequence[Any], spec: Spec | None) -> str:
    """The text that reads as these values."""
    if len(values) == 1 and _is_one_word(spec) and parse_values(text := str(values[0]), spec) == list(values):
        return text or "''"
    text = ",".join(map(_written, values))
    return f"choice({text})" if len(values) > 1 and _is_one_word(spec) else text


def _written(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_written(str(name))}:{_written(str(entry))}" for name, entry in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_written, value))}]"
    if isinstance(value, str) and (value == "null" or not re.fullmatch(r"[\w.+*/-]+", value)):
        return f'"{value}"' if "'" in value else f"'{value}'"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _is_one_word(spec: Spec | None) -> bool:
    """A path, a column or a formula is one word whatever it holds, so only `choice(a,b)` sweeps it."""
    return bool(spec and spec.kind is str and spec.optional and not spec.rule.choices)


def parse_values(text: str, spec: Spec | None) -> list[Any]:
    """A key's values, not yet checked. Without its spec, each word is what it looks like."""
    call = _CALL.fullmatch(text)
    chosen = call[2] if call and call[1] == "choice" else None
    if spec and spec.rule.by_column and spec.kind is str:
        return [value for part in _split(chosen or text) for value in _entry_values(part)]
    if spec and spec.rule.by_column and not _is_listed(chosen or text):
        return [_mapping(part.strip()) for part in _BETWEEN_MAPPINGS.split(chosen or text)]
    if _is_one_word(spec):
        words = [text] if chosen is None else _split(chosen)
        return [None if word == "null" else _unquoted(word) for word in words]
    return _values(text, spec.kind if spec else None, 0)


def whole_names(words: Sequence[str], columns: Sequence[str]) -> list[str]:
    """A list of columns, read with the file's names in mind: a name's own commas and brackets are no syntax."""
    known = {loosely(name) for name in columns}
    by_spelling = {loosely(name).replace(", ", ","): name for name in columns}
    names, start = [], 0
    while start < len(words):
        readings = [(words[start], start + 1)]
        if loosely(words[start]) not in known:
            texts = ((loosely(",".join(words[start:end])), end) for end in range(start + 1, len(words) + 1))
            forms = ((form, end) for text, end in texts for form in (text, f"[{text}]"))
            readings += [(by_spelling[form], end) for form, end in forms if form in by_spelling]
        name, start = readings[-1]
        names.append(name)
    return names


def _values(text: str, kind: type | None, depth: int) -> list[Any]:
    if depth > _MAX_DEPTH:
        raise InputError(f"it has more than {_MAX_DEPTH} brackets")
    parts = _split(text)
    # A list needs no brackets, and then its commas are its own.
    if kind is tuple and not all(map(_is_list, parts)):
        parts = [text]
    return [value for part in parts for value in _value(part, kind, depth)]


def _value(text: str, kind: type | None, depth: int) -> list[Any]:
    call = _CALL.fullmatch(text)
    if call and call[1] == "choice":
        return _values(call[2], kind, depth + 1)
    if kind is tuple or _is_list(text):
        return [None if text == "null" else _words(text)]
    if call:
        return _called(call[1], call[2], kind, depth + 1)
    if text.count("(") != text.count(")"):
        raise InputError("a bracket is unmatched")
    return [_word(text, kind)]


def _words(text: str) -> tuple[str, ...]:
    parts = _split(text)
    if len(parts) == 1 and _is_list(parts[0]):
        parts = _split(parts[0][1:-1])
    return tuple(_unquoted(part) for part in parts if part)


def _is_listed(text: str) -> bool:
    """A mapping can also be given as the list of its entries, such as [C=10,kernel=linear]."""
    return _is_list(text) or ("=" in text and ":" not in text)


def _entry_values(text: str) -> list[Any]:
    """For a key such as `units.speed`, where sqrt(Hz) is a word."""
    call = _CALL.fullmatch(text)
    return _value(text, None, 0) if call and call[1] in _FUNCTIONS else [_unquoted(text)]


def _mapping(text: str) -> dict[str, str]:
    body = text[1:-1].strip() if text[:1] + text[-1:] == "{}" else text
    if body.count("{") != body.count("}") and body is text:
        raise InputError("a bracket is unmatched")
    entries, position = dict[str, str](), 0
    while position < len(body):
        if not (entry := _ENTRY.match(body, position)):
            raise InputError(f"expected column: value, not {body[position:]!r}")
        if (column := _unquoted(entry[1])) in entries:
            raise InputError(f"it has {column!r} twice")
        entries[column], position = _unquoted(entry[2]), entry.end()
    return entries


def _word(text: str, kind: type | None) -> Any:
    if text.lower() in _LITERALS:
        return text.lower() if kind is str and text.lower() != "null" else _LITERALS[text.lower()]
    for number in () if kind is str else (int, float):
        with suppress(ValueError):
            return number(text)
    return _unquoted(text)


def _called(name: str, arguments: str, kind: type | None, depth: int) -> list[Any]:
    if name not in _FUNCTIONS:
        raise InputError("it has no fixed points; use a,b,c or range(start,stop,step), or interval(low,high) to tune")
    kind = None if name == "interval" else kind
    values, options = [], {}
    for argument in _split(arguments):
        option = re.fullmatch(r"(\w+)\s*=\s*(.*)", argument)
        if option and option[1] not in ("sweep", "value"):  # Hydra's names for the values themselves
            options[option[1]] = _word(option[2], None)
        else:
            values += _values(option[2] if option else argument, kind, depth)
    try:
        return _FUNCTIONS[name](*values, **options)
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} cannot take {arguments}") from None


def _range(start: float, stop: float | None = None, step: float = 1) -> list[float]:
    """Steps in decimals as they were typed. Adding binary floats would reach 0.30000000000000004."""
    ends = (0, start, step) if stop is None else (start, stop, step)
    if not step or not all(abs(end) < 1e308 for end in ends):
        raise InputError("a range needs finite ends and a step other than 0")
    first, last, stride = (Fraction(str(end)) for end in ends)
    count = math.ceil((last - first) / stride)
    if not 0 < count <= MAX_CELLS:
        raise InputError(f"the range has {max(count, 0):,} values; it must have 1 to {MAX_CELLS:,}")
    points = (first + position * stride for position in range(count))
    return [int(point) if point.denominator == 1 else float(point) for point in points]


def _sort(*values: Any, reverse: bool = False) -> list[Any]:
    if not isinstance(reverse, bool):
        raise InputError("reverse must be true or false")
    return sorted(values, reverse=reverse)


def _interval(start: float, end: float) -> list[Interval]:
    return [Interval(float(start), float(end))]


def _tag(*values: Any) -> list[Interval]:
    if len(values) != 2 or values[0] != "log" or not isinstance(values[1], Interval):
        raise InputError("the only tag is log, as in tag(log,interval(low,high))")
    return [replace(values[1], log=True)]


def _cast(kind: type, *values: Any) -> list[Any]:
    return [replace(value, whole=kind is int) if isinstance(value, Interval) else kind(value) for value in values]


_FUNCTIONS: dict[str, Callable[..., list[Any]]] = {
    "range": _range,
    "sort": _sort,
    "shuffle": lambda *values: random.sample(values, len(values)),
    "int": partial(_cast, int),
    "float": partial(_cast, float),
    "interval": _interval,
    "tag": _tag,
}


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


def _unquoted(text: str) -> str:
    """Quotes are not needed, but Hydra's users write them."""
    quoted = re.fullmatch(_QUOTED, text)
    return text[1:-1] if quoted else text
