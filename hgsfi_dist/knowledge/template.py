"""A formula's given shape: fixed parts, named constants, and holes for formulas of their own arguments."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import NamedTuple, Self

from hgsfi_dist.data.names import listed
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.calls import (
    Functions,
    calls_of,
    is_call,
    mapped,
    matches,
    parts_of,
    substituted,
    with_new_slots,
)
from hgsfi_dist.expression.parsing import FUNCTION_NAMES, called_in, names_in, parse
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.terms import size
from hgsfi_dist.expression.tree import FIXED, Expr, Tree, flatten, nest, numbered, variable
from hgsfi_dist.knowledge.mistyping import refuse_mistyped_columns

MAX_CONSTANTS, MAX_HOLES, MAX_NODES = 20, 8, 200

Site = tuple[Expr, ...]  # the arguments of one call


class Filling(NamedTuple):
    constants: tuple[Expr, ...]
    formulas: tuple[Expr, ...]  # by hole; their variables are its arguments


class Template(NamedTuple):
    expr: Expr  # a hole is a call, and a named constant has its place among `constants` as its slot
    constants: tuple[str, ...]
    holes: tuple[str, ...]

    @classmethod
    def open(cls, n_inputs: int) -> Self:
        """Any formula of all inputs."""
        return cls(Expr(Op.VARIABLE, tuple(map(variable, range(n_inputs)))), (), ("f",))

    @classmethod
    def read(cls, text: str, names: Sequence[str], target: str, functions: Functions) -> Self:
        own, mentioned = calls_of(functions), names_in(text)
        holes = tuple(name for name in called_in(text) if name not in own)
        constants = tuple(name for name in mentioned if name not in names)
        _check_names(holes, constants, names, target, functions)
        calls: list[Expr] = []

        def hole(number: int, arguments: Site) -> Expr:
            _check_arguments(holes[number], arguments, len(names))
            calls.append(Expr(Op.VARIABLE, arguments, 0.0, number))
            return variable(len(names) + len(calls) - 1)

        tree = parse(text, names, constants, {**own, **{name: partial(hole, at) for at, name in enumerate(holes)}})
        template = cls(substituted(nest(tree), [*map(variable, range(len(names))), *calls]), constants, holes)
        if size(template.expr) > MAX_NODES:
            raise InputError(f"it has more than {MAX_NODES} nodes")
        for number, name in enumerate(holes):
            if len(set(map(len, template.sites(number)))) > 1:
                raise InputError(f"{name} has different numbers of arguments")
        if not (used := [name for name in mentioned if name in names]):
            raise InputError(f"it names no column; the columns are {listed(names)}")
        refuse_mistyped_columns(constants, names, used, "if it is a constant, give it another name")
        return template

    def sites(self, hole: int) -> list[Site]:
        return list(dict.fromkeys(part.operands for part in parts_of(self.expr) if is_call(part) and part.slot == hole))

    def filled(self, filling: Filling) -> Tree:
        """The named constants have the first slots."""
        slots = count(len(self.constants))
        formulas = [with_new_slots(formula, slots) for formula in filling.formulas]

        def fill(part: Expr) -> Expr:
            if part.op == Op.CONSTANT and part.slot != FIXED:
                return part._replace(value=filling.constants[part.slot].value)
            return substituted(formulas[part.slot], part.operands) if is_call(part) else part

        return flatten(mapped(self.expr, fill))

    def filling_of(self, tree: Tree) -> Filling | None:
        """None unless the tree has this shape, with each named constant fitted on its own. Slots are as `numbered`."""
        constants: dict[int, Expr] = {}
        formulas: dict[int, Expr] = {}

        def takes(pattern: Expr, part: Expr) -> bool:
            if pattern.op == Op.CONSTANT:
                return part.op == Op.CONSTANT and part.slot >= 0 and constants.setdefault(pattern.slot, part) == part
            if not is_call(pattern):
                return pattern == part
            formula = formulas.get(pattern.slot) or _in_arguments(part, pattern.operands)
            return (
                formula is not None
                and substituted(formulas.setdefault(pattern.slot, formula), pattern.operands) == part
            )

        if not matches(self.expr, nest(numbered(tree)), takes):
            return None
        named = {part.slot for part in constants.values()}
        inner = {part.slot for formula in formulas.values() for part in parts_of(formula) if part.op == Op.CONSTANT}
        if len(named) < len(constants) or named & inner:
            return None
        return Filling(*(tuple(found[at] for at in range(len(found))) for found in (constants, formulas)))


def _in_arguments(expr: Expr, arguments: Site) -> Expr | None:
    if expr in arguments:
        return variable(arguments.index(expr))
    operands = [found for operand in expr.operands if (found := _in_arguments(operand, arguments))]
    return (
        None
        if expr.op == Op.VARIABLE or len(operands) < len(expr.operands)
        else expr._replace(operands=tuple(operands))
    )


def _check_names(
    holes: Sequence[str], constants: Sequence[str], names: Sequence[str], target: str, functions: Functions
) -> None:
    if target in constants:
        raise InputError(f"it uses the target {target}; give only the right-hand side")
    if len(constants) > MAX_CONSTANTS or len(holes) > MAX_HOLES:
        raise InputError(f"it may have at most {MAX_CONSTANTS} named constants and {MAX_HOLES} formulas to find")
    for name in holes:
        if name in names or name in constants:
            raise InputError(
                f"{name} is a {'column' if name in names else 'constant'}; write {name}*(...) for a product"
            )
        if len(name) > 2 and name.lower() in FUNCTION_NAMES:
            raise InputError(
                f"did you mean {name.lower()} for {name}? If it is a formula to find, give it another name"
            )
    if clash := [function.name for function in functions if function.name in constants]:
        raise InputError(f"{clash[0]} is one of your functions, and needs its arguments")


def _check_arguments(name: str, arguments: Site, n_inputs: int) -> None:
    if not arguments or len(set(arguments)) < len(arguments):
        raise InputError(f"{name} needs one or more arguments, all different")
    for argument in arguments:
        leaves = [part for part in parts_of(argument) if not part.operands and part.slot != FIXED]
        if not leaves or any(leaf.op == Op.CONSTANT or leaf.slot >= n_inputs for leaf in leaves):
            raise InputError(f"each argument of {name} must be a column, or a formula of columns and numbers")
