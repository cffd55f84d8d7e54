"""Reads a formula into a tree. Python's parser gives the syntax; nothing is ever evaluated."""

import ast
import math
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.primitives import PRIMITIVES, Op
from hgsfi_dist.expression.tree import FIXED, MAX_DEPTH, MAX_NODES, Expr, Tree, constant, flatten, variable

MAX_CHARACTERS = 50_000

_OPERATORS = {ast.Add: Op.ADD, ast.Sub: Op.SUB, ast.Mult: Op.MUL, ast.Div: Op.DIV, ast.Pow: Op.POW}
_PRINTED = {p.spelling.removesuffix("(u)"): op for op, p in PRIMITIVES.items() if p.spelling.endswith("(u)")}
_SYNONYMS = {"ln": Op.LOG, "asin": Op.ARCSIN, "acos": Op.ARCCOS, "atan": Op.ARCTAN, "int": Op.INT}
_FUNCTIONS = _PRINTED | _SYNONYMS | {"sq": Op.SQUARE, "square": Op.SQUARE, "step": Op.STEP}
_OF_TWO = {"min": Op.MIN, "minimum": Op.MIN, "max": Op.MAX, "maximum": Op.MAX}
_LOG_BASES = {"log10": 10, "log2": 2}
_PATTERNS = {op: ast.parse(p.spelling, mode="eval").body for op, p in PRIMITIVES.items() if p.plain or op == Op.STEP}

# A printed formula may use these, so no column can. A column called erf, maximum or the like keeps its name, and
# the search does without that function.
RESERVED_NAMES = frozenset(_PRINTED) - {"erf"} | {"pi", "where", "clip"}


FUNCTION_NAMES = frozenset({*_FUNCTIONS, *_OF_TWO, *_LOG_BASES, "heaviside", "where", "clip"})

Calls = Mapping[str, Callable[[tuple[Expr, ...]], Expr]]  # by name: what to put for a call with these arguments


def parse(text: str, variables: Sequence[str], constants: Sequence[str] = (), calls: Calls | None = None) -> Tree:
    """The tree of a formula. Its numbers are FIXED; its named constants take slots from 0, and the value 1."""
    leaves = {"pi": constant(math.pi, FIXED)}
    leaves |= {name: constant(1.0, slot) for slot, name in enumerate(constants)}
    leaves |= {name: variable(column) for column, name in enumerate(variables)}
    expr = _read(_syntax(text), leaves, calls or {}, 1)
    tree = flatten(_within_limits(expr) if calls else expr)
    if len(tree) > MAX_NODES:
        raise InputError(f"the formula has {len(tree)} nodes; the limit is {MAX_NODES}")
    return tree


def names_in(text: str) -> tuple[str, ...]:
    """The variables and named constants of a formula, in order of appearance."""
    nodes = list(ast.walk(_syntax(text)))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    other = {"pi"} | {node.target.id for node in nodes if isinstance(node, ast.NamedExpr)}
    names = [node for node in nodes if isinstance(node, ast.Name) and node not in called]
    names.sort(key=lambda node: node.col_offset)
    return tuple(dict.fromkeys(node.id for node in names if node.id not in other))


def called_in(text: str) -> tuple[str, ...]:
    """The names that a formula calls, other than our functions."""
    called = [node.func for node in ast.walk(_syntax(text)) if isinstance(node, ast.Call)]
    names = sorted((node.col_offset, node.id) for node in called if isinstance(node, ast.Name))
    return tuple(dict.fromkeys(name for _, name in names if name not in FUNCTION_NAMES))


def _within_limits(expr: Expr) -> Expr:
    """Calls inside calls can multiply a formula's size, so the count stops at the limit."""
    waiting = [(expr, 1)]
    for _ in range(MAX_NODES):
        part, level = waiting.pop()
        if level > MAX_DEPTH:
            raise _too_deep()
        if not (waiting := waiting + [(operand, level + 1) for operand in part.operands]):
            return expr
    raise InputError(f"with its functions written out, the formula passes the limit of {MAX_NODES} nodes")


def _syntax(text: str) -> ast.expr:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the formula has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    # Python would read the rest as a comment, and a different formula would be fitted in silence.
    if "#" in text:
        raise InputError(f"cannot read the formula {_brief(text)}: it contains #")
    try:
        return ast.parse(" ".join(text.split()), mode="eval").body
    except (RecursionError, MemoryError):
        raise _too_deep() from None
    except (SyntaxError, ValueError) as error:
        raise InputError(f"cannot read the formula {_brief(text)}: {error.args[0]}") from None


def _read(node: ast.AST, leaves: dict[str, Expr], calls: Calls, level: int) -> Expr:
    if level > MAX_DEPTH:
        raise _too_deep()

    def applied(op: Op, *operands: ast.AST) -> Expr:
        return Expr(op, tuple(_read(operand, leaves, calls, level + 1) for operand in operands))

    match node:
        case ast.Name(name):
            return leaves.get(name) or _refuse_unknown("name", name, list(leaves))
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            if not abs(number) <= 1.7976931348623157e308:
                raise InputError("a number in the formula is too large for float64")
            return constant(number, FIXED)
        case ast.UnaryOp(ast.USub(), ast.Constant() as literal):
            return constant(-_read(literal, leaves, calls, level).value, FIXED)
        case ast.UnaryOp(ast.USub(), operand):
            return applied(Op.NEG, operand)
        case ast.UnaryOp(ast.UAdd(), operand):
            return _read(operand, leaves, calls, level + 1)
        case ast.BinOp(base, ast.Pow(), ast.Constant(2)):
            return applied(Op.SQUARE, base)
        case ast.BinOp(op=ast.BitXor()):
            raise InputError("write a power with **, not ^")
        case ast.Call(ast.Name(name), operands, []) if name in calls:
            return _within_limits(calls[name](applied(Op.ADD, *operands).operands))
        case ast.Call() | ast.BinOp(left=ast.Call(), op=ast.Pow()):
            for op, pattern in _PATTERNS.items():
                if _matches(pattern, node, bound := dict[str, ast.AST]()):
                    return applied(op, *(bound[name] for name in "uv" if name in bound))
    match node:
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return applied(_OPERATORS[type(operator)], left, right)
        case ast.Call(ast.Name(name), [operand], []) if name in _FUNCTIONS:
            return applied(_FUNCTIONS[name], operand)
        case ast.Call(ast.Name(name), [left, right], []) if name in _OF_TWO:
            return applied(_OF_TWO[name], left, right)
        case ast.Call(ast.Name(name)) if name in _OF_TWO:
            raise InputError(f"{name} takes two arguments")
        case ast.Call(ast.Name(name), [operand], []) if name in _LOG_BASES:
            return Expr(Op.DIV, (applied(Op.LOG, operand), constant(math.log(_LOG_BASES[name]), FIXED)))
        case ast.Call(ast.Name(name)) if name in _FUNCTIONS or name in _LOG_BASES:
            raise InputError(f"{name} takes one argument")
        case ast.Call(ast.Name(name)):
            return _refuse_unknown("function", name, [*_PRINTED, *_LOG_BASES, "min", "max", "step", *calls])
    raise InputError(f"a formula holds only numbers, names, + - * / ** and functions: found {type(node).__name__}")


def _matches(pattern: object, node: object, bound: dict[str, ast.AST]) -> bool:
    """Whether the node spells such a primitive. `bound` receives its operands u and v."""
    match pattern, node:
        case ast.Name("u" | "v" as name), ast.AST():
            bound[name] = node
            return True
        case ast.Name("t"), ast.Name(name):
            return isinstance(named := bound.setdefault("t", node), ast.Name) and named.id == name
        case ast.NamedExpr(target, value), ast.Name():
            return _matches(target, node, bound) and _matches(value, node, bound)
        case ast.AST(), ast.AST() if type(pattern) is type(node):
            return all(_matches(part, getattr(node, name), bound) for name, part in ast.iter_fields(pattern))
        case list(), list() if len(pattern) == len(node):
            return all(_matches(*pair, bound) for pair in zip(pattern, node, strict=True))
    return pattern == node


def _refuse_unknown(kind: str, name: str, known: list[str]) -> Expr:
    near = get_close_matches(name, known, 1)
    hint = f"did you mean {near[0]}?" if near else f"the {kind}s are {', '.join(known)}"
    raise InputError(f"unknown {kind} {_brief(name)} in the formula; {hint}")


def _too_deep() -> InputError:
    return InputError(f"the formula is nested past the limit of {MAX_DEPTH} levels")


def _brief(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")
