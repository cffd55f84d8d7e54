"""The formulas that a search starts from: the user's, and a template's first filling."""

import math
from collections.abc import Sequence
from itertools import count

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.names import listed
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.calls import Functions, abridged, calls_of, with_new_slots, written_out
from hgsfi_dist.expression.parsing import names_in, parse
from hgsfi_dist.expression.primitives import PRIMITIVES, Op
from hgsfi_dist.expression.simplify import simplify
from hgsfi_dist.expression.tree import (
    FIXED,
    FREE,
    Expr,
    Tree,
    apply,
    constant,
    constants_of,
    flatten,
    nest,
    numbered,
    sum_of,
    unnumbered,
    variable,
    with_constants,
)
from hgsfi_dist.fitting.bounds import Bounds
from hgsfi_dist.fitting.descent import Form
from hgsfi_dist.fitting.starts import search_start
from hgsfi_dist.kernels.predict import predict
from hgsfi_dist.knowledge.knowledge import Knowledge
from hgsfi_dist.knowledge.mistyping import refuse_mistyped_columns
from hgsfi_dist.knowledge.template import Filling, Template
from hgsfi_dist.methods.frontier.genome.admission import Breach
from hgsfi_dist.methods.frontier.genome.editing import MAX_GENES
from hgsfi_dist.methods.frontier.language import Language
from hgsfi_dist.structure.reading import genes_of

_MOST_LOOSE = 6  # arguments
_ENDS = ((Op.MAX, 0), (Op.MIN, 1))


def read_starts(formulas: Sequence[str], data: Dataset, knowledge: Knowledge | None) -> list[Tree]:
    """Named constants get their values from a search."""
    trees = shaped_starts(formulas, data.names, knowledge)
    return [unnumbered(started(numbered(tree), data)[0]) if np.isnan(tree["value"]).any() else tree for tree in trees]


def shaped_starts(formulas: Sequence[str], names: Sequence[str], knowledge: Knowledge | None) -> list[Tree]:
    trees = [read_start(formula, names, knowledge.functions if knowledge else ()) for formula in formulas]
    for place, tree in enumerate(trees if knowledge else ()):
        assert knowledge is not None
        trees[place] = tree = flatten(_held_as_in(knowledge.template.expr, nest(tree)))
        if knowledge.template.filling_of(_with_values(tree)) is None:
            raise InputError(f"start formula {place + 1} is not the template with its holes filled in")
    return trees


def _with_values(tree: Tree) -> Tree:
    """Any will do, to check its shape."""
    valued = tree.copy()
    valued["value"] = np.nan_to_num(tree["value"], nan=1.5)
    return valued


def read_start(formula: str, names: Sequence[str], functions: Functions = ()) -> Tree:
    """Its numbers are to be fitted, but for whole and half exponents, and the 0 or 1 that ends a max or min.

    A named constant is NaN.
    """
    mentioned = names_in(formula)
    constants, used = ([name for name in mentioned if (name in names) == is_column] for is_column in (False, True))
    if constants and not used:
        raise InputError(f"the start formula {formula!r:.60} names no column; the columns are {listed(names)}")
    refuse_mistyped_columns(constants, names, used, "if it is a constant, give it another name")

    def freed(part: Expr, parent: Op | None = None) -> Expr:
        if part.op != Op.CONSTANT:
            last = len(part.operands) - 1
            return part._replace(
                operands=tuple(freed(p, part.op if at == last else None) for at, p in enumerate(part.operands))
            )
        if part.slot != FIXED:
            return part._replace(value=math.nan)
        is_simple = (parent == Op.POW and (2 * part.value).is_integer()) or (parent, part.value) in _ENDS
        return part if is_simple else part._replace(slot=FREE)

    expr = freed(abridged(nest(parse(formula, names, constants, calls_of(functions))), functions))
    return unnumbered(flatten(written_out(with_new_slots(expr, count()), functions)))


def _held_as_in(template: Expr, expr: Expr) -> Expr:
    if template.op == expr.op == Op.CONSTANT and template.slot == FIXED and template.value == expr.value:
        return template
    if template.op != expr.op or template.op == Op.VARIABLE:
        return expr
    return expr._replace(operands=tuple(map(_held_as_in, template.operands, expr.operands)))


def started(tree: Tree, data: Dataset) -> tuple[Tree, float]:
    """With the best values found for its numbered constants, from those that are not NaN; and its error."""
    given = constants_of(tree)
    if len(given):
        unbounded = Bounds(np.full(len(given), -np.inf), np.full(len(given), np.inf))
        found = search_start(Form(tree), given, unbounded, data, 0)
        tree = with_constants(tree, np.nan_to_num(given, nan=1.0) if found is None else found)
    return tree, float(np.nan_to_num(np.sum((predict(tree, data.inputs) - data.target) ** 2), nan=np.inf))


def first_filling(template: Template, data: Dataset) -> Tree:
    """The template with a number in each hole: 1, unless fitting those numbers does far better."""
    named, tried = (constant(math.nan),) * len(template.constants), []
    for number in [constant(1.0, FIXED), constant(math.nan)][: 1 + bool(template.holes)]:
        tried.append(started(numbered(template.filled(Filling(named, (number,) * len(template.holes)))), data))
    return tried[0][0] if tried[0][1] < 1.5 * tried[-1][1] else tried[-1][0]


def loosely_filled(first: Tree, hole: int, knowledge: Knowledge, data: Dataset) -> Tree:
    """The first filling, with a power law and an offset in every hole but this one.

    Beside the best formula's other holes, which may be long approximations, this hole's law may never show.
    """
    filling, formulas = knowledge.template.filling_of(first), []
    assert filling is not None
    for other, formula in zip(knowledge.holes, filling.formulas, strict=True):
        terms, product = [constant(0.01 * formula.value)], constant(formula.value)
        for at, column in enumerate(other.table(coherent=False).columns[:_MOST_LOOSE]):
            if column.low > 0:
                product = apply(Op.MUL, product, apply(Op.POW, variable(at), constant(0.01)))
            else:
                terms.append(apply(Op.MUL, constant(0.0), variable(at)))
        terms = [product, *terms[not product.operands :]]
        formulas.append(formula if other is knowledge.holes[hole] else sum_of([(1.0, term) for term in terms]))
    return started(numbered(knowledge.template.filled(filling._replace(formulas=tuple(formulas)))), data)[0]


def check_starts(starts: Sequence[Tree], language: Language) -> None:
    """Each is built upon, or refused."""
    for number, tree in enumerate(starts, 1):
        tree = _with_values(tree)
        breach, cause = language.breach(tree if language.functions else simplify(tree, ops=language.ops)), None
        if breach is Breach.SIZE:
            cause = f"has {len(tree)} nodes; raise frontier.max_size to use it"
        elif breach is Breach.NESTING:
            cause = "nests its functions too deeply; raise frontier.max_nesting to use it"
        elif breach is Breach.PRIMITIVES:
            lacking = {PRIMITIVES[op].name for op in tree["op"] if op in PRIMITIVES and op not in language.ops}
            cause = f"needs more primitives; add {' '.join(sorted(lacking - {'neg'})) or 'exp, log or max'} to use it"
        elif breach is Breach.COLUMN:
            cause = "divides by an input that has a zero, or takes a fractional power of one that is negative"
        elif len(genes_of(tree, language.functions)) + 1 >= MAX_GENES:
            cause = f"has more than {MAX_GENES - 2} terms and factors, which is the most that the search edits"
        if cause:
            raise InputError(f"start formula {number} {cause}")
