"""`hgsfi predict FOLDER FILE`: a stored answer applied to new rows."""

import sys
import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hgsfi_dist.cli.stored_answer import answer_parser, stored_answer
from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.groups import BLANK, numbered
from hgsfi_dist.data.names import find_name, loosely
from hgsfi_dist.errors import InputError
from hgsfi_dist.running.progress import say
from hgsfi_dist.text import counted

if TYPE_CHECKING:
    from hgsfi_dist.analysis.statistics.finding import StoredFinding
    from hgsfi_dist.data.problems import TableProblem
    from hgsfi_dist.expression.tree import Floats, Ints
    from hgsfi_dist.fitting.model import Model


def main(arguments: list[str]) -> int:
    flags = _parser().parse_intermixed_args(arguments)
    from hgsfi_dist.analysis.tables.csv_output import beside, save_csv, write_csv

    if flags.out and flags.out.resolve() == flags.file.expanduser().resolve():
        raise InputError(f"--out would overwrite {flags.file}; name another file")
    stored = stored_answer(flags)
    finding = stored.finding.choose(flags.choose)
    model = _with_new_groups(finding.model, stored, flags) if flags.fit_groups else finding.model
    frame = _read(flags.file, flags.settings, None if flags.typical else _group_column(model))
    inputs = _inputs(frame, model, stored, flags.file)
    groups, blank = _groups(frame, model, flags), np.isnan(inputs).any(axis=1)
    outside = model.extrapolates(inputs)
    interval = model.predict_interval(inputs, flags.level, _precisions(frame, stored.problem, flags.file), groups)
    predicted, low, high = np.where(blank, np.nan, [model.predict(inputs, groups), *interval])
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
        "With the typical constants, for want of their group's own": np.atleast_1d(groups == BLANK),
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
    parser.add_argument("--typical", action="store_true", help="give a new group the typical constants")
    parser.add_argument("--fit-groups", type=Path, metavar="FILE", help="a few measured rows of each new group")
    return parser


def _inputs(frame: Any, model: "Model", stored: "StoredFinding", path: Path) -> "Floats":
    labels, units = stored.finding.labels, stored.data.units
    inputs = np.zeros((len(frame), len(labels)))
    for position in model.used:
        inputs[:, position] = _numbers(frame, labels[position], path)
        stated = frame.attrs.get("units", {}).get(labels[position])
        if units and stated and units[position] not in (None, stated):
            raise InputError(f"{path}: {labels[position]} is in {stated}, and the formula takes {units[position]}")
    return inputs


def _group_column(model: "Model") -> str | None:
    return model.groups.column if model.groups and len(model.varying) else None


def _groups(frame: Any, model: "Model", flags: Namespace) -> "Ints | None":
    if model.groups is None or (column := _group_column(model)) is None:
        return None
    spelled = [name for name in frame if loosely(name) == loosely(column)]
    labels, numbers = numbered(frame[spelled[0]]) if spelled else ((), np.full(len(frame), BLANK))
    advice = "add --typical for the typical constants, or --fit-groups FILE with a few of its rows"
    return model.groups.places_of(labels, numbers, None if flags.typical else advice)


def _with_new_groups(model: "Model", stored: "StoredFinding", flags: Namespace) -> "Model":
    from hgsfi_dist.fitting.new_groups import with_groups_fitted

    if model.groups is None:
        raise InputError("--fit-groups needs a search that was run with data.group")
    path, heading = flags.fit_groups, stored.data.heading
    frame = _read(path, flags.settings, model.groups.column)
    inputs, target = _inputs(frame, model, stored, path), _numbers(frame, heading.target, path)
    labels, numbers = numbered(frame.iloc[:, find_name(model.groups.column, list(frame), str(path))])
    if not len(frame) or np.isnan(inputs).any() or np.isnan(target).any() or (numbers == BLANK).any():
        raise InputError(f"{path} must have rows, and no blank in the group, the target or an input of the formula")
    weights, heading = _precisions(frame, stored.problem, path), heading._replace(group_labels=labels)
    return with_groups_fitted(model, Dataset(model.names, inputs, target, weights, groups=numbers, heading=heading))


def _read(path: Path, words: list[str], group: str | None) -> Any:
    from hgsfi_dist.cli.arguments import read_settings
    from hgsfi_dist.data.reading.frame import read_table
    from hgsfi_dist.data.reading.settings import TableSettings

    options = {key.removeprefix("data."): value for key, value in read_settings(words, TableSettings).items()}
    if "path" in options:
        raise InputError("name the file after the folder, without data.path")
    with warnings.catch_warnings(record=True) as skipped:
        warnings.simplefilter("always", UserWarning)
        frame = read_table(path, **{"group": group, **options})
    for warning in skipped:
        say(str(warning.message))
    return frame


def _numbers(frame: Any, name: str, path: Path) -> "Floats":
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
