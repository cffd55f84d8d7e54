"""The columns of a run that follow from its predictions alone, whatever made them."""

import math
from dataclasses import replace
from typing import Any

from hgsfi_dist.data.measures import Measures
from hgsfi_dist.data.problems import Criterion, Problem, Sample
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.methods.protocol import Method
from hgsfi_dist.settings import Settings

_TRAINING_MEASURES = (
    "test_value",
    "r2",
    "rmse",
    "largest_error",
    "ss_residual",
    "ss_uncorrected",
    "ss_corrected",
    "sum_abs_residual",
    "sum_abs_target",
)


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def figures(measures: Measures, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: finite(getattr(measures, name)) for name in names}


def held_out_scores(unseen: Measures | None) -> dict[str, Any]:
    return {"held_out_r2": unseen and finite(unseen.r2), "held_out_rmse": unseen and finite(unseen.rmse)}


def on_clean(predicted: Floats, sample: Sample) -> Measures:
    return Measures(predicted, sample.clean_target, sample.train.weights)


def criterion_of(problem: Problem, method: Method, settings: Settings) -> Criterion | None:
    """The problem's own, except that a method with a convergence test succeeds when it converges."""
    criterion = problem.criterion
    convergence = settings.value_of(method.convergence_key) if method.convergence_key else None
    if criterion and criterion.measure == "test_value" and convergence is not None:
        return replace(criterion, threshold=convergence)
    return criterion


def holds(criterion: Criterion, measures: Measures) -> bool:
    value = criterion.score(measures)
    return value > criterion.threshold if criterion.measure == "test_value" else value >= criterion.threshold


def training_scores(fit: Measures, clean: Measures, criterion: Criterion | None) -> dict[str, Any]:
    """`fit` is against the training rows, and `clean` against the same without their noise."""
    has_dead_zone = criterion is not None and criterion.measure == "dead_zone_fitness"
    return {
        **figures(fit, _TRAINING_MEASURES),
        "dead_zone_fitness": finite(criterion.score(fit)) if criterion and has_dead_zone else None,
        "success": criterion and holds(criterion, clean),
        "criterion": criterion and criterion.measure,
        "criterion_threshold": criterion and criterion.threshold,
        "criterion_value": criterion and finite(criterion.score(clean)),
        **dict.fromkeys(("generations_at_success", "evaluations_at_success", "cpu_seconds_at_success")),
    }
