"""The fit pool for a single search in the calling process."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import ray

from hgsfi_dist.batch.options import ClusterOptions
from hgsfi_dist.batch.pooled_fitter import PooledFitter
from hgsfi_dist.batch.session import RAY_IN_USE, allowed_cpus, ray_session
from hgsfi_dist.batch.worker import WorkerActor
from hgsfi_dist.kernels.fits import prepare
from hgsfi_dist.methods.meter import Fitter

_START_SECONDS = 20


@contextmanager
def pooled_fitter(cores: int | None = None) -> Iterator[Fitter]:
    """A fitter on this many cores, the caller's included; by default on all that the process may use."""
    cores = min(cores or allowed_cpus(), allowed_cpus())
    # If another thread has Ray, it is using the cores too.
    if cores == 1 or not RAY_IN_USE.acquire(blocking=False):
        yield Fitter()
        return
    with ExitStack() as stack:
        stack.callback(RAY_IN_USE.release)
        stack.enter_context(ray_session(ClusterOptions(cpus=cores - 1)))
        helpers = [WorkerActor.remote() for _ in range(cores - 1)]
        for helper in helpers:
            stack.callback(ray.kill, helper)
        loading = {helper.prepare_fits.remote(): helper for helper in helpers}
        prepare()
        ready, _ = ray.wait(list(loading), num_returns=len(loading), timeout=_START_SECONDS)
        fitter = PooledFitter()
        stack.callback(fitter.forget_run)  # its rows must leave the object store while this Ray lives
        fitter.lend([loading[reference] for reference in ready])
        yield fitter
