"""The column that a unit or a constraint speaks of."""

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.names import find_name
from hgsfi_dist.data.unit_text import split_header


def position_of(name: str, data: Dataset, key: str, with_target: bool = False) -> int:
    """By its name in a formula, its header, or its header without a unit. The target comes after the inputs."""
    labels = [*(data.heading.labels or data.names), *[data.heading.target] * with_target]
    for spellings in data.names, labels, [split_header(label)[0] for label in labels]:
        if list(spellings).count(name) == 1:
            return list(spellings).index(name)
    return len(data.names) if with_target and name == "y" else find_name(name, labels, key)
