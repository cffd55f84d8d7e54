"""What a user of `frontier` can choose."""

from collections.abc import Collection
from dataclasses import dataclass

from hgsfi_dist.expression.primitives import BY_NAME
from hgsfi_dist.settings import Settings, setting

_PRIMITIVES = ("+", "-", "*", "/", "**", "sq", "sqrt", "exp", "log", "sin", "cos", "tan", "arcsin", "arctan", "tanh")
_LOSSES = ("squared", "absolute", "relative", "dead_zone")


@dataclass(frozen=True)
class FrontierSettings(Settings):
    primitives: tuple[str, ...] = setting(
        _PRIMITIVES, "primitives", "The functions that formulas may use", choices=tuple(BY_NAME)
    )
    start_formulas: tuple[str, ...] = setting((), "start_formulas", "Formulas that the search starts from")
    max_size: int = setting(40, "frontier.max_size", "Most nodes in a formula", 1, 100)
    max_nesting: int = setting(2, "frontier.max_nesting", "Most functions (exp, sin, ...) inside one another", 0, 9)
    loss: str = setting("squared", "frontier.loss", "The error to minimise", choices=_LOSSES)
    dead_zone: float = setting(0.0, "dead_zone", "Errors up to this size count as none", low=0)
    patience: int = setting(
        1_500_000, "frontier.patience", "Stop after this many models without a better choice", 1, 1e18
    )

    def idle_keys(self) -> Collection[str]:
        return () if self.loss == "dead_zone" else ("dead_zone",)
