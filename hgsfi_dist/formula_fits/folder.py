"""The folder that `out` names: the report, the summary, and the figures behind them as CSV."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hgsfi_dist.analysis.tables.csv_output import Columns, beside, write_csv
from hgsfi_dist.analysis.tables.table import groups_of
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
    texts, tables = {REPORT: _page(comparison), "summary.txt": comparison.summary() + "\n"}, dict(_tables(comparison))
    try:
        for name, text in texts.items():
            with replacing(folder, name) as file:
                file.write(text.encode(errors="replace"))
        for name, columns in tables.items():
            with replacing(folder, name) as file:
                write_csv(file, columns)
        for name in set(_FILES).difference(texts, tables):
            (folder / name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"out: cannot write to {str(folder)!r}: {error.strerror}") from None


def _tables(comparison: FormulaComparison) -> Iterator[tuple[str, Columns]]:
    best = comparison.best
    low, high = np.array(list(best.reported_intervals.values())).T
    yield "constants.csv", beside(list(best.table.items()), low=low, high=high)
    yield "residuals.csv", _residuals(best)
    if len(best.places) <= MAX_PROFILED:
        yield "covariance.csv", [("", best.covariance.index), *best.covariance.items()]
    if len(comparison.fits) > 1:
        yield "comparison.csv", list(comparison.table.items())


def _residuals(fit: FormulaFit) -> Columns:
    source, estimate, (low, high) = fit.source, fit.estimate, fit.fitted_intervals()
    return beside(
        list(zip(source.data.names, source.data.inputs.T, strict=True)),
        **({"group": np.array(source.labels)[estimate.problem.groups]} if source.labels else {}),
        row=np.asarray(source.rows),
        observed=source.data.target,
        predicted=estimate.residuals.predicted,
        residual=fit.residuals,
        standardised=fit.standardised_residuals,
        low=low,
        high=high,
        set_aside=estimate.scatter.wild,
    )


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
