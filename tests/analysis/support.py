"""Stored batches, made without Ray: by real runs, or with outcomes that a test dictates."""

from dataclasses import replace
from functools import cache

from hgsfi_dist.batch.ledger import Ledger
from hgsfi_dist.batch.worker import Ended
from hgsfi_dist.cli.arguments import job_of
from hgsfi_dist.loading import load_results
from hgsfi_dist.scoring.run import run_once
from hgsfi_dist.store.folder import claimed

SMALL = ("ga.population=30", "ga.generations=4")
FAIL, SKIP = "fail", "skip"


def planned(*words):
    return job_of(words, True, command=["hgsfi", *words]).plan


def real_run(cell, run):
    return run_once(cell.problem, cell.method, cell.settings, cell.budget, cell.disturbance, cell.run_seed(run))


def stored(out, plan, outcome=real_run):
    """`outcome(cell, run)` gives a result, FAIL, or SKIP for a run that never ends."""
    with claimed(out):
        ledger = Ledger(plan, out, print_nothing, print_nothing)
        for count, task in enumerate(ledger.missing, 1):
            result = outcome(plan.cells[task[0]], task[1])
            if result is not SKIP:
                ledger.record(
                    [Ended(task, None, "ZeroDivisionError: <b>asked</b>") if result is FAIL else Ended(task, result)]
                )
            if count % 1000 == 0:  # as a real batch would, which saves by the clock
                ledger.save()
        ledger.save()
    return load_results(out)


def print_nothing(_):
    pass


@cache
def _template():
    return real_run(planned("+suite=thesis", "problems=[4.9]", *SMALL).cells[0], 0)


def dictated(success, generations=10, cpu_seconds=1.0, **columns):
    """A result for a problem in x. A success comes at the end of its run."""
    costs = {"generations": generations, "cpu_seconds": cpu_seconds, "evaluations": 100 * generations}
    at_success = {f"{name}_at_success": cost if success else None for name, cost in costs.items()}
    verdicts = {"success": success, "correct": False, "thesis_correct": False}
    return replace(_template(), row=replace(_template().row, **(verdicts | costs | at_success | columns)))


def rows_of(table):
    return table.frame.set_axis([" ".join(heading.split()) for heading in table.frame], axis=1).to_dict("records")
