"""The runs of a tuning that can be compared without bias: those on fresh seeds."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import pandas as pd

from hgsfi_dist.store.stored_batch import StoredBatch, StoredCell
from hgsfi_dist.store.tuning_file import read_tuning


def comparable(batch: StoredBatch) -> StoredBatch:
    """The winner and the defaults of a finished tuning, and the whole of any other batch."""
    if (record := read_tuning(batch.path, batch.manifest)) is None:
        return batch
    return _Confirmation(batch.path, record["confirmation"]["winner"] + record["confirmation"]["defaults"])


class _Confirmation(StoredBatch):
    def __init__(self, path: Path, cell_ids: Iterable[str]) -> None:
        super().__init__(path)
        self._cell_ids = list(dict.fromkeys(cell_ids))

    @cached_property
    def cells(self) -> list[StoredCell]:
        return list(map(self.cell, self._cell_ids))

    @cached_property
    def runs(self) -> pd.DataFrame:
        runs = super().runs
        return runs[runs["cell_id"].isin(self._cell_ids)].reset_index(drop=True)
