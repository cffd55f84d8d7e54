"""A problem linearised in blocks. Each group's own constants are eliminated apart, so time is linear in the groups."""

from typing import NamedTuple, Self

import numpy as np

from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.fitting.bounds import Marks
from hgsfi_dist.fitting.covariance import Covariance
from hgsfi_dist.fitting.problem import Problem
from hgsfi_dist.kernels.predict import jacobian, predict

NEGLIGIBLE = 1e-11  # of a column of derivatives: a direction this short changes the predictions by rounding only
_NULL_SHARE = 1e-8  # a constant is undetermined if such directions hold more of it than this


class Blocks(NamedTuple):
    """The triangular factor of the weighted [J | r], with the columns of J scaled to length 1."""

    own: Floats  # by group: a row for each of its own constants, and a column for each slot and for r
    shared: Floats  # what the groups' own constants leave unexplained: columns for the shared ones and for r
    lengths: Floats  # of the columns of J, by group and slot
    varying: Marks
    squared: float

    @classmethod
    def of(cls, problem: Problem, constants: Floats) -> Self | None:
        """None where the formula or a derivative is not finite."""
        data, groups, varying = problem.data, problem.groups, problem.varying
        tree, inputs = problem.spread(constants, data.inputs, groups)
        columns = np.vstack([jacobian(tree, inputs).T, data.target - predict(tree, inputs)]) * np.sqrt(data.precisions)
        columns[:-1][np.atleast_2d(problem.bounds.held).all(axis=0)] = 0.0
        totals = np.hypot.reduce(columns, axis=1)
        if not np.isfinite(totals.sum() + totals[-1] ** 2):
            return None

        def dots(first: Floats, second: Floats) -> Floats:
            return np.bincount(groups, first * second, problem.n_groups).astype(np.float64, copy=False)

        lengths, slots = np.tile(totals[:-1], (problem.n_groups, 1)), np.flatnonzero(varying)
        columns[:-1] /= _nonzero(totals[:-1, None])
        for slot in slots:
            shares = np.sqrt(dots(columns[slot], columns[slot]))
            lengths[:, slot] *= shares
            columns[slot] /= _nonzero(shares)[groups]
        # Modified Gram-Schmidt within all groups at once. Normal equations would square the condition number.
        own, later = np.zeros((problem.n_groups, len(slots), len(columns))), np.ones(len(columns), np.bool_)
        for row, slot in enumerate(slots):
            length, later[slot] = np.sqrt(dots(columns[slot], columns[slot])), False
            own[:, row, slot] = np.where(length > NEGLIGIBLE, length, 0.0)
            unit = columns[slot] / np.where(length > NEGLIGIBLE, length, np.inf)[groups]
            for other in np.flatnonzero(later):
                own[:, row, other] = dots(unit, columns[other])
                columns[other] -= unit * own[groups, row, other]
        return cls(own, _triangle(columns[later].T), lengths, varying, float(totals[-1] ** 2))

    @property
    def downhill(self) -> Floats:
        """Jᵀr by group and slot: its sign tells which way a constant would move."""
        slopes: Floats = np.einsum("gij,gi->gj", self.own[..., :-1], self.own[..., -1])
        slopes[:, ~self.varying] = slopes[:, ~self.varying].sum(axis=0) + self.shared[:, -1] @ self.shared[:, :-1]
        return slopes

    def step(self, damping: Floats, free: Marks) -> tuple[Floats, float]:
        """The damped Gauss-Newton step of the free constants, and the fall in the sum of squares that it promises."""
        varying, (n_groups, n_own, _) = self.varying, self.own.shape
        roots = np.where(free, np.sqrt(damping) + NEGLIGIBLE, 1.0)
        rest, scaled = [self.shared * np.append(free[0, ~varying], True)], np.zeros(free.shape)
        if n_own:
            masked = self.own * np.column_stack([free, np.ones(n_groups)])[:, None]
            ordered = masked[..., np.append(np.argsort(~varying, kind="stable"), -1)]
            brakes = roots[:, varying, None] * np.eye(n_own, len(varying) + 1)
            own = _triangle(np.concatenate([ordered, brakes], axis=1))
            rest.append(own[:, n_own:, n_own:].reshape(-1, self.shared.shape[1]))
        system = np.vstack([*rest, roots[0, ~varying, None] * np.eye(len(varying) - n_own, self.shared.shape[1])])
        scaled[:, ~varying] = shared = np.linalg.lstsq(system[:, :-1], system[:, -1], rcond=0.0)[0]
        if n_own:
            wanted = own[:, :n_own, -1] - own[:, :n_own, n_own:-1] @ shared
            scaled[:, varying] = np.linalg.solve(own[:, :n_own, :n_own], wanted[..., None])[..., 0]
        scaled *= free
        moved = np.append(self.own[..., :-1] @ scaled[..., None], self.shared[:, :-1] @ scaled[0, ~varying])
        residuals = np.append(self.own[..., -1], self.shared[:, -1])
        return scaled / _nonzero(self.lengths), float(moved @ (2 * residuals - moved))

    def inverse(self) -> tuple[Covariance, int]:
        """The inverse of JᵀWJ, and its rank."""
        varying, (n_groups, n_slots) = self.varying, self.lengths.shape
        shared_root, shared_null, rank = _pseudoinverse(self.shared[:, :-1])
        own_root, lost = np.zeros((n_groups, n_slots, varying.sum())), np.zeros((n_groups, n_slots))
        follows = np.tile(np.eye(n_slots)[:, ~varying], (n_groups, 1, 1))  # how each constant moves with a shared one
        if varying.any():
            own_root[:, varying], own_null, own_rank = _pseudoinverse(self.own[..., :-1][..., varying])
            follows -= own_root @ self.own[..., :-1][..., ~varying]
            lost[:, varying], rank = own_null.diagonal(axis1=1, axis2=2), rank + own_rank
        lost += ((follows @ shared_null) * follows).sum(axis=2)
        units = _nonzero(self.lengths)[..., None]
        return Covariance(own_root / units, follows @ shared_root / units, lost > _NULL_SHARE), rank


def _triangle(matrices: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrices, mode="r"))


def _nonzero(lengths: Floats) -> Floats:
    return np.where(lengths == 0, 1.0, lengths)


def _pseudoinverse(matrices: Floats) -> tuple[Floats, Floats, int]:
    """With the projector on the directions that each matrix cannot see, and the sum of their ranks."""
    left, singular, right = np.linalg.svd(matrices, full_matrices=False)
    kept = singular > NEGLIGIBLE
    seen = (right * kept[..., None]).mT
    inverse = seen / np.where(kept, singular, 1.0)[..., None, :] @ left.mT
    return inverse, np.eye(matrices.shape[-1]) - seen @ right, int(kept.sum())
