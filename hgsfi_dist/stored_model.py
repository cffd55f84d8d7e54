"""`load_model`: the answer in a batch's folder, as a fitted estimator."""

import os

import numpy as np

from hgsfi_dist.analysis.statistics.finding import one_finding
from hgsfi_dist.estimator import SymbolicRegressor
from hgsfi_dist.loading import load_results
from hgsfi_dist.settings import Budget
from hgsfi_dist.store.schema import FRONTS


def load_model(path: str | os.PathLike[str], problem: str | None = None) -> SymbolicRegressor:
    """The model that the command printed for your table. `problem` names one table of a sweep over `data.*` keys."""
    batch = load_results(path)
    stored = one_finding(batch.results, problem, "problem=")
    run, finding, budget = stored.run, stored.finding, Budget.from_keys(stored.cell.budget)
    estimator = SymbolicRegressor(
        run.method,
        max_seconds=budget.max_seconds,
        max_evaluations=budget.max_evaluations,
        settings=stored.cell.settings or None,
        random_state=int(run.seed),
    )
    estimator.n_features_in_, estimator.feature_names_in_ = len(finding.labels), np.array(finding.labels, object)
    front = batch.read(FRONTS, [run.run_id]).to_dict("records")
    return estimator._holding(finding, front, run.stop_reason, int(run.evaluations))
