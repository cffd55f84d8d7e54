"""The settings of the baselines, and the parameters of a regressor that is named by its import path."""

import ast
import re
from dataclasses import dataclass
from typing import Any

from hgsfi_dist.errors import InputError
from hgsfi_dist.settings import Settings, setting, setting_by_column

_ENTRY = re.compile(r"\s*([A-Za-z_]\w*)\s*:\s*(\S.*?)\s*", re.DOTALL)
_WORDS = {"true": True, "false": False, "null": None}


@dataclass(frozen=True)
class RidgeSettings(Settings):
    ridge_penalty: float | None = setting(
        None, "ridge.penalty", "On standardised inputs; null chooses it by leave-one-out cross-validation", low=0
    )


@dataclass(frozen=True)
class ForestSettings(Settings):
    trees: int = setting(100, "forest.trees", "Trees in the forest", 1, 100_000)
    input_share: float = setting(1.0, "forest.input_share", "Share of the inputs that each split chooses from", 1e-3, 1)
    leaf_rows: int = setting(1, "forest.leaf_rows", "Fewest rows in a leaf", 1, 1e9)


@dataclass(frozen=True)
class BoostingSettings(Settings):
    trees: int = setting(200, "boosting.trees", "Most trees in the sum", 1, 100_000)
    learning_rate: float = setting(0.1, "boosting.learning_rate", "The factor on each tree", 1e-6, 1)
    leaves: int = setting(31, "boosting.leaves", "Most leaves of a tree", 2, 100_000)


@dataclass(frozen=True)
class ImportedSettings(Settings):
    parameters: tuple[str, ...] = setting_by_column(
        "regressor.parameters", "What its class is called with, such as {C: 10, kernel: linear}"
    )
    standardise: bool = setting(False, "regressor.standardise", "Give it inputs and a target of mean 0 and variance 1")

    def __post_init__(self) -> None:
        """Neither order nor spelling makes another setting."""
        super().__post_init__()
        entries = tuple(f"{name}: {value!r}" for name, value in sorted(self.arguments().items()))
        object.__setattr__(self, "parameters", entries)

    def arguments(self) -> dict[str, Any]:
        found = {}
        for entry in self.parameters:
            if not (parts := _ENTRY.fullmatch(entry)):
                raise InputError(f"regressor.parameters holds entries such as C: 10, not {entry!r}")
            if parts[1] in found:
                raise InputError(f"regressor.parameters gives {parts[1]} twice")
            found[parts[1]] = _value(parts[2])
        return found


def _value(text: str) -> Any:
    """A Python literal, or else the word itself. Nothing is run."""
    try:
        return _WORDS[text] if text in _WORDS else ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return text
