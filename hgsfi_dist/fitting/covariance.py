"""The covariance of constants that may differ by group, in room that is linear in the groups."""

from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.tree import Floats, Ints
from hgsfi_dist.fitting.bounds import Marks


class Covariance(NamedTuple):
    """By group and slot: each constant's error as a sum of independent errors of size 1."""

    own: Floats  # those of its group alone
    shared: Floats  # those that all groups have in common
    lost: Marks  # the data cannot determine it

    def scaled(self, factor: float) -> "Covariance":
        return Covariance(self.own * factor, self.shared * factor, self.lost)

    def mapped(self, slopes: Floats) -> "Covariance":
        """For other constants, given each group's derivatives of them by these."""
        return Covariance(slopes @ self.own, slopes @ self.shared, ((slopes != 0) & self.lost[:, None]).any(axis=2))

    @property
    def errors(self) -> Floats:
        return np.where(self.lost, np.inf, np.hypot.reduce(np.concatenate([self.own, self.shared], axis=2), axis=2))

    def among(self, groups: Ints, slots: Ints) -> Floats:
        """The matrix for these constants. An undetermined one has an infinite variance, and NaN beside it."""
        own, shared, lost = self.own[groups, slots], self.shared[groups, slots], self.lost[groups, slots]
        matrix: Floats = shared @ shared.T + (own @ own.T) * (groups == groups[:, None])
        matrix[lost], matrix[:, lost], matrix[lost, lost] = np.nan, np.nan, np.inf
        return matrix

    def beside(self, group: int, slot: int) -> Floats:
        """Of every constant with this one, by group and slot."""
        products: Floats = self.shared @ self.shared[group, slot]
        products[group] += self.own[group] @ self.own[group, slot]
        return products
