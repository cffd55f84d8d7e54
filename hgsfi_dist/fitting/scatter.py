"""Which noise model explains a formula's residuals, and which rows are wild under it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.fitting.noise import Noise, Residuals

_MOST_WILD = 0.15  # of the rows; beyond that, the formula is what is wrong
_WILD_PRICE = 2.5  # nats, besides naming the row and stating its value
_ROUNDS = 5


class Scatter(NamedTuple):
    noise: Noise
    wild: NDArray[np.bool_]
    nats: float  # of the residuals and the noise model

    def kept(self, at: Residuals) -> Residuals:
        return at._replace(counts=np.where(self.wild, 0.0, at.counts)) if self.wild.any() else at


def likeliest(candidates: Sequence[Noise], at: Residuals, sets_aside: bool, settled: bool = False) -> Scatter:
    """A `settled` candidate has its shape already, and only its scale is estimated."""
    found = []
    for noise in candidates:
        if not (settled or noise.applies(at)):
            continue
        found.append(_scatter(noise, at, np.zeros(len(at.values), np.bool_), settled, 0.0))
        if noise is candidates[0] and np.abs(at.values).max() <= at.floor:  # an exact fit
            break
        if sets_aside:
            found.append(_with_wild_rows(found[-1], at, settled))
    return min(found, key=lambda scatter: scatter.nats if math.isfinite(scatter.nats) else math.inf)


def _scatter(noise: Noise, at: Residuals, wild: NDArray[np.bool_], settled: bool, wild_nats: Floats | float) -> Scatter:
    kept = Scatter(noise, wild, 0.0).kept(at)
    noise = noise.rescaled(kept) if settled else noise.estimated(kept)
    nats = at.counts @ np.where(wild, wild_nats, noise.nats(at))
    return Scatter(noise, wild, float(nats) + noise.price + noise.parameters * 0.5 * math.log(at.counts.sum()))


def _with_wild_rows(tame: Scatter, at: Residuals, settled: bool) -> Scatter:
    """A row is wild if naming it and stating its value is shorter than coding it as noise.

    Wild rows inflate the spread and so hide each other. Hence the first estimate leaves out as many as may be wild.
    """
    most = int(_MOST_WILD * len(at.values))
    if not most:
        return tame
    sizes = np.abs(at.values)
    typical = np.abs(at.target - at.target.mean()).mean()
    wild_nats = np.log(2 * (sizes + typical)) + (math.log(at.counts.sum()) + _WILD_PRICE)
    scatter, best = _scatter(tame.noise, at, _largest(sizes / tame.noise.spreads(at), most), True, wild_nats), tame
    for _ in range(_ROUNDS):
        excess = scatter.noise.nats(at) - wild_nats
        wild = excess > 0
        if wild.sum() > most:
            wild = _largest(excess, most)
        if not wild.any():
            break
        unchanged = (wild == scatter.wild).all()
        if unchanged and best is scatter:
            break
        scatter = _scatter(scatter.noise, at, wild, settled, wild_nats)
        best = scatter if scatter.nats < best.nats else best
        if unchanged:
            break
    return best


def _largest(values: Floats, count: int) -> NDArray[np.bool_]:
    marks = np.zeros(len(values), np.bool_)
    marks[np.argpartition(values, -count)[-count:]] = True
    return marks
