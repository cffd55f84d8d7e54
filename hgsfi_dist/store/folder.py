"""Claiming a folder for writing, and recording in it what is about to run."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from hgsfi_dist.data.problems import Problem, TableProblem
from hgsfi_dist.errors import InputError
from hgsfi_dist.store.claim import WRITER, desk_in, sole_writer
from hgsfi_dist.store.files import UNFINISHED, remove, set_aside
from hgsfi_dist.store.fitted_rows import rows_file, write_row_numbers, write_rows
from hgsfi_dist.store.manifest import Manifest, damaged_copies
from hgsfi_dist.store.mending import Notify, read_or_set_aside
from hgsfi_dist.store.schema import SUMMARY


def safe_to_resume(folder: Path) -> str:
    return f"Runs saved so far are safe, and the same command with out={folder} does the rest"


@contextmanager
def disk_errors_explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if (desk := desk_in(folder)) and not desk.exists():
            raise InputError(
                f"{folder} was removed, or taken over by another batch while this one stood still"
            ) from None
        cause = error.strerror or error
        raise InputError(
            f"cannot write to {folder}: {cause}. {safe_to_resume(folder)}, once that is put right"
        ) from error


@contextmanager
def claimed(folder: Path, notify: Notify = lambda line: None) -> Iterator[None]:
    """Be the only writer of a folder that is new, empty or a batch."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; out must name a folder")
    with ExitStack() as stack:
        with disk_errors_explained(folder):
            folder.mkdir(parents=True, exist_ok=True)
            ours = (WRITER, UNFINISHED)
            if not all(path.name.startswith(ours) for path in folder.iterdir()) and not Manifest.read(folder):
                raise InputError(f"{folder} holds files that are not a batch; choose a new or empty folder for out")
            stack.enter_context(sole_writer(folder, notify))
        yield


def record_plan(
    folder: Path,
    command: list[str],
    config: dict[str, Any],
    cells: Sequence[Mapping[str, Any]],
    problems: Sequence[Problem],
    notify: Notify,
    same_command: bool = False,
) -> None:
    manifest = Manifest.read(folder) or Manifest()
    for name in damaged_copies(folder):
        notify(f"{folder / name} is damaged. It is moved to {set_aside(folder, name)}, and restored.")
    if same_command:  # a further plan of the command that is running
        manifest.commands[-1]["config"] = config
    else:
        manifest.add_command(command, config)
    # The first write marks the folder as a batch. Cells follow their rows, so that none is left without.
    manifest.write(folder)
    for problem in problems:
        if isinstance(problem, TableProblem):
            sample = problem.sample(0)
            if read_or_set_aside(folder, rows_file(sample.data_id), notify) is None:
                write_rows(folder, sample)
            write_row_numbers(folder, problem)
    manifest.add_cells(cells, problems)
    manifest.write(folder)
    # From here on the old summary would be out of date.
    if read_or_set_aside(folder, SUMMARY, notify) is not None:
        remove(folder, SUMMARY)
