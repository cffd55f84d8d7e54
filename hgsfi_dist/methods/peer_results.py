"""A peer's generations and models, in the form that every method returns."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.expression.tree import Tree, constant, flatten
from hgsfi_dist.fitting.description import Evidence
from hgsfi_dist.kernels.predict import predict
from hgsfi_dist.methods.fronts import best_at_each_size
from hgsfi_dist.methods.protocol import GENERATION, Outcome
from hgsfi_dist.methods.tidying import tidied


class _Generation(NamedTuple):
    trials: int
    error: float  # of its best model, by the peer's own measure


class Progress:
    def __init__(self) -> None:
        self.rows: list[_Generation] = []

    def add(self, trials: int, error: float) -> None:
        self.rows.append(_Generation(trials, error))

    def stop_reason(self, exact: bool, last_generation: int | None) -> str | None:
        if exact:
            return "exact"
        return "max_generations" if len(self.rows) - 1 == last_generation else None


def peer_outcome(
    data: Dataset, chosen: Tree | None, others: Iterable[Tree], stop_reason: str, progress: Progress
) -> Outcome:
    """Where the peer has chosen none, the least description length does, the mean included. The fitness is R²."""

    def fit_of(tree: Tree) -> Measures:
        return Measures(predict(tree, data.inputs), data.target, data.weights)

    mean = flatten(constant(np.average(data.target, weights=data.weights)))
    leaders = best_at_each_size((len(other), fit_of(other).ss_residual, other) for other in others)
    trees = [tidied(leader, data.inputs) for leader in leaders]
    front = best_at_each_size((len(other), fit_of(other).ss_residual, other) for other in trees)

    evidence = Evidence(data)
    tree = (
        min([*front, mean], key=lambda other: evidence.describe(other).nats)
        if chosen is None
        else tidied(chosen, data.inputs)
    )

    blanks = (np.nan, np.nan)
    history = [
        (generation, trials, *blanks, 1 / (1 + error), np.nan, *blanks)
        for generation, (trials, error) in enumerate(progress.rows)
    ]
    return Outcome(tree, fit_of(tree).r2, stop_reason, np.array(history, GENERATION), front, evidence=evidence)
