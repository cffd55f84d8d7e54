"""Numbers as tables, figures and sentences show them."""

import math
from typing import Any

import pandas as pd

MISSING = "-"


def number(value: Any, spec: str = ".3g") -> str:
    if pd.isna(value):
        return MISSING
    if spec == ".3g" and 999.5 <= abs(value) < 1e9:
        return f"{round(value, 2 - int(math.log10(abs(value)))):,.0f}"
    # A hopeless formula's score can have a hundred digits before the point.
    return format(value, spec if abs(value) < 1e9 else ".3g")


def percent(share: Any, spec: str = ".1f") -> str:
    return number(100 * share, spec)


def on_scale(value: float, scale: float, digits: int = 3) -> str:
    """With more digits where a value lies far from zero, to place it within a range of this width."""
    beyond = math.floor(math.log10(abs(value) / scale)) if abs(value) > scale > 0 else 0
    return f"{float(f'{value:.{digits + beyond}g}'):.15g}"
