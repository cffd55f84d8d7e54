"""What a batch costs beyond its searches: idle cores, the driver's memory and pace, loading and resuming."""

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.figures import Figure
from hgsfi_dist.batch.options import Progress
from hgsfi_dist.batch.runner import run_batch
from hgsfi_dist.batch.session import allowed_cpus
from hgsfi_dist.cli.arguments import job_of
from hgsfi_dist.loading import load_results

_NEVER_CONVERGING = ["+suite=thesis", "problems=[4.4]", "lm.enabled=true", "ga.convergence=null"]
_MEGABYTE = 2**20


class Usage(NamedTuple):
    wall_seconds: float
    steady_seconds: float  # from the first run that ended to the last
    driver_cpu_seconds: float  # over the same span
    driver_megabytes: list[float]  # sampled twice a second, from the first run that ended
    worker_megabytes: float


def _watched(words: list[str], out: Path) -> Usage:
    driver, memory, workers, cpu, times = psutil.Process(), [], [0.0], [], []

    def watch(progress: Progress) -> None:
        if progress.finished and (
            not times or time.monotonic() >= times[-1] + 0.5 or progress.done == progress.planned
        ):
            times.append(time.monotonic())
            cpu.append(time.process_time())
            memory.append(driver.memory_info().rss / _MEGABYTE)
            if len(memory) % 4 == 1:
                with suppress(psutil.NoSuchProcess):
                    workers.extend(child.memory_info().rss / _MEGABYTE for child in driver.children(True))

    started = time.perf_counter()
    run_batch(job_of(words).plan, out, on_progress=watch)
    wall = time.perf_counter() - started
    memory.append(driver.memory_info().rss / _MEGABYTE)
    steady, driving = (marks[-1] - marks[0] if marks else 0.0 for marks in (times, cpu))
    return Usage(wall, steady, driving, memory, max(workers))


def batch_usage(words: list[str], out: Path) -> Usage:
    """In a new process, so that the memory and the imports are this batch's own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_watched, words, out).result()


def _utilisation(folder: Path, seconds: float) -> list[Figure]:
    cores = allowed_cpus()
    runs = int(seconds * cores / 0.01)
    usage = batch_usage([*_NEVER_CONVERGING, "budget.seconds=0.01", f"runs={runs}"], folder)
    searching = load_results(folder).runs["cpu_seconds"]
    work = f"{runs:,} runs of {1000 * searching.mean():.0f} ms, {cores} cores, {usage.wall_seconds:.0f} s"
    whole, steady = (searching.sum() / (cores * span) for span in (usage.wall_seconds, usage.steady_seconds))
    shares = f"{whole:.0%}; {steady:.0%} without Ray's start and the summary"
    return [Figure(f"Share of core time in the search: {work}", shares, "90%")]


def _many_runs(folder: Path, runs: int) -> list[Figure]:
    words = [*_NEVER_CONVERGING, "ga.population=10", "ga.generations=3", f"runs={runs}"]
    usage = batch_usage(words, folder)
    started = time.perf_counter()
    load_results(folder).runs  # noqa: B018
    loading = time.perf_counter() - started
    resuming = batch_usage(words, folder).wall_seconds
    memory, ceiling = usage.driver_megabytes, runs / usage.driver_cpu_seconds
    growth = f"{memory[len(memory) // 4]:.0f} MB a quarter in, {memory[-2]:.0f} MB at the last run"
    return [
        Figure(f"{runs:,} short runs", f"{usage.wall_seconds:.0f} s"),
        Figure("Driver's memory", f"{growth}, {memory[-1]:.0f} MB with the summary", "under 1 GB"),
        Figure("Files in the folder", str(sum(path.is_file() for path in folder.rglob("*"))), "hundreds at most"),
        Figure("Loading runs/", f"{loading:.1f} s", "under 10 s"),
        Figure("Resuming with nothing missing, summary included", f"{resuming:.1f} s", "under 10 s"),
        Figure(
            "Driver's ceiling, from its CPU time for each run",
            f"{ceiling:,.0f} runs a second, which feeds {ceiling * 0.01:,.0f} cores with 10 ms runs",
        ),
    ]


def _worker_memory(folder: Path) -> Figure:
    usage = batch_usage(["+suite=thesis", "runs=5"], folder)
    return Figure("Largest worker, on the thesis's suite", f"{usage.worker_megabytes:.0f} MB", "under 500 MB")


def measure(scale: float = 1.0) -> list[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        return [
            *_utilisation(folder / "busy", 60 * scale),
            *_many_runs(folder / "many", int(100_000 * scale)),
            _worker_memory(folder / "thesis"),
        ]
