"""Operator rates that learn during a run, as the thesis's last chapter suggests.

Each member of the pool tries each operator at twice or half its odds. The rates then move to the mean of those
that made the generation's best improvements.
"""

import numpy as np
from scipy.special import expit, logit

from hgsfi_dist.expression.tree import Floats, Ints
from hgsfi_dist.methods.hgsfi.breeding import Changes
from hgsfi_dist.methods.hgsfi.settings import HgsfiSettings

_TRIAL = np.log(2)
_LIMITS = logit([0.001, 0.99])  # so that no operator dies out
_WINNERS = 10
_REAL_GAIN = 1e-3  # of the parent's error; LM alone gives less, by going on with an earlier fit
_STREAM = 0xADA


class AdaptiveRates:
    def __init__(self, settings: HgsfiSettings, seed: int) -> None:
        start = np.array([settings.crossover_rate, settings.mutation_rate, settings.permutation_rate])
        self._in_use, self._log_odds = start > 0, logit(start).clip(*_LIMITS)
        self._by_node = settings.mutation_method == 2
        self._random = np.random.default_rng([seed, _STREAM])
        self._tried = np.empty((0, len(start)))  # by each changed member of the last pool

    @property
    def rates(self) -> Floats:
        """Of crossover, mutation and permutation. One that started at 0 stays there."""
        rates: Floats = expit(self._log_odds) * self._in_use
        return rates

    def draw_changes(self, pool: Ints, sizes: Ints) -> tuple[Ints, Changes]:
        """The pool, reordered with the crossed pairs first, and what happens to each member."""
        random, count, paired = self._random, len(pool), len(pool) // 2 * 2
        tried = self._log_odds + random.choice([-_TRIAL, _TRIAL], (count, len(self._log_odds)))
        tried[1:paired:2, 0] = tried[:paired:2, 0]
        crossover, mutation, permutation = (expit(tried) * self._in_use).T
        crossed = np.zeros(count, np.bool_)
        crossed[:paired] = (random.random(paired // 2) < crossover[:paired:2]).repeat(2)
        mutations = random.poisson(mutation * sizes.mean()) if self._by_node else random.binomial(1, mutation)
        order = np.argsort(~crossed, kind="stable")
        changes = Changes(int(crossed.sum()), mutations[order], random.binomial(1, permutation)[order])
        self._tried = tried[order][changes.changed]
        return pool[order], changes

    def learn(self, parents: Floats, children: Floats) -> None:
        """From the errors of the changed members before and after. The budget may have cut the children short."""
        improved = np.flatnonzero(children < (1 - _REAL_GAIN) * parents[: len(children)])
        winners = improved[children[improved].argsort(kind="stable")[:_WINNERS]]
        if len(winners):
            self._log_odds = self._tried[winners].mean(axis=0).clip(*_LIMITS)
