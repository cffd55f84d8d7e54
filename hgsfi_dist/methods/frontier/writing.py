"""Rewrites the parts of a formula that the search found, and no others."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from hgsfi_dist.data.columns import Column, Kind
from hgsfi_dist.expression.tree import Expr, Tree
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.fitting.description import Evidence
from hgsfi_dist.knowledge.holes import Hole
from hgsfi_dist.methods.frontier.language import Language
from hgsfi_dist.methods.frontier.pen import Pen

_CHECKED_ROWS = 64
_CALLED = Column("", Kind.CONTINUOUS, -math.inf, math.inf, 0)  # nothing is assumed of a function's values


class Writing:
    """A template stays as it was written, and the user's functions stay whole."""

    def __init__(self, evidence: Evidence, language: Language) -> None:
        self._knowledge, self._ops = evidence.knowledge, language.ops
        self._inputs = evidence.sample.inputs[:: -(-len(evidence.sample) // _CHECKED_ROWS)]
        self._plain = Pen(evidence.data.columns, self._inputs, self._ops)
        self._columns = {
            hole: hole.table(coherent=False).columns for hole in (self._knowledge.holes if self._knowledge else ())
        }

    def tidy(self, tree: Tree, as_block: bool = False) -> Tree:
        return self._plain.tidy(tree, True) if as_block else self._by_pieces(tree, Pen.tidy)

    def cleared(self, tree: Tree) -> Tree:
        return self._by_pieces(tree, Pen.cleared)

    def with_widths(self, tree: Tree) -> Tree:
        return self._by_pieces(tree, Pen.with_widths)

    def _by_pieces(self, tree: Tree, write: Callable[[Pen, Tree], Tree]) -> Tree:
        knowledge = self._knowledge
        if knowledge is None:
            return write(self._plain, tree)

        def rewrite(hole: Hole, formula: Expr) -> Expr:
            inputs = hole.arguments(self._inputs, coherent=False)[0]

            def piece_rewritten(piece: Tree, calls: Sequence[Tree]) -> Tree:
                values = np.column_stack([inputs, *(values_of(call, inputs) for call in calls)])
                return write(Pen([*self._columns[hole], *[_CALLED] * len(calls)], values, self._ops), piece)

            return hole.edited(formula, piece_rewritten)

        written = knowledge.edited(tree, rewrite)
        # Algebra may move the constant that gave a logarithm's argument its unit.
        return tree if knowledge.units and knowledge.reading(written) is None else written
