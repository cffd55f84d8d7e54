"""Inserting, copying and removing the genes of a draft."""

from hgsfi_dist.kernels.compiled import kernel
from hgsfi_dist.structure.genes import BRACKET, HELD, INPUT, Genome, end_of

MAX_GENES = 64  # of a finished genome, its end included
DRAFT_GENES = 128  # room while it is being edited
# A genome carries its own values of a frame's constants, at the far end of its row. Gene 0's column counts them.
MAX_CARRIED = 20


@kernel
def clear(genes: Genome) -> None:
    genes[0].kind, genes[0].value, genes[0].state, genes[0].column = BRACKET, 1.0, HELD, 0
    genes[0].level = genes[1].level = 0
    genes[0].spread = 0.0


@kernel
def copy(genes: Genome, source: Genome) -> None:
    for i in range(end_of(source, 0) + 1):
        genes[i] = source[i]
    for k in range(source[0].column):
        genes[carried_at(genes, k)].value = source[carried_at(source, k)].value


@kernel
def carried_at(genes: Genome, k: int) -> int:
    """The very last gene is spare room for editing."""
    return len(genes) - 2 - k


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
