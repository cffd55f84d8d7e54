"""What each epoch is to do. They differ, because a law that hides from one shows itself to another."""

import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.methods.frontier.epoch import Assignment
from hgsfi_dist.methods.frontier.front import Front
from hgsfi_dist.methods.frontier.genome.genes import Genomes
from hgsfi_dist.methods.frontier.genome.prior import COST_PER_INPUT
from hgsfi_dist.methods.frontier.objective import row_weights, unit_weights
from hgsfi_dist.methods.frontier.views import View


class Course(NamedTuple):
    ceiling: float = math.inf
    power: float = 1.0  # of the target; 0 for its logarithm
    relative: bool = True  # small targets count nearly as much as large ones
    inherits: bool = False  # starts from the front, on many rows; the others start afresh on few


_OPENING = (Course(),)
_ROUND = (
    Course(55),
    Course(relative=False, inherits=True),
    Course(100, power=-1),
    Course(75, relative=False),
    Course(75, power=0),
    Course(85, inherits=True),
    Course(power=2),
    Course(),
    Course(100, power=-2),
    Course(85, relative=False, inherits=True),
)
_STAMINA = 10_000  # in the first round; each later one has this much more
_FEWEST_ROWS, _ROWS_PER_INPUT, _MANY_ROWS = 40, 8, 256


class Task(NamedTuple):
    assignment: Assignment
    inherits: bool  # then it waits for the front as it is when its turn comes


def rounds(front: Front, starts: Genomes, rng: np.random.Generator) -> Iterator[list[Task]]:
    for number in count():
        courses = _ROUND if number else _OPENING
        yield [Task(_assignment(course, max(number, 1), front, starts, rng), course.inherits) for course in courses]


def _assignment(course: Course, number: int, front: Front, starts: Genomes, rng: np.random.Generator) -> Assignment:
    data, n_inputs = front.arena.data, min(len(front.arena.data.names), 11)
    view = View(course.power, data.target, front.language)
    n_rows = _MANY_ROWS * number if course.inherits else _FEWEST_ROWS + _ROWS_PER_INPUT * n_inputs
    rows = rng.permutation(view.usable_rows)[:n_rows]
    shown, weights = view.of(data.take(rows), _weights(front, course.relative)[rows])
    return Assignment(
        shown,
        unit_weights(shown, weights),
        view,
        front.language,
        starts=starts if view.is_plain else starts[:0],
        inherited=starts[:0],
        ceiling=course.ceiling + COST_PER_INPUT * n_inputs,
        stamina=_STAMINA * number,
        proposal_cost=2 * len(data) / len(rows),
        seed=int(rng.integers(2**63)),
    )


def _weights(front: Front, relative: bool) -> Floats:
    data, weights = front.arena.data, front.objective.weights
    residuals, sizes = np.abs(front.residuals()), np.abs(data.target)
    if front.objective.lm.absolute_loss and residuals.any():
        # Epochs minimise squares, so the outliers of the best formula so far are weighted down.
        weights = weights / (1 + (residuals / (3 * np.median(residuals[residuals > 0]))) ** 2)
    elif relative and sizes.any():
        weights = row_weights(data) / (sizes / np.median(sizes[sizes > 0]) + 1) ** 2
    return weights
