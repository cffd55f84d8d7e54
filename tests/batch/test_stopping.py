"""The real command, stopped in every way that a night can stop it."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pandas as pd
import psutil
import pytest

from hgsfi_dist.batch.options import ONE_THREAD
from hgsfi_dist.batch.processes import is_alive
from hgsfi_dist.batch.signals import STOP_SIGNALS
from hgsfi_dist.loading import load_results
from tests.batch.support import ROOT, faulty_command, in_namespace, offline, started, stored_runs, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and namespaces")

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix's signals")


def traced_command(tmp_path, runs):
    (tmp_path / "trace").mkdir(exist_ok=True)
    words = f"runs={runs}", "faulty.duration=0.05", f"faulty.trace={tmp_path / 'trace'}"
    return faulty_command(tmp_path / "out", *words)


def searched(tmp_path):
    return {int(path.name) for path in (tmp_path / "trace").iterdir()}


@pytest.mark.parametrize("stop", STOP_SIGNALS, ids=lambda stop: stop.name)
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


def child_named(driver, name):
    def find():
        with suppress(psutil.NoSuchProcess):
            return next((child for child in driver.children() if child.name() == name), None)

    wait_until(find)
    return find()


@pytest.mark.parametrize("moment", ["folder", "gcs_server", "raylet"])
def test_kill_9_while_ray_starts_leaves_nothing(tmp_path, temporary, moment):
    with started(traced_command(tmp_path, 100), env=os.environ | {"TMPDIR": str(temporary)}) as driver:
        wait_until(lambda: list(temporary.glob("hgsfi*")))
        if moment != "folder":
            child_named(driver, moment)
        family = driver.children(recursive=True)
        driver.kill()
        wait_until(lambda: not any(map(is_alive, family)), 30)
    assert not list(temporary.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="Slurm runs on Linux")
def test_a_signal_to_every_process_as_from_slurm_leaves_nothing(tmp_path, temporary):
    with started(traced_command(tmp_path, 5000), env=os.environ | {"TMPDIR": str(temporary)}) as driver:
        wait_until(lambda: stored_runs(tmp_path / "out"))
        for process in [*driver.children(recursive=True), driver]:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        _, messages = driver.communicate(timeout=60)
    assert driver.returncode == 128 + signal.SIGTERM, messages
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("part", ["gcs_server", "raylet"])
def test_a_ray_that_dies_as_it_starts_is_named(tmp_path, temporary, part):
    environment = os.environ | {"TMPDIR": str(temporary), "RAY_gcs_server_port_wait_time_s": "1000"}
    with started(traced_command(tmp_path, 100), env=environment) as driver:
        child_named(driver, part).kill()
        _, messages = driver.communicate(timeout=120)
    assert driver.returncode == 2
    assert "Ray has died" in messages
    assert "Traceback" not in messages
    assert not list(temporary.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.parametrize(("kilobytes", "status"), [(8_000_000, 0), (2_000_000, 2)])
def test_a_limit_on_address_space_is_kept_or_refused(tmp_path, kilobytes, status):
    table = tmp_path / "three.csv"
    table.write_text("x,y\n1,3\n2,5\n3,7\n")
    job = [f"data.path={table}", "data.target=y", "method=hgsfi", "budget.evaluations=200", f"out={tmp_path / 'out'}"]
    limited = ["sh", "-c", f'ulimit -v {kilobytes} && exec "$@"', "sh", sys.executable, "-m", "hgsfi_dist", *job]
    with started(limited, env=os.environ | ONE_THREAD) as driver:
        _, messages = driver.communicate(timeout=600)
    assert driver.returncode == status, messages
    assert ("ulimit -v is 2000000" in messages) == bool(status)


def test_a_batch_runs_when_the_agents_input_is_no_pipe_as_on_windows(tmp_path):
    environment = os.environ | {"RAY_enable_pipe_based_agent_to_parent_health_check": "0"}
    with started(traced_command(tmp_path, 20), env=environment, stdin=subprocess.DEVNULL) as driver:
        _, messages = driver.communicate(timeout=120)
    assert driver.returncode == 0, messages


@pytest.mark.parametrize("part", ["gcs_server", "raylet"])
def test_the_death_of_ray_itself_is_named(tmp_path, part):
    with started(traced_command(tmp_path, 5000)) as driver:
        wait_until(lambda: stored_runs(tmp_path / "out"))
        family = driver.children(recursive=True)
        child_named(driver, part).kill()
        _, messages = driver.communicate(timeout=45)  # after a minute, Ray would end the driver itself
        wait_until(lambda: not any(map(is_alive, family)), 20)
    assert driver.returncode != 0
    assert "Ray has died" in messages
    assert re.search(f"-m hgsfi_dist .* out={tmp_path / 'out'}$", messages)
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
