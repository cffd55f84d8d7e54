"""The user's own functions. A tree holds them written out, and they are recognised again by their bodies.

In a nested expression, a call is a variable that has operands; its slot is the function's number.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from keyword import iskeyword
from typing import NamedTuple

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import FUNCTION_NAMES, RESERVED_NAMES, Calls, parse
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import FIXED, FREE, Expr, Tree, flatten, nest, variable

MAX_ARGUMENTS = 6
_DEFINITION = re.compile(r"\s*(\w+)\s*\(([\w\s,]*)\)\s*=(?!=)(.*)", re.DOTALL)


class Function(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    body: Expr  # its variables are the parameters, and other functions are written out
    definition: str

    def applied(self, arguments: Sequence[Expr]) -> Expr:
        if len(arguments) != len(self.parameters):
            raise InputError(f"{self.name} takes the arguments {', '.join(self.parameters)}")
        return substituted(self.body, arguments)


Functions = tuple[Function, ...]


@lru_cache(maxsize=64)
def read_functions(definitions: tuple[str, ...]) -> Functions:
    """Each may call those before it."""
    functions: list[Function] = []
    for definition in definitions:
        if not (parts := _DEFINITION.fullmatch(definition)):
            raise InputError(f"functions: write {definition!r:.60} like logistic(u) = 1/(1 + exp(-u))")
        try:
            functions.append(_defined(parts[1], tuple(map(str.strip, parts[2].split(","))), parts[3], functions))
        except InputError as error:
            raise InputError(f"functions: {parts[1]:.60}: {error}") from None
    return tuple(functions)


def _defined(name: str, parameters: tuple[str, ...], formula: str, earlier: Sequence[Function]) -> Function:
    taken = {*FUNCTION_NAMES, *RESERVED_NAMES, *(function.name for function in earlier)}
    for word in name, *parameters:
        if not word.isidentifier() or iskeyword(word) or word in taken:
            raise InputError(f"{word!r:.60} cannot be the name of a function or of its argument")
        taken.add(word)
    if len(parameters) > MAX_ARGUMENTS:
        raise InputError(f"a function takes at most {MAX_ARGUMENTS} arguments")
    body = nest(parse(formula, parameters, calls=calls_of(earlier)))
    used = {part.slot for part in parts_of(body) if part.op == Op.VARIABLE}
    if unused := [parameter for slot, parameter in enumerate(parameters) if slot not in used]:
        raise InputError(f"its formula does not use {unused[0]}")
    if not body.operands:
        raise InputError("its formula is only its argument")
    return Function(name, parameters, body, f"{name}({', '.join(parameters)}) = {' '.join(formula.split())}")


def calls_of(functions: Sequence[Function]) -> Calls:
    return {function.name: function.applied for function in functions}


def is_call(expr: Expr) -> bool:
    return expr.op == Op.VARIABLE and bool(expr.operands)


def parts_of(expr: Expr) -> Iterator[Expr]:
    yield expr
    for operand in expr.operands:
        yield from parts_of(operand)


def mapped(expr: Expr, rule: Callable[[Expr], Expr]) -> Expr:
    """Each part replaced by what the rule makes of it, from the leaves up."""
    return rule(expr._replace(operands=tuple(mapped(operand, rule) for operand in expr.operands)))


def substituted(expr: Expr, values: Sequence[Expr]) -> Expr:
    """With these in place of its variables."""
    return mapped(expr, lambda part: values[part.slot] if part.op == Op.VARIABLE and not part.operands else part)


def with_new_slots(expr: Expr, slots: Iterator[int]) -> Expr:
    """Its fitted constants numbered from these, so that copies stay tied and other parts stay apart."""
    new: dict[int, int] = {}

    def renumbered(part: Expr) -> Expr:
        if part.op != Op.CONSTANT or part.slot == FIXED:
            return part
        if part.slot == FREE or part.slot not in new:
            new[part.slot] = next(slots)
        return part._replace(slot=new[part.slot])

    return mapped(expr, renumbered)


def matches(pattern: Expr, expr: Expr, takes: Callable[[Expr, Expr], bool]) -> bool:
    """`takes` says what a variable or a fitted constant of the pattern may stand for."""
    if pattern.op == Op.VARIABLE or (pattern.op == Op.CONSTANT and pattern.slot != FIXED):
        return takes(pattern, expr)
    if not pattern.operands or pattern.op != expr.op:
        return pattern == expr
    return all(matches(*pair, takes) for pair in zip(pattern.operands, expr.operands, strict=True))


def abridged(expr: Expr, functions: Functions) -> Expr:
    """With calls in place of the functions' bodies. A later function may hold an earlier one, so it comes first."""
    for number, function in reversed(list(enumerate(functions))):
        bound: dict[int, Expr] = {}
        if expr.op == function.body.op and matches(function.body, expr, partial(_binds, bound)):
            return Expr(Op.VARIABLE, tuple(abridged(bound[slot], functions) for slot in sorted(bound)), 0.0, number)
    return expr._replace(operands=tuple(abridged(part, functions) for part in expr.operands)) if functions else expr


def _binds(bound: dict[int, Expr], parameter: Expr, argument: Expr) -> bool:
    return bound.setdefault(parameter.slot, argument) == argument


def written_out(expr: Expr, functions: Functions) -> Expr:
    return mapped(expr, lambda part: functions[part.slot].applied(part.operands) if is_call(part) else part)


def outlined(expr: Expr, first_slot: int) -> tuple[Expr, list[Expr]]:
    """With a further variable for each outermost call, and those calls."""
    calls: list[Expr] = []

    def outline(part: Expr) -> Expr:
        if not is_call(part):
            return part._replace(operands=tuple(map(outline, part.operands)))
        if part not in calls:
            calls.append(part)
        return variable(first_slot + calls.index(part))

    return outline(expr), calls


def written_by_name(
    tree: Tree,
    functions: Functions,
    symbols: Sequence[str],
    write: Callable[[Tree, Sequence[str]], str],
    call: Callable[[Function, str], str] = lambda function, arguments: f"{function.name}({arguments})",
) -> str:
    """Lets any writer of trees show calls: to it, each is a variable whose symbol is the call's text."""

    def text(expr: Expr) -> str:
        outline, calls = outlined(expr, len(symbols))
        texts = [call(functions[part.slot], ", ".join(map(text, part.operands))) for part in calls]
        return write(flatten(outline), [*symbols, *texts])

    return text(abridged(nest(tree), functions)) if functions else write(tree, symbols)


def used_in(tree: Tree, functions: Functions) -> list[Function]:
    numbers = {part.slot for part in parts_of(abridged(nest(tree), functions)) if is_call(part)}
    return [functions[number] for number in sorted(numbers)]
