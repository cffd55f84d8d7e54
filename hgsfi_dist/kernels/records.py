"""Named numbers that kernels read at run time. A record passes as one pointer, however many fields it has."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

Record: TypeAlias = Any


def as_record(values: Mapping[str, Any]) -> Record:
    """A field of floats for each number or nested tuple."""
    fields = np.dtype([(name, "f8", np.shape(value)) for name, value in values.items()], align=True)
    return np.array([tuple(values.values())], fields)[0]
