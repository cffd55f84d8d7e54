"""What an epoch searches: the table itself, or one hole of a template, on all groups or on some."""

from dataclasses import replace
from enum import Enum, auto

import numpy as np

from hgsfi_dist.expression.calls import is_call, mapped, parts_of, substituted
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import (
    FIXED,
    Expr,
    Floats,
    Ints,
    Tree,
    constants_of,
    flatten,
    nest,
    numbered,
    with_constants,
)
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.fitting.description import Description, Evidence
from hgsfi_dist.methods.frontier.frame import Frame
from hgsfi_dist.methods.frontier.language import Language

_MOST_APART, _MOST_ROWS_APART = 8, 128


class Cast(Enum):
    ALL = auto()  # every row, less what sets its group apart in the best formula so far
    APART = auto()  # some groups, each with constants of its own
    ONE = auto()  # the largest group, for laws whose constants must be found anew in each


class Stage:
    """`data` and `sample` are as for an Evidence, but their inputs are the hole's arguments and their target its value.

    The basis is the formula whose other holes, named constants and groups' differences it takes as given.
    """

    def __init__(
        self,
        evidence: Evidence,
        language: Language,
        basis: Description | None = None,
        hole: int = 0,
        cast: Cast = Cast.ALL,
        is_guided: bool = True,
    ) -> None:
        self.language, self.basis, self.hole, self.cast, self.is_guided = language, basis, hole, cast, is_guided
        self.rounding, self.precision, self.origins = evidence.rounding, evidence.precision, evidence.origins
        self.data, self.sample, self._knowledge = evidence.data, evidence.sample, evidence.knowledge
        self.rows: Ints | slice = slice(None)  # of the evidence's sample
        self.frame: Frame | None = None
        self.has_groups = self.sample.groups is not None
        self.takes_blocks = not self.has_groups
        if self.sample.groups is not None:
            self._cast_groups(self.sample.groups)
        if self._knowledge:
            self._open_hole()

    def _cast_groups(self, groups: Ints) -> None:
        sample, basis = self.sample, self.basis
        if self.cast is Cast.ALL:
            own = 0.0 if basis is None else basis.residuals.predicted - values_of(basis.tree, sample.inputs)
            self.sample = replace(sample, groups=None, target=sample.target - np.nan_to_num(own))
            return
        sizes = np.bincount(groups)
        chosen = np.argsort(-sizes, kind="stable")[
            : min(np.count_nonzero(sizes), _MOST_APART if self.cast is Cast.APART else 1)
        ]
        random = np.random.default_rng(0)
        parts = [random.permutation(np.flatnonzero(groups == group))[:_MOST_ROWS_APART] for group in chosen]
        self.rows = np.concatenate(parts)
        self.sample = replace(sample.take(self.rows), groups=np.arange(len(parts)).repeat(list(map(len, parts))))

    def _open_hole(self) -> None:
        assert self._knowledge is not None
        knowledge, rows, hole = self._knowledge, self.sample, self._knowledge.holes[self.hole]
        self.takes_blocks &= not (knowledge.has_template or hole.is_converted)
        self.data, self.origins = hole.coherent, hole.origins
        arguments, values = hole.arguments(rows.inputs)[0], (rows.target + hole.offsets[-1]) * hole.scales[-1]
        if knowledge.has_template or knowledge.constraints:
            if knowledge.has_template:
                formula = self.basis and self.formula_of(self.basis.tree)
                assert formula is not None
                values = np.nan_to_num(values_of(formula, arguments))
            checkpoints = knowledge.checkpoints if self.is_guided else None
            self.frame, values = Frame.around(self._surroundings(), hole, rows.inputs, rows.target, values, checkpoints)
        self.sample = replace(rows, names=self.data.names, inputs=arguments, target=values, units=None)

    def _surroundings(self) -> Expr:
        """The template with the basis's constants and other holes. This hole stays a call."""
        assert self._knowledge is not None
        template, hole = self._knowledge.template, self._knowledge.holes[self.hole]
        filling = self.basis and template.filling_of(self.basis.tree)

        def fill(part: Expr) -> Expr:
            if is_call(part) and part.slot == self.hole:
                return hole.value_in_own_unit(part)
            if filling and is_call(part):
                return substituted(filling.formulas[part.slot], part.operands)
            return filling.constants[part.slot] if filling and part.op == Op.CONSTANT and part.slot != FIXED else part

        return mapped(template.expr, fill)

    def formula_of(self, tree: Tree) -> Tree | None:
        """What a formula of the table has in this hole."""
        if self._knowledge is None:
            return tree
        filling = self._knowledge.coherent(tree)
        return None if filling is None else flatten(filling.formulas[self.hole])

    def tree_of(self, formula: Tree, carried: Floats | None = None) -> Tree:
        """The formula of the table that has this in the hole, and these first constants in the frame."""
        if self._knowledge is None:
            return formula
        knowledge, own = self._knowledge, self._knowledge.holes[self.hole].in_own_units(nest(formula))
        if not (self.basis and self.frame and knowledge.has_template):
            return flatten(own)
        tree = numbered(self.basis.tree)
        if carried is not None and len(carried):
            constants = (part.slot for part in parts_of(self._surroundings()) if part.op == Op.CONSTANT)
            slots, values = [slot for slot in dict.fromkeys(constants) if slot != FIXED], constants_of(tree)
            values[slots[: len(carried)]] = carried
            tree = with_constants(tree, values)
        filling = knowledge.template.filling_of(tree)
        assert filling is not None
        formulas = (*filling.formulas[: self.hole], own, *filling.formulas[self.hole + 1 :])
        return knowledge.template.filled(filling._replace(formulas=formulas))
