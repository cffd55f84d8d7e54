"""The lines about a user's table that every command on one prints."""

from collections.abc import Iterable, Iterator

import numpy as np

from hgsfi_dist.analysis.numbers import on_scale
from hgsfi_dist.analysis.tables.table import Table
from hgsfi_dist.data.names import listed
from hgsfi_dist.data.user_table import UserTable
from hgsfi_dist.expression.export import to_spreadsheet
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Tree
from hgsfi_dist.running.predictions import precision_column
from hgsfi_dist.text import counted, printable

_SPREADSHEET_CHARACTERS = 8192  # Excel's limit on a formula


def say(lines: Iterable[str]) -> None:
    print("\n".join(map(printable, lines)))


def formula_lines(formula: str, tree: Tree, table: UserTable) -> Iterator[str]:
    yield from ("", f"  {table.target_name} = {formula}", "")
    yield from spreadsheet_lines(tree, table)


def spreadsheet_lines(tree: Tree, table: UserTable) -> Iterator[str]:
    # A Parquet file has no header row, but gets one in a spreadsheet.
    row = max(2, int(table.row_numbers[0]))
    spreadsheet = to_spreadsheet(tree, [f"{letter}{row}" for letter in table.input_letters])
    if len(spreadsheet) > _SPREADSHEET_CHARACTERS:
        yield "It is too long for a spreadsheet cell."
    else:
        yield from (f"As a spreadsheet formula, for row {row} of your table:", "", f"  {spreadsheet}")


def columns_table(table: UserTable, tree: Tree, refitted: bool = False) -> Table:
    """The columns that were used, with the ranges they were fitted on, and whatever was left out."""
    data, fitted = table.data, ~table.held_out | refitted
    used_slots = set(tree["slot"][tree["op"] == Op.VARIABLE].tolist())
    roles = ["input" if slot in used_slots else "input, not in the formula" for slot in range(len(data.names))]
    entries = [
        (table.target_column, table.target_name, "target", data.target),
        *zip(table.input_columns, data.names, roles, data.inputs.T, strict=True),
        *((name, "-", role, values) for name, role, values in precision_column(table)),
    ]
    rows = [
        {
            "Column": column,
            "In the formula": name,
            "Used as": role,
            "Fitted from": on_scale(values[fitted].min(), np.ptp(values), 6),
            "to": on_scale(values[fitted].max(), np.ptp(values), 6),
        }
        for column, name, role, values in entries
    ]
    if (heading := data.heading).group:
        ends = heading.group_labels[0], heading.group_labels[-1]
        rows.append(
            dict(zip(rows[0], (heading.group, "-", counted(len(heading.group_labels), "group"), *ends), strict=True))
        )
    return Table.of("columns", "Columns used", rows)


def omission_lines(table: UserTable) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in table.left_out:
        by_reason.setdefault(reason, []).append(name)
    for reason, names in by_reason.items():
        yield f"Left out: {listed(names)} ({reason})."
    if not by_reason:
        yield "No column was left out."
    if dropped := table.dropped_rows.tolist():
        yield f"Dropped {counted(len(dropped), 'row')} with blanks: {listed(dropped)}."
