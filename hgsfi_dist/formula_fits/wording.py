"""What is said of a fit and of a comparison, as tables and sentences for the terminal and the page."""

import math
from collections.abc import Iterable, Iterator
from itertools import combinations

from hgsfi_dist.analysis.numbers import MISSING, number, percent
from hgsfi_dist.analysis.tables.table import Table
from hgsfi_dist.analysis.tables.terminal import plain_lines
from hgsfi_dist.data.names import listed, loosely
from hgsfi_dist.fitting.noise import Known
from hgsfi_dist.formula_fits.comparison import FormulaComparison
from hgsfi_dist.formula_fits.result import MAX_PROFILED, FormulaFit
from hgsfi_dist.text import counted, printable

Part = Table | str

_STRONG_CORRELATION = 0.9
_MOST_CORRELATIONS = 6
_UNLIKELY = 1e-3
_CLEAR_LEAD = 4.0  # in the information criterion


def as_text(parts: Iterable[Part]) -> str:
    lines = [line for part in parts for line in ([part] if isinstance(part, str) else ["", *plain_lines(part), ""])]
    return "\n".join(map(printable, lines)).strip("\n")


def comparison_parts(comparison: FormulaComparison) -> Iterator[Part]:
    if len(comparison.fits) > 1:
        yield _ranking(comparison)
    yield from fit_parts(comparison.best)


def fit_parts(fit: FormulaFit) -> Iterator[Part]:
    yield f"{fit.source.target} = {fit.reading.text}"
    if fit.source.labels:
        yield f"The column {fit.source.group!r} gives {counted(len(fit.source.labels), 'group')}."
    yield _constants(fit)
    if not fit.estimate.problem.varying.any():
        yield f"With short constants: {fit.source.target} = {fit.model.display}"
    origin = "starting values found by a search" if fit.searched else "your starting values"
    yield f"After {counted(fit.iterations, 'iteration')} from {origin}, {fit.stop_reason}."
    yield f"Residual sum of squares: {fit.residual_sum_of_squares:.10g}"
    yield f"Degrees of freedom: {fit.degrees_of_freedom:,}"
    yield f"AIC: {number(fit.aic, '.2f')}; AICc: {number(fit.aicc, '.2f')}; BIC: {number(fit.bic, '.2f')}"
    yield from _noise(fit)
    yield from _cautions(fit)


def _ranking(comparison: FormulaComparison) -> Table:
    table, criterion = comparison.table, {"aic": "AIC", "aicc": "AICc"}[comparison.criterion]
    rows = [
        {
            "Formula": row["title"] + " (not converged)" * (not row["converged"]),
            "Constants": str(row["constants"]),
            "Sum of squares": f"{row['residual_sum_of_squares']:.6g}",
            criterion: number(row[comparison.criterion], ".2f"),
            "Difference": number(row["difference"], ".2f"),
            "Support, %": percent(row["weight"]),
            "BIC": number(row["bic"], ".2f"),
        }
        for row in table.to_dict("records")
    ]
    close = table["title"][table["difference"] < _CLEAR_LEAD].tolist()
    verdict = f"The data do not decide among {listed(close)}." if len(close) > 1 else "The data favour the first."
    return Table.of("comparison", "Formulas, the best first", rows, [verdict])


def _constants(fit: FormulaFit) -> Table:
    intervals = fit.reported_intervals
    rows = [
        {
            "Constant": name,
            "Value": f"{value:.10g}",
            "Standard error": _error_text(fit, name),
            "95% from": _limit_text(intervals[name][0], value, fit.standard_errors[name]),
            "to": _limit_text(intervals[name][1], value, fit.standard_errors[name]),
        }
        for name, value in fit.constants.items()
    ]
    title = "Fitted constants" if fit.converged else "Constants where the fit stopped, NOT CONVERGED"
    linear = [name for name, (_, slot) in fit.places.items() if not fit.estimate.can_profile(slot)]
    if not fit.reports_profiles or len(linear) == len(rows):
        return Table.of("constants", title, rows, ["The intervals are from the standard errors."])
    but = f", but from the standard errors for {listed(linear)}" * bool(linear)
    return Table.of("constants", title, rows, [f"The intervals are from the profile of the likelihood{but}."])


def _limit_text(limit: float, value: float, error: float) -> str:
    """With digits enough to show three of the error."""
    digits = min(max(3 + math.ceil(math.log10(abs(value) / error)), 4), 15) if value and 0 < error < math.inf else 10
    return MISSING if math.isnan(limit) else f"{limit:.{digits}g}"


def _error_text(fit: FormulaFit, name: str) -> str:
    error = fit.standard_errors[name]
    if fit.estimate.problem.bounds.held[fit.places[name][1]]:
        return "held"
    return "undetermined" if error == math.inf else "unknown" if math.isnan(error) else f"{error:.6g}"


def _noise(fit: FormulaFit) -> Iterator[str]:
    from scipy.special import chdtrc

    source, spare = fit.source, fit.degrees_of_freedom
    if isinstance(fit.noise, Known) or source.weights is None:
        yield f"Noise: {fit.noise}."
    elif source.data.known_errors:
        yield f"Noise, in multiples of {source.weights!r}: {fit.noise}."
    else:
        yield f"Noise, for a row of weight 1: {fit.noise}."
    if isinstance(fit.noise, Known) and spare > 0:
        reduced, chance = fit.residual_sum_of_squares / spare, chdtrc(spare, fit.residual_sum_of_squares)
        yield f"Chi-squared per degree of freedom: {reduced:.4g} (p = {chance:.2g})"
        if min(chance, 1 - chance) < _UNLIKELY:
            yield (
                f"The rows scatter {math.sqrt(reduced):.3g} times as much as {source.weights!r} says, so it or the "
                "formula is wrong. The standard errors believe it; as weights, 1/σ² would be rescaled."
            )
    if wild := [source.rows[position] for position in fit.outliers]:
        shown = [row.item() if hasattr(row, "item") else row for row in wild]
        yield f"Set aside {counted(len(wild), 'row')} that the noise cannot explain: {listed(shown)}."


def _cautions(fit: FormulaFit) -> Iterator[str]:
    if fit.undetermined:
        yield f"The data cannot determine {', '.join(fit.undetermined[:20])}: other values fit just as well."
    if fit.at_bounds:
        yield f"At a bound: {listed(fit.at_bounds)}. The standard errors ignore bounds; the intervals respect them."
    if fit.estimate.centring is not None:
        moved = [fit.reading.constants[slot] for slot in sorted(fit.estimate.centring.moved)]
        yield (
            f"The rows lie so far from zero that float64 cannot carry {listed(moved)} accurately in the formula as "
            "written. The predictions count the input from a nearby origin instead."
        )
    for name in fit.reading.constants:
        for column in fit.reading.inputs:
            if loosely(name) == loosely(column):
                yield f"{name!r} was fitted as a constant; the column is {column!r}."
    if len(names := list(fit.places)) <= MAX_PROFILED:
        matrix = fit.correlations.to_numpy()
        pairs = [pair for pair in combinations(range(len(names)), 2) if abs(matrix[pair]) >= _STRONG_CORRELATION]
        pairs.sort(key=lambda pair: -abs(matrix[pair]))
        if told := [f"{names[i]} and {names[j]}, {matrix[i, j]:.3f}" for i, j in pairs[:_MOST_CORRELATIONS]]:
            yield f"Strongest correlations: {'; '.join(told)}."
