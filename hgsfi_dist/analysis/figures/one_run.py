"""Figures of one run: its formula against the data, its front, and its progress."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import lets_plot as lp
import numpy as np
import pandas as pd

from hgsfi_dist.analysis.figures.figure import COLOURS, Figure, coloured_by, lines, log_axis, near, plain, thinned
from hgsfi_dist.analysis.statistics.results import Row
from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.disturbance import Disturbance
from hgsfi_dist.data.problems import Problem, TableProblem
from hgsfi_dist.expression.tree import Floats, Ints
from hgsfi_dist.fitting.model import Model
from hgsfi_dist.methods.history import History

_CURVE_POINTS, _GRID_POINTS, _CONTOURS = 120, 24, 10
_LINEAR_SIZES = 300  # a forest has thousands of nodes
_GREY = "#555555"


class Subject:
    """A run's model, on some of the rows that it was fitted to."""

    def __init__(self, problem: Problem, run: Row) -> None:
        self.problem, self.run = problem, run
        self.inputs = [plain(name) for name in column_names(problem)]
        self.target = plain(problem.target_name)

    @cached_property
    def _data(self) -> Dataset:
        return self.problem.sample(self.run.seed, Disturbance.among(self.run._asdict())).train

    @cached_property
    def model(self) -> Model:
        return Model.from_record(self.run._asdict(), self._data.columns)

    def predict(self, inputs: Floats, groups: Ints | None = None) -> Floats:
        """NaN where the formula is not finite, which leaves a gap in a curve. Without groups, it is the typical one."""
        values = self.model.predict(inputs, groups)
        return np.where(np.isfinite(values), values, np.nan)

    def rows(self) -> tuple[pd.DataFrame, Dataset]:
        """The points to draw, with the largest error always among them, and all training rows."""
        data = self._data
        predicted = self.predict(data.inputs, self.model.groups_of(data))
        worst = np.nan_to_num(np.abs(data.target - predicted)).argmax()
        shown = np.union1d(thinned(len(data)), [worst])
        points = {"observed": data.target[shown], "predicted": predicted[shown]}
        points |= dict(zip("xy", data.inputs[shown].T, strict=False))
        return pd.DataFrame(points).dropna().assign(error=lambda rows: rows.observed - rows.predicted), data


def column_names(problem: Problem) -> Sequence[str]:
    """The inputs as the user's file spells them."""
    return problem.columns if isinstance(problem, TableProblem) and problem.columns else problem.names


def fit_figures(problem: Problem, row: Row, run: Row, stem: str) -> Iterator[Figure]:
    views = [("fit", "Observed (points) and predicted (line)", _curve), ("residuals", "Residuals", _residuals)]
    if len(problem.names) > 1 or isinstance(run.group_constants, str):
        views[0] = ("fit", "Observed against predicted", _parity)
    if len(problem.names) == 2 and not isinstance(run.group_constants, str):
        views += [("surface", "Predicted surface and observed points", _surface), ("errors", "Errors", _errors)]
    subject = Subject(problem, run)
    for name, title, draw in views:
        yield Figure(f"{stem}-{name}-{row.method}", f"{title}: run {run.run} of {row.setting}", partial(draw, subject))


def front_figure(fronts: Mapping[str, pd.DataFrame], stem: str) -> Iterator[Figure]:
    """`fronts` has each setting's formulas, with `chosen` set on that of its best run."""
    if fronts := {setting: front for setting, front in fronts.items() if len(front.dropna(subset=["size", "rmse"]))}:
        held_out = any(front["held_out_rmse"].notna().any() for front in fronts.values())
        title = "Accuracy against size; a ring marks the best formula"
        yield Figure(f"{stem}-front", title + ", dashes or × the held-out error" * held_out, partial(_fronts, fronts))


def progress_figure(histories: Mapping[str, pd.DataFrame], kind: History, method: str, stem: str) -> Iterator[Figure]:
    if histories := {name: rows for name, rows in histories.items() if rows[kind.plotted].count() > 1}:
        title = f"{kind.label} by generation in the best run of {method}" + "; lower is better" * kind.lower_is_better
        yield Figure(f"{stem}-fitness-{method}", title, partial(_progress, histories, kind))


def _dots(points: pd.DataFrame, x: str, y: str) -> Any:
    return lp.geom_point(lp.aes(x, y), data=points[[x, y]], size=1.8, color=_GREY)


def _span(values: Floats, count: int) -> Floats:
    return np.linspace(values.min(), values.max(), count)


def _curve(subject: Subject) -> Any:
    points, data = subject.rows()
    x = np.union1d(_span(data.inputs[:, 0], _CURVE_POINTS), points["x"])
    y = near(subject.predict(x[:, None]), data.target)
    layers = _dots(points, "x", "observed") + lp.labs(x=subject.inputs[0], y=subject.target)
    if np.isnan(np.diff(y)).all():  # no two neighbours to join
        return layers
    return layers + lp.geom_line(lp.aes("x", "y"), data={"x": x, "y": y}, color=COLOURS[1], size=0.8)


def _parity(subject: Subject) -> Any:
    ideal = lp.geom_abline(slope=1, intercept=0, color=COLOURS[1])
    labels = lp.labs(x=f"Predicted {subject.target}", y=f"Observed {subject.target}")
    return ideal + _dots(subject.rows()[0], "predicted", "observed") + labels


def _residuals(subject: Subject) -> Any:
    across, name = (
        ("x", subject.inputs[0]) if len(subject.inputs) == 1 else ("predicted", f"Predicted {subject.target}")
    )
    return (
        lp.geom_hline(yintercept=0, color=COLOURS[1])
        + _dots(subject.rows()[0], across, "error")
        + lp.xlab(name)
        + lp.scale_y_continuous("Observed - predicted", format="~g")
    )


def _surface(subject: Subject) -> Any:
    points, data = subject.rows()
    x, y = (axis.ravel() for axis in np.meshgrid(*(_span(column, _GRID_POINTS) for column in data.inputs.T)))
    heights = subject.predict(np.column_stack([x, y])).clip(data.target.min(), data.target.max())
    grid = pd.DataFrame({"x": x, "y": y, "z": heights})
    layers = lp.scale_fill_viridis(name="") + lp.labs(x=subject.inputs[0], y=subject.inputs[1])
    if np.isnan(heights).any():  # contours need the whole grid
        layers += lp.geom_tile(lp.aes("x", "y", fill="z"), data=grid.dropna(), size=0)
    elif grid.nunique().min() > 1:
        layers += lp.geom_contourf(lp.aes("x", "y", z="z", fill="..level.."), data=grid, bins=_CONTOURS)
    return layers + _filled(points, "observed", "white")


def _errors(subject: Subject) -> Any:
    points = subject.rows()[0]
    reach = points["error"].abs().max() or 1.0
    scale = lp.scale_fill_gradient2(
        COLOURS[0], "white", COLOURS[1], name="Observed -\npredicted", limits=(-reach, reach), format="~g"
    )
    return _filled(points, "error", "#999999") + scale + lp.labs(x=subject.inputs[0], y=subject.inputs[1])


def _filled(points: pd.DataFrame, fill: str, rim: str) -> Any:
    return lp.geom_point(lp.aes("x", "y", fill=fill), data=points, shape=21, size=3.5, stroke=0.4, color=rim)


def _undominated(formulas: pd.DataFrame) -> pd.DataFrame:
    ordered = formulas.sort_values(["size", "rmse"])
    return ordered[(ordered["rmse"] < ordered["rmse"].cummin().shift(fill_value=np.inf)) | ordered["chosen"]]


def _fronts(fronts: Mapping[str, pd.DataFrame]) -> Any:
    rows = pd.concat([_undominated(front).assign(series=str(series)) for series, front in enumerate(fronts.values())])
    rows = rows[["size", "rmse", "held_out_rmse", "chosen", "series"]].dropna(subset=["size", "rmse"])
    # A logarithmic axis has no place for an exact fit, so it goes at the level of rounding.
    floor = 1e-16 * (rows["rmse"].max() or 1.0)
    rows[["rmse", "held_out_rmse"]] = rows[["rmse", "held_out_rmse"]].clip(lower=floor)
    alone = rows.drop_duplicates("series", keep=False).dropna()  # too few for a line
    wide = rows["size"].max() > _LINEAR_SIZES
    across = log_axis(lp.scale_x_log10, "Size (nodes)", rows["size"]) if wide else lp.xlab("Size (nodes)")
    training = lp.aes("size", "rmse", color="series")
    return (
        lines(rows, "size", "rmse")
        + lines(rows, "size", "held_out_rmse", linetype="dashed", show_legend=False)
        + lp.geom_point(training, data=rows, size=2)
        + lp.geom_point(lp.aes("size", "held_out_rmse", color="series"), data=alone, shape=4, show_legend=False)
        + lp.geom_point(training, data=rows[rows["chosen"]], shape=1, size=5, show_legend=False)
        + log_axis(lp.scale_y_log10, "Root mean square error", rows[["rmse", "held_out_rmse"]].stack().dropna())
        + across
        + coloured_by(list(fronts))
    )


def _progress(histories: Mapping[str, pd.DataFrame], kind: History) -> Any:
    curves = [
        rows[["generation", kind.plotted]].iloc[thinned(len(rows))].assign(series=str(series))
        for series, rows in enumerate(histories.values())
    ]
    mapping, rows = lp.aes("generation", kind.plotted, color="series"), pd.concat(curves).dropna()
    return (
        lines(rows, "generation", kind.plotted)
        + lp.geom_point(mapping, data=rows.drop_duplicates("series", keep="last"), size=2)
        + lp.labs(x="Generation, from 0", y=kind.label)
        + coloured_by(list(histories))
    )
