"""Where rival formulas differ most, in units of the noise: a measurement there tells them apart best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.columns import Kind
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.fitting.model import Model

_BLENDS = 2000


class Disagreement(NamedTuple):
    point: Floats  # a value for each input
    used: list[int]  # the inputs that some of the formulas read
    low: float
    high: float
    spreads: float  # how many standard deviations of the noise lie between those two


@np.errstate(all="ignore")
def widest_disagreement(models: Sequence[Model]) -> Disagreement | None:
    """Among the fitted rows and points between them, which are likely to be possible even where inputs are related."""
    first = models[0]
    if len(models) < 2 or first.probes is None or first.noise is None:
        return None
    random = np.random.default_rng(0)
    one, other = first.probes[random.integers(len(first.probes), size=(2, _BLENDS))]
    blends = one + random.random((_BLENDS, 1)) * (other - one)
    for position, column in enumerate(first.columns):
        if column.kind is not Kind.CONTINUOUS:
            blends[:, position] = np.rint(blends[:, position]) if column.kind is Kind.WHOLE else one[:, position]
    points = np.vstack([first.probes, blends])
    values = np.array([model.predict(points) for model in models])
    gaps = np.ptp(values, axis=0) / first.spreads(values[0])
    if not np.isfinite(gaps).any():
        return None
    at = np.where(np.isfinite(gaps), gaps, -1).argmax()
    used = sorted({position for model in models for position in model.used})
    return Disagreement(points[at], used, values[:, at].min(), values[:, at].max(), gaps[at])
