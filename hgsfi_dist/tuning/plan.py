"""From keys and their values to a tuning: what is tuned, on what, and how the runs are shared out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from hgsfi_dist.batch.plan import Cell, check_size
from hgsfi_dist.data.problems import StudyTable, TableProblem
from hgsfi_dist.errors import InputError
from hgsfi_dist.planning.job import Job
from hgsfi_dist.planning.options import unread
from hgsfi_dist.planning.suites import Choices
from hgsfi_dist.tuning.options import FINALISTS, TuneOptions
from hgsfi_dist.tuning.space import Axis, Space, entry_of, space_of

_CONFIRMING = 0.2  # share of the runs
_FEWEST_PAIRS = 6  # fewer can never differ beyond sampling error
_FEWEST_SEARCH_RUNS = 24


@dataclass(frozen=True, eq=False)
class Tuning:
    job: Job  # of the defaults
    space: Space
    objective: str
    search_runs: int
    fresh_runs: tuple[int, ...]  # for each of the space's cells, under the winner and under the defaults

    @property
    def n_runs(self) -> int:
        return self.search_runs + 2 * sum(self.fresh_runs)


def plan_tuning(
    options: TuneOptions, axes: Mapping[str, Axis], others: Choices, plan: Callable[[Choices], Job]
) -> Tuning:
    """`axes` are the keys to tune. Several values for one of the `others` are conditions, and all of them count."""
    for key in ("method", "seed", "runs"):
        if len(others.get(key, ())) > 1:
            raise InputError(f"a tuning takes one value of {key}")
    job = plan(others)
    cells, method = job.plan.cells, job.plan.cells[0].method
    if len({(cell.method.name, cell.base_seed) for cell in cells}) > 1:
        raise InputError("a tuning takes one method and one seed, and the suite has several; give method= and seed=")
    for key in axes:
        if key not in method.settings.specs() and not entry_of(key, method.settings.specs()):
            raise unread(key, [method.name])
        if key == method.convergence_key:
            raise InputError(f"{key} says what counts as a success, so it cannot be tuned")
    if not axes:
        raise InputError(f"tune.runs needs a setting of {method.name} to tune, as key=interval(low,high) or key=a,b,c")
    space = space_of(axes, cells)
    _check_choices(space, others, plan)
    _check_objective(options.objective, space.cells)
    search_runs, fresh_runs = _shares(options.runs or 0, space.cells)
    if "runs" in others:
        fresh_runs = tuple(cell.runs for cell in space.cells)
    tuning = Tuning(job, space, _objective(options.objective, space.cells), search_runs, fresh_runs)
    check_size(FINALISTS[0] * len(space.cells), tuning.n_runs)
    return tuning


def _check_choices(space: Space, others: Choices, plan: Callable[[Choices], Job]) -> None:
    """Planning knows whether a template or a constraint suits the rows."""
    specs = space.cells[0].settings.specs()
    texts = {
        key: axis for key, axis in space.axes.items() if isinstance(axis, list) and specs[key].kind in (str, tuple)
    }
    if texts and space.cells[0].method.check_knowledge:
        plan(others | texts)


def _check_objective(objective: str, cells: tuple[Cell, ...]) -> None:
    if objective in ("correct", "description_length") and not cells[0].method.has_formula:
        raise InputError(f"tune.objective={objective} judges a formula, and {cells[0].method.name} gives none")
    for problem in (cell.problem for cell in cells):
        if objective in ("success", "evaluations") and not problem.criterion:
            raise InputError(f"tune.objective={objective} needs a criterion of success, and {problem.name} has none")
        if objective == "correct" and not problem.truth:
            raise InputError(f"tune.objective=correct needs a true formula, and {problem.name} has none")


def _objective(named: str, cells: tuple[Cell, ...]) -> str:
    """`auto` stays open until the first runs are in, unless only the error can apply."""
    measured = any(isinstance(cell.problem, TableProblem) for cell in cells)
    return "error" if named == "auto" and measured and not cells[0].method.has_formula else named


def _shares(runs: int, cells: tuple[Cell, ...]) -> tuple[int, tuple[int, ...]]:
    """The runs of the search, and each cell's runs in the confirmation, where every split has as many."""
    splits = [cell.problem.repeats if isinstance(cell.problem, StudyTable) else 1 for cell in cells]
    fewest_seeds = -(-_FEWEST_PAIRS // sum(splits))
    if runs < (needed := 2 * fewest_seeds * sum(splits) + _FEWEST_SEARCH_RUNS):
        raise InputError(f"tune.runs must be at least {needed:,} here, to search and then to confirm on every problem")
    seeds = max(fewest_seeds, int(_CONFIRMING * runs / (2 * sum(splits))))
    return runs - 2 * seeds * sum(splits), tuple(seeds * count for count in splits)
