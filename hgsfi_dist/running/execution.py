"""Carries out a study, and leaves every file in its folder before anything is said of the results."""

import secrets
import signal
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from hgsfi_dist.batch.options import FitPool, Progress
from hgsfi_dist.batch.runner import Runner
from hgsfi_dist.planning.job import Job
from hgsfi_dist.planning.options import as_path
from hgsfi_dist.running.failures import Failure, causes
from hgsfi_dist.running.overview import headline
from hgsfi_dist.running.progress import say, shown_progress
from hgsfi_dist.running.pulse import Pulse
from hgsfi_dist.running.study import Study
from hgsfi_dist.store.schema import FAILED
from hgsfi_dist.text import counted
from hgsfi_dist.tuning.overview import tuning_headline

if TYPE_CHECKING:
    from hgsfi_dist.analysis.page.sections import Sections
    from hgsfi_dist.loading import Batch
    from hgsfi_dist.tuning.result import Tuned


@dataclass
class Finished:
    batch: "Batch"
    progress: Progress
    stopped_by: signal.Signals | None
    causes: list[str]  # of this study's failed runs, a line for each
    tuned: "Tuned | None"
    # A tuning without a winner has none of these.
    sections: "Sections | None" = None
    page: Path | None = None
    predictions: dict[str, Path] = field(default_factory=dict)  # by problem_id

    @property
    def stop_notice(self) -> str:
        done = f"{self.progress.done:,} of {counted(self.progress.planned, 'run')}"
        return f"Stopped by {self.stopped_by and self.stopped_by.name} with {done} saved."


def carry_out(study: Study, show_progress: bool = True) -> Finished:
    job, tuned = study.job, None
    out = as_path(job.options.out) if job.options.out else _new_folder(job)
    pool: FitPool = "auto" if job.options.fit_pool == "auto" else job.options.fit_pool == "true"
    title = f"{tuning_headline(study.tuning) if study.tuning else headline(job.plan)}, into {out}"
    with (
        shown_progress(title) as show,
        Runner(out, job.cluster, pool, say) as runner,
        Pulse(out, show if show_progress else None) as pulse,
    ):
        if study.tuning:
            from hgsfi_dist.tuning.rounds import Rounds

            rounds = Rounds(study.tuning, runner, out, pulse.beat)
            if tuned := rounds.run():
                tuned.write(out, job.plan.command)
            progress, run_ids = rounds.progress, iter(rounds.run_ids)
        else:
            progress = runner.run(job.plan, pulse.beat)
            run_ids = (job.plan.cells[position].run_id(run) for position, run in job.plan.runs())
        outcome = runner.finish(progress)
    failures = _failures(outcome.batch, run_ids) if progress.failed else []
    finished = Finished(outcome.batch, progress, outcome.stopped_by, causes(failures), tuned)
    if tuned or not study.tuning:
        _write_files(job, finished)
    return finished


def _new_folder(job: Job) -> Path:
    """The random ending keeps apart two batches that start in the same second."""
    name = job.plan.config["suite"] or Path(next(iter(job.tables.values())).path).stem
    return Path("results", f"{name[:60]}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}")


def _failures(batch: "Batch", run_ids: Iterable[str]) -> Iterator[Failure]:
    failed = batch.runs[(batch.runs["status"] == FAILED) & batch.runs["run_id"].isin(list(run_ids))]
    return map(Failure, failed["problem"], failed["error"])


def _write_files(job: Job, finished: Finished) -> None:
    from hgsfi_dist.analysis.page.sections import Sections
    from hgsfi_dist.analysis.statistics.results import Results
    from hgsfi_dist.running.predictions import write_predictions
    from hgsfi_dist.store.confirmation import comparable

    batch, out = finished.batch, finished.batch.path
    finished.sections = sections = Sections(Results([comparable(batch)]) if finished.tuned else batch.results)
    for problem_id, table in job.tables.items():
        name = "predictions.csv" if len(job.tables) == 1 else f"predictions-{problem_id[:6]}.csv"
        finished.predictions[problem_id] = write_predictions(out / name, sections.findings[problem_id], table)
    finished.page = _write_report(sections, out)


def _write_report(sections: "Sections", out: Path) -> Path | None:
    try:
        from hgsfi_dist.analysis.page.rendering import write_page

        write_page(sections, page := out / "report.html")
    except Exception as error:  # whatever went wrong, the results are already stored
        say(f"report.html was not written, but the results are safe: {type(error).__name__}: {error}")
        return None
    return page
