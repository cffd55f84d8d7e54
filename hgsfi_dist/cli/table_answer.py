"""The answer to a search on the user's own table: one formula, how far to trust it, and its predictions."""

import csv
from collections.abc import Iterator, Sequence
from io import StringIO
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv

from hgsfi_dist.analysis.numbers import number
from hgsfi_dist.analysis.statistics.held_out import fit_linear, verdict
from hgsfi_dist.analysis.statistics.results import best_of_cells
from hgsfi_dist.analysis.tables.table import Table, inert
from hgsfi_dist.analysis.tables.terminal import print_tables
from hgsfi_dist.batch.plan import Cell
from hgsfi_dist.cli.table_text import columns_table, formula_lines, noise_lines, omission_lines, say
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.data.problems import Sample
from hgsfi_dist.data.user_table import UserTable
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.loading import Batch
from hgsfi_dist.store.schema import OK
from hgsfi_dist.text import counted, printable


def show_answer(batch: Batch, table: UserTable, cells: Sequence[Cell], alone: bool) -> None:
    """Print the best of these cells' runs, and write its predictions. The folder may hold other runs too."""
    runs, problem = batch.runs, cells[0].problem
    source, stem = (table.path, "predictions") if alone else (problem.name, f"predictions-{problem.problem_id[:6]}")
    planned = runs["cell_id"].map({cell.cell_id: cell.runs for cell in cells})
    runs = runs[(runs["run"] < planned) & (runs["status"] == OK)]
    if runs.empty:
        say(["", f"No run finished on {source}, so there is no formula."])
        return
    run = best_of_cells(runs).iloc[0]
    model = batch.model(run["run_id"])
    predicted = model.predict(table.data.inputs)
    among = f", the best of {len(runs):,} runs on the training rows" if len(runs) > 1 else ""
    say(["", f"The formula for {table.target_column} in {source} (method {run['method']}{among}):"])
    say(formula_lines(model.formula, model.tree, table))
    say(noise_lines(model, table))
    print_tables([columns_table(table, model.tree)])
    say(omission_lines(table))
    _print_errors(predicted, table, problem.sample(0))
    say(["", f"Predictions: {write_predictions(batch.path / f'{stem}.csv', table, predicted)}"])


def _print_errors(predicted: Floats, table: UserTable, sample: Sample) -> None:
    linear = fit_linear(sample.train)
    parts = {"Training": (sample.train, ~table.held_out)}
    if sample.held_out is not None:
        parts["Held-out"] = (sample.held_out, table.held_out)
    rows: list[dict[str, str]] = [{"Model": "formula"}, {"Model": "linear fit"}]
    for part, (data, marks) in parts.items():
        heading = f"{part}, {counted(len(data), 'row')}"
        for row, values in zip(rows, (predicted[marks], linear.predict(data.inputs)), strict=True):
            measures = Measures(values, data.target, data.weights)
            row[f"{heading}\nRMSE"] = number(measures.rmse, ".4g")
            row[f"{heading}\nR²"] = number(measures.r2, ".6f")
    print_tables([Table.of("errors", "Errors" if table.weights_column is None else "Weighted errors", rows)])
    if sample.held_out is None:
        say(
            [
                f"All {len(sample.train):,} rows were fitted and none held out, "
                "which is too few to tell how the formula does on new rows."
            ]
        )
    else:
        say([verdict(predicted[table.held_out], linear.predict(sample.held_out.inputs), sample.held_out)])


def write_predictions(path: Path, table: UserTable, predicted: Floats) -> Path:
    if path.resolve() == Path(table.path).expanduser().resolve():
        path = path.with_stem(f"new-{path.stem}")
    names, columns = zip(*_prediction_columns(table, predicted), strict=True)
    header = StringIO()
    csv.writer(header, lineterminator="\n").writerow(inert(printable(name)) for name in names)
    try:
        with path.open("wb") as file:
            # Excel reads UTF-8 only after a byte-order mark.
            file.write(header.getvalue().encode("ascii" if header.getvalue().isascii() else "utf-8-sig"))
            options = pyarrow.csv.WriteOptions(include_header=False)
            pyarrow.csv.write_csv(pa.table(list(columns), names=list(names)), file, options)
    except OSError as error:
        raise InputError(f"cannot write {path} ({error.strerror}); the runs are stored") from None
    return path


def _prediction_columns(table: UserTable, predicted: Floats) -> Iterator[tuple[str, Any]]:
    data = table.data
    theirs = [*zip(table.input_columns, data.inputs.T, strict=True), (table.target_column, data.target)]
    if table.weights_column is not None and data.weights is not None:
        theirs.append((table.weights_column, data.weights))

    def unused(name: str) -> str:
        return unused(f"{name}_") if name in dict(theirs) else name

    yield unused("row"), table.row_numbers
    yield from theirs
    yield unused("predicted"), predicted
    yield unused("residual"), data.target - predicted
    yield unused("held_out"), table.held_out
