"""A batch as Python users get it: the stored tables, and the summary that analysis makes of them."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from hgsfi_dist.store.stored_batch import StoredBatch
from hgsfi_dist.store.tuning_file import read_tuning

if TYPE_CHECKING:
    from hgsfi_dist.analysis.statistics.results import Results


class Batch(StoredBatch):
    def __repr__(self) -> str:
        return f"load_results({str(self.path)!r})"

    @cached_property
    def results(self) -> "Results":
        # Whoever reads only the stored tables need not wait for SciPy.
        from hgsfi_dist.analysis.statistics.results import Results

        return Results([self])

    @property
    def summary(self) -> pd.DataFrame:
        """Computed from `runs`, because a running or killed batch has no summary.parquet."""
        return self.results.summary

    @property
    def tuning(self) -> dict[str, Any] | None:
        """What tuning.json holds, if the folder's last command is a tuning that has ended."""
        return read_tuning(self.path, self.manifest)


def load_results(path: str | os.PathLike[str]) -> Batch:
    """Open the folder of a batch: `.runs`, `.generations`, `.fronts` and `.summary` are DataFrames."""
    return Batch(path)
