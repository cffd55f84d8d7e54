"""A formula as the source of a function in Python or C, which needs nothing of ours."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from hgsfi_dist.expression.calls import Function, Functions, used_in, written_by_name
from hgsfi_dist.expression.primitives import HUGE, PRIMITIVES, Op
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.tree import Tree, flatten, fold

_C_FORMS = {
    **{op: primitive.name.replace("arc", "a") + "({})" for op, primitive in PRIMITIVES.items()},
    **{op: f"({{}} {PRIMITIVES[op].name} {{}})" for op in (Op.ADD, Op.SUB, Op.MUL, Op.DIV)},
    Op.POW: "pow({}, {})",
    Op.NEG: "(-{})",
    Op.SQUARE: "pow({}, 2.0)",
    Op.INT: "trunc({})",
    Op.ABS: "fabs({})",
    Op.PROTECTED_POW: "pow(fabs({}), {})",
    Op.PROTECTED_SQRT: "sqrt(fabs({}))",
}
# These read an operand twice, so each becomes a function. As in NumPy, and unlike in fmin, a NaN stays one.
_C_HELPERS = {
    Op.MIN: "u < v || isnan(u) ? u : v",
    Op.MAX: "u > v || isnan(u) ? u : v",
    Op.STEP: "isnan(u) ? u : u < 0 ? 0.0 : 1.0",
    Op.PROTECTED_DIV: f"v == 0 ? {HUGE} : u / v",
    Op.PROTECTED_LOG: f"u == 0 ? -{HUGE} : u < 0 ? 0.0 : log(u)",
    Op.PROTECTED_ARCSIN: "asin(u < -1 ? -1.0 : u > 1 ? 1.0 : u)",
    Op.PROTECTED_ARCCOS: "acos(u < -1 ? -1.0 : u > 1 ? 1.0 : u)",
}


class Lookup(NamedTuple):
    """The values, for each group, of a tree's last variables."""

    column: str
    labels: Sequence[str]
    values: Sequence[Sequence[float]]


def to_python(tree: Tree, names: Sequence[str], functions: Functions = (), lookup: Lookup | None = None) -> str:
    """`predict`, with an argument for each input: numbers or arrays. With groups, the last is a label, or an array."""
    own, width = used_in(tree, functions), len(names) - (len(lookup.values[0]) if lookup else 0)
    formulas = [written_by_name(tree, functions, names, spell), *(spell(flatten(f.body), f.parameters) for f in own)]
    needed = {name for text in formulas for name in re.findall(r"\b(\w+)\(", text) + re.findall(r"\bpi\b", text)}
    needed = needed - {function.name for function in own} | {"float64", *["vectorize"] * bool(lookup)}
    # An input may have the name of a function that NumPy's spelling needs.
    taken = [*names, *(name for function in own for name in (function.name, *function.parameters))]
    spare = {name: _unlike(name, taken) for name in needed}
    called = spare | {function.name: _unlike(function.name, ["predict"]) for function in own}
    formula, *bodies = (re.sub(r"\b(\w+)\(", lambda call: f"{called[call[1]]}(", text) for text in formulas)
    imports = {name: name if alias == name else f"{name} as {alias}" for name, alias in sorted(spare.items())}
    special = [f"from scipy.special import {imports.pop('erf')}"] if "erf" in imports else []
    lines, arguments = [f"from numpy import {', '.join(imports.values())}", *special], list(names[:width])
    used = sorted(slot for slot in set(tree["slot"][tree["op"] == Op.VARIABLE].tolist()) if slot < width)
    steps = [f"{names[slot]} = {spare['float64']}({names[slot]})" for slot in used]
    if lookup:
        table, group = _unlike("CONSTANTS", taken), _unlike("group", taken)
        entries = (f"    {label!r}: {tuple(row)!r}," for label, row in zip(lookup.labels, lookup.values, strict=True))
        lines += ["", f"# {', '.join(names[width:])} by {lookup.column!r}", f"{table} = {{", *entries, "}"]
        arguments.append(group)
        for place, name in enumerate(names[width:]):
            steps.append(f'{name} = {spare["vectorize"]}(lambda label: {table}[f"{{label}}"][{place}])({group})')
    for function, body in zip(own, bodies, strict=True):
        lines += ["", "", f"def {called[function.name]}({', '.join(function.parameters)}):", f"    return {body}"]
    lines += ["", "", f"def predict({', '.join(arguments)}):", *(f"    {step}" for step in steps)]
    return "\n".join([*lines, f"    return {formula}"]) + "\n"


def _unlike(name: str, taken: Sequence[str]) -> str:
    return _unlike(f"{name}_", taken) if name in taken else name


def to_c(tree: Tree, names: Sequence[str], functions: Functions = (), lookup: Lookup | None = None) -> str:
    """`predict` in C99, for one row. The inputs come in an array, because a column's name may mean something in C.

    For the same reason the user's functions get a prefix. With groups, a second argument is the group's number.
    """
    helpers, count = {}, len(lookup.values[0]) if lookup else 0

    def write(outline: Tree, symbols: Sequence[str]) -> str:
        def visit(op: Op, operands: tuple[str, ...], value: float, slot: int) -> str:
            if op is Op.CONSTANT:
                return f"({value!r})" if repr(value).startswith("-") else repr(value)
            if op is Op.VARIABLE:
                return symbols[slot]
            if op not in _C_HELPERS:
                return _C_FORMS[op].format(*operands)
            helpers[op] = _c_function(f"op_{op.name.lower()}", "uv"[: len(operands)], _C_HELPERS[op])
            return f"op_{op.name.lower()}({', '.join(operands)})"

        return fold(outline, visit)

    def call(function: Function, arguments: str) -> str:
        return f"my_{function.name}({arguments})"

    inputs = [f"x[{slot}]" for slot in range(len(names) - count)]
    body = written_by_name(tree, functions, [*inputs, *(f"constants[group][{at}]" for at in range(count))], write, call)
    own = ""
    for function in used_in(tree, functions):
        parameters = [f"u{at}" for at in range(len(function.parameters))]
        own += _c_function(f"my_{function.name}", parameters, write(flatten(function.body), parameters))
    if lookup:
        own += f"/* {', '.join(names[len(inputs) :])} */\nstatic const double constants[][{count}] = {{\n"
        for number, (label, row) in enumerate(zip(lookup.labels, lookup.values, strict=True)):
            comment = json.dumps(label).replace("*", r"\x2a").replace("?", r"\x3f")
            own += f"    {{{', '.join(map(repr, row))}}}, /* group {number}: {comment} */\n"
        own += "};\n\n"
    legend = "".join(f"/* {symbol}: {name} */\n" for symbol, name in zip(inputs, names, strict=False))
    function_text = f"double predict(const double x[]{', int group' * bool(lookup)})\n{{\n    return {body};\n}}\n"
    return f"#include <math.h>\n\n{''.join(helpers.values())}{own}{legend}{function_text}"


def _c_function(name: str, parameters: Sequence[str], body: str) -> str:
    return f"static double {name}({', '.join(f'double {u}' for u in parameters)}) {{ return {body}; }}\n\n"
