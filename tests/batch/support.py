"""Small plans, and the real command as a process that can be watched and signalled."""

import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

from hgsfi_dist.batch.ledger import Ledger
from hgsfi_dist.batch.plan import Cell, Plan
from hgsfi_dist.batch.worker import Ended
from hgsfi_dist.data.problems import Criterion, GeneratedProblem, Truth
from hgsfi_dist.methods.registry import find_method
from hgsfi_dist.scoring.run import run_once
from hgsfi_dist.settings import Budget
from hgsfi_dist.store.folder import claimed

ROOT = Path(__file__).parents[2]
FAULTY = "tests.batch.faulty"
TIMES = ["cpu_seconds", "cpu_seconds_at_success"]
LINE = GeneratedProblem(
    name="line", truth=Truth("2*x + 1", ("x",), ((0.0, 1.0),)), points=20, criterion=Criterion("r2", 0.9)
)


def cell(runs, method=FAULTY, problem=LINE, budget=None, **settings):
    found = find_method(method)
    return Cell(problem, found, found.settings(**settings), budget or Budget(), runs=runs)


def store_here(out, *cells, failing=(), notices=None):
    """Do a plan's missing runs in this process, with no Ray, and give the runs that were missing."""
    with claimed(out):
        ledger = Ledger(Plan(cells), out, lambda progress: None, ([] if notices is None else notices).append)
        for task in ledger.missing:
            ledger.record([Ended(task, None, "asked to") if task in failing else Ended(task, _run(cells, *task))])
        ledger.save()
    return ledger.missing


def _run(cells, position, run):
    cell = cells[position]
    return run_once(cell.problem, cell.method, cell.settings, cell.budget, cell.disturbance, cell.run_seed(run))


def assert_same_results(batch, other):
    pd.testing.assert_frame_equal(batch.runs.drop(columns=TIMES), other.runs.drop(columns=TIMES), check_exact=True)
    pd.testing.assert_frame_equal(batch.generations, other.generations, check_exact=True)
    pd.testing.assert_frame_equal(batch.fronts, other.fronts, check_exact=True)


def faulty_command(out, *words):
    job = ["+suite=thesis", "problems=[4.1]", f"method={FAULTY}", f"out={out}"]
    return [sys.executable, "-m", "hgsfi_dist", *job, *words]


@contextmanager
def started(command, **options):
    """The command, in a process group of its own. Whatever is left of it is killed afterwards."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(command, cwd=ROOT, start_new_session=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                for member in [*process.children(recursive=True), process]:
                    member.kill()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def stored_runs(out):
    return len(pd.read_parquet(out / "runs")) if (out / "runs").exists() else 0


def in_namespace(kind, setup, command):
    """The command inside new Linux namespaces, after a shell line that sets them up."""
    prefix = ["unshare", "--map-root-user", kind, "sh", "-c", f'{setup} && exec "$@"', "sh"]
    try:
        subprocess.run([*prefix, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"needs Linux namespaces: unshare {kind}, then {setup}")
    return [*prefix, *map(str, command)]


def offline(command):
    """The command on a network that has only loopback."""
    return in_namespace("--net", "ip link set lo up", command)


def without_flock(folder):
    """Variables under which `flock` fails as on a cluster's file system that lacks it."""
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("needs Linux and a C compiler")
    source = "#include <errno.h>\nint flock(int file, int operation) { errno = ENOSYS; return -1; }"
    library = folder / "no_flock.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source, text=True, check=True)
    return {"LD_PRELOAD": str(library)}
