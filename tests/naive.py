"""Slow, obvious references for the code under test."""

import numpy as np
from scipy.special import erf


def evaluate(formula, columns):
    """A formula as plain NumPy evaluates it, on a mapping of names to columns."""
    columns = {name: np.asarray(columns[name]) for name in columns}
    with np.errstate(all="ignore"):
        values = eval(formula, {**vars(np), "erf": erf, **columns})
    return np.broadcast_to(values, np.shape(next(iter(columns.values()))))
