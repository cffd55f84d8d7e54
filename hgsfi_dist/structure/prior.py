"""What each part of a formula costs to describe, in nats: the less usual it is in laws, the more."""

from functools import cache
from typing import Any, NamedTuple

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.kernels.records import Record, as_record
from hgsfi_dist.structure.genes import MAX_CALLED

# The columns of `Prior.exponents`: 1, -1, ±2, ±1/2, ±3, another whole number, half or fraction, and a fitted one.
ONE, INVERSE, SQUARE, ROOT, CUBE, WHOLE, HALVES, FRACTION, UNKNOWN = range(9)

# Typical figures, for where a rough one will do.
COST_PER_INPUT = 3.0
COST_PER_NODE = 2.0
FITTED_COST = 7.0  # a description length prices each fitted constant by the precision that it needs

_KINDS = {
    **{Op.MUL: 2.3, Op.ADD: 0.2, Op.VARIABLE: 1.0},  # a term, a bracket and an input
    **{Op.EXP: 2.0, Op.LOG: 3.2, Op.SIN: 4.3, Op.COS: 4.2, Op.TANH: 5.3, Op.ARCSIN: 5.0},
    **{Op.ABS: 5.0, Op.MAX: 5.0, Op.MIN: 7.0, Op.STEP: 5.0, Op.ERF: 8.0},
}
_CALL_COST = 1.5  # the user expects their own functions
_KIND_COSTS = tuple(_KINDS.get(op, 6.0) for op in Op) + (_CALL_COST,) * MAX_CALLED


class Prior(NamedTuple):
    kinds: tuple[float, ...] = _KIND_COSTS  # by kind of gene
    exponents: tuple[tuple[float, ...], ...] = (
        (0.0, 0.6, 0.6, 4.0, 2.8, 3.6, 4.0, 7.5, 1.0),  # of an input
        (0.3, 0.0, 2.4, 1.2, 4.2, 7.5, 5.5, 8.0, 4.0),  # of a bracket
        (0.0, 2.0, 2.0, 4.0, 4.2, 6.0, 7.0, 8.0, 4.0),  # of a function
    )
    choice_of_input: float = 0.6  # times the logarithm of the number of inputs
    input_again: float = 2.5  # most laws name each input once
    part_again: float = 3.4  # in place of the cost of the part
    nested: float = 1.6  # a function inside another
    power: float = -3.5  # u**v is written with two functions, but is one idea
    peak: float = -3.0  # so is the square in exp(-(x - c)**2) and 1/(1 + (x - c)**2)
    offset: float = 1.0  # a term that is just a number
    phase: float = 2.0  # such a term inside a sine
    tame_wave: float = 7.0
    simple_coefficient: float = 2.6  # one held at a small fraction other than ±1
    digits: float = 1.8  # times the logarithm of its numerator times its denominator
    pi: float = 3.0  # a power of π in a held coefficient
    natural_units: float = 3.5  # once, if any held coefficient would differ in other units
    no_relation: float = -6.0  # a constant alone: any of many inputs could fit a little by chance
    rough_offset: float = -4.5  # a trend that leaves much unexplained is no law, and seldom passes through zero
    origin: float = 1.0  # an input counted from a round origin
    tie: float = 2.5  # a further appearance of a fitted constant
    block: float = 3.0  # a sum of many small linear effects, with the size that they share
    unit: float = 5.0  # a fitted constant that has a unit, where the columns' units are known


PRIOR = Prior()
# Every part costs the same, and nothing else counts.
FLAT = Prior._make([0.0] * len(PRIOR))._replace(
    kinds=(COST_PER_NODE,) * len(_KIND_COSTS),
    exponents=((0.0, 0.0, *[COST_PER_NODE] * 7),) * 3,
    simple_coefficient=COST_PER_NODE,
    block=PRIOR.block,
    unit=PRIOR.unit,
)


def cost_if_exact(size: Any, cost: Any) -> Any:
    """The data cannot tell exact formulas apart, so among those the one that is shortest to write wins."""
    return COST_PER_NODE * size + cost / 20


@cache
def compiled(prior: Prior) -> Record:
    return as_record(prior._asdict())
