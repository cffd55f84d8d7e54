"""The user's start formulas: each is built upon, or refused."""

from collections.abc import Sequence

import numpy as np

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.primitives import PRIMITIVES, Op
from hgsfi_dist.expression.simplify import simplify
from hgsfi_dist.expression.tree import FIXED, Tree, with_free_constants
from hgsfi_dist.methods.frontier.genome.admission import Breach
from hgsfi_dist.methods.frontier.genome.editing import MAX_GENES
from hgsfi_dist.methods.frontier.language import Language
from hgsfi_dist.structure.reading import genes_of


def read_starts(formulas: Sequence[str], names: Sequence[str]) -> list[Tree]:
    """Their numbers are to be fitted, but for whole and half exponents, and the 0 or 1 that ends a max or min."""
    trees = [with_free_constants(parse(formula, names)) for formula in formulas]
    for tree in trees:
        last, parents = tree[:-1], tree["op"][1:]
        values = last["value"]
        simple = (parents == Op.POW) & (2 * values == np.rint(2 * values))
        simple |= (parents == Op.MAX) & (values == 0) | (parents == Op.MIN) & (values == 1)
        last["slot"][simple & (last["op"] == Op.CONSTANT)] = FIXED
    return trees


def check_starts(starts: Sequence[Tree], language: Language) -> None:
    for number, tree in enumerate(starts, 1):
        breach, cause = language.breach(simplify(tree, ops=language.ops)), None
        if breach is Breach.SIZE:
            cause = f"has {len(tree)} nodes; raise frontier.max_size to use it"
        elif breach is Breach.NESTING:
            cause = "nests its functions too deeply; raise frontier.max_nesting to use it"
        elif breach is Breach.PRIMITIVES:
            lacking = {PRIMITIVES[op].name for op in tree["op"] if op in PRIMITIVES and op not in language.ops}
            cause = f"needs more primitives; add {' '.join(sorted(lacking - {'neg'})) or 'exp, log or max'} to use it"
        elif breach is Breach.COLUMN:
            cause = "divides by an input that has a zero, or takes a fractional power of one that is negative"
        elif len(genes_of(tree)) + 1 >= MAX_GENES:
            cause = f"has more than {MAX_GENES - 2} terms and factors, which is the most that the search edits"
        if cause:
            raise InputError(f"start formula {number} {cause}")
