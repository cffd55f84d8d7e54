import re

import numpy as np
import pandas as pd

from hgsfi_dist import SymbolicRegressor
from hgsfi_dist.data.dataset import Dataset


def table(rows, seed=0, **ranges):
    random = np.random.default_rng(seed)
    return pd.DataFrame({name: random.uniform(*ends, rows) for name, ends in ranges.items()})


def noisy(values, share, seed=1):
    return np.asarray(values) * (1 + share * np.random.default_rng(seed).normal(size=len(values)))


def searcher(evaluations=8000, **knowledge):
    return SymbolicRegressor(max_seconds=None, max_evaluations=evaluations, random_state=0, **knowledge)


def dataset(frame):
    return Dataset(tuple(frame), frame.to_numpy(), np.ones(len(frame)))


def offered(model):
    return sorted({*model.front_["formula"], *model.alternatives_["formula"]})


def names_of(formula):
    return set(re.findall(r"\b[A-Za-z_]\w*\b(?!\()", formula)) - {"pi"}


def constant(model, name):
    return model.constants_.set_index("name").loc[name]
