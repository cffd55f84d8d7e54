"""Starting values that put a formula's waves and peaks where a scan of the rows finds them."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Expr, Floats, apply, flatten, nest, rewritten, summands, variable
from hgsfi_dist.fitting.bounds import Bounds, Marks
from hgsfi_dist.fitting.descent import MARQUARDT, Form
from hgsfi_dist.fitting.parts import columns_in, slots_in
from hgsfi_dist.fitting.scans import strongest_features, strongest_wave
from hgsfi_dist.kernels.predict import predict_forest
from hgsfi_dist.kernels.rows import Rows

_TRIES = 24  # for each site
_ARITHMETIC = (Op.ADD, Op.SUB, Op.NEG, Op.MUL, Op.DIV)
_WAVES = (Op.SIN, Op.COS)


class _WaveSite(NamedTuple):
    """A sine or cosine of one input."""

    column: int
    slots: list[int]
    sweep: Form  # the angle at the second input less that at the first; its constants are `slots`, numbered afresh


class _PlaceSite(NamedTuple):
    """An input less a constant, inside a function: the place of a peak, a step or a kink."""

    column: int
    slot: int
    sign: float
    widths: list[int]  # the slots of the nearest other constants


class Placer:
    def __init__(self, form: Form, held: Marks) -> None:
        expr, self._held = nest(form.tree), held
        self._waves = [_wave_site(angle) for angle in dict.fromkeys(_angles(expr)) if not held[slots_in(angle)].all()]
        self._places = list({site.slot: site for site in _place_sites(expr, ()) if not held[site.slot]}.values())
        self.n_sites = len(self._waves) + len(self._places)

    def placed(
        self, parents: Floats, fresh: Floats, data: Dataset, left: Floats, random: np.random.Generator
    ) -> Floats:
        """Copies of the parents, each with one site moved to the strongest wave or feature in the residuals `left`."""

        def some(constants: Floats) -> Floats:
            return constants[random.integers(len(constants), size=_TRIES)]

        starts = [parents[:1]]
        for column in {site.column for site in self._waves}:
            x = data.inputs[:, column]
            frequency = strongest_wave(x, left, len(x)).frequency
            for wave in (site for site in self._waves if site.column == column):
                starts.append(some(parents))
                starts[-1][:, wave.slots] = self._tuned(wave, some(fresh), x, frequency)
        for column in {site.column for site in self._places}:
            if (found := strongest_features(data.inputs[:, column], left, data.precisions)) is None:
                continue
            for place in (site for site in self._places if site.column == column):
                starts.append(some(parents))
                spots = np.resize([found.peak, found.peak, found.peak, found.peak, found.jump, found.bend], _TRIES)
                starts[-1][:, place.slot] = place.sign * spots
                # A formula may hold the width itself, a variance, or a rate.
                widths = found.width * 10 ** random.uniform(-1.2, 0.4, (_TRIES, len(place.widths)))
                starts[-1][:, place.widths] = widths ** random.choice([1.0, 1.0, 2.0, -1.0, -2.0], widths.shape)
        return np.vstack(starts)

    def _tuned(self, site: _WaveSite, starts: Floats, x: Floats, frequency: float) -> Floats:
        """Solving for the angle suits any way to write it. Half the frequency is for squared and rectified waves."""
        tuned, held = [], np.tile(self._held[site.slots], (len(starts), 1))
        for share, part in ((1.0, slice(len(starts) // 4, None)), (0.5, slice(len(starts) // 4))):
            rows = Rows.of(_ends(x), np.array([share * frequency * np.ptp(x)]))
            tuned.append(site.sweep.fit(starts[part, site.slots], rows, MARQUARDT, held[part])[0])
        return np.vstack(tuned)

    def are_aliased(self, constants: Floats, data: Dataset) -> Marks:
        """Whether a wave turns by over half a cycle between the closest rows. On a grid, a slower one fits as well."""
        marks = np.zeros(len(constants), np.bool_)
        for site in self._waves:
            x = data.inputs[:, site.column]
            sweeps = predict_forest(site.sweep.forest(constants[:, site.slots]), _ends(x))[:, 0]
            marks |= np.abs(sweeps) * np.diff(np.unique(x)).min(initial=np.ptp(x)) > np.pi * np.ptp(x)
        return marks


class Phases(NamedTuple):
    """The constants that are only added to an angle, so that whole turns change nothing."""

    slots: list[int]
    near: Floats

    @classmethod
    def of(cls, form: Form, bounds: Bounds, given: Floats) -> Self:
        terms = (term for angle in _angles(nest(form.tree)) for _, term in summands(angle))
        free = (np.bincount(form.slots) == 1) & ~bounds.limited
        slots = [term.slot for term in terms if term.op == Op.CONSTANT and term.slot >= 0 and free[term.slot]]
        return cls(slots, np.nan_to_num(given[slots]))

    def wrapped(self, constants: Floats) -> Floats:
        """Each within half a turn of its starting value, or of zero."""
        wrapped = constants.copy()
        wrapped[:, self.slots] -= 2 * np.pi * np.rint((constants[:, self.slots] - self.near) / (2 * np.pi))
        return wrapped


def _ends(x: Floats) -> Floats:
    return np.array([[x.min(), x.max()]])


def _angles(expr: Expr) -> Iterator[Expr]:
    if expr.op in _WAVES and len(columns_in(expr)) == 1:
        yield expr.operands[0]
    for operand in expr.operands:
        yield from _angles(operand)


def _wave_site(angle: Expr) -> _WaveSite:
    slots = slots_in(angle)

    def at(end: int) -> Expr:
        def renumbered(part: Expr) -> Expr:
            if part.op == Op.CONSTANT and part.slot >= 0:
                return part._replace(slot=slots.index(part.slot))
            return variable(end) if part.op == Op.VARIABLE else part

        return nest(rewritten(flatten(angle), renumbered))

    return _WaveSite(columns_in(angle)[0], slots, Form(flatten(apply(Op.SUB, at(1), at(0)))))


def _place_sites(expr: Expr, around: tuple[Expr, ...]) -> Iterator[_PlaceSite]:
    """`around` holds the parts that contain this one, the nearest first."""
    terms = [(sign, term) for sign, term in summands(expr) if term.op == Op.VARIABLE or slots_in(term)]
    if len(terms) == 2 and any(outer.op not in (*_ARITHMETIC, *_WAVES) for outer in around):
        for (sign, x), (other_sign, place) in (terms, terms[::-1]):
            if x.op == Op.VARIABLE and place.op == Op.CONSTANT:
                others = ([slot for slot in slots_in(outer) if slot != place.slot] for outer in around)
                yield _PlaceSite(x.slot, place.slot, -sign * other_sign, next(filter(None, others), []))
    for operand in expr.operands:
        yield from _place_sites(operand, (expr, *around))
