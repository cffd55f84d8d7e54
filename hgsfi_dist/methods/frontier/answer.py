"""Turns the confirmed genomes into tidy formulas, and chooses one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.freeing import freed_for
from hgsfi_dist.expression.simplify import is_written_in
from hgsfi_dist.expression.tree import Floats, Forest, Tree, constant, flatten, free_constants
from hgsfi_dist.kernels.fits import LmSettings, fit_forest
from hgsfi_dist.kernels.rows import Rows
from hgsfi_dist.methods.frontier.arena import Language
from hgsfi_dist.methods.frontier.conversion import as_tree
from hgsfi_dist.methods.frontier.front import Front
from hgsfi_dist.methods.frontier.objective import Objective
from hgsfi_dist.methods.frontier.settings import FrontierSettings
from hgsfi_dist.methods.fronts import best_at_each_size
from hgsfi_dist.methods.tidying import tidied

_CONTENDERS = 3  # the genomes of least description length, which are written out even if off the front
_FINAL_ITERATIONS = 4


class Answer(NamedTuple):
    tree: Tree
    length: float
    front: list[Tree]


class _Scorer:
    """The user's loss on every row. The search is over, so this work is not counted against its budget."""

    def __init__(self, data: Dataset, objective: Objective) -> None:
        self._objective, self._rows = objective, Rows.of(data.inputs, data.target, objective.weights)

    def errors(self, trees: Sequence[Tree]) -> Floats:
        return self.fitted(trees, self._objective.lm._replace(max_iterations=0))[1]

    def fitted(self, trees: Sequence[Tree], lm: LmSettings) -> tuple[list[Tree], Floats]:
        fits = fit_forest(Forest.of(trees), self._rows, lm)
        errors = fits.absolute if lm.absolute_loss else fits.squared
        return list(fits.forest.trees()), np.maximum(errors, self._objective.least_error)


def answer(data: Dataset, settings: FrontierSettings, front: Front, starts: Sequence[Tree]) -> Answer:
    """A constant and the user's own formulas always compete, so there is an answer under any budget."""
    objective = Objective(data, settings)
    scorer, lengths = _Scorer(data, objective), front.lengths()
    order = np.argsort(lengths, kind="stable")
    places = [i for position, i in enumerate(order) if position < _CONTENDERS or front.archive.ranks[i] == 0]
    trees = [as_tree(front.archive.genomes[i]) for i in places]
    final_lm = objective.lm._replace(max_iterations=_FINAL_ITERATIONS, solve_linear=False, damping=1e-9)
    if len(data) > len(front.arena.data) and trees:
        trees[0] = scorer.fitted(trees[:1], final_lm)[0][0]
    trees = [_written(tree, front.language, front.arena.data) for tree in trees]
    errors = scorer.errors(trees)
    found = [
        (tree, error)
        for tree, error in zip(trees, errors, strict=True)
        if error < math.inf and len(tree) <= front.language.max_size and is_written_in(tree, front.language.ops)
    ]

    mean = flatten(constant(np.average(data.target, weights=objective.weights)))
    given = [mean, *(freed_for(tree, front.arena.data.inputs) for tree in starts)]
    given = [tidied(tree, front.arena.data.inputs) for tree in scorer.fitted(given, final_lm)[0]]
    fallbacks = list(zip(given, scorer.errors(given), strict=True))
    tree, error = found[0] if found else fallbacks[0]
    # The answer is never both worse and longer than a formula that was given.
    for other, other_error in fallbacks:
        if other_error < error and (len(other) <= len(tree) or other is not given[0]):
            tree, error = other, other_error
    tree = _with_short_decimals(tree, error, scorer)
    smaller = best_at_each_size((len(other), other_error, other) for other, other_error in found + fallbacks)
    return Answer(tree, float(lengths.min(initial=0.0 if not found else math.inf)), smaller)


def _written(tree: Tree, language: Language, data: Dataset) -> Tree:
    return tidied(tree, data.inputs, language.ops, np.flatnonzero(language.lowest > 0).tolist())


def _with_short_decimals(tree: Tree, error: float, scorer: _Scorer) -> Tree:
    """An exact fit leaves 2.7179999999999995 for 2.718. Such constants are rounded if the fit stays as good."""
    rounded = tree.copy()
    for i in np.flatnonzero(free_constants(tree)):
        value = tree["value"][i]
        if abs((short := float(f"{value:.7g}")) - value) <= 1e-11 * abs(value):
            rounded["value"][i] = short
    return rounded if scorer.errors([rounded])[0] <= error * (1 + 1e-6) else tree
