"""What formulas for one table may be made of, and the odds and prices under which they are drawn."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

import numpy as np

from hgsfi_dist.data.columns import Kind
from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.calls import Function, Functions, abridged, parts_of, substituted
from hgsfi_dist.expression.primitives import PRIMITIVES, Op, ops_named
from hgsfi_dist.expression.simplify import is_written_in
from hgsfi_dist.expression.tree import MAX_NODES, NODE, Floats, Ints, Tree, flatten, joined, nest, variable
from hgsfi_dist.knowledge.holes import Hole
from hgsfi_dist.knowledge.knowledge import functions_for
from hgsfi_dist.methods.frontier.frame import Frame
from hgsfi_dist.methods.frontier.genome.admission import Breach
from hgsfi_dist.methods.frontier.genome.broods import find_breach
from hgsfi_dist.methods.frontier.genome.dimensions import Dimensions
from hgsfi_dist.methods.frontier.genome.editing import DRAFT_GENES
from hgsfi_dist.methods.frontier.genome.space import HAS_ZERO, POWERABLE, SIGNED, TWO_VALUED, Space, compiled_odds
from hgsfi_dist.methods.frontier.monomials import dimensions_of
from hgsfi_dist.methods.frontier.odds import FUNCTION_DRAWS, OTHER_DRAWS, WITHOUT_MOTIFS, MoveWeights, Odds
from hgsfi_dist.methods.frontier.settings import USUAL_SIZE, FrontierSettings
from hgsfi_dist.structure.genes import BRACKET, CALL, INPUT, TERM
from hgsfi_dist.structure.prior import FLAT, PRIOR, Prior, compiled
from hgsfi_dist.structure.reading import genes_of, genome_of

_NO_FUNCTIONS = (Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.POW, Op.NEG, Op.SQUARE, Op.SQRT)
_OWN_DRAWS = 0.5  # of the user's functions, for each draw of all others
_NO_FRAME = flatten(variable(-1))
_SCAFFOLDING = 1.4  # a genome may outgrow the size limit by this much, on the way to a smaller one


class Language(NamedTuple):
    settings: FrontierSettings
    ops: Collection[Op]
    traits: Ints  # of each input, over all rows
    weights: MoveWeights
    odds: Odds
    prior: Prior
    functions: Functions = ()
    dimensions: Dimensions | None = None
    floating: int = -1

    @classmethod
    def of(cls, names: Sequence[str], settings: FrontierSettings) -> Self:
        """For inputs of which only the names are known."""
        # A column called `maximum` would hide that function from the formula.
        ops = frozenset(
            op for op in ops_named(settings.primitives) if PRIMITIVES[op].spelling.split("(")[0] not in names
        )
        weights, odds = (MoveWeights(), Odds()) if settings.motifs else WITHOUT_MOTIFS
        prior, functions = PRIOR if settings.prior else FLAT, functions_for(settings.functions, names)
        return cls(settings, ops, np.full(len(names), POWERABLE), weights, odds, prior, functions)

    def of_hole(self, hole: Hole, starts: Sequence[Tree]) -> Self:
        dimensions = None if hole.dimensions is None else dimensions_of(hole.dimensions)
        return self._replace(dimensions=dimensions).on(
            hole.coherent, np.zeros(hole.width), starts if hole.is_on_inputs else ()
        )

    def on(self, data: Dataset, origins: Floats, starts: Sequence[Tree]) -> Self:
        """For these inputs, counted from these origins. A two-valued one may stay as a start formula has it."""
        started = {slot for tree in starts for slot in tree["slot"][tree["op"] == Op.VARIABLE].tolist()}
        traits = [
            (SIGNED * (column.high > origin) if column.low < origin else POWERABLE * (Op.POW in self.ops))
            | HAS_ZERO * bool(column.low <= origin <= column.high and (values == origin).any())
            for column, origin, values in zip(data.columns, origins, data.inputs.T, strict=True)
        ]
        for place, column in enumerate(data.columns):
            if column.kind is Kind.TWO_VALUED and place not in started:
                traits[place] = TWO_VALUED
        return self._replace(traits=np.array(traits, np.int64))

    @property
    def max_size(self) -> int:
        return self.settings.max_size or USUAL_SIZE

    @property
    def adds(self) -> bool:
        return Op.ADD in self.ops or Op.SUB in self.ops

    def space(self, columns: Floats, centres: Floats, frame: Frame | None = None) -> Space:
        functions: list[int] = [op for op in sorted(self.ops) if op not in _NO_FUNCTIONS]
        draws = [FUNCTION_DRAWS.get(Op(op), OTHER_DRAWS) for op in (Op.ADD, *functions)]
        draws += [math.ceil(_OWN_DRAWS * sum(draws) / len(self.functions)) for _ in self.functions]
        functions += range(CALL, CALL + len(self.functions))
        return Space(
            columns,
            centres,
            self.traits.copy(),
            np.repeat(np.array([BRACKET, *functions], np.int64), draws),
            joined([*map(_body_of, self.functions[::-1]), _NO_FRAME if frame is None else frame.body]),
            sum(1 << kind for kind in (TERM, BRACKET, INPUT, *functions)),
            self.adds,
            Op.DIV in self.ops,
            Op.SQRT in self.ops,
            Op.POW in self.ops,
            int(_SCAFFOLDING * self.max_size) + 4,
            self.settings.max_nesting,
            self.floating,
            -1 if frame is None else frame.carried,
            compiled_odds(self.weights, self.odds),
            compiled(self.prior),
        )

    def breach(self, tree: Tree) -> Breach:
        """For a written formula, whose size is exact."""
        nodes = tree
        if self.functions:  # a call is one node, whatever its body holds
            parts = parts_of(abridged(nest(tree), self.functions))
            nodes = np.array([(0.0, 1, 0, part.op) for part in parts], NODE)
        if len(nodes) > self.max_size or len(genome := genome_of(genes_of(tree, self.functions))) > DRAFT_GENES:
            return Breach.SIZE
        if not is_written_in(nodes, self.ops):
            return Breach.PRIMITIVES
        space = self.space(np.empty((0, 0)), np.zeros(len(self.traits)))._replace(max_size=MAX_NODES)
        return find_breach(genome, space)


def _body_of(function: Function) -> Tree:
    return flatten(substituted(function.body, [variable(-1 - at) for at in range(len(function.parameters))]))
