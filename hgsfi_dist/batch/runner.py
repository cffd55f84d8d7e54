"""Running a plan into a folder: only what is missing, and saved as it finishes."""

import signal
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hgsfi_dist.batch.ledger import Ledger
from hgsfi_dist.batch.options import ClusterOptions, FitPool, Progress
from hgsfi_dist.batch.plan import Plan
from hgsfi_dist.batch.signals import StopRequest
from hgsfi_dist.store.folder import claimed, disk_errors_explained
from hgsfi_dist.store.mending import Notify

if TYPE_CHECKING:
    from hgsfi_dist.loading import Batch


class BatchOutcome(NamedTuple):
    progress: Progress
    stopped_by: signal.Signals | None
    batch: "Batch"


def run_batch(
    plan: Plan,
    out: Path,
    cluster: ClusterOptions | None = None,
    fit_pool: FitPool = "auto",
    on_progress: Callable[[Progress], None] = lambda progress: None,
    on_notice: Notify = lambda line: None,
) -> BatchOutcome:
    """Do the runs that `out` lacks, then write its summary. Ctrl-C, SIGTERM and SIGHUP end it early."""
    with StopRequest() as stop, claimed(out):
        ledger = Ledger(plan, out, on_progress, on_notice)
        if ledger.missing and not stop.signal:
            _execute(plan, ledger, cluster or ClusterOptions(), fit_pool, stop)
        batch = _summarised(out)
        return BatchOutcome(ledger.progress, stop.signal, batch)


def _summarised(out: Path) -> "Batch":
    from hgsfi_dist.loading import load_results
    from hgsfi_dist.store.stored_batch import write_summary

    with disk_errors_explained(out):
        batch = load_results(out)
        write_summary(out, batch.summary)
    return batch


def _execute(plan: Plan, ledger: Ledger, cluster: ClusterOptions, fit_pool: FitPool, stop: StopRequest) -> None:
    # Ray is slow to import, and a batch that is already complete does not need it.
    from hgsfi_dist.batch.scheduler import Scheduler
    from hgsfi_dist.batch.session import ray_session

    with ray_session(cluster) as session:
        scheduler = Scheduler(plan.cells, ledger.missing, session, fit_pool, cluster.hang_seconds, ledger.notify)
        try:
            # The workers take a second to load. So do pandas and the rest of what the results will need.
            with suppress(Exception):
                import_module("hgsfi_dist.analysis.page.rendering")
            while scheduler.unfinished and not stop.signal:
                ledger.record(scheduler.step(), scheduler.best)
            # If the cluster is going down with us, Ray may end this process while it waits for the last few.
            ledger.save()
            ledger.record(scheduler.last_results())
            ledger.record(scheduler.interrupted_results())
        finally:
            ledger.save()
            scheduler.release_workers()
