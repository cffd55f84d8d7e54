"""A formula as the source of a function in Python or C, which needs nothing of ours."""

import re
from collections.abc import Sequence

from hgsfi_dist.expression.primitives import HUGE, PRIMITIVES, Op
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.tree import Tree, fold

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


def to_python(tree: Tree, names: Sequence[str]) -> str:
    """`predict`, with an argument for each input: numbers or arrays."""
    formula = spell(tree, names)
    needed = set(re.findall(r"\b(\w+)\(", formula)) | set(re.findall(r"\bpi\b", formula))
    # An input may have the name of a function that NumPy's spelling needs.
    spare = {name: _unlike(name, names) for name in needed | {"float64"}}
    formula = re.sub(r"\b(\w+)\(", lambda call: f"{spare[call[1]]}(", formula)
    imports = {name: name if alias == name else f"{name} as {alias}" for name, alias in sorted(spare.items())}
    special = [f"from scipy.special import {imports.pop('erf')}"] if "erf" in imports else []
    used = sorted(set(tree["slot"][tree["op"] == Op.VARIABLE].tolist()))
    lines = [
        f"from numpy import {', '.join(imports.values())}",
        *special,
        *("", "", f"def predict({', '.join(names)}):"),
        *(f"    {names[slot]} = {spare['float64']}({names[slot]})" for slot in used),
        f"    return {formula}",
    ]
    return "\n".join(lines) + "\n"


def _unlike(name: str, taken: Sequence[str]) -> str:
    return _unlike(f"{name}_", taken) if name in taken else name


def to_c(tree: Tree, names: Sequence[str]) -> str:
    """`predict` in C99, for one row. The inputs come in an array, because a column's name may mean something in C."""
    helpers = {}

    def visit(op: Op, operands: tuple[str, ...], value: float, slot: int) -> str:
        if op is Op.CONSTANT:
            return f"({value!r})" if repr(value).startswith("-") else repr(value)
        if op is Op.VARIABLE:
            return f"x[{slot}]"
        if op not in _C_HELPERS:
            return _C_FORMS[op].format(*operands)
        name, parameters = f"op_{op.name.lower()}", ", ".join(f"double {u}" for u in "uv"[: len(operands)])
        helpers[op] = f"static double {name}({parameters}) {{ return {_C_HELPERS[op]}; }}\n\n"
        return f"{name}({', '.join(operands)})"

    body = fold(tree, visit)
    legend = "".join(f"/* x[{slot}]: {name} */\n" for slot, name in enumerate(names))
    function = f"double predict(const double x[])\n{{\n    return {body};\n}}\n"
    return f"#include <math.h>\n\n{''.join(helpers.values())}{legend}{function}"
