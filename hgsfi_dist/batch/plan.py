"""What a batch is to run, and the identity of every run in it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from hgsfi_dist.data.disturbance import UNDISTURBED, Disturbance
from hgsfi_dist.data.identity import identity
from hgsfi_dist.data.problems import Problem
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.history import FIGURE_19
from hgsfi_dist.methods.protocol import Method
from hgsfi_dist.methods.registry import find_method
from hgsfi_dist.settings import Budget, Settings

MAX_RUNS = 1_000_000
MAX_CELLS = 20_000

# An odd stride visits every seed once, so no two runs of a cell share one. Every library takes 31 bits.
_SEED_STRIDE, _SEEDS = 0x9E3779B1, 2**31


@dataclass(frozen=True, eq=False)
class Cell:
    """The runs of one problem under one setting: a row of the summary."""

    problem: Problem
    method: Method
    settings: Settings
    budget: Budget = field(default_factory=Budget)
    disturbance: Disturbance = UNDISTURBED
    base_seed: int = 0
    runs: int = 1  # on all splits together

    @cached_property
    def setting_id(self) -> str:
        """Equal across problems. Only values off their defaults count, so a setting added later keeps it."""
        changed = self.settings.changed() | self.budget.changed()
        return identity(
            self.method.name, self.method.version, changed, *self.disturbance.identity_parts(), self.base_seed
        )

    @cached_property
    def cell_id(self) -> str:
        """Runs may be averaged only if they share this. It leaves out `runs`, so that a cell can grow."""
        return identity(self.problem.problem_id, self.setting_id)

    @cached_property
    def _first_seed(self) -> int:
        return self.base_seed if self.problem.merged else int(identity(self.base_seed, self.problem.seed_name), 16)

    def run_seed(self, run: int) -> int:
        return self.problem.seed_of(run, lambda number: self._first_seed + number * _SEED_STRIDE) % _SEEDS

    def run_id(self, run: int) -> str:
        return f"{self.cell_id}{self.run_seed(run):08x}"

    def recipe(self) -> dict[str, Any]:
        """JSON for `from_recipe`. The problem, which many cells share, has a recipe of its own."""
        return {
            "cell_id": self.cell_id,
            "setting_id": self.setting_id,
            "problem_id": self.problem.problem_id,
            "problem": self.problem.name,
            "method": self.method.name,
            "algorithm_version": self.method.version,
            "settings": self.settings.changed(),
            "budget": self.budget.changed(),
            **self.disturbance._asdict(),
            "base_seed": self.base_seed,
            "runs": self.runs,
            # So that a report needs no plug-in installed.
            **({} if self.method.history == FIGURE_19 else {"history": self.method.history._asdict()}),
        }

    @classmethod
    def from_recipe(cls, recipe: Mapping[str, Any], problem: Problem) -> Self:
        method = find_method(recipe["method"])
        if method.version != recipe["algorithm_version"]:
            raise InputError(
                f"these runs were made by version {recipe['algorithm_version']} of {method.name}, "
                f"and version {method.version} is installed"
            )
        settings, budget = method.settings.from_keys(recipe["settings"]), Budget.from_keys(recipe["budget"])
        return cls(problem, method, settings, budget, Disturbance.among(recipe), recipe["base_seed"], recipe["runs"])


@dataclass(frozen=True, eq=False)
class Plan:
    cells: tuple[Cell, ...]  # each with its own cell_id
    config: dict[str, Any] = field(default_factory=dict)  # the resolved configuration, as JSON
    command: list[str] = field(default_factory=list)  # the whole command line, program first

    def __post_init__(self) -> None:
        check_size(len(self.cells), self.n_runs)

    @property
    def n_runs(self) -> int:
        return sum(cell.runs for cell in self.cells)

    def runs(self) -> Iterator[tuple[int, int]]:
        """(cell's position, run) for every run, a round at a time, so that all cells advance evenly."""
        waiting, run = list(enumerate(self.cells)), 0
        while waiting := [(position, cell) for position, cell in waiting if run < cell.runs]:
            yield from ((position, run) for position, _ in waiting)
            run += 1


def check_size(cells: int, runs: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"the plan has more than {MAX_CELLS:,} problems times settings; split the sweep")
    if runs > MAX_RUNS:
        raise InputError(f"the plan has {runs:,} runs, and one batch takes at most {MAX_RUNS:,}; split it")
