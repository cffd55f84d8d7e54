"""The thesis's control parameters, with the values of its chapter 4 as defaults."""

from dataclasses import dataclass

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.primitives import BY_NAME
from hgsfi_dist.expression.tree import MAX_DEPTH
from hgsfi_dist.settings import Settings, setting

_PRIMITIVES = ("+", "-", "*", "/", "exp", "log", "sin", "cos")


@dataclass(frozen=True)
class HgsfiSettings(Settings):
    primitives: tuple[str, ...] = setting(
        _PRIMITIVES, "primitives", "The functions that formulas may use", choices=tuple(BY_NAME)
    )
    start_formulas: tuple[str, ...] = setting((), "start_formulas", "Formulas that the search starts from")
    pi: bool = setting(False, "ga.pi", "Use π as a terminal")
    random_constants: bool = setting(True, "ga.random_constants", "Use random constants as terminals")
    constant_range: float = setting(
        25.0, "ga.constant_range", "A random constant starts within this distance of 0", 0, 1e140
    )
    constant_adjustment: float = setting(
        0.1, "ga.constant_adjustment", "Share by which each constant of a changed tree moves up or down", 0, 1
    )

    population: int = setting(500, "ga.population", "Individuals in a generation", 2, 100_000)
    max_generations: int = setting(50, "ga.generations", "Most generations after the initial one", 0, 1e6)
    convergence: float | None = setting(
        0.99, "ga.convergence", "Stop once the test value (equation 3.3) exceeds this; null never stops", 0, 1
    )
    initial_depth: int = setting(4, "ga.initial_depth", "Most levels in a random tree", 2, MAX_DEPTH)
    max_depth: int = setting(15, "ga.max_depth", "Most levels in any tree, the root being 1", 2, MAX_DEPTH)

    selection: str = setting(
        "proportional", "ga.selection", "How parents are chosen", choices=("proportional", "tournament")
    )
    tournament_size: int = setting(5, "ga.tournament_size", "Individuals in a tournament", 1, 1000)
    elitism: bool = setting(True, "ga.elitism", "The best individual survives unchanged")
    crossover_rate: float = setting(0.9, "ga.crossover_rate", "Share of the population that is crossed", 0, 1)
    crossover_sites: str = setting(
        "internal",
        "ga.crossover_sites",
        "Favour function nodes as crossover sites, or treat all nodes alike",
        choices=("internal", "uniform"),
    )
    internal_share: float = setting(
        0.9, "ga.internal_share", "Share of crossover sites at function nodes, if those are favoured", 0, 1
    )
    mutation_rate: float = setting(
        0.02, "ga.mutation_rate", "Mutations per node (method 2) or per individual (method 1)", 0, 1
    )
    mutation_method: int = setting(
        2, "ga.mutation_method", "1 replaces a subtree with a random one; 2 replaces a node (Figure 18)", 1, 2
    )
    permutation_rate: float = setting(
        0.0, "ga.permutation_rate", "Share of the population that has two operands swapped", 0, 1
    )
    adaptive_rates: bool = setting(
        False, "ga.adaptive_rates", "The three operator rates only start a run, and then follow what works"
    )
    simplify: bool = setting(False, "ga.simplify", "Simplify every changed tree, not only the final one")

    lm: bool = setting(True, "lm.enabled", "Fit constants by Levenberg-Marquardt")
    lm_iterations: int = setting(50, "lm.iterations", "Most iterations in one fit", 1, 10_000)
    lm_damping: float = setting(1e-3, "lm.damping", "Damping at the start of a fit", 1e-30, 1e30)
    lm_damping_factor: float = setting(
        10.0, "lm.damping_factor", "Factor by which the damping rises or falls", 1.01, 1e6
    )
    lm_scale_damping: bool = setting(
        False, "lm.scale_damping", "Damp by Marquardt's diagonal, not by the identity of equation 2.15"
    )
    lm_tolerance: float = setting(
        1e-3, "lm.tolerance", "Two smaller decreases of the sum of squares in a row end a fit", low=0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.initial_depth > self.max_depth:
            raise InputError(f"ga.initial_depth ({self.initial_depth}) must not exceed ga.max_depth ({self.max_depth})")
        if len(self.start_formulas) > self.population:
            raise InputError(
                f"ga.population ({self.population}) has no room for {len(self.start_formulas)} start_formulas"
            )

    def idle_keys(self) -> list[str]:
        idle = [] if self.lm else [key for key in self.specs() if key.startswith("lm.") and key != "lm.enabled"]
        idle += ["ga.tournament_size"] * (self.selection != "tournament")
        idle += ["ga.internal_share"] * (self.crossover_sites != "internal")
        return idle + ["ga.constant_range"] * (not self.random_constants)
