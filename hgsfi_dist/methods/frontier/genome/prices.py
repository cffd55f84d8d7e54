"""The layout of the price list. `frontier.prior` fills it."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.expression.primitives import Op

# Classes of exponent.
ONE, INVERSE, SQUARE, ROOT, CUBE, WHOLE, HALVES, FRACTION, UNKNOWN = range(9)

PRICES = np.dtype(
    [
        ("kinds", "f8", (len(Op),)),
        ("exponents", "f8", (3, UNKNOWN + 1)),  # of an input, a bracket, a function
        *((name, "f8") for name in ("choice", "input_again", "part_again", "nested", "power", "phase")),
        *(
            (name, "f8")
            for name in ("simple_coefficient", "digits", "inner_fitted", "offset", "subtraction", "tame_wave")
        ),
    ]
)
Prices: TypeAlias = NDArray[Any]
