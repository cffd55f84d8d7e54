"""A plug-in method whose best settings are known: it errs by their distance from the bottom of a bowl."""

import math
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.methods.protocol import GENERATION, Method, Outcome
from hgsfi_dist.settings import Settings, setting

BEST_X, BEST_RATE = 0.7, 0.01


@dataclass(frozen=True)
class BowlSettings(Settings):
    x: float = setting(0.1, "bowl.x", "Best at 0.7", 0, 1)
    rate: float = setting(0.01, "bowl.rate", "Best at 0.01", 1e-9, 1)
    shape: str = setting("round", "bowl.shape", "Only round is good", choices=("round", "dented", "broken"))
    placebo: float = setting(0.0, "bowl.placebo", "Changes the luck, and nothing else", 0, 1)
    ceiling: float = setting(1.0, "bowl.ceiling", "The highest x that is allowed", 0, 1)
    slow_while: str = setting("", "bowl.slow_while", "Runs take a while if this path exists")

    def __post_init__(self):
        super().__post_init__()
        if self.x > self.ceiling:
            raise InputError("bowl.x must not exceed bowl.ceiling")


def distance(x, rate):
    return math.hypot(x - BEST_X, math.log10(rate / BEST_RATE) / 4)


def search(data, settings, seed, meter):
    if settings.shape == "broken":
        raise RuntimeError("the bowl is broken")
    if settings.slow_while and Path(settings.slow_while).exists():
        time.sleep(0.1)
    luck = np.random.default_rng([seed, round(1e9 * settings.x), round(1e9 * settings.placebo)]).lognormal(0, 0.3)
    miss = luck * (0.05 + distance(settings.x, settings.rate) + (settings.shape == "dented"))
    meter.spend(round(1000 * miss))
    tree = parse(f"(2 + {miss!r})*{data.names[0]}", data.names)
    return Outcome(tree, -miss, meter.stop_reason or "done", np.zeros(1, GENERATION))


METHOD = Method("bowl", "1", BowlSettings, __name__)
