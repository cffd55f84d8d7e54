"""`run_batch` on a cluster of this machine. test_run_batch.py runs this on a network that has only loopback."""

import sys
from pathlib import Path
from unittest.mock import patch

import ray
from ray._private.node import Node
from ray.cluster_utils import Cluster

from hgsfi_dist import Interval, run_batch
from tests.batch.two_nodes import NODE

if __name__ == "__main__":
    with patch.object(Node, "start_api_server"):
        cluster = Cluster(initialize_head=True, head_node_args=NODE)
    try:
        job = {"suite": "thesis", "problems": ["4.9"], "method": "tests.tuning.bowl"}
        job |= {"cluster.address": cluster.address, "out": Path(sys.argv[1], "out")}
        assert list(run_batch(job, runs=2).runs["status"]) == ["ok", "ok"]
        assert run_batch(job, sweep={"bowl.x": Interval(0, 1)}, tune={"runs": 40}).tuning["gain"]["pairs"] == 6
        assert not ray.is_initialized()
        assert cluster.remaining_processes_alive()
    finally:
        cluster.shutdown()
