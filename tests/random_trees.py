"""Hypothesis strategies for trees over the inputs x and y."""

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from hgsfi_dist.expression.primitives import ARITY, PRIMITIVES
from hgsfi_dist.expression.tree import Expr, constant, flatten, variable

NAMES = ("x", "y")
# More rows than one block, and not a whole number of vectors.
INPUTS = np.random.default_rng(0).uniform(-2, 3, (139, 2))
COLUMNS = dict(zip(NAMES, INPUTS.T, strict=True))

seeded = settings(derandomize=True, max_examples=200, deadline=None, suppress_health_check=list(HealthCheck))


def trees(ops=tuple(PRIMITIVES), max_leaves=6):
    numbers = st.sampled_from([-2.0, -1.0, 0.5, 1.0, 2.0, 3.0]) | st.floats(0.1, 3) | st.floats(-3, -0.1)
    variables = st.sampled_from([variable(0), variable(1)])

    @st.composite
    def branch(draw, below):
        # One operand always holds a variable: Python, not NumPy, would evaluate a part that has none.
        op = draw(st.sampled_from(ops))
        operands = [draw(below), draw(below | numbers.map(constant))][: ARITY[op]]
        return Expr(op, tuple(draw(st.permutations(operands))))

    return st.recursive(variables, branch, max_leaves=max_leaves).map(flatten)


def well_conditioned(function):
    """Marks the rows where `function(columns)` is finite and barely feels a rounding error in its inputs."""
    values = function(COLUMNS)
    steady = np.isfinite(values)
    with np.errstate(all="ignore"):
        for x_factor, y_factor in (1 + 1e-13, 1 - 2e-13), (1 - 1e-13, 1 - 3e-13):
            nudged = function({"x": COLUMNS["x"] * x_factor, "y": COLUMNS["y"] * y_factor})
            steady &= np.abs(nudged - values) <= 1e-10 * np.abs(values)
    return steady
