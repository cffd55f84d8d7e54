"""The best genomes that the epochs found through one lens, refitted on the same rows."""

import math
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.tree import Floats, Tree
from hgsfi_dist.fitting.refitting import THOROUGH, unit_weights
from hgsfi_dist.fitting.soundness import Flaw, Probes, reach_of
from hgsfi_dist.methods.frontier.archive import Archive
from hgsfi_dist.methods.frontier.arena import Arena, Brood, widened
from hgsfi_dist.methods.frontier.genome.translation import PLAIN
from hgsfi_dist.methods.frontier.language import Language
from hgsfi_dist.methods.frontier.lens import Lens
from hgsfi_dist.methods.frontier.stage import Stage
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.structure.genes import Genomes

_DEPTH = 6
_CLEARLY = 0.5  # nats
_MARGIN = 7.0  # nats by which a promise may fall short of the best one's, and still be worth a review


class Proposal(NamedTuple):
    tree: Tree  # as its lens shows it
    carried: Floats  # its values of the frame's constants


class Shortlist:
    def __init__(self, lens: Lens, stage: Stage, language: Language, probes: Probes, meter: Meter) -> None:
        rows, frame = lens.shows(stage.sample), stage.frame and stage.frame._replace(origins=lens.origins)
        weights = rows.counts * rows.precisions if lens.weights is None else lens.weights
        self.lens, self.stage, self.rounding = lens, stage, stage.rounding
        self._target = frame.target if frame else rows.target
        self.arena = Arena(rows, unit_weights(self._target, weights), language, meter, frame)
        bounds = (-math.inf, math.inf) if frame and frame.carried >= 0 else reach_of(rows.target)
        self.checker = probes._replace(points=probes.points - lens.origins, bounds=bounds).checker()
        # Flawed genomes are kept apart, so that they crowd out no others. The rows may show that a pole is real.
        self._sound, self._flawed = (
            Archive(self.arena, _DEPTH, self.rounding**2),
            Archive(self.arena, 1, self.rounding**2),
        )
        self._exact_error = stage.precision**2
        self._refused: set[int] = set()
        self._best_reviewed = math.inf, math.inf  # its description length, and its promise
        self._promise, self._share = math.inf, len(stage.data) / len(rows)
        self.exact_cost: float | None = None  # of the most promising genome, if that is exact

    def confirm(self, drafts: Genomes) -> Proposal | None:
        """Fit and admit an epoch's proposals. Returns the most promising genome if it is clearly better."""
        if not (len(drafts) and len(genomes := self.arena.finished(drafts))):
            return None
        genomes, traits = self.arena.fit(genomes, THOROUGH)
        usable = (traits["error"] < math.inf) & np.array(
            [key not in self._refused for key in traits["structure"].tolist()], bool
        )
        if not usable.all():
            genomes, traits = genomes[usable], traits[usable]
        is_sound = self.checker.flaws(self.arena.written(genomes, PLAIN)[0]) == Flaw.NONE
        for archive, marks in (self._sound, is_sound), (self._flawed, ~is_sound):
            if marks.any():
                archive.admit(Brood(genomes.compress(marks, axis=0), traits.compress(marks)))
        contenders = [(self._promises(archive), archive) for archive in (self._sound, self._flawed)]
        promises, archive = min(contenders, key=lambda pair: pair[0].min(initial=math.inf))
        if not promises.min(initial=math.inf) < self._promise - _CLEARLY:
            return None
        best = int(promises.argmin())
        self._promise, (error, cost) = promises[best], archive.traits[["error", "cost"]][best].tolist()
        self.exact_cost = cost if error <= self._exact_error else None
        return self._proposal(archive, best)

    @property
    def estimate(self) -> float:
        """Of the most promising genome's description length, under constant noise."""
        rows = self.arena.data
        mean_square = float(np.average(rows.precisions * self._target**2, weights=rows.counts)) or 1.0
        return self._share * (
            self._promise + float(rows.counts.sum()) / 2 * math.log(2 * math.pi * math.e * mean_square)
        )

    def _promises(self, archive: Archive) -> Floats:
        return self.arena.promise(archive.traits)

    def _proposal(self, archive: Archive, place: int) -> Proposal:
        genome = archive.genomes[place]
        tree = self.arena.written(genome[None], PLAIN)[0].nodes.copy()
        return Proposal(tree, genome["value"][-2::-1][: genome[0]["column"]].copy())

    def whole(self, proposal: Proposal, fitted: bool = False) -> Tree:
        """As a formula of the table. Its origins are `fitted`, or only the floating one."""
        return self.stage.tree_of(self.lens.in_inputs(proposal.tree, fitted), proposal.carried)

    def next_for_review(self, margin: float = _MARGIN) -> tuple[Proposal, int, float] | None:
        """The best genome, with its structure and promise, that is yet to be reviewed, if it has a chance."""
        waiting = [
            (promise, flawed, place)
            for flawed, archive in enumerate((self._sound, self._flawed))
            for place, promise in enumerate((self._promises(archive) + flawed * self._doubt(archive)).tolist())
            if not archive.traits["proposed"][place]
        ]
        promise, flawed, place = min(waiting, default=(math.inf, 0, 0))
        if not promise < self._best_reviewed[1] + margin:
            return None
        archive = self._flawed if flawed else self._sound
        archive.traits["proposed"][place] = True
        return self._proposal(archive, place), int(archive.traits["structure"][place]), promise

    def _doubt(self, archive: Archive) -> Floats:
        """A flawed genome is seldom right, unless it is exact. Each refusal makes that less likely still."""
        return np.where(archive.traits["error"] <= self._exact_error, 0.0, _MARGIN + len(self._refused))

    def note_review(self, structure: int, promise: float, length: float | None) -> None:
        """A length of None says that it may not be offered."""
        if length is not None:
            self._best_reviewed = min(self._best_reviewed, (length, promise))
            return
        self._refused.add(structure)
        for archive in self._sound, self._flawed:
            archive.keep(archive.traits["structure"] != structure)
        if promise <= self._promise + _CLEARLY:
            self._promise, self.exact_cost = math.inf, None

    def front(self) -> list[Tree]:
        """The sound genomes that no other beats on both cost and error."""
        places = np.flatnonzero(self._sound.ranks == 0).tolist()
        return [self.whole(self._proposal(self._sound, place)) for place in places]

    def drafts(self) -> Genomes:
        return np.concatenate([widened(self._sound.genomes), widened(self._flawed.genomes)])
