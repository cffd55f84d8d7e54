"""The lenses that the search looks through, each with its shortlist. They follow the best formula so far."""

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Tree, flatten
from hgsfi_dist.fitting.description import Description, Evidence
from hgsfi_dist.fitting.refitting import is_least_squares, working
from hgsfi_dist.fitting.soundness import Probes
from hgsfi_dist.kernels.predict import predict
from hgsfi_dist.methods.frontier.arena import as_drafts
from hgsfi_dist.methods.frontier.lens import Kind, Lens
from hgsfi_dist.methods.frontier.shortlist import Shortlist
from hgsfi_dist.methods.frontier.stage import Stage
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.structure.genes import Genomes
from hgsfi_dist.structure.reading import genes_of

_BELOW = 0.05  # of an input's range
_PROBES = 224
_CHANGE = 15.0  # nats by which the best formula must improve before the same kind of noise is estimated anew
_BLOCK_MARGIN = 25.0  # nats behind the best formula within which a block is worth building on


class Angle(Enum):
    HOME = auto()  # the origins and the noise of the best formula
    EVEN = auto()  # its origins, but all rows alike: those that it sets aside may be a peak or a step
    AWAY = auto()  # other origins
    RESIDUAL = auto()  # what a block of linear effects leaves


class Outlook:
    def __init__(
        self, stage: Stage, evidence: Evidence, starts: Sequence[Tree], earlier: Sequence[Tree], meter: Meter
    ) -> None:
        self.stage, self._evidence, self._meter = stage, evidence, meter
        self._language = language = stage.language
        self._starts, self._earlier = (
            [formula for formula in map(stage.formula_of, trees) if formula is not None] for trees in (starts, earlier)
        )
        self.starts = as_drafts([genes_of(tree, language.functions) for tree in self._starts])
        self._bequest: dict[Kind, Genomes] = {}
        self._probes = Probes.between(stage.sample, _PROBES)
        self._columns = columns = stage.data.columns
        far = tuple(column.origin * language.adds for column in columns)
        very_far = tuple(origin * column.is_very_far for origin, column in zip(far, columns, strict=True))
        self._usual_origins = list(dict.fromkeys([very_far, far, (0.0,) * len(far)]))
        self._home = Lens(self._usual_origins[0])
        self._residual: Lens | None = None
        self._followed: tuple[Description | None, Description | None] = None, None
        # A list may be made early, for an epoch that runs ahead. It counts only from that epoch's turn.
        self._made: dict[Kind, Shortlist] = {}
        self._lists: dict[Kind, Shortlist] = {}

    @property
    def shortlists(self) -> list[Shortlist]:
        return list(self._lists.values())

    def through(self, angles: Sequence[Angle], turn: int) -> Shortlist:
        """By the first of these angles that differs from home."""
        home = self._home
        others = [
            origins
            for origins in self._usual_origins
            if home.floating >= 0 or Lens(origins).kind.centred != home.kind.centred
        ]
        lenses = {
            Angle.EVEN: None if home.weights is None else Lens(home.origins, floating=home.floating),
            Angle.AWAY: home._replace(origins=others[turn % len(others)], floating=-1) if others else None,
            Angle.RESIDUAL: self._residual,
        }
        lens = next(filter(None, map(lenses.get, angles)), home)
        for found in self._lists.get(lens.kind), self._made.get(lens.kind):
            if found and found.lens.is_same(lens):
                return found
        language = self._language.on(self.stage.data, np.array(lens.origins), self._starts)._replace(
            floating=lens.floating
        )
        self._made[lens.kind] = Shortlist(lens, self.stage, language, self._probes, self._meter)
        return self._made[lens.kind]

    def adopt(self, shortlist: Shortlist) -> Genomes | None:
        """It takes the place of any list of its kind. If it is new, returns the drafts that it should start from."""
        if self._lists.get(shortlist.lens.kind) is shortlist:
            return None
        drafts, self._lists[shortlist.lens.kind] = self.heritage(shortlist.lens), shortlist
        return drafts

    def heritage(self, lens: Lens) -> Genomes:
        """The genomes of all shortlists that mean about the same through this lens."""
        drafts = self._bequest | {kind: found.drafts() for kind, found in self._lists.items()}
        own = lens.kind.centred, lens.kind.residual
        alike = [genomes for kind, genomes in drafts.items() if (kind.centred, kind.residual) == own]
        earlier = [
            genes_of(lens.seen(tree), self._language.functions) for tree in self._earlier if lens.baseline is None
        ]
        return np.concatenate([as_drafts(earlier), *alike])

    def inherit(self, before: "Outlook") -> None:
        """From that of the same stage with another basis. Values for other constants of the frame are dropped."""
        self._bequest = before._bequest | {kind: found.drafts() for kind, found in before._lists.items()}
        frames = [outlook.stage.frame for outlook in (self, before)]
        if frames[0] and frames[1] and not np.array_equal(frames[0].body["op"], frames[1].body["op"]):
            for drafts in self._bequest.values():
                drafts["column"][:, 0] = 0

    def follow(self, leader: Description, with_block: Description | None) -> bool:
        """Returns whether any lens has changed."""
        before, block_before = self._followed
        if with_block is not None and (with_block.nats > leader.nats + _BLOCK_MARGIN or not self.stage.takes_blocks):
            with_block = None
        origins = self._origins_of(leader)
        moved = any(
            abs(a - b) > 1e-9 * c.scale for a, b, c in zip(origins, self._home.origins, self._columns, strict=True)
        )
        if not (moved or _differs(leader, before) or _differs(with_block, block_before)):
            return False
        origins = origins if moved else self._home.origins
        self._followed, old = (leader, with_block), (self._home, self._residual)
        self._home, self._residual = self._lens(leader, origins), None
        if with_block is not None and with_block.block is not None:
            rest = predict(flatten(with_block.block.rest), self._evidence.sample.inputs)
            baseline = with_block.residuals.predicted - rest
            self._residual = self._lens(with_block, origins)._replace(baseline=baseline - baseline.mean(), floating=-1)
        return (
            moved
            or old[0].floating != self._home.floating
            or any(lens and (lens.kind.weighted or lens.kind.residual) for lens in (*old, self._home, self._residual))
        )

    def _lens(self, found: Description, origins: tuple[float, ...]) -> Lens:
        far = {place: abs(origin) / self._columns[place].scale for place, origin in enumerate(origins) if origin}
        lens = Lens(origins, floating=max(far, key=far.__getitem__, default=-1))
        if is_least_squares(found.scatter):
            return lens
        weights = working(found.scatter, found.residuals, self._evidence.sample, 1.0)[1][self.stage.rows]
        return lens._replace(weights=weights, is_even=np.ndim(found.scatter.noise.spreads(found.residuals)) == 0)

    def _origins_of(self, found: Description) -> tuple[float, ...]:
        """Where the formula counts each far input from. One that it does not use stays as it is."""
        tree, origins = self.stage.formula_of(found.tree), list(self._home.origins)
        assert tree is not None
        for place in np.flatnonzero(tree["op"] == Op.VARIABLE)[::-1].tolist():
            column = self._columns[tree["slot"][place]]
            if column.origin and self._language.adds:
                origin = 0.0
                if tree["op"][place + 1 : place + 3].tolist() in ([Op.CONSTANT, Op.SUB], [Op.CONSTANT, Op.ADD]):
                    origin = float(tree["value"][place + 1]) * (1 if tree["op"][place + 2] == Op.SUB else -1)
                if origin == column.origin:  # a law's own origin is seldom round, and may lie below all rows
                    origin = min(origin, column.low - _BELOW * column.scale)
                is_near = abs(origin - column.origin) < abs(column.origin) / 2
                origins[tree["slot"][place]] = origin if is_near else self._usual_origins[0][tree["slot"][place]]
        return tuple(origins)


def _differs(found: Description | None, before: Description | None) -> bool:
    if found is None or before is None:
        return found is not before
    same_noise = found.scatter.noise.name == before.scatter.noise.name
    return not (same_noise and (found.scatter.wild == before.scatter.wild).all()) or found.nats < before.nats - _CHANGE
