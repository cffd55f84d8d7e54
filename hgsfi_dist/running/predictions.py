"""The file of predictions for the rows of the user's own table."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hgsfi_dist.analysis.statistics.finding import StoredFinding
from hgsfi_dist.analysis.tables.csv_output import beside, save_csv
from hgsfi_dist.data.user_table import UserTable
from hgsfi_dist.expression.tree import Floats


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
    if data.heading.group and data.groups is not None:
        theirs.insert(0, (data.heading.group, np.array(data.heading.group_labels, object)[data.groups]))
    groups = model.groups_of(data)
    predicted = model.predict(data.inputs, groups)
    low, high = model.predict_interval(data.inputs, precisions=data.weights, groups=groups)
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


def precision_column(table: UserTable) -> Iterator[tuple[str, str, Floats]]:
    """The name, role and values of the weights or of σ, if the table has either."""
    if table.weights_column is not None:
        yield table.weights_column, "weights", table.data.precisions
    if table.sigma_column is not None:
        # The round trip through 1/σ² can change the last digit.
        sigmas = table.data.precisions**-0.5
        yield table.sigma_column, "standard deviations", np.char.mod("%.15g", sigmas).astype(float)
