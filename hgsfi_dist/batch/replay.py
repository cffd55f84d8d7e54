"""Running a stored run again, from its folder alone."""

import os
from dataclasses import replace
from typing import Any

from hgsfi_dist.batch.plan import Cell
from hgsfi_dist.methods.protocol import INTERRUPTED
from hgsfi_dist.scoring.answer import prepare
from hgsfi_dist.scoring.record import RunResult
from hgsfi_dist.scoring.run import run_once
from hgsfi_dist.settings import Budget
from hgsfi_dist.store.schema import OK
from hgsfi_dist.store.stored_batch import StoredBatch


def replay(folder: str | os.PathLike[str], run_id: str) -> tuple[RunResult, dict[str, Any]]:
    """The run's result, made in this process, and its stored row. A failed run raises what it raised."""
    batch = StoredBatch(folder)
    row = batch.row(run_id)
    cell = Cell.from_recipe(batch.manifest.cells[row["cell_id"]], batch.problem(row["problem_id"]))
    # The clock would never stop a search at the same place twice; the count that it had reached does.
    timed_out = row["stop_reason"] in ("max_seconds", INTERRUPTED)
    budget = Budget(max_evaluations=row["evaluations"] if timed_out else cell.budget.max_evaluations)
    prepare(cell.method)
    result = run_once(
        cell.problem,
        cell.method,
        cell.settings,
        budget if row["status"] == OK else cell.budget,
        cell.disturbance,
        row["seed"],
    )
    if timed_out:
        result = replace(result, row=replace(result.row, stop_reason=row["stop_reason"]))
    return result, row
