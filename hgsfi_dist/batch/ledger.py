"""A plan set against its folder: which runs are missing, and the rows of those that end."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hgsfi_dist.batch.options import Progress
from hgsfi_dist.batch.plan import Cell, Plan
from hgsfi_dist.methods.registry import BUILT_IN, find_method
from hgsfi_dist.store.collector import Collector
from hgsfi_dist.store.folder import disk_errors_explained, record_plan
from hgsfi_dist.store.mending import Inventory, Notify
from hgsfi_dist.store.schema import FAILED, OK, RunLabel, schemas_for, setting_values

if TYPE_CHECKING:
    from hgsfi_dist.batch.worker import Ended, Task


class Ledger:
    def __init__(
        self, plan: Plan, out: Path, on_progress: Callable[[Progress], None], notify: Notify, same_command: bool = False
    ) -> None:
        self._cells, self._on_progress, self.notify = plan.cells, on_progress, notify
        methods = {name: find_method(name) for name in BUILT_IN}
        methods |= {cell.method.name: cell.method for cell in plan.cells}
        schemas_for(methods.values())  # refuses clashing settings before anything is written
        planned = {plan.cells[position].run_id(run): (position, run) for position, run in plan.runs()}
        problems = {cell.problem.problem_id: cell.problem for cell in plan.cells}
        recipes = [cell.recipe() for cell in plan.cells]
        with disk_errors_explained(out):
            record_plan(out, plan.command, plan.config, recipes, list(problems.values()), notify, same_command)
            inventory = Inventory(out, methods, planned.keys(), notify)
            self._collector = Collector(out, inventory)
        self.missing: list[Task] = [task for run, task in planned.items() if run not in inventory.finished]
        self.progress = Progress(len(planned), reused=len(inventory.finished))
        self._settings = cache(lambda cell: setting_values(cell.settings) | setting_values(cell.budget))
        on_progress(self.progress)

    def save(self) -> None:
        self._collector.save()

    def record(self, ended: "list[Ended]", best: str = "") -> None:
        for (position, run), result, error in ended:
            cell = self._cells[position]
            self._collector.add(_label(cell, run, error) | self._settings(cell), result)
        failures = sum(run.result is None for run in ended)
        finished, failed = self.progress.finished + len(ended) - failures, self.progress.failed + failures
        self.progress = self.progress._replace(finished=finished, failed=failed, best=best)
        self._collector.save_if_due()
        self._on_progress(self.progress)


def _label(cell: Cell, run: int, error: str | None) -> dict[str, Any]:
    problem, seed = cell.problem, cell.run_seed(run)
    number, repeat = problem.place_of(run)
    label = RunLabel(
        run_id=cell.run_id(run),
        problem=problem.name,
        method=cell.method.name,
        run=number,
        repeat=repeat,
        seed=seed,
        status=OK if error is None else FAILED,
        error=error,
        cell_id=cell.cell_id,
        problem_id=problem.problem_id,
        setting_id=cell.setting_id,
        data_id=problem.data_id(seed, cell.disturbance),
        algorithm_version=cell.method.version,
        base_seed=cell.base_seed,
        **cell.disturbance._asdict(),
    )
    # A result overrides these. Without one, the run counts against its setting wherever there is a test.
    verdicts = {"success": problem.criterion and False, "correct": problem.truth and False}
    return vars(label) | verdicts | {"thesis_correct": verdicts["correct"]}
