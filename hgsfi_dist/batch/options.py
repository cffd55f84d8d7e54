"""What the caller of a batch chooses, and what it is told. Importing this is quick."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from hgsfi_dist.errors import InputError
from hgsfi_dist.settings import Settings, setting

FitPool: TypeAlias = bool | Literal["auto"]

# A worker has one core, so the libraries in it start no threads.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Python's default, 700, has it walk the libraries' objects again and again while they load.
OBJECTS_BETWEEN_COLLECTIONS = 100_000
CORES_PER_RUN = 16  # a run cannot keep more than this busy


class RayDiedError(InputError):
    """The batch's own Ray has ended under it. What was saved is safe, and the same command does the rest."""

    folder: Path | None = None


@dataclass(frozen=True)
class ClusterOptions(Settings):
    address: str | None = setting(None, "cluster.address", "Join a Ray cluster: auto, or its head's host:port")
    cpus: int | None = setting(None, "cluster.cpus", "Most cores to use; by default, all that are allowed", 1)
    hang_seconds: float | None = setting(
        None,
        "cluster.hang_seconds",
        "A run that scores no model for this long has hung; by default 300, or 30 + 1.5 times budget.seconds",
        low=1,
    )


class Progress(NamedTuple):
    """Counts of the plan's runs."""

    planned: int
    reused: int = 0  # already in the folder
    finished: int = 0
    failed: int = 0
    best: str = ""  # on a user's table, a line on the best formula so far

    @property
    def done(self) -> int:
        return self.reused + self.finished + self.failed
