"""A mistyped column would be fitted as one more constant, and nothing would show it."""

from collections.abc import Sequence

from hgsfi_dist.data.names import listed, loosely
from hgsfi_dist.errors import InputError

_SHORTEST_MISTYPED = 4  # shorter names are one slip apart by chance, as Vm and Km are


def refuse_mistyped_columns(constants: Sequence[str], columns: Sequence[str], used: Sequence[str], advice: str) -> None:
    for name in constants:
        for column in columns:
            # One letter in both cases is common notation, as in t/T.
            if _look_alike(loosely(name), loosely(column)) and not (len(name) == 1 and column in used):
                raise InputError(f"the formula's {name!r} is not a column (did you mean {column!r}?); {advice}")
    if len(constants) > 1 and not used:
        raise InputError(f"the formula uses none of the columns, which it can name as {listed(columns)}")


def _look_alike(name: str, column: str) -> bool:
    """The same but for underscores, or for one letter after the first: added, dropped, changed or moved."""
    if len(column) < _SHORTEST_MISTYPED or name[0] != column[0]:
        return name == column

    def slips(word: str) -> set[str]:
        return {word} | {word[:i] + word[i + 1 :] for i in range(1, len(word)) if word[i].isalpha()}

    return bool(slips(name.replace("_", "")) & slips(column.replace("_", "")))
