"""Joining a cluster, and the Slurm script."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.batch.support import ROOT, faulty_command, offline, started, stored_runs, wait_until


def test_two_nodes(tmp_path, on_loopback):
    with started(offline([sys.executable, "-m", "tests.batch.two_nodes", tmp_path]), env=on_loopback) as script:
        _, messages = script.communicate(timeout=600)
    assert script.returncode == 0, messages


def test_an_unreachable_cluster_is_named(tmp_path, on_loopback):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        command = faulty_command(tmp_path, f"cluster.address={address}")
        ended = subprocess.run(command, cwd=ROOT, env=on_loopback, capture_output=True, text=True, timeout=30)
    assert ended.returncode == 2
    assert f"cannot join the Ray cluster at {address}" in ended.stderr.splitlines()[-1]
    assert len(ended.stderr.splitlines()) <= 3


def test_a_node_needs_a_token(on_loopback):
    del on_loopback["RAY_AUTH_TOKEN"]
    command = offline([sys.executable, "-m", "hgsfi_dist.batch.node"])
    ended = subprocess.run(command, cwd=ROOT, env=on_loopback, input="", capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stdout) == (1, "")
    assert ["set RAY_AUTH_TOKEN" in line for line in ended.stderr.splitlines()] == [True]


@pytest.mark.skipif(sys.platform != "linux", reason="Slurm runs on Linux")
@pytest.mark.parametrize("run_seconds", [0.05, 1000])
def test_the_slurm_script_requeues_only_a_job_that_gets_on(tmp_path, run_seconds):
    """test_slurm.py has the real Slurm."""
    scontrol, asked, out = tmp_path / "scontrol", tmp_path / "asked", tmp_path / "out with space"
    scontrol.write_text(f'#!/bin/sh\necho "$@" > {asked}\n')
    scontrol.chmod(0o755)
    allocation = {"SLURM_JOB_ID": "7", "SLURM_JOB_NUM_NODES": "1", "SLURM_CPUS_PER_TASK": "1"}
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]])
    job = faulty_command(out, "runs=5000", f"faulty.duration={run_seconds}")[3:]
    with started(["bash", "jobs/slurm.sbatch", *job], env=os.environ | allocation | {"PATH": path}) as script:
        wait_until(lambda: stored_runs(out) if run_seconds < 1 else (out / "batch.json").exists())
        script.send_signal(signal.SIGUSR1)
        _, messages = script.communicate(timeout=120)
    assert "Stopped by SIGTERM" in messages
    if run_seconds < 1:
        assert asked.read_text() == "requeue 7\n"
    else:
        assert not asked.exists()
        assert "longer --time" in messages
