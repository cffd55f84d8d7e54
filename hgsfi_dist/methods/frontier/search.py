"""The search: a series of epochs, whose proposals a front confirms, until the choice is exact or stays put."""

import math
from collections.abc import Iterator

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.kernels import fits
from hgsfi_dist.methods.frontier import HISTORY
from hgsfi_dist.methods.frontier.answer import answer
from hgsfi_dist.methods.frontier.conversion import as_drafts, genes_of
from hgsfi_dist.methods.frontier.epoch import Step, all_steps, effort, steps
from hgsfi_dist.methods.frontier.front import Front
from hgsfi_dist.methods.frontier.genome import broods, growth, moves, snapping
from hgsfi_dist.methods.frontier.schedule import Task, rounds
from hgsfi_dist.methods.frontier.settings import FrontierSettings
from hgsfi_dist.methods.frontier.views import View
from hgsfi_dist.methods.meter import Delegated, Meter
from hgsfi_dist.methods.protocol import Outcome

_ENTRIES = (
    broods.finish_drafts,
    broods.write_forest,
    broods.read_forest,
    broods.note_magnitudes,
    broods.rank_by_dominance,
    moves.mutate,
    moves.draw_atoms,
    growth.grow,
    snapping.snap,
)
_ROWS_FOR_FULL_PATIENCE = 200


def prepare() -> None:
    fits.prepare()
    for compiled in _ENTRIES:
        compiled.load()


@np.errstate(all="ignore")
def search(data: Dataset, settings: FrontierSettings, seed: int, meter: Meter) -> Outcome:
    rng = np.random.default_rng(seed)
    starts = [parse(formula, data.names) for formula in settings.start_formulas]
    front = Front(data, settings, meter, rng)
    # Few rows can tell few formulas apart.
    patience = settings.patience * min(1, len(data) / _ROWS_FOR_FULL_PATIENCE) ** 2
    schedule = rounds(front, as_drafts([genes_of(tree) for tree in starts]), rng)

    history: list[tuple[float, ...]] = []
    waited = 0
    for view, step in (taken for tasks in schedule for taken in _steps_of(tasks, front, meter)):
        waited = 0 if front.confirm(view.undone(step.proposals)) else waited + effort(step.evaluations)
        history.append((len(history), meter.evaluations, *front.progress()))
        if reason := meter.stop_reason or _reason_to_stop(front, waited, patience):
            break
    found = answer(data, settings, front, starts)
    return Outcome(found.tree, -found.length, str(reason), np.array(history, HISTORY.dtype), found.front)


def _reason_to_stop(front: Front, waited: int, patience: float) -> str | None:
    # The longer an exact formula is, the likelier that a shorter one exists.
    if front.is_exact and waited > min(800 * math.exp(front.cost / 16), patience / 10):
        return "exact"
    return "patience" if waited > patience else None


def _steps_of(tasks: list[Task], front: Front, meter: Meter) -> Iterator[tuple[View, Step]]:
    """The steps of each epoch in turn. Idle cores run later ones meanwhile, which changes only the time."""
    away: dict[int, Delegated[list[Step]]] = {}

    def delegate_after(position: int) -> None:
        own = [later for later in range(position, len(tasks)) if later not in away]
        # This core keeps the next two, so that it seldom has to wait for a helper.
        for later in own[2:]:
            if not tasks[later].inherits:
                if (delegated := meter.fitter.delegate(all_steps, tasks[later].assignment)) is None:
                    return
                away[later] = delegated

    for position, (assignment, inherits) in enumerate(tasks):
        if inherits:
            assignment = assignment._replace(inherited=front.drafts())
        done = away[position](meter.seconds_left) if position in away else None
        for step in done or steps(assignment, meter):
            if done:
                meter.spend(meter.allowance(step.evaluations))
            yield assignment.view, step
            delegate_after(position)
