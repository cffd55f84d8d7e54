"""What spoils a generated target, as an instrument would."""

from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.tree import Floats

NOISE_KINDS = ("additive", "proportional")
_WILD_SIZES = 0.5, 3.0  # times the target's root mean square


class Disturbance(NamedTuple):
    noise: float = 0.0  # as a share of the target's root mean square, or of each value
    noise_kind: str = "additive"
    outliers: float = 0.0  # the share of training rows that are wild

    def applied(self, clean: Floats, n_training: int, random: np.random.Generator) -> Floats:
        """The training rows come first. Held-out rows get noise too, but none is wild."""
        typical = np.hypot.reduce(clean[:n_training])
        spread = self.noise * typical / np.sqrt(n_training) if self.noise_kind == "additive" else self.noise * clean
        target: Floats = clean + spread * random.standard_normal(len(clean))
        if count := round(self.outliers * n_training):
            jumps = random.choice([-1.0, 1.0], count) * random.uniform(*_WILD_SIZES, count)
            target[random.choice(n_training, count, replace=False)] += jumps * typical / np.sqrt(n_training)
        return target
