"""`load_model`: the answer in a batch's folder, as a fitted estimator."""

import os

import numpy as np

from hgsfi_dist.analysis.statistics.finding import one_finding
from hgsfi_dist.data.unit_text import split_headers
from hgsfi_dist.estimator import SymbolicRegressor
from hgsfi_dist.loading import load_results
from hgsfi_dist.methods.registry import BUILT_IN, find_method
from hgsfi_dist.settings import Budget
from hgsfi_dist.store.schema import FRONTS


def load_model(path: str | os.PathLike[str], problem: str | None = None) -> SymbolicRegressor:
    """The model that the command printed for your table. `problem` names one table of a sweep over `data.*` keys."""
    batch = load_results(path)
    stored = one_finding(batch.results, problem, "problem=")
    run, finding, budget = stored.run, stored.finding, Budget.from_keys(stored.cell.budget)
    earlier_key = find_method(run.method).earlier_key if run.method in BUILT_IN else None
    settings = {key: value for key, value in stored.cell.settings.items() if key != earlier_key}
    estimator = SymbolicRegressor(
        run.method,
        max_seconds=budget.max_seconds,
        max_evaluations=budget.max_evaluations,
        settings=settings or None,
        group=stored.data.heading.group,
        units="header" if stored.data.units and any(split_headers(finding.labels)[1]) else None,
        random_state=int(run.seed),
    )
    estimator.n_features_in_, estimator.feature_names_in_ = len(finding.labels), np.array(finding.labels, object)
    front = batch.read(FRONTS, [run.run_id]).to_dict("records")
    return estimator._holding(finding, front, run.stop_reason, int(run.evaluations))
