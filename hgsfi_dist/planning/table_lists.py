"""A suite's `tables`: a manifest, a glob or a list of files, as definitions of problems."""

import csv
import glob
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hgsfi_dist.errors import InputError
from hgsfi_dist.planning.options import as_path, placed

MAX_SUITE_TABLES = 5_000

_MANIFEST = "manifest.csv"
_DATA_COLUMNS = ("target", "test_path", "split_column", "group", "weights", "sigma", "sheet")
_PACKED = (".gz", ".bz2", ".xz", ".zst")

Named = tuple[str, dict[str, Any]]


def names_files(tables: Any) -> bool:
    """A list of numbers chooses among the thesis's tables instead."""
    return not (isinstance(tables, list) and all(isinstance(entry, int) for entry in tables))


def listed_tables(tables: Any, folder: Path) -> dict[str, dict[str, Any]]:
    """By name, each as if the suite in this folder had it under `problems`."""
    definitions: dict[str, dict[str, Any]] = {}
    for entry in tables if isinstance(tables, list) else [tables]:
        keys = dict(entry) if isinstance(entry, dict) else {"path": entry}
        if not isinstance(pattern := keys.pop("path", None), str):
            raise InputError(f"tables takes a manifest, a glob or a list of files, not {entry!r:.60}")
        for name, definition in _found(pattern, folder, alone=isinstance(tables, str)):
            if name in definitions:
                raise InputError(f"two tables are called {name!r}; give them names under problems, or in a manifest")
            if len(definitions) == MAX_SUITE_TABLES:
                raise InputError(f"a suite takes at most {MAX_SUITE_TABLES:,} tables")
            definitions[name] = definition | {"data": keys | definition["data"]}
    return definitions


def _found(pattern: str, folder: Path, alone: bool) -> Iterator[Named]:
    path = (folder / as_path(pattern)).absolute()
    if (path / _MANIFEST).is_file():
        return _in_manifest(path / _MANIFEST)
    if path.is_dir() and (alone or not any(path.rglob("*.parquet"))):
        raise InputError(f"tables: {pattern} has no {_MANIFEST}; name its files, as in {pattern.rstrip('/')}/*.csv")
    if path.exists():
        return _in_manifest(path) if path.name == _MANIFEST or (alone and path.is_file()) else _files([path])
    # Unlike pathlib, this takes absolute patterns, and skips hidden files.
    matches = glob.glob(str(as_path(pattern)), root_dir=folder, recursive=True)  # noqa: PTH207
    if not (paths := [(folder / match).absolute() for match in sorted(matches) if Path(match).name != _MANIFEST]):
        raise InputError(f"tables: no file matches {pattern!r} from the folder {folder}")
    return _files(paths)


def _files(paths: list[Path]) -> Iterator[Named]:
    return ((_stem(path), {"data": {"path": str(path)}}) for path in paths)


def _stem(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in _PACKED else path).stem


def _in_manifest(path: Path) -> Iterator[Named]:
    beside: dict[str, list[Path]] = {}
    with placed(path):
        try:
            for file in sorted(path.parent.iterdir()):
                beside.setdefault(_stem(file), []).append(file)
            with path.open(encoding="utf-8-sig", newline="") as text:
                reader = csv.DictReader(text, skipinitialspace=True, strict=True)
                if not {"name", "file", "path"} & set(reader.fieldnames or ()):
                    raise InputError("a manifest needs a column name or file; if this is a table, write tables: [FILE]")
                for row in reader:
                    with placed(f"row {reader.line_num}"):
                        yield from _listed(row, path.parent, beside)
        except (OSError, UnicodeError, csv.Error) as error:
            raise InputError(f"the manifest cannot be read as CSV in UTF-8: {error}") from None


def _listed(row: dict[Any, Any], folder: Path, beside: dict[str, list[Path]]) -> Iterator[Named]:
    if None in row:
        raise InputError("it has more cells than the header; put a formula with commas in quotes")
    cells = {column: cell.strip() for column, cell in row.items() if cell and cell.strip()}
    if not cells:
        return
    if file := cells.get("file", cells.get("path")):
        paths = [folder / as_path(file)]
    elif "name" not in cells:
        raise InputError("it has no name and no file")
    else:
        paths = beside.get(cells["name"], [folder / cells["name"]])
    if len(paths) > 1:
        raise InputError(f"{paths[0].name} and {paths[1].name} both have this name; choose one in a column file")
    data = {"path": str(paths[0])} | {key: cells[key] for key in _DATA_COLUMNS if key in cells}
    if "test_path" in data:
        data["test_path"] = str(folder / as_path(data["test_path"]))
    yield cells.get("name", _stem(paths[0])), {"data": data, "formula": cells.get("formula")}
