"""Which numbers of a written formula a fit can move."""

import numpy as np

from hgsfi_dist.data.problems import values_of
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import FIXED, Floats, Tree, with_free_constants


def freed_for(tree: Tree, inputs: Floats) -> Tree:
    """A copy with every constant free, but for exponents of negative bases: any step there gives NaN."""
    freed = with_free_constants(tree)
    lengths = tree["length"]
    for power in np.flatnonzero(tree["op"] == Op.POW):
        exponent_start = power - lengths[power - 1]
        base = tree[power + 1 - lengths[power] : exponent_start]
        if (values_of(base, inputs) < 0).any():
            exponent = freed[exponent_start:power]
            exponent["slot"][exponent["op"] == Op.CONSTANT] = FIXED
    return freed
