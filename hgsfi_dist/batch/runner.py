"""Running a plan into a folder: only what is missing, and saved as it finishes."""

import signal
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from hgsfi_dist.batch.ledger import Ledger
from hgsfi_dist.batch.options import ClusterOptions, FitPool, Progress, RayDiedError
from hgsfi_dist.batch.plan import Plan
from hgsfi_dist.batch.signals import StopRequest
from hgsfi_dist.store.folder import claimed, disk_errors_explained, safe_to_resume
from hgsfi_dist.store.mending import Notify

if TYPE_CHECKING:
    from hgsfi_dist.batch.scheduler import Scheduler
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
    with Runner(out, cluster or ClusterOptions(), fit_pool, on_notice) as runner:
        return runner.finish(runner.run(plan, on_progress))


class Runner(ExitStack):
    """Does plans one after another, as one command: into one folder, and on the same workers."""

    def __init__(self, out: Path, cluster: ClusterOptions, fit_pool: FitPool, notify: Notify) -> None:
        super().__init__()
        self._out, self._cluster, self._fit_pool, self._notify = out, cluster, fit_pool, notify
        self._ray = ExitStack()
        self._scheduler: Scheduler | None = None
        self._has_run = False

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(claimed(self._out, self._notify))  # first, so that Ctrl-C can end a wait for it
            self.stop = stack.enter_context(StopRequest())
            stack.enter_context(self._ray)
            self.enter_context(stack.pop_all())
        return self

    def run(self, plan: Plan, on_progress: Callable[[Progress], None]) -> Progress:
        """Do the runs that the folder lacks. They are on the disk when this returns."""
        ledger = Ledger(plan, self._out, on_progress, self._notify, same_command=self._has_run)
        self._has_run = True
        if ledger.missing and not self.stop.signal and (self._scheduler or self._wait_for_turn()):
            try:
                self._execute(self._scheduled(plan, ledger), ledger)
            except RayDiedError as error:
                error.args, error.folder = (f"{error}. {safe_to_resume(self._out)}",), self._out
                raise
        return ledger.progress

    def finish(self, progress: Progress) -> BatchOutcome:
        self._ray.close()
        return BatchOutcome(progress, self.stop.signal, _summarised(self._out))

    def _wait_for_turn(self) -> bool:
        """Batches in several threads take turns at Ray, and so at the cores. False if this one is stopped first."""
        # Ray is slow to import, and a batch that is already complete does not need it.
        from hgsfi_dist.batch.session import RAY_IN_USE

        if not RAY_IN_USE.acquire(blocking=False):
            self._notify("Waiting for the batch or search that another thread is running.")
            while not RAY_IN_USE.acquire(timeout=0.2):
                if self.stop.signal:
                    return False
        self._ray.callback(RAY_IN_USE.release)
        return True

    def _scheduled(self, plan: Plan, ledger: Ledger) -> "Scheduler":
        if self._scheduler:
            self._scheduler.go_on_with(plan.cells, ledger.missing)
            return self._scheduler
        from hgsfi_dist.batch.scheduler import Scheduler
        from hgsfi_dist.batch.session import ray_session

        session, hang_seconds = self._ray.enter_context(ray_session(self._cluster)), self._cluster.hang_seconds
        self._scheduler = Scheduler(plan.cells, ledger.missing, session, self._fit_pool, hang_seconds, self._notify)
        self._ray.callback(self._scheduler.close)
        # The workers take a second to load. So do pandas and the rest of what the results will need.
        with suppress(Exception):
            import_module("hgsfi_dist.analysis.page.rendering")
        return self._scheduler

    def _execute(self, scheduler: "Scheduler", ledger: Ledger) -> None:
        try:
            while scheduler.unfinished and not self.stop.signal:
                ledger.record(scheduler.step(), scheduler.best)
            if scheduler.unfinished:
                # If the cluster is going down with us, Ray may end this process while it waits for the last few.
                ledger.save()
                ledger.record(scheduler.last_results())
                ledger.record(scheduler.interrupted_results())
            else:
                ledger.record([])  # clears the best formula so far
        finally:
            ledger.save()


def _summarised(out: Path) -> "Batch":
    from hgsfi_dist.loading import load_results
    from hgsfi_dist.store.stored_batch import write_summary

    with disk_errors_explained(out):
        batch = load_results(out)
        write_summary(out, batch.summary)
    return batch
