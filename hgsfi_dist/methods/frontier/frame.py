"""What stands around the hole that is being searched: the rest of the template, with the other holes as they are."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from hgsfi_dist.expression.calls import is_call, mapped
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import FIXED, Expr, Floats, Ints, Tree, constants_of, flatten, numbered, variable
from hgsfi_dist.kernels.predict import predict
from hgsfi_dist.knowledge.checkpoints import Checkpoints
from hgsfi_dist.knowledge.holes import Hole
from hgsfi_dist.methods.frontier.genome.editing import MAX_CARRIED

# Where a row's value of the hole is looked for: finely near 1, and in large steps over the rest of float64's middle.
_SIZES = 10 ** np.unique(np.concatenate([np.linspace(-40, 40, 41), np.linspace(-2, 2, 41)]))
_GRID = np.concatenate([-_SIZES[::-1], [0.0], _SIZES])
_HALVINGS = 64


class Points(NamedTuple):
    sites: Sequence[Floats]  # the hole's arguments at each of its sites
    columns: Floats  # the inputs that the frame reads

    def take(self, rows: Ints) -> "Points":
        return Points([site[rows] for site in self.sites], self.columns[rows])


class Frame(NamedTuple):
    body: Tree  # as `expansion` takes it
    constants: Floats  # by slot; those beyond what a genome can carry are held in the body
    rows: Points
    target: Floats
    slopes: Floats  # of the whole by the hole's value; 0 on a row that no value of the hole explains
    is_invertible: bool  # each row tells the hole's value, whatever the genome
    checkpoints: Checkpoints | None = None
    probes: Points | None = None  # those checkpoints
    origins: tuple[float, ...] = ()  # of the arguments

    @classmethod
    def around(
        cls, expr: Expr, hole: Hole, inputs: Floats, target: Floats, now: Floats, checkpoints: Checkpoints | None
    ) -> tuple[Self, Floats]:
        """Each call in `expr` is the hole. Also returns its value on each row: the one nearest to that `now`."""
        bare = mapped(expr, lambda part: variable(-1 - hole.sites.index(part.operands)) if is_call(part) else part)
        tree = numbered(flatten(bare))
        is_variable, constants = tree["op"] == Op.VARIABLE, constants_of(tree)
        is_hole, is_column = is_variable & (tree["slot"] < 0), is_variable & (tree["slot"] >= 0)
        used, places = np.unique(tree["slot"][is_column], return_inverse=True)

        alone = tree.copy()
        alone["slot"][is_column], alone["slot"][is_hole] = 1 + places, 0
        values, slopes, is_unique = _inverted(alone, inputs[:, used], target, now)
        tree["slot"][is_column] = 2 * hole.width * len(hole.sites) + places
        tree["value"][is_hole], tree["slot"][is_hole] = 2 * hole.width * (-1 - tree["slot"][is_hole]), -1
        tree["slot"][(tree["op"] == Op.CONSTANT) & (tree["slot"] >= MAX_CARRIED)] = FIXED
        rows, probes = (
            None if points is None else Points(hole.arguments(points), points[:, used])
            for points in (inputs, checkpoints and checkpoints.points)
        )
        assert rows is not None
        is_invertible = is_unique and not len(constants) and len(hole.sites) == 1
        return cls(tree, constants, rows, target, slopes, is_invertible, checkpoints, probes), values

    @property
    def carried(self) -> int:
        return min(len(self.constants), MAX_CARRIED) if len(self.body) > 1 else -1

    def features(self, points: Points, centres: Floats) -> Floats:
        """For each site the arguments and their centred logarithms, and then the frame's columns."""
        moved = [site - np.array(self.origins or 0.0) for site in points.sites]
        return np.hstack([*(part for site in moved for part in (site, np.log(np.abs(site)) - centres)), points.columns])

    def take(self, rows: Ints) -> "Frame":
        return self._replace(rows=self.rows.take(rows), target=self.target[rows], slopes=self.slopes[rows])


def _inverted(tree: Tree, columns: Floats, target: Floats, now: Floats) -> tuple[Floats, Floats, bool]:
    """The tree's first variable on each row, by bisection; the tree's slope there; and whether all are unique."""
    if len(tree) == 1:
        return target, np.ones(len(target)), True

    def excess(values: Floats | float) -> Floats:
        return predict(tree, np.column_stack([np.broadcast_to(values, len(target)), columns])) - target

    on_grid = np.array([excess(value) for value in _GRID])
    crosses = (np.sign(on_grid[:-1]) * np.sign(on_grid[1:]) <= 0) & (on_grid[:-1] != on_grid[1:])
    cells = np.arange(len(crosses))[:, None] + 0.5
    found, slopes, count = now.copy(), np.zeros(len(target)), np.zeros(len(target))
    for _ in range(2):  # the nearest crossing may be a pole
        cell = np.where(crosses, np.abs(cells - _GRID.searchsorted(now) + 0.6), np.inf).argmin(axis=0)
        is_there, low, high = crosses[cell, np.arange(len(cell))], _GRID[cell], _GRID[cell + 1]
        crosses[cell, np.arange(len(cell))], side = False, np.sign(excess(low))
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            is_below = np.sign(excess(middle)) == side
            low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
        step = 1e-6 * np.abs(low) + 1e-30
        slope = (excess(low + step) - excess(low - step)) / (2 * step)
        solves = is_there & (np.abs(excess(low)) <= 1e-6 * np.abs(target).mean()) & np.isfinite(slope)
        new = solves & (count == 0)
        found[new], slopes[new], count = low[new], slope[new], count + solves
    return found, slopes, bool((count <= 1).all() and (count == 1).mean() > 0.95 and not crosses.any())
