"""The best formula of a search that is still running, in a line."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hgsfi_dist.data.measures import Measures
from hgsfi_dist.data.problems import Problem
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.fitting.rounding import digits_on

if TYPE_CHECKING:
    from hgsfi_dist.methods.meter import Watch

_ROWS = 1000  # it is scored twice a second


class Leader(NamedTuple):
    rmse: float
    line: str


def leader_of(problem: Problem, watch: "Watch") -> Leader | None:
    if not watch.milestones:
        return None
    tree, data = watch.milestones[-1].tree, problem.sample(0).train
    rows = data.take(np.arange(0, len(data), -(-len(data) // _ROWS)))
    fit = Measures(values_of(tree, rows.inputs), rows.target, rows.weights)
    stage = "Cross-validating; best" if watch.checking else "Best so far"
    formula = spell(tree, rows.names, digits_on(rows, tree))
    return Leader(fit.rmse, f"{stage} (R² {fit.r2:.4f}): {problem.target_name} = {formula}")
