"""Nearby formulas that the review also tries: with fewer fitted constants, with a block, or with a step moved."""

import math
from collections.abc import Collection, Iterator
from functools import cache, partial

import numpy as np

from hgsfi_dist.expression.origins import column_of, counted_from
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.terms import PI
from hgsfi_dist.expression.tree import (
    FIXED,
    Expr,
    Floats,
    Forest,
    Ints,
    Tree,
    apply,
    constant,
    constants_of,
    flatten,
    fold,
    nest,
    numbered,
    rewritten,
    sum_of,
    summands,
    unnumbered,
    with_constants,
)
from hgsfi_dist.fitting.description import Description, Evidence
from hgsfi_dist.fitting.shrinkage import FEWEST_EFFECTS, inverse
from hgsfi_dist.kernels.predict import jacobian, predict, predict_forest

_AGREE, _IDLE = 3.0, 2.0  # standard errors
# The relative errors below which a constant can show that it equals a fraction or a like constant, and π or any other.
_SHARP, _VERY_SHARP = 0.03, 0.001
_ROUNDING = 1e-11
_REDUNDANT = 1e9  # a variance, over what it would be if the other constants were known
_LOW_POWER = 0.1
_MOST_EFFECTS = 64
_STEP_PLACES = 64


def _errors(found: Description, evidence: Evidence) -> Floats:
    """Those of an exact fit are at least what the table's digits allow."""
    errors: Floats = np.sqrt(found.covariance.diagonal())
    return np.maximum(errors, max(evidence.precision, _ROUNDING) * np.abs(constants_of(found.tree)) * found.is_exact)


def _replaced(tree: Tree, slot: int, by: Expr) -> Tree:
    return rewritten(tree, lambda part: by if part.op == Op.CONSTANT and part.slot == slot else part)


def tied(found: Description, evidence: Evidence) -> Tree | None:
    """With its two most nearly equal constants as one, whatever their signs."""
    values, errors = constants_of(found.tree), _errors(found, evidence)
    sizes, signs = np.abs(values), np.outer(np.sign(values), np.sign(values))
    variances = np.add.outer(errors**2, errors**2) - 2 * signs * found.covariance
    distances = np.abs(np.subtract.outer(sizes, sizes)) / np.sqrt(variances.clip(1e-6 * errors**2))
    roles, blur = _roles(found.tree), np.maximum.outer(errors / sizes, errors / sizes)
    is_sharp = blur < np.where([[a == b for a in roles] for b in roles], _SHARP, _VERY_SHARP).reshape(blur.shape)
    distances[~is_sharp | np.tri(len(values), dtype=bool) | ~(distances < _AGREE)] = np.inf
    if not distances.min(initial=np.inf) < _AGREE:
        return None
    first, second = divmod(int(distances.argmin()), len(values))
    shared = constant(values[first], first)
    return _replaced(found.tree, second, shared if signs[first, second] > 0 else apply(Op.NEG, shared))


def _roles(tree: Tree) -> list[tuple[Op, set[int]]]:
    """By slot: the operation that a constant enters, and the inputs there. Unlike constants are seldom equal."""
    roles: dict[int, tuple[Op, set[int]]] = {}

    def inputs_in(op: Op, operands: tuple[tuple[set[int], int], ...], value: float, slot: int) -> tuple[set[int], int]:
        columns = {slot} if op == Op.VARIABLE else set().union(*(below for below, _ in operands))
        roles.update({own: (Op.ADD if op == Op.SUB else op, columns) for _, own in operands if own >= 0})
        return columns, slot if op == Op.CONSTANT else FIXED

    fold(tree, inputs_in)
    return [roles.get(slot, (Op.CONSTANT, set())) for slot in range(len(constants_of(tree)))]


@cache
def _simple_numbers(with_rare: bool) -> tuple[Floats, list[Expr]]:
    """Small fractions, alone and with π. The rare ones are so many that only an exact fit can tell them from chance."""
    fractions = sorted({a / b for a in range(1, 13) for b in range(1, 5)})
    multiples = (
        [*fractions, 1 / 6, 1 / 8, 1 / 16, 16, 32, 1 / 180, 180] if with_rare else [1 / 4, 1 / 2, 1, 4 / 3, 2, 4]
    )
    powers = [PI, apply(Op.SQUARE, PI), apply(Op.SQRT, apply(Op.MUL, constant(2.0, FIXED), PI))][: 1 + 2 * with_rare]
    exprs = [constant(fraction, FIXED) for fraction in fractions]
    exprs += [apply(op, constant(n, FIXED), power) for power in powers for n in multiples for op in (Op.MUL, Op.DIV)]
    return predict_forest(Forest.of(list(map(flatten, exprs))), np.zeros((1, 1)))[:, 0], exprs


def held(found: Description, evidence: Evidence) -> Iterator[Tree]:
    """With one constant at the simple number that it agrees with: zero, or another if it is sharp."""
    (simple, exprs), errors = _simple_numbers(found.is_exact), _errors(found, evidence)
    for slot, (value, role) in enumerate(zip(constants_of(found.tree).tolist(), _roles(found.tree), strict=True)):
        if abs(value) < _IDLE * errors[slot] and len(found.tree) > 1:
            yield _replaced(found.tree, slot, constant(0.0, FIXED))
        near = np.flatnonzero(np.abs(simple - abs(value)) < _AGREE * errors[slot])
        if not len(near) or (exprs[near[0]].operands and role[0] == Op.POW):
            continue
        if errors[slot] < (_VERY_SHARP if exprs[near[0]].operands else _SHARP) * abs(value):
            yield _replaced(found.tree, slot, exprs[near[0]] if value > 0 else apply(Op.NEG, exprs[near[0]]))


def without_redundancy(found: Description, named: Collection[int], inputs: Floats) -> Iterator[Tree]:
    """A hole's scale or offset may only repeat a named constant. It goes to 1 or 0, and the others make up for it."""
    # Not from its own covariance, in which the spreads among groups would hide a repeat.
    values, slopes = constants_of(found.tree), jacobian(found.tree, inputs) * np.sqrt(found.weights)[:, None]
    covariance = inverse(gram := np.nan_to_num(slopes.T @ slopes))
    for slot in np.flatnonzero(covariance.diagonal() * gram.diagonal() > _REDUNDANT).tolist():
        if slot not in named:
            along = covariance[slot] / covariance[slot, slot]
            scaled = values * abs(values[slot]) ** -(along * values[slot] / values)
            for moved in (
                values - values[slot] * along,
                scaled,
                scaled * np.where(np.abs(scaled / values - 1) > 1e-3, -1, 1),
            ):
                if np.isfinite(moved).all():
                    held = constant(np.rint(moved[slot]) + 0.0, FIXED)
                    yield _replaced(with_constants(found.tree, moved), slot, held)


def rounded(found: Description, evidence: Evidence) -> Tree:
    """An exact fit leaves 2.7179999999999995 for 2.718. Each constant gets the fewest digits that its error allows."""
    values, errors = constants_of(found.tree), _errors(found, evidence)
    for slot, value in enumerate(values.tolist()):
        shorter = (float(f"{value:.{digits}g}") for digits in range(1, 16))
        slack = min(_AGREE * errors[slot], 1e-3 * abs(value))
        values[slot] = next((short for short in shorter if abs(short - value) <= slack), value)
    return with_constants(found.tree, values)


def with_steps_moved(found: Description, evidence: Evidence) -> Tree | None:
    """A step's place has no derivative, so it is scanned: midway between the rows, near where it is."""
    tree, inputs = found.tree, evidence.sample.inputs
    for step in np.flatnonzero(tree["op"] == Op.STEP).tolist():
        argument = tree[step + 1 - tree["length"][step] : step]
        places = [(sign, term) for sign, term in summands(nest(argument)) if term.op == Op.CONSTANT and term.slot >= 0]
        levels = np.unique(predict(argument, inputs))
        if not places or len(levels) < 2:
            continue
        gaps = (levels[1:] + levels[:-1]) / 2
        (sign, place), values = places[0], np.tile(constants_of(tree), (min(len(gaps), _STEP_PLACES), 1))
        values[:, place.slot] -= sign * gaps[np.argsort(np.abs(gaps))[:_STEP_PLACES]]
        trees = [with_constants(tree, row) for row in values]
        # Rows that were set aside may only be on the wrong side of the step, so they count too.
        misfits = np.abs(predict_forest(Forest.of(trees), inputs) - evidence.sample.target) @ evidence.sample.counts
        tree = trees[int(np.nan_to_num(misfits, nan=math.inf).argmin())]
    return None if tree is found.tree else tree


def with_other_kinks(tree: Tree) -> Iterator[Tree]:
    """The same values by other functions, which may be shorter: b + max(a - b, 0) is max(a, b)."""

    def as_extreme(op: Op, part: Expr) -> Expr:
        is_ramp = part.op == Op.MAX and part.operands[1] == constant(0.0, FIXED)
        terms = list(summands(part.operands[0])) if is_ramp or part.op == Op.ABS else []
        sides = [sum_of([(1.0, term) for sign, term in terms if sign == side]) for side in (1, -1)]
        if len({sign for sign, _ in terms}) < 2:
            return part
        extreme = apply(op, *sides)
        ramp = apply(Op.SUB, extreme, sides[1]) if op == Op.MAX else apply(Op.SUB, sides[0], extreme)
        return ramp if is_ramp else apply(Op.SUB, apply(Op.MUL, constant(2.0, FIXED), ramp), part.operands[0])

    if np.isin(tree["op"], (Op.MAX, Op.ABS)).any():
        yield from (rewritten(tree, partial(as_extreme, op)) for op in (Op.MAX, Op.MIN))


def without_idle_sizes(tree: Tree, inputs: Floats) -> Tree:
    """abs(u) is u, or -u, if u keeps its sign on the rows."""

    def plain(part: Expr) -> Expr:
        values = predict(flatten(part.operands[0]), inputs) if part.op == Op.ABS else None
        if values is None or values.min() < 0 < values.max():
            return part
        return part.operands[0] if values.max() > 0 else apply(Op.NEG, *part.operands)

    return rewritten(tree, plain) if Op.ABS in tree["op"] else tree


def with_logarithms(tree: Tree) -> Iterator[Tree]:
    """A very low power often stands for a logarithm: u**p is about 1 + p*log(u)."""
    for slot, (value, role) in enumerate(zip(constants_of(tree).tolist(), _roles(tree), strict=True)):
        if role[0] == Op.POW and abs(value) < _LOW_POWER:
            yield rewritten(tree, partial(_as_logarithm, constant(value, slot)))


def _as_logarithm(exponent: Expr, part: Expr) -> Expr:
    if part.op != Op.POW or part.operands[1] != exponent:
        return part
    return apply(Op.ADD, constant(1.0, FIXED), apply(Op.MUL, constant(exponent.value), apply(Op.LOG, part.operands[0])))


def effect_columns(evidence: Evidence) -> Ints:
    """The inputs that a block may hold: on a wide table, those that a ridge regression weighs most."""
    rows = evidence.sample
    columns = np.flatnonzero([column.scale > 0 for column in rows.columns])
    if len(columns) <= _MOST_EFFECTS:
        return columns
    design = (rows.inputs - rows.inputs.mean(axis=0))[:, columns] / evidence.spreads[columns]
    effects = np.linalg.solve(design.T @ design + 0.01 * len(rows) * np.eye(len(columns)), rows.target @ design)
    return np.sort(columns[np.argsort(-np.abs(effects))[:_MOST_EFFECTS]])


def with_block(tree: Tree, columns: Ints, evidence: Evidence) -> Tree | None:
    """Its own linear terms and its offset give way to a block of these inputs, and a new offset."""
    if len(columns) < FEWEST_EFFECTS:
        return None

    def is_linear(term: Expr) -> bool:
        bases = [part for part in (term.operands if term.op == Op.MUL else (term,)) if part.op != Op.CONSTANT]
        return len(bases) <= 1 and all(column_of(base, evidence.origins) is not None for base in bases)

    kept = [pair for pair in summands(nest(unnumbered(tree))) if not is_linear(pair[1])]
    origins = [column.origin * column.is_very_far for column in evidence.data.columns]
    effects = [
        (1.0, apply(Op.MUL, constant(0.0), counted_from(column, origins[column]))) for column in columns.tolist()
    ]
    return numbered(flatten(sum_of([*effects, *kept, (1.0, constant(0.0))])))


def telling_columns(found: Description, least: float) -> Ints:
    """The inputs of its block whose effects are at least so many standard errors."""
    assert found.block is not None
    slots = found.block.slots
    return found.block.columns[
        np.abs(constants_of(found.tree)[slots]) > least * np.sqrt(found.covariance[slots, slots])
    ]
