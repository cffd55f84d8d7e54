"""A genome: a formula in the one shape that is priced, and that a search can edit.

A sum holds terms. A term is a coefficient times factors. A factor is a power of an input, of a bracketed sum, or of
a function of a sum. So each gene carries one number, a coefficient or an exponent, which is either fitted or held at
a simple value. Genes are in prefix order, each with its level; gene 0 brackets the whole formula, and the next gene
of level 0 ends it. The functions of two operands take a fixed second one: max(sum, 0) and min(sum, 1).
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.kernels.compiled import array_of, kernel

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

# A gene's kind is one of these, or the opcode of its function.
TERM, BRACKET, INPUT = int(Op.MUL), int(Op.ADD), int(Op.VARIABLE)
EXP, LOG, SIN, COS, TANH = int(Op.EXP), int(Op.LOG), int(Op.SIN), int(Op.COS), int(Op.TANH)
ABS, MIN, MAX, STEP = int(Op.ABS), int(Op.MIN), int(Op.MAX), int(Op.STEP)

# The user's function number k is the kind CALL + k. The column of each of its terms says which argument it is part of.
CALL, MAX_CALLED = len(Op), 16

# A RESCALED coefficient is yet to be set so that its term has its `magnitude`; then it is FITTED.
HELD, FITTED, RESCALED = 0, 1, 2

EXACT, STRUCTURE, SHAPE = 0, 1, 2  # what a key tells apart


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
def is_kink(genes: Genome, i: int) -> bool:
    """A function that bends or jumps where its sum is zero. Like a bracket, it does not fix that sum's scale."""
    return bool(genes[i].kind == ABS or genes[i].kind == MAX or genes[i].kind == STEP)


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


Gene = tuple[float, float, float, int, int, int, int, int]


def gene(level: int, kind: int, value: float, state: int, column: int = 0) -> Gene:
    return value, value, 0.0, 0, column, level, kind, state
