"""batch.json: the format version, the commands that wrote a folder, and all that they planned."""

import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, Self

from hgsfi_dist.data.problems import Problem
from hgsfi_dist.errors import InputError
from hgsfi_dist.store.files import replacing

FORMAT_VERSION = 1
# The one file that cannot be made again by running is kept twice.
COPIES = ("batch.json", ".batch.json")

_FORMAT = "hgsfi-dist batch"
_PACKAGES = ("hgsfi-dist", "numpy", "scipy", "numba", "llvmlite", "sympy", "ray", "pyarrow")


def package_versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}


class Command(NamedTuple):
    command: list[str]
    config: dict[str, Any]
    versions: dict[str, str]
    started: str  # ISO 8601


@dataclass
class Manifest:
    format: str = _FORMAT
    format_version: int = FORMAT_VERSION
    commands: list[dict[str, Any]] = field(default_factory=list)
    problems: dict[str, dict[str, Any]] = field(default_factory=dict)  # recipes, by problem_id
    cells: dict[str, dict[str, Any]] = field(default_factory=dict)  # recipes, by cell_id

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None if the folder is not a batch."""
        content = next(filter(None, (_content(folder / name) for name in COPIES)), None)
        if content is None:
            return None
        if content["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has storage format {content['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}; upgrade hgsfi-dist"
            )
        return cls(**{name: content[name] for name in vars(cls())})

    def add_command(self, command: list[str], config: dict[str, Any]) -> None:
        started = datetime.now(UTC).isoformat(timespec="seconds")
        self.commands.append(Command(command, config, package_versions(), started)._asdict())

    def add_cells(self, recipes: Sequence[Mapping[str, Any]], problems: Sequence[Problem]) -> None:
        self.problems |= {problem.problem_id: problem.recipe() for problem in problems}
        for recipe in recipes:
            earlier = self.cells.get(recipe["cell_id"], recipe)
            self.cells[recipe["cell_id"]] = {**recipe, "runs": max(recipe["runs"], earlier["runs"])}

    def write(self, folder: Path) -> None:
        text = json.dumps(vars(self), indent=1)
        for name in COPIES:
            with replacing(folder, name) as file:
                file.write(text.encode())


def damaged_copies(folder: Path) -> list[str]:
    return [name for name in COPIES if (folder / name).exists() and not _content(folder / name)]


def _content(path: Path) -> dict[str, Any] | None:
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        readable = content["format_version"] > FORMAT_VERSION or vars(Manifest()).keys() <= content.keys()
        return content if content["format"] == _FORMAT and readable else None
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None
