"""The search. Epochs propose genomes, shortlists confirm them on more rows, and a review weighs the best of those.

What the review finds of the noise and of the origins decides how the next epochs look at the table.
"""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.expression.tree import Floats, Tree
from hgsfi_dist.fitting import soundness
from hgsfi_dist.fitting.description import Evidence
from hgsfi_dist.fitting.noise import Loss
from hgsfi_dist.kernels import fits
from hgsfi_dist.kernels.predict import predict
from hgsfi_dist.methods.frontier import HISTORY
from hgsfi_dist.methods.frontier.answer import answer
from hgsfi_dist.methods.frontier.arena import as_drafts
from hgsfi_dist.methods.frontier.epoch import Assignment, Step, all_steps, effort, steps
from hgsfi_dist.methods.frontier.genome import broods, growth, mutation, snapping
from hgsfi_dist.methods.frontier.language import Language
from hgsfi_dist.methods.frontier.outlook import Outlook
from hgsfi_dist.methods.frontier.review import Review
from hgsfi_dist.methods.frontier.schedule import assignment, course_of
from hgsfi_dist.methods.frontier.settings import FrontierSettings
from hgsfi_dist.methods.frontier.shortlist import Shortlist
from hgsfi_dist.methods.frontier.starts import check_starts, read_starts
from hgsfi_dist.methods.meter import Delegated, Meter
from hgsfi_dist.methods.protocol import Outcome
from hgsfi_dist.structure import reading
from hgsfi_dist.structure.prior import COST_PER_INPUT, COST_PER_NODE

_ENTRIES = (
    broods.finish_drafts,
    broods.write_forest,
    broods.read_forest,
    broods.find_breach,
    broods.note_magnitudes,
    broods.gather,
    broods.rank_by_dominance,
    mutation.mutate,
    growth.draw_atoms,
    growth.grow,
    snapping.snap,
)
_ROWS_FOR_FULL_PATIENCE, _FEWEST_ROWS = 200, 30
_WAIT_WHEN_EXACT = 750  # evaluations, for the shortest formulas
_MOST_ROWS = 16_384  # that the search looks at; the final choice is on all
_EPOCHS_AHEAD = 10
_CLEARLY = 0.5  # nats


def prepare() -> None:
    fits.prepare()
    reading.prepare()
    soundness.prepare()
    for compiled in _ENTRIES:
        compiled.load()


@np.errstate(all="ignore")
def search(data: Dataset, settings: FrontierSettings, seed: int, meter: Meter) -> Outcome:
    return _Search(data, settings, seed, meter).run()


class _Search:
    def __init__(self, data: Dataset, settings: FrontierSettings, seed: int, meter: Meter) -> None:
        starts = read_starts(settings.start_formulas, data.names)
        language = Language.of(data.names, settings).on(data, np.zeros(len(data.names)), starts)
        check_starts(starts, language)
        self._data, self._seed, self._meter = data, seed, meter
        self._evidence = self._whole = Evidence(data, Loss(settings.loss, settings.dead_zone), language.prior)
        if len(data) > _MOST_ROWS:
            self._evidence = Evidence(
                data.sample(_MOST_ROWS, np.random.default_rng(seed)), self._whole.loss, language.prior
            )
        self._review = Review(self._evidence, language, starts)
        self._outlook = Outlook(self._evidence, language, starts, meter)
        self._starts = as_drafts([reading.genes_of(tree) for tree in starts])
        # Few rows can tell few formulas apart.
        self._patience = settings.patience * min(1, max(len(data), _FEWEST_ROWS) / _ROWS_FOR_FULL_PATIENCE) ** 2
        self._waited = self._since_favourite = 0  # evaluations since the review, or a shortlist, found a better formula
        self._away: dict[int, Delegated[list[Step]]] = {}  # by epoch
        self._history: list[tuple[float, ...]] = []
        self._standing: tuple[float, ...] = (math.nan,) * 3

    def run(self) -> Outcome:
        reason = next(filter(None, map(self._run_epoch, count())))
        found = answer(self._review, self._outlook.shortlists, self._whole)
        self._history[-1] = (
            *self._history[-1][:2],
            *self._standing_of(
                found.chosen.nats, predict(found.chosen.tree, self._evidence.sample.inputs), is_whole=True
            ),
        )
        history = np.array(self._history, HISTORY.dtype)
        # Before the first review the length is an estimate, which may have been too hopeful.
        history["description_length"] = np.fmax.accumulate(history["description_length"][::-1])[::-1]
        evidence = self._whole if self._review.language.settings.prior else Evidence(self._data, self._evidence.loss)
        return Outcome(
            found.chosen.tree, -found.chosen.nats, reason, history, found.front, found.alternatives, evidence
        )

    def _run_epoch(self, epoch: int) -> str | None:
        """Returns the reason to stop, if there is one."""
        shortlist, task = self._task(epoch)
        if (carried := self._outlook.adopt(shortlist)) is not None:
            shortlist.confirm(carried)
        if course_of(epoch).inherits:
            task = task._replace(inherited=self._outlook.heritage(shortlist.lens))
        for step in self._steps(epoch, task):
            self._waited += effort(step.evaluations)
            self._since_favourite += effort(step.evaluations)
            if (tree := shortlist.confirm(task.view.undone(step.proposals))) is not None:
                self._note(shortlist, tree)
            self._history.append((len(self._history), self._meter.evaluations, *self._standing))
            if self._meter.stop_reason:
                self._take_stock(shortlist)
            if reason := self._meter.stop_reason or self._reason_to_stop(shortlist):
                return reason
        self._take_stock(shortlist)
        return None

    def _task(self, epoch: int) -> tuple[Shortlist, Assignment]:
        shortlist = self._outlook.through(course_of(epoch).angles, epoch)
        return shortlist, assignment(epoch, shortlist, self._starts, self._seed)

    def _steps(self, epoch: int, task: Assignment) -> Iterator[Step]:
        """Idle cores run later epochs meanwhile, which changes only the time."""
        meter = self._meter
        done = self._away.pop(epoch)(meter.seconds_left) if epoch in self._away else None
        for step in done or steps(task, meter):
            if done:
                meter.spend(meter.allowance(step.evaluations))
            yield step
            if meter.fitter.cores > 1 and epoch:
                self._delegate_after(epoch)

    def _delegate_after(self, epoch: int) -> None:
        own = [later for later in range(epoch, epoch + _EPOCHS_AHEAD) if later not in self._away]
        # This core keeps the next two, so that it seldom has to wait for a helper.
        for later in own[2:]:
            if not course_of(later).inherits:
                if (delegated := self._meter.fitter.delegate(all_steps, self._task(later)[1])) is None:
                    return
                self._away[later] = delegated

    def _note(self, shortlist: Shortlist, tree: Tree) -> None:
        """A shortlist's new favourite counts as the best so far only if no review has spoken, or if it is exact."""
        self._since_favourite = 0
        if self._review.leader is None or (shortlist.exact_cost is not None and shortlist.lens.baseline is None):
            tree = shortlist.lens.in_inputs(tree)
            self._meter.note_best(tree)
            self._standing = self._standing_of(shortlist.estimate, predict(tree, self._evidence.sample.inputs))

    def _take_stock(self, shortlist: Shortlist) -> None:
        review, before = self._review, self._review.leader
        review.look_through(shortlist)
        if review.leader is None:
            return
        if before is None or review.leader.nats < before.nats - _CLEARLY:
            self._waited, self._standing = 0, self._standing_of(review.leader.nats, review.leader.residuals.predicted)
            self._meter.note_best(review.leader.tree)
        if not review.leader.is_exact and self._outlook.follow(review.leader, review.with_block):
            self._away.clear()

    def _standing_of(self, length: float, predicted: Floats, is_whole: bool = False) -> tuple[float, ...]:
        scale = 1.0 if is_whole else len(self._data) / len(self._evidence.data)
        measures = Measures(predicted, self._evidence.sample.target, self._evidence.sample.weights)
        return length * scale, measures.ss_residual, measures.r2

    def _reason_to_stop(self, shortlist: Shortlist) -> str | None:
        """Before it says exact, the review must agree."""
        leader = self._review.leader
        is_exact = leader is not None and leader.is_exact
        cost = shortlist.exact_cost or (COST_PER_NODE * len(leader.tree) if leader and is_exact else None)
        if cost is not None:
            # The longer an exact formula is, the likelier that a shorter one exists.
            beyond_inputs = min(cost - COST_PER_INPUT * min(len(self._data.names), 6), 200)
            waited = self._since_favourite if shortlist.exact_cost else self._waited
            if waited > min(_WAIT_WHEN_EXACT * math.exp(beyond_inputs / 16), self._patience / 10):
                self._take_stock(shortlist)
                if self._review.leader and self._review.leader.is_exact:
                    return "exact"
                shortlist.exact_cost = None
        if self._waited > self._patience:
            self._take_stock(shortlist)
        return "patience" if self._waited > self._patience else None
