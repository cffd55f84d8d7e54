"""A program that is one node of a job's own Ray cluster: `python -m hgsfi_dist.batch.node [HEAD]`.

With no argument it is the head: it prints its address, and lasts until its input ends. Other nodes last as long as
their head. Unlike `ray start`, it takes no fixed port and leaves no file, so jobs and users can share a machine.
"""

import sys
import time
from contextlib import suppress

from hgsfi_dist.batch.session import cluster_node, knock
from hgsfi_dist.batch.signals import StopRequest
from hgsfi_dist.errors import InputError


def lead() -> None:
    # A stop signal is for the driver, which needs the head while it saves.
    with StopRequest(), cluster_node(None) as address:
        print(address, flush=True)
        sys.stdin.read()


def follow(head: str) -> None:
    with StopRequest() as stop, suppress(ConnectionRefusedError):
        knock(head)  # a short batch may be over already
        with cluster_node(head):
            while not stop.signal:
                time.sleep(1)
                with suppress(TimeoutError):
                    knock(head)


if __name__ == "__main__":
    try:
        follow(sys.argv[1]) if sys.argv[1:] else lead()
    except (InputError, OSError) as error:
        sys.exit(f"error: this node takes no part in the batch: {error}")
