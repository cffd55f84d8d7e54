"""Reading a Parquet file, or a folder of its parts, as pandas would: with its index and its own types."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
from pandas.api.types import infer_dtype, is_any_real_numeric_dtype

from hgsfi_dist.data.reading.cells import Column, Grid
from hgsfi_dist.data.reading.gathering import check_size
from hgsfi_dist.data.reading.layout import HEAD_ROWS
from hgsfi_dist.data.reading.notation import detect_notation, is_number
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import Ints


def read_parquet(source: Path | BinaryIO, settings: TableSettings, keep_cells: bool) -> Grid:
    if settings.units == "row":
        raise InputError("a Parquet file has no row of units; leave out data.units, or set data.units=header")
    table = _parts(source) if isinstance(source, Path) else _file(source)
    # Each column is freed as it is converted, so that the table is in memory only once.
    frame = table.to_pandas(split_blocks=True, self_destruct=True)
    rows = slice((settings.first_row or 1) - 1, settings.last_row)
    numbers = np.arange(1, len(frame) + 1)[rows]
    named = [(_name(label), cells) for label, cells in frame.items()]
    if frame.index.names != [None] or not isinstance(frame.index, pd.RangeIndex):
        levels = ((level, label) for level, label in enumerate(frame.index.names) if label not in frame.columns)
        named += [(_name(label), frame.index.get_level_values(level).to_series()) for level, label in levels]
    return Grid([_column(name, cells.iloc[rows], numbers, settings, keep_cells) for name, cells in named], numbers)


def _file(file: BinaryIO) -> pa.Table:
    parquet = pq.ParquetFile(file)
    check_size(parquet.metadata.num_rows, len(parquet.schema_arrow))
    return parquet.read()


def _parts(folder: Path) -> pa.Table:
    if not any(any(folder.glob(f"{inner}*.{suffix}")) for inner in ("", "*=*/**/") for suffix in ("parquet", "pq")):
        raise InputError("this is a folder with no Parquet files in it; name the table's file")
    parts = pyarrow.dataset.dataset(folder, format="parquet", partitioning="hive")
    check_size(parts.count_rows(), len(parts.schema))
    return parts.to_table()


def _name(label: object) -> str:
    return " ".join(str(part) for part in (label if isinstance(label, tuple) else [label]) if part is not None).strip()


def _column(name: str, cells: pd.Series, numbers: Ints, settings: TableSettings, keep_cells: bool) -> Column:
    column = Column(name)
    if keep_cells:
        column.cells.append(cells)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object).infer_objects()
    if is_any_real_numeric_dtype(cells) or infer_dtype(cells) == "decimal":
        column.add_numbers(cells.to_numpy(np.float64, na_value=np.nan), numbers)
    elif infer_dtype(cells) == "string":
        text = pa.array(cells.fillna("").to_numpy(object), pa.string())
        head = [[cell for cell in text[:HEAD_ROWS].to_pylist() if is_number(cell)]]
        column.add_text(text, numbers, detect_notation(head, settings.decimal, False))
    else:
        filled = cells.notna().to_numpy()
        column.add_no_numbers(str(cells.iloc[filled.argmax()]) if filled.any() else "", numbers, filled)
    return column
