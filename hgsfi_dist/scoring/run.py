"""One run: draw the rows, search under a meter, and score the formula that comes back."""

import json
from dataclasses import replace

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.disturbance import Disturbance
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.data.problems import Criterion, Problem, Sample, TableProblem
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.fitting.model import Model
from hgsfi_dist.fitting.new_groups import predicted_unseen
from hgsfi_dist.kernels.predict import predict
from hgsfi_dist.methods.meter import Fitter, Meter, Milestone, Watch
from hgsfi_dist.methods.protocol import INTERRUPTED, Method, Outcome
from hgsfi_dist.scoring.answer import Answer, FrontEntry, alternatives_of, prepare, refitted_to, search_for
from hgsfi_dist.scoring.baseline import run_baseline
from hgsfi_dist.scoring.judge import judge
from hgsfi_dist.scoring.record import FrontRow, RunResult, RunRow
from hgsfi_dist.scoring.scores import criterion_of, figures, finite, held_out_scores, holds, on_clean, training_scores
from hgsfi_dist.scoring.validation import cross_validated, fold_budget
from hgsfi_dist.settings import Budget, Settings


def run_once(
    problem: Problem,
    method: Method,
    settings: Settings,
    budget: Budget,
    disturbance: Disturbance,
    seed: int,
    fitter: Fitter | None = None,
    watch: Watch | None = None,
) -> RunResult:
    prepare(method)
    sample = problem.sample(seed, disturbance)
    meter = Meter(budget, fitter, watch)
    if not method.has_formula:
        return run_baseline(problem, sample, method, settings, seed, meter)
    answer = search_for(method, sample.train, settings, seed, meter, problem.merged)
    outcome, end = answer.outcome, Milestone(answer.outcome.tree, meter.evaluations, answer.cpu_seconds)

    # Scores come from NumPy, not from the kernels: a tree such as sin(exp(exp(x))) turns a difference in the
    # last bit into another prediction, and the stored scores must be those of the stored formula.
    train = sample.train
    predicted = _predicted(answer.model, train)
    fit, clean = Measures(predicted, train.target, train.weights), on_clean(predicted, sample)
    front = tuple(_front_row(entry, sample, fit) for entry in answer.front)
    chosen = next(row for row in front if row.chosen)
    verdict = problem.truth and judge(outcome.tree, problem.truth, replace(train, target=sample.clean_target), train)
    criterion = criterion_of(problem, method, settings)
    row = RunRow(
        size=chosen.size,
        stop_reason=outcome.stop_reason,
        generations=len(outcome.history),
        evaluations=end.evaluations,
        cpu_seconds=end.cpu_seconds,
        fitness=finite(outcome.fitness),
        correct=verdict.correct if verdict else None,
        thesis_correct=verdict.thesis_correct if verdict else None,
        points=len(train),
        held_out_r2=chosen.held_out_r2,
        held_out_rmse=chosen.held_out_rmse,
        **training_scores(fit, clean, criterion),
        **answer.model.record(),
    )
    if criterion and row.success:
        row = _with_first_success(row, _first_success(criterion, meter.milestones, sample) or end, outcome)
    if isinstance(problem, TableProblem) and not problem.in_suite:
        row = _with_alternatives(row, problem, answer)
        if problem.folds and not meter.watch.interrupted:
            row = _cross_validated(row, problem, method, settings, seed, meter)
        if meter.watch.interrupted:
            row = replace(row, stop_reason=INTERRUPTED)
    return RunResult(row, outcome.history, front)


def _with_alternatives(row: RunRow, problem: TableProblem, answer: Answer) -> RunRow:
    searched = alternatives_of(answer, problem.train)
    final = refitted_to(problem.all_rows, searched, answer.evidence) if problem.refitted else []
    records = json.dumps([alternative.record() for alternative in final or searched])
    if answer.model.groups and problem.held_out is not None:
        row = replace(row, unseen_predictions=tuple(_predicted(answer.model, problem.held_out).tolist()))
    return replace(row, alternatives=records, final_formula=final[0].model.formula if final else None)


def _cross_validated(
    row: RunRow, problem: TableProblem, method: Method, settings: Settings, seed: int, spent: Meter
) -> RunRow:
    data, folds, budget = problem.train, problem.fold_of_rows, fold_budget(spent, problem.folds)
    if not (found := cross_validated(method, data, folds, settings, seed, budget, spent.fitter, spent.watch)):
        return row
    if data.groups is not None:  # the formulas alone would not give them back
        row = replace(row, unseen_predictions=tuple(found.predicted.tolist()))
    unseen = Measures(found.predicted, data.target, data.weights)
    return replace(row, fold_formulas=found.formulas, **held_out_scores(unseen))


def _predicted(model: Model, data: Dataset) -> Floats:
    return values_of(model.tree, data.inputs) if model.groups is None else predicted_unseen(model, data)


def _measure(model: Model, data: Dataset) -> Measures:
    return Measures(_predicted(model, data), data.target, data.weights)


def _first_success(criterion: Criterion, milestones: list[Milestone], sample: Sample) -> Milestone | None:
    for milestone in milestones:
        if holds(criterion, on_clean(predict(milestone.tree, sample.train.inputs), sample)):
            return milestone
    return None


def _with_first_success(row: RunRow, first: Milestone, outcome: Outcome) -> RunRow:
    generations_before = int(np.count_nonzero(outcome.history["trials"] < first.evaluations))
    return replace(
        row,
        generations_at_success=min(generations_before + 1, row.generations),
        evaluations_at_success=first.evaluations,
        cpu_seconds_at_success=first.cpu_seconds,
    )


def _front_row(entry: FrontEntry, sample: Sample, fit_of_chosen: Measures) -> FrontRow:
    held_out = None if sample.held_out is None else _measure(entry.model, sample.held_out)
    return FrontRow(
        **entry.record(),
        **held_out_scores(held_out),
        **figures(fit_of_chosen if entry.chosen else _measure(entry.model, sample.train), ("test_value", "r2", "rmse")),
    )
