"""Whole files: written so that a reader or a crash never meets half of one, and checked when read."""

import os
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from hgsfi_dist.errors import InputError
from hgsfi_dist.store.claim import desk_in

T = TypeVar("T")

# At the top of the folder, where no reader of a table looks. A batch has its drafts on its desk instead.
UNFINISHED = ".unfinished"
DAMAGED = "damaged"

_IN_USE_ON_WINDOWS = (5, 32)  # access denied, sharing violation
_READER_SECONDS = 60.0


class DamagedFileError(InputError):
    pass


@contextmanager
def replacing(folder: Path, name: str) -> Iterator[BinaryIO]:
    """A file that takes the place of `folder/name` once it is whole and on the disk."""
    draft, path = _out_of_sight(folder), folder / name
    try:
        path.parent.mkdir(exist_ok=True)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _once_closed(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)


def remove(folder: Path, name: str) -> None:
    _taken_out(folder, name).unlink()


def _taken_out(folder: Path, name: str) -> Path:
    return _once_closed(lambda: (folder / name).replace(_out_of_sight(folder)))


def _out_of_sight(folder: Path) -> Path:
    """Every change goes through here, and so fails once another batch has taken the folder over."""
    return desk / secrets.token_hex(4) if (desk := desk_in(folder)) else folder / UNFINISHED


def _once_closed(change: Callable[[], T]) -> T:
    """Windows moves no file that a reader or a virus scanner has open."""
    deadline = time.monotonic() + _READER_SECONDS
    while True:
        try:
            return change()
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _IN_USE_ON_WINDOWS:
                raise
            if time.monotonic() > deadline:
                raise PermissionError(error.errno, "another program keeps one of its files open") from error
            time.sleep(0.05)


def write_parquet(folder: Path, name: str, row_groups: Sequence[pa.Table]) -> None:
    schema = row_groups[0].schema
    repetitive = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with (
        replacing(folder, name) as file,
        pq.ParquetWriter(file, schema, use_dictionary=repetitive, write_page_checksum=True) as writer,
    ):
        for group in row_groups:
            writer.write_table(group)


def read_parquet(path: Path) -> pa.Table:
    # With the bytes in hand, an error can only mean damage, never a passing fault of the file system.
    content = pa.BufferReader(path.read_bytes())
    try:
        return pq.ParquetFile(content, page_checksum_verification=True).read()
    except (pa.ArrowException, OSError, ValueError) as error:
        raise DamagedFileError(f"{path} is damaged") from error


def set_aside(folder: Path, name: str) -> Path:
    """Move a damaged file out of its table, so that the rest can be read."""
    shelf = folder / DAMAGED
    shelf.mkdir(exist_ok=True)
    return _taken_out(folder, name).rename(shelf / f"{len(list(shelf.iterdir())) + 1}-{name.replace('/', '-')}")
