"""All that a kernel knows of a search: the rows, what formulas may be made of, and the odds and prices."""

from functools import cache
from typing import NamedTuple

import numba
import numpy as np
from numba import types

from hgsfi_dist.expression.tree import NODE, Floats, Ints, Tree
from hgsfi_dist.kernels.compiled import BOOL, FLOAT, INT, array_of, kernel
from hgsfi_dist.kernels.records import Record, as_record
from hgsfi_dist.methods.frontier.odds import MoveWeights, Odds
from hgsfi_dist.structure.prior import PRIOR, compiled

# The bits of `Space.traits`.
POWERABLE, SIGNED, HAS_ZERO, TWO_VALUED = 1, 2, 4, 8


class Space(NamedTuple):
    columns: Floats  # as in Rows: the inputs, then the logarithm of each less its centre
    centres: Floats
    traits: Ints  # of each input
    functions: Ints  # opcodes, each repeated as often as it is to be drawn
    bodies: Tree  # of the user's functions, the first last, and then the frame; see `expansion`
    kinds: int  # a bit for each kind of gene
    adds: bool
    divides: bool
    roots: bool
    powers: bool
    max_size: int
    max_nesting: int
    floating: int  # the input whose origin is fitted along with every genome, or -1
    carried: int  # how many constants the frame has; -1 if there is no frame
    odds: Record
    prior: Record


@cache
def compiled_odds(weights: MoveWeights, odds: Odds) -> Record:
    """`moves` has the chance of each move or an earlier one."""
    return as_record({"moves": tuple(np.cumsum(weights) / sum(weights)), **odds._asdict()})


_ARRAYS = FLOAT[:, ::1], FLOAT[::1], INT[::1], INT[::1], array_of(NODE, writable=True)
_RECORDS = numba.typeof(compiled_odds(MoveWeights(), Odds())), numba.typeof(compiled(PRIOR))
SPACE = types.NamedTuple((*_ARRAYS, INT, BOOL, BOOL, BOOL, BOOL, INT, INT, INT, INT, *_RECORDS), Space)


@kernel
def offers(space: Space, kind: int) -> bool:
    return bool(space.kinds >> kind & 1)


@kernel
def input_is(space: Space, column: int, trait: int) -> bool:
    return bool(space.traits[column] & trait)
