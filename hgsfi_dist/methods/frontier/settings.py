"""What a user of `frontier` can choose."""

from collections.abc import Collection
from dataclasses import dataclass

from hgsfi_dist.expression.primitives import BY_NAME
from hgsfi_dist.fitting.noise import LOSSES
from hgsfi_dist.settings import Settings, setting, setting_by_column

_SMOOTH = ("+", "-", "*", "/", "**", "sq", "sqrt", "exp", "log", "sin", "cos", "tan", "arcsin", "arctan", "tanh", "erf")
_KINKED = ("abs", "min", "max", "step")
USUAL_SIZE = 40


@dataclass(frozen=True)
class FrontierSettings(Settings):
    primitives: tuple[str, ...] = setting(
        tuple(name for name in BY_NAME if name in _SMOOTH + _KINKED),
        "primitives",
        "The functions that formulas may use",
        choices=tuple(BY_NAME),
    )
    start_formulas: tuple[str, ...] = setting((), "start_formulas", "Formulas that the search starts from")
    units: tuple[str, ...] = setting_by_column("units", "The unit of each column, such as {speed: m/s, y: J}")
    template: str | None = setting(None, "template", "The formula's shape, with named constants and holes to fill")
    constraints: tuple[str, ...] = setting((), "constraints", "What every formula obeys, such as increasing(x)")
    functions: tuple[str, ...] = setting((), "functions", "Your own building blocks, each as name(u) = formula")
    earlier: tuple[str, ...] = setting((), "frontier.earlier", "The front to go on from; set by continue_from")
    max_size: int | None = setting(
        None, "frontier.max_size", f"Most nodes in a formula; null is {USUAL_SIZE} plus a sum of linear effects", 1, 100
    )
    max_nesting: int = setting(2, "frontier.max_nesting", "Most functions (exp, sin, ...) inside one another", 0, 9)
    loss: str = setting(
        "auto", "frontier.loss", "The noise model; auto infers it, and sets wild rows aside", choices=tuple(LOSSES)
    )
    dead_zone: float = setting(0.0, "dead_zone", "Errors up to this size count as none", low=0)
    patience: int = setting(
        1_500_000, "frontier.patience", "Stop after this many models without a better choice", 1, 1e18
    )
    growth: bool = setting(True, "frontier.growth", "Add the terms that the residuals point to")
    snapping: bool = setting(True, "frontier.snapping", "Hold constants at simple values, and tie equal ones")
    transforms: bool = setting(True, "frontier.transforms", "Also search the target's reciprocal, square and logarithm")
    motifs: bool = setting(True, "frontier.motifs", "Draw textbook parts whole, such as 1 - exp(-u) and peaks")
    prior: bool = setting(True, "frontier.prior", "Price each part by how rare it is in laws, not all alike")

    @property
    def statement(self) -> tuple[tuple[str, ...], str | None, tuple[str, ...], tuple[str, ...]]:
        return self.units, self.template, self.constraints, self.functions

    def idle_keys(self) -> Collection[str]:
        return () if self.loss == "dead_zone" else ("dead_zone",)
