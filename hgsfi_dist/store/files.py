"""Whole files: written so that a reader or a crash never meets half of one, and checked when read."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from hgsfi_dist.errors import InputError

# At the top of the folder, where no reader of a table looks. The folder's lock keeps it to one writer.
UNFINISHED = ".unfinished"
DAMAGED = "damaged"


class DamagedFileError(InputError):
    pass


@contextmanager
def replacing(folder: Path, name: str) -> Iterator[BinaryIO]:
    """A file that takes the place of `folder/name` once it is whole and on the disk."""
    draft, path = folder / UNFINISHED, folder / name
    try:
        path.parent.mkdir(exist_ok=True)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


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
    return (folder / name).rename(shelf / f"{len(list(shelf.iterdir())) + 1}-{name.replace('/', '-')}")
