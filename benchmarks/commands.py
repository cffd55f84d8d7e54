"""Whole processes, as a user waits for them: help, a refusal, the import, planning and the main job."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from benchmarks.figures import Figure

COMMAND = ("-m", "hgsfi_dist")
MAIN_JOB = (*COMMAND, "+suite=koza_table3", "runs=30")
COMPILE = (
    "from hgsfi_dist.methods.registry import find_method; from hgsfi_dist.scoring.answer import prepare; "
    "prepare(find_method('hgsfi'))"
)
QUICK = {
    "`--help`": ((*COMMAND, "--help"), 0),
    "A config error (`+rnus=3`)": ((*COMMAND, "+suite=thesis", "+rnus=3"), 2),
    "A config error in the largest suite": ((*COMMAND, "+suite=feynman", "runs=0"), 2),
    "`import hgsfi_dist`": (("-c", "import hgsfi_dist"), 0),
}
LARGE_PLAN = (*COMMAND, "-m", "+suite=koza_table3", "ga.mutation_rate=range(0,0.25,0.01)", "runs=250", "--dry-run")


def seconds(arguments: tuple[str, ...], status: int = 0, repeats: int = 1, **environment: str) -> str:
    """The median wall time, each time in an empty folder."""
    times = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            done = subprocess.run(
                [sys.executable, *arguments], cwd=folder, env=os.environ | environment, capture_output=True
            )
            times.append(time.perf_counter() - started)
        if done.returncode != status:
            raise RuntimeError(f"{arguments} ended with status {done.returncode}: {done.stderr.decode()}")
    return f"{statistics.median(times):.2f} s"


def measure() -> list[Figure]:
    figures = [Figure(work, seconds(*command, repeats=5), "under 1 s") for work, command in QUICK.items()]
    figures.append(Figure("A dry run of 100,000 runs in 400 cells", seconds(LARGE_PLAN, repeats=3)))
    with tempfile.TemporaryDirectory() as cache:
        first = seconds(("-c", COMPILE), HGSFI_CACHE=cache)
        warm = seconds(MAIN_JOB, repeats=3, HGSFI_CACHE=cache)
    return [
        *figures,
        Figure("First-ever compile of what the main job needs", first, "under 40 s"),
        Figure("`+suite=koza_table3 runs=30`, whole process, compiled cache warm", warm, "15 s"),
    ]
