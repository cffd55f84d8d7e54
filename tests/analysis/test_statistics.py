"""Each interval and test against SciPy's, or against what it promises."""

import numpy as np
import pytest
from scipy import stats

from hgsfi_dist.analysis.statistics import estimates as statistics


@pytest.mark.parametrize(("hits", "runs"), [(0, 30), (1, 1), (13, 30), (30, 30), (999, 100_000)])
def test_rate_interval_is_wilsons(hits, runs):
    low, high = statistics.rate_interval(hits, runs)
    assert (low, high) == pytest.approx(stats.binomtest(hits, runs).proportion_ci(method="wilson"))
    assert low <= hits / runs <= high


def test_margin_is_students():
    values = np.array([3.0, 9, 4, 12, 7])
    margin = statistics.mean_margin(values.std(ddof=1), len(values))
    assert values.mean() + margin == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval().high)


@pytest.mark.parametrize("counts", [(5, 30, 13, 30), (0, 30, 0, 49), (30, 30, 24, 30), (4000, 9000, 14, 26)])
def test_fisher(counts):
    hits, runs, other_hits, other_runs = counts
    expected = stats.fisher_exact([[hits, runs - hits], [other_hits, other_runs - other_hits]]).pvalue
    assert statistics.fisher_p(*counts) == pytest.approx(expected)


def test_published_mean_allows_for_both_samples():
    t = stats.ttest_ind_from_stats(7.0, 4.0, 30, 10.0, 4.0, 20).statistic
    assert statistics.published_mean_p(-3.0, 4.0, 30, 20) == pytest.approx(2 * stats.t.cdf(t, 29))


def test_paired_rates_count_only_seeds_that_disagree():
    first = np.repeat([1.0, 1, 0, 0], [40, 9, 1, 50])
    second = np.repeat([1.0, 0, 1, 0], [40, 9, 1, 50])
    estimate = statistics.paired_rates(first, second)
    assert estimate.p == pytest.approx(stats.binomtest(9, 10).pvalue)
    assert 0 < estimate.low < estimate.value == 0.08 < estimate.high
    same = statistics.paired_rates(first, first)
    assert same.p == 1
    assert same.low < 0 < same.high


def test_paired_median_is_the_sign_test():
    first, second = np.random.default_rng(0).normal([[0.5], [0]], 1, (2, 40))
    second[0] = -np.inf
    estimate, expected = statistics.paired_median(first, second), stats.quantile_test(first - second)
    assert estimate.p == pytest.approx(expected.pvalue)
    assert (estimate.low, estimate.high) == pytest.approx(expected.confidence_interval())


@pytest.mark.parametrize(("pairs", "rate"), [(30, 0.4), (30, 1.0), (200, 0.1)])
def test_cost_ratio_interval_covers_the_truth(pairs, rate):
    random, estimates = np.random.default_rng(1), []
    for _ in range(1000):
        successes = random.random((2, pairs)) < rate
        costs = np.where(successes, random.gamma(2, 5, (2, pairs)), 50) * [[2], [1]]
        estimates.append(statistics.paired_cost_ratio(costs, successes.astype(float)))
    assert 0.93 < np.mean([one.low < 2 < one.high for one in estimates if one]) < 0.98


def test_holm():
    assert statistics.holm([0.04, np.nan, 0.01, 0.03]) == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)
    assert statistics.holm([0.01, 0.5], family=10) == pytest.approx([0.1, 1])


def test_koza_effort():
    # Half of the runs by generation 10 needs 7 runs for 99%; all of them by generation 100 needs one.
    assert statistics.koza_effort(np.array([10.0, 100]), 2, 500) == 500 * 10 * 7
    assert statistics.koza_effort(np.array([10.0, 50]), 2, 500) == 500 * 50
    assert np.isnan(statistics.koza_effort(np.array([np.nan]), 1, 500))
