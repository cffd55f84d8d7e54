"""What spoils a generated target, as an instrument would."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from hgsfi_dist.expression.tree import Floats

NOISE_KINDS = ("additive", "proportional")
_WILD_SIZES = 0.5, 3.0  # times the target's root mean square


class Disturbance(NamedTuple):
    noise: float = 0.0  # as a share of the target's root mean square, or of each value
    noise_kind: str = "additive"
    outliers: float = 0.0  # the share of training rows that are wild

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """From settings, a recipe or a row of runs/. A field that they lack has its default."""
        found = cls(**{name: values[name] for name in cls._fields if name in values})
        # Without noise its kind means nothing, so it must not make another setting.
        return found if found.noise else cls(outliers=found.outliers)

    def changed(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value != self._field_defaults[name]}

    def identity_parts(self) -> tuple[Any, ...]:
        """Plain noise is its level alone, as stored batches have it."""
        if self.changed().keys() <= {"noise"}:
            return (float(self.noise),)
        return float(self.noise), self.noise_kind, float(self.outliers)

    def applied(self, clean: Floats, n_training: int, random: np.random.Generator) -> Floats:
        """The training rows come first. Held-out rows get noise too, but none is wild."""
        typical = np.hypot.reduce(clean[:n_training])
        spread = self.noise * typical / np.sqrt(n_training) if self.noise_kind == "additive" else self.noise * clean
        target: Floats = clean + spread * random.standard_normal(len(clean))
        if count := round(self.outliers * n_training):
            jumps = random.choice([-1.0, 1.0], count) * random.uniform(*_WILD_SIZES, count)
            target[random.choice(n_training, count, replace=False)] += jumps * typical / np.sqrt(n_training)
        return target


UNDISTURBED = Disturbance()
