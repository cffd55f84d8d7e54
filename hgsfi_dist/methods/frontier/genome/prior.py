"""What each part of a formula costs to describe, in nats: the less usual it is in laws, the more."""

import numpy as np

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.methods.frontier.genome.genes import BRACKET, INPUT, TERM

KINDS = np.full(len(Op), 6.0)
KINDS[[TERM, BRACKET, INPUT]] = 2.3, 0.2, 1.0
KINDS[[Op.EXP, Op.LOG, Op.SIN, Op.COS, Op.TANH, Op.ARCSIN]] = 2.0, 3.2, 4.3, 4.2, 5.3, 5.0

# Exponents: 1, -1, ±2, ±1/2, ±3, another whole number, another half, another fraction, and a fitted one.
ONE, INVERSE, SQUARE, ROOT, CUBE, WHOLE, HALVES, FRACTION, UNKNOWN = range(9)
EXPONENTS = np.array(
    [
        [0.0, 0.6, 0.6, 4.0, 2.8, 3.6, 4.0, 7.5, 1.0],  # of an input
        [0.3, 0.0, 2.4, 1.2, 4.2, 7.5, 5.5, 8.0, 4.0],  # of a bracket
        [0.0, 2.0, 2.0, 4.0, 4.2, 6.0, 7.0, 8.0, 4.0],  # of a function
    ]
)

CHOICE_OF_INPUT = 0.6  # times the logarithm of the number of inputs
INPUT_AGAIN = 2.5  # most laws name each input once
PART_AGAIN = 3.4  # in place of the cost of the part
NESTED = 1.6  # a function inside another
POWER = -3.5  # u**v is written with two functions, but is one idea
OFFSET = 1.0  # a term that is just a number
PHASE = 2.0  # such a term inside a sine
TAME_WAVE = 7.0
SIMPLE_COEFFICIENT = 2.6  # one held at a small fraction other than ±1
DIGITS = 1.8  # times the logarithm of its numerator times its denominator

# Typical figures, for where a rough one will do.
COST_PER_INPUT = 3.0
COST_PER_NODE = 2.0
FITTED_COST = 7.0  # the final choice prices each fitted constant by the precision of the fit
