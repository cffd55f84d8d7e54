"""Proves that a formula obeys a constraint, by cutting its box until interval arithmetic shows it on every piece."""

import numpy as np

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Floats, Tree
from hgsfi_dist.knowledge.constraints import Constraints, Demand
from hgsfi_dist.knowledge.enclosures import enclosure

_PIECES = 8  # of a box, in one cut
_TOWARDS_ZERO = np.append(0.0, 4.0 ** np.arange(1 - _PIECES, 1))
_MOST_BOXES, _BOXES_PER_LINE, _MOST_CUTS = 40_000, 1000, 14


def obeys(tree: Tree, constraints: Constraints, further: Floats | None = None) -> bool:
    """False also where the proof is too long, so a formula that passes is sure to obey.

    The tree may have further variables, and must then obey with each of these lines of values for them.
    """
    further = np.empty((1, 0)) if further is None else further
    # Any proof on the whole domain also shows that the formula is finite there.
    demands = constraints.demands[any(not demand.is_anchor for demand in constraints.demands[1:]) :]
    return all(_is_proved(tree, demand, constraints.tolerance, further) for demand in demands)


@np.errstate(all="ignore")
def _is_proved(tree: Tree, demand: Demand, tolerance: float, further: Floats) -> bool:
    low, high = (np.hstack([np.tile(ends, (len(further), 1)), further]) for ends in demand.box)
    spans = high[0] - low[0]
    used = [slot for slot in np.unique(tree["slot"][tree["op"] == Op.VARIABLE]).tolist() if spans[slot] > 0]
    if demand.order and not spans[demand.column]:
        demand = demand._replace(order=0, least=-np.inf, most=np.inf)
    shortfalls, boxes = _shortfalls(tree, demand, low, high, tolerance), 0
    for cut in range(_MOST_CUTS):
        low, high = low[shortfalls > 0], high[shortfalls > 0]
        boxes += len(low) * len(used) * _PIECES
        if not len(low) or not used or boxes > _MOST_BOXES + _BOXES_PER_LINE * len(further):
            break
        middles = (low + high) / 2
        if _shortfalls(tree, demand, middles, middles, tolerance, at_points=True).any():
            return False
        # Each box is cut along every input, and keeps the cut that leaves least to prove.
        lows, highs = (np.tile(ends[:, None, None], (1, len(used), _PIECES, 1)) for ends in (low, high))
        for at, slot in enumerate(used):
            edges = np.linspace(low[:, slot], high[:, slot], _PIECES + 1, axis=1)
            at_zero = (low[:, slot] == 0) & (cut > 1)  # a root's foot is reached only by ever finer pieces
            edges[at_zero] = high[at_zero, slot, None] * _TOWARDS_ZERO
            lows[:, at, :, slot], highs[:, at, :, slot] = edges[:, :-1], edges[:, 1:]
        low_ends, high_ends = (ends.reshape(-1, len(spans)) for ends in (lows, highs))
        pieces = _shortfalls(tree, demand, low_ends, high_ends, tolerance).reshape(lows.shape[:-1])
        left = np.where(pieces > 0, np.log(pieces.clip(None, 1e100) / tolerance).clip(1) + 5, 0).sum(axis=2)
        chosen = np.arange(len(low)), (left - 0.1 * (high - low)[:, used] / spans[used]).argmin(axis=1)
        low, high = (ends[chosen].reshape(-1, len(spans)) for ends in (lows, highs))
        shortfalls = pieces[chosen].ravel()
    return not len(low)


def _shortfalls(
    tree: Tree, demand: Demand, low: Floats, high: Floats, tolerance: float, at_points: bool = False
) -> Floats:
    """By box, in the target's unit: how far the enclosure passes the bounds. 0 where it keeps within them."""
    jet = enclosure(tree, low, high, demand.column, demand.order)
    found = jet[demand.order]
    span = demand.box.high[demand.column] - demand.box.low[demand.column]
    beyond = np.maximum(demand.least - found.low, found.high - demand.most)
    # An infinite end at an open bound gives NaN, and is no breach.
    if np.isinf(demand.least) != np.isinf(demand.most):
        beyond = found.high - demand.most if np.isinf(demand.least) else demand.least - found.low
    beyond = np.where(np.isnan(beyond), np.inf, beyond * span**demand.order)
    if demand.order == 1 and not at_points:  # at a root's foot the slope has no bound, but the value hardly moves
        beyond = np.where(jet.value.high - jet.value.low <= tolerance * 1e-3, 0.0, beyond)
    beyond = np.where(np.isnan(jet.value.low + jet.value.high), np.inf, beyond)
    return np.full(len(low), np.where(beyond > tolerance, beyond, 0.0))
