"""Whether a formula behaves between the rows: no pole, overflow or undefined stretch, and no wave too fast for them."""

import math
from enum import IntEnum, auto
from typing import NamedTuple, Self

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Floats, Forest, Ints, Tree
from hgsfi_dist.kernels import vector_math as vm
from hgsfi_dist.kernels.compiled import FLOAT, FLOATS, INT, INTS, TREE, array_of, entry, kernel
from hgsfi_dist.kernels.evaluation import forward, plan, strip_of, vectors_in_block
from hgsfi_dist.kernels.lanes import Lanes
from hgsfi_dist.kernels.row_loops import row_loop
from hgsfi_dist.kernels.rows import FIRST_INPUT, Rows
from hgsfi_dist.kernels.workspace import BLOCK, WORKSPACES, Workspace, check_fits_workspace, workspace

_VARIABLE, _DIV, _POW, _SIN, _COS, _TAN = map(int, (Op.VARIABLE, Op.DIV, Op.POW, Op.SIN, Op.COS, Op.TAN))
_KEEPS_ZEROS = np.array([op in (Op.MUL, Op.SQUARE, Op.POW, Op.ABS, Op.SQRT, Op.NEG) for op in Op])
_REACH = 2.0  # times the target's range, beyond it
_LEVELS_PER_CYCLE = 4
_NEIGHBOURS, _MOST_ROWS = 3, 512
_FINITE, _ABOVE, _BELOW, _SUM, _SQUARES = range(5)


class Flaw(IntEnum):
    """The worst comes last."""

    NONE = 0
    ESCAPE = auto()  # far beyond the target's range
    POLE = auto()  # a denominator changes its sign
    WAVE = auto()
    UNDEFINED = auto()  # in any part, as after a division by zero or an overflow


class Probes(NamedTuple):
    """Points at which formulas are looked at."""

    points: Floats
    levels: Floats  # of each input
    bounds: tuple[float, float]

    @classmethod
    def between(cls, data: Dataset, count: int) -> Self:
        """Each input's extreme rows, and points on the way from rows to their nearest neighbours."""
        random = np.random.default_rng(0)
        rows = np.unique(data.sample(_MOST_ROWS, random).inputs, axis=0)
        starts, ends = _neighbours(rows)
        pairs = np.resize(random.permutation(len(starts)), count)
        shares = random.random((count, 1))
        extremes = rows[np.union1d(rows.argmin(axis=0), rows.argmax(axis=0))[:count]]
        points = np.vstack([extremes, rows[starts[pairs]] + shares * (rows[ends[pairs]] - rows[starts[pairs]])])
        return cls(points, np.array([column.levels for column in data.columns], float), reach_of(data.target))

    def checker(self) -> "Checker":
        return Checker(Rows.of(self.points, np.zeros(len(self.points))), self.levels, self.bounds)


class Checker(NamedTuple):
    rows: Rows
    levels: Floats
    bounds: tuple[float, float]

    def flaws(self, forest: Forest) -> Ints:
        flaws = np.empty(forest.n_trees, np.int64)
        _find_flaws(forest.nodes, forest.starts, self.rows.columns, self.levels, *self.bounds, workspace(), flaws)
        return flaws

    def flaw(self, tree: Tree) -> Flaw:
        return Flaw(self.flaws(Forest.of([tree]))[0])


def reach_of(target: Floats) -> tuple[float, float]:
    low, high = float(target.min()), float(target.max())
    margin = _REACH * (high - low) + 1e-9 * abs(high)
    return low - margin, high + margin


def prepare() -> None:
    _find_flaws.load()


def _neighbours(rows: Floats) -> tuple[Ints, Ints]:
    """Pairs of distinct rows. Those of a single input are sorted, and each gap between them is a pair."""
    if rows.shape[1] == 1 or len(rows) <= _NEIGHBOURS:
        starts = np.arange(max(len(rows) - 1, 1))
        return starts, np.minimum(starts + 1, len(rows) - 1)
    spans = np.ptp(rows, axis=0)
    scaled = (rows - rows.min(axis=0)) / np.where(spans > 0, spans, 1.0)
    distances = (scaled * scaled).sum(axis=1) - 2 * scaled @ scaled.T
    np.fill_diagonal(distances, np.inf)
    nearest = np.argpartition(distances, _NEIGHBOURS - 1, axis=1)[:, :_NEIGHBOURS]
    return np.arange(len(rows)).repeat(_NEIGHBOURS), nearest.ravel()


@entry(TREE, INTS, array_of(FLOAT, 2), FLOATS, FLOAT, FLOAT, WORKSPACES, array_of(INT, writable=True))
def _find_flaws(
    nodes: Tree, starts: Ints, columns: Floats, levels: Floats, low: float, high: float, works: Workspace, flaws: Ints
) -> None:
    work, n_rows = works[0], columns.shape[1]
    for t in range(len(starts) - 1):
        tree = nodes[starts[t] : starts[t + 1]]
        check_fits_workspace(tree, len(columns) - FIRST_INPUT)
        tallies, escapes = np.zeros((len(tree), 5)), 0.0
        plan(tree, columns, work, False)
        for first_row in range(0, n_rows, BLOCK):
            vectors = vectors_in_block(first_row, n_rows)
            forward(tree, work, first_row, vectors, False)
            _tally_block(tree, work, first_row, vectors, tallies)
            escapes += _outside(vectors, (strip_of(work, len(tree) - 1, first_row),), (), (low, high))[0]
        flaws[t] = Flaw.ESCAPE.value if escapes else Flaw.NONE.value
        for i in range(len(tree)):
            flaws[t] = max(flaws[t], _flaw_at(tree, i, tallies, n_rows, levels))


@kernel
def _tally_block(tree: Tree, work: Workspace, first_row: int, vectors: int, tallies: Floats) -> None:
    for i in range(len(tree)):
        if tree[i].length == 1 and tree[i].op != _VARIABLE:
            tallies[i, _FINITE] = np.inf
            continue
        sums = _tally(vectors, (strip_of(work, i, first_row),), (), ())
        if tree[i].op == _TAN:  # its poles are the zeros of the cosine
            sums = sums[:1] + _cosine_signs(vectors, (strip_of(work, i - 1, first_row),), (), ()) + sums[3:]
        for k in range(5):
            tallies[i, k] += sums[k]


@kernel
def _flaw_at(tree: Tree, i: int, tallies: Floats, n_rows: int, levels: Floats) -> int:
    op = tree[i].op
    if tallies[i, _FINITE] < n_rows:
        return Flaw.UNDEFINED.value
    if op == _SIN or op == _COS or op == _TAN:
        finest = 1.0
        for j in range(i + 1 - tree[i].length, i):
            finest = max(finest, levels[tree[j].slot]) if tree[j].op == _VARIABLE else finest
        variance = tallies[i - 1, _SQUARES] / n_rows - (tallies[i - 1, _SUM] / n_rows) ** 2
        # An even spread over a span has a variance of span²/12.
        if not math.sqrt(12 * max(variance, 0.0)) / (2 * math.pi) <= (finest - 1) / _LEVELS_PER_CYCLE:
            return Flaw.WAVE.value
    below = i if op == _TAN else i - 1 if op == _DIV else -1
    if op == _POW and tree[i - 1].value < 0:
        below = i - 1 - tree[i - 1].length
    return Flaw.POLE.value if below >= 0 and _vanishes(tree, below, tallies) else Flaw.NONE.value


@kernel
def _vanishes(tree: Tree, i: int, tallies: Floats) -> bool:
    """Whether it, or any factor of it, changes its sign. A square of such a factor does not, yet reaches zero."""
    skip_until = i + 1
    for j in range(i, i - tree[i].length, -1):
        if j >= skip_until:
            continue
        if tallies[j, _ABOVE] and tallies[j, _BELOW]:
            return True
        if not _KEEPS_ZEROS[tree[j].op]:
            skip_until = j + 1 - tree[j].length
    return False


def _count(condition: Lanes, total: Lanes) -> Lanes:
    return total + vm.where(condition, 1.0, 0.0)


@row_loop(sums=5)
def _tally(x: Lanes, finite: Lanes, above: Lanes, below: Lanes, total: Lanes, squares: Lanes) -> list[Lanes]:
    counts = _count(vm.abs(x) < math.inf, finite), _count(x > 0, above), _count(x < 0, below)
    return [*counts, total + x, vm.fma(x, x, squares)]


@row_loop(sums=2)
def _cosine_signs(x: Lanes, above: Lanes, below: Lanes) -> list[Lanes]:
    cosine = vm.cos(x)
    return [_count(cosine > 0, above), _count(cosine < 0, below)]


@row_loop(sums=1)
def _outside(x: Lanes, total: Lanes, low: Lanes, high: Lanes) -> list[Lanes]:
    return [_count((x < low) | (x > high), total)]
