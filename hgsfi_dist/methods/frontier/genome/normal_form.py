"""Removes what is redundant in a genome, so that equal formulas look alike and no constant repeats another.

A rule need not keep the values exactly: it marks the term as RESCALED, and the fit does the rest.
"""

import math

import numpy as np

from hgsfi_dist.kernels.compiled import kernel
from hgsfi_dist.methods.frontier.genome.editing import remove, shift_levels
from hgsfi_dist.methods.frontier.genome.space import Space, offers
from hgsfi_dist.structure.genes import (
    ABS,
    BRACKET,
    COS,
    EXACT,
    EXP,
    FITTED,
    HELD,
    INPUT,
    LOG,
    RESCALED,
    SIN,
    STEP,
    TERM,
    Genome,
    count_parts,
    end_of,
    has_fitted_power,
    is_bare,
    is_kink,
    is_wave,
    owner_of,
    set_keys,
)


@kernel
def normalise(genes: Genome) -> None:
    changed = True
    while changed:
        set_keys(genes, EXACT)
        changed = False
        for i in range(end_of(genes, 0) - 1, 0, -1):
            changed = _tidy_term(genes, i) if genes[i].kind == TERM else _tidy_factor(genes, i)
            if changed or _merge_with_twin(genes, i):
                changed = True
                break


@kernel
def _tidy_term(genes: Genome, i: int) -> bool:
    term, owner, end = genes[i], owner_of(genes, i), end_of(genes, i)
    if term.state == HELD and term.value == 0:
        remove(genes, i, end)
        return True
    if end == i + 1 and genes[owner].kind == EXP:
        genes[owner_of(genes, owner)].state = RESCALED
        remove(genes, i, end)
        return True
    only = genes[i + 1]
    if end == i + 1 or only.kind != BRACKET or only.state != HELD or only.value != 1 or end_of(genes, i + 1) < end:
        return False
    # c*(a + b) is multiplied out, unless that would need more fitted constants.
    held = 0
    for j in range(i + 2, end):
        held += genes[j].level == term.level + 2 and genes[j].state == HELD
    if term.state == RESCALED or (term.state == FITTED and held > 1):
        return False
    _multiply_parts(genes, i + 1, term.value, term.state)
    _dissolve(genes, i)
    return True


@kernel
def _tidy_factor(genes: Genome, i: int) -> bool:
    factor, term, end = genes[i], owner_of(genes, i), end_of(genes, i)
    if factor.state == HELD and factor.value == 0:
        remove(genes, i, end)
        return True
    if factor.kind == INPUT:
        return False
    if end <= i + 2:  # its sum is empty, or just a number
        genes[term].state = RESCALED
        remove(genes, i, end)
        return True
    if factor.kind == EXP and (factor.value != 1 or factor.state != HELD):
        _multiply_parts(genes, i, factor.value, factor.state)
        factor.value, factor.state = 1.0, HELD
        return True
    if factor.kind == STEP and (factor.value != 1 or factor.state != HELD):
        factor.value, factor.state = 1.0, HELD
        return True
    if factor.kind == ABS and factor.state == HELD and factor.value % 2 == 0:
        factor.kind = BRACKET
        return True
    if end_of(genes, i + 1) < end:
        return False
    inner, first = genes[i + 1], genes[i + 2]
    if factor.kind == BRACKET:
        if inner.state != HELD or inner.value != 1:
            genes[term].state = RESCALED
        _multiply_parts(genes, i + 1, factor.value, factor.state)
        _dissolve(genes, i)
        return True
    if factor.kind == LOG and count_parts(genes, i + 1) == 1:
        # Under a root, the sign of a logarithm cannot move outside: sqrt(log(1/x)) has no other form.
        unit = -1.0 if first.value < 0 and factor.value != np.rint(factor.value) else 1.0
        if first.kind == EXP:
            factor.kind = first.kind = BRACKET
        elif first.value != unit or first.state != HELD:
            first.value, first.state = unit, HELD
            inner.state = HELD if inner.state == HELD else RESCALED
        else:
            return False
        genes[term].state = RESCALED
        return True
    return False


@kernel
def _merge_with_twin(genes: Genome, i: int) -> bool:
    """Merge a part into an earlier one of the same owner: like terms, like bases, or two exponentials."""
    gene, end = genes[i], end_of(genes, i)
    for j in range(owner_of(genes, i) + 1, i):
        twin = genes[j]
        if twin.level != gene.level:
            continue
        if twin.kind == EXP and gene.kind == EXP and twin.value == 1 and twin.state == HELD:
            move_back(genes, i + 1, end, end_of(genes, j))
            remove(genes, end - 1, end)
            return True
        if twin.key == gene.key:
            twin.value += gene.value
            twin.magnitude += gene.magnitude
            twin.state = max(twin.state, gene.state)
            remove(genes, i, end)
            return True
    return False


@kernel
def move_back(genes: Genome, start: int, stop: int, to: int) -> None:
    """Rotate genes[start:stop] to begin at `to`, through the spare gene at the end of the row."""
    for i in range(start, stop):
        genes[-1] = genes[i]
        for j in range(i, to + i - start, -1):
            genes[j] = genes[j - 1]
        genes[to + i - start] = genes[-1]


@kernel
def _multiply_parts(genes: Genome, owner: int, by: float, state: int) -> None:
    for i in range(owner + 1, end_of(genes, owner)):
        if genes[i].level == genes[owner].level + 1:
            genes[i].value *= by
            genes[i].magnitude *= by
            genes[i].state = max(genes[i].state, state)


@kernel
def _dissolve(genes: Genome, i: int) -> None:
    """Replace a gene that has one part by the parts of that part."""
    shift_levels(genes, i + 2, end_of(genes, i), -2)
    remove(genes, i, i + 2)


@kernel
def fix_scales(genes: Genome) -> None:
    """Hold one coefficient in each bracket and kink at ±1, since the coefficient outside already sets the scale."""
    for i in range(end_of(genes, 0) - 1, 0, -1):
        if genes[i].kind == TERM and has_fitted_power(genes, i):
            genes[i].state = FITTED
        if genes[i].kind != BRACKET and not is_kink(genes, i):
            continue
        # A bracket reads best as 1 + k*x, and a kink as x - c.
        anchor, merit, for_bare = 0, 0, 3 if genes[i].kind == BRACKET else 1
        for j in range(i + 1, end_of(genes, i)):
            if genes[j].level == genes[i].level + 1 and genes[j].value != 0:
                rank = (
                    4 if genes[j].state == HELD else for_bare if is_bare(genes, j) else 2 - has_fitted_power(genes, j)
                )
                if rank > merit:
                    anchor, merit = j, rank
        if 0 < merit < 4:
            scale, outside = abs(genes[anchor].value), genes[owner_of(genes, i)]
            _multiply_parts(genes, i, 1 / scale, HELD)
            genes[anchor].value, genes[anchor].state = (1.0 if genes[anchor].value > 0 else -1.0), HELD
            if scale != 1 and genes[i].kind != STEP:
                outside.value, outside.state = outside.value * scale ** genes[i].value, FITTED


@kernel
def fix_phases(genes: Genome, space: Space) -> None:
    """Bring each fitted phase within π/4 of zero, where it can be snapped away: sin(u + π/2) becomes cos(u)."""
    stride = 1 if offers(space, SIN) and offers(space, COS) else 2
    for i in range(3, end_of(genes, 0)):
        if genes[i].kind != TERM or genes[i].state != FITTED or not is_bare(genes, i):
            continue
        owner = owner_of(genes, i)
        wave = genes[owner]
        if is_wave(genes, owner) and wave.value == np.rint(wave.value) and abs(genes[i].value) < 1e6:
            quarters = stride * int(np.rint(genes[i].value / (stride * math.pi / 2)))
            genes[i].value -= quarters * math.pi / 2
            quarters += wave.kind == COS
            wave.kind = COS if quarters & 1 else SIN
            if quarters & 2 and wave.value % 2:
                genes[owner_of(genes, owner)].value *= -1
