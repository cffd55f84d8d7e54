"""The stages of a search, each with its outlook. They take turns, and are set anew as the best formula changes."""

from collections.abc import Sequence

import numpy as np

from hgsfi_dist.expression.tree import Tree
from hgsfi_dist.fitting.description import Description, Evidence
from hgsfi_dist.methods.frontier.language import Language
from hgsfi_dist.methods.frontier.outlook import Outlook
from hgsfi_dist.methods.frontier.shortlist import Shortlist
from hgsfi_dist.methods.frontier.stage import Cast, Stage
from hgsfi_dist.methods.meter import Meter

_ROWS_APART, _ROWS_ALONE = 5, 20  # in a group
_UNGUIDED_TURNS = 3
_CHANGE = 5.0  # nats by which the best formula must improve before it becomes the basis


class Stages:
    """Under constraints, a few early epochs ignore them. Only so can it show that the rows contradict them."""

    def __init__(
        self,
        evidence: Evidence,
        languages: Sequence[Language],
        basis: Description | None,
        starts: Sequence[Tree],
        earlier: Sequence[Tree],
        meter: Meter,
    ) -> None:
        self._evidence, self._starts, self._earlier, self._meter = evidence, starts, earlier, meter
        casts, groups = [Cast.ALL], evidence.sample.groups
        if groups is not None and len(sizes := np.sort(np.bincount(groups))) > 1:
            casts = [Cast.APART] * int(sizes[-2] >= _ROWS_APART) + casts + [Cast.ONE] * int(sizes[-1] >= _ROWS_ALONE)
        stages = [
            Stage(evidence, language, basis, hole, cast) for cast in casts for hole, language in enumerate(languages)
        ]
        self.count = len(stages)
        if stages and evidence.knowledge and evidence.knowledge.constraints:
            stages.append(Stage(evidence, languages[0], basis, 0, casts[0], is_guided=False))
        self._outlooks = [Outlook(stage, evidence, starts, earlier, meter) for stage in stages]

    @property
    def shortlists(self) -> list[Shortlist]:
        return [shortlist for outlook in self._outlooks[: self.count] for shortlist in outlook.shortlists]

    def turn_of(self, epoch: int) -> tuple[int, int]:
        """The stage, and how many epochs it has had."""
        if len(self._outlooks) > self.count:
            if epoch < 2 * _UNGUIDED_TURNS and epoch % 2:
                return self.count, epoch // 2
            epoch -= min(epoch // 2, _UNGUIDED_TURNS)
        return epoch % self.count, epoch // self.count

    def __getitem__(self, number: int) -> Outlook:
        return self._outlooks[number]

    def follow(self, leader: Description, with_block: Description | None) -> bool:
        """Returns whether anything has changed."""
        changes = []
        for number, outlook in enumerate(self._outlooks):
            if is_stale := self._is_stale(old := outlook.stage, leader):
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
