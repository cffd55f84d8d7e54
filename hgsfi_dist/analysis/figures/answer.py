"""Figures of the answer on a user's table: the fit with its band, each input's effect, residuals and alternatives."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import lets_plot as lp
import numpy as np
import pandas as pd

from hgsfi_dist.analysis.figures.figure import COLOURS, Figure, coloured_by, lines, near, plain, thinned
from hgsfi_dist.analysis.statistics.finding import StoredFinding
from hgsfi_dist.data.columns import Kind
from hgsfi_dist.expression.tree import Floats

_CURVE_POINTS, _MOST_EFFECTS, _MOST_MARKED, _ROWS_FOR_EFFECTS = 100, 12, 40, 2000
_MOST_GROUPS = len(COLOURS)
_KINDS = {"fitted": ("#555555", 16), "held out": (COLOURS[0], 17), "set aside": ("#C00000", 4)}
_BAND = {"fill": COLOURS[1], "alpha": 0.18, "size": 0}


class _Plots:
    def __init__(self, stored: StoredFinding) -> None:
        self.stored, self.finding, self.data = stored, stored.finding, stored.data
        self.model, self.target = self.finding.model, plain(self.finding.target)
        self.tame_target = np.delete(self.data.target, self.model.wild_rows)

    @cached_property
    def points(self) -> pd.DataFrame:
        """The rows to draw, indexed by position, with those set aside among them."""
        wild = np.array(self.model.wild_rows, np.int64)
        shown = np.union1d(thinned(len(self.data)), wild[thinned(len(wild), _MOST_MARKED)])
        rows = self.data.take(shown)
        groups = self.model.groups_of(rows)
        low, high = self.model.predict_interval(rows.inputs, precisions=rows.weights, groups=groups)
        kinds = np.select([np.isin(shown, wild), self.stored.held_out[shown]], ["set aside", "held out"], "fitted")
        columns = {"observed": rows.target, "predicted": self.model.predict(rows.inputs, groups), "kind": kinds}
        points = pd.DataFrame(columns | {"reach": (high - low) / 2}, shown)
        return points[np.isfinite(points["predicted"])].assign(error=lambda rows: rows.observed - rows.predicted)

    @cached_property
    def effects(self) -> pd.Series:
        """By input, largest first: how much the predictions change, typically, when it is moved to its median."""
        inputs = self.data.inputs[thinned(len(self.data), _ROWS_FOR_EFFECTS)]
        sizes = {}
        for position in self.model.used:
            moved = inputs.copy()
            moved[:, position] = self._middle[position]
            changes = np.abs(self.model.predict(moved) - self.model.predict(inputs))
            sizes[position] = pd.Series(changes[np.isfinite(changes)]).mean()
        return pd.Series(sizes, dtype=float).sort_values(ascending=False)

    @cached_property
    def _middle(self) -> Floats:
        return np.asarray(np.quantile(self.data.inputs, 0.5, axis=0, method="nearest"))

    def _along(self, position: int, through: Floats) -> Floats:
        values = self.data.inputs[:, position]
        count = 2 if self.model.columns[position].kind is Kind.TWO_VALUED else _CURVE_POINTS
        steps = np.linspace(values.min(), values.max(), count)
        if count > 2:  # rows may crowd at one end
            steps = np.union1d(steps, np.quantile(values, np.linspace(0, 1, count // 3)))
        inputs = np.tile(through, (len(steps), 1))
        inputs[:, position] = steps
        return inputs

    def _dots(self, x: Any, y: Any) -> Any:
        points = pd.DataFrame({"x": x, "y": y, "kind": self.points["kind"]}).dropna()
        if (tame := points["y"][points["kind"] != "set aside"]).nunique() > 1:
            points["y"] = near(points["y"].to_numpy(), tame.to_numpy())
        kinds = [kind for kind in _KINDS if (points["kind"] == kind).any()]
        colours, shapes = zip(*map(_KINDS.__getitem__, kinds or ["fitted"]), strict=True)
        return (
            lp.geom_point(lp.aes("x", "y", color="kind", shape="kind"), data=points, size=2.2)
            + lp.scale_color_manual(colours, name="", limits=kinds)
            + lp.scale_shape_manual(shapes, name="", limits=kinds)
            + lp.theme(legend_position="bottom" if len(kinds) > 1 else "none")
        )

    def _band(self, x: Any, low: Any, high: Any) -> Any:
        band = pd.DataFrame({"x": x, "low": low, "high": high}).dropna().sort_values("x")
        return lp.geom_ribbon(lp.aes("x", ymin="low", ymax="high"), data=band, **_BAND)

    @np.errstate(all="ignore")
    def curve(self, position: int) -> Any:
        """The other inputs stay at their medians. Each row keeps its residual, in units of the noise."""
        inputs, target = self._along(position, self._middle), self.tame_target
        x, low, high = inputs[:, position], *(near(edge, target) for edge in self.model.predict_interval(inputs))
        moved = np.tile(self._middle, (len(self.points), 1))
        moved[:, position] = self.data.inputs[self.points.index, position]
        levels, predicted = self.model.predict(moved), self.points["predicted"].to_numpy()
        growth = np.nan_to_num(self.model.spreads(levels) / self.model.spreads(predicted), nan=1.0)
        heights = near(levels + growth * self.points["error"].to_numpy(), target)
        line = pd.DataFrame({"x": x, "y": near(self.model.predict(inputs), target)}).dropna()
        layers = self._band(x, low, high) + lp.labs(x=plain(self.finding.labels[position]), y=self.target)
        if len(line) > 1:
            layers += lp.geom_line(lp.aes("x", "y"), data=line, color=COLOURS[1], size=0.8)
        return layers + self._dots(moved[:, position], heights)

    @np.errstate(all="ignore")
    def by_group(self, position: int) -> Any:
        """The first groups' rows, each with its own curve."""
        groups, places = self.model.groups, self.model.groups_of(self.data)
        assert groups is not None and places is not None
        curves, points, shown = [], [], self.points.index.to_numpy()
        for place in range(min(len(groups.labels), _MOST_GROUPS)):
            inputs, own = self._along(position, self._middle), shown[places[shown] == place]
            heights = near(self.model.predict(inputs, np.full(len(inputs), place)), self.tame_target)
            curves.append(pd.DataFrame({"x": inputs[:, position], "y": heights, "series": str(place)}))
            observed = near(self.data.target[own], self.tame_target)
            points.append(pd.DataFrame({"x": self.data.inputs[own, position], "y": observed, "series": str(place)}))
        return (
            lines(pd.concat(curves), "x", "y")
            + lp.geom_point(lp.aes("x", "y", color="series"), data=pd.concat(points), size=2.2)
            + lp.labs(x=plain(self.finding.labels[position]), y=self.target)
            + coloured_by([plain(label) for label in groups.labels[:_MOST_GROUPS]])
        )

    def parity(self) -> Any:
        predicted, reach = self.points["predicted"], self.points["reach"]
        return (
            self._band(predicted, predicted - reach, predicted + reach)
            + lp.geom_abline(slope=1, intercept=0, color=COLOURS[1])
            + self._dots(predicted, self.points["observed"])
            + lp.labs(x=f"Predicted {self.target}", y=f"Observed {self.target}")
        )

    def residuals(self, position: int | None) -> Any:
        across = self.points["predicted"] if position is None else self.data.inputs[self.points.index, position]
        return (
            self._band(across, -self.points["reach"], self.points["reach"])
            + lp.geom_hline(yintercept=0, color=COLOURS[1])
            + self._dots(across, self.points["error"])
            + lp.xlab(f"Predicted {self.target}" if position is None else plain(self.finding.labels[position]))
            + lp.scale_y_continuous("Observed - predicted", format="~g")
        )

    def effect_sizes(self) -> Any:
        sizes = self.effects.head(2 * _MOST_EFFECTS + 1).fillna(0)[::-1]
        places, labels = list(range(len(sizes))), [plain(self.finding.labels[position]) for position in sizes.index]
        bars = {"place": places, "size": sizes.to_numpy()}
        return (
            lp.geom_segment(lp.aes(y="place", yend="place", xend="size"), x=0, data=bars, size=3, color=COLOURS[0])
            + lp.scale_y_continuous("", breaks=places, labels=labels)
            + lp.xlab(f"Mean change in {self.target}")
            + lp.ggsize(400, max(270, 60 + 17 * len(places)))
        )

    def rivals(self, position: int) -> Any:
        gap, numbers = self.finding.disagreement, self.finding.contenders
        numbers = numbers if len(numbers) > 1 else list(range(len(self.finding.alternatives)))
        inputs = self._along(position, gap.point if gap else self._middle)
        heights = (
            near(self.finding.alternatives[number].model.predict(inputs), self.tame_target) for number in numbers
        )
        curves = [pd.DataFrame({"x": inputs[:, position], "y": y, "series": str(at)}) for at, y in enumerate(heights)]
        layers = lines(pd.concat(curves[::-1]), "x", "y") + lp.labs(
            x=plain(self.finding.labels[position]), y=self.target
        )
        if len(self.finding.labels) == 1 and not len(self.model.varying):
            rows = {
                "x": self.data.inputs[self.points.index, 0],
                "y": near(self.points["observed"].to_numpy(), self.tame_target),
            }
            layers += lp.geom_point(lp.aes("x", "y"), data=rows, size=1.8, color=_KINDS["fitted"][0])
        if gap:
            layers += lp.geom_vline(xintercept=gap.point[position], linetype="dashed", color="#555555")
        return layers + coloured_by([f"No. {number}" if number else "The answer" for number in numbers])


def answer_figures(stored: StoredFinding) -> Iterator[Figure]:
    plots, stem = _Plots(stored), f"{stored.title}-answer"
    used, finding = plots.model.used or [0], stored.finding
    only = used[0] if len(used) == 1 else None
    groups = plots.model.groups if len(plots.model.varying) else None
    if groups and only is not None:
        which = f"the first {_MOST_GROUPS} groups" if len(groups.labels) > _MOST_GROUPS else f"each {groups.column}"
        yield Figure(f"{stem}-groups", f"The fit for {which}", partial(plots.by_group, only))
    draw = plots.parity if only is None or groups else partial(plots.curve, only)
    title = "The fit; 95% of new rows should fall in the band"
    yield Figure(f"{stem}-fit", title + ". Rows far off are drawn at the edge" * bool(plots.model.wild_rows), draw)
    yield Figure(f"{stem}-residuals", "Residuals, with the same band", partial(plots.residuals, only))
    strongest = list(plots.effects.index) or used
    if len(finding.alternatives) > 1:
        title = "The alternatives" + "; dashes mark where they disagree most" * bool(finding.disagreement)
        yield Figure(f"{stem}-alternatives", title, partial(plots.rivals, strongest[0]))
    if len(used) > 2:
        yield Figure(f"{stem}-effects", "How much each input matters", plots.effect_sizes)
    for position in strongest[:_MOST_EFFECTS] if only is None else ():
        title = f"The effect of {finding.labels[position]}, with other inputs at their medians"
        title += ", in a typical group" * bool(groups)
        yield Figure(f"{stem}-effect-{plots.model.names[position]}", title, partial(plots.curve, position))
