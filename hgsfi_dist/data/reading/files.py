"""Opening a path as a grid of columns. What a file holds decides how it is read, whatever its name."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import pyarrow as pa

from hgsfi_dist.data.reading.cells import Grid
from hgsfi_dist.data.reading.parquet import read_parquet
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.data.reading.text import read_text
from hgsfi_dist.data.reading.workbook import read_workbook
from hgsfi_dist.data.unit_text import split_headers
from hgsfi_dist.errors import InputError

MAX_TEXT_MB = 1000  # also for whatever is unpacked, or comes through a pipe
MAX_WORKBOOK_MB = 100

_UNPACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": pa.input_stream,
}
_ARCHIVES = {".zip", ".tar", ".tgz", ".7z", ".rar"}
_WORKBOOK_STARTS, _PARQUET_START = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), b"PAR1"
_UNREADABLE = (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError, pa.ArrowException)


def read_grid(path: Path, settings: TableSettings, keep_cells: bool = False) -> Grid:
    """With `keep_cells`, each column also keeps its cells as the file has them."""
    grid = _grid(path, settings, keep_cells)
    if settings.units == "header":
        stems, units = split_headers([column.name for column in grid.columns])
        for column, stem, unit in zip(grid.columns, stems, units, strict=True):
            column.stem, column.unit = stem, unit
    return grid


def _grid(path: Path, settings: TableSettings, keep_cells: bool) -> Grid:
    try:
        if path.is_dir():
            _refuse_sheet(settings)
            return read_parquet(path, settings, keep_cells)
        with _opened(path) as file:
            start, size = file.read(4), file.seek(0, os.SEEK_END)
            file.seek(0)
            if start in _WORKBOOK_STARTS:
                _check_size(size, MAX_WORKBOOK_MB)
                return read_workbook(file, settings, keep_cells)
            _refuse_sheet(settings)
            if start == _PARQUET_START:
                return read_parquet(file, settings, keep_cells)
            _check_size(size, MAX_TEXT_MB)
            return read_text(file, settings, keep_cells)
    except _UNREADABLE as error:
        raise InputError(f"the file cannot be read: {' '.join(str(error).split())}") from None


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    """The file's content, in a form that can be read more than once."""
    if not (path.is_file() or path.is_fifo()):
        raise InputError("this is not a file" if path.exists() else "there is no such file")
    unpack = _UNPACKERS.get(path.suffix.lower())
    if (path.with_suffix("") if unpack else path).suffix.lower() in _ARCHIVES:
        raise InputError("this is an archive; unpack it, and name the table in it")
    with unpack(path) if unpack else path.open("rb") as source:
        if path.is_file() and not unpack:
            yield source
            return
        with TemporaryFile() as copy:
            while block := source.read(1 << 20):
                copy.write(block)
                if copy.tell() > MAX_TEXT_MB * 1e6:
                    raise InputError(f"it holds more than the limit of {MAX_TEXT_MB} MB; use a Parquet file")
            copy.seek(0)
            yield copy


def _refuse_sheet(settings: TableSettings) -> None:
    if settings.sheet is not None:
        raise InputError("data.sheet is set, but the file is not a workbook")


def _check_size(size: int, limit: int) -> None:
    if size > limit * 1e6:
        raise InputError(f"the file has {size / 1e6:,.0f} MB, and the limit for its kind is {limit} MB; use Parquet")
