"""What a tuning is about to do, in words."""

from collections.abc import Iterator

from hgsfi_dist.text import counted, spelled
from hgsfi_dist.tuning.plan import Tuning


def tuning_headline(tuning: Tuning) -> str:
    cells = tuning.space.cells
    problems = counted(len({cell.problem.name for cell in cells}), "problem")
    limits = [cell.budget.max_seconds or 0 for cell in cells]
    limit = f", at most {max(limits):g} s each" if all(limits) else ""
    return f"Up to {counted(tuning.n_runs, 'run')} to tune {cells[0].method.name} on {problems}{limit}"


def tuning_plan(tuning: Tuning) -> Iterator[str]:
    yield f"Plan: {tuning_headline(tuning)}"
    for key, axis in tuning.space.axes.items():
        yield f"  {key}={','.join(map(spelled, axis)) if isinstance(axis, list) else axis}"
    pairs = counted(sum(tuning.fresh_runs), "pair")
    yield f"The search has {counted(tuning.search_runs, 'run')}. Its winner then meets the defaults in {pairs} of runs."
    yield "This is a dry run: nothing was run."
