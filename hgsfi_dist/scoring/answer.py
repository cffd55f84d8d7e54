"""From rows, settings and a seed to a model. The command and the estimator both come this way."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.tree import Ints, Tree, constants_of
from hgsfi_dist.fitting.description import Evidence
from hgsfi_dist.fitting.model import Model, fresh_names
from hgsfi_dist.fitting.refitting import on_all_rows, refitted
from hgsfi_dist.fitting.rounding import probes_of
from hgsfi_dist.fitting.uncertainty import model_of
from hgsfi_dist.kernels import fits
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.methods.protocol import Method, Outcome
from hgsfi_dist.scoring.alternatives import MOST_ALTERNATIVES, Alternative, unlike_each_other
from hgsfi_dist.settings import Settings
from hgsfi_dist.structure import reading


class FrontEntry(NamedTuple):
    tree: Tree  # with its constants numbered
    description_length: float
    chosen: bool

    def record(self, names: Sequence[str]) -> dict[str, Any]:
        constants = tuple(constants_of(self.tree).tolist())
        return {
            "formula": spell(self.tree, names),
            "size": len(self.tree),
            "chosen": self.chosen,
            "form": spell(self.tree, names, constants=fresh_names(len(constants), names)),
            "constants": constants,
            "description_length": self.description_length if self.description_length < math.inf else None,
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
    model = _model(evidence, outcome.tree, places)
    trees = {len(tree): tree for tree in (*outcome.front, outcome.tree)}
    described = ((evidence.describe(trees[size]), size == len(outcome.tree)) for size in sorted(trees))
    front = [FrontEntry(found.tree, found.nats, chosen) for found, chosen in described]
    return Answer(model, front, outcome, cpu_seconds, evidence, places)


def alternatives_of(answer: Answer, data: Dataset) -> list[Alternative]:
    """The model and its rivals, on the rows that were searched. If the method names none, its front has them."""
    rivals = answer.outcome.alternatives
    if not rivals:
        lengths = [(entry.description_length, entry.tree) for entry in answer.front if not entry.chosen]
        rivals = unlike_each_other(answer.model, lengths, probes_of(answer.evidence.sample.inputs))
    models = [answer.model, *(_model(answer.evidence, tree, answer.places) for tree in rivals[:MOST_ALTERNATIVES])]
    return [Alternative.on(data, model) for model in models]


def refitted_to(data: Dataset, alternatives: Sequence[Alternative], searched: Evidence) -> list[Alternative]:
    """The same forms in the same order, with constants from these rows. Those undefined on some of them go."""
    rows, places = data.merged()
    evidence, found = Evidence(rows, searched.loss, searched.prior), []
    for alternative in alternatives:
        fitted = evidence.describe(alternative.model.tree)
        if fitted.nats < math.inf and not fitted.is_exact:
            fitted = on_all_rows(evidence, refitted(evidence, fitted.tree, fitted.weights, fitted.block is not None))
        if fitted.nats < math.inf:
            found.append(Alternative.on(data, _model(evidence, fitted.tree, places)))
        elif not found:  # the answer itself, which must not give way to a rival because of held-out rows
            return []
    return found


def _model(evidence: Evidence, tree: Tree, places: Ints) -> Model:
    model = model_of(evidence, tree)
    if not model.wild_rows:
        return model
    return replace(model, wild_rows=tuple(np.flatnonzero(np.isin(places, model.wild_rows)).tolist()))
