"""One run of a method that gives no formula. It gets the rows, folds and scores of any other."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from hgsfi_dist.data.measures import Measures
from hgsfi_dist.data.problems import Problem, Sample, TableProblem
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.methods.protocol import GENERATION, INTERRUPTED, Method
from hgsfi_dist.scoring.record import RunResult, RunRow
from hgsfi_dist.scoring.scores import held_out_scores, on_clean, training_scores
from hgsfi_dist.settings import Budget, Settings


def run_baseline(
    problem: Problem, sample: Sample, method: Method, settings: Settings, seed: int, meter: Meter
) -> RunResult:
    train, test = sample.train, sample.held_out
    model = method.regressor()(train, settings, seed, meter)
    cpu_seconds, predicted = meter.cpu_seconds, model.predict(train.inputs)
    unseen = None if test is None else Measures(model.predict(test.inputs), test.target, test.weights)
    if isinstance(problem, TableProblem) and problem.folds:
        unseen = _cross_validated(problem, method, settings, seed, meter)
    fit = Measures(predicted, train.target, train.weights)
    columns: dict[str, Any] = {
        **dict.fromkeys(column.name for column in fields(RunRow)),
        **training_scores(fit, on_clean(predicted, sample), problem.criterion),
        **held_out_scores(unseen),
        **dict.fromkeys(("correct", "thesis_correct"), problem.truth and False),
        "size": model.size,
        "stop_reason": INTERRUPTED if meter.watch.interrupted else model.stop_reason,
        "generations": 0,
        "evaluations": meter.evaluations,
        "cpu_seconds": cpu_seconds,
        "points": len(train),
    }
    row = RunRow(**columns)
    if row.success:
        row = replace(row, evaluations_at_success=row.evaluations, cpu_seconds_at_success=cpu_seconds)
    return RunResult(row, np.empty(0, GENERATION), ())


def _cross_validated(
    problem: TableProblem, method: Method, settings: Settings, seed: int, spent: Meter
) -> Measures | None:
    """Each fold's model is grown as far as the run's was. None if the user stops the run."""
    data, folds, predicted = problem.train, problem.fold_of_rows, np.empty(len(problem.train))
    spent.watch.checking = True
    for fold in range(folds.max() + 1):
        meter = Meter(Budget(max_evaluations=spent.evaluations), spent.fitter, spent.watch)
        model = method.regressor()(data.take(np.flatnonzero(folds != fold)), settings, seed, meter)
        if spent.watch.interrupted:
            return None
        predicted[folds == fold] = model.predict(data.inputs[folds == fold])
    return Measures(predicted, data.target, data.weights)
