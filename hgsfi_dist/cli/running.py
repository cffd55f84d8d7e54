"""Runs a planned study, and tells the user how it went."""

import signal
from typing import TYPE_CHECKING

from hgsfi_dist.batch.options import RayDiedError
from hgsfi_dist.planning.job import Job
from hgsfi_dist.running.execution import Finished, carry_out
from hgsfi_dist.running.overview import print_unequal_terms
from hgsfi_dist.running.progress import say
from hgsfi_dist.running.status import resume_command
from hgsfi_dist.running.study import Study
from hgsfi_dist.text import counted, printable

if TYPE_CHECKING:
    from hgsfi_dist.analysis.page.sections import Sections

_RUNS_FAILED, _RAY_DIED = 1, 2


def run_study(study: Study) -> int:
    """The exit status: 0 only if every run was done and none failed."""
    try:
        finished = carry_out(study)
    except RayDiedError as error:
        if error.folder is None:
            raise
        say(f"error: {error}:", f"  {resume_command(study.job.plan.command, error.folder)}")
        return _RAY_DIED
    job, out, failed = study.job, finished.batch.path, finished.progress.failed
    if finished.sections and not finished.stopped_by and not finished.tuned:
        _print_tables(job, finished.sections, failed)
    if finished.sections and finished.stopped_by in (None, signal.SIGINT):
        _print_answers(job, finished.sections, finished)
    if not finished.stopped_by:
        if finished.page and job.tables:
            print(f"Report: {printable(finished.page)}")
        if finished.tuned:
            print("", *map(printable, finished.tuned.conclusion()), sep="\n")
        print(f"\nResults: {printable(out)}")
    if failed:
        say(f"{counted(failed, 'run')} failed:", *finished.causes)
    again = f"  {resume_command(job.plan.command, out)}"
    if finished.stopped_by:
        say(f"{finished.stop_notice} To resume:", again)
        return 128 + finished.stopped_by
    if failed:
        say("To try again:", again)
    return _RUNS_FAILED if failed else 0


def _print_tables(job: Job, sections: "Sections", failed: int) -> None:
    from hgsfi_dist.analysis.tables.overview import main_tables
    from hgsfi_dist.analysis.tables.terminal import print_tables

    if not job.tables or len(job.plan.cells) > 1 or failed or not job.plan.cells[0].method.has_formula:
        print_tables(main_tables(sections.results))
    print_unequal_terms(job.plan)


def _print_answers(job: Job, sections: "Sections", finished: Finished) -> None:
    from hgsfi_dist.cli.table_answer import show_answer

    for problem_id, table in job.tables.items():
        source = table.path if len(job.tables) == 1 else sections.results.problems[problem_id].name
        show_answer(sections.findings[problem_id], table, source, finished.predictions[problem_id])
