"""Keeps every worker fed from one queue, lends idle workers to busy ones, and replaces lost ones."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import ray
from ray.exceptions import OutOfMemoryError, RayError, RayTaskError

from hgsfi_dist.batch.leader import Leader
from hgsfi_dist.batch.options import CORES_PER_RUN, FitPool
from hgsfi_dist.batch.plan import Cell
from hgsfi_dist.batch.session import Session
from hgsfi_dist.batch.worker import ANSWER_SECONDS, Ended, Report, Task, WorkerActor, build
from hgsfi_dist.errors import InputError

_ATTEMPTS = 3  # workers that one run may lose
_HANG_SECONDS = 300.0
_PREPARE_SECONDS = 900.0
_WINDING_UP_SECONDS = 15.0
_REVIEW_SECONDS = 0.5
_WAITING_NOTICE_SECONDS = 15.0


@dataclass(eq=False)
class _Link:
    """What the driver knows of a worker."""

    actor: Any
    ready: bool = False
    held: set[Task] = field(default_factory=set)
    helpers: list["_Link"] = field(default_factory=list)
    helpers_wanted: int = 0
    activity: tuple[Task | None, int] | None = None  # its run and its count of evaluations; None until it answers
    active_at: float = 0.0
    answered_at: float = 0.0


class Scheduler:
    def __init__(
        self,
        cells: Sequence[Cell],
        tasks: Sequence[Task],
        session: Session,
        fit_pool: FitPool,
        hang_seconds: float | None,
        notify: Callable[[str], None],
    ) -> None:
        self.unfinished = len(tasks)
        self._cells, self._session, self._fit_pool, self._hang_seconds = (cells, session, fit_pool, hang_seconds)
        self._notify, self._said = notify, set[str]()
        self._start_arguments = [ray.put(cells)], fit_pool is True, build() if session.shared else None
        self._queue = deque(tasks)
        self._links: list[_Link] = []
        self._asked: dict[Any, _Link] = {}  # by the reference to its next report
        self._ended: list[Ended] = []
        self._leaders: dict[Task, Leader] = {}
        self._on_one_problem = len({cell.problem.problem_id for cell in cells}) == 1
        self._losses: Counter[Task] = Counter()
        self._most_links = self._failed_starts = 0  # the second counts those since the last good start
        self._has_started = False
        self._clock, self._heard_at, self._reviewed_at = 0.0, 0.0, time.monotonic()
        self._resize()

    def go_on_with(self, cells: Sequence[Cell], tasks: Sequence[Task]) -> None:
        """Once every run has ended, keep the workers for the runs of another plan."""
        self._cells, self._queue, self.unfinished = cells, deque(tasks), len(tasks)
        self._start_arguments = [ray.put(cells)], *self._start_arguments[1:]
        self._on_one_problem = len({cell.problem.problem_id for cell in cells}) == 1
        self._leaders.clear()
        self._losses.clear()
        for link in self._links:
            link.actor.take_cells.remote(self._start_arguments[0])  # an actor takes its calls in order
            if link not in self._asked.values():
                self._ask(link, [], [])
        self._resize()

    def step(self) -> list[Ended]:
        """Wait a moment for reports, act on them, and give the runs that have ended."""
        if time.monotonic() - self._reviewed_at >= _REVIEW_SECONDS:
            self._review()
        ray.wait(list(self._asked), timeout=0.1) if self._asked else time.sleep(0.1)
        had_started = self._has_started
        self._feed(self._listen(timeout=0))
        if self._has_started and not had_started:
            self._resize()
        return self._take_ended()

    def last_results(self) -> list[Ended]:
        """End the work, and give the runs that workers had finished but not yet reported."""
        self._asked = {reference: link for reference, link in self._asked.items() if link.held}
        self._listen(timeout=2 * ANSWER_SECONDS)
        return self._take_ended()

    def interrupted_results(self) -> list[Ended]:
        """Stop the searches on users' tables, and give their best so far. One that does not stop in time is lost."""
        deadline = time.monotonic() + _WINDING_UP_SECONDS
        searching = [link for link in self._links if any(not self._cells[at].problem.in_suite for at, _ in link.held)]
        while searching and (left := deadline - time.monotonic()) > 0:
            self._asked |= {
                link.actor.interrupt.remote(): link for link in searching if link not in self._asked.values()
            }
            self._listen(timeout=left)
            searching = [link for link in searching if link in self._links and link.activity and link.activity[0]]
        return self._take_ended()

    @property
    def best(self) -> str:
        return min(self._leaders.values()).line if self._leaders else ""

    def close(self) -> None:
        # A new thread's Ray numbers its objects from the start. Dropped later, this would free one of those.
        self._start_arguments[0].clear()
        if self._session.shared:  # our own Ray takes its workers with it
            for link in list(self._links):
                self._dismiss(link)

    def _take_ended(self) -> list[Ended]:
        ended, self._ended = self._ended, []
        return ended

    def _listen(self, timeout: float) -> list[tuple[_Link, Report]]:
        reports = []
        answered = ray.wait(list(self._asked), num_returns=len(self._asked), timeout=timeout)[0] if self._asked else []
        for reference in answered:
            link = self._asked.pop(reference)
            try:
                report = ray.get(reference)
            except RayError as error:
                self._on_error(link, error)
            else:
                self._on_report(link, report)
                reports.append((link, report))
        return reports

    def _on_report(self, link: _Link, report: Report) -> None:
        if report.ready and not link.ready:
            link.ready, self._has_started, self._failed_starts = True, True, 0
        link.answered_at = self._heard_at = self._clock
        # Within a run the wish only grows, so that helpers are not started and dismissed by turns.
        same_run = link.activity and link.activity[0] == report.running
        link.helpers_wanted = max(report.helpers_wanted, link.helpers_wanted if same_run else 0)
        if link.activity != (activity := (report.running, report.evaluations)):
            link.activity, link.active_at = activity, self._clock
        if report.running and report.leader and self._on_one_problem:
            self._leaders[report.running] = report.leader
        for ended in report.ended:
            self._end(link, ended)
        link.held.difference_update(report.returned)
        self._queue.extendleft(report.returned)
        for line in report.notices:
            self._say(line)

    def _end(self, link: _Link, ended: Ended) -> None:
        link.held.remove(ended.task)
        self._ended.append(ended)
        self.unfinished -= 1

    def _feed(self, reports: Sequence[tuple[_Link, Report]]) -> None:
        """Runs go only to workers that have just answered, so that no run is blamed for an earlier death."""
        room = self._most_busy() - sum(bool(link.held) for link in self._links)
        given = {}
        for link, report in reports:
            if link.ready and room + bool(link.held) > 0:
                room -= not link.held
                given[link] = self._assign(link, report.appetite)
        helpers = self._helpers()
        for link, _ in reports:
            if link.held or not link.ready:
                self._ask(link, given.get(link, []), helpers.get(link, []))

    def _most_busy(self) -> int:
        halved = self._fit_pool is True and any(map(self._may_be_helped, self._links))
        return math.ceil(len(self._links) / 2) if halved else len(self._links)

    def _may_be_helped(self, link: _Link) -> bool:
        return link.helpers_wanted > 0 or not self._session.shared

    def _assign(self, link: _Link, appetite: int) -> list[Task]:
        # Shares shrink as the batch ends, so that the workers finish together.
        wanted = min(appetite, math.ceil(self.unfinished / (2 * len(self._links))))
        tasks = []
        while self._queue and len(link.held) < wanted:
            # A run that was on a lost worker goes alone: if this one is lost too, it is to blame.
            if link.held and (self._queue[0] in self._losses or next(iter(link.held)) in self._losses):
                break
            tasks.append(self._queue.popleft())
            link.held.add(tasks[-1])
        return tasks

    def _helpers(self) -> dict[_Link, list[_Link]]:
        if self._fit_pool is False or (self._queue and self._fit_pool == "auto"):
            return {}
        busy = [link for link in self._links if link.held and self._may_be_helped(link)]
        idle = [link for link in self._links if link.ready and not link.held]
        return {link: idle[i :: len(busy)][: CORES_PER_RUN - 1] for i, link in enumerate(busy)}

    def _ask(self, link: _Link, tasks: Sequence[Task], helpers: list[_Link]) -> None:
        handles = None if helpers == link.helpers else [helper.actor for helper in helpers]
        link.helpers = helpers
        self._asked[link.actor.exchange.remote(tasks, handles)] = link

    def _review(self) -> None:
        # This clock stands still while the driver is suspended, which is no fault of the workers.
        self._clock += min(time.monotonic() - self._reviewed_at, 4 * _REVIEW_SECONDS)
        self._reviewed_at = time.monotonic()
        for link in list(self._links):
            self._check_for_hang(link)
        self._resize()
        for link in set(self._links) - set(self._asked.values()):
            self._ask(link, [], [])
        if self._session.shared and self._clock - self._heard_at > _WAITING_NOTICE_SECONDS:
            self._say("Waiting for a free core in the Ray cluster.")

    def _useful_workers(self) -> int:
        if self._fit_pool is False:
            return self.unfinished
        if self._session.shared:
            # Each request may start a node, or keep one from another user. So a run must first show its need.
            return self.unfinished + sum(link.helpers_wanted for link in self._links if link.held)
        # Helpers that may never be needed wait, so that their start does not slow that of the first runs.
        return self.unfinished * (CORES_PER_RUN if self._fit_pool is True or self._has_started else 1)

    def _resize(self) -> None:
        useful = self._useful_workers()
        for _ in range(min(self._session.capacity(), useful) - len(self._links)):
            link = _Link(WorkerActor.remote())
            self._links.append(link)
            self._asked[link.actor.start.remote(*self._start_arguments)] = link
        self._most_links = max(self._most_links, len(self._links))
        if self._session.shared and len(self._links) > useful:
            spare = sorted((link for link in self._links if not link.held), key=lambda link: link.ready)
            for link in spare[: len(self._links) - useful]:
                self._dismiss(link)

    def _check_for_hang(self, link: _Link) -> None:
        if link.activity is None:
            return
        running = link.activity[0]
        limit = max(map(self._patience, link.held), default=_HANG_SECONDS) if link.ready else _PREPARE_SECONDS
        if self._clock - link.answered_at > limit or (not link.ready and self._clock - link.active_at > limit):
            self._lose(link, f"hung: its worker gave no answer for {limit:g} s")
        elif running and link.answered_at - link.active_at > (limit := self._patience(running)):
            self._end(link, Ended(running, None, f"hung: it scored no model for {limit:g} s"))
            self._queue.extendleft(link.held)
            self._dismiss(link)

    def _patience(self, task: Task) -> float:
        budget = self._cells[task[0]].budget.max_seconds
        return self._hang_seconds or (_HANG_SECONDS if budget is None else 30 + 1.5 * budget)

    def _on_error(self, link: _Link, error: RayError) -> None:
        last_line = str(error).strip().splitlines()[-1]
        if not link.ready and (isinstance(error, RayTaskError) or getattr(error, "actor_init_failed", False)):
            raise InputError(f"a node cannot run this batch; install the same packages on every node: {last_line}")
        self._lose(link, _cause_of_death(error))

    def _lose(self, link: _Link, cause: str) -> None:
        self._failed_starts += not link.ready
        if self._failed_starts > _ATTEMPTS * self._most_links:
            raise InputError(f"workers keep failing before their first run; the last time, {cause}")
        for task in sorted(link.held):
            self._losses[task] += 1
            if self._losses[task] < _ATTEMPTS:
                self._queue.appendleft(task)
            else:
                self._end(link, Ended(task, None, f"tried {_ATTEMPTS} times; {cause}"))
        if link.held:
            self._say("A worker was lost. Its runs are tried again.")
        self._dismiss(link)

    def _dismiss(self, link: _Link) -> None:
        ray.kill(link.actor)
        self._links.remove(link)
        self._asked = {reference: other for reference, other in self._asked.items() if other is not link}

    def _say(self, line: str) -> None:
        if line not in self._said:
            self._said.add(line)
            self._notify(line)


def _cause_of_death(error: RayError) -> str:
    """Ray's own account is a page, with ids that differ each time."""
    advice = "give the batch more memory, or fewer cluster.cpus"
    if isinstance(error, OutOfMemoryError) or "running low on memory" in str(error):
        return f"its worker was killed for lack of memory; {advice}"
    if "killed by the OOM killer" in str(error):
        return (
            f"its worker died without a word: it crashed, or the system killed it for lack of memory; if so, {advice}"
        )
    return f"its worker died: {str(error).strip().splitlines()[-1]}"
