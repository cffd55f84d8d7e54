"""Spells a tree as a NumPy expression that does the same operations in the same order."""

import math
import re
from collections.abc import Mapping, Sequence
from enum import IntEnum, auto
from itertools import count
from typing import NamedTuple

from numpy import format_float_scientific

from hgsfi_dist.expression.primitives import PRIMITIVES, Op
from hgsfi_dist.expression.tree import Tree, fold


class _Binding(IntEnum):
    SUM = auto()
    SIGN = auto()  # looser than in Python, so that a*(-b) keeps its brackets
    PRODUCT = auto()
    POWER = auto()
    ATOM = auto()


class _Text(NamedTuple):
    text: str
    binding: _Binding

    def at_least(self, needed: _Binding) -> str:
        return self.text if self.binding >= needed else f"({self.text})"


# How tightly the result binds, then what each operand needs. Any other primitive is a function call.
_BINDINGS = {
    Op.ADD: (_Binding.SUM, _Binding.SUM, _Binding.PRODUCT),
    Op.SUB: (_Binding.SUM, _Binding.SUM, _Binding.PRODUCT),
    Op.MUL: (_Binding.PRODUCT, _Binding.SIGN, _Binding.POWER),
    Op.DIV: (_Binding.PRODUCT, _Binding.SIGN, _Binding.POWER),
    Op.POW: (_Binding.POWER, _Binding.ATOM, _Binding.ATOM),
    Op.NEG: (_Binding.SIGN, _Binding.POWER),
    Op.SQUARE: (_Binding.POWER, _Binding.ATOM),
    Op.PROTECTED_DIV: (_Binding.ATOM, _Binding.SIGN, _Binding.SUM),
    Op.PROTECTED_POW: (_Binding.POWER, _Binding.SUM, _Binding.ATOM),
}
_CALL = (_Binding.ATOM, _Binding.SUM, _Binding.SUM)
_PLACEHOLDER = re.compile(r"\b[uvt]\b")
_MOST_ZEROS = 3  # that pad a number written without an exponent
_WHOLE_NUMBER = re.compile(r"-?\d+")


# Significant digits: for all constants, or for each by its value. Without any, a constant is written in full.
Digits = int | Mapping[float, int] | None


def spell(tree: Tree, variables: Sequence[str], digits: Digits = None, constants: Sequence[str] = ()) -> str:
    """The formula, with constants at full precision unless `digits` rounds them, or `constants` names them by slot."""
    spare_names = (name for i in count(1) if (name := f"_{i}") not in variables)

    def visit(op: Op, operands: tuple[_Text, ...], value: float, slot: int) -> _Text:
        if op == Op.VARIABLE:
            return _Text(variables[slot], _Binding.ATOM)
        if op == Op.CONSTANT and 0 <= slot < len(constants):
            return _Text(constants[slot], _Binding.ATOM)
        if op == Op.CONSTANT:
            text = spell_number(value, digits)
            return _Text(text, _Binding.SIGN if text.startswith("-") else _Binding.ATOM)
        if op in (Op.POW, Op.PROTECTED_POW):
            operands = _safe_for_integer_columns(*operands)
        binding, *needed = _BINDINGS.get(op, _CALL)
        parts = {name: part.at_least(need) for name, part, need in zip("uv", operands, needed, strict=False)}
        spelling = PRIMITIVES[op].spelling
        if named := re.search(r"\(t := ([uv])\)", spelling):
            if parts[named[1]].isidentifier():
                spelling, parts["t"] = spelling.replace(named[0], "t"), parts[named[1]]
            else:
                parts["t"] = next(spare_names)
        text = _PLACEHOLDER.sub(lambda found: parts[found[0]], spelling)
        return _Text(text, _Binding.SIGN if text.startswith("-") and binding > _Binding.SIGN else binding)

    return fold(tree, visit).text


def spell_number(value: float, digits: Digits = None) -> str:
    if value == math.pi:
        return "pi"
    if value.is_integer() and abs(value) < 1e6:
        return str(int(value))
    if isinstance(digits, Mapping):
        return _short(value, digits.get(value))
    if digits is None:
        return repr(value)
    rounded = f"{value:.{digits}g}"
    # 1.00004 must not pass for an exact 1.
    return f"{value:#.{digits}g}".rstrip(".") if _WHOLE_NUMBER.fullmatch(rounded) else rounded


def _short(value: float, digits: int | None) -> str:
    """Trailing zeros stay, so that 2.00 does not pass for an exact 2. A timestamp is written out."""
    text = repr(value) if digits is None else f"{value:#.{digits}g}"
    if float(text) == value:
        text = format_float_scientific(value, trim="-") if abs(value) >= 1e6 else repr(value)
    mantissa, _, exponent = text.partition("e")
    if not exponent:
        return text.rstrip(".")
    zeros = int(exponent) - len(mantissa.partition(".")[2])
    if 0 < int(exponent) < 15 and zeros <= _MOST_ZEROS:
        return repr(float(text)).removesuffix(".0")
    return f"{mantissa}e{int(exponent)}"


def _safe_for_integer_columns(base: _Text, exponent: _Text) -> tuple[_Text, _Text]:
    """NumPy refuses an integer to a negative integer power, so such literals get a decimal point."""
    if _WHOLE_NUMBER.fullmatch(base.text):
        base = base._replace(text=base.text + ".0")
    if exponent.text.startswith("-") and _WHOLE_NUMBER.fullmatch(exponent.text):
        exponent = exponent._replace(text=exponent.text + ".0")
    return base, exponent
