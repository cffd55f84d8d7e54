"""All that the user said of one table, and what it allows and costs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.names import aliases
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.calls import Functions, abridged, is_call, parts_of, read_functions
from hgsfi_dist.expression.tree import Expr, Tree, constants_of, numbered
from hgsfi_dist.knowledge.checkpoints import Checkpoints
from hgsfi_dist.knowledge.constraints import Constraints
from hgsfi_dist.knowledge.holes import Hole
from hgsfi_dist.knowledge.template import Filling, Template
from hgsfi_dist.knowledge.unit_rules import constants_with_units, units_of_constants, with_units
from hgsfi_dist.knowledge.units import Units

MAX_FUNCTIONS = 16


class Statement(NamedTuple):
    """As the user wrote it."""

    units: tuple[str, ...] = ()
    template: str | None = None
    constraints: tuple[str, ...] = ()
    functions: tuple[str, ...] = ()


class Reading(NamedTuple):
    """A formula as it is priced: only its holes count, in coherent units, with the user's functions as calls."""

    formulas: tuple[Expr, ...]
    size: int
    with_units: int  # fitted constants


@dataclass(frozen=True, eq=False)
class Knowledge:
    statement: Statement
    functions: Functions
    template: Template
    holes: Sequence[Hole]
    units: Units | None
    constraints: Constraints | None

    @classmethod
    def of(cls, statement: Statement, data: Dataset) -> Self | None:
        """None if the user said nothing. Raises InputError if it does not suit this table."""
        units = Units.read(statement.units, data) if statement.units or data.units else None
        if not (any(statement[1:]) or units):
            return None
        functions, template = functions_for(statement.functions, data.names), Template.open(len(data.names))
        if statement.template:
            try:
                template = Template.read(statement.template, data.names, aliases([data.heading.target])[0], functions)
            except InputError as error:
                raise InputError(f"template: {error}") from None
        holes = []
        for number, name in enumerate(template.holes):
            sites = template.sites(number)
            holes.append(Hole(sites, functions, data, np.ones(len(sites[0]) + 1), np.zeros(len(sites[0]) + 1)))
            if not np.isfinite(holes[-1].table().inputs).all():
                raise InputError(f"template: an argument of {name} is not finite on every row")
        holes = with_units(holes, template, units) if units else holes
        return cls(statement, functions, template, holes, units, Constraints.read(statement.constraints, data))

    @property
    def has_template(self) -> bool:
        return bool(self.statement.template)

    @cached_property
    def checkpoints(self) -> Checkpoints | None:
        return self.constraints and Checkpoints.of(self.constraints)

    def coherent(self, tree: Tree) -> Filling | None:
        filling = self.template.filling_of(tree)
        return filling and self._each(filling, Hole.in_coherent_units)

    def tree_of(self, coherent: Filling) -> Tree:
        return self.template.filled(self._each(coherent, Hole.in_own_units))

    def edited(self, tree: Tree, edit: Callable[[Hole, Expr], Expr]) -> Tree:
        """With each hole's formula rewritten, and the rest as it is."""
        filling = self.template.filling_of(tree)
        return tree if filling is None else self.template.filled(self._each(filling, edit))

    def _each(self, filling: Filling, edit: Callable[[Hole, Expr], Expr]) -> Filling:
        return filling._replace(formulas=tuple(map(edit, self.holes, filling.formulas)))

    def reading(self, tree: Tree) -> Reading | None:
        """None if the formula breaks the template or the units."""
        if (filling := self.coherent(tree)) is None:
            return None
        count = constants_with_units(self.template, self.holes, filling, self.units) if self.units else 0
        formulas = tuple(abridged(formula, self.functions) for formula in filling.formulas)
        parts = [part for formula in formulas for part in parts_of(formula)]
        size = sum(max(len(part.operands) - 1, 1) if is_call(part) else 1 for part in parts)
        return None if count is None else Reading(formulas, size, count)

    def named_slots(self, tree: Tree) -> dict[int, str]:
        """The template's constants, by their slots in the numbered tree."""
        filling = self.template.filling_of(tree)
        slots = [part.slot for part in filling.constants] if filling else []
        return dict(zip(slots, self.template.constants, strict=False))

    def units_of(self, tree: Tree) -> tuple[str | None, ...]:
        if self.units is None or not len(constants_of(numbered(tree))):
            return ()
        return units_of_constants(tree, self.units, list(self.named_slots(tree)))


def functions_for(definitions: tuple[str, ...], names: Sequence[str]) -> Functions:
    if len(definitions) > MAX_FUNCTIONS:
        raise InputError(f"functions: give at most {MAX_FUNCTIONS}")
    functions = read_functions(definitions)
    if clash := [function.name for function in functions if function.name in names]:
        raise InputError(f"functions: {clash[0]} is also a column; give the function another name")
    return functions
