"""The alternatives to a formula: really different ones that the rows also allow."""

from collections.abc import Sequence

from hgsfi_dist.fitting.description import Description
from hgsfi_dist.methods.frontier.review import Review


def rivals_of(chosen: Description, others: Sequence[Description], review: Review) -> list[Description]:
    return []
