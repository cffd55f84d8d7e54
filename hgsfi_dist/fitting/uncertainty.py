"""What the data say about a formula's constants, from the formula linearised around them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Floats, Tree, constants_of
from hgsfi_dist.fitting.description import Evidence
from hgsfi_dist.fitting.model import Model, fresh_names
from hgsfi_dist.fitting.noise import Noise
from hgsfi_dist.kernels.predict import jacobian, predict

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
    scatter, at = evidence.on_all_rows(found.tree, found.scatter)
    kept = np.flatnonzero(~scatter.wild)
    weighted = replace(data, weights=evidence.weights(scatter, at, data))
    tree, noise = tree if constant_names else found.tree, scatter.noise
    if found.block is not None:
        covariance = found.covariance * len(evidence.sample) / len(data)
        spent = float(np.vdot(found.slopes @ found.covariance, found.slopes))
    else:
        covariance, spent = _covariance(tree, weighted.take(kept) if len(kept) < len(data) else weighted, noise)
    count = float(data.counts[kept].sum())
    if not noise.sets_scale and count > spent:
        noise = replace(noise, sigma=noise.sigma * math.sqrt(count / (count - spent)))
    return Model(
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
    )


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
