"""Short, stable names for data, settings and runs."""

import json
from hashlib import sha256
from typing import Any

import numpy as np


def identity(*parts: Any) -> str:
    """16 hex digits that depend only on the parts: JSON values, with arrays anywhere among them."""
    text = json.dumps(parts, sort_keys=True, default=_array_identity)
    return sha256(text.encode()).hexdigest()[:16]


def _array_identity(values: Any) -> Any:
    return values.shape, sha256(np.ascontiguousarray(values, "<f8").data).hexdigest()
