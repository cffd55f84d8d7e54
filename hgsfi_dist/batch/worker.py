"""The Ray actor. It does runs, one after another; when it has none, it helps with the runs of others.

Runs have a thread of their own. The actor's thread stays free to answer the driver, so results go back
while a long run goes on, a hang can be seen, and a run that has begun can still be lent helpers.
"""

import gc
import hashlib
import logging
import os
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import ray
from threadpoolctl import threadpool_limits

from hgsfi_dist.batch.options import OBJECTS_BETWEEN_COLLECTIONS, ONE_THREAD
from hgsfi_dist.errors import InputError

if TYPE_CHECKING:
    from hgsfi_dist.batch.leader import Leader
    from hgsfi_dist.batch.plan import Cell
    from hgsfi_dist.methods.meter import Watch
    from hgsfi_dist.scoring.record import RunResult

Task = tuple[int, int]  # the cell's position in the plan, and the run's index

# A worker answers this often, and keeps about this much work in hand.
ANSWER_SECONDS = 0.5
_MOST_IN_HAND = 500


class Ended(NamedTuple):
    task: Task
    result: "RunResult | None"
    error: str | None = None


class Report(NamedTuple):
    ready: bool  # its kernels are loaded
    ended: list[Ended]
    returned: list[Task]  # not begun, and stuck behind a long run
    appetite: int  # how many runs it would like to hold
    running: Task | None
    evaluations: int  # ever; while this rises, the run is alive
    notices: list[str]
    leader: "Leader | None" = None  # of the running search, on a user's table
    helpers_wanted: int = 0


def build() -> dict[str, str]:
    """What has to be the same on every node for a seed to give one result."""
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    versions = {name: version(name) for name in ("hgsfi-dist", "numpy", "numba")}
    return {**versions, "hgsfi-dist source": digest.hexdigest()[:12]}


class _Relay(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.lines: deque[str] = deque(maxlen=100)
        logging.getLogger("hgsfi_dist").addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(record.getMessage())


class Worker:
    def __init__(self) -> None:
        os.environ.update(ONE_THREAD)
        threadpool_limits(1)
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        self._relay = _Relay()
        self._changed = threading.Condition()
        self._in_hand: deque[Task] = deque()  # the first is running
        self._ended: list[Ended] = []
        self._low = 0  # with this few in hand, it asks for more
        self._ready = False
        self._began = time.monotonic()
        self._usual_seconds = ANSWER_SECONDS
        self._watched: tuple[Task, Watch] | None = None

    def start(self, cells: Sequence[Any], always_farm: bool, expected: dict[str, str] | None) -> Report:
        """`cells` holds one reference, so that Ray unpickles nothing before the versions are compared."""
        from hgsfi_dist.batch.pooled_fitter import PooledFitter

        for name, found in build().items() if expected else ():
            if expected and found != expected.get(name):
                raise InputError(f"version mismatch: {name} is {found} there and {expected.get(name)} here")
        self.take_cells(cells)
        self._always_farm, self._fitter = always_farm, PooledFitter(always_farm)
        threading.Thread(target=self._work, daemon=True).start()
        return self.exchange([], None)

    def take_cells(self, cells: Sequence[Any]) -> None:
        self._cells: Sequence[Cell] = ray.get(cells[0])

    def exchange(self, tasks: Sequence[Task], helpers: Sequence[Any] | None) -> Report:
        """Take more runs and, if they have changed, the helpers. Answer just before the runs give out."""
        if helpers is not None:
            self._fitter.lend(helpers)
        with self._changed:
            if not self._in_hand:
                self._began = time.monotonic()
            self._in_hand.extend(tasks)
            self._changed.notify_all()
            self._low = len(self._in_hand) // 3
            self._changed.wait_for(lambda: self._ready and len(self._in_hand) <= self._low, ANSWER_SECONDS)
            return self._report()

    def interrupt(self) -> Report:
        """End a search on a user's table with the best so far, and begin no other run."""
        with self._changed:
            while len(self._in_hand) > 1:
                self._in_hand.pop()
            self._low = 0
            if self._watched:
                self._watched[1].interrupted = True
            self._changed.wait_for(lambda: not self._in_hand, ANSWER_SECONDS)
            return self._report()

    def timed(self, function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
        """A piece of another worker's run, and the CPU time that it took."""
        started = time.thread_time()
        return function(*arguments), time.thread_time() - started

    def prepare_fits(self) -> None:
        from hgsfi_dist.kernels.fits import prepare

        prepare()

    def _report(self) -> Report:
        ended, self._ended = self._ended, []
        running = self._in_hand[0] if self._in_hand else None
        slow = running is not None and time.monotonic() - self._began > ANSWER_SECONDS
        returned = [self._in_hand.pop() for _ in range(len(self._in_hand) - 1 if slow else 0)]
        appetite = 1 if slow else min(_MOST_IN_HAND, max(1, int(ANSWER_SECONDS / self._usual_seconds)))
        notices = [self._relay.lines.popleft() for _ in range(len(self._relay.lines))]
        # A short run would be over before a helper had started.
        wanted = self._fitter.helpers_wanted if slow or self._always_farm else 0
        evaluations = self._fitter.evaluations
        return Report(self._ready, ended, returned, appetite, running, evaluations, notices, self._leader(), wanted)

    def _leader(self) -> "Leader | None":
        if not (watched := self._watched):
            return None
        from hgsfi_dist.batch.leader import leader_of

        return leader_of(self._cells[watched[0][0]].problem, watched[1])

    def _work(self) -> None:
        self._prepare()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._in_hand)
                task = self._in_hand[0]
            ended = self._run(task)
            with self._changed:
                self._in_hand.popleft()
                self._ended.append(ended)
                now = time.monotonic()
                self._usual_seconds += (now - self._began - self._usual_seconds) / 4
                self._began = now
                if len(self._in_hand) <= self._low:
                    self._changed.notify_all()

    def _prepare(self) -> None:
        for method in {cell.method.name: cell.method for cell in self._cells}.values():
            # A method that cannot be prepared raises again in each of its runs, where the cause is recorded.
            with suppress(BaseException):
                from hgsfi_dist.scoring.answer import prepare

                prepare(method)
        with self._changed:
            self._ready = True
            self._changed.notify_all()

    def _run(self, task: Task) -> Ended:
        cell, run = self._cells[task[0]], task[1]
        try:
            from hgsfi_dist.methods.meter import Watch
            from hgsfi_dist.scoring.run import run_once

            watch = Watch()
            self._watched = None if cell.problem.in_suite else (task, watch)
            arguments = cell.problem, cell.method, cell.settings, cell.budget, cell.disturbance, cell.run_seed(run)
            return Ended(task, run_once(*arguments, self._fitter, watch))
        except BaseException as error:  # a method may even call sys.exit
            return Ended(task, None, _cause(error))
        finally:
            self._watched = None
            self._fitter.forget_run()


def _cause(error: BaseException) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    text = f"{type(error).__name__}: {str(error)[:1000]} ({Path(place.filename).name}, line {place.lineno})"
    return text.encode(errors="replace").decode()


WorkerActor: Any = ray.remote(num_cpus=1)(Worker)
