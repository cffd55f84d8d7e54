"""Runs a method's search as a batch would, without the batch."""

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.methods.registry import find_method
from hgsfi_dist.settings import Budget
from tests.naive import evaluate


def table(formula, names="ab", rows=60, low=1.0, high=3.0):
    inputs = np.random.default_rng(0).uniform(low, high, (rows, len(names)))
    return Dataset(tuple(names), inputs, evaluate(formula, dict(zip(names, inputs.T, strict=True))).copy())


def search(name, data, settings=None, seed=0, **budget):
    """The outcome and the meter."""
    method = find_method(name)
    chosen = method.settings.from_keys({**method.table_defaults, **(settings or {})})
    method.check(chosen, data.names)
    method.engine().prepare()
    meter = Meter(Budget(**budget))
    return method.engine().search(data, chosen, seed, meter), meter


def predictions(tree, data):
    """Of the printed formula, by plain NumPy."""
    return evaluate(spell(tree, data.names), dict(zip(data.names, data.inputs.T, strict=True)))
