"""The answer to a search on the user's own table: its file of predictions, and what the command prints."""

from pathlib import Path
from typing import Any

import numpy as np

from hgsfi_dist.analysis.statistics.finding import StoredFinding
from hgsfi_dist.analysis.tables.answer import summary_of
from hgsfi_dist.analysis.tables.csv_output import beside, save_csv
from hgsfi_dist.analysis.tables.terminal import print_tables
from hgsfi_dist.cli.table_text import columns_table, omission_lines, precision_column, say, spreadsheet_lines
from hgsfi_dist.data.user_table import UserTable
from hgsfi_dist.methods.protocol import INTERRUPTED


def write_predictions(path: Path, stored: StoredFinding | None, table: UserTable) -> Path:
    """Without an answer, those of an earlier command are removed."""
    if path.resolve() in [Path(own).expanduser().resolve() for own in (table.path, table.test_path) if own]:
        path = path.with_stem(f"new-{path.stem}")
    if stored is None:
        path.unlink(missing_ok=True)
    else:
        save_csv(path, _prediction_columns(stored, table))
    return path


def _prediction_columns(stored: StoredFinding, table: UserTable) -> list[tuple[str, Any]]:
    data, model = table.data, stored.finding.model
    theirs = [*zip(table.input_columns, data.inputs.T, strict=True), (table.target_column, data.target)]
    theirs += [(name, values) for name, _, values in precision_column(table)]
    predicted, (low, high) = model.predict(data.inputs), model.predict_interval(data.inputs, precisions=data.weights)
    *columns, row = beside(
        theirs,
        predicted=predicted,
        residual=data.target - predicted,
        held_out=table.held_out,
        low=low,
        high=high,
        set_aside=np.isin(np.arange(len(data)), model.wild_rows),
        predicted_unseen=stored.unseen.predicted if stored.unseen else np.full(len(data), np.nan),
        row=table.row_numbers,
    )
    return [row, *columns]


def show_answer(stored: StoredFinding | None, table: UserTable, source: str, predictions: Path) -> None:
    if stored is None:
        say(["", f"No run gave a formula for {source}."])
        return
    run, tree = stored.run, stored.finding.model.tree
    among = f", the best of {stored.among:,} runs on the training rows" if stored.among > 1 else ""
    which = "best formula so far" if run.stop_reason == INTERRUPTED else "formula"
    say(["", f"The {which} for {table.target_column} in {source} (method {run.method}{among}):", ""])
    print(summary_of(stored.finding), end="\n\n")
    say(spreadsheet_lines(tree, table))
    print_tables([columns_table(table, tree, stored.refitted)])
    say([*omission_lines(table), "", f"Predictions: {predictions}"])
