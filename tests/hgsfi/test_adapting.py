import numpy as np
import pytest

from hgsfi_dist.methods.hgsfi.adapting import AdaptiveRates
from hgsfi_dist.methods.hgsfi.settings import HgsfiSettings

POOL, SIZES = np.arange(499), np.full(499, 10)


def learned(reward, **settings):
    """The rates after 30 generations in which a child's error falls with `reward(crossed, mutations)`."""
    rates, random = AdaptiveRates(HgsfiSettings(**settings), seed=0), np.random.default_rng(0)
    for _ in range(30):
        _, changes = rates.draw_changes(POOL, SIZES)
        gains = reward(changes.n_crossed > POOL, changes.mutations)[changes.changed]
        rates.learn(np.ones(len(gains)), np.exp(gains * random.uniform(-1.1, -1, len(gains))))
    return rates.rates


def test_rates_follow_the_operator_that_works():
    start = {"crossover_rate": 0.5, "mutation_rate": 0.05}
    crossover, mutation, permutation = learned(lambda crossed, mutations: crossed * (mutations == 0), **start)
    assert (crossover > 0.8, mutation < 0.025, permutation) == (True, True, 0)
    crossover, mutation, _ = learned(lambda crossed, mutations: ~crossed * mutations, **start)
    assert (crossover < 0.2, mutation > 0.2) == (True, True)


def test_rates_stay_where_nothing_improves():
    assert learned(lambda crossed, mutations: 0 * mutations) == pytest.approx([0.9, 0.02, 0])


def test_reordering_keeps_the_pool_and_its_pairs():
    pool, changes = AdaptiveRates(HgsfiSettings(), seed=0).draw_changes(POOL, SIZES)
    assert sorted(pool) == POOL.tolist()
    assert 400 < changes.n_crossed < 480
    assert (pool[: changes.n_crossed : 2] ^ 1 == pool[1 : changes.n_crossed : 2]).all()
