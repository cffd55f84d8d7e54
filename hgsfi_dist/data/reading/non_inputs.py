"""The columns that are no inputs unless the user names them, and why."""

import re
import shlex

import numpy as np

from hgsfi_dist.data.names import loosely
from hgsfi_dist.data.reading.cells import Column
from hgsfi_dist.data.reading.split_column import is_split_column
from hgsfi_dist.expression.tree import Floats

HIDDEN = "hidden in the workbook"

_FEWEST_ROWS_PER_LABEL = 3  # on average, for text to look like the labels of groups
_SAVED_INDEX = re.compile(r"|unnamed: \d+(\.\d+)?|__index_level_\d+__|level_\d+|\.\.\.1")
_COUNTER = re.compile(r"index|idx|id|row|row ?(id|number|names?)|no\.?|nr\.?|n°|#")
# A number after other words is a quantity, as in atomic number; so is an index.
_THINGS = (
    "subject|subj|participant|patient|respondent|person|individual|student|user|customer|animal|mouse|rat|chick"
    "|plant|tree|sample|specimen|record|rec|entry|obs|observation|case|run|batch|lot|serial|item|site|station|plot"
    "|proband|probe|versuch|sujet|muestra"
)
_IDENTIFIER = re.compile(
    rf"({_THINGS}) ?(id|no|nr|num|number|nummer|code|index)?|(.* )?(id|uid|uuid|identifier|code|key)|id .*"
)


def is_saved_index(column: Column) -> bool:
    name = loosely(column.name)
    if _SAVED_INDEX.fullmatch(name):
        return True
    return bool(_COUNTER.fullmatch(name)) and _holds_codes(column) and not _repeats(column)


def why_no_input(column: Column) -> str | None:
    if column.hidden:
        return HIDDEN
    if not column.is_numeric:
        if column.first_bad is None:
            return "empty"
        if is_split_column(column):
            return f"data.split_column={column.name} would test the formula on the rows that it marks"
        kind = "mostly text" if column.quantities else "text"
        labels = column.count_labels()
        hint = _as_group(column, labels) * (2 <= labels <= column.words / _FEWEST_ROWS_PER_LABEL)
        return f"{kind}, such as {column.first_bad.text[:20]!r} in row {column.first_bad.row}{hint}"
    if is_saved_index(column):
        return "a saved index" if column.name else "no name, like a saved index"
    if column.values.min() == column.values.max():
        return "the same in every row"
    if _IDENTIFIER.fullmatch(_words(column.name)) and _holds_codes(column):
        hint = _as_group(column, len(_codes(column))) * _repeats(column)
        return f"an identifier, unless named in data.inputs{hint}"
    return None


def _as_group(column: Column, labels: int) -> str:
    key = shlex.quote(f"data.group={column.name}")
    return f"; {key} would find one formula for its {labels:,} groups, with constants that may differ by group"


def _words(name: str) -> str:
    """`SampleID`, `sample_id` and `Sample-ID.` are all `sample id`."""
    return " ".join(re.findall(r"[^\W_]+", loosely(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


def _holds_codes(column: Column) -> bool:
    values = column.values[~np.isnan(column.values)]
    return bool(((values == np.round(values)) & (values >= 0)).all())


def _codes(column: Column) -> Floats:
    return np.unique(column.values[~np.isnan(column.values)])


def _repeats(column: Column) -> bool:
    return len(_codes(column)) < int(np.count_nonzero(~np.isnan(column.values)))
