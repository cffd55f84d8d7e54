"""What the data say about a formula's constants, from the formula linearised around them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.calls import parts_of
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Floats, Ints, Tree, constants_of, nest
from hgsfi_dist.fitting.description import Evidence
from hgsfi_dist.fitting.model import Model, fresh_names
from hgsfi_dist.fitting.noise import Noise
from hgsfi_dist.fitting.parts import slots_in
from hgsfi_dist.kernels.predict import jacobian, predict
from hgsfi_dist.knowledge.knowledge import Knowledge

# A direction whose singular value is this far below the largest changes the predictions by rounding only.
_RANK_TOLERANCE = 1e-11
# A constant is undetermined if such directions hold more of it than the decomposition's own error.
_NULL_SHARE = 1e-8
_BLOCK = 4096  # rows
_MAX_WORK = 10**9  # rows times the square of the number of constants


class Linearised(NamedTuple):
    """Arrays have one entry for each free constant, in the order of `kernels.predict.jacobian`."""

    inverse: Floats  # of JᵀWJ; infinite on the diagonal where the data cannot determine the constant
    step: Floats  # the Gauss-Newton step to the minimum
    squared: float  # the weighted sum of squared residuals
    removable: float  # how much of it that step would remove: none at a minimum
    rank: int  # how many combinations of the constants the data determine
    sensitivities: Floats  # the length of each constant's weighted column of derivatives


@np.errstate(all="ignore")
def model_of(evidence: Evidence, tree: Tree, constant_names: Sequence[str] = ()) -> Model:
    """The formula as it is, with all that the table says of it. Names are by slot, if its constants are numbered."""
    found, data = evidence.describe(tree), evidence.data
    scatter, at = (found.scatter, found.residuals) if found.groups else evidence.on_all_rows(found.tree, found.scatter)
    kept = np.flatnonzero(~scatter.wild)
    weighted = replace(data, weights=evidence.weights(scatter, at, data))
    tree, noise = tree if constant_names else found.tree, scatter.noise
    if found.groups is not None:
        covariance, spent = found.covariance, found.spent or 0.0
    elif found.block is not None:
        covariance = found.covariance * len(evidence.sample) / len(data)
        spent = float(np.vdot(found.slopes @ found.covariance, found.slopes))
    else:
        covariance, spent = _covariance(tree, weighted.take(kept) if len(kept) < len(data) else weighted, noise)
    count = float(data.counts[kept].sum())
    if not noise.sets_scale and count > spent:
        noise = replace(noise, sigma=noise.sigma * math.sqrt(count / (count - spent)))
    model = Model(
        tree,
        data.columns,
        tuple(constant_names) or fresh_names(len(covariance), data.names),
        covariance,
        noise,
        tuple(np.flatnonzero(scatter.wild).tolist()),
        found.nats if found.nats < math.inf else None,
        count - spent,
        float(data.counts.sum() / (data.counts @ (1 / data.precisions))),
        evidence.sample.inputs,
        found.groups,
    )
    return _with_knowledge(model, evidence.knowledge) if evidence.knowledge else model


def _with_knowledge(model: Model, knowledge: Knowledge) -> Model:
    units = knowledge.units_of(model.tree)
    if model.groups and _has_own_exponents(model.tree, model.groups.varying):  # a unit would differ by group
        units = tuple(unit if unit == "1" else None for unit in units)
    names = constant_names_of(model.tree, model.names, knowledge)
    covariance = model.covariance if model.groups else _anchored(model, knowledge)
    return replace(model, constant_names=names, covariance=covariance, functions=knowledge.functions, units=units)


def constant_names_of(tree: Tree, inputs: Sequence[str], knowledge: Knowledge | None) -> tuple[str, ...]:
    """By slot, for a numbered tree: the template's, and fresh ones for the rest."""
    named, count = knowledge.named_slots(tree) if knowledge else {}, len(constants_of(tree))
    functions = [function.name for function in knowledge.functions] if knowledge else []
    fresh = iter(fresh_names(count, [*inputs, *named.values(), *functions]))
    return tuple(named.get(slot) or next(fresh) for slot in range(count))


def _has_own_exponents(tree: Tree, varying: Ints) -> bool:
    exponents = (part.operands[1] for part in parts_of(nest(tree)) if part.op == Op.POW)
    return any(slot in varying for exponent in exponents for slot in slots_in(exponent))


def _anchored(model: Model, knowledge: Knowledge) -> Floats:
    """The covariance, given that the formula has a fixed value at some points."""
    points, covariance = knowledge.checkpoints, model.covariance
    if not (points and knowledge.constraints and len(covariance) and np.isfinite(covariance).all()):
        return covariance
    anchors = [number for number, demand in enumerate(knowledge.constraints.demands) if demand.is_anchor]
    places = np.unique(points.places[np.isin(points.demands, anchors), 0])
    levers = np.nan_to_num(jacobian(model.tree, points.points[places]), posinf=0, neginf=0)
    along = covariance @ levers.T
    fixed: Floats = covariance - along @ np.linalg.pinv(levers @ along, 1e-10) @ along.T
    np.fill_diagonal(fixed, np.where(fixed.diagonal() > 1e-12 * covariance.diagonal(), fixed.diagonal(), 0.0))
    return fixed


def _covariance(tree: Tree, data: Dataset, noise: Noise) -> tuple[Floats, float]:
    """And its rank. Where all rows would cost more than a search, it is scaled from that of a large sample."""
    count = len(constants_of(tree))
    affordable = min(len(data), max(_BLOCK, _MAX_WORK // max(1, count) ** 2))
    if not count:
        return np.empty((0, 0)), 0
    rows = data if affordable == len(data) else data.take(np.random.default_rng(0).choice(len(data), affordable, False))
    local, spare = linearise(tree, rows), float(rows.counts.sum())
    variance = 1.0 if noise.sets_scale else local.squared / (spare - local.rank) if spare > local.rank else math.nan
    covariance = local.inverse * variance * affordable / len(data)
    return np.where(np.isinf(local.inverse), math.inf, covariance), local.rank


def linearise(tree: Tree, data: Dataset) -> Linearised:
    with np.errstate(all="ignore"):
        system = _system(tree, data)
        slopes, residuals = system[:, :-1], system[:, -1]
        squared, lengths = float(residuals @ residuals), np.hypot.reduce(slopes, axis=0)
        if not (len(lengths) and math.isfinite(squared + lengths.sum())):
            unknown = np.full(len(lengths), np.nan)
            return Linearised(np.outer(unknown, unknown), unknown, squared, np.nan, 0, unknown)
        # Columns of equal length make the rank independent of the constants' units.
        scales = np.where(lengths == 0, 1.0, lengths)
        left, singular, right = np.linalg.svd(slopes / scales, full_matrices=False)
        rank = int(np.count_nonzero(singular > _RANK_TOLERANCE * singular[0]))
        inverse = right[:rank] / singular[:rank, None]
        projected = residuals @ left[:, :rank]
        whole = (inverse / scales).T @ (inverse / scales)
        if rank < len(scales):
            lost = np.flatnonzero(1 - (right[:rank] ** 2).sum(axis=0) > _NULL_SHARE)
            whole[lost], whole[:, lost], whole[lost, lost] = np.nan, np.nan, np.inf
        step = projected @ inverse / scales
        return Linearised(whole, step, squared, float(projected @ projected), rank, lengths)


def _system(tree: Tree, data: Dataset) -> Floats:
    """The weighted [J | r]. QR folds in each block, keeping its columns' products in little memory."""
    system: Any = None
    for first in range(0, len(data), _BLOCK):
        rows = slice(first, first + _BLOCK)
        inputs = data.inputs[rows]
        block = np.column_stack([jacobian(tree, inputs), data.target[rows] - predict(tree, inputs)])
        if data.weights is not None:
            block *= np.sqrt(data.weights[rows, None])
        system = block if system is None else np.linalg.qr(np.vstack([system, block]), mode="r")
    return np.asarray(system)
