"""Levenberg-Marquardt for what the kernel cannot do: bounds, and constants that differ by group."""

import math
from dataclasses import replace

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.fitting.blocks import Blocks
from hgsfi_dist.fitting.bounds import Marks
from hgsfi_dist.fitting.descent import Descent, Ending, ending_at, ending_short_of_rank, rounding_at
from hgsfi_dist.fitting.problem import Problem

_FIRST_DAMPING, _MOST_DAMPING = 1e-6, 1e30


@np.errstate(all="ignore")
def descend_jointly(problem: Problem, start: Floats, max_iterations: int) -> Descent:
    constants, blocks, iterations = minimised(problem, start, max_iterations, 1e-14)
    if blocks is None:
        return Descent(constants, problem.squared(constants), 0, Ending.NOT_FINITE, iterations)
    data, varying, rank = problem.data, problem.varying, blocks.inverse()[1]

    def rank_at(values: Floats, table: Dataset) -> int:
        return 0 if (there := Blocks.of(replace(problem, data=table), values)) is None else there.inverse()[1]

    def at_rest() -> Ending:
        count = np.where(varying, problem.n_groups, 1) @ ~problem.bounds.held
        ending = Ending.MINIMUM if rank == count else ending_short_of_rank(rank, rank_at, constants, data)
        # A bound may rightly switch a term off, and its other constants with it.
        is_stopped = (problem.bounds.reached_by(constants) & ~problem.bounds.held).any()
        return Ending.MINIMUM if is_stopped and ending is Ending.FLAT else ending

    effects = np.abs(constants) * blocks.lengths
    rounding = rounding_at(float(np.hypot.reduce(effects[:, varying]).sum() + effects[0, ~varying].sum()), data)
    removable = blocks.step(np.zeros(constants.shape), _free(problem, constants, blocks))[1]
    ending = ending_at(blocks.squared, removable, rounding, len(data), at_rest)
    if ending is Ending.STALLED and iterations == max_iterations:
        ending = Ending.ITERATIONS
    return Descent(constants, blocks.squared, rank, ending, iterations)


@np.errstate(all="ignore")
def minimised(problem: Problem, start: Floats, max_iterations: int, gain: float) -> tuple[Floats, Blocks | None, int]:
    """Until no step promises this share of the sum of squares. Returns the constants, their blocks and the steps."""
    constants = problem.bounds.clip(start)
    if (blocks := Blocks.of(problem, constants)) is None:
        return constants, None, 0
    damping, growth, longest = _FIRST_DAMPING, 2.0, blocks.lengths
    for iteration in range(max_iterations):
        # Remembering a longer column keeps a constant from running off where the formula stops feeling it.
        brakes = np.minimum(damping * np.fmax(longest / blocks.lengths, 1.0) ** 2, _MOST_DAMPING)
        free = _free(problem, constants, blocks)
        step, promised = blocks.step(brakes, free)
        while (outward := (step != 0) & _pushes_out(problem, constants, step)).any():
            free &= ~outward
            step, promised = blocks.step(brakes, free)
        if not promised > gain * blocks.squared:
            # Along a narrow valley, even slight damping hides what a full step would gain.
            if growth > 2 or not damping or not blocks.step(0 * brakes, free)[1] > gain * blocks.squared:
                return constants, blocks, iteration
            damping *= 1e-4
            continue
        trial = problem.bounds.clip(constants + step)
        fall = blocks.squared - problem.squared(trial)
        if fall > 0 and (there := Blocks.of(problem, trial)) is not None:
            constants, blocks, longest = trial, there, np.maximum(0.7 * longest, there.lengths)
            damping, growth = damping * max(0.1, 1 - (2 * min(fall / promised, 1.0) - 1) ** 3), 2.0  # Nielsen's rule
        elif damping >= _MOST_DAMPING or math.isnan(promised):
            return constants, blocks, iteration
        else:
            damping, growth = max(damping, 1e-22) * growth, 2 * growth
    return constants, blocks, max_iterations


def _free(problem: Problem, constants: Floats, blocks: Blocks) -> Marks:
    return ~_pushes_out(problem, constants, blocks.downhill) & (blocks.lengths > 0)


def _pushes_out(problem: Problem, constants: Floats, direction: Floats) -> Marks:
    low, high = problem.bounds
    return ((constants <= low) & (direction <= 0)) | ((constants >= high) & (direction >= 0))
