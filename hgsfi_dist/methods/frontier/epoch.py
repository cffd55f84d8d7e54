"""One attempt: an archive that evolves on one set of rows until it stalls.

An epoch depends on nothing but its assignment, so another core can run it ahead of time with the same result.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Floats, Ints
from hgsfi_dist.fitting.refitting import THOROUGH
from hgsfi_dist.fitting.soundness import Checker, Flaw
from hgsfi_dist.kernels.fits import LmSettings
from hgsfi_dist.kernels.workspace import workspace
from hgsfi_dist.methods.frontier.archive import Archive
from hgsfi_dist.methods.frontier.arena import Arena
from hgsfi_dist.methods.frontier.frame import Frame
from hgsfi_dist.methods.frontier.genome import growth, snapping
from hgsfi_dist.methods.frontier.genome.broods import gather, note_magnitudes
from hgsfi_dist.methods.frontier.genome.editing import DRAFT_GENES
from hgsfi_dist.methods.frontier.genome.mutation import mutate
from hgsfi_dist.methods.frontier.genome.translation import PLAIN
from hgsfi_dist.methods.frontier.language import Language
from hgsfi_dist.methods.frontier.seeds import first_drafts, sprouts
from hgsfi_dist.methods.frontier.stock import Stockroom
from hgsfi_dist.methods.frontier.views import View
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.settings import Budget
from hgsfi_dist.structure.genes import GENE, Genomes

_QUICK = THOROUGH._replace(max_iterations=16, damping=1e-3, relative_tolerance=1e-2, relative_gain=1e-3)
_DEPTH = 24
_POLISHED_RANKS, _MOST_POLISHED, _POLISHES = 3, 64, 3
_TIDIED_AWAY = 2  # nodes that algebra may save
_LEADER_SHARE = 0.15
_FEWEST_MUTANTS, _MOST_MUTANTS = 96, 288
_MUTANTS_PER_GROWER, _MUTANTS_PER_ATOM = 24, 6
_MOST_DRAFTS = _MOST_MUTANTS + (_MOST_MUTANTS // _MUTANTS_PER_GROWER) * growth.DRAFTS_PER_PARENT
_COUNTERS = 2**20
_BALANCED = 0.65  # of the mutants, where units are known; the others may try constants that have one
_GROWN_BALANCED = 0.25  # growth chose its inputs for their fit
_FRAME_SHAKEN = 0.1
_PROGRESS = 5.0  # nats of description length
_STAMINA_WHEN_EXACT = 5000
_ROUNDING = 1e-12  # a squared error that the normal equations cannot tell from none


class Assignment(NamedTuple):
    data: Dataset  # as the view shows it
    weights: Floats
    view: View
    language: Language
    frame: Frame | None
    checker: Checker | None  # if genomes that misbehave between the rows are to be dropped
    rounding: float  # a relative error this small is exact
    starts: Genomes  # drafts of the user's formulas
    inherited: Genomes  # and of the shortlists'
    with_shapes: bool  # also starts from peaks, steps and the plain curves
    ceiling: float  # on the cost of a newcomer, so that long approximations leave room for short laws
    stamina: int  # evaluations without progress that end the epoch
    proposed_ranks: int  # a genome that fewer than so many beat is proposed
    proposal_cost: float  # evaluations that must pass for each genome proposed
    seed: int


class Step(NamedTuple):
    evaluations: int
    proposals: Genomes  # newcomers to the epoch's front, the most promising first


def effort(evaluations: int) -> int:
    """A step that finds little left to try still wears out the patience, or a small language would never end."""
    return max(evaluations, _FEWEST_MUTANTS)


def steps(assignment: Assignment, meter: Meter) -> Iterator[Step]:
    epoch = _Epoch(assignment, meter)
    best, waited, owed, stamina = math.inf, 0, 0.0, assignment.stamina
    while waited < stamina:
        before = meter.evaluations
        epoch.advance()
        meter.spend(before == meter.evaluations)  # the clock is read only when something is spent
        spent, lengths = meter.evaluations - before, epoch.lengths()
        waited, owed = waited + effort(spent), owed - spent
        if lengths.min(initial=math.inf) < best - _PROGRESS:
            best, waited = lengths.min(), 0
            stamina = _STAMINA_WHEN_EXACT if epoch.is_exact() else stamina
        proposals = epoch.proposals(lengths, wanted=owed <= 0 or waited >= stamina)
        owed = max(owed, 0) + len(proposals) * assignment.proposal_cost
        yield Step(spent, proposals)


@np.errstate(all="ignore")
def all_steps(assignment: Assignment) -> list[Step]:
    return list(steps(assignment, Meter(Budget())))


class _Epoch:
    def __init__(self, assignment: Assignment, meter: Meter) -> None:
        self._assignment, self._rng = assignment, np.random.default_rng(assignment.seed)
        self._exact, self._settings = assignment.rounding**2, assignment.language.settings
        self._arena = Arena(
            assignment.data, assignment.weights, assignment.language, meter, assignment.frame, assignment.seed
        )
        self._archive, self._stockroom = Archive(self._arena, _DEPTH, self._exact), Stockroom(self._arena)
        self._tries = np.zeros(_COUNTERS, np.uint8)
        self._n_mutants = _FEWEST_MUTANTS
        self._starts = self._arena.finished(assignment.starts.copy())
        room = max(_MOST_DRAFTS, _MOST_POLISHED * (1 + snapping.DRAFTS_PER_PARENT))
        self._drafts, self._spare = np.empty((room, DRAFT_GENES), GENE), np.empty((1, DRAFT_GENES), GENE)

    def advance(self) -> None:
        if len(self._archive.traits):
            self._breed()
        else:
            self._sow()
        for _ in range(_POLISHES):
            self._polish()

    def lengths(self) -> Floats:
        return self._arena.promise(self._archive.traits)

    def is_exact(self) -> bool:
        return bool(self._archive.traits["error"].min() <= self._exact)

    def proposals(self, lengths: Floats, wanted: bool) -> Genomes:
        archive, traits = self._archive, self._archive.traits
        fresh = np.flatnonzero((archive.ranks < self._assignment.proposed_ranks) & ~traits["proposed"] & wanted)
        traits["proposed"][fresh] = True
        genomes = archive.genomes.take(fresh[np.argsort(lengths[fresh], kind="stable")], axis=0)
        return (
            genomes[self._arena.sizes(genomes) <= self._assignment.language.max_size + _TIDIED_AWAY]
            if len(fresh)
            else genomes
        )

    def _sow(self) -> None:
        arena = self._arena
        self._try(self._starts, THOROUGH, math.inf)
        note_magnitudes(self._starts, arena.space, workspace())
        first = first_drafts(arena, self._rng, self._assignment.with_shapes)
        if arena.language.dimensions is not None:
            self._try(arena.finished(first.copy(), balanced=1.0), THOROUGH, math.inf)
        for drafts in (first, self._assignment.inherited.copy()):
            self._try(arena.finished(drafts), THOROUGH, math.inf)
        if len(self._assignment.inherited) and len(self._archive.traits):
            leader = self._archive.genomes[self.lengths().argmin()]
            self._try(arena.finished(sprouts(arena, leader, self._rng)), THOROUGH, math.inf)

    def _breed(self) -> None:
        members, parents = self._archive.genomes, self._parents(self._n_mutants)
        if n_atoms := len(parents) // _MUTANTS_PER_ATOM * self._settings.growth:
            growth.draw_atoms(self._rng, members, parents[:n_atoms], self._arena.space, self._drafts)
            self._stockroom.add(self._drafts[:n_atoms])
        self._try_offspring(members, parents)
        # The user's formulas stay parents even while shorter ones fit better.
        if len(self._starts):
            self._try_offspring(self._starts, self._rng.integers(len(self._starts), size=_FEWEST_MUTANTS))
        self._n_mutants = min(int(1.2 * self._n_mutants), _MOST_MUTANTS)

    def _try_offspring(self, members: Genomes, parents: Ints) -> None:
        rng, space, drafts = self._rng, self._arena.space, self._drafts
        mutate(rng, members, parents, space, drafts, self._spare)
        growers, room = parents[: len(parents) // _MUTANTS_PER_GROWER * self._settings.growth], drafts[len(parents) :]
        grown = growth.grow(rng, members, growers, space, self._stockroom.stock, workspace(), room)
        if space.carried > 0:
            self._shake_frames(drafts[: len(parents)])
        self._arena.balance(drafts[: len(parents)], _BALANCED)
        offspring = self._arena.finished(drafts[: len(parents) + grown], self._tries, _GROWN_BALANCED)
        self._try(offspring, _QUICK, self._assignment.ceiling)

    def _shake_frames(self, drafts: Genomes) -> None:
        """The frame's constants can be in a local minimum too."""
        rng, carried = self._rng, drafts["value"][:, -1 - self._arena.space.carried : -1]
        shaken = (rng.random((len(drafts), 1)) < _FRAME_SHAKEN) & (rng.random(carried.shape) < 0.5)
        carried *= np.where(
            shaken, np.exp(rng.normal(size=carried.shape)) * rng.choice([1, 1, 1, -1], carried.shape), 1
        )

    def _parents(self, count: int) -> Ints:
        """Members that are near the front, short, and little explored are preferred, and so is the best."""
        traits = self._archive.traits
        appeal = np.exp(-traits["cost"] / 22) / (2.0 + self._archive.ranks) ** 1.5 / (30 + traits["visits"])
        appeal[self.lengths().argmin()] += _LEADER_SHARE * appeal.sum()
        bounds = np.cumsum(appeal)
        parents: Ints = bounds[:-1].searchsorted(self._rng.random(count) * bounds[-1])
        traits["visits"] += np.bincount(parents, minlength=len(traits))
        return parents

    def _polish(self) -> None:
        """Finish the fit of each good newcomer, and try it with simple constants."""
        archive, drafts = self._archive, self._drafts
        fresh = np.flatnonzero(~archive.traits["polished"] & (archive.ranks < _POLISHED_RANKS))
        fresh = fresh[np.argsort(archive.ranks[fresh], kind="stable")][:_MOST_POLISHED]
        if len(fresh):
            archive.traits["polished"][fresh] = True
            gather(archive.genomes, archive.genomes, fresh, drafts)
            room, parents = drafts[len(fresh) :], fresh if self._settings.snapping else fresh[:0]
            snapped = snapping.snap(archive.genomes, parents, self._arena.space, _ROUNDING, workspace(), room)
            self._try(self._arena.finished(drafts[: len(fresh) + snapped]), THOROUGH, self._assignment.ceiling)

    def _try(self, genomes: Genomes, lm: LmSettings, ceiling: float) -> None:
        if not len(genomes):
            return
        brood = self._arena.fit(genomes, lm)
        errors = brood.traits["error"]
        errors[(brood.traits["cost"] > ceiling) & (errors > self._exact)] = np.inf
        if len(newcomers := self._archive.admit(brood, self._flawed if self._assignment.checker else None)):
            note_magnitudes(self._archive.genomes[newcomers[0] :], self._arena.space, workspace())

    def _flawed(self, genomes: Genomes) -> NDArray[np.bool_]:
        assert self._assignment.checker is not None
        marks: NDArray[np.bool_] = self._assignment.checker.flaws(self._arena.written(genomes, PLAIN)[0]) != Flaw.NONE
        return marks
