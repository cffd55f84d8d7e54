"""The report command: the tables and page of stored batches, their export, and the report of one run."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from hgsfi_dist.errors import InputError
from hgsfi_dist.text import counted, printable

if TYPE_CHECKING:
    from hgsfi_dist.analysis.page.notebook import Report

_PAGE = "report.html"


def main(arguments: list[str]) -> int:
    flags = _parser().parse_intermixed_args(arguments)
    from hgsfi_dist.analysis.page.notebook import Report

    try:
        report = Report(*flags.folders)
        if flags.run or flags.problem:
            print(report.run_report(_run_id(report, flags)))
        else:
            _write(report, flags)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{error.filename or 'cannot write the report'}: {error.strerror}") from None
    return 0


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "python -m hgsfi_dist.report",
        description="Print the tables of finished or partial batches, and write their report.html.",
    )
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="several are read as one")
    parser.add_argument(
        "-o", "--out", type=Path, metavar="FILE", help=f"default: {_PAGE} in the one folder, or here for several"
    )
    parser.add_argument("--export", type=Path, metavar="DIRECTORY", help="also write every table and figure")
    parser.add_argument("--formats", default="csv,md,tex,svg,pdf", help="of the export; default: %(default)s")
    parser.add_argument("--run", help="print the thesis's summary report of a run: its run_id, or its index")
    parser.add_argument("--problem", help="the problem of that run; without --run, its best run is shown")
    return parser


def _write(report: "Report", flags: Namespace) -> None:
    from hgsfi_dist.analysis.page.rendering import is_report
    from hgsfi_dist.analysis.tables.overview import main_tables
    from hgsfi_dist.analysis.tables.terminal import print_tables

    page = flags.out or (flags.folders[0] / _PAGE if len(flags.folders) == 1 else Path(_PAGE))
    if (flags.out or len(flags.folders) > 1) and page.exists() and not is_report(page):
        raise InputError(f"{page} exists and is not a report; name another file with --out")
    exported = report.export(flags.export, flags.formats.split(",")) if flags.export else []
    report.write_html(page)
    print_tables(main_tables(report.results))
    if report.sections.conclusions:
        print(f"\n{printable(report.sections.verdict)}")
    if flags.export:
        print(f"\nExported {counted(len(exported), 'file')} to {printable(flags.export)}")
    print(f"\nReport: {printable(page)}")


def _run_id(report: "Report", flags: Namespace) -> str:
    """The run that the flags mean. An index may mean one in each setting, and then the user must choose."""
    from hgsfi_dist.data.names import find_name

    results = report.results
    runs = results.runs
    if flags.problem:
        position = find_name(flags.problem, list(results.titles.values()), "--problem", "problem")
        problem_id = list(results.titles)[position]
        runs = runs[runs["problem_id"] == problem_id]
        if not flags.run:
            best = list(results.best_by_method[problem_id].values())
            if not best:
                raise InputError(f"no run of {flags.problem} gave a formula")
            return str(best[0].run.run_id)
    runs = runs[(runs["run_id"] == flags.run) | (runs["run"].astype(str) == flags.run)]
    if runs.empty:
        raise InputError(f"no run has the run_id or index {flags.run!r}")
    if len(runs) > 1:
        settings = {row.cell_id: row.setting for row in results.rows}
        choices = [f"{run.run_id} ({run.problem}, {settings[run.cell_id]})" for run in runs.head(4).itertuples()]
        raise InputError(f"{len(runs):,} runs have that index; give a run_id, such as {' or '.join(choices)}")
    return str(runs["run_id"].iloc[0])
