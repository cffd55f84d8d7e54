"""A formula for other programs: SymPy, LaTeX and spreadsheets."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from hgsfi_dist.expression.calls import Function, Functions, written_by_name
from hgsfi_dist.expression.latex_text import GREEK, as_maths
from hgsfi_dist.expression.primitives import HUGE, PRIMITIVES, Op
from hgsfi_dist.expression.printing import Digits, spell_number
from hgsfi_dist.expression.tree import Tree, fold
from hgsfi_dist.text import printable

# How tightly a piece of text holds together, loosest first.
_SIGNED, _SUM, _PRODUCT, _POWER, _ATOM = range(5)


class _Text(NamedTuple):
    text: str
    binding: int = _ATOM


class _Form(NamedTuple):
    template: str  # with the operands as @u and @v
    binding: int = _ATOM
    needs: tuple[int, ...] = (_SIGNED, _SIGNED)  # how tightly each operand must bind to go without brackets


_SPREADSHEET = {
    **{op: _Form(f"{primitive.name.upper().replace('ARC', 'A')}(@u)") for op, primitive in PRIMITIVES.items()},
    Op.ADD: _Form("@u+@v", _SUM, (_SIGNED, _SUM)),
    Op.SUB: _Form("@u-@v", _SUM, (_SIGNED, _PRODUCT)),
    Op.MUL: _Form("@u*@v", _PRODUCT, (_PRODUCT, _POWER)),
    Op.DIV: _Form("@u/@v", _PRODUCT, (_PRODUCT, _POWER)),
    Op.POW: _Form("@u^@v", _POWER, (_ATOM, _ATOM)),
    Op.NEG: _Form("-@u", _SIGNED, (_ATOM,)),  # a spreadsheet reads -A2^2 as (-A2)^2
    Op.SQUARE: _Form("@u^2", _POWER, (_ATOM,)),
    Op.LOG: _Form("LN(@u)"),
    Op.INT: _Form("TRUNC(@u)"),
    Op.MIN: _Form("MIN(@u,@v)"),
    Op.MAX: _Form("MAX(@u,@v)"),
    Op.STEP: _Form("IF(@u<0,0,1)"),
    Op.PROTECTED_DIV: _Form(f"IFERROR(@u/@v,{HUGE:G})", _ATOM, (_PRODUCT, _POWER)),
    Op.PROTECTED_POW: _Form("ABS(@u)^@v", _POWER, (_SIGNED, _ATOM)),
    Op.PROTECTED_SQRT: _Form("SQRT(ABS(@u))"),
    Op.PROTECTED_LOG: _Form(f"LET(arg,@u,IF(arg>0,LN(arg),IF(arg=0,-{HUGE:G},0)))"),
    Op.PROTECTED_ARCSIN: _Form("ASIN(MAX(-1,MIN(1,@u)))"),
    Op.PROTECTED_ARCCOS: _Form("ACOS(MAX(-1,MIN(1,@u)))"),
}

_LATEX = {
    **{op: _Form(rf"\{primitive.name}\left(@u\right)", _POWER) for op, primitive in PRIMITIVES.items()},
    Op.ADD: _Form("@u + @v", _SUM, (_SIGNED, _SUM)),
    Op.SUB: _Form("@u - @v", _SUM, (_SIGNED, _PRODUCT)),
    Op.MUL: _Form(r"@u \cdot @v", _PRODUCT, (_PRODUCT, _PRODUCT)),
    Op.DIV: _Form(r"\frac{@u}{@v}", _POWER),
    Op.POW: _Form("@u^{@v}", _POWER, (_ATOM, _SIGNED)),
    Op.NEG: _Form("-@u", _SIGNED, (_PRODUCT,)),
    Op.SQUARE: _Form("@u^{2}", _POWER, (_ATOM,)),
    Op.SQRT: _Form(r"\sqrt{@u}", _POWER),
    Op.INT: _Form(r"\mathrm{trunc}\left(@u\right)", _POWER),
    Op.ABS: _Form(r"\left|@u\right|"),
    Op.MIN: _Form(r"\min\left(@u, @v\right)", _POWER),
    Op.MAX: _Form(r"\max\left(@u, @v\right)", _POWER),
    Op.STEP: _Form(r"\mathrm{step}\left(@u\right)", _POWER),
    Op.ERF: _Form(r"\mathrm{erf}\left(@u\right)", _POWER),
    Op.PROTECTED_DIV: _Form(r"\mathrm{div}_{p}\left(@u, @v\right)", _POWER),
    Op.PROTECTED_POW: _Form(r"\left|@u\right|^{@v}", _POWER),
    Op.PROTECTED_SQRT: _Form(r"\sqrt{\left|@u\right|}", _POWER),
    **{
        op: _Form(rf"\{PRIMITIVES[op].name}_{{p}}\left(@u\right)", _POWER)
        for op in (Op.PROTECTED_LOG, Op.PROTECTED_ARCSIN, Op.PROTECTED_ARCCOS)
    },
}


def to_sympy(tree: Tree, names: Sequence[str]) -> Any:
    """A SymPy expression in plain symbols of these names, whatever SymPy itself means by them."""
    from hgsfi_dist.expression.symbolic import symbolic  # SymPy takes long to import

    return symbolic(tree, names)


def to_latex(tree: Tree, names: Sequence[str], digits: Digits = 6, functions: Functions = ()) -> str:
    """LaTeX for maths mode, with constants rounded. A subscript p marks a protected primitive."""

    def write(outline: Tree, symbols: Sequence[str]) -> str:
        return _write(outline, symbols, lambda value: _latex_number(value, digits), _LATEX, r"\left(%s\right)")

    def call(function: Function, arguments: str) -> str:
        return rf"\mathrm{{{as_maths(function.name)}}}\left({arguments}\right)"

    return written_by_name(tree, functions, [latex_name(name) for name in names], write, call)


def to_spreadsheet(tree: Tree, cells: Sequence[str]) -> str:
    """A spreadsheet formula, with its `=`, that reads the inputs from cells such as A2."""
    return "=" + _write(tree, cells, _spreadsheet_number, _SPREADSHEET, "(%s)")


def _write(
    tree: Tree, symbols: Sequence[str], number: Callable[[float], _Text], forms: dict[Op, _Form], brackets: str
) -> str:
    def visit(op: Op, operands: tuple[_Text, ...], value: float, slot: int) -> _Text:
        if op is Op.CONSTANT:
            return number(value)
        if op is Op.VARIABLE:
            return _Text(symbols[slot])
        form = forms[op]
        texts = {}
        for mark, (text, binding), needed in zip(("@u", "@v"), operands, form.needs, strict=False):
            if text.startswith("-") and not form.template.startswith(mark):
                binding = _SIGNED  # a sign may open a sum or product, but not follow an operator
            texts[mark] = text if binding >= needed else brackets % text
        return _Text(re.sub("@[uv]", lambda mark: texts[mark[0]], form.template), form.binding)

    return fold(tree, visit).text


def _spreadsheet_number(value: float) -> _Text:
    if value == math.pi:
        return _Text("PI()")
    return _Text(repr(value).upper().removesuffix(".0"), _PRODUCT if value < 0 else _ATOM)


def _latex_number(value: float, digits: Digits) -> _Text:
    if value == math.pi:
        return _Text(r"\pi")
    written = f"{value:.{digits}g}" if isinstance(digits, int) else spell_number(value, digits)
    text, _, exponent = written.partition("e")
    if exponent:
        return _Text(rf"{text} \cdot 10^{{{int(exponent)}}}", _PRODUCT)
    return _Text(text, _PRODUCT if value < 0 else _ATOM)


def latex_name(name: str) -> str:
    if parts := re.fullmatch(rf"(?:({GREEK.pattern})|([A-Za-z]))(?:_?([0-9]+))?", name):
        greek, letter, index = parts.groups()
        return (letter or f"\\{greek}") + (f"_{{{index}}}" if index else "")
    return rf"\mathit{{{as_maths(printable(name))}}}"
