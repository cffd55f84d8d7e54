"""Finding starting values: many random ones on the data's own scales, the best of them bred further."""

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.fitting.bounds import Bounds
from hgsfi_dist.fitting.descent import PROJECTED, Form
from hgsfi_dist.fitting.placing import Phases, Placer
from hgsfi_dist.kernels.predict import predict
from hgsfi_dist.kernels.rows import Rows

_SAMPLE_ROWS = 500
_SCANNED_ROWS = 4096  # a narrow peak or a fast wave would slip through the smaller sample
_STARTS, _SURVIVORS = 600, 20
_FIRST_STEPS, _LATER_STEPS = 8, 100
_MAX_ROUNDS, _IDLE_ROUNDS = 12, 3
_SAME = 1e-7  # sums of squares this close belong to one minimum, or to its mirror images
_EXACT = 1e-20  # of the target's sum of squares; smaller errors cannot be ranked
_ALIAS_PENALTY = 10.0


@np.errstate(all="ignore")
def search_start(form: Form, given: Floats, bounds: Bounds, data: Dataset, seed: int) -> Floats | None:
    """The best constants found, if any make the formula finite. `given` is NaN where nothing is known."""
    random, placer = np.random.default_rng(seed), Placer(form, bounds.held)
    phases, sample = Phases.of(form, bounds, given), data.sample(_SAMPLE_ROWS, random)
    scanned = data.sample(_SCANNED_ROWS, random) if placer.n_sites else sample
    few, many = (Rows.of(rows.inputs, rows.target, rows.weights) for rows in (sample, scanned))
    floor = _EXACT * float(scanned.precisions @ scanned.target**2)

    def hopeful(starts: Floats, rows: Rows, count: int) -> Floats:
        tried, squared = form.fit_within(bounds, starts, rows, PROJECTED._replace(max_iterations=_FIRST_STEPS))
        return tried[np.argsort(squared)[:count]]

    best, errors, idle = np.empty((0, len(given))), np.empty(0), 0
    for _ in range(_MAX_ROUNDS + placer.n_sites):
        starts = _within(bounds, _draw(sample, (_STARTS, len(given)), random), random)
        # A third keep what the user gave, a third keep most of a good fit, and the rest are wholly new.
        hinted, bred, _ = np.split(starts, 3)
        np.copyto(hinted, given, where=~np.isnan(given))
        if len(best):
            parents = best[(len(best) * random.random(len(bred)) ** 2).astype(int)]
            np.copyto(bred, parents, where=random.random(bred.shape) > 0.3)
        chosen = hopeful(starts, few, _SURVIVORS if len(scanned) > len(sample) else 2 * _SURVIVORS)
        if placer.n_sites:
            left = scanned.target - (predict(form.at(best[0]), scanned.inputs) if len(best) else 0.0)
            placed = placer.placed(best[:1] if len(best) else chosen, hinted, scanned, left, random)
            chosen = np.vstack([chosen, hopeful(placed, many, _SURVIVORS // 2)])
        settings = PROJECTED._replace(max_iterations=_LATER_STEPS, relative_tolerance=_SAME / 100)
        reached, squared = form.fit_within(bounds, phases.wrapped(chosen), many, settings)
        squared = np.maximum(squared, floor) * np.where(placer.are_aliased(reached, scanned), _ALIAS_PENALTY, 1.0)
        record = errors[0] if len(errors) else np.inf
        best, errors = _survivors(np.vstack([best, phases.wrapped(reached)]), np.concatenate([errors, squared]), given)
        idle = 0 if len(errors) == 0 or errors[0] < record * (1 - 1e-4) else idle + 1
        if idle == _IDLE_ROUNDS:
            break
    return best[0] if len(best) else None


def _within(bounds: Bounds, starts: Floats, random: np.random.Generator) -> Floats:
    """A value past a single bound is mirrored in it, and one outside two is drawn between them."""
    if bounds.is_open:
        return starts
    nearest, width = bounds.clip(starts), bounds.high - bounds.low
    inside = np.where(np.isfinite(width), bounds.low + width * random.random(starts.shape), 2 * nearest - starts)
    return np.where(nearest == starts, starts, inside)


def _draw(data: Dataset, shape: tuple[int, int], random: np.random.Generator) -> Floats:
    """A constant may be a pure number, a position, a width, a rate, a higher power's factor, or anything."""
    columns = np.column_stack([data.inputs, data.target])
    width = max(1, data.inputs.shape[1])
    position = columns[random.integers(len(data), size=shape), random.integers(width, size=shape)]
    span = np.ptp(columns, axis=0)[random.integers(width, size=shape)] * 10 ** random.uniform(-2, 1, shape)
    kinds = [
        10 ** random.uniform(-1, 1, shape),
        position,
        span,
        1 / span,
        span ** random.choice([-3.0, -2.0, 2.0], shape),
        random.choice(data.target, shape),
        10 ** random.uniform(-6, 6, shape),
    ]
    values = np.choose(random.choice(len(kinds), shape, p=np.array([4, 3, 3, 4, 2, 1, 1]) / 18), kinds)
    signs = random.choice([1.0, 1.0, 1.0, -1.0], shape)
    return np.where(np.isfinite(values), signs * values, 1.0)


def _survivors(constants: Floats, errors: Floats, given: Floats) -> tuple[Floats, Floats]:
    """The best few minima. Of equal ones, such as a width and its negative, the nearest to `given`."""
    order = np.argsort(errors)[: np.count_nonzero(np.isfinite(errors))]
    constants, errors = constants[order], errors[order]
    minimum = np.cumsum(errors > np.roll(errors, 1) * (1 + _SAME))
    wanted = np.where(np.isnan(given), 1.0, given)
    sizes = np.log(np.abs(constants) + 1e-300) - np.log(np.abs(wanted) + 1e-300)
    distance = (sizes**2 + 100 * ((constants < 0) != (wanted < 0))).sum(axis=1)
    order = np.lexsort((distance, minimum))
    chosen = order[np.unique(minimum[order], return_index=True)[1][:_SURVIVORS]]
    return constants[chosen], errors[chosen]
