"""Starting a private Ray on loopback, or joining a cluster. Every use of Ray's private API is here."""

import logging
import os
import secrets
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from subprocess import Popen, list2cmdline
from typing import Any, NamedTuple
from unittest.mock import patch

import ray
from ray._private import auto_init_hook, ray_constants, services, utils
from ray._private.node import Node
from ray._private.runtime_env.constants import RAY_JOB_CONFIG_JSON_ENV_VAR
from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

from hgsfi_dist.batch.options import ONE_THREAD, ClusterOptions
from hgsfi_dist.batch.processes import kill_with_descendants, signals_withheld, watchdog
from hgsfi_dist.errors import InputError

_JOIN_SECONDS, _NODE_SECONDS = 15, 3
_start_ray_process: Any = services.start_ray_process
_start_ray_processes: Any = Node.start_ray_processes
_QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.CRITICAL}
_LOCAL_ENVIRONMENT = {
    **ONE_THREAD,
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # selects loopback, on Linux too
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_AUTO_CONNECT": "0",
    "RAY_worker_niceness": "0",  # at Ray's 15, other programs would eat a run's time limit
}


class Session(NamedTuple):
    shared: bool  # other machines, or other users' work, may be part of it
    most_cpus: int | None

    def capacity(self) -> int:
        """Workers to ask for now. On a cluster, one more than fits, so that its autoscaler adds nodes."""
        if self.shared:
            present = int(ray.cluster_resources().get("CPU", 0)) + 1
            return min(present, self.most_cpus or present)
        if any(child.poll() is not None for child in _children()):
            raise InputError("Ray has died, perhaps for lack of memory; the same command with out= does the rest")
        return self.most_cpus or 1


def allowed_cpus() -> int:
    """The cores that this process may use, by its affinity, container quota and Slurm allocation."""
    limits = [int(utils.get_num_cpus(override_docker_cpu_warning=True))]
    if sys.platform == "linux":
        limits.append(len(os.sched_getaffinity(0)))
    if slurm := os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE"):
        limits.append(int(slurm))
    return max(1, min(limits))


@contextmanager
def ray_session(options: ClusterOptions) -> Iterator[Session]:
    """A Ray that the calling program has started itself is used as it is, and left running."""
    if ray.is_initialized():
        yield Session(shared=True, most_cpus=options.cpus)
        return
    local = options.address in (None, "local")
    with ExitStack() as stack:
        for change in (
            patch.dict(os.environ, RAY_IGNORE_UNHANDLED_ERRORS="1"),
            # After a failure, Ray would start a default instance, which is not on loopback.
            patch.object(auto_init_hook, "enable_auto_connect", False),
            # Under `uv run`, Ray would upload the working directory and build an environment from it.
            patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
            # Stopping is ours to handle, and so is telling the user of a lost worker.
            patch.object(ray_constants, "RAY_DISABLE_FAILURE_SIGNAL_HANDLER", True),
            patch.object(utils, "set_sigterm_handler", _nothing),
            patch.object(ray._private.worker, "print_to_stdstream", _nothing),
        ):
            stack.enter_context(change)
        cpus = min(options.cpus or sys.maxsize, allowed_cpus())
        stack.enter_context(_local(cpus) if local else _joined(str(options.address)))
        yield Session(shared=not local, most_cpus=cpus if local else options.cpus)


def _nothing(*args: object, **kwargs: object) -> None:
    pass


@contextmanager
def _local(cpus: int) -> Iterator[None]:
    # Ray's sockets go in this folder, and a socket's whole path has to fit in about 100 bytes.
    parent = None if len(tempfile.gettempdir()) < 20 or sys.platform == "win32" else "/tmp"
    with (
        tempfile.TemporaryDirectory(prefix="hgsfi", dir=parent, ignore_cleanup_errors=True) as scratch,
        # A token of our own keeps other users out, and leaves no file in the home folder.
        patch.dict(os.environ, _LOCAL_ENVIRONMENT, RAY_AUTH_TOKEN=secrets.token_hex(32)),
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # The dashboard starts even when off, and probes cloud metadata addresses. The others only cost time.
        patch.multiple(Node, start_api_server=_nothing, start_monitor=_nothing, start_log_monitor=_nothing),
        patch.object(Node, "kill_all_processes", _kill_at_once),
        patch.object(Node, "start_ray_processes", _start_and_wait),
        patch.object(services, "start_ray_process", _start_without_agents),
        ExitStack() as stack,
    ):
        # Workers run in this very environment, and there is no agent to build another.
        for name in (RAY_JOB_CONFIG_JSON_ENV_VAR, ray_constants.RAY_RUNTIME_ENV_HOOK):
            os.environ.pop(name, None)
        AuthenticationTokenLoader.instance().reset_cache()
        stack.callback(AuthenticationTokenLoader.instance().reset_cache)
        stack.callback(ray.shutdown)
        with signals_withheld():
            # Saying that there are no TPUs skips another probe.
            options: dict[str, Any] = {"num_cpus": cpus, "num_gpus": 0, "resources": {"TPU": 0}, **_QUIET}
            ray.init("local", include_dashboard=False, _temp_dir=scratch, **options)
            stack.enter_context(watchdog(scratch))
        yield


def _children() -> list[Popen[bytes]]:
    node: Any = ray._private.worker._global_node
    return [started.process for kind in node.all_processes.values() for started in kind]


def _start_and_wait(node: Any) -> None:
    """Ray would look for the new node only once a second. If it never comes, Ray's own wait says so."""
    _start_ray_processes(node)
    deadline = time.monotonic() + _NODE_SECONDS
    while not node.get_gcs_client().get_all_node_info() and time.monotonic() < deadline:
        time.sleep(0.02)


def _start_without_agents(command: list[str], kind: str, **manner: Any) -> Any:
    """Ray waits half a second for two agents that we never use. Stand-ins last until it closes their input."""
    if kind == ray_constants.PROCESS_TYPE_RAYLET:
        ports = "metrics_agent", "metrics_export", "dashboard_agent_listen", "runtime_env_agent"
        command = [*command, *(f"--{name}_port=-1" for name in ports)]  # Ray's number for a service not in use
        stand_in = list2cmdline([sys.executable, "-I", "-S", "-c", "input()"])
        command += [f"--{name}_agent_command={stand_in}" for name in ("dashboard", "runtime_env")]
    return _start_ray_process(command, kind, **manner)


def _kill_at_once(node: Node, **manner: bool) -> None:
    """Ray's own way takes over a second, and returns while workers still run. None has anything to save."""
    kill_with_descendants([child for child in _children() if child.poll() is None])
    node.all_processes.clear()


@contextmanager
def _joined(address: str) -> Iterator[None]:
    if "://" in address:
        raise InputError("cluster.address must be auto or the head's host:port, used on a node of the cluster")
    # Ray keeps trying a silent address for many minutes, and cannot be told to stop.
    attempt: Future[object] = Future()
    threading.Thread(target=_connect, args=(address, attempt), daemon=True).start()
    try:
        attempt.result(_JOIN_SECONDS)
    except Exception as error:
        cause = " ".join(str(error.__cause__ or error).split()) or f"no answer in {_JOIN_SECONDS} s"
        raise InputError(f"cannot join the Ray cluster at {address}: {cause}") from error
    try:
        yield
    finally:
        ray.shutdown()


def _connect(address: str, attempt: Future[object]) -> None:
    try:
        # If nothing listens there, this says so at once, and without Ray's warnings.
        host, _, port = str(services.canonicalize_bootstrap_address(address)).rpartition(":")
        socket.create_connection((host.strip("[]"), int(port)), timeout=_JOIN_SECONDS / 2).close()
        attempt.set_result(ray.init(address, **_QUIET))
    except Exception as error:
        attempt.set_exception(error)
