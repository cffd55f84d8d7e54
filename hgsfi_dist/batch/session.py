"""Starting a private Ray or a cluster's node, and joining a cluster. Every use of Ray's private API is here."""

import logging
import os
import secrets
import socket
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from subprocess import Popen, list2cmdline
from typing import Any, NamedTuple
from unittest.mock import patch

import psutil
import ray
from ray._private import auto_init_hook, ray_constants, services, utils
from ray._private.node import Node
from ray._private.parameter import RayParams
from ray._private.runtime_env.constants import RAY_JOB_CONFIG_JSON_ENV_VAR
from ray._raylet import AuthenticationTokenLoader, wait_for_persisted_port  # type: ignore[attr-defined]
from ray.exceptions import RayError

from hgsfi_dist.batch.options import ONE_THREAD, ClusterOptions, RayDiedError
from hgsfi_dist.batch.processes import kill_with_descendants, scratch_folder, signals_withheld, small_program
from hgsfi_dist.errors import InputError

# A process can have one Ray. Whoever enters `ray_session` holds this.
RAY_IN_USE = threading.Lock()

_JOIN_SECONDS, _NODE_SECONDS = 15, 30
_LEAST_ADDRESS_SPACE = 3_000_000 * 1024
_start_node: Any = Node.__init__
_start_ray_process: Any = services.start_ray_process
_start_ray_processes: Any = Node.start_ray_processes
_QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.CRITICAL}
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # on Linux too
_NODE_ENVIRONMENT = {
    **ONE_THREAD,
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
        _check_alive(ray._private.worker._global_node)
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
            _environment(RAY_IGNORE_UNHANDLED_ERRORS="1"),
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


@contextmanager
def _environment(**values: str) -> Iterator[None]:
    """Afterwards these and Ray's variables are as before. What another thread has set meanwhile stays."""
    before = dict(os.environ)
    os.environ.update(values)
    try:
        yield
    finally:
        for name in {*before, *os.environ}:
            if name in values or name.startswith(("RAY_", "PYTHONBREAKPOINT")):
                os.environ.pop(name, None)
                os.environ.update({name: before[name]} if name in before else {})


def _nothing(*args: object, **kwargs: object) -> None:
    pass


@contextmanager
def _local(cpus: int) -> Iterator[None]:
    size = _node_size(cpus)
    with (
        _bare_nodes() as scratch,
        # A token of our own keeps other users out, and leaves no file in the home folder.
        _environment(**_LOOPBACK, RAY_AUTH_TOKEN=secrets.token_hex(32)),
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        ExitStack() as stack,
    ):
        AuthenticationTokenLoader.instance().reset_cache()
        stack.callback(AuthenticationTokenLoader.instance().reset_cache)
        stack.callback(ray.shutdown)
        with signals_withheld():
            ray.init("local", include_dashboard=False, _temp_dir=scratch, **size, **_QUIET)
        yield


@contextmanager
def cluster_node(head: str | None) -> Iterator[str]:
    """A new cluster's head, or a node that joins `head`, on free ports. Gives the head's address."""
    if not os.environ.get("RAY_AUTH_TOKEN"):
        raise InputError("a node listens on the network, so set RAY_AUTH_TOKEN to one secret for the whole cluster")
    size = _node_size(allowed_cpus())
    with _bare_nodes() as scratch:
        address = services.get_node_ip_address(head)  # type: ignore[no-untyped-call]
        manner = RayParams(gcs_address=head, node_ip_address=address, include_dashboard=False, temp_dir=scratch, **size)
        with signals_withheld():
            node = Node(manner, head=head is None, shutdown_at_exit=False)
        try:
            yield node.gcs_address
        finally:
            _kill_at_once(node)


@contextmanager
def _bare_nodes() -> Iterator[str]:
    """A node that starts in here has only what a batch needs. Gives the folder for its files."""
    with (
        scratch_folder() as scratch,
        _environment(**_NODE_ENVIRONMENT),
        # The dashboard starts even when off, and probes cloud metadata addresses. The others only cost time.
        patch.multiple(Node, start_api_server=_nothing, start_monitor=_nothing, start_log_monitor=_nothing),
        patch.object(Node, "kill_all_processes", _kill_at_once),
        patch.multiple(Node, __init__=_start_or_clean_up, start_ray_processes=_start_and_wait),
        patch.object(services, "start_ray_process", partial(_start_without_agents, scratch)),
    ):
        # Workers run in this very environment, and there is no agent to build another.
        for name in (RAY_JOB_CONFIG_JSON_ENV_VAR, ray_constants.RAY_RUNTIME_ENV_HOOK):
            os.environ.pop(name, None)
        yield scratch


def _node_size(cpus: int) -> dict[str, Any]:
    """Saying that there are no TPUs skips a probe of a cloud's metadata address."""
    return {"num_cpus": cpus, "num_gpus": 0, "resources": {"TPU": 0}, "object_store_memory": _object_store_bytes()}


def _object_store_bytes() -> int | None:
    """Every process maps the whole store, and one maps it twice. Ray's default ignores `ulimit -v`."""
    if sys.platform != "linux":
        return None
    limit = psutil.Process().rlimit(psutil.RLIMIT_AS)[0]
    if limit == psutil.RLIM_INFINITY:
        return None
    if limit < _LEAST_ADDRESS_SPACE:
        raise InputError(f"ulimit -v is {limit // 1024}, and a batch needs at least {_LEAST_ADDRESS_SPACE // 1024}")
    available = utils.estimate_available_memory()  # type: ignore[no-untyped-call]
    return min(limit // 16, utils.resolve_object_store_memory(available))


def _children(node: Any) -> list[Popen[bytes]]:
    return [started.process for kind in node.all_processes.values() for started in kind]


def _check_alive(node: Any) -> None:
    if any(child.poll() is not None for child in _children(node)):
        raise RayDiedError("Ray has died, perhaps for lack of memory")


def _start_or_clean_up(node: Any, *arguments: Any, **manner: Any) -> None:
    """Ray's shutdown does not know a node whose start has failed."""
    node.all_processes = {}
    try:
        with patch("ray._private.node.wait_for_persisted_port", partial(_port_unless_dead, node)):
            _start_node(node, *arguments, **manner)
    except BaseException:
        try:
            _check_alive(node)
        finally:
            _kill_at_once(node)
        raise


def _port_unless_dead(node: Any, *whose: Any, timeout_ms: int) -> Any:
    """Ray would wait half a minute for the port of a server that has died."""
    for _ in range(timeout_ms // 1000):
        with suppress(RuntimeError):
            return wait_for_persisted_port(*whose, timeout_ms=1000)
        _check_alive(node)
    return wait_for_persisted_port(*whose, timeout_ms=0)


def _start_and_wait(node: Any) -> None:
    """Ray would look for the new node only once a second, and go on looking when it has died."""
    deadline = time.monotonic() + _NODE_SECONDS
    _start_ray_processes(node)
    while not _has_registered(node) and time.monotonic() < deadline:
        time.sleep(0.02)


def _has_registered(node: Any) -> bool:
    _check_alive(node)
    try:
        return bool(node.get_gcs_client().get_all_node_info(timeout=1))
    except RayError:
        return False


def _start_without_agents(scratch: str, command: list[str], kind: str, **manner: Any) -> Any:
    """Ray waits half a second for two agents that we never use. It will not run without stand-ins."""
    if kind == ray_constants.PROCESS_TYPE_RAYLET:
        ports = "metrics_agent", "metrics_export", "dashboard_agent_listen", "runtime_env_agent"
        command = [*command, *(f"--{name}_port=-1" for name in ports)]  # Ray's number for a service not in use
        stand_in = list2cmdline(small_program("stand_in", scratch))
        command += [f"--{name}_agent_command={stand_in}" for name in ("dashboard", "runtime_env")]
    return _start_ray_process(command, kind, **manner)


def _kill_at_once(node: Node, **manner: bool) -> None:
    """Ray's own way takes over a second, and returns while workers still run. None has anything to save."""
    kill_with_descendants([child for child in _children(node) if child.poll() is None])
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
        knock(str(services.canonicalize_bootstrap_address(address)))
        attempt.set_result(ray.init(address, **_QUIET))
    except Exception as error:
        attempt.set_exception(error)


def knock(address: str) -> None:
    """Raises OSError unless something listens at `host:port`."""
    host, _, port = address.rpartition(":")
    socket.create_connection((host.strip("[]"), int(port)), timeout=_JOIN_SECONDS / 2).close()
