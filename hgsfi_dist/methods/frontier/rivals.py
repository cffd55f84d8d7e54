"""The alternatives to a formula: really different ones that the rows also allow."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import islice

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import flatten
from hgsfi_dist.fitting.description import Description
from hgsfi_dist.structure.reading import family_of

_MOST, _MOST_PLAIN = 5, 2
_LINEAR = {Op.CONSTANT, Op.VARIABLE, Op.ADD, Op.SUB, Op.MUL}
_CHANCE = 6.0  # nats that the best of many idle terms gains
_REFUTED = 50.0  # nats behind
_SAME = 1e-4  # a sum of squared differences, in standard deviations


def rivals_of(chosen: Description, others: Sequence[Description], plain: Sequence[Description]) -> list[Description]:
    """The line and the plain curves that fit best, which a reader will ask about, and the shortest others."""
    taken, families = [chosen], {_family(chosen)}

    def new_among(candidates: Iterable[Description]) -> Iterable[Description]:
        for found in candidates:
            is_apart = all(_distance(found, other) > _SAME for other in taken)
            if found.nats < chosen.nats + _REFUTED and is_apart and (family := _family(found)) not in families:
                families.add(family)
                taken.append(found)
                yield found

    by_fit = sorted(plain, key=lambda found: found.scatter.nats + 2 * len(found.covariance))
    rivals = list(new_among([found for found in by_fit if _is_line(found)][:1]))
    rivals += islice(new_among(by_fit), _MOST_PLAIN)
    rest = [found for found in others if not _is_padded(found, chosen)]
    rivals += islice(new_among(sorted(rest, key=lambda found: found.nats)), _MOST - len(rivals))
    return sorted(rivals, key=lambda found: found.nats)


def _is_line(found: Description) -> bool:
    return len(found.covariance) == 2 and set(found.tree["op"].tolist()) <= _LINEAR


def _is_padded(found: Description, chosen: Description) -> bool:
    """The chosen formula with more terms, which gain no more than chance would."""
    is_wider = _family(chosen)[1] < _family(found)[1] or (found.block is not None and chosen.block is None)
    return is_wider and found.scatter.nats > chosen.scatter.nats - _CHANCE


def _family(found: Description) -> tuple[bool, frozenset[Hashable]]:
    return found.block is None, family_of(found.tree if found.block is None else flatten(found.block.rest))


def _distance(found: Description, other: Description) -> float:
    return float(other.weights @ (found.residuals.predicted - other.residuals.predicted) ** 2)
