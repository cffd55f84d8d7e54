"""New points to try, from Optuna's tree-structured Parzen estimator."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from hgsfi_dist.tuning.options import Interval
from hgsfi_dist.tuning.space import Axis, Point, Space


def proposals(space: Space, tried: Sequence[tuple[Point, float]], seed: int) -> Iterator[Point]:
    """Without end, and at random while nothing has been tried. A lower figure is better.

    The study is made anew from its arguments, so the stored runs are all that a resumed tuning needs.
    """
    axes = space.axes
    distributions = {key: _distribution(axis) for key, axis in axes.items()}
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=1, multivariate=True)
    with _quiet():
        study = optuna.create_study(sampler=sampler)
    for point, figure in tried:
        drawn = {key: _drawn(axis, point[key]) for key, axis in axes.items()}
        study.add_trial(optuna.trial.create_trial(params=drawn, distributions=distributions, value=figure))
    while True:
        drawn = study.ask(distributions).params
        yield {key: _value(axis, drawn[key]) for key, axis in axes.items()}


@contextmanager
def _quiet() -> Iterator[None]:
    """The calling program may have studies of its own, and want to hear of them."""
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)


def _distribution(axis: Axis) -> BaseDistribution:
    if not isinstance(axis, Interval):
        return CategoricalDistribution(range(len(axis)))  # by position, since Optuna takes no tuple as a choice
    if axis.whole:
        return IntDistribution(int(axis.low), int(axis.high), axis.log)
    return FloatDistribution(axis.low, axis.high, axis.log)


def _drawn(axis: Axis, value: Any) -> Any:
    return value if isinstance(axis, Interval) else axis.index(value)


def _value(axis: Axis, drawn: Any) -> Any:
    if not isinstance(axis, Interval):
        return axis[drawn]
    if axis.whole:
        return drawn
    # Short enough to type and to print in a paper, and still a hundred steps or more along the interval.
    scale = min(drawn, axis.high - axis.low) if axis.log else axis.high - axis.low
    return min(max(round(drawn, 2 - math.floor(math.log10(scale))), axis.low), axis.high)
