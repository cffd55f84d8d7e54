"""Column names: aliases that can stand in a formula, and finding the column that a user means."""

import keyword
import re
import unicodedata
from collections.abc import Callable, Sequence
from difflib import get_close_matches

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import RESERVED_NAMES

_LISTED = 12  # names in one message

# Gives the names that a user means, from those given and those of a file's columns.
RespellNames = Callable[[Sequence[str], Sequence[str]], Sequence[str]]


def aliases(columns: Sequence[str]) -> tuple[str, ...]:
    """A distinct name for each column that can stand in a formula: its own, wherever that can."""
    taken = {column for column in columns if _can_stand(column)}
    unclaimed = set(taken)
    names = []
    for column in columns:
        if column in unclaimed:
            unclaimed.remove(column)
            names.append(column)
            continue
        name = stem = _identifier(column)
        copy = 1
        while name in taken or not _can_stand(name):
            copy += 1
            name = f"{stem.rstrip('_')}_{copy}"
        taken.add(name)
        names.append(name)
    return tuple(names)


def _can_stand(name: str) -> bool:
    # Python normalises identifiers, so a formula would look up the micro sign as a Greek mu.
    plain = name.isidentifier() and unicodedata.is_normalized("NFKC", name) and not name.startswith("__")
    return plain and not keyword.iskeyword(name) and name not in RESERVED_NAMES


def _identifier(column: str) -> str:
    letters = (char if f"_{char}".isidentifier() else "_" for char in unicodedata.normalize("NFKC", column))
    name = re.sub("_+", "_", "".join(letters)).strip("_") or "x"
    if not name.isidentifier():
        name = f"x_{name}"
    return name if _can_stand(name) else f"{name}_"


def loosely(name: str) -> str:
    """A name without the differences that people do not see or mean: case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_name(wanted: str, names: Sequence[str], key: str, kind: str = "column") -> int:
    """The position of the name that the setting `key` means: exactly, loosely, or by its alias."""
    if names.count(wanted) == 1:
        return names.index(wanted)
    loose = [loosely(name) for name in names]
    for spelling, among in ((loosely(wanted), loose), (wanted, aliases(names))):
        found = [position for position, name in enumerate(among) if name == spelling]
        if len(found) == 1:
            return found[0]
        if found:
            choices = listed([names[position] for position in found])
            raise InputError(f"{key}: {wanted!r} could be any of the {kind}s {choices}; rename one")
    near = get_close_matches(loosely(wanted), loose, 1) or [name for name in loose if loosely(wanted) in name]
    hint = f" (did you mean {names[loose.index(near[0])]!r}?)" if near else ""
    raise InputError(f"{key}: there is no {kind} {wanted!r}{hint}; the {kind}s are {listed(names)}")


def listed(names: Sequence[object]) -> str:
    """Names for a one-line message, with control characters spelled out."""
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(map(repr, names[:_LISTED])) + more
