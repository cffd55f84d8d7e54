"""What a method is: a function from data, frozen settings and a seed to a formula."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.tree import Tree
from hgsfi_dist.settings import Settings

if TYPE_CHECKING:
    from hgsfi_dist.methods.meter import Meter

# The columns of the thesis's Figure 19. A method leaves NaN in those that mean nothing to it.
GENERATION = np.dtype(
    [
        ("generation", "i8"),  # from 0, as in the thesis's reports
        ("trials", "i8"),
        ("online", "f8"),
        ("offline", "f8"),
        ("best_performance", "f8"),
        ("average_performance", "f8"),
        ("best_ss_resid", "f8"),
        ("best_r2", "f8"),
    ]
)


@dataclass(frozen=True, eq=False)
class Outcome:
    tree: Tree  # the chosen model, simplified and in the data's units
    fitness: float  # by the method's own measure; higher is better
    stop_reason: str
    history: NDArray[Any]  # one GENERATION row for each generation
    front: Sequence[Tree] = ()  # the best model at each size, smallest first


class Engine(Protocol):
    """A module that holds a method's search. It is imported only when a run needs it."""

    def prepare(self) -> None:
        """Compile or load whatever `search` calls, so that no run's clock pays for it."""

    def search(self, data: Dataset, settings: Any, seed: int, meter: "Meter") -> Outcome: ...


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

    def engine(self) -> Engine:
        return cast(Engine, import_module(self.engine_module))
