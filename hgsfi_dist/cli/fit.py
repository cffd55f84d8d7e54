"""`hgsfi fit`: the constants of a formula that the user already has."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from hgsfi_dist.cli.arguments import assignments, read_settings
from hgsfi_dist.data.names import find_name
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import names_in
from hgsfi_dist.fitting.settings import FitSettings
from hgsfi_dist.text import counted

if TYPE_CHECKING:
    from hgsfi_dist.data.user_table import UserTable
    from hgsfi_dist.fitting.formula import FormulaFit

_USAGE = """\
usage: hgsfi fit FORMULA data.path=FILE data.target=COLUMN [start.NAME=VALUE ...] [key=value ...]

Fits the constants of a formula to every row of a table, by least squares. Each name in the formula that is
not a column is a constant. Exit status is 0 only if the fit converged.

  hgsfi fit "a*speed**b" data.path=pump.csv data.target=flow start.b=1
"""
_START = "start."
_FOR_SEARCHES = ("data.inputs", "data.held_out", "data.split_seed")


def main(arguments: list[str]) -> int:
    if not arguments or {"-h", "--help"} & set(arguments):
        print(_help())
        return 0
    formula, *words = arguments
    if "=" in formula.replace(":=", ""):
        raise InputError(f"give the formula first, and only its right-hand side; found {formula[:60]!r}")
    names_in(formula)  # a mistake in it is reported before a large table is read
    texts = assignments(words)
    start = {key.removeprefix(_START): _number(key, texts[key]) for key in texts if key.startswith(_START)}
    values = read_settings(
        (f"{key}={texts[key]}" for key in texts if not key.startswith(_START)), TableSettings, FitSettings
    )
    for key in values.keys() & _FOR_SEARCHES:
        raise InputError(f"{key} does not apply to a fit, which uses every row and the columns that it names")
    source = TableSettings.from_keys({key: values.pop(key) for key in TableSettings.specs() if key in values})
    if source.path is None or source.target is None:
        raise InputError("name the table with data.path, and the column to predict with data.target")
    fit, table = _fit(formula, start, replace(source, held_out=0.0), FitSettings.from_keys(values))
    _show(fit, table)
    return 0 if fit.converged else 1


def _help() -> str:
    specs = TableSettings.specs() | FitSettings.specs()
    lines = [f"  {key:18}{spec.rule.meaning}" for key, spec in specs.items() if key not in _FOR_SEARCHES]
    return "\n".join([_USAGE, f"  {'start.NAME':18}A constant's starting value", *lines])


def _number(key: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{key} must be a number, not {text!r}") from None


def _fit(
    formula: str, start: dict[str, float], source: TableSettings, settings: FitSettings
) -> tuple["FormulaFit", "UserTable"]:
    from hgsfi_dist.data.reading.roles import read_table
    from hgsfi_dist.fitting.formula import fit_reading, read_formula

    readings = []

    def named_in_formula(columns: Sequence[str]) -> list[str]:
        target = find_name(str(source.target), columns, "data.target")
        readings.append(read_formula(formula, tuple(columns), target, frozenset(start)))
        return [columns[position] for position in readings[0].positions]

    table = read_table(source, named_in_formula)
    return fit_reading(readings[0], table.data, start, settings), table


def _show(fit: "FormulaFit", table: "UserTable") -> None:
    from hgsfi_dist.analysis.tables.table import Table
    from hgsfi_dist.analysis.tables.terminal import print_tables
    from hgsfi_dist.cli.table_text import columns_table, formula_lines, noise_lines, omission_lines, say

    rows = [
        {"Constant": name, "Value": f"{fit.constants[name]:.10g}", "Standard error": _error_text(error)}
        for name, error in fit.standard_errors.items()
    ]
    title = "Fitted constants" if fit.converged else "Constants where the fit stopped, NOT CONVERGED"
    print_tables([Table.of("constants", title, rows)])
    say(_outcome_lines(fit))
    say(formula_lines(fit.formula, fit.model.tree, table))
    say(noise_lines(fit.model, table))
    print_tables([columns_table(table, fit.model.tree)])
    say(omission_lines(table))


def _error_text(error: float) -> str:
    return "undetermined" if error == math.inf else "unknown" if math.isnan(error) else f"{error:.6g}"


def _outcome_lines(fit: "FormulaFit") -> Iterator[str]:
    origin = "starting values found by a search" if fit.searched else "your starting values"
    yield from ("", f"After {counted(fit.iterations, 'iteration')} from {origin}, {fit.stop_reason}.")
    yield f"Residual sum of squares: {fit.residual_sum_of_squares:.10g}"
    yield f"Degrees of freedom: {fit.degrees_of_freedom:,}"
    if fit.undetermined:
        yield f"The data cannot determine {', '.join(fit.undetermined)}: other values fit just as well."
