"""A linearised formula whose constants may differ by group: the linear mixed model.

A constant that differs is drawn, for each group, from a normal distribution whose spread the groups tell. Its price
is minus the logarithm of the marginal likelihood. The work is linear in the groups, which are eliminated one by one.
"""

import math
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.fitting.shrinkage import inverse

_VARYING_PRICE = 1.5  # nats, besides stating the spread
MOST_SPENT = 0.8  # of the observations; the rest must tell the noise from the differences
_IDLE = 0.05  # degrees of freedom; a constant whose differences use fewer is shared


class Spreads(NamedTuple):
    among_groups: Floats  # standard deviations by slot; 0 for a shared constant
    variance: float  # of the noise, at a weight of 1


class Solution(NamedTuple):
    steps: Floats  # groups by slots
    centre_step: Floats
    covariances: Floats  # by group
    centre_covariance: Floats
    spent: float  # degrees of freedom
    differences_nats: float  # before the step
    nats: float  # after it, with the rows, up to a constant
    used: Floats  # by slot: the degrees of freedom of its differences
    next: Spreads


class Linearised(NamedTuple):
    grams: Floats  # JᵀWJ by group
    gradients: Floats  # JᵀWr by group
    deviations: Floats  # of each group's constants from the typical ones
    squared: float
    observations: float
    least_variance: float

    def wide_spreads(self) -> Spreads:
        """Under which every constant is nearly free in each group."""
        variance = max(self.squared / self.observations, self.least_variance)
        information = np.einsum("gii->i", self.grams) / len(self.grams)
        wide = np.sqrt(100 * variance / information + (self.deviations**2).mean(axis=0))
        return Spreads(np.where((information > 0) & (len(self.grams) > 1), wide, 0.0), variance)

    def solved(self, spreads: Spreads, damping: float = 0.0) -> Solution:
        n_groups, width = self.gradients.shape
        own, shared = np.flatnonzero(spreads.among_groups), np.flatnonzero(spreads.among_groups == 0)
        plain = self.grams / spreads.variance
        grams = plain * (1 + damping * np.eye(width))
        gradients = self.gradients / spreads.variance + _times(plain[:, :, shared], self.deviations[:, shared])
        precisions = spreads.among_groups[own] ** -2.0

        block = grams[:, own[:, None], own] + np.diag(precisions)
        units = np.einsum("gii->gi", block)[:, :, None] ** -0.5
        scaled = block * units * units.mT + 1e-13 * np.eye(len(own))
        within = np.linalg.inv(scaled) * units * units.mT
        coupling = grams[:, own]
        coupling[:, :, own] = -np.diag(precisions)
        pulls = gradients[:, own] - precisions * self.deviations[:, own]
        response = -within @ coupling
        whole, drive = np.zeros((width, width)), gradients.sum(axis=0)
        whole[shared[:, None], shared] = grams.sum(axis=0)[shared[:, None], shared]
        whole[own, own], drive[own] = n_groups * precisions, precisions * self.deviations[:, own].sum(axis=0)
        whole += (coupling.mT @ response).sum(axis=0)
        centre_covariance = inverse(whole)
        centre_step = centre_covariance @ (drive + _times(response.mT, pulls).sum(axis=0))

        steps, carried = centre_step - self.deviations, np.tile(np.eye(width), (n_groups, 1, 1))
        steps[:, own], carried[:, own] = _times(within, pulls) + response @ centre_step, response
        covariances = carried @ centre_covariance @ carried.mT
        covariances[:, own[:, None], own] += within
        differences = (self.deviations + steps - centre_step)[:, own]
        apart = response - np.eye(width)[own]
        doubts = np.einsum("gii->gi", within) + np.einsum("gij,gij->gi", apart @ centre_covariance, apart)
        used, among_groups = np.zeros((2, width))
        used[own] = (1 - precisions * doubts).sum(axis=0)
        among_groups[own] = np.sqrt((differences**2).sum(axis=0) / used[own].clip(1e-6))

        spent = float(np.vdot(plain, covariances))
        fall = float(np.vdot(steps, 2 * self.gradients - _times(self.grams, steps)))
        squared = max(self.squared - fall, 1e-14 * self.squared)
        stated = np.linalg.slogdet(scaled)[1].sum() - np.log(units[:, :, 0] ** 2 * precisions).sum()
        # A typical value need only be stated as finely as the groups agree on it.
        coarser = np.log1p(plain.mean(axis=0)[own, own] / precisions).sum()
        nats = (stated - coarser) / 2 + len(own) * (_VARYING_PRICE + math.log(n_groups) / 2)
        as_they_are = nats + (precisions * self.deviations[:, own] ** 2).sum() / 2
        nats += (precisions * differences**2).sum() / 2
        rows = (self.observations * math.log(spreads.variance) + squared / spreads.variance) / 2
        variance = max(squared / max(self.observations - spent, 0.5), self.least_variance)
        following = Spreads(np.maximum(among_groups, 1e-3 * spreads.among_groups), variance)
        return Solution(
            steps, centre_step, covariances, centre_covariance, spent, as_they_are, nats + rows, used, following
        )

    def settled(self, spreads: Spreads, rounds: int) -> tuple[Spreads, Solution]:
        """MacKay's updates of the spreads, which approach restricted maximum likelihood."""
        for _ in range(rounds):
            spreads = self.solved(spreads).next
        return spreads, self.solved(spreads)

    def with_more_shared(self, spreads: Spreads) -> Spreads | None:
        """If that is shorter: without the differences that are idle, or else without those that pay least."""
        spreads, now = self.settled(spreads, 1)
        own = spreads.among_groups > 0
        if (idle := own & (now.used < _IDLE)).any():
            return spreads._replace(among_groups=spreads.among_groups * ~idle)
        fewer = (
            spreads._replace(among_groups=spreads.among_groups * kept) for kept in ~np.eye(len(own), dtype=bool)[own]
        )
        bar = now.nats if now.spent <= MOST_SPENT * self.observations else math.inf
        tried = [pair for pair in (self.settled(one, 1) for one in fewer) if pair[1].nats < bar]
        return min(tried, key=lambda pair: pair[1].nats)[0] if tried else None


def _times(matrices: Floats, vectors: Floats) -> Floats:
    products: Floats = np.einsum("gij,gj->gi", matrices, vectors)
    return products
