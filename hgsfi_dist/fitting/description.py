"""The description length of a formula on a table, in nats. The shorter one is the better, whatever found it.

It is the price of the structure, plus that of each fitted constant at the precision that the fit needs, plus the rows
under the likeliest noise model. Each row is coded from the fit to the others, so a term gains nothing by bending to it.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.precision import precision_of, resolution_of, rounding_of
from hgsfi_dist.expression.calls import Functions, mapped
from hgsfi_dist.expression.origins import column_of
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.terms import ONE
from hgsfi_dist.expression.tree import (
    FIXED,
    Expr,
    Floats,
    Tree,
    apply,
    constants_of,
    nest,
    numbered,
    summands,
    variable,
)
from hgsfi_dist.fitting.group_constants import GroupConstants, fed
from hgsfi_dist.fitting.noise import Loss, Residuals
from hgsfi_dist.fitting.scatter import Scatter, likeliest
from hgsfi_dist.fitting.shrinkage import Block, block_in, block_nats, choice_nats, inverse
from hgsfi_dist.kernels.predict import jacobian, predict
from hgsfi_dist.knowledge.knowledge import Knowledge, Reading
from hgsfi_dist.knowledge.proof import obeys
from hgsfi_dist.structure.prior import PRIOR, Prior, cost_if_exact
from hgsfi_dist.structure.reading import cost_of

_MOST_ROWS = 4096  # for leverages and the shape of the noise; the residuals of all rows count
_CANCELLATION = 1e-11  # of a row's target. An error this small may be the rounding in 1 - cos(x)
_ROUGH = 0.1, 0.3  # typical residuals, over the target's deviation, between which a fit becomes a mere trend
_LONE, _ROWS_TO_SHARE = 0.1, 20  # the spare share of a row's leverage below which a constant rests on that row
_EFFECT_BESIDE_A_CURVE = 0.7  # nats; idle effects would bury the part that a reader can learn from
_TELLING = 4.0  # standard deviations of χ² by which a block's effects must together stand out
_SUSPECT = 5.0  # standard deviations; no row of a long table is wild within these
_WAVE_ROWS = 128
_AUTO = Loss()
_UNITS_OF_A_BLOCK = 3  # its effects need one each, but are one idea


class Description(NamedTuple):
    """The arrays are for the rows of `Evidence.sample`."""

    tree: Tree  # with its constants numbered
    nats: float
    scatter: Scatter
    residuals: Residuals
    weights: Floats  # each row's 1/σ² times its repeats; 0 if it is wild
    slopes: Floats  # the derivatives by the constants, times the roots of the weights
    covariance: Floats
    block: Block | None
    is_exact: bool
    groups: GroupConstants | None = None  # the tree then has the typical constants
    spent: float | None = None  # degrees of freedom, where those are not the number of constants
    unbound: "Description | None" = None  # its fit without the constraints, if that broke them


def key_of(tree: Tree) -> bytes:
    return bytes(tree["value"].tobytes() + tree["op"].tobytes() + tree["slot"].tobytes())


class Evidence:
    """A table, as the judge of formulas."""

    def __init__(
        self, data: Dataset, loss: Loss = _AUTO, prior: Prior = PRIOR, knowledge: Knowledge | None = None
    ) -> None:
        self.data, self.loss, self.prior, self.knowledge = data, loss, prior, knowledge
        self.sample = data.sample(_MOST_ROWS, np.random.default_rng(0))
        self.origins = [column.origin for column in data.columns]
        self.rounding, self.precision = rounding_of(data), precision_of(data)
        self._size = math.sqrt(np.average(self.sample.precisions * self.sample.target**2, weights=self.sample.counts))
        self._described: dict[bytes, Description] = {}

    @cached_property
    def spreads(self) -> Floats:
        """Of the inputs."""
        spreads: Floats = self.sample.inputs.std(axis=0) + 1e-300
        return spreads

    @cached_property
    def _resolution(self) -> float:
        return resolution_of(self.sample.target) * math.sqrt(self.sample.precisions.min())

    def residuals(self, tree: Tree, rows: Dataset) -> Residuals:
        return self.around(predict(tree, rows.inputs), rows)

    def around(self, predicted: Floats, rows: Dataset) -> Residuals:
        values, rounding = rows.target - predicted, _CANCELLATION * np.abs(rows.target)
        values -= values.clip(-rounding, rounding)
        if rows.weights is not None:
            values *= np.sqrt(rows.precisions)
        floor = self.rounding * self._size or 1e-150
        at = Residuals(values, predicted, rows.target, rows.counts, floor)
        return at if self._is_exact(at) else at._replace(floor=max(floor, self._resolution))

    def _is_exact(self, at: Residuals) -> bool:
        return bool(at.counts @ at.values**2 <= at.counts.sum() * (self.precision * self._size) ** 2)

    def scatter(self, at: Residuals) -> Scatter:
        return likeliest(self.loss.candidates(self.data.known_errors), at, self.loss.sets_rows_aside)

    def weights(self, scatter: Scatter, at: Residuals, rows: Dataset) -> Floats:
        weights: Floats = scatter.kept(at).counts * rows.precisions / scatter.noise.spreads(at) ** 2
        return weights

    def on_all_rows(self, tree: Tree, scatter: Scatter) -> tuple[Scatter, Residuals]:
        """Under the noise model that the sample gave."""
        at = self.residuals(tree, self.data)
        if self.sample is self.data:
            return scatter, at
        has_suspects = scatter.wild.any() or np.abs(at.values / scatter.noise.spreads(at)).max() > _SUSPECT
        return likeliest([scatter.noise], at, bool(self.loss.sets_rows_aside and has_suspects), settled=True), at

    def describe(self, tree: Tree) -> Description:
        """With the constants as they are. The length is infinite if the formula is not finite on every row, or goes
        against what the user knows.
        """
        tree = numbered(tree)
        if (key := key_of(tree)) not in self._described:
            with np.errstate(all="ignore"):
                found = self._describe(tree)
                if found.nats < math.inf and not self._obeys(found):
                    found = found._replace(nats=math.inf, unbound=found.unbound or found)
            if len(self._described) >= 64:
                self._described.pop(next(iter(self._described)))
            self._described[key] = found if found.nats < math.inf else found._replace(nats=math.inf)
        return self._described[key]

    def _obeys(self, found: Description) -> bool:
        if not (self.knowledge and self.knowledge.constraints):
            return True
        points = self.knowledge.checkpoints
        if (
            points
            and points.breaches(predict(found.tree, points.points)).max(initial=0)
            > 100 * self.knowledge.constraints.tolerance
        ):
            return False  # far sooner than a proof would fail
        if found.groups is None or not len(varying := found.groups.varying):
            return obeys(found.tree, self.knowledge.constraints)
        tree = fed(found.tree, varying, len(self.origins))
        return obeys(tree, self.knowledge.constraints, found.groups.values[:, varying])

    def reading(self, tree: Tree) -> Reading | None:
        """None if the formula breaks the template or the units."""
        return self.knowledge.reading(tree) if self.knowledge else Reading((nest(tree),), len(tree), 0)

    def _describe(self, tree: Tree) -> Description:
        rows, expr, constants = self.sample, nest(tree), constants_of(tree)
        at = self.residuals(tree, rows)
        scatter = self.scatter(at)
        weights = self.weights(scatter, at, rows)
        slopes = jacobian(tree, rows.inputs) * np.sqrt(weights)[:, None]
        gram = slopes.T @ slopes
        plain = Description(tree, math.inf, scatter, at, weights, slopes, gram * np.nan, None, self._is_exact(at))
        if (
            not np.isfinite(gram.sum() + scatter.nats)
            or (structure := self._structure_of(tree, plain.is_exact)) is None
        ):
            return plain

        prices = self._prices(constants, gram, weights)
        plain = plain._replace(nats=structure + prices.sum(), covariance=inverse(gram))
        block = (
            None if plain.is_exact or (self.knowledge and self.knowledge.has_template) else block_in(expr, self.origins)
        )
        readings = [plain] if block is None else [plain, self._as_block(plain, block, gram, prices)]
        found = min(map(self._with_rows, readings), key=lambda reading: reading.nats)
        found = found._replace(nats=found.nats + self._for_offset(expr, at))
        if rows is self.data:
            return found
        beyond = self.on_all_rows(tree, scatter)[0].nats - scatter.nats
        return found._replace(nats=found.nats + beyond + len(constants) / 2 * math.log(len(self.data) / len(rows)))

    def _prices(self, constants: Floats, gram: Floats, weights: Floats) -> Floats:
        """The logarithm of each constant's effect in standard errors, taken as no less than the whole signal.

        So a frequency, or two terms that cancel, cost more than a slope. A place is stated from its input's origin.
        """
        target, sizes = self.sample.target, np.abs(constants)
        signal = math.sqrt(weights @ (target - weights @ target / weights.sum()) ** 2)
        for origin in filter(None, self.origins):
            sizes = np.minimum(sizes, np.abs(np.abs(constants) - abs(origin)))
        prices: Floats = np.log(np.maximum(sizes * np.sqrt(gram.diagonal()), max(signal, math.e)))
        return prices

    def _structure_of(self, tree: Tree, is_exact: bool) -> float | None:
        if (reading := self.reading(tree)) is None:
            return None
        if self.knowledge is None:
            nats = self._structure(reading.formulas[0])
        else:
            holes = zip(reading.formulas, self.knowledge.holes, strict=True)
            nats = self.prior.unit * reading.with_units
            nats += sum(self._cost(formula, hole.origins, hole.some_rows, hole.functions) for formula, hole in holes)
            if points := self.knowledge.checkpoints:
                nats += float(points.surprise(predict(tree, points.points)))
        return float(cost_if_exact(reading.size, nats)) if is_exact else nats

    def _structure(self, expr: Expr) -> float:
        return self._cost(expr, self.origins, self.sample.inputs[:: -(-len(self.sample) // _WAVE_ROWS)], ())

    def _cost(self, expr: Expr, origins: Sequence[float], inputs: Floats, functions: Functions) -> float:
        centred = set()

        def bare(part: Expr) -> Expr:
            if part.operands and (column := column_of(part, origins)) is not None:
                centred.add(column)
                return variable(column)
            return _named_once(part)

        return cost_of(mapped(expr, bare), inputs, self.prior, functions) + self.prior.origin * len(centred)

    def _for_offset(self, expr: Expr, at: Residuals) -> float:
        if not expr.operands or not any(term.op == Op.CONSTANT and term.slot != FIXED for _, term in summands(expr)):
            return 0.0
        unexplained = np.median(np.abs(at.target - at.predicted)) / (self._deviation or 1.0)
        return self.prior.rough_offset * float(np.interp(unexplained, _ROUGH, (0, 1)))

    @cached_property
    def _deviation(self) -> float:
        return float(np.abs(self.sample.target - np.median(self.sample.target)).mean())

    def _as_block(self, plain: Description, block: Block, gram: Floats, prices: Floats) -> Description:
        units = np.ones(len(gram))
        units[block.slots] = self.spreads[block.columns]
        effects = (constants_of(plain.tree) * units)[block.slots]
        nats, precision = block_nats(gram / units / units[:, None], effects, block.slots, self.sample.counts.sum())
        nats += self.prior.block + choice_nats(len(effects), len(self.origins))
        nats += _EFFECT_BESIDE_A_CURVE * len(effects) * block.is_beside_a_curve
        nats += self._structure(block.rest) + np.delete(prices, block.slots).sum()
        if self.knowledge and (reading := self.reading(plain.tree)):
            nats += self.prior.unit * min(reading.with_units, _UNITS_OF_A_BLOCK)
        gram = gram.copy()
        gram[block.slots, block.slots] += precision * units[block.slots] ** 2
        covariance, values = inverse(gram), constants_of(plain.tree)[block.slots]
        # Effects that are shrunk to nothing cost nothing, yet would earn the favour that a trend is shown.
        chi_squared = values @ inverse(covariance[np.ix_(block.slots, block.slots)]) @ values
        is_idle = chi_squared < _TELLING * math.sqrt(2 * len(values))
        return plain if is_idle else plain._replace(nats=nats, covariance=covariance, block=block)

    def _with_rows(self, found: Description) -> Description:
        """Left out of the fit, a row of leverage h has 1/(1 - h) times its residual, and that times the variance."""
        if found.is_exact or not len(found.covariance):
            return found._replace(nats=found.nats + found.scatter.nats)
        at = found.residuals
        leverages = np.einsum("ij,ij->i", found.slopes @ found.covariance, found.slopes) / np.maximum(at.counts, 1)
        spare = 1 - leverages.clip(0, 1 - 1e-9)
        lonely = 2 * np.log(_LONE / spare).clip(0).sum() * (len(spare) >= _ROWS_TO_SHARE)
        if found.block is not None:  # its price has paid for its effects already, but not for uneven leverage
            slots = found.block.slots
            fitted = np.vdot(found.slopes @ found.covariance[:, slots], found.slopes[:, slots])
            spare /= max(1 - fitted / at.counts.sum(), 1e-9)
        widened = at._replace(values=at.values / np.sqrt(spare))
        scatter = likeliest([found.scatter.noise], widened, bool(found.scatter.wild.any()), settled=True)
        return found._replace(nats=found.nats + lonely + scatter.nats - 0.5 * at.counts @ np.log(spare))


def _named_once(part: Expr) -> Expr:
    """h*x/(x + k) is priced as h/(k/x + 1), which is the same curve."""
    match part:
        case Expr(Op.DIV, (above, Expr(Op.ADD, (Expr(Op.VARIABLE, ()) as x, Expr(Op.CONSTANT) as k)))):
            if above == x or (above.op == Op.MUL and above.operands[1] == x):
                return apply(Op.DIV, ONE if above == x else above.operands[0], apply(Op.ADD, apply(Op.DIV, k, x), ONE))
    return part
