"""Scans of one input for what a descent finds only from close by: a wave's frequency, a peak, a step, a kink."""

import math
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.tree import Floats

_MOST_CYCLES = 200
_PLACES = 24


class Wave(NamedTuple):
    """sin(frequency*x + phase)"""

    frequency: float
    phase: float


class Features(NamedTuple):
    peak: float
    width: float  # of the peak, as in exp(-((x - peak)/width)**2)
    jump: float
    bend: float


def strongest_wave(x: Floats, y: Floats, most_cycles: int = _MOST_CYCLES) -> Wave:
    """The top of a periodogram. A fit alone finds it only from within a fraction of a cycle."""
    line = np.column_stack([(x - x.mean()) / (np.ptp(x) or 1.0), np.ones(len(x))])
    swing = y - line @ np.linalg.lstsq(line, y)[0]
    turn, count = np.exp(0.5j * np.pi * line[:, 0]), 4 * min(len(x) // 2, most_cycles) + 1
    # The frequencies are the powers of one rotation. As coarse times fine ones, they take one matrix product.
    side = math.isqrt(count) + 1
    fine = np.broadcast_to(turn, (side, len(x))).cumprod(axis=0)
    coarse = np.vstack([swing, np.broadcast_to(fine[-1], (side - 1, len(x)))]).cumprod(axis=0)
    peak = int(np.abs(coarse @ fine.T).ravel()[:count].argmax())
    # A matrix product's last digits can depend on the threads, so the phase is not taken from it.
    strength = (np.broadcast_to(turn[:, None], (len(x), peak + 1)).prod(axis=1) * swing).sum()
    frequency = 0.5 * np.pi * (peak + 1) / (np.ptp(x) or 1.0)
    return Wave(frequency, float(np.pi / 2 - np.angle(strength) - frequency * x.mean()))


def strongest_features(x: Floats, y: Floats, weights: Floats) -> Features | None:
    """The peak, the step and the kink that explain most of `y` beside a line, if `x` has levels enough to tell."""
    levels = np.unique(x)
    if len(levels) < 4:
        return None
    roots, span = np.sqrt(weights), float(np.ptp(x))
    basis = np.linalg.qr(np.column_stack([roots, roots * (x - x.mean()) / span]))[0]
    left = roots * y - basis @ (roots * y @ basis)

    def best(candidates: Floats) -> int:
        novel = candidates * roots
        novel -= novel @ basis @ basis.T
        return int(((novel @ left) ** 2 / ((novel * novel).sum(axis=1) + 1e-9 * weights.mean())).argmax())

    gaps = (levels[1:] + levels[:-1]) / 2
    gaps = gaps[:: -(-len(gaps) // (4 * _PLACES))]
    jump, bend = (
        float(gaps[best(shape)]) for shape in (np.heaviside(x - gaps[:, None], 1.0), np.abs(x - gaps[:, None]) / span)
    )
    places = np.append(gaps[:: -(-len(gaps) // _PLACES)], x[np.argsort(-np.abs(left))[:3]])
    places, widths = (axis.ravel() for axis in np.meshgrid(places, span / np.array([4, 12, 40, 120])))
    peak = best(np.exp(-np.minimum(((x - places[:, None]) / widths[:, None]) ** 2, 50)))
    return Features(float(places[peak]), float(widths[peak]), jump, bend)
