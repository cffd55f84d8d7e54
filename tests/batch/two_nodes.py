"""A cluster of two nodes on this machine. test_cluster.py runs this on a network that has only loopback."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import ray
from ray._private import state
from ray._private.node import Node
from ray.cluster_utils import Cluster

from hgsfi_dist.batch.options import ClusterOptions, Progress
from hgsfi_dist.batch.plan import Plan
from hgsfi_dist.batch.runner import run_batch
from tests.batch.support import ROOT, cell

NODE = {"num_cpus": 1, "num_gpus": 0, "resources": {"TPU": 0}, "node_ip_address": "127.0.0.1"}
QUICK_TO_NOTICE = {
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 500,
    "health_check_failure_threshold": 4,
}


def a_node_comes_and_goes(cluster, folder):
    trace, notices, visitor = folder / "trace", [], {}
    trace.mkdir()

    def meddle(progress):
        workers = {path.read_text().partition(" ")[0] for path in trace.iterdir()} - {""}
        if workers and not visitor:
            visitor["node"] = cluster.add_node(wait=False, **NODE)
        elif len(workers) == 2 and "left_at" not in visitor:
            cluster.remove_node(visitor["node"], allow_graceful=False)
            visitor["left_at"] = progress.done
            (folder / "slow").unlink()

    (folder / "slow").touch()
    plan = Plan((cell(600, duration=0.1, slow_while=str(folder / "slow"), trace=str(trace)),))
    outcome = run_batch(plan, folder / "out", ClusterOptions(cluster.address), False, meddle, notices.append)
    assert 0 < visitor["left_at"] < 600
    assert "A worker was lost. Its runs are tried again." in notices
    assert outcome.progress == Progress(planned=600, finished=600)
    assert list(outcome.batch.runs["run"]) == list(range(600))
    assert not ray.is_initialized()


def cores_asked_for(cluster, out, fit_pool="auto", enough=None, **settings):
    """The most workers that one slow run has had or waited for at a time."""
    counts, slow = [], out.with_suffix(".slow")

    def count(progress):
        if ray.is_initialized():
            counts.append(sum(actor["State"] != "DEAD" for actor in state.actors().values()))
            if counts.count(enough) == 30:  # which leaves time to ask for too many
                slow.unlink(missing_ok=True)

    slow.touch()
    plan = Plan((cell(1, duration=120.0 if enough else 3.0, slow_while=str(slow), **settings),))
    assert run_batch(plan, out, ClusterOptions(cluster.address), fit_pool, count).progress.finished == 1
    return max(counts)


def only_usable_cores_are_asked_for(cluster, folder):
    large = cluster.add_node(**NODE | {"num_cpus": 8})
    assert cores_asked_for(cluster, folder / "alone") == 1
    assert cores_asked_for(cluster, folder / "helped", enough=3, pieces=2) == 3
    assert cores_asked_for(cluster, folder / "no pool", fit_pool=False, pieces=2) == 1
    cluster.remove_node(large, allow_graceful=False)


def refusal(cluster, folder, prelude="pass", **environment):
    program = f"{prelude}; from hgsfi_dist.cli.main import main; raise SystemExit(main())"
    job = ["+suite=thesis", "runs=1", f"cluster.address={cluster.address}"]
    command = [sys.executable, "-c", program, *job]
    ended = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    assert ended.returncode == 2, ended.stderr
    assert "Traceback" not in ended.stderr
    return ended.stderr.splitlines()[-1]


def mismatches_are_named(cluster, folder):
    assert "Ray: 2.0.0" in refusal(cluster, folder, "import ray; ray.__version__ = '2.0.0'")
    assert "token" in refusal(cluster, folder, RAY_AUTH_TOKEN="another")

    other_release = folder / "release"
    for name in ("hgsfi_dist", "conf"):
        shutil.copytree(ROOT / name, other_release / name)
    with (other_release / "hgsfi_dist/errors.py").open("a") as source:
        source.write("# changed\n")
    assert "version mismatch: hgsfi-dist source" in refusal(cluster, folder, PYTHONPATH=str(other_release))


if __name__ == "__main__":
    with patch.object(Node, "start_api_server"):
        two_nodes = Cluster(initialize_head=True, head_node_args=NODE | {"_system_config": QUICK_TO_NOTICE})
    try:
        a_node_comes_and_goes(two_nodes, Path(sys.argv[1]))
        only_usable_cores_are_asked_for(two_nodes, Path(sys.argv[1]))
        mismatches_are_named(two_nodes, Path(sys.argv[1]))
    finally:
        two_nodes.shutdown()
