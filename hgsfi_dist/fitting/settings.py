"""What a user can choose about the fit of a given formula."""

from dataclasses import dataclass

from hgsfi_dist.fitting.noise import LOSSES
from hgsfi_dist.settings import Settings, setting


@dataclass(frozen=True)
class FitSettings(Settings):
    search: bool = setting(True, "search", "Search for starting values where they are missing or lead nowhere")
    loss: str = setting(
        "squared", "loss", "The noise model; auto infers it, and sets wild rows aside", choices=tuple(LOSSES)
    )
    dead_zone: float = setting(0.0, "dead_zone", "Errors up to this size count as none, with loss=dead_zone", low=0)
    max_iterations: int = setting(1000, "max_iterations", "Most Levenberg-Marquardt steps from one start", 1, 1e9)
    seed: int = setting(0, "seed", "Seed of the search for starting values", 0, 1e18)
