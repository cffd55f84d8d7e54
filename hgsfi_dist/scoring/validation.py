"""Cross-validation of the whole search: each fold is predicted by a formula that was found without it."""

from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.tree import Floats, Ints
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.fitting.new_groups import predicted_unseen
from hgsfi_dist.fitting.uncertainty import model_of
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


class Validation(NamedTuple):
    predicted: Floats  # each row by the formula that was found without its fold
    formulas: tuple[str, ...]


def cross_validated(
    method: Method,
    data: Dataset,
    folds: Ints,
    settings: Settings,
    seed: int,
    budget: Budget,
    fitter: Fitter | None = None,
    watch: Watch | None = None,
) -> Validation | None:
    """None if the user stops the run, or if a fold has no formula that keeps to what the user knows."""
    predicted, formulas, watch = np.empty(len(data)), [], watch or Watch()
    watch.checking = True
    # An earlier search's formulas have seen the folds' rows.
    settings = settings.from_keys(
        {key: value for key, value in settings.changed().items() if key != method.earlier_key}
    )
    for fold in range(folds.max() + 1):
        rows, unseen = data.take(np.flatnonzero(folds != fold)).merged()[0], data.take(np.flatnonzero(folds == fold))
        try:
            outcome = method.engine().search(rows, settings, seed, Meter(budget, fitter, watch))
        except InputError:
            return None
        if watch.interrupted:
            return None
        if data.groups is None or outcome.evidence is None:
            predicted[folds == fold] = values_of(outcome.tree, unseen.inputs)
            formulas.append(spell(outcome.tree, data.names))
        else:
            model = model_of(outcome.evidence, outcome.tree)
            predicted[folds == fold] = predicted_unseen(model, unseen)
            formulas.append(model.formula)
    return Validation(predicted, tuple(formulas))
