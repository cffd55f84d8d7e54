"""What a method records for each generation, and how reports show it."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np


class HistoryColumn(NamedTuple):
    name: str  # in generations/
    heading: str
    width: int = 12  # in the printed report
    format: str = ".6g"


_COUNTS = (HistoryColumn("generation", "Gens", 5, "d"), HistoryColumn("trials", "Trials", 10, "d"))


class History(NamedTuple):
    """Every history starts with `generation`, from 0, and `trials`, the models scored so far."""

    figures: tuple[HistoryColumn, ...]
    plotted: str  # the name of the figure that the method optimises
    label: str  # what the plot calls it
    lower_is_better: bool = False

    @property
    def columns(self) -> tuple[HistoryColumn, ...]:
        return _COUNTS + self.figures

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype([(column.name, "i8" if column in _COUNTS else "f8") for column in self.columns])

    @classmethod
    def from_recipe(cls, recipe: Mapping[str, Any]) -> Self:
        """From `_asdict()`, by way of JSON."""
        return cls(**recipe)._replace(figures=tuple(HistoryColumn(*column) for column in recipe["figures"]))


BEST_FIT = (HistoryColumn("best_ss_resid", "SSResid", 11, ".3e"), HistoryColumn("best_r2", "Rsquared", 11, ".6f"))

# The thesis's report. A method leaves NaN in the columns that mean nothing to it.
FIGURE_19 = History(
    (
        HistoryColumn("online", "Online", 9, ".5f"),
        HistoryColumn("offline", "Offline", 9, ".5f"),
        HistoryColumn("best_performance", "Best perf.", 12, ".6f"),
        HistoryColumn("average_performance", "Avg. perf.", 12, ".6f"),
        *BEST_FIT,
    ),
    plotted="best_performance",
    label="Best fitness",
)
