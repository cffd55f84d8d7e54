"""Whether a formula may be offered: it keeps to the language, behaves between the rows, and rests on many of them."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import (
    FIXED,
    Expr,
    Floats,
    Tree,
    apply,
    constant,
    constants_of,
    flatten,
    nest,
    rewritten,
)
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.fitting.descent import Form
from hgsfi_dist.fitting.description import Description, Evidence
from hgsfi_dist.fitting.soundness import Checker, Flaw, Probes, reach_of
from hgsfi_dist.kernels.predict import predict
from hgsfi_dist.kernels.rows import Rows
from hgsfi_dist.methods.frontier.genome.admission import Breach
from hgsfi_dist.methods.frontier.language import Language

_PROBES = 3000
_WITNESSES = 3  # rows on each side of a pole
_CLEAR = 4.0  # standard deviations
_ROWS_TO_SPARE_TWO = 12


class Vetting:
    def __init__(self, evidence: Evidence, language: Language, by_hole: Sequence[Language]) -> None:
        self._evidence, self._language, self._by_hole = evidence, language, by_hole
        inputs = evidence.sample.inputs
        self._on_rows = Checker(Rows.of(inputs, inputs[:, 0]), np.full(inputs.shape[1], np.inf), (-np.inf, np.inf))

    @cached_property
    def _between_rows(self) -> Checker:
        return Probes.between(self._evidence.sample, min(_PROBES, 40 * len(self._evidence.sample))).checker()

    def allows(self, found: Description) -> bool:
        """An exact formula shows by itself that whatever it does between the rows is so."""
        if not found.nats < np.inf or self._on_rows.flaw(found.tree) is Flaw.UNDEFINED or not self._is_legal(found):
            return False
        if not self._by_hole:  # a template without holes is the user's own formula
            return True
        is_proved = found.is_exact and len(self._evidence.sample) >= 3 * len(found.tree) / 2
        if found.groups is not None and len(found.groups.varying):
            return is_proved or self._behaves_in_each_group(found)
        return is_proved or (self._behaves(found) and not _rests_on_few_rows(found))

    def _is_legal(self, found: Description) -> bool:
        """A block is beyond the usual size limit, but not beyond the user's."""
        knowledge = self._evidence.knowledge
        if knowledge and found.block is None:
            filling = knowledge.coherent(found.tree)
            holes = zip(self._by_hole, filling.formulas if filling else (), strict=True)
            return all(language.breach(flatten(formula)) is Breach.NONE for language, formula in holes)
        if found.block is None or self._language.settings.max_size:
            return self._language.breach(found.tree) is Breach.NONE
        return self._language.breach(flatten(found.block.rest)) is Breach.NONE

    def _behaves_in_each_group(self, found: Description) -> bool:
        """Groups may cover different ranges, so a group's formula may leave the target's range among the others."""
        assert found.groups is not None
        forest = Form(found.tree).forest(found.groups.values)
        flaws = self._between_rows._replace(bounds=(-np.inf, np.inf)).flaws(forest)
        return not flaws.any() and self._behaves(found)

    def _behaves(self, found: Description) -> bool:
        bounds = reach_of(self._evidence.sample.target[~found.scatter.wild])
        flaw = self._between_rows._replace(bounds=bounds).flaw(found.tree)
        if flaw is not Flaw.POLE:
            return flaw is Flaw.NONE
        inputs = self._evidence.sample.inputs
        crossing = [
            (part, values)
            for part in _denominators(nest(found.tree))
            if _has_both_signs(values := values_of(flatten(part), inputs))
        ]
        return bool(crossing) and all(
            self._is_shown(found, part, values) or _is_removable(found.tree, part, inputs, values, bounds)
            for part, values in crossing
        )

    def _is_shown(self, found: Description, denominator: Expr, values: Floats) -> bool:
        """The nearest rows on both sides stand out, and the pole is what explains them."""
        rows, typical = self._evidence.sample, float(np.median(np.abs(values)))
        standing_out = np.abs(rows.target - np.median(rows.target))
        for side in 1.0, -1.0:
            among = np.flatnonzero((side * values > 0) & ~found.scatter.wild)
            nearest = among[np.argsort(side * values[among])[:_WITNESSES]]
            if len(nearest) < _WITNESSES or standing_out[nearest].mean() < 2 * np.median(standing_out):
                return False
            level = constant(side * max(typical, 3 * np.abs(values[nearest]).max()), FIXED)
            tamed = rewritten(found.tree, partial(_with_denominator, denominator, level))
            effects = found.residuals.predicted[nearest] - predict(tamed, rows.inputs[nearest])
            if not (np.abs(effects) * np.sqrt(found.weights[nearest]) > _CLEAR).all():
                return False
        return True


def _has_both_signs(values: Floats) -> bool:
    return bool(values.min() < 0 < values.max())


def _denominators(expr: Expr, is_below: bool = False) -> list[Expr]:
    """The factors that it divides by. A tangent divides by a cosine."""
    if is_below and expr.op not in (Op.MUL, Op.SQUARE, Op.POW, Op.ABS, Op.SQRT, Op.NEG):
        return [expr, *_denominators(expr)]
    below = [is_below] * len(expr.operands)
    if expr.op == Op.DIV:
        below = [False, True]
    elif expr.op == Op.POW:
        below = [is_below != (expr.operands[1].value < 0), False]
    own = [apply(Op.COS, *expr.operands)] if expr.op == Op.TAN else []
    return own + [found for pair in zip(expr.operands, below, strict=True) for found in _denominators(*pair)]


def _with_denominator(denominator: Expr, level: Expr, part: Expr) -> Expr:
    if part.op == Op.TAN and denominator == apply(Op.COS, *part.operands):
        return apply(Op.DIV, apply(Op.SIN, *part.operands), level)
    return level if part == denominator else part


def _is_removable(tree: Tree, denominator: Expr, inputs: Floats, values: Floats, bounds: tuple[float, float]) -> bool:
    """As in sin(x)/x: it stays within bounds all the way to the zero, between the rows that are nearest to that."""
    ends = [inputs[np.argsort(np.where(side * values > 0, side * values, np.inf))[:4]] for side in (1, -1)]
    for _ in range(24):
        middle = (ends[0] + ends[1]) / 2
        signs, found = np.sign(predict(flatten(denominator), middle))[:, None], predict(tree, middle)
        if not ((bounds[0] <= found) & (found <= bounds[1]) | (signs[:, 0] == 0)).all():
            return False
        ends = [np.where(signs > 0, middle, ends[0]), np.where(signs < 0, middle, ends[1])]
    return True


def _rests_on_few_rows(found: Description) -> bool:
    """Whether some constant owes nearly all that is known of it to two rows, and is insignificant without them."""
    few = 2 if len(found.slopes) >= _ROWS_TO_SPARE_TWO else 1
    if len(found.slopes) <= 2 * few or not len(variances := found.covariance.diagonal()):
        return False
    influences = (found.slopes @ found.covariance) ** 2
    totals = influences.sum(axis=0)
    rest = 1 - np.partition(influences, -few, axis=0)[-few:].sum(axis=0) / totals
    suspect = (rest < 0.25) & (rest * constants_of(found.tree) ** 2 / variances < _CLEAR)
    if found.block is not None:
        suspect[found.block.slots] = False
    return bool(suspect.any())
