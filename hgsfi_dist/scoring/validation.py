"""Cross-validation of the whole search: each fold is predicted by a formula that was found without it."""

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Ints, Tree
from hgsfi_dist.methods.meter import Fitter, Meter, Watch
from hgsfi_dist.methods.protocol import Method
from hgsfi_dist.settings import Budget, Settings

_SPARE_EFFORT = 3  # on other rows, the same formula may be found later
_LEAST_TIME = 0.5  # of the search's limit, for all folds together


def fold_budget(spent: Meter, folds: int) -> Budget:
    """For one fold, from a search that has just ended: enough to find its formula again, but not to wait as long."""
    needed = spent.milestones[-1].evaluations if spent.milestones else spent.evaluations
    limit, seconds = spent.budget.max_evaluations, spent.budget.max_seconds
    evaluations = max(_SPARE_EFFORT * needed, spent.evaluations // folds, 1)
    return Budget(
        seconds and max(max(spent.seconds_left, _LEAST_TIME * seconds) / folds, 1e-3),
        min(evaluations, limit or evaluations),
    )


def fold_formulas(
    method: Method,
    data: Dataset,
    folds: Ints,
    settings: Settings,
    seed: int,
    budget: Budget,
    fitter: Fitter | None = None,
    watch: Watch | None = None,
) -> list[Tree]:
    """One for each fold; none if the user stops the run."""
    trees, watch = [], watch or Watch()
    watch.checking = True
    for fold in range(folds.max() + 1):
        rows = data.take(np.flatnonzero(folds != fold)).merged()[0]
        trees.append(method.engine().search(rows, settings, seed, Meter(budget, fitter, watch)).tree)
        if watch.interrupted:
            return []
    return trees
