"""CSV files for the user's spreadsheet, in which their text stays text."""

import csv
from collections.abc import Sequence
from io import StringIO
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from hgsfi_dist.analysis.tables.table import inert
from hgsfi_dist.errors import InputError
from hgsfi_dist.text import printable

Columns = Sequence[tuple[str, Any]]


def beside(theirs: Columns, **ours: Any) -> list[tuple[str, Any]]:
    """The user's columns and then ours, which give way where a name is taken."""

    def unused(name: str) -> str:
        return unused(f"{name}_") if name in dict(theirs) else name

    return [*theirs, *((unused(name), values) for name, values in ours.items())]


def save_csv(path: Path, columns: Columns) -> None:
    try:
        with path.open("wb") as file:
            write_csv(file, columns)
    except OSError as error:
        raise InputError(f"cannot write {path} ({error.strerror})") from None


def write_csv(file: BinaryIO, columns: Columns) -> None:
    """A NaN becomes a blank."""
    header, texts = StringIO(), list[str]()
    csv.writer(header, lineterminator="\n").writerow(inert(printable(name)) for name, _ in columns)
    arrays = []
    for _, values in columns:
        if values.dtype.kind not in "fiub":
            values = [None if pd.isna(cell) else inert(str(cell)) for cell in values]
            texts += filter(None, values)
        arrays.append(pa.array(values, from_pandas=True))
    # Excel reads UTF-8 only after a byte-order mark.
    file.write(header.getvalue().encode("ascii" if all(map(str.isascii, [header.getvalue(), *texts])) else "utf-8-sig"))
    table = pa.table(arrays, names=[name for name, _ in columns])
    pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))
