"""Mean ranks over many tables, with Friedman's test and Nemenyi's critical difference, after Demšar (2006)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from hgsfi_dist.analysis.statistics.estimates import LEVEL

_SHUFFLES = 20_000
_MOST_SHUFFLED = 200  # scores; for more, the chi-square distribution is close enough


@dataclass(frozen=True, eq=False)
class Ranking:
    scores: pd.DataFrame  # a row for each table and a column for each setting; higher is better

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """Within each table, from 1. Equal scores share the mean of their places."""
        return self.scores.rank(axis=1, ascending=False)

    @cached_property
    def mean_ranks(self) -> pd.Series:
        """Best first."""
        return self.ranks.mean().sort_values(kind="stable")

    @property
    def statistic(self) -> float:
        """Friedman's χ², corrected for ties."""
        centred = self._centred
        spread = float((centred**2).sum())
        return (centred.shape[1] - 1) * float((centred.sum(axis=0) ** 2).sum()) / spread if spread else 0.0

    @property
    def p(self) -> float:
        """That all settings do equally well, by the chi-square distribution."""
        return float(special.chdtrc(self.scores.shape[1] - 1, self.statistic))

    @cached_property
    def shuffled_p(self) -> float | None:
        """The same by shuffling each table's ranks, where there are too few to trust that distribution."""
        if (centred := self._centred).size > _MOST_SHUFFLED:
            return None
        shuffled = np.random.default_rng(0).permuted(np.broadcast_to(centred, (_SHUFFLES, *centred.shape)), axis=2)
        as_extreme = (shuffled.sum(axis=1) ** 2).sum(axis=1) >= (centred.sum(axis=0) ** 2).sum()
        return (1 + int(as_extreme.sum())) / (1 + _SHUFFLES)

    @property
    def resolved(self) -> bool:
        return (self.p if self.shuffled_p is None else self.shuffled_p) < LEVEL

    @cached_property
    def critical_difference(self) -> float:
        """Two mean ranks further apart than this differ beyond sampling error, with all pairs counted."""
        from scipy.stats import studentized_range  # slow to import

        tables, settings = self.scores.shape
        widest = float(studentized_range.ppf(1 - LEVEL, settings, np.inf))
        return widest * math.sqrt(settings * (settings + 1) / (12 * tables))

    @cached_property
    def groups(self) -> list[list[str]]:
        """The longest stretches of `mean_ranks` within which no two settings can be told apart."""
        means = self.mean_ranks
        reach = self.critical_difference if self.resolved else math.inf
        ends = means.searchsorted(means + reach, side="right")
        firsts = np.unique(ends, return_index=True)[1]
        return [list(means.index[first : ends[first]]) for first in firsts if ends[first] - first > 1]

    @property
    def _centred(self) -> np.ndarray:
        return np.asarray(self.ranks.to_numpy() - (self.scores.shape[1] + 1) / 2)
