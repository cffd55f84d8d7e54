"""The control parameters of Maust and Klein's paper. The operators' rates are those of its Table 1."""

from dataclasses import dataclass

from hgsfi_dist.errors import InputError
from hgsfi_dist.settings import Settings, setting


@dataclass(frozen=True)
class MisoSettings(Settings):
    population: int = setting(24, "ga.population", "Models in each generation", 2, 100_000)
    max_generations: int = setting(200, "ga.generations", "Generations after the initial one", 0, 1_000_000)
    crossover_rate: float = setting(0.8, "ga.crossover_rate", "Chance that a pair swaps shapes", 0, 1)
    arithmetic_rate: float = setting(0.15, "miso.arithmetic_rate", "Chance that a pair averages shapes", 0, 1)
    composition_rate: float = setting(0.15, "miso.composition_rate", "Chance that a pair nests shapes", 0, 1)
    multiplication_rate: float = setting(0.1, "miso.multiplication_rate", "Chance that a pair multiplies shapes", 0, 1)
    scaling_rate: float = setting(0.2, "miso.scaling_rate", "Chance that a model rescales a shape", 0, 1)
    reflection_rate: float = setting(0.15, "miso.reflection_rate", "Chance that a model mirrors a shape", 0, 1)
    elites: int = setting(2, "miso.elites", "Best models copied unchanged into each generation", low=0)
    newcomers: int = setting(2, "miso.newcomers", "Random models added to each generation", low=0)
    max_exponent: float = setting(
        5.0, "miso.max_exponent", "Largest size of a in a new shape (1 - exp(a*x))/(1 - exp(a))", 0.01, 50
    )
    max_shape_size: int = setting(50, "miso.max_shape_size", "Most nodes in one input's shape", 15, 100)
    max_rows: int = setting(
        10_000, "miso.max_rows", "A larger table is searched on a random sample of this many rows", low=1
    )
    corner_step: float | None = setting(
        0.5,
        "miso.corner_step",
        "Largest move of a corner in one search; null (for your own table) is 1/300 of the target's range",
        low=0,
    )
    fit_corners: bool = setting(
        False, "miso.fit_corners", "Estimate all corners by least squares, not only those that the table lacks"
    )
    reversed_inputs: tuple[str, ...] = setting(
        (), "miso.reversed_inputs", "Inputs whose highest value is mapped to 0, and lowest to 1"
    )
    scaled_inputs: tuple[str, ...] = setting((), "miso.scaled_inputs", "Inputs that scaling acts on; all if empty")
    dead_zone: float = setting(0.0, "dead_zone", "Errors up to this size count as none", low=0)
    dead_zone_centre: float = setting(
        0.0, "miso.dead_zone_centre", "Middle of the dead zone, as observed minus predicted"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.elites + self.newcomers > self.population:
            raise InputError(
                f"ga.population ({self.population}) must hold miso.elites ({self.elites}) "
                f"and miso.newcomers ({self.newcomers})"
            )
