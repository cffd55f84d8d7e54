"""What a method is: a function from data, frozen settings and a seed to a formula."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Floats, Tree
from hgsfi_dist.methods.history import FIGURE_19, History
from hgsfi_dist.settings import Settings

if TYPE_CHECKING:
    from hgsfi_dist.fitting.description import Evidence
    from hgsfi_dist.methods.meter import Meter

GENERATION = FIGURE_19.dtype  # a row of the default history
INTERRUPTED = "interrupted"  # the stop reason of a run that the user ended


@dataclass(frozen=True, eq=False)
class Outcome:
    tree: Tree  # the chosen model, simplified and in the data's units
    fitness: float  # by the method's own measure; higher is better
    stop_reason: str
    history: NDArray[Any]  # a row for each generation, of the `dtype` of the method's history
    front: Sequence[Tree] = ()  # the best model at each size, smallest first
    alternatives: Sequence[Tree] = ()  # really different formulas that the rows also allow, likeliest first
    evidence: "Evidence | None" = None  # if it was fitted under another noise model than least squares
    contradiction: str | None = None  # what the rows say against the constraints


class Engine(NamedTuple):
    """From the module that holds a method's search. It is imported only when a run needs it."""

    search: Callable[[Dataset, Any, int, "Meter"], Outcome]  # of the rows, the settings, the seed and the meter
    prepare: Callable[[], None]  # compiles or loads whatever `search` calls, so that no run's clock pays for it


class Predictor(NamedTuple):
    """A fitted model that is no formula."""

    predict: Callable[[Floats], Floats]
    size: int | None  # in nodes, where that means something
    stop_reason: str


Regressor: TypeAlias = Callable[[Dataset, Any, int, "Meter"], Predictor]


@dataclass(frozen=True)
class Method:
    name: str
    version: str  # raise it when the same seed would give another result
    settings: type[Settings]
    engine_module: str
    # Settings, by key, that differ on a user's table unless the user sets them.
    table_defaults: Mapping[str, Any] = field(default_factory=dict)
    # Raises InputError, before any work starts, if these settings cannot run on inputs of these names.
    check: Callable[[Any, tuple[str, ...]], None] | None = None
    history: History = FIGURE_19
    # The setting that stops a search at a test value (equation 3.3). A problem's criterion is its default,
    # and a run that converges counts as a success.
    convergence_key: str | None = None
    # On its paper's problems it ends after its generations, as the paper's runs did, with no default time limit.
    untimed: bool = False
    # How a search ends within its budget. A sweep over methods prints these.
    stopping_keys: tuple[str, ...] = ("ga.generations",)
    stops_when_exact: bool = False
    earlier_key: str | None = None  # the setting that takes an earlier search's formulas, if it can go on from one
    # Raises InputError, before any work starts, if what the user knows does not suit the rows, which it may ask for.
    # A method without it cannot honour groups or a table's units.
    check_knowledge: Callable[[Any, Callable[[], Dataset]], None] | None = None
    has_formula: bool = True  # a method without one has a `regressor` in place of a search

    def engine(self) -> Engine:
        module = import_module(self.engine_module)
        return Engine(module.search, getattr(module, "prepare", lambda: None))

    def regressor(self) -> Regressor:
        raise TypeError(f"{self.name} is a search for a formula")
