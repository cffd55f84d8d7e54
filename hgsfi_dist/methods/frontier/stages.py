"""The stages of a search, each with its outlook. They take turns, and are set anew as the best formula changes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.terms import size
from hgsfi_dist.expression.tree import Tree
from hgsfi_dist.fitting.description import Description, Evidence
from hgsfi_dist.methods.frontier.language import Language
from hgsfi_dist.methods.frontier.outlook import Outlook
from hgsfi_dist.methods.frontier.shortlist import Shortlist
from hgsfi_dist.methods.frontier.stage import Cast, Stage
from hgsfi_dist.methods.frontier.starts import loosely_filled
from hgsfi_dist.methods.meter import Meter

_ROWS_APART, _ROWS_ALONE = 5, 20  # in a group
_UNGUIDED_TURNS, _FURTHER_TURNS = 3, 2
_CHANGE = 5.0  # nats by which the best formula must improve before it becomes the basis


class Turn(NamedTuple):
    outlook: Outlook
    place: int  # in a round
    number: int  # of earlier turns there
    sharers: int  # of an epoch's stamina
    takes_frame_as_given: bool


class Stages:
    """Of several holes, each is searched beside the best formula's others, and beside loose stand-ins for those.
    The longest, which is likeliest to be an approximation, gets further turns with the rest taken as given.

    Under constraints, a few early epochs ignore them. Only so can it show that the rows contradict them.
    """

    def __init__(
        self,
        evidence: Evidence,
        languages: Sequence[Language],
        first: Tree | None,
        leader: Description | None,
        starts: Sequence[Tree],
        earlier: Sequence[Tree],
        meter: Meter,
    ) -> None:
        self._evidence, self._starts, self._earlier, self._meter = evidence, starts, earlier, meter
        basis = None if first is None else leader or evidence.describe(first)
        casts, groups = [Cast.ALL], evidence.sample.groups
        if groups is not None and len(sizes := np.sort(np.bincount(groups))) > 1:
            casts = [Cast.APART] * int(sizes[-2] >= _ROWS_APART) + casts + [Cast.ONE] * int(sizes[-1] >= _ROWS_ALONE)
        stages = [
            Stage(evidence, language, basis, hole, cast) for cast in casts for hole, language in enumerate(languages)
        ]
        self._following = len(stages)
        if first is not None and evidence.knowledge and len(languages) > 1:
            for hole, language in enumerate(languages):
                loose = evidence.describe(loosely_filled(first, hole, evidence.knowledge, evidence.sample))
                stages.append(Stage(evidence, language, loose, hole, casts[0]))
        self._guided, self._longest = len(stages), 0
        self.count = len(stages) + _FURTHER_TURNS * (len(languages) > 1)
        if stages and evidence.knowledge and evidence.knowledge.constraints:
            stages.append(Stage(evidence, languages[0], basis, 0, casts[0], is_guided=False))
        self._outlooks = [Outlook(stage, evidence, starts, earlier, meter) for stage in stages]

    def __len__(self) -> int:
        return len(self._outlooks)

    @property
    def shortlists(self) -> list[Shortlist]:
        return [shortlist for outlook in self._outlooks[: self._guided] for shortlist in outlook.shortlists]

    def turn_of(self, epoch: int) -> Turn:
        if len(self._outlooks) > self._guided:
            if epoch < 2 * _UNGUIDED_TURNS and epoch % 2:
                return Turn(self._outlooks[-1], self.count, epoch // 2, self.count, False)
            epoch -= min(epoch // 2, _UNGUIDED_TURNS)
        rounds, place = divmod(epoch, self.count)
        if place < self._guided:
            return Turn(self._outlooks[place], place, rounds, self._guided, False)
        extra = self.count - self._guided
        return Turn(self._outlooks[self._longest], place, rounds * extra + place - self._guided, 1, True)

    def follow(self, leader: Description, with_block: Description | None) -> bool:
        """Returns whether anything has changed."""
        changes, knowledge = [], self._evidence.knowledge
        if knowledge and len(knowledge.holes) > 1 and (filling := knowledge.template.filling_of(leader.tree)):
            longest = int(np.argmax(list(map(size, filling.formulas))))
            changes, self._longest = [longest != self._longest], longest
        for number, outlook in enumerate(self._outlooks):
            old = outlook.stage
            if is_stale := not self._following <= number < self._guided and self._is_stale(old, leader):
                stage = Stage(self._evidence, old.language, leader, old.hole, old.cast, old.is_guided)
                self._outlooks[number] = Outlook(stage, self._evidence, self._starts, self._earlier, self._meter)
                self._outlooks[number].inherit(outlook)
            changes += [is_stale, self._outlooks[number].follow(leader, with_block)]
        return any(changes)

    def _is_stale(self, stage: Stage, leader: Description) -> bool:
        knowledge = self._evidence.knowledge
        is_framed = bool(knowledge and (knowledge.template.constants or len(knowledge.holes) > 1))
        is_levelled = leader.groups is not None and stage.cast is Cast.ALL
        return (is_framed or is_levelled) and (stage.basis is None or leader.nats < stage.basis.nats - _CHANGE)
