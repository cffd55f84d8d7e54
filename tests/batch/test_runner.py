"""Batches on a real local Ray."""

import gc
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest
import ray
from ray._common.utils import get_system_memory
from ray._private.utils import get_used_memory

from hgsfi_dist.batch.options import ClusterOptions, Progress
from hgsfi_dist.batch.plan import Plan
from hgsfi_dist.batch.runner import Runner, run_batch
from hgsfi_dist.batch.session import allowed_cpus
from hgsfi_dist.data.problems import Truth
from hgsfi_dist.loading import load_results
from hgsfi_dist.settings import Budget
from tests.batch.faulty import HOARD_BYTES
from tests.batch.support import LINE, assert_same_results, cell, store_here


def test_results_do_not_depend_on_cores_order_or_the_pool(tmp_path):
    wave = replace(LINE, name="wave", truth=Truth("sin(3*x) + x**2", ("x",), ((0.0, 2.0),)), points=2000)
    search = {"population": 60, "max_generations": 4}
    cells = (cell(3, "hgsfi", wave, **search), cell(2, "hgsfi", wave, lm=False, **search))
    store_here(tmp_path / "here", *cells)
    for name, cpus, fit_pool in (("alone", 1, True), ("pooled", 2, True), ("auto", 2, "auto")):
        outcome = run_batch(Plan(cells), tmp_path / name, ClusterOptions(cpus=cpus), fit_pool)
        assert outcome.progress == Progress(planned=5, finished=5)
        assert_same_results(outcome.batch, load_results(tmp_path / "here"))


@pytest.mark.skipif(allowed_cpus() < 2, reason="needs two cores")
def test_the_last_run_of_a_batch_gets_the_idle_worker(tmp_path):
    plan = Plan((cell(1, budget=Budget(max_seconds=60), needs_help=True), cell(20)))
    assert run_batch(plan, tmp_path, ClusterOptions(cpus=2)).progress == Progress(planned=21, finished=21)


def test_each_fault_costs_only_its_own_run(tmp_path, capfd):
    for name in ("raise", "kill", "freeze"):
        (tmp_path / name).touch()
    cells = {
        "raises once": cell(4, fault="raise", trigger=str(tmp_path / "raise")),
        "killed once": cell(2, fault="kill", trigger=str(tmp_path / "kill")),
        "frozen once": cell(1, fault="freeze", trigger=str(tmp_path / "freeze")),
        "exits": cell(1, fault="exit"),
        "hangs": cell(1, fault="hang"),
        "kills": cell(1, fault="kill"),
        "slow but alive": cell(1, duration=4.0),
        "bystanders": cell(30),
    }
    out, notices = tmp_path / "out", []
    before, handler = psutil.Process().children(recursive=True), signal.getsignal(signal.SIGTERM)
    outcome = run_batch(Plan(tuple(cells.values())), out, ClusterOptions(hang_seconds=3), on_notice=notices.append)

    assert outcome.progress == Progress(planned=41, finished=37, failed=4)
    runs = outcome.batch.runs
    errors = runs[runs["status"] == "failed"].set_index("cell_id")["error"]
    causes = {"raises once": "ZeroDivisionError: asked to", "exits": "SystemExit", "hangs": "hung", "kills": "crashed"}
    for name, cause in causes.items():
        assert cause in errors[cells[name].cell_id]
    counted = outcome.batch.summary.set_index("cell_id").loc[cells["raises once"].cell_id]
    assert (counted["runs"], counted["failed"]) == (4, 1)
    assert notices == ["The faulty method is ready.", "A worker was lost. Its runs are tried again."]
    assert capfd.readouterr() == ("", "")
    assert psutil.Process().children(recursive=True) == before
    assert signal.getsignal(signal.SIGTERM) == handler

    again = run_batch(Plan((cells["raises once"],)), out)
    assert again.progress == Progress(planned=4, reused=3, finished=1)
    assert len(again.batch.runs) == 41


@pytest.mark.skipif(sys.platform != "linux", reason="Ray watches memory only on Linux")
def test_a_run_that_is_killed_for_memory_says_so_in_a_line(tmp_path, monkeypatch):
    threshold = (get_used_memory() + 0.75 * HOARD_BYTES) / get_system_memory()
    if threshold > 0.8:
        pytest.skip("needs more free memory")
    monkeypatch.setenv("RAY_memory_usage_threshold", str(threshold))
    outcome = run_batch(Plan((cell(1, fault="hoard"),)), tmp_path, ClusterOptions(cpus=1))
    assert list(outcome.batch.runs["error"]) == [
        "tried 3 times; its worker was killed for lack of memory; give the batch more memory, or fewer cluster.cpus"
    ]


def test_batches_in_two_threads_take_turns(tmp_path):
    waiting, slow, before = threading.Event(), tmp_path / "slow", dict(os.environ)
    slow.touch()

    def batch(name):
        plan = Plan((cell(1, duration=100.0, slow_while=str(slow)),))
        notice = lambda line: line.startswith("Waiting for the batch") and waiting.set()  # noqa: E731
        return run_batch(plan, tmp_path / name, ClusterOptions(cpus=1), on_notice=notice).progress

    with ThreadPoolExecutor() as threads:
        progress = threads.map(batch, "ab")
        assert waiting.wait(60)
        os.environ["SET_MEANWHILE"] = "stays"
        slow.unlink()
        assert list(progress) == [Progress(planned=1, finished=1)] * 2
    assert os.environ.pop("SET_MEANWHILE") == "stays"
    assert dict(os.environ) == before


def test_what_is_left_of_one_threads_batch_does_no_harm_to_anothers(tmp_path, monkeypatch):
    kept = []  # as by a notebook's last traceback

    def put_and_let_go(value, put=ray.put):
        reference = put(value)
        kept.clear()
        gc.collect()
        return reference

    def batch(out):
        with Runner(out, ClusterOptions(cpus=1), "auto", print) as runner:
            progress = runner.run(Plan((cell(1),)), lambda progress: None)
        kept.append(runner)
        return progress

    monkeypatch.setattr(ray, "put", put_and_let_go)
    for name in "ab":
        with ThreadPoolExecutor() as thread:
            assert thread.submit(batch, tmp_path / name).result() == Progress(planned=1, finished=1)


def test_workers_keep_to_their_cores(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    (tmp_path / "trace").mkdir()
    run_batch(Plan((cell(12, duration=0.1, trace=str(tmp_path / "trace")),)), tmp_path / "out")
    [(_, threads)] = {tuple(path.read_text().split()) for path in (tmp_path / "trace").iterdir()}
    assert threads == "1"


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_affinity_limits_the_cores():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert allowed_cpus() == 1
    finally:
        os.sched_setaffinity(0, allowed)
