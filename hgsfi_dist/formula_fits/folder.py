"""The folder that `out` names: the report, the summary, and the figures behind them as CSV."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hgsfi_dist.analysis.tables.table import groups_of, inert
from hgsfi_dist.errors import InputError
from hgsfi_dist.formula_fits.comparison import FormulaComparison
from hgsfi_dist.formula_fits.figures import fit_figures
from hgsfi_dist.formula_fits.result import MAX_PROFILED, FormulaFit
from hgsfi_dist.formula_fits.wording import comparison_parts, fit_parts
from hgsfi_dist.store.files import replacing
from hgsfi_dist.text import printable

REPORT = "report.html"
_FILES = (REPORT, "summary.txt", "constants.csv", "residuals.csv", "covariance.csv", "comparison.csv")
_GENERATOR = "hgsfi-dist fit"


def claim(folder: Path) -> None:
    """Before the fit, so that no work is lost to a bad name. Only an earlier fit's files are ever replaced."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        is_ours = (folder / REPORT).is_file() and f'content="{_GENERATOR}"'.encode() in (folder / REPORT).read_bytes()
    except OSError as error:
        raise InputError(f"out: cannot use {str(folder)!r} as a folder: {error.strerror}") from None
    if not is_ours and (taken := [name for name in _FILES if (folder / name).exists()]):
        raise InputError(f"out: {str(folder)!r} holds a {taken[0]} that no fit wrote; name another folder")


def write(comparison: FormulaComparison, folder: Path) -> None:
    texts = {REPORT: _page(comparison), "summary.txt": comparison.summary() + "\n"}
    texts |= {name: _csv(table) for name, table in _tables(comparison)}
    try:
        for name in _FILES:
            if name in texts:
                with replacing(folder, name) as file:
                    file.write(texts[name].encode(errors="replace"))
            else:
                (folder / name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"out: cannot write to {str(folder)!r}: {error.strerror}") from None


def _tables(comparison: FormulaComparison) -> Iterator[tuple[str, pd.DataFrame]]:
    best = comparison.best
    yield "constants.csv", _constants(best)
    yield "residuals.csv", _residuals(best)
    if len(best.places) <= MAX_PROFILED:
        yield "covariance.csv", best.covariance.reset_index(names="", allow_duplicates=True)
    if len(comparison.fits) > 1:
        yield "comparison.csv", comparison.table


def _constants(fit: FormulaFit) -> pd.DataFrame:
    return fit.table.assign(
        **dict(zip(("low", "high"), np.array(list(fit.reported_intervals.values())).T, strict=True))
    )


def _residuals(fit: FormulaFit) -> pd.DataFrame:
    source, estimate = fit.source, fit.estimate
    columns = [
        ("row", list(source.rows)),
        *([("group", np.array(source.labels)[estimate.problem.groups])] if source.labels else []),
        *zip(source.data.names, source.data.inputs.T, strict=True),
        ("observed", source.data.target),
        ("predicted", estimate.residuals.predicted),
        ("residual", fit.residuals),
        ("standardised", fit.standardised_residuals),
        *zip(("low", "high"), fit.fitted_intervals(), strict=True),
        ("set_aside", estimate.scatter.wild),
    ]
    return pd.concat([pd.Series(values, name=name) for name, values in columns], axis=1)


def _csv(table: pd.DataFrame) -> str:
    def safe(column: pd.Series) -> pd.Series:
        return column if pd.api.types.is_numeric_dtype(column) else column.map(lambda cell: inert(printable(cell)))

    cells = pd.concat([safe(column) for _, column in table.items()], axis=1)
    return str(cells.to_csv(index=False, lineterminator="\n"))


def _page(comparison: FormulaComparison) -> str:
    loader = ChoiceLoader([PackageLoader(__package__), PackageLoader("hgsfi_dist.analysis.page")])
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    templates.filters["printable"], templates.globals["groups_of"] = printable, groups_of
    best, *others = comparison.fits.values()

    def drawn(fit: FormulaFit) -> list[tuple[str, Markup]]:
        return [(figure.title, Markup(figure.to_svg())) for figure in fit_figures(fit)]

    sections = [(comparison_parts(comparison), drawn(best)), *((fit_parts(fit), drawn(fit)) for fit in others)]
    return templates.get_template("fit.html").render(
        generator=_GENERATOR, target=best.source.target, sections=zip(comparison.fits, sections, strict=True)
    )
