"""A fit against its rows, with a colour for each group."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import lets_plot as lp
import numpy as np
import pandas as pd

from hgsfi_dist.analysis.figures.figure import COLOURS, HEIGHT, WIDTH, Figure, coloured_by, lines, near, plain, thinned
from hgsfi_dist.formula_fits.result import FormulaFit

_MOST_POINTS, _CURVE_POINTS, _MOST_GROUPS = 600, 3000, 24


def fit_figures(fit: FormulaFit) -> Iterator[Figure]:
    points, labels = _points(fit), fit.source.labels
    shown = f"; the first {_MOST_GROUPS} of {len(labels):,} groups" * (len(labels) > _MOST_GROUPS)
    shown += "; crosses mark rows set aside, at the edge if far off" * bool(points["wild"].any())
    if (across := _only_input(fit)) is None:
        yield Figure("fit", f"Observed against predicted{shown}", partial(_agreement, fit, points))
    else:
        band = ", with its 95% prediction band" * (len(labels) <= len(COLOURS))
        yield Figure("fit", f"The fitted curve{band}{shown}", partial(_curves, fit, points, across))
    kept = points[~points["wild"]]
    yield Figure("residuals", "Residuals of the rows kept", partial(_scatter, fit, kept, across))


def _only_input(fit: FormulaFit) -> int | None:
    """The input that changes within groups, if just one does. A subject's dose does not."""
    inputs, groups = fit.source.data.inputs, fit.estimate.problem.groups
    firsts = np.unique(groups, return_index=True)[1]
    changing = np.flatnonzero((inputs != inputs[firsts][groups]).any(axis=0))
    return int(changing[0]) if len(changing) == 1 else None


def _points(fit: FormulaFit) -> pd.DataFrame:
    estimate = fit.estimate
    rows = np.flatnonzero(estimate.problem.groups < _MOST_GROUPS)
    rows = np.union1d(rows[thinned(len(rows), _MOST_POINTS)], np.intersect1d(rows, fit.outliers)[:_MOST_POINTS])
    columns = {
        "observed": near(fit.source.data.target, np.delete(fit.source.data.target, fit.outliers)),
        "predicted": estimate.residuals.predicted,
        "residual": fit.residuals,
        "wild": estimate.scatter.wild,
        "series": estimate.problem.groups,
    }
    return pd.DataFrame({name: values[rows] for name, values in columns.items()}, rows).astype({"series": str})


def _marks(fit: FormulaFit, points: pd.DataFrame, x: str, y: str) -> Any:
    labels, mapping = list(fit.source.labels[:_MOST_GROUPS]) or [""], lp.aes(x, y, color="series")
    layers = lp.geom_point(mapping, data=points.loc[~points["wild"], [x, y, "series"]], size=1.8) + coloured_by(labels)
    if len(labels) > len(COLOURS):  # the colours repeat, so a legend would mislead
        layers += lp.theme(legend_position="none") + lp.ggsize(WIDTH, HEIGHT)
    if points["wild"].any():
        layers += lp.geom_point(lp.aes(x, y), data=points.loc[points["wild"], [x, y]], shape=4, size=3, color="black")
    return layers


def _curves(fit: FormulaFit, points: pd.DataFrame, across: int) -> Any:
    data, groups, curves = fit.source.data, fit.estimate.problem.groups, []
    count = min(fit.estimate.problem.n_groups, _MOST_GROUPS)
    for group in range(count):
        rows, model = data.inputs[groups == group], fit.estimate.model(group, fit.reading.constants)
        x = np.linspace(rows[:, across].min(), rows[:, across].max(), min(2 * len(rows) + 120, _CURVE_POINTS // count))
        inputs = np.where(np.arange(rows.shape[1]) == across, x[:, None], rows[0])
        values = np.array([model.predict(inputs), *model.predict_interval(inputs)])
        y, low, high = near(values, np.delete(data.target, fit.outliers))
        curves.append(pd.DataFrame({"x": x, "y": y, "low": low, "high": high, "series": str(group)}))
    layers = lp.labs(x=plain(data.names[across]), y=plain(fit.source.target))
    for colour, curve in zip(COLOURS, curves if count <= len(COLOURS) else (), strict=False):
        if len(band := curve[["x", "low", "high"]].dropna()) > 1:
            layers += lp.geom_ribbon(lp.aes("x", ymin="low", ymax="high"), data=band, fill=colour, alpha=0.12, size=0)
    marks = _marks(fit, points.assign(x=data.inputs[points.index, across]), "x", "observed")
    return layers + lines(pd.concat(curves, ignore_index=True), "x", "y") + marks


def _agreement(fit: FormulaFit, points: pd.DataFrame) -> Any:
    names = lp.labs(x=f"Predicted {plain(fit.source.target)}", y=f"Observed {plain(fit.source.target)}")
    return lp.geom_abline(slope=1, intercept=0, color="grey") + _marks(fit, points, "predicted", "observed") + names


def _scatter(fit: FormulaFit, points: pd.DataFrame, across: int | None) -> Any:
    data = fit.source.data
    x = points["predicted"] if across is None else data.inputs[points.index, across]
    name = f"Predicted {fit.source.target}" if across is None else data.names[across]
    names = lp.labs(x=plain(name), y="Observed - predicted")
    return lp.geom_hline(yintercept=0, color="grey") + _marks(fit, points.assign(x=x), "x", "residual") + names
