"""Figures of many runs: rates by problem, sweeps, and success against effort."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import lets_plot as lp
import numpy as np
import pandas as pd

from hgsfi_dist.analysis.figures.figure import COLOURS, Figure, coloured_by, lines, log_axis, plain, thinned
from hgsfi_dist.analysis.numbers import number
from hgsfi_dist.analysis.statistics.labels import label
from hgsfi_dist.analysis.statistics.results import Results, Row, ranked
from hgsfi_dist.analysis.tables.thesis import published_pairs
from hgsfi_dist.text import counted, spelled

_MAX_PROBLEMS = 16  # on one axis
_MAX_PANELS = 8
_MAX_TICKS = 8
_MAX_STEPS = 60


class _Measure(NamedTuple):
    column: str
    name: str
    is_rate: bool = False
    limits: tuple[float | None, float | None] = (0, None)

    def of(self, row: Row, part: str = "rate") -> float:
        return float(100 * getattr(row, f"{self.column}_{part}") if self.is_rate else getattr(row, self.column))


_SUCCESS = _Measure("success", "Success (%)", True, (0, 100))
_CORRECT = _Measure("correct", "Correct (%)", True, (0, 100))
_EXPECTED = _Measure("expected_cpu_seconds", "Expected CPU s to success")
_TESTED = _Measure("tested_r2_median", "Median held-out R²", limits=(None, 1))
_UNJUDGED = (_Measure("median_r2", "Median R²", limits=(None, 1)), _Measure("mean_cpu_seconds", "CPU seconds a run"))


def leaders(rows: Sequence[Row]) -> list[Row]:
    """As many of the best settings as there are colours, in the order of the plan."""
    best = {row.cell_id for row in ranked(rows)[: len(COLOURS)]}
    return [row for row in rows if row.cell_id in best]


def overview_figures(results: Results) -> Iterator[Figure]:
    if len(results.problems) < 2:
        return
    settings = [total.setting for total in leaders(results.totals)]
    rows = [row for row in results.rows if row.setting in settings]
    published = {pair.ours.cell_id: pair.theirs for pair in published_pairs(results)}
    correct = _CORRECT._replace(column="thesis_correct") if published else _CORRECT
    crosses = "; × is published" if published else ""
    for measure, theirs in ((_SUCCESS, "success_rate"), (correct, "correct_rate")):
        if len(results.problems) <= _MAX_PROBLEMS and len(settings) <= 4 and _has(rows, measure):
            marks = {cell_id: 100 * getattr(figures, theirs) for cell_id, figures in published.items()}
            title = f"{measure.name} by problem, with 95% intervals{crosses}"
            yield Figure(
                theirs.replace("_rate", "-by-problem"), title, partial(_by_problem, results, rows, measure, marks)
            )
    shared = len(results.shared.problems)
    scope = "over all problems" if shared == len(results.problems) else f"over {counted(shared, 'shared problem')}"
    yield from sweep_figures(results, results.shared_totals, "sweep", scope)


def sweep_figures(results: Results, rows: Sequence[Row], stem: str, scope: str) -> Iterator[Figure]:
    """Heat maps over the two settings with the most values, or lines over one; a panel for the rest."""
    settings = [results.settings[row.cell_id] for row in rows]
    values = {key: _ordered([s[key] for s in settings if key in s]) for key in {key for s in settings for key in s}}
    swept = [key for key in sorted(values) if key not in ("method", "lm") and len(values[key]) > 1]
    axes = {key: values[key] for key in sorted(swept, key=lambda key: -len(values[key]))[:2]}
    panels: dict[str, list[tuple[Row, list[int]]]] = {}
    for row, setting in zip(rows, settings, strict=True):
        if axes and axes.keys() <= setting.keys():
            rest = label({key: value for key, value in setting.items() if key not in axes})
            panels.setdefault(rest, []).append((row, [axes[key].index(spelled(setting[key])) for key in axes]))
    panels = dict(islice(panels.items(), _MAX_PANELS))
    measures = [one for one in (_SUCCESS, _CORRECT, _EXPECTED) if _has(rows, one)] or list(_UNJUDGED)
    measures += [_TESTED] * _has(rows, _TESTED)
    if len(axes) == 1:
        for measure in measures:
            yield Figure(
                f"{stem}-{measure.column}", f"{measure.name} {scope}", partial(_profile, axes, panels, measure)
            )
        return
    for rest, points in panels.items():
        for measure in measures:
            title = ", ".join(filter(None, [f"{measure.name} {scope}", rest]))
            yield Figure(f"{stem}-{measure.column}-{rest}", title, partial(_heat_map, axes, points, measure))


def success_figures(results: Results, rows: Sequence[Row], stem: str) -> Iterator[Figure]:
    """A figure of generations holds one method only."""
    rows = [row for row in rows if row.success_runs > 0 or row.success_rate == 0]
    if not any(row.success_runs for row in rows):
        return
    draw = partial(_success_curves, results, leaders(rows), "cpu_seconds", "CPU seconds")
    yield Figure(f"{stem}-success-by-cpu", f"Success against CPU time{_cut(rows)}", draw)
    for method in dict.fromkeys(row.method for row in rows if row.mean_generations > 0):
        own = [row for row in rows if row.method == method]
        draw = partial(_success_curves, results, leaders(own), "generations", "Generations")
        yield Figure(
            f"{stem}-success-by-generation-{method}", f"Success against generations of {method}{_cut(own)}", draw
        )


def _cut(rows: Sequence[Row]) -> str:
    return f", for the best {len(COLOURS)} of {len(rows)} settings" if len(rows) > len(COLOURS) else ""


def _has(rows: Sequence[Row], measure: _Measure) -> bool:
    return any(np.isfinite(measure.of(row)) for row in rows)


def _ordered(values: list[Any]) -> list[str]:
    numbers = sorted(value for value in values if isinstance(value, int | float))
    return list(dict.fromkeys(map(spelled, [*numbers, *values])))


def _axis(scale: Any, name: str, labels: Sequence[str], most: int = _MAX_TICKS) -> Any:
    ticks = list(range(0, len(labels), -(-len(labels) // most)))
    shown = [plain(labels[tick]) for tick in ticks]
    return scale(plain(name), breaks=ticks, labels=shown, limits=(-0.5, len(labels) - 0.5), expand=(0, 0))


def _with_intervals(points: pd.DataFrame, measure: _Measure) -> Any:
    """`points` has x, series and the summary's row."""
    parts = ("rate", "low", "high") if measure.is_rate else ("rate",)
    data = points.assign(**{part: [measure.of(row, part) for row in points["row"]] for part in parts})
    data = data[np.isfinite(data["rate"])].drop(columns="row")
    layers = lp.geom_point(lp.aes("x", "rate", color="series"), data=data, size=2.5) + lp.scale_y_continuous(
        measure.name, limits=measure.limits
    )
    if not measure.is_rate:
        return layers
    return layers + lp.geom_linerange(lp.aes("x", ymin="low", ymax="high", color="series"), data=data)


def _by_problem(results: Results, rows: Sequence[Row], measure: _Measure, published: dict[str, float]) -> Any:
    settings, problems = list(dict.fromkeys(row.setting for row in rows)), list(results.problems)
    series = np.array([settings.index(row.setting) for row in rows])
    x = [problems.index(row.problem_id) for row in rows] + (series - series.max() / 2) * 0.6 / len(settings)
    points = pd.DataFrame({"x": x, "series": series.astype(str), "row": pd.Series(rows)})
    theirs = points[["x"]].assign(y=[published.get(row.cell_id, np.nan) for row in rows]).dropna()
    return (
        _with_intervals(points, measure)
        + lp.geom_point(lp.aes("x", "y"), data=theirs, shape=4, size=3, color="black")
        + _axis(lp.scale_x_continuous, "Problem", list(results.titles.values()), _MAX_PROBLEMS)
        + lp.theme(axis_text_x=lp.element_text(angle=90 if len("".join(results.titles.values())) > 36 else 0))
        + coloured_by(settings)
    )


def _profile(axes: dict[str, list[str]], panels: dict[str, list[tuple[Row, list[int]]]], measure: _Measure) -> Any:
    entries = [(at[0], str(n), row) for n, points in enumerate(panels.values()) for row, at in points]
    points = pd.DataFrame(entries, columns=["x", "series", "row"])
    line = points[["x", "series"]].assign(y=[measure.of(row) for row in points["row"]])
    return (
        lines(line, "x", "y")
        + _with_intervals(points, measure)
        + _axis(lp.scale_x_continuous, *next(iter(axes.items())))
        + coloured_by(list(panels))
    )


def _heat_map(axes: dict[str, list[str]], points: Sequence[tuple[Row, list[int]]], measure: _Measure) -> Any:
    tiles = pd.DataFrame([(*at, measure.of(row)) for row, at in points], columns=["x", "y", "value"])
    marks = ["†" * (row.runs < row.planned) for row, _ in points]
    tiles["text"] = [number(value) + mark for value, mark in zip(tiles["value"], marks, strict=True)]
    # lets-plot widens a lone value into a range, and fails if that crosses a limit.
    limits = measure.limits if tiles["value"][np.isfinite(tiles["value"])].nunique() > 1 else None
    fill = lp.scale_fill_gradient("#F4F8FB", "#56B4E9" if measure.is_rate else "#E69F00", name="", limits=limits)
    layers = lp.geom_tile(
        lp.aes("x", "y", fill="value"), data=tiles[np.isfinite(tiles["value"])], color="white", size=0.5
    )
    if max(map(len, axes.values())) <= _MAX_TICKS:
        layers += lp.geom_text(lp.aes("x", "y", label="text"), data=tiles, size=6) + lp.theme(legend_position="none")
    across, up = axes.items()
    return (
        layers
        + fill
        + _axis(lp.scale_x_continuous, *across)
        + _axis(lp.scale_y_continuous, *up)
        + lp.theme(panel_grid="blank")
    )


def _success_curves(results: Results, rows: Sequence[Row], cost: str, name: str) -> Any:
    """The share of all runs, failed ones too, that had succeeded by each cost."""
    runs = [results.outcomes_of(row.cell_id) for row in rows]
    ends = np.concatenate([each[f"{cost}_spent"].dropna() for each in runs]).clip(1e-6)
    curves = []
    for series, each in enumerate(runs):
        costs = np.sort(each[f"{cost}_at_success"].dropna().to_numpy()).clip(1e-6)
        steps = thinned(len(costs), _MAX_STEPS)
        x = [ends.min() if cost == "cpu_seconds" else 0, *costs[steps], ends.max()]
        curves.append(
            pd.DataFrame({"x": x, "y": 100 * np.r_[0, steps + 1, len(costs)] / len(each), "series": str(series)})
        )
    across = log_axis(lp.scale_x_log10, name, ends) if cost == "cpu_seconds" else lp.xlab(name)
    return (
        lp.geom_step(lp.aes("x", "y", color="series"), data=pd.concat(curves), size=0.8)
        + across
        + lp.scale_y_continuous("Runs that have succeeded (%)", limits=(0, 100))
        + coloured_by([row.setting for row in rows])
    )
