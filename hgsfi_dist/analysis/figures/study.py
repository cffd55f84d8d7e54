"""Figures of a study over many tables: the critical-difference diagram, and accuracy against size."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import lets_plot as lp
import numpy as np
import pandas as pd

from hgsfi_dist.analysis.figures.figure import COLOURS, WIDTH, Figure, coloured_by, log_axis, plain
from hgsfi_dist.analysis.statistics.across_tables import AcrossTables
from hgsfi_dist.analysis.statistics.labels import some_of
from hgsfi_dist.analysis.statistics.ranks import Ranking
from hgsfi_dist.text import counted

_MAX_RANKED = 20
_ROW, _MARGINS = 22, 80  # pixels
_ACCURACIES = {"median_held_out_r2": "Median held-out R²", "mean_rank": "Mean rank"}


def study_figures(across: AcrossTables) -> Iterator[Figure]:
    if not across or len(across.by_setting) < 2:
        return
    tables = counted(len(across.scores), "table")
    if ranking := across.ranking:
        title = f"Mean ranks over {tables}{_cut(across, _MAX_RANKED)}; a bar joins those that cannot be told apart"
        yield Figure("critical-difference", title, partial(_critical_difference, ranking))
    leading = across.by_setting.head(len(COLOURS))
    for column in [column for column in _ACCURACIES if column in leading]:
        placed = np.isfinite(leading[column]) & (leading["median_size"] > 0)
        absent = "" if placed.all() else f"; no size or no score for {some_of(list(leading.index[~placed]))}"
        if placed.any():
            title = f"{_ACCURACIES[column]} against size over {tables}{_cut(across, len(COLOURS))}{absent}"
            name = "rank-against-size" if column == "mean_rank" else "accuracy-against-size"
            yield Figure(name, title, partial(_against_size, leading[placed], column))


def _cut(across: AcrossTables, most: int) -> str:
    return f", for the best {most} of {len(across.by_setting)} settings" if len(across.by_setting) > most else ""


def _critical_difference(ranking: Ranking) -> Any:
    """Demšar's diagram, with a row for each setting so that long names have room."""
    means, settings = ranking.mean_ranks.head(_MAX_RANKED), len(ranking.mean_ranks)
    groups = [shown for group in ranking.groups if len(shown := means[means.index.isin(group)]) > 1]
    bars = pd.DataFrame([(one.min(), one.max(), -0.5 * at) for at, one in enumerate(groups)], columns=[*"aby"])
    top = 0.4
    points = pd.DataFrame({"rank": means.to_numpy(), "y": -0.5 * len(bars) - 0.5 - np.arange(len(means)), "top": top})
    ruler, right = ranking.critical_difference, max(settings, 1 + ranking.critical_difference)
    ticks = list(range(1, settings + 1, -(-settings // 10)))
    rows = top + 1.5 - points["y"].min()
    return (
        lp.geom_segment(lp.aes("rank", "y", xend="rank", yend="top"), data=points, color="#999999", size=0.5)
        + lp.geom_point(lp.aes("rank", "y"), data=points, color=COLOURS[0], size=3.5)
        + lp.geom_segment(
            lp.aes("a", "y", xend="b", yend="y"),
            data=bars.assign(a=bars["a"] - right / 100, b=bars["b"] + right / 100),
            color="black",
            size=2,
        )
        + lp.geom_errorbar(y=top + 0.8, xmin=1, xmax=1 + ruler, width=0.4, color=COLOURS[1], size=0.8)
        + lp.scale_x_continuous("Mean rank; 1 is best", breaks=ticks, limits=(1 - right / 50, right * 1.02))
        + lp.scale_y_continuous(
            "",
            breaks=[top + 0.8, *points["y"]],
            labels=[f"CD = {ruler:.2f}", *(f"{plain(name)} ({rank:.2f})" for name, rank in means.items())],
            limits=(points["y"].min() - 0.3, top + 1.2),
        )
        + lp.ggsize(max(WIDTH, 260 + 6 * max(len(plain(name)) for name in means.index)), _MARGINS + _ROW * rows)
    )


def _against_size(settings: pd.DataFrame, column: str) -> Any:
    points = settings[["median_size", column]].assign(series=list(map(str, range(len(settings)))))
    up = lp.scale_y_reverse("Mean rank; 1 is best") if column == "mean_rank" else lp.ylab(_ACCURACIES[column])
    return (
        lp.geom_point(lp.aes("median_size", column, color="series"), data=points.reset_index(drop=True), size=4)
        + log_axis(lp.scale_x_log10, "Median size (nodes)", points["median_size"])
        + up
        + coloured_by(list(settings.index))
    )
