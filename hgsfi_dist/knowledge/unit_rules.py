"""What the columns' units mean for a template, for its holes, and for the constants of a formula."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.calls import is_call, mapped, parts_of
from hgsfi_dist.expression.origins import column_of
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.terms import PI
from hgsfi_dist.expression.tree import Expr, Floats, Tree, constants_of, nest, numbered
from hgsfi_dist.knowledge.balance import COLUMN, CONSTANT, HOLE, NUMBER, Balance
from hgsfi_dist.knowledge.holes import Hole
from hgsfi_dist.knowledge.template import Filling, Template
from hgsfi_dist.knowledge.units import Units

_ANY_POWER = 1.2345678  # stands for a named constant, so that no exponent suits by chance
_LARGEST_PURE = 12


def is_quantity(number: Expr) -> bool:
    """Whether a number that the user wrote may have a unit, as 9.81 and 273.15 have, and 2, 1/2 and π have not."""
    size = abs(number.value)
    return number != PI and not any(
        size * below <= _LARGEST_PURE and (size * below).is_integer() for below in (1, 3, 4)
    )


def _dimensions(units: Units) -> list[Floats | None]:
    return [None if vector is None else vector[:-1] for vector in units.vectors]


def with_units(holes: Sequence[Hole], template: Template, units: Units) -> list[Hole]:
    """Raises InputError if no filling can make the template consistent."""
    expr = mapped(template.expr, lambda part: part._replace(value=_ANY_POWER) if _is_named(part) else part)
    if Balance(expr, _dimensions(units), is_quantity).solution() is None:
        raise InputError(
            "no formula of this template can satisfy the units: its sums and its functions' arguments must be "
            "consistent, and only a named constant or a formula to find can supply a unit"
        )
    if (balance := Balance(expr, units.vectors, is_quantity)).solution() is None:
        balance = Balance(expr, units.vectors, lambda number: True)
    if (solution := balance.solution()) is None:
        raise InputError("the template mixes units of different sizes, such as mm and km; write their ratio into it")
    found = []
    for number, hole in enumerate(holes):
        value = solution[HOLE, number] if balance.is_determined((HOLE, number)) else None
        by_site = [[_vector_of(argument, units) for argument in site] for site in hole.sites]
        vectors = np.array([[*(_or_unknown(v, units) for v in (*site, value))] for site in by_site])
        # An argument that has other units at another site suits anything.
        vectors = np.where(np.ptp(vectors, axis=0).max(axis=1, keepdims=True) < 1e-9, vectors[0], np.nan)
        bare = [units.units[a.slot] if a.op == Op.VARIABLE and len(hole.sites) == 1 else None for a in hole.sites[0]]
        own = [*bare, units.units[-1] if is_call(template.expr) else None]
        offsets = np.array([unit.offset if unit else 0.0 for unit in own])
        scales = [
            unit.scale if unit else float(f"{s:.14g}") for unit, s in zip(own, np.exp(vectors[:, -1]), strict=True)
        ]
        found.append(
            replace(hole, scales=_scales(vectors, np.array(scales)), offsets=offsets, dimensions=vectors[:, :-1])
        )
    return found


def _is_named(part: Expr) -> bool:
    return part.op == Op.CONSTANT and part.slot >= 0


def _or_unknown(vector: Floats | None, units: Units) -> Floats:
    return np.full(len(units.bases) + 1, np.nan) if vector is None else vector


def _vector_of(argument: Expr, units: Units) -> Floats | None:
    value = COLUMN, len(units.units) - 1
    balance = Balance(argument, [*units.vectors[:-1], None], is_quantity)
    if (solution := balance.solution()) is None or not balance.is_determined(value):
        return None
    return solution[value] if len(solution[value]) else np.zeros(len(units.bases) + 1)


def _scales(vectors: Floats, in_si: Floats) -> Floats:
    """Units that agree among themselves, such as mm, s and mm/s, stay. A percentage or a degree never does."""
    has_dimension = np.abs(np.nan_to_num(vectors[:, :-1])).sum(axis=1) > 1e-9
    powers, logarithms = vectors[has_dimension, :-1], vectors[has_dimension, -1]
    agree = np.abs(powers @ np.linalg.lstsq(powers, logarithms)[0] - logarithms).max(initial=0.0) < 1e-9
    return np.where(has_dimension & agree, 1.0, np.nan_to_num(in_si, nan=1.0))


def constants_with_units(template: Template, holes: Sequence[Hole], coherent: Filling, units: Units) -> int | None:
    """How many fitted constants in the holes need a unit. None if the formula cannot be consistent."""
    carriers = {part for part in parts_of(template.expr) if part.op == Op.CONSTANT and is_quantity(part)}
    for hole, formula in zip(holes, coherent.formulas, strict=True):
        counted = (part for part in parts_of(formula) if part.operands and column_of(part, hole.origins) is not None)
        carriers |= {part.operands[1] for part in counted}
    balance = Balance(nest(template.filled(coherent)), _dimensions(units), carriers.__contains__)
    if balance.solution() is None:
        return None
    found = [unknown for unknown in balance.among(CONSTANT) if unknown[1] >= len(template.constants)]
    return len(balance.needed(found[::-1]).intersection(found))


def units_of_constants(tree: Tree, units: Units, named: Sequence[int]) -> tuple[str | None, ...]:
    """By slot, in the columns' own units; None where a column's unknown unit decides it.

    Where several constants could take a unit, a named one does. A held number carries one only if nothing else can.
    """
    tree = numbered(tree)
    slots = range(len(constants_of(tree)))
    order = [(CONSTANT, slot) for slot in reversed(slots) if slot not in named]
    order += [(CONSTANT, slot) for slot in reversed(named)]
    parts, is_known = [], [True for _ in slots]
    for part in slice(-1), slice(-1, None):
        balance = Balance(nest(tree), [None if v is None else v[part] for v in units.vectors], lambda number: True)
        free = balance.needed([*balance.among(NUMBER), *order])
        if (solution := balance.solution(free)) is None:
            return (None,) * len(slots)
        parts.append(solution)
        for slot in slots:
            own = CONSTANT, slot
            is_known[slot] &= not balance.among(COLUMN) or balance.is_determined(own, free | {own})
    vectors = (np.concatenate([solution[CONSTANT, slot] for solution in parts]) for slot in slots)
    return tuple(units.name_of(vector) if known else None for vector, known in zip(vectors, is_known, strict=True))
