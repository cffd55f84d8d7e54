"""Levenberg-Marquardt for one tree: Figure 7 of the thesis, with exact derivatives."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Floats, Tree
from hgsfi_dist.kernels.compiled import kernel
from hgsfi_dist.kernels.evaluation import plan, plan_derivatives, set_constants
from hgsfi_dist.kernels.normal_equations import NO_MATRIX, Errors, Pass, diagonal, solve, sweep
from hgsfi_dist.kernels.workspace import Workspace

_ADD, _SUB, _NEG, _MUL, _DIV, _CONSTANT = map(int, (Op.ADD, Op.SUB, Op.NEG, Op.MUL, Op.DIV, Op.CONSTANT))


class LmSettings(NamedTuple):
    """The defaults are the thesis's."""

    max_iterations: int = 50  # steps tried, rejected ones too; 0 only scores
    damping: float = 1e-3
    damping_up: float = 10.0
    damping_down: float = 10.0
    scale_damping: bool = False  # damp by Marquardt's diagonal, not by the identity
    absolute_tolerance: float = 1e-3  # a decrease under absolute + relative*loss is small
    relative_tolerance: float = 0.0
    small_steps: int = 2  # this many small decreases in a row end the fit
    solve_linear: bool = False  # solve outright for constants that enter linearly
    relative_gain: float = 1e-15  # no step is tried that promises less than absolute_gain + relative_gain*loss
    absolute_gain: float = 0.0


class Stop(IntEnum):
    SCORED = 0  # nothing was to be fitted
    SMALL_DECREASE = 1
    NO_BETTER_STEP = 2  # at a minimum, or damped to a standstill
    MAX_ITERATIONS = 3
    NOT_FINITE = 4  # at the starting values


@kernel
def fit_tree(tree: Tree, columns: Floats, settings: LmSettings, work: Workspace) -> tuple[Errors, int, int]:
    """Fit the tree's free constants in place. Returns the errors, the steps tried, and why it stopped."""
    unused = plan(tree, columns, work, settings.max_iterations > 0)
    fitting = settings.max_iterations > 0 and work.n_constant_nodes > 0
    projecting = False
    if fitting:
        plan_derivatives(tree, work, unused)
        projecting = _mark_linear(tree, work, settings.solve_linear)
        for j in range(work.n_constants):
            work.scale[j] = 0.0
            # Solved from zero, a coefficient of 1e-30 is not lost in the rounding of its start.
            work.constants[j] = work.trial[j] = 0.0 if work.is_linear[j] else work.constants[j]
        set_constants(work, work.constants)
    errors = sweep(tree, columns, work, Pass(True, False, NO_MATRIX, np.inf))
    if errors.squared == np.inf:
        return errors, 0, Stop.NOT_FINITE.value
    if not fitting:
        return errors, 0, Stop.SCORED.value
    errors, iterations, stop = _descend(tree, columns, settings, work, errors, projecting)
    for k in range(work.n_constant_nodes):
        i = work.constant_nodes[k]
        tree[i].value = work.constants[work.column[i]]
    return errors, iterations, stop


@kernel
def _descend(
    tree: Tree, columns: Floats, settings: LmSettings, work: Workspace, errors: Errors, projecting: bool
) -> tuple[Errors, int, int]:
    """`errors` belongs to `constants`, as does the matrix `normal`; the other matrix belongs to `trial`."""
    resident = work.resident != 0
    damping, normal, small, stale = settings.damping, 0, 0, True
    for iteration in range(settings.max_iterations):
        if stale:
            sweep(tree, columns, work, Pass(not resident, resident, normal, np.inf))
        opening = projecting and iteration == 0
        _damp(work, normal, np.inf if opening else damping, settings.scale_damping)
        worthwhile = solve(work, normal) > settings.absolute_gain + settings.relative_gain * errors.squared
        if not ((_step(work, work.constants) and worthwhile) or opening):
            return errors, iteration, Stop.NO_BETTER_STEP.value

        # Where values cannot be kept, the derivatives are taken on the way, in case the step is accepted.
        last = iteration + 1 == settings.max_iterations
        spare = NO_MATRIX if resident or last else 1 - normal
        rescuing = projecting and not opening
        trial = sweep(tree, columns, work, Pass(True, resident, spare, np.inf if rescuing else errors.squared))
        if rescuing and errors.squared <= trial.squared < np.inf:
            # Variable projection: a step is not judged until the linear constants have caught up with it.
            if spare == NO_MATRIX:
                sweep(tree, columns, work, Pass(not resident, resident, 1 - normal, np.inf))
            _damp(work, 1 - normal, np.inf, False)
            if trial.squared - solve(work, 1 - normal) < errors.squared and _step(work, work.trial):
                trial = sweep(tree, columns, work, Pass(True, resident, spare, errors.squared))

        stale = False
        if trial.squared < errors.squared:
            tolerance = settings.absolute_tolerance + settings.relative_tolerance * trial.squared
            small = small + 1 if errors.squared - trial.squared < tolerance and not opening else 0
            errors, normal, stale = trial, 1 - normal, spare == NO_MATRIX
            for j in range(work.n_constants):
                work.constants[j] = work.trial[j]
            if small >= settings.small_steps:
                return errors, iteration + 1, Stop.SMALL_DECREASE.value
            if not opening:
                damping = max(damping / settings.damping_down, 1e-300)
        elif not opening:
            damping, small = damping * settings.damping_up, 0
    return errors, settings.max_iterations, Stop.MAX_ITERATIONS.value


@kernel
def _damp(work: Workspace, normal: int, damping: float, scaled: bool) -> None:
    for j in range(work.n_constants):
        if work.is_linear[j]:
            work.damping[j] = 1e-14 * diagonal(work, normal, j)
        elif scaled and damping < np.inf:
            # Remembering a larger diagonal keeps a constant from running off where the model stops feeling it.
            work.scale[j] = max(0.5 * work.scale[j], diagonal(work, normal, j))
            work.damping[j] = damping * work.scale[j]
        else:
            work.damping[j] = damping


@kernel
def _step(work: Workspace, origin: Floats) -> bool:
    """Load `origin + shift` as the trial. Returns whether any constant moved."""
    moved = False
    for j in range(work.n_constants):
        value = origin[j] + work.shift[j]
        if not abs(value) < np.inf:
            value = origin[j]
        moved |= value != origin[j]
        work.trial[j] = value
    set_constants(work, work.trial)
    return moved


@kernel
def _mark_linear(tree: Tree, work: Workspace, wanted: bool) -> bool:
    """Mark a set of constants in which the model is jointly linear. Returns whether there is any."""
    for j in range(work.n_constants):
        work.is_linear[j] = False
    if not wanted:
        return False
    # From the leaves up, how many linear constants each subtree offers.
    for i in range(len(tree)):
        op, offered = tree[i].op, 0
        if op == _CONSTANT:
            offered = work.live[i] and work.appearances[work.column[i]] == 1
        elif op == _ADD or op == _SUB:
            offered = work.linear[work.left[i]] + work.linear[i - 1]
        elif op == _NEG or op == _DIV:
            offered = work.linear[work.left[i]]
        elif op == _MUL:
            offered = max(work.linear[work.left[i]], work.linear[i - 1])
        work.linear[i] = offered
    # From the root down, which are taken. A product takes one side, and prefers a bare coefficient.
    for i in range(len(tree) - 1, -1, -1):
        op, left, taken = tree[i].op, work.left[i], work.linear[i]
        if op == _CONSTANT and taken:
            work.is_linear[work.column[i]] = True
        elif tree[i].length > 1 and not taken:
            work.linear[left] = work.linear[i - 1] = 0
        elif op == _DIV:
            work.linear[i - 1] = 0
        elif op == _MUL:
            bare_left = tree[left].length == 1 and work.linear[left]
            bare_right = tree[i - 1].length == 1 and work.linear[i - 1]
            takes_left = bare_left or (not bare_right and work.linear[left] >= work.linear[i - 1])
            work.linear[i - 1 if takes_left else left] = 0
    return bool(work.linear[len(tree) - 1] > 0)
