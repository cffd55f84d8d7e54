"""Several formulas on the same rows, ranked by the information criterion for small samples."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from hgsfi_dist.formula_fits.result import FormulaFit

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class FormulaComparison:
    fits: dict[str, FormulaFit]  # by title, the best first
    criterion: str  # the attribute that ranks them

    @classmethod
    def of(cls, fits: Mapping[str, FormulaFit]) -> Self:
        if len(fits) == 1:
            return cls(dict(fits), "aicc")
        # The correction is infinite for a formula that leaves under two rows to spare.
        criterion = "aicc" if any(fit.aicc < math.inf for fit in fits.values()) else "aic"
        return cls(dict(sorted(fits.items(), key=lambda entry: getattr(entry[1], criterion))), criterion)

    def __getitem__(self, title: str) -> FormulaFit:
        return self.fits[title]

    @property
    def best(self) -> FormulaFit:
        return next(iter(self.fits.values()))

    @property
    def converged(self) -> bool:
        return all(fit.converged for fit in self.fits.values())

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each formula, the best first. `weight` is Akaike's: its share of the support."""
        import pandas as pd

        figures = ("residual_sum_of_squares", "degrees_of_freedom", "aic", "aicc", "bic", "converged")
        table = pd.DataFrame(
            {"title": title, "formula": fit.reading.text, "constants": fit.estimate.solution.descent.rank}
            | {name: getattr(fit, name) for name in figures}
            for title, fit in self.fits.items()
        )
        table["difference"] = table[self.criterion] - table[self.criterion].min()
        support = np.exp(-table["difference"] / 2)
        return table.assign(weight=support / support.sum())

    def summary(self) -> str:
        """What `hgsfi fit` prints: the ranking, and then the best fit."""
        from hgsfi_dist.formula_fits.wording import as_text, comparison_parts

        return as_text(comparison_parts(self))
