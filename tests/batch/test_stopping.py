"""The real command, stopped in every way that a night can stop it."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pandas as pd
import pytest

from hgsfi_dist.batch.processes import is_alive
from hgsfi_dist.loading import load_results
from tests.batch.support import ROOT, faulty_command, in_namespace, offline, started, stored_runs, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and namespaces")


def traced_command(tmp_path, runs):
    (tmp_path / "trace").mkdir(exist_ok=True)
    words = f"runs={runs}", "faulty.duration=0.05", f"faulty.trace={tmp_path / 'trace'}"
    return faulty_command(tmp_path / "out", *words)


def searched(tmp_path):
    return {int(path.name) for path in (tmp_path / "trace").iterdir()}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda stop: stop.name)
def test_a_signal_saves_what_has_finished(tmp_path, stop):
    out = tmp_path / "out"
    with started(traced_command(tmp_path, 5000), preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL)) as driver:
        wait_until(lambda: len(searched(tmp_path)) >= 10)
        family, finished = driver.children(recursive=True), searched(tmp_path)
        wait_until(lambda: len(searched(tmp_path)) >= len(finished) + 8)
        # Terminals and Slurm signal every process of the job.
        for process in [*family, driver]:
            process.send_signal(stop)
        _, messages = driver.communicate(timeout=60)
        assert not any(map(is_alive, family))
    assert driver.returncode == 128 + stop
    assert "To resume" in messages
    assert not re.search("Traceback|raylet|SIGTERM received", messages)
    assert finished <= set(pd.read_parquet(out / "runs")["seed"])
    assert list(pd.read_parquet(out / "summary.parquet")["complete"]) == [False]


def test_after_kill_9_the_workers_exit_and_the_batch_resumes(tmp_path):
    out = tmp_path / "out"
    with started(traced_command(tmp_path, 100)) as driver:
        wait_until(lambda: stored_runs(out))
        family = driver.children(recursive=True)
        driver.kill()
        wait_until(lambda: not any(map(is_alive, family)), 20)
    saved = load_results(out)
    assert list(saved.summary["runs"]) == [len(saved.runs)]

    shutil.rmtree(tmp_path / "trace")
    subprocess.run(traced_command(tmp_path, 100), cwd=ROOT, check=True, capture_output=True)
    runs = pd.read_parquet(out / "runs")
    assert sorted(runs["run"]) == list(range(100))
    assert searched(tmp_path) == set(runs["seed"]) - set(saved.runs["seed"])


def test_the_death_of_ray_itself_is_named(tmp_path):
    with started(traced_command(tmp_path, 5000)) as driver:
        wait_until(lambda: stored_runs(tmp_path / "out"))
        family = driver.children(recursive=True)
        next(process for process in family if process.name() == "raylet").kill()
        _, messages = driver.communicate(timeout=60)
        wait_until(lambda: not any(map(is_alive, family)), 20)
    assert driver.returncode != 0
    assert "Ray has died" in messages
    assert set(load_results(tmp_path / "out").runs["status"]) == {"ok"}


def test_a_full_disk_is_named_and_keeps_what_was_saved(tmp_path):
    disk, kept = tmp_path / "disk", tmp_path / "kept"
    disk.mkdir()
    script = f'"$@"; status=$?; cp -r {disk}/out {kept}; exit $status'
    command = ["sh", "-c", script, "sh", *faulty_command(disk / "out", "runs=100000", "faulty.duration=0.01")]
    small_disk = in_namespace("--mount", f"mount -t tmpfs -o size=400k tmpfs {disk}", command)
    ended = subprocess.run(small_disk, cwd=ROOT, capture_output=True, text=True, timeout=180)
    assert ended.returncode != 0
    assert "No space left on device" in ended.stderr.splitlines()[-1]
    assert "Traceback" not in ended.stderr
    batch = load_results(kept)
    assert 0 < len(batch.runs) == len(batch.generations) / 2


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_local_batch_listens_and_connects_on_loopback_only(tmp_path):
    log = tmp_path / "calls"
    trace = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=bind,connect,sendto,sendmsg", "-o", log]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    command = offline([*trace, *faulty_command(tmp_path / "out", "runs=4")])
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True, env=environment)
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]*)"', log.read_text()))
    assert addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
