"""Groups that a search did not see: their own constants from a few rows, with the form and the rest as they are."""

from dataclasses import replace

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.groups import BLANK
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.fitting.group_fit import GroupedForm, Grouping
from hgsfi_dist.fitting.model import Model

_WIDER = 3.0  # a few groups tell their spread only roughly, so a new one is held back less than that would say
_STARTS, _STEPS, _FOLDS = 12, 60, 5


@np.errstate(all="ignore")
def with_groups_fitted(model: Model, data: Dataset) -> Model:
    """A group that the model has already gets the constants of these rows alone."""
    known = model.groups
    assert known is not None
    grouping = Grouping(data)
    labels = tuple(data.heading.group_labels[number] for number in grouping.present)
    values = np.tile(known.values[-1], (len(labels), 1))
    covariances = np.tile(known.covariances[-1], (len(labels), 1, 1))
    if len(known.varying):
        values, covariances = _fitted(model, GroupedForm(model.tree, grouping))
    kept = [place for place, label in enumerate(known.labels) if label not in labels]
    groups = known._replace(
        labels=(*(known.labels[place] for place in kept), *labels),
        values=np.concatenate([known.values[kept], values, known.values[-1:]]),
        covariances=np.concatenate([known.covariances[kept], covariances, known.covariances[-1:]]),
    )
    return replace(model, groups=groups)


def _fitted(model: Model, form: GroupedForm) -> tuple[Floats, Floats]:
    """Levenberg-Marquardt in every group at once, each from the known group that suits it best."""
    known, grouping, data = model.groups, form.grouping, form.grouping.data
    assert known is not None
    own, typical, count = known.varying, known.values[-1], len(grouping.present)
    precisions, shared = (_WIDER * known.spreads[own]) ** -2, np.flatnonzero(known.spreads == 0)
    # The rows themselves stand in for the predictions that set their noise.
    roots = np.sqrt(data.counts) / model.spreads(data.target, None if data.weights is None else data.precisions)
    roots = np.minimum(roots, 1e3 * np.median(roots)).clip(None, 1e13 / (np.abs(data.target).max() or 1.0))

    def misfits(values: Floats) -> Floats:
        squares = grouping.sums(((data.target - form.predicted(values)) * roots) ** 2)
        totals: Floats = squares + (values - typical)[:, own] ** 2 @ precisions
        return np.nan_to_num(totals, nan=np.inf)

    starts = known.values[:: -max(len(known.values) // _STARTS, 1)]
    values = starts[np.argmin([misfits(np.tile(start, (count, 1))) for start in starts], axis=0)]
    damping, now = np.full(count, 1e-4), misfits(values)
    for _ in range(_STEPS):
        residuals = (data.target - form.predicted(values)) * roots
        grams, gradients = map(
            np.nan_to_num, grouping.normal_equations(form.slopes(values) * roots[:, None], residuals)
        )
        block, trial = grams[:, own[:, None], own] + np.diag(precisions), values.copy()
        pulls = gradients[:, own] - precisions * (values - typical)[:, own]
        trial[:, own] += np.linalg.solve(block * (1 + damping[:, None, None] * np.eye(len(own))), pulls[..., None])[
            ..., 0
        ]
        gains = now - misfits(trial)
        values[gains > 0], now = trial[gains > 0], now - gains.clip(0)
        damping = np.where(gains > 0, damping / 10, damping * 10).clip(1e-12, 1e12)
        if (np.abs(gains) < 1e-4).all():
            break
    # The group's own constants follow any error in the shared ones.
    within = np.linalg.inv(block * (1 + 1e-12 * np.eye(len(own))))
    carried = np.tile(np.eye(len(typical))[:, shared], (count, 1, 1))
    carried[:, own] = -within @ grams[:, own[:, None], shared]
    covariances = carried @ model.covariance[shared[:, None], shared] @ carried.mT
    covariances[:, own[:, None], own] += within
    return values, covariances


def predicted_unseen(model: Model, data: Dataset) -> Floats:
    """For rows that the model never saw. In a new group, each gets constants from the group's other rows."""
    places = model.groups_of(data)
    predicted = model.predict(data.inputs, places)
    if places is None or not len(model.varying) or not len(new := np.flatnonzero(places == BLANK)):
        return predicted
    rows = data.take(new)
    assert rows.groups is not None
    folds = np.unique(np.column_stack([rows.groups, rows.inputs]), axis=0, return_inverse=True)[1] % _FOLDS
    for fold in np.unique(folds)[: _FOLDS * folds.any()]:
        tested = rows.take(np.flatnonzero(folds == fold))
        fitted = with_groups_fitted(model, rows.take(np.flatnonzero(folds != fold)))
        predicted[new[folds == fold]] = fitted.predict(tested.inputs, fitted.groups_of(tested))
    return predicted
