"""Rows that start with a comment mark, as against those whose first cell is a label such as #12."""

import re
from collections.abc import Sequence

from hgsfi_dist.data.reading.layout import Layout, Row
from hgsfi_dist.data.reading.notation import is_number
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.errors import InputError

_SPREADSHEET_ERROR = re.compile(r"#(N/A|NV|[A-Z]+(/0)?[!?]|#{2,})")  # a narrow column shows as ####


def is_comment(row: Row, marks: tuple[str, ...]) -> bool:
    first = next(filter(None, map(str.strip, row)), "")
    return first.startswith(marks) and not (_SPREADSHEET_ERROR.fullmatch(first) and any(map(is_number, row)))


def comment_marks(body: Sequence[Row], layout: Layout, settings: TableSettings) -> tuple[str, ...]:
    """The marks that start a comment in this table, judged by the first rows of its body."""
    if settings.comment is not None:
        return settings.comment_marks
    numbers = [position for position in layout.numeric if position]
    full = [row for row in body if all(position < len(row) and is_number(row[position]) for position in numbers)]
    full = [row for row in full if any(map(is_number, row))]
    marks = []
    for mark in settings.comment_marks:
        marked = sum(is_comment(row, (mark,)) for row in full)
        if len(full) / 2 < marked < len(full):
            raise InputError(
                f"most rows start with {mark}; set 'data.comment={mark}' to skip them, "
                "or data.comment=none if they are data"
            )
        if not marked or marked < len(full):
            marks.append(mark)
    return tuple(marks)
