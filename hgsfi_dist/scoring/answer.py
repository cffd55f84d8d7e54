"""From rows, settings and a seed to a model. The command and the estimator both come this way."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Ints, Tree
from hgsfi_dist.fitting.description import Evidence
from hgsfi_dist.fitting.grouped import evidence_of
from hgsfi_dist.fitting.model import Model
from hgsfi_dist.fitting.refitting import on_all_rows, refitted
from hgsfi_dist.fitting.rounding import probes_of
from hgsfi_dist.fitting.uncertainty import constant_names_of, model_of
from hgsfi_dist.kernels import fits
from hgsfi_dist.knowledge.knowledge import Knowledge
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.methods.protocol import Method, Outcome
from hgsfi_dist.scoring.alternatives import MOST_ALTERNATIVES, Alternative, unlike_each_other
from hgsfi_dist.settings import Settings
from hgsfi_dist.structure import reading


class FrontEntry(NamedTuple):
    model: Model  # with no covariance, and no noise unless it has groups
    chosen: bool

    def record(self) -> dict[str, Any]:
        model = self.model
        return {
            "formula": model.formula,
            "size": len(model.tree),
            "chosen": self.chosen,
            "form": model.form,
            "constants": tuple(model.constants.tolist()),
            "description_length": model.description_length,
        }


class Answer(NamedTuple):
    model: Model
    front: list[FrontEntry]  # smallest first; the model stands for its own size
    outcome: Outcome
    cpu_seconds: float  # of the search alone
    evidence: Evidence
    places: Ints  # of the rows that were given, among the evidence's


def prepare(method: Method) -> None:
    """Compile or load all that a run needs for this method."""
    if method.has_formula:
        fits.prepare()
        reading.prepare()
    method.engine().prepare()


def search_for(method: Method, data: Dataset, settings: Settings, seed: int, meter: Meter, merged: bool) -> Answer:
    """With `merged`, neither the order of the rows nor the way that their repeats are given changes the result."""
    rows, places = data.merged() if merged else (data, np.arange(len(data)))
    outcome = method.engine().search(rows, settings, seed, meter)
    cpu_seconds, evidence = meter.cpu_seconds, outcome.evidence or Evidence(rows)
    model = replace(_model(evidence, outcome.tree, places), contradiction=outcome.contradiction)
    trees = {len(tree): tree for tree in (*outcome.front, outcome.tree)}
    front = [FrontEntry(_bare_model(evidence, trees[size]), size == len(outcome.tree)) for size in sorted(trees)]
    return Answer(model, front, outcome, cpu_seconds, evidence, places)


def _bare_model(evidence: Evidence, tree: Tree) -> Model:
    if (found := evidence.describe(tree)).groups is not None:
        return model_of(evidence, tree)
    names = constant_names_of(found.tree, evidence.data.names, evidence.knowledge)
    length = found.nats if found.nats < math.inf else None
    return Model(found.tree, evidence.data.columns, names, np.empty((0, 0)), description_length=length)


def alternatives_of(answer: Answer, data: Dataset) -> list[Alternative]:
    """The model and its rivals, on the rows that were searched. If the method names none, its front has them."""
    rivals = answer.outcome.alternatives
    if not rivals:
        lengths = [
            (entry.model.description_length or math.inf, entry.model.tree) for entry in answer.front if not entry.chosen
        ]
        rivals = unlike_each_other(answer.model, lengths, probes_of(answer.evidence.sample.inputs))
    models = [answer.model, *(_model(answer.evidence, tree, answer.places) for tree in rivals[:MOST_ALTERNATIVES])]
    return [Alternative.on(data, model) for model in models]


def refitted_to(data: Dataset, alternatives: Sequence[Alternative], searched: Evidence) -> list[Alternative]:
    """The same forms in the same order, with constants from these rows. Those undefined on some of them go."""
    rows, places = data.merged()
    knowledge = searched.knowledge and Knowledge.of(searched.knowledge.statement, rows)
    evidence, found = evidence_of(rows, searched.loss, searched.prior, knowledge), []
    for alternative in alternatives:
        fitted = evidence.describe(alternative.model.tree)
        if (fitted.unbound or fitted).nats < math.inf and not (fitted.is_exact and fitted.nats < math.inf):
            fitted = on_all_rows(evidence, refitted(evidence, fitted.tree, fitted.weights, fitted.block is not None))
        if fitted.nats < math.inf:
            found.append(
                Alternative.on(
                    data, replace(_model(evidence, fitted.tree, places), contradiction=alternative.model.contradiction)
                )
            )
        elif not found:  # the answer itself, which must not give way to a rival because of held-out rows
            return []
    return found


def _model(evidence: Evidence, tree: Tree, places: Ints) -> Model:
    model = model_of(evidence, tree)
    if not model.wild_rows:
        return model
    return replace(model, wild_rows=tuple(np.flatnonzero(np.isin(places, model.wild_rows)).tolist()))
