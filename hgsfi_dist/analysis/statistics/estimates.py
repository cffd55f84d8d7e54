"""Intervals and tests. docs/analysis.md says why each was chosen.

They stand on `scipy.special`, because importing `scipy.stats` would take a third of the report's time. The
tests hold each one equal to its counterpart there.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from hgsfi_dist.expression.tree import Floats

LEVEL = 0.05  # of every test; intervals cover 95%
KOZA_CERTAINTY = 0.99
# With fewer successes than this, the logarithm of an expected cost is far from normal.
MIN_SUCCESSES = 5

_Z = float(special.ndtri(1 - LEVEL / 2))


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    p: float  # of the two-sided test that there is no difference


def rate_interval(hits: Any, runs: Any) -> tuple[Any, Any]:
    """Wilson's score interval, for numbers or columns."""
    with np.errstate(all="ignore"):
        reach = _Z * np.sqrt(np.divide(hits * (runs - hits), runs) + _Z**2 / 4)
    centre, scale = hits + _Z**2 / 2, runs + _Z**2
    # Rounding must not leave a rate of 0 or 1 outside its own interval.
    return (centre - reach) / scale * (hits > 0), np.maximum((centre + reach) / scale, hits == runs)


def mean_margin(deviation: Any, count: Any) -> Any:
    """Half the width of Student's interval for a mean."""
    return special.stdtrit(count - 1, 1 - LEVEL / 2) * deviation / np.sqrt(count)


def fisher_p(hits: int, runs: int, other_hits: int, other_runs: int) -> float:
    """Fisher's exact test of two rates from independent runs."""
    total = hits + other_hits
    fewest = max(0, total - other_runs)
    ours = np.arange(fewest, min(runs, total) + 1)
    cells = np.array([ours, runs - ours, total - ours, other_runs - total + ours])
    chances = special.softmax(-special.gammaln(cells + 1).sum(axis=0))
    return min(1.0, float(chances[chances <= chances[hits - fewest] * (1 + 1e-9)].sum()))


def published_mean_p(difference: float, deviation: float, count: int, other_count: int) -> float:
    """Student's test against a mean that was published without its spread, so ours stands for both."""
    if not (count > 1 and other_count and deviation > 0):
        return math.nan
    return _student_p(difference / (deviation * math.sqrt(1 / count + 1 / other_count)), count - 1)


def paired_rates(first: Floats, second: Floats) -> Estimate:
    """The difference of two rates on shared seeds: McNemar's exact test, and Bonett and Price's interval."""
    wins, losses, pairs = int((first > second).sum()), int((first < second).sum()), len(first)
    up, down = (wins + 1) / (pairs + 2), (losses + 1) / (pairs + 2)
    reach = _Z * math.sqrt((up + down - (up - down) ** 2) / (pairs + 2))
    low, high = max(-1.0, up - down - reach), min(1.0, up - down + reach)
    return Estimate((wins - losses) / pairs, low, high, _sign_p(wins, losses))


def paired_median(first: Floats, second: Floats) -> Estimate | None:
    """The median difference, by the sign test, which one wild formula cannot sway. -inf is the worst."""
    comparable = np.isfinite(first) | np.isfinite(second)
    differences = np.sort(first[comparable] - second[comparable])
    if not (pairs := len(differences)):
        return None
    outside = int((special.bdtr(np.arange(pairs), pairs, 0.5) <= LEVEL / 2).sum())
    low, high = (differences[outside - 1], differences[-outside]) if outside else (-math.inf, math.inf)
    p = _sign_p(int((differences > 0).sum()), int((differences < 0).sum()))
    return Estimate(float(np.median(differences)), float(low), float(high), p)


def paired_cost_ratio(costs: Floats, successes: Floats) -> Estimate | None:
    """The ratio of two expected costs to success. Each argument has two rows, and a column for each seed.

    By the delta method, each seed has a share in the ratio's logarithm. Student's test applies to those.
    """
    if successes.sum(axis=1).min() < MIN_SUCCESSES or not costs.sum(axis=1).min() > 0:
        return None
    cost, rate = costs.mean(axis=1, keepdims=True), successes.mean(axis=1, keepdims=True)
    first, second = (cost / rate).ravel()
    shares = np.subtract(*(costs / cost - successes / rate))
    pairs, deviation, log_ratio = len(shares), float(shares.std(ddof=1)), math.log(first / second)
    reach = float(mean_margin(deviation, pairs))
    p = _student_p(log_ratio * math.sqrt(pairs) / max(deviation, 1e-9), pairs - 1)
    return Estimate(math.exp(log_ratio), math.exp(log_ratio - reach), math.exp(log_ratio + reach), p)


def holm(p_values: Any, family: int = 0) -> Floats:
    """Holm's correction. `family` also counts tests that could have been chosen instead; NaN stays NaN."""
    raw = np.asarray(p_values, float)
    order = np.argsort(raw)[: np.count_nonzero(~np.isnan(raw))]
    adjusted = np.full(len(raw), np.nan)
    steps = max(family, len(order)) - np.arange(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(raw[order] * steps), 1.0)
    return adjusted


def koza_effort(generations_at_success: Floats, runs: int, population: float) -> float:
    """The fewest individuals that give a success with 99% certainty, over all choices of run length."""
    lengths = np.sort(generations_at_success[~np.isnan(generations_at_success)])
    if not len(lengths):
        return math.nan
    with np.errstate(divide="ignore"):
        repeats = math.log1p(-KOZA_CERTAINTY) / np.log1p(-np.arange(1, len(lengths) + 1) / runs)
    return float((population * lengths * np.maximum(np.ceil(repeats - 1e-9), 1)).min())


def _sign_p(wins: int, losses: int) -> float:
    return min(1.0, 2 * float(special.bdtr(min(wins, losses), wins + losses, 0.5)))


def _student_p(t: float, freedom: int) -> float:
    return 2 * float(special.stdtr(freedom, -abs(t)))
