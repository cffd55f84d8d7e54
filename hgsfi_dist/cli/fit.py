"""`hgsfi fit`: the constants of formulas that the user already has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from hgsfi_dist.cli.arguments import assignments, read_settings
from hgsfi_dist.data.names import find_name
from hgsfi_dist.data.reading.settings import SPLIT_KEYS, TableSettings
from hgsfi_dist.data.unit_text import split_header
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import names_in
from hgsfi_dist.fitting.settings import FitSettings
from hgsfi_dist.settings import Settings, setting

if TYPE_CHECKING:
    from hgsfi_dist.data.user_table import UserTable
    from hgsfi_dist.fitting.formula import Hints
    from hgsfi_dist.formula_fits.comparison import FormulaComparison

_USAGE = """\
usage: hgsfi fit FORMULA [FORMULA ...] data.path=FILE data.target=COLUMN [key=value ...]

Fits the constants of a formula to every row of a table, and ranks the formulas if there are several. Each name
in a formula that is not a column is a constant. Exit status is 0 only if every fit converged.

  hgsfi fit "a*speed**b" data.path=pump.csv data.target=flow start.b=1
  hgsfi fit "a*exp(-k*t)" data.path=decay.csv data.target=y data.group=subject per_group=a bounds.k=0: out=decay
"""
_BY_NAME = {
    "start.NAME": "A constant's starting value",
    "bounds.NAME": "Its range as LOW:HIGH, where either may be left out; equal ends hold it",
}
_FOR_SEARCHES = ("data.inputs", *SPLIT_KEYS)


@dataclass(frozen=True)
class _Options(Settings):
    per_group: str | None = setting(None, "per_group", "The constants that differ by group, as a,b; by default all")
    out: str | None = setting(None, "out", "A folder for the report, the constants and the residuals")


def main(arguments: list[str]) -> int:
    if not arguments or {"-h", "--help"} & set(arguments):
        print(_help())
        return 0
    formulas = list(takewhile(lambda word: "=" not in word.replace(":=", "").replace("==", ""), arguments))
    if not formulas:
        raise InputError(f"give the formula first, and only its right-hand side; found {arguments[0][:60]!r}")
    for formula in formulas:
        names_in(formula)  # a mistake in it is reported before a large table is read
    texts = assignments(arguments[len(formulas) :])
    start = {name: _number(f"start.{name}", text) for name, text in _taken(texts, "start.").items()}
    bounds = {name: _range(f"bounds.{name}", text) for name, text in _taken(texts, "bounds.").items()}
    values = read_settings((f"{key}={text}" for key, text in texts.items()), TableSettings, _Options, FitSettings)
    for key in values.keys() & _FOR_SEARCHES:
        raise InputError(f"{key} does not apply to a fit, which uses every row and the columns that it names")
    options = _Options.from_keys({key: values.pop(key) for key in _Options.specs() if key in values})
    source = TableSettings.from_keys({key: values.pop(key) for key in TableSettings.specs() if key in values})
    if source.path is None or source.target is None:
        raise InputError("name the table with data.path, and the column to predict with data.target")
    if options.per_group is not None and source.group is None:
        raise InputError("per_group needs a column of labels; name it with data.group")
    settings = FitSettings.from_keys(values)

    from hgsfi_dist.fitting.formula import Hints

    hints = Hints(start, bounds, None if options.per_group is None else list(filter(None, _items(options.per_group))))
    comparison, table = _fit(formulas, hints, replace(source, held_out=0.0), settings, options)
    _show(comparison, table, options.out)
    return 0 if comparison.converged else 1


def _help() -> str:
    specs = _Options.specs() | FitSettings.specs() | TableSettings.specs()
    meanings = _BY_NAME | {key: spec.rule.meaning for key, spec in specs.items() if key not in _FOR_SEARCHES}
    return "\n".join([_USAGE, *(f"  {key:21}{meaning}" for key, meaning in meanings.items())])


def _taken(texts: dict[str, str], prefix: str) -> dict[str, str]:
    return {key.removeprefix(prefix): texts.pop(key) for key in list(texts) if key.startswith(prefix)}


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.strip("[]()").split(",")]


def _number(key: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{key} must be a number, not {text!r}") from None


def _range(key: str, text: str) -> list[float | None]:
    if len(ends := _items(text.replace(":", ","))) != 2:
        raise InputError(f"{key} must be LOW:HIGH, such as 0:5, or 0: for no upper limit, not {text!r}")
    return [None if end.lower() in ("", "null", "none") else _number(f"each end of {key}", end) for end in ends]


def _fit(
    formulas: list[str], hints: "Hints", source: TableSettings, settings: FitSettings, options: _Options
) -> tuple["FormulaComparison", "UserTable"]:
    from hgsfi_dist.data.reading.roles import read_table
    from hgsfi_dist.fitting.formula import read_formulas
    from hgsfi_dist.formula_fits.calling import compare, inputs_of
    from hgsfi_dist.formula_fits.source import Source

    readings = []

    def named_in_formulas(columns: Sequence[str]) -> list[str]:
        name = str(source.target)
        by_stem = source.units == "header" and name not in columns
        target = find_name(split_header(name)[0] if by_stem else name, columns, "data.target")
        readings.extend(read_formulas(formulas, tuple(columns), target, hints))
        return [columns[position] for position in inputs_of(readings).values()]

    table = read_table(source, named_in_formulas)
    weights = table.weights_column or table.sigma_column
    heading = table.data.heading
    rows = Source(table.data, table.target_column, table.row_numbers, weights, heading.group, heading.group_labels)
    out = None if options.out is None else Path(options.out).expanduser()
    return compare(dict(zip(formulas, readings, strict=True)), rows, hints, settings, out), table


def _show(comparison: "FormulaComparison", table: "UserTable", out: str | None) -> None:
    from hgsfi_dist.analysis.tables.terminal import print_tables
    from hgsfi_dist.cli.table_text import columns_table, formula_lines, omission_lines, say
    from hgsfi_dist.expression.parsing import parse

    best = comparison.best
    print(comparison.summary())
    tree = parse(best.formula, table.data.names, best.reading.constants)
    if not best.estimate.problem.varying.any():
        say(formula_lines(best.formula, tree, table))
    print_tables([columns_table(table, tree)])
    say([*omission_lines(table), *table.notes])
    if out is not None:
        say(["", f"Report: {Path(out) / 'report.html'}"])
