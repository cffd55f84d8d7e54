"""The tables of each set, and how a formula for one is scored."""

import re
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, minmax_scale

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.disturbance import Disturbance
from hgsfi_dist.data.names import aliases
from hgsfi_dist.expression.parsing import names_in, parse
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.planning.suites import load_problems
from hgsfi_dist.scoring.judge import judge

SHARED = Path(__file__).parents[3] / "shared/data"
_SPOILED = {
    "clean": (Disturbance(), 200),
    "additive": (Disturbance(0.01), 200),
    "proportional": (Disturbance(0.03, "proportional"), 200),
    "wild": (Disturbance(0.003, outliers=0.04), 200),
    "few": (Disturbance(0.003), 25),
}
_NOISE_TABLES = 40


class Case(NamedTuple):
    name: str
    inputs: pd.DataFrame
    target: np.ndarray
    score: Callable[[str], dict]  # of a formula


def cases_of(name, draw):
    """`SUITE:CONDITION`, a folder of the shared data, or `noise`. Each draw has other rows, or another split."""
    suite, _, condition = name.partition(":")
    if condition:
        make = _spoiled if condition in _SPOILED else _in_other_units
        return [make(problem, condition, _random(problem.name, draw)) for problem in load_problems(suite)]
    if name == "noise":
        return [_pure_noise(number, _random(str(number), draw)) for number in range(_NOISE_TABLES)]
    if name == "measured":
        return [_measured(path) for path in sorted((SHARED / name).glob("*.csv"))]
    return [_published(name, row, draw) for row in pd.read_csv(SHARED / name / "manifest.csv").itertuples()]


def _random(name, draw):
    return np.random.default_rng([zlib.crc32(name.encode()), draw])


def _frame(inputs, names):
    return pd.DataFrame(inputs, columns=list(names))


def _spoiled(problem, condition, random):
    disturbance, rows = _SPOILED[condition]
    clean = problem.sample(int(random.integers(2**31))).train
    clean = clean.take(np.arange(min(rows, len(clean))))
    observed = replace(clean, target=disturbance.applied(clean.target, len(clean), random))

    def score(formula):
        return {"found": judge(parse(formula, clean.names), problem.truth, clean, observed).correct}

    return Case(problem.name, _frame(clean.inputs, clean.names), observed.target, score)


def _in_other_units(problem, condition, random):
    """`rescaled` multiplies every column by 1e-3 to 1e3; `moved` takes one input 100 to 10,000 ranges from zero."""
    sample, formula = problem.sample(int(random.integers(2**31))), problem.truth.formula
    width = len(problem.names)
    scales, origins = np.ones(width + 1), np.zeros(width)
    if condition == "rescaled":
        scales = 10 ** random.uniform(-3, 3, width + 1)
        formula = f"1.5*({formula})"  # for its size: units cost a law one coefficient at least
    else:
        column = random.integers(width)
        origins[column] = np.ptp(problem.truth.ranges[column]) * 10 ** random.uniform(2, 4)
        formula = re.sub(rf"\b{problem.names[column]}\b", rf"(\g<0> - {origins[column]})", formula)
    train, test = (
        Dataset(part.names, part.inputs * scales[:-1] + origins, part.target * scales[-1]) for part in sample[:2]
    )
    score = partial(_matches, parse(formula, train.names), test)
    return Case(problem.name, _frame(train.inputs, train.names), train.target, score)


def _operations(tree):
    return int((tree["length"] > 1).sum())


def _matches(truth, test, formula):
    """`found`: within 1e-6 on 98% of the rows, in twice the law's operations plus 4. `short`: in its own plus 2."""
    tree = parse(formula, test.names)
    close = (np.abs(values_of(tree, test.inputs) - test.target) <= 1e-6 * np.abs(test.target)).mean() >= 0.98
    return {
        "found": bool(close and _operations(tree) <= 2 * _operations(truth) + 4),
        "short": bool(close and _operations(tree) <= _operations(truth) + 2),
    }


def _dataset(frame, target):
    inputs = frame.drop(columns=target)
    return Dataset(aliases(list(inputs)), inputs.to_numpy(float), frame[target].to_numpy(float))


def _published(folder, row, draw):
    frame = pd.read_parquet(SHARED / folder / f"{row.name}.parquet")
    training = frame.pop("split").to_numpy() == "train"
    known = isinstance(row.formula, str)
    if draw and not known:
        training = _random(row.name, draw).permutation(training)
    train, test = _dataset(frame[training], row.target), _dataset(frame[~training], row.target)
    if known:
        spelling = dict(zip(frame.columns.drop(row.target), train.names, strict=True))
        law = re.sub(r"\b[A-Za-z_]\w*\b(?!\()", lambda word: spelling.get(word[0], word[0]), row.formula)
        score = partial(_matches, parse(law, train.names), test)
    else:
        score = partial(_predicts, train, test)
    return Case(row.name, _frame(train.inputs, train.names), train.target, score)


def _predicts(train, test, formula):
    tree = parse(formula, train.names)
    predicted = values_of(tree, test.inputs)
    r2 = max(r2_score(test.target, predicted), 0.0) if np.abs(predicted).max() < 1e100 else 0.0
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 3, 13))).fit(train.inputs, train.target)
    ridge_r2 = max(ridge.score(test.inputs, test.target), 0.0)
    return {"r2": r2, "ridge": ridge_r2, "behind": bool(r2 < ridge_r2 - 0.02), **_escapes(train, formula)}


def _escapes(data, formula):
    """Whether it leaves the target's range by 3 times that range, on the way from a row to its 3 nearest."""
    tree, rows = parse(formula, data.names), np.unique(data.inputs, axis=0)
    nearest = NearestNeighbors(n_neighbors=3).fit(minmax_scale(rows)).kneighbors(return_distance=False)
    starts, ends = rows.repeat(3, axis=0), rows[nearest.ravel()]
    middle, reach = (data.target.min() + data.target.max()) / 2, 3.5 * np.ptp(data.target)
    paths = (values_of(tree, starts + share * (ends - starts)) for share in np.linspace(0, 1, 101))
    return {"escapes": not all((np.abs(values - middle) <= reach).all() for values in paths), "size": len(tree)}


def _measured(path):
    frame = pd.read_csv(path).select_dtypes("number")
    data = _dataset(frame, frame.columns[-1])
    return Case(path.stem, _frame(data.inputs, data.names), data.target, partial(_escapes, data))


def _pure_noise(number, random):
    kind = ("normal", "lognormal", "exponential", "lognormal")[number % 4]
    rows, width = random.choice([30, 100, 300]), random.integers(1, 6)
    inputs = _frame(random.uniform(1, 10, (rows, width)), "abcde"[:width])
    target = getattr(random, kind)(size=rows)
    return Case(f"{kind}-{rows}-{number}", inputs, target, lambda formula: {"constant": not names_in(formula)})
