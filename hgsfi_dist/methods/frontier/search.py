"""The search. Epochs propose genomes, shortlists confirm them on more rows, and a review weighs the best of those.

What the review finds of the noise and of the origins decides how the next epochs look at the table.
"""

import math
from collections.abc import Iterator
from itertools import count
from zlib import crc32

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.fitting import soundness
from hgsfi_dist.fitting.grouped import evidence_of
from hgsfi_dist.fitting.noise import Loss
from hgsfi_dist.kernels import fits
from hgsfi_dist.kernels.predict import predict
from hgsfi_dist.knowledge.knowledge import Knowledge, Statement
from hgsfi_dist.methods.continuing import read_earlier
from hgsfi_dist.methods.frontier import HISTORY
from hgsfi_dist.methods.frontier.answer import answer
from hgsfi_dist.methods.frontier.contradiction import contradiction
from hgsfi_dist.methods.frontier.epoch import Assignment, Step, all_steps, effort, steps
from hgsfi_dist.methods.frontier.genome import arguments, broods, dimensions, growth, mutation, snapping
from hgsfi_dist.methods.frontier.language import Language
from hgsfi_dist.methods.frontier.review import Review
from hgsfi_dist.methods.frontier.schedule import assignment, course_of
from hgsfi_dist.methods.frontier.settings import FrontierSettings
from hgsfi_dist.methods.frontier.shortlist import Proposal, Shortlist
from hgsfi_dist.methods.frontier.stages import Stages
from hgsfi_dist.methods.frontier.starts import check_starts, first_filling, read_starts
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
_WITH_UNITS = 3.3
_WAIT_WHEN_EXACT = 750  # evaluations, for the shortest formulas
_MOST_ROWS = 16_384  # that the search looks at; the final choice is on all
_MOST_GROUPS, _MOST_GROUPED_ROWS = 40, 2048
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


def _prepared(knowledge: Knowledge | None) -> Knowledge | None:
    """These kernels are compiled only for a search that needs them."""
    if knowledge and knowledge.units:
        dimensions.balance.load()
        dimensions.count_units.load()
    if knowledge and any(len(function.parameters) > 1 for function in knowledge.functions):
        arguments.complete_calls.load()
    return knowledge


def _searched_rows(data: Dataset, random: np.random.Generator) -> Dataset:
    if data.groups is None:
        return data.sample(_MOST_ROWS, random)
    present = np.unique(data.groups)
    if len(present) > _MOST_GROUPS:
        data = data.take(np.flatnonzero(np.isin(data.groups, random.choice(present, _MOST_GROUPS, replace=False))))
    return data.sample(_MOST_GROUPED_ROWS, random)


class _Search:
    def __init__(self, data: Dataset, settings: FrontierSettings, seed: int, meter: Meter) -> None:
        with meter.paused():
            knowledge = _prepared(Knowledge.of(Statement(*settings.statement), data))
        starts, earlier = (
            read_starts(settings.start_formulas, data, knowledge),
            read_earlier(settings.earlier, data.names),
        )
        language = Language.of(data.names, settings).on(data, np.zeros(len(data.names)), starts)
        if knowledge and knowledge.units and all(knowledge.units.units):  # a simple coefficient is then no accident
            language = language._replace(prior=language.prior._replace(natural_units=0.0))
        by_hole = [language.of_hole(hole, starts) for hole in knowledge.holes] if knowledge else [language]
        if not settings.template:
            check_starts(starts, language)
        # A search that goes on must not retrace its steps.
        self._data, self._seed, self._meter = data, seed + crc32("".join(settings.earlier).encode()), meter
        self._whole = evidence_of(data, Loss(settings.loss, settings.dead_zone), language.prior, knowledge)
        self._evidence = evidence = self._whole
        if (fewer := _searched_rows(data, np.random.default_rng(seed))) is not data:
            self._evidence = evidence = evidence_of(fewer, self._whole.loss, language.prior, knowledge)
        self._review, first = Review(evidence, language, by_hole), None
        if knowledge and knowledge.has_template:
            self._review.consider(first := first_filling(knowledge.template, evidence.sample), None)
        self._review.begin(starts, earlier)
        self._stages = Stages(evidence, by_hole, first, self._review.leader, starts, earlier, meter)
        # Few rows can tell few formulas apart, though more if units rule out the others.
        share = (max(len(data), _FEWEST_ROWS) / _ROWS_FOR_FULL_PATIENCE) ** 2 * len(self._stages)
        self._patience = settings.patience * min(1, share * (_WITH_UNITS if knowledge and knowledge.units else 1))
        self._waited = self._since_favourite = 0  # evaluations since the review, or a shortlist, found a better formula
        self._away: dict[int, Delegated[list[Step]]] = {}  # by epoch
        self._history: list[tuple[float, ...]] = []
        self._standing: tuple[float, ...] = (math.nan,) * 3

    def run(self) -> Outcome:
        if self._stages.count:
            reason = next(filter(None, map(self._run_epoch, count())))
        else:
            self._meter.spend(1)
            reason, self._history = "fitted", [(0, 1)]
        found = answer(self._review, self._stages.shortlists, self._whole)
        rows = self._whole.sample
        standing = self._standing_of(found.chosen.nats, found.chosen.residuals.predicted, rows, len(self._data))
        self._history[-1] = *self._history[-1][:2], *standing
        history = np.array(self._history, HISTORY.dtype)
        # Before the first review the length is an estimate, which may have been too hopeful.
        history["description_length"] = np.fmax.accumulate(history["description_length"][::-1])[::-1]
        evidence, review = self._whole, self._review
        if not review.language.settings.prior:
            evidence = evidence_of(self._data, evidence.loss, knowledge=evidence.knowledge)
        doubt = review.leader and contradiction(self._evidence, review.leader, review.unbound)
        chosen = found.chosen
        return Outcome(chosen.tree, -chosen.nats, reason, history, found.front, found.alternatives, evidence, doubt)

    def _run_epoch(self, epoch: int) -> str | None:
        """Returns the reason to stop, if there is one."""
        shortlist, task = self._task(epoch)
        turn = self._stages.turn_of(epoch)
        if (carried := turn.outlook.adopt(shortlist)) is not None:
            shortlist.confirm(carried)
        if course_of(turn.number).inherits:
            task = task._replace(inherited=turn.outlook.heritage(shortlist.lens))
        for step in self._steps(epoch, task):
            self._waited += effort(step.evaluations)
            self._since_favourite += effort(step.evaluations)
            if (proposal := shortlist.confirm(task.view.undone(step.proposals))) is not None:
                self._note(shortlist, proposal)
            self._history.append((len(self._history), self._meter.evaluations, *self._standing))
            if self._meter.stop_reason:
                self._take_stock(shortlist)
            if reason := self._meter.stop_reason or self._reason_to_stop(shortlist):
                return reason
        self._take_stock(shortlist)
        return None

    def _task(self, epoch: int) -> tuple[Shortlist, Assignment]:
        turn = self._stages.turn_of(epoch)
        shortlist = turn.outlook.through(course_of(turn.number).angles, turn.number)
        return shortlist, assignment(turn, shortlist, self._seed + (turn.place << 32))

    def _steps(self, epoch: int, task: Assignment) -> Iterator[Step]:
        """Idle cores run later epochs meanwhile, which changes only the time."""
        meter = self._meter
        done = self._away.pop(epoch)(meter.seconds_left) if epoch in self._away else None
        for step in done or steps(task, meter):
            if done:
                meter.spend(meter.allowance(step.evaluations))
            yield step
            if epoch and meter.fitter.can_delegate(_EPOCHS_AHEAD - 2):
                self._delegate_after(epoch)

    def _delegate_after(self, epoch: int) -> None:
        own = [later for later in range(epoch, epoch + _EPOCHS_AHEAD) if later not in self._away]
        # This core keeps the next two, so that it seldom has to wait for a helper.
        for later in own[2:]:
            if not course_of(self._stages.turn_of(later).number).inherits:
                if (delegated := self._meter.fitter.delegate(all_steps, self._task(later)[1])) is None:
                    return
                self._away[later] = delegated

    def _note(self, shortlist: Shortlist, proposal: Proposal) -> None:
        """A shortlist's new favourite counts as the best so far only if no review has spoken, or if it is exact."""
        self._since_favourite = 0
        if self._evidence.knowledge or self._data.groups is not None:  # only the review can say what it is worth
            return
        if self._review.leader is None or (shortlist.exact_cost is not None and shortlist.lens.baseline is None):
            tree = shortlist.whole(proposal)
            self._meter.note_best(tree)
            self._standing = self._searched_standing(shortlist.estimate, predict(tree, self._evidence.sample.inputs))

    def _take_stock(self, shortlist: Shortlist) -> None:
        review, before = self._review, self._review.leader
        review.look_through(shortlist)
        if review.leader is None:
            return
        if before is None or review.leader.nats < before.nats - _CLEARLY:
            self._waited, self._standing = (
                0,
                self._searched_standing(review.leader.nats, review.leader.residuals.predicted),
            )
            self._meter.note_best(review.leader.tree)
        if not review.leader.is_exact and self._stages.follow(review.leader, review.with_block):
            self._away.clear()

    def _searched_standing(self, length: float, predicted: Floats) -> tuple[float, ...]:
        return self._standing_of(length, predicted, self._evidence.sample, len(self._evidence.data))

    def _standing_of(self, length: float, predicted: Floats, rows: Dataset, described: int) -> tuple[float, ...]:
        """The length is of so many rows, and is scaled to all."""
        measures = Measures(predicted, rows.target, rows.weights)
        return length * (len(self._data) / described), measures.ss_residual, measures.r2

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
