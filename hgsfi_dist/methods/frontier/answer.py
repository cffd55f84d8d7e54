"""Turns the confirmed genomes into tidy formulas, and chooses one."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.simplify import is_written_in
from hgsfi_dist.expression.tree import Floats, Forest, Tree, constant, flatten, free_constants
from hgsfi_dist.expression.values import freed_for
from hgsfi_dist.kernels.fits import fit_forest
from hgsfi_dist.kernels.rows import Rows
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


class _Candidate(NamedTuple):
    tree: Tree
    error: float
    length: float = 0.0  # relative to the model 0


class _Scorer:
    """The user's loss on every row. The search is over, so this work is not counted against its budget."""

    def __init__(self, data: Dataset, settings: FrontierSettings) -> None:
        self.objective = Objective(data, settings)
        self._rows = Rows.of(data.inputs, data.target, self.objective.weights)

    def errors(self, trees: Sequence[Tree]) -> Floats:
        lm = self.objective.lm._replace(max_iterations=0)
        fits = fit_forest(Forest.of(trees), self._rows, lm)
        return np.maximum(fits.absolute if lm.absolute_loss else fits.squared, self.objective.least_error)

    def refitted(self, tree: Tree) -> Tree:
        lm = self.objective.lm._replace(max_iterations=_FINAL_ITERATIONS, solve_linear=False, damping=1e-9)
        return fit_forest(Forest.of([tree]), self._rows, lm).forest.nodes


def answer(data: Dataset, settings: FrontierSettings, front: Front, starts: Sequence[Tree]) -> Answer:
    """A constant and the user's own formulas always compete, so there is an answer under any budget."""
    scorer, sample = _Scorer(data, settings), front.arena.data.inputs
    found = _found(front, scorer, refit=len(data) > len(sample))
    mean = flatten(constant(np.average(data.target, weights=scorer.objective.weights)))
    given = [tidied(scorer.refitted(freed_for(tree, sample)), sample) for tree in (mean, *starts)]
    fallbacks = list(map(_Candidate, given, scorer.errors(given)))

    favourite = (found or fallbacks)[0]
    # A simple constant, such as 10 for a mean of 10.03, is not given up for the mean itself.
    rivals = fallbacks[1:] if found else fallbacks
    best = min([favourite, *rivals], key=lambda candidate: candidate.error)
    smaller = best_at_each_size((len(tree), error, tree) for tree, error, _ in found + fallbacks)
    return Answer(_with_short_constants(best.tree, best.error, scorer), favourite.length, smaller)


def _found(front: Front, scorer: _Scorer, refit: bool) -> list[_Candidate]:
    """The search's formulas that keep to the user's limits and are finite on every row, the choice first."""
    language, lengths = front.language, front.lengths()
    order = np.argsort(lengths, kind="stable")
    places = [i for position, i in enumerate(order) if position < _CONTENDERS or front.archive.ranks[i] == 0]
    trees = [as_tree(front.archive.genomes[i]) for i in places]
    if refit:
        trees[:1] = map(scorer.refitted, trees[:1])
    positive = np.flatnonzero(language.lowest > 0).tolist()
    trees = [tidied(tree, front.arena.data.inputs, language.ops, positive) for tree in trees]
    return [
        _Candidate(tree, error, length)
        for tree, error, length in zip(trees, scorer.errors(trees), lengths[places], strict=True)
        if error < math.inf and len(tree) <= language.max_size and is_written_in(tree, language.ops)
    ]


def _with_short_constants(tree: Tree, error: float, scorer: _Scorer) -> Tree:
    """An exact fit leaves 2.7179999999999995 for 2.718. Such constants are rounded if the fit stays as good."""
    if error > scorer.objective.exact_error:
        return tree
    rounded, slack = tree.copy(), 10 * scorer.objective.precision
    digits = min(7, int(-math.log10(slack)) - 1)
    for i in np.flatnonzero(free_constants(tree)):
        value = tree["value"][i]
        shorter = float(Fraction(value).limit_denominator(12)), float(f"{value:.{digits}g}")
        rounded["value"][i] = next((short for short in shorter if abs(short - value) <= slack * abs(value)), value)
    return rounded if scorer.errors([rounded])[0] <= 1.5 * error else tree
