"""How often a 95% prediction interval holds a new observation, by simulation.

The form is given, and the constants and the noise model are fitted as a search fits them.
"""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from scipy.special import ndtr

from benchmarks.figures import Figure
from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.tree import Floats, with_constants
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.fitting.description import Evidence
from hgsfi_dist.fitting.noise import Loss
from hgsfi_dist.fitting.refitting import refitted
from hgsfi_dist.fitting.uncertainty import model_of

LAWS = {"a*x**b": (2.0, 1.7), "a*x/(b + x)": (8.0, 3.0), "a*exp(b*x)": (1.5, 0.5)}
NOISES: dict[str, Callable[[Floats], Floats]] = {
    "constant": lambda values: np.full(len(values), 0.02 * values.std()),
    "proportional": lambda values: 0.05 * values,
}
_TABLES = 150
_NEW = np.linspace(1, 10, 100)[:, None]


def coverage(form: str, noise: str, rows: int, tables: int = _TABLES) -> tuple[float, float]:
    """In the lowest fifth of the range, and in the highest. The chance for each new row is computed, not drawn."""
    truth, random = with_constants(parse(form, ["x"], "ab"), np.array(LAWS[form])), np.random.default_rng(0)
    true = values_of(truth, _NEW)
    spreads, chances = NOISES[noise](true), []
    for _ in range(tables):
        x = random.uniform(1, 10, (rows, 1))
        y = values_of(truth, x) + random.normal(0, np.interp(x[:, 0], _NEW[:, 0], spreads))
        evidence = Evidence(Dataset(("x",), x, y), Loss("auto"))
        low, high = model_of(evidence, refitted(evidence, truth).tree).predict_interval(_NEW)
        chances.append(ndtr((high - true) / spreads) - ndtr((low - true) / spreads))
    mean = np.mean(chances, axis=0)
    return mean[:20].mean(), mean[-20:].mean()


def measure() -> Iterator[Figure]:
    for noise, rows, form in product(NOISES, (15, 30, 100, 1000), LAWS):
        small, large = coverage(form, noise, rows)
        measured = f"{small:.1%} at small values, {large:.1%} at large"
        yield Figure(f"`{form}`, {rows:,} rows, {noise} noise", measured, "93 to 97%")
