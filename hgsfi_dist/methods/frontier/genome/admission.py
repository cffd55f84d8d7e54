"""The one test of what a formula may be, for start formulas, offspring and answers alike."""

from enum import IntEnum, auto

import numpy as np

from hgsfi_dist.kernels.compiled import inlined_kernel, kernel
from hgsfi_dist.methods.frontier.genome.layout import Layout
from hgsfi_dist.methods.frontier.genome.space import HAS_ZERO, POWERABLE, TWO_VALUED, Space, input_is, offers
from hgsfi_dist.methods.frontier.genome.translation import BRIEF, translate
from hgsfi_dist.structure.cost import nesting
from hgsfi_dist.structure.genes import HELD, INPUT, TERM, Genome, end_of, holds_sum, is_function

_MOST_PLAIN_NODES = 4  # for each gene, over a whole genome


class Breach(IntEnum):
    NONE = 0
    PRIMITIVES = auto()
    NESTING = auto()
    SIZE = auto()
    COLUMN = auto()  # it treats an input in a way that the input's values do not bear


@kernel
def breach_of(genes: Genome, space: Space, layout: Layout) -> Breach:
    for i in range(1, end_of(genes, 0)):
        if not _is_writable(genes, i, space):
            return Breach.PRIMITIVES
        if is_function(genes, i) and nesting(genes, i) > space.max_nesting:
            return Breach.NESTING
        if genes[i].kind != TERM and not _suits_its_inputs(genes, i, space):
            return Breach.COLUMN
    may_be_long = _MOST_PLAIN_NODES * (end_of(genes, 0) - 1) > space.max_size
    return Breach.SIZE if may_be_long and translate(genes, space, layout, BRIEF) > space.max_size else Breach.NONE


@inlined_kernel
def _is_writable(genes: Genome, i: int, space: Space) -> bool:
    gene = genes[i]
    if gene.kind == TERM:
        return bool(space.adds or genes[i - 1].level < gene.level)
    return offers(space, gene.kind) and (allows_exponent(gene.value, space) if gene.state == HELD else space.powers)


@kernel
def allows_exponent(value: float, space: Space) -> bool:
    steps = 2 * value if space.roots else value
    return bool(space.powers or (steps == np.rint(steps) and abs(value) <= 16 and (value >= 0 or space.divides)))


@inlined_kernel
def _suits_its_inputs(genes: Genome, i: int, space: Space) -> bool:
    """Any function of a two-valued input is a line, so only the line is allowed."""
    factor = genes[i]
    plain = factor.state == HELD and factor.value == 1
    if not holds_sum(genes, i):
        if factor.state != HELD:
            return input_is(space, factor.column, POWERABLE)
        if input_is(space, factor.column, TWO_VALUED):
            return bool(plain)
        return not (factor.value < 0 and input_is(space, factor.column, HAS_ZERO))
    if plain and not is_function(genes, i):
        return True
    only = -1
    for j in range(i + 1, end_of(genes, i)):
        if genes[j].kind == INPUT:
            if not input_is(space, genes[j].column, TWO_VALUED) or 0 <= only != genes[j].column:
                return True
            only = genes[j].column
    return only < 0
