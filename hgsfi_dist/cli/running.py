"""Runs a planned job, and tells the user how it went."""

import secrets
import shlex
import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from hgsfi_dist.batch.runner import BatchOutcome, run_batch
from hgsfi_dist.cli.overview import headline, print_unequal_terms
from hgsfi_dist.cli.progress import say, shown_progress
from hgsfi_dist.planning.job import Job
from hgsfi_dist.planning.options import as_path
from hgsfi_dist.text import counted, printable

if TYPE_CHECKING:
    from hgsfi_dist.analysis.page.sections import Sections

_RUNS_FAILED = 1


def run_job(job: Job) -> int:
    """The exit status: 0 only if every run was done and none failed."""
    out = as_path(job.options.out) if job.options.out else _new_folder(job)
    pool = job.options.fit_pool
    with shown_progress(f"{headline(job.plan)}, into {out}") as show:
        outcome = run_batch(job.plan, out, job.cluster, "auto" if pool == "auto" else pool == "true", show, say)
    from hgsfi_dist.analysis.page.sections import Sections

    # Files come first: a reader such as `head` may close the pipe at any line.
    sections = Sections(outcome.batch.results)
    predictions = {problem_id: _write_predictions(job, sections, problem_id, out) for problem_id in job.tables}
    page = _write_report(sections, out)
    if not outcome.stopped_by:
        _print_tables(job, outcome)
    if not outcome.stopped_by or outcome.stopped_by is signal.SIGINT:
        _print_answers(job, sections, predictions)
    if outcome.stopped_by:
        done = f"{outcome.progress.done:,} of {counted(outcome.progress.planned, 'run')}"
        say(f"Stopped by {outcome.stopped_by.name} with {done} saved. To resume:")
        say(f"  {_same_command(job, out)}")
        return 128 + outcome.stopped_by
    if page and job.tables:
        print(f"Report: {printable(page)}")
    print(f"\nResults: {printable(out)}")
    if not outcome.progress.failed:
        return 0
    say(f"{counted(outcome.progress.failed, 'run')} failed; the error column of runs/ says why. To try again:")
    say(f"  {_same_command(job, out)}")
    return _RUNS_FAILED


def _new_folder(job: Job) -> Path:
    """The random ending keeps apart two batches that start in the same second."""
    name = job.plan.config["suite"] or Path(next(iter(job.tables.values())).path).stem
    return Path("results", f"{name[:60]}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}")


def _same_command(job: Job, out: Path) -> str:
    """With this interpreter's path: under `uv run` or pipx, the shell's `python` is another one."""
    command = [sys.executable, *job.plan.command[1:]]
    return shlex.join(command if job.options.out else [*command, f"out={out}"])


def _print_tables(job: Job, outcome: BatchOutcome) -> None:
    from hgsfi_dist.analysis.tables.overview import main_tables
    from hgsfi_dist.analysis.tables.terminal import print_tables

    if not job.tables or len(job.plan.cells) > 1 or outcome.progress.failed:
        print_tables(main_tables(outcome.batch.results))
    print_unequal_terms(job.plan)


def _print_answers(job: Job, sections: "Sections", predictions: dict[str, Path]) -> None:
    from hgsfi_dist.cli.table_answer import show_answer

    for problem_id, table in job.tables.items():
        source = table.path if len(job.tables) == 1 else sections.results.problems[problem_id].name
        show_answer(sections.findings[problem_id], table, source, predictions[problem_id])


def _write_predictions(job: Job, sections: "Sections", problem_id: str, out: Path) -> Path:
    from hgsfi_dist.cli.table_answer import write_predictions

    name = "predictions.csv" if len(job.tables) == 1 else f"predictions-{problem_id[:6]}.csv"
    return write_predictions(out / name, sections.findings[problem_id], job.tables[problem_id])


def _write_report(sections: "Sections", out: Path) -> Path | None:
    try:
        from hgsfi_dist.analysis.page.rendering import write_page

        write_page(sections, page := out / "report.html")
    except Exception as error:  # whatever went wrong, the results are already stored
        say(f"report.html was not written, but the results are safe: {type(error).__name__}: {error}")
        return None
    return page
