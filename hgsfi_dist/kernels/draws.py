"""Random draws inside kernels. Numba's `Generator.integers` is slow to compile and to call."""

import math

from numpy.random import Generator

from hgsfi_dist.kernels.compiled import kernel


@kernel
def below(rng: Generator, count: int) -> int:
    return int(rng.random() * count)


@kernel
def chance(rng: Generator, probability: float) -> bool:
    return rng.random() < probability


@kernel
def sign(rng: Generator) -> float:
    return 1.0 if rng.random() < 0.5 else -1.0


@kernel
def log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * math.exp(rng.random() * math.log(high / low))
