"""A table laid out for the kernels."""

from typing import NamedTuple, Self

import numpy as np

from hgsfi_dist.expression.tree import Floats

LANES = 8  # float64 values in one SIMD vector; LLVM splits it where registers are narrower
TARGET, ROOT_WEIGHT, FIRST_INPUT = 0, 1, 2


def aligned_zeros(count: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(count + LANES)
    skip = -spare.ctypes.data // 8 % LANES
    return spare[skip : skip + count]


class Rows(NamedTuple):
    """Columns padded to whole vectors with weightless copies of the last row."""

    columns: Floats  # the target, the square roots of the weights, then the inputs
    n_rows: int

    @classmethod
    def of(cls, inputs: Floats, target: Floats, weights: Floats | None = None) -> Self:
        count, width = inputs.shape
        padded = -(-count // LANES) * LANES
        columns = aligned_zeros((FIRST_INPUT + width) * padded).reshape(-1, padded)
        columns[TARGET, :count] = target
        columns[FIRST_INPUT:, :count] = inputs.T
        columns[:, count:] = columns[:, count - 1 : count]
        columns[ROOT_WEIGHT, :count] = 1.0 if weights is None else np.sqrt(weights)
        return cls(columns, count)
