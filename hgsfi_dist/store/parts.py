"""A part: some runs, kept in three files of one name in generations/, fronts/ and runs/.

A part grows by being replaced whole, so a folder has few files and a reader never finds one gone. The file in
runs/ is written last: a run exists once it is there, and rows elsewhere without their run are dropped.
"""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from hgsfi_dist.store.files import read_parquet, write_parquet
from hgsfi_dist.store.schema import FRONTS, GENERATIONS, RUNS

TABLES = (GENERATIONS, FRONTS, RUNS)
_MAX_ROW_GROUPS = 16


def part_names(folder: Path) -> list[str]:
    return sorted({path.name for table in TABLES for path in (folder / table).glob("[!.]*.parquet")})


class Part:
    def __init__(self, folder: Path, name: str, tables: Mapping[str, pa.Table]) -> None:
        self.folder, self.name = folder, name
        self._groups = {table: [rows] for table, rows in tables.items()}

    @classmethod
    def read(cls, folder: Path, name: str) -> Self:
        return cls(folder, name, {table: read_parquet(folder / table / name) for table in TABLES})

    def count(self, table: str) -> int:
        return sum(map(len, self._groups[table]))

    def drop(self, run_ids: Collection[str]) -> None:
        for groups in self._groups.values():
            groups[:] = [without(group, run_ids) for group in groups]

    def extend(self, tables: Mapping[str, pa.Table]) -> None:
        # As a new row group, these leave the earlier bytes in place. So a reader that takes the footer from
        # the old file and the rows from the new one, as Polars can, still reads the old rows.
        for table, groups in self._groups.items():
            groups[:] = [*filter(len, groups), tables[table]]
        if len(self._groups[RUNS]) > _MAX_ROW_GROUPS:
            self.merge()

    def merge(self) -> None:
        """One row group a file is the quickest to read."""
        for groups in self._groups.values():
            groups[:] = [pa.concat_tables(groups).combine_chunks()]

    def save(self) -> None:
        for table in filter(self._groups.__contains__, TABLES):
            write_parquet(self.folder, f"{table}/{self.name}", self._groups[table])


def without(rows: pa.Table, run_ids: Collection[str]) -> pa.Table:
    return rows.filter(pc.invert(pc.is_in(rows["run_id"], pa.array(list(run_ids), pa.string()))))
