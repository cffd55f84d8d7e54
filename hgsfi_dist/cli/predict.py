"""`hgsfi predict FOLDER FILE`: a stored answer applied to new rows."""

import sys
import warnings
from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hgsfi_dist.cli.stored_answer import answer_parser, stored_answer
from hgsfi_dist.errors import InputError
from hgsfi_dist.running.progress import say
from hgsfi_dist.text import counted

if TYPE_CHECKING:
    from hgsfi_dist.data.problems import TableProblem
    from hgsfi_dist.expression.tree import Floats


def main(arguments: list[str]) -> int:
    flags = _parser().parse_intermixed_args(arguments)
    from hgsfi_dist.analysis.tables.csv_output import beside, save_csv, write_csv

    if flags.out and flags.out.resolve() == flags.file.expanduser().resolve():
        raise InputError(f"--out would overwrite {flags.file}; name another file")
    stored = stored_answer(flags)
    finding = stored.finding.choose(flags.choose)
    model, frame = finding.model, _read(flags.file, flags.settings)
    inputs = np.zeros((len(frame), len(finding.labels)))
    for position in model.used:
        inputs[:, position] = _numbers(frame, finding.labels[position], flags.file)
    blank, outside = np.isnan(inputs).any(axis=1), model.extrapolates(inputs)
    interval = model.predict_interval(inputs, flags.level, _precisions(frame, stored.problem, flags.file))
    predicted, low, high = np.where(blank, np.nan, [model.predict(inputs), *interval])
    columns = beside(list(frame.items()), predicted=predicted, low=low, high=high, extrapolated=outside)
    if flags.out:
        save_csv(flags.out, columns)
    else:
        write_csv(sys.stdout.buffer, columns)

    say(f"{finding.target} = {model.display}")
    into = f", into {flags.out}" if flags.out else ""
    say(f"Predicted {counted(len(frame), 'row')}, with {100 * flags.level:g}% intervals{into}.")
    doubts = {
        "Outside the fitted ranges, where the formula and its interval are untested": outside,
        "Not predicted, for a blank input": blank,
        "Where the formula is not finite": ~np.isfinite(predicted) & ~blank,
    }
    for doubt, marks in doubts.items():
        if marks.any():
            say(f"{doubt}: {counted(int(marks.sum()), 'row')}.")
    return 0


def _parser() -> ArgumentParser:
    parser = answer_parser("predict", "Write a table's columns, then predicted, low, high and extrapolated, as CSV.")
    parser.add_argument("file", type=Path, metavar="FILE", help="with the columns that the formula reads")
    parser.add_argument("settings", nargs="*", metavar="data.KEY=VALUE", help="how to read it, such as data.sheet=May")
    parser.add_argument("-o", "--out", type=Path, metavar="CSV", help="default: standard output")
    parser.add_argument("--level", type=float, default=0.95, help="of the intervals; default: %(default)s")
    return parser


def _read(path: Path, words: list[str]) -> Any:
    from hgsfi_dist.cli.arguments import read_settings
    from hgsfi_dist.data.reading.frame import read_table
    from hgsfi_dist.data.reading.settings import TableSettings

    options = {key.removeprefix("data."): value for key, value in read_settings(words, TableSettings).items()}
    if "path" in options:
        raise InputError("name the file after the folder, without data.path")
    with warnings.catch_warnings(record=True) as skipped:
        warnings.simplefilter("always", UserWarning)
        frame = read_table(path, **options)
    for warning in skipped:
        say(str(warning.message))
    return frame


def _numbers(frame: Any, name: str, path: Path) -> "Floats":
    from hgsfi_dist.data.names import find_name

    column = frame.iloc[:, find_name(name, list(frame), str(path))]
    if column.dtype.kind != "f":
        raise InputError(f"{path}: the column {name!r} holds text, and the formula needs numbers")
    return np.asarray(column)


def _precisions(frame: Any, problem: "TableProblem", path: Path) -> "Floats | None":
    """The new rows' own weights or σ, if the file has that column."""
    if problem.precision_column is None or problem.precision_column not in frame:
        return None
    values = _numbers(frame, problem.precision_column, path)
    if (values <= 0).any():
        raise InputError(f"{path}: the column {problem.precision_column!r} must be positive, not {np.nanmin(values):g}")
    return values**-2 if problem.train.known_errors else values
