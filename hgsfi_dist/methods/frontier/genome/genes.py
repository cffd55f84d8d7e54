"""A genome: a formula in the one shape that the search edits.

A sum holds terms. A term is a coefficient times factors. A factor is a power of an input, of a bracketed sum, or of
a function of a sum. So each gene carries one number, a coefficient or an exponent, which is either fitted or held at
a simple value. Genes are in prefix order, each with its level; gene 0 brackets the whole formula, and the next gene
of level 0 ends it.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types
from numpy.typing import NDArray

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Floats, Ints
from hgsfi_dist.kernels.compiled import BOOL, FLOAT, INT, array_of, kernel

GENE = np.dtype(
    [
        ("value", "f8"),
        ("magnitude", "f8"),  # a term's signed mean size on the data
        ("spread", "f8"),  # and its standard deviation
        ("key", "i8"),  # a hash of the gene and all below it, without its own number
        ("column", "i2"),
        ("level", "i2"),
        ("kind", "i2"),
        ("state", "i2"),
    ],
    align=True,
)
Genome: TypeAlias = NDArray[Any]
Genomes: TypeAlias = NDArray[Any]  # a genome in each row
GENOMES = array_of(GENE, 2, writable=True)

MAX_GENES = 64  # of a finished genome, its end included
DRAFT_GENES = 128  # room while it is being edited

# A gene's kind is one of these, or the opcode of its function.
TERM, BRACKET, INPUT = int(Op.MUL), int(Op.ADD), int(Op.VARIABLE)
EXP, LOG, SIN, COS = int(Op.EXP), int(Op.LOG), int(Op.SIN), int(Op.COS)

# A RESCALED coefficient is yet to be set so that its term has its `magnitude`; then it is FITTED.
HELD, FITTED, RESCALED = 0, 1, 2

EXACT, STRUCTURE, SHAPE = 0, 1, 2  # what a key tells apart


class Space(NamedTuple):
    """The rows of an epoch, and what formulas may be made of."""

    columns: Floats  # as in Rows: the inputs, then the logarithm of each less its centre
    centres: Floats
    powerable: Ints  # whether each input may take a fitted exponent
    functions: Ints  # opcodes, each repeated as often as it is to be drawn
    kinds: int  # a bit for each kind of gene
    adds: bool
    divides: bool
    roots: bool
    powers: bool
    max_size: int
    max_nesting: int


_ARRAYS = FLOAT[:, ::1], FLOAT[::1], INT[::1], INT[::1]
SPACE = types.NamedTuple((*_ARRAYS, INT, BOOL, BOOL, BOOL, BOOL, INT, INT), Space)


@kernel
def end_of(genes: Genome, i: int) -> int:
    level, end = genes[i].level, i + 1
    while genes[end].level > level:
        end += 1
    return end


@kernel
def owner_of(genes: Genome, i: int) -> int:
    owner = i - 1
    while genes[owner].level >= genes[i].level:
        owner -= 1
    return owner


@kernel
def count_parts(genes: Genome, owner: int) -> int:
    count = 0
    for i in range(owner + 1, end_of(genes, owner)):
        count += genes[i].level == genes[owner].level + 1
    return count


@kernel
def is_bare(genes: Genome, i: int) -> bool:
    """For a term: it is just a number."""
    return bool(genes[i + 1].level <= genes[i].level)


@kernel
def holds_sum(genes: Genome, i: int) -> bool:
    return bool(genes[i].kind != TERM and genes[i].kind != INPUT)


@kernel
def is_function(genes: Genome, i: int) -> bool:
    return holds_sum(genes, i) and genes[i].kind != BRACKET


@kernel
def is_wave(genes: Genome, i: int) -> bool:
    return bool(genes[i].kind == SIN or genes[i].kind == COS)


@kernel
def is_fitted_power(genes: Genome, i: int, term: int) -> bool:
    """Gene i is an input with a fitted exponent, and a factor of this term."""
    return bool(genes[i].kind == INPUT and genes[i].state != HELD and genes[i].level == genes[term].level + 1)


@kernel
def has_fitted_power(genes: Genome, term: int) -> bool:
    found = False
    for i in range(term + 1, end_of(genes, term)):
        found |= is_fitted_power(genes, i, term)
    return found


@kernel
def offers(space: Space, kind: int) -> bool:
    return bool(space.kinds >> kind & 1)


@kernel
def clear(genes: Genome) -> None:
    genes[0].kind, genes[0].value, genes[0].state, genes[0].column = BRACKET, 1.0, HELD, 0
    genes[0].level = genes[1].level = 0


@kernel
def copy(genes: Genome, source: Genome) -> None:
    for i in range(end_of(source, 0) + 1):
        genes[i] = source[i]


@kernel
def remove(genes: Genome, start: int, stop: int) -> None:
    end = stop
    while genes[end].level > 0:
        end += 1
    for i in range(stop, end + 1):
        genes[i - stop + start] = genes[i]


@kernel
def _open_gap(genes: Genome, at: int, count: int) -> None:
    end = end_of(genes, 0)
    if end + count >= len(genes):
        raise IndexError("a draft outgrew its room")
    for i in range(end, at - 1, -1):
        genes[i + count] = genes[i]


@kernel
def insert(genes: Genome, at: int, level: int, kind: int, value: float, state: int) -> int:
    _open_gap(genes, at, 1)
    gene = genes[at]
    gene.level, gene.kind, gene.value, gene.magnitude, gene.state, gene.column = (level, kind, value, value, state, 0)
    return at


@kernel
def add(genes: Genome, owner: int, kind: int, value: float, state: int) -> int:
    """A new last part of `owner`. No index up to the owner's moves."""
    return insert(genes, end_of(genes, owner), genes[owner].level + 1, kind, value, state)


@kernel
def add_input(genes: Genome, term: int, column: int, exponent: float, state: int) -> None:
    genes[add(genes, term, INPUT, exponent, state)].column = column


@kernel
def add_copy(genes: Genome, owner: int, source: Genome, part: int) -> int:
    """A copy of a part of another genome as the last part of `owner`; or 0 if that would make it too long."""
    at, count = end_of(genes, owner), end_of(source, part) - part
    if end_of(genes, 0) + count > MAX_GENES:
        return 0
    _open_gap(genes, at, count)
    for i in range(count):
        genes[at + i] = source[part + i]
        genes[at + i].level += genes[owner].level + 1 - source[part].level
    return at


@kernel
def add_factors(genes: Genome, term: int, source: Genome, source_term: int) -> None:
    for i in range(source_term + 1, end_of(source, source_term)):
        if source[i].level == source[source_term].level + 1:
            add_copy(genes, term, source, i)


@kernel
def shift_levels(genes: Genome, start: int, stop: int, by: int) -> None:
    for i in range(start, stop):
        genes[i].level += by


@kernel
def _mixed(key: int, salt: int) -> int:
    key = (key ^ salt) * 0x2545F4914F6CDD1D
    return (key ^ key >> 29) * 0x3C79AC492BA7B653 + 1


@kernel
def set_keys(genes: Genome, detail: int) -> int:
    """Hash every gene, whatever the order of its parts. Returns the key of the whole."""
    end = end_of(genes, 0)
    for i in range(end):
        genes[i].key = 0
    for i in range(end - 1, 0, -1):
        gene = genes[i]
        gene.key = _mixed(gene.key, gene.kind + 64 * gene.column)
        if detail == SHAPE:
            number = -1.0 if gene.kind == BRACKET and gene.value < 0 else 1.0
        elif detail == STRUCTURE and gene.state != HELD:
            number = np.inf
        else:
            number = gene.magnitude if gene.state == RESCALED else gene.value
        if detail != SHAPE or gene.kind != INPUT:
            genes[owner_of(genes, i)].key += _mixed(gene.key, int(np.float64(number).view(np.int64)) >> 7)
    return int(genes[0].key)
