"""Friedman's test and Nemenyi's critical difference, against SciPy and Demšar (2006)."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hgsfi_dist.analysis.statistics.blocks import main_block
from hgsfi_dist.analysis.statistics.ranks import Ranking


def ranking(scores):
    return Ranking(pd.DataFrame(scores).rename(columns=lambda at: "abcdefghij"[at]))


@pytest.mark.parametrize("shape", [(3, 3), (14, 4), (60, 7)])
def test_the_statistic_is_scipys_with_ties_and_failures(shape):
    scores = np.random.default_rng(0).integers(0, 5, shape).astype(float)
    scores[scores == 0] = -np.inf
    ours, theirs = ranking(scores), stats.friedmanchisquare(*np.nan_to_num(scores, neginf=-1).T)
    assert (ours.statistic, ours.p) == pytest.approx((theirs.statistic, theirs.pvalue))
    assert ours.mean_ranks.sort_index().tolist() == pytest.approx(stats.rankdata(-scores, axis=1).mean(axis=0))


@pytest.mark.parametrize(("settings", "q"), [(2, 1.960), (3, 2.343), (4, 2.569), (6, 2.850), (10, 3.164)])
def test_the_critical_difference_has_demsars_values(settings, q):
    found = ranking(np.zeros((14, settings))).critical_difference
    assert found / math.sqrt(settings * (settings + 1) / (6 * 14)) == pytest.approx(q, abs=1e-3)


@pytest.mark.parametrize(("wins", "tables"), [(4, 4), (7, 8), (6, 6), (20, 27)])
def test_few_tables_are_judged_by_shuffling(wins, tables):
    found, exact = ranking([[1, 0]] * wins + [[0, 1]] * (tables - wins)), stats.binomtest(wins, tables).pvalue
    assert found.p < 0.05
    assert found.shuffled_p == pytest.approx(exact, abs=0.005)
    assert found.resolved == (exact < 0.05)
    assert found.groups == ([] if exact < 0.05 else [["a", "b"]])


def test_groups_are_the_longest_stretches_within_the_critical_difference():
    assert ranking([[4, 3, 2, 1]] * 14).groups == [["a", "b"], ["b", "c"], ["c", "d"]]
    assert ranking([[4, 4, 4, 1]] * 14).groups == [["a", "b", "c"]]
    equal = ranking(np.ones((5, 3)))
    assert (equal.p, equal.resolved, equal.groups) == (1, False, [["a", "b", "c"]])


@pytest.mark.parametrize(
    ("problems_of", "settings", "problems"),
    [
        ({"a": "123", "b": "123", "c": "1"}, "ab", "123"),
        ({"a": "123", "b": "123", "c": "12"}, "ab", "123"),
        ({"a": "1234", "b": "1234", "c": "123", "d": "123", "e": "123"}, "abcde", "123"),
        ({"a": "123", "b": "1"}, "ab", "1"),
        ({"a": "12", "b": "23"}, "ab", "2"),
        ({"a": "1", "b": "12", "c": "2"}, "", ""),
        ({"a": "12"}, "a", "12"),
    ],
)
def test_a_ranking_covers_most_of_the_work(problems_of, settings, problems):
    assert main_block(problems_of) == (list(settings), list(problems))
