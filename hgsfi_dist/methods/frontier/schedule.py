"""What each epoch is to do. They differ, because a law that hides from one shows itself to another."""

import math
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.tree import Floats, Ints
from hgsfi_dist.fitting.refitting import unit_weights
from hgsfi_dist.methods.frontier.epoch import Assignment
from hgsfi_dist.methods.frontier.outlook import Angle
from hgsfi_dist.methods.frontier.shortlist import Shortlist
from hgsfi_dist.methods.frontier.stages import Turn
from hgsfi_dist.methods.frontier.views import View
from hgsfi_dist.structure.prior import COST_PER_INPUT


class Course(NamedTuple):
    ceiling: float = math.inf
    power: float = 1.0  # of the target; 0 for its logarithm
    relative: bool = True  # small targets count nearly as much as large ones, unless the noise says how much
    inherits: bool = False  # starts from the shortlists, on many rows; the others start afresh on few
    wary: bool = False  # drops a genome that misbehaves between the rows
    angles: tuple[Angle, ...] = ()  # the first that applies; otherwise home


_OPENING = Course()
_ROUND = (
    Course(55, wary=True),
    Course(relative=False, inherits=True, wary=True),
    Course(100, power=-1),
    Course(75, relative=False, wary=True, angles=(Angle.RESIDUAL, Angle.AWAY, Angle.EVEN)),
    Course(75, power=0),
    Course(85, inherits=True),
    Course(power=2),
    Course(angles=(Angle.AWAY, Angle.EVEN)),
    Course(100, power=-2),
    Course(85, relative=False, inherits=True, wary=True, angles=(Angle.RESIDUAL, Angle.AWAY)),
)
_RANKS, _RANKS_OF_ALL_ROWS = 2, 5  # so few rows leave many formulas possible, and each is cheap to confirm
_STAMINA = 10_000  # in the first round; each later one has this much more
_GROUPS = 4
_FEWEST_ROWS, _ROWS_PER_INPUT, _MANY_ROWS = 40, 8, 256


def course_of(epoch: int) -> Course:
    return _ROUND[(epoch - 1) % len(_ROUND)] if epoch else _OPENING


def assignment(turn: Turn, shortlist: Shortlist, seed: int) -> Assignment:
    """It depends on the shortlist's lens, but not on what is on that list."""
    epoch, starts = turn.number, turn.outlook.starts
    course, number, rng = course_of(epoch), max(epoch - 1, 0) // len(_ROUND) + 1, np.random.default_rng([seed, epoch])
    arena, lens = shortlist.arena, shortlist.lens
    data, language, n_inputs = arena.data, arena.language, min(len(arena.data.names), 11)
    view = View(course.power if language.settings.transforms else 1.0, data.target, language)
    n_rows = _MANY_ROWS * number if course.inherits else _FEWEST_ROWS + _ROWS_PER_INPUT * n_inputs
    frame, weights, target = arena.frame, arena.weights, data.target
    if frame and view.is_plain and (frame.checkpoints or not (frame.is_invertible or turn.takes_frame_as_given)):
        target = frame.target
    elif frame:  # the search is for the hole's values, as the frame gives them with its constants as they are
        weights, frame = weights * frame.slopes**2, None
    usable = view.usable_rows[weights[view.usable_rows] > 0]
    rows = _of_some_groups(rng.permutation(usable if len(usable) else view.usable_rows), data.groups, n_rows, rng)
    if course.relative and lens.is_even and lens.baseline is None:
        weights = weights * _evening_out(arena.frame.target if arena.frame else target)
    shown, weights = view.of(data.take(rows), weights[rows])
    sees_inputs_plainly = view.is_plain and lens.baseline is None and not any(lens.origins)
    return Assignment(
        shown,
        unit_weights(target[rows] if frame else shown.target, weights),
        view,
        view.language(language),
        frame and frame.take(rows),
        checker=shortlist.checker if course.wary and view.is_plain else None,
        rounding=shortlist.rounding / 10,
        starts=starts if sees_inputs_plainly else starts[:0],
        inherited=starts[:0],
        with_shapes=(epoch > 0 or turn.sharers > 1) and view.is_plain,
        ceiling=course.ceiling + COST_PER_INPUT * n_inputs,
        stamina=_STAMINA * number // turn.sharers,
        proposed_ranks=_RANKS_OF_ALL_ROWS if len(data) <= _FEWEST_ROWS and epoch else _RANKS,
        proposal_cost=2 * len(data) / len(rows),
        seed=int(rng.integers(2**63)),
    )


def _of_some_groups(rows: Ints, groups: Ints | None, count: int, rng: np.random.Generator) -> Ints:
    """The first so many. With groups, half as many from each of the first group and of a few others."""
    if groups is None or not groups.any():
        return rows[:count]
    chosen = [0, *(1 + rng.permutation(groups.max())[: _GROUPS - 1])]
    return np.concatenate([rows[groups[rows] == group][: count // 2] for group in chosen])


def _evening_out(target: Floats) -> Floats | float:
    sizes = np.abs(target)
    return (sizes / np.median(sizes[sizes > 0]) + 1) ** -2 if sizes.any() else 1.0
