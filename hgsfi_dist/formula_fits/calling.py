"""`fit_formula`: from the user's arguments to a fit or a comparison."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, overload

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.errors import InputError
from hgsfi_dist.fitting.formula import Hints, Reading, fit_reading, read_formulas
from hgsfi_dist.fitting.settings import FitSettings
from hgsfi_dist.formula_fits.comparison import FormulaComparison
from hgsfi_dist.formula_fits.result import FormulaFit
from hgsfi_dist.formula_fits.source import Frame, Source

Formulas = list[str] | tuple[str, ...] | Mapping[str, str]

# Fits are often repeated over resamples, and one costs less than these checks.
_settings = lru_cache(maxsize=16)(FitSettings)


@overload
def fit_formula(formula: str, frame: Any, target: str, start: Any = None, **options: Any) -> FormulaFit: ...
@overload
def fit_formula(formula: Formulas, frame: Any, target: str, start: Any = None, **options: Any) -> FormulaComparison: ...
def fit_formula(  # type: ignore[misc]
    formula: str | Formulas,
    frame: Any,
    target: str,
    start: Mapping[str, float] | None = None,
    *,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    weights: str | None = None,
    sigma: str | None = None,
    group: str | None = None,
    per_group: Iterable[str] | None = None,
    loss: str = FitSettings.loss,
    dead_zone: float = FitSettings.dead_zone,
    search: bool = FitSettings.search,
    max_iterations: int = FitSettings.max_iterations,
    seed: int = FitSettings.seed,
    out: str | os.PathLike[str] | None = None,
) -> FormulaFit | FormulaComparison:
    """Fit the names in `formula` that are not columns of `frame`, a DataFrame or a dict of columns.

    `start` may give values for all, some or none of them; the rest are searched for, unless `search` is false.
    `bounds` gives (low, high) by name, with None for no limit. `weights` names a column of relative weights, `sigma`
    one of known standard deviations, and `loss` the noise model. `group` names a column of labels, and `per_group`
    the constants that differ by label; by default all do. `out` is a folder for a report and the residuals.

    A list of formulas, or a dict of them by title, gives their comparison. Check `converged` on a fit.
    """
    settings, table, titled = _settings(search, loss, dead_zone, max_iterations, seed), Frame(frame), _titled(formula)
    varying = None if per_group is None else (per_group,) if isinstance(per_group, str) else tuple(per_group)
    hints = Hints(_by_name("start", start), _by_name("bounds", bounds), varying)
    position = table.find(target, "target")
    readings = read_formulas(list(titled.values()), table.columns, position, hints)
    source = _source(table, position, readings, weights, sigma, group)
    folder = None if out is None else Path(out)
    comparison = compare(dict(zip(titled, readings, strict=True)), source, hints, settings, folder)
    return comparison.best if isinstance(formula, str) else comparison


def compare(
    readings: Mapping[str, Reading], source: Source, hints: Hints, settings: FitSettings, out: Path | None
) -> FormulaComparison:
    """One formula is a comparison too."""
    if out is not None:
        from hgsfi_dist.formula_fits import folder  # figures are slow to import

        folder.claim(out)
    fits = {}
    for title, reading in readings.items():
        own = source.with_inputs(reading.inputs)
        try:
            fits[title] = FormulaFit(reading, own, fit_reading(reading, own.data, hints, settings))
        except InputError as error:
            raise InputError(f"{title}: {error}" if len(readings) > 1 else str(error)) from None
    comparison = FormulaComparison.of(fits)
    if out is not None:
        folder.write(comparison, out)
    return comparison


def inputs_of(readings: Iterable[Reading]) -> dict[str, int]:
    """Each input that any of them uses, with its position among the columns."""
    return {name: at for reading in readings for name, at in zip(reading.inputs, reading.positions, strict=True)}


def _titled(formula: Any) -> dict[str, str]:
    texts = list(
        formula.values()
        if isinstance(formula, Mapping)
        else formula
        if isinstance(formula, list | tuple)
        else [formula]
    )
    if not texts or not all(isinstance(text, str) for text in texts):
        raise InputError("the formula must be text, such as 'a*exp(-k*t)', or a list or dict of such texts")
    return dict(zip(map(str, formula) if isinstance(formula, Mapping) else texts, texts, strict=True))


def _by_name(key: str, given: Any) -> dict[str, Any]:
    if given is not None and not hasattr(given, "keys"):
        raise InputError(f"{key} must be a dict by the constants' names, not {type(given).__name__}")
    return {} if given is None else dict(given)


def _source(
    table: Frame, target: int, readings: Sequence[Reading], weights: str | None, sigma: str | None, group: str | None
) -> Source:
    if weights is not None and sigma is not None:
        raise InputError("give weights or sigma, not both")
    inputs, known = inputs_of(readings), sigma is not None
    numbers = table.numbers([target, *inputs.values()])
    count, weighting = numbers.shape[1], sigma if known else weights
    if not count:
        raise InputError("too few rows: the data have none")
    precisions = None
    if weighting is not None:
        precisions = table.precisions(position := table.find(weighting, "sigma" if known else "weights"), known, count)
        weighting = table.columns[position]
    labels, groups = ((), None) if group is None else table.groups(table.find(group, "group"), count)
    data = Dataset(tuple(inputs), numbers[1:].T, numbers[0], precisions, known_errors=known, groups=groups)
    return Source(
        data, table.columns[target], table.index(count), weighting, None if group is None else str(group), labels
    )
