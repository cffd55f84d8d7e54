"""The tables that end a batch: the thesis's where they apply, and general ones for everything else."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from hgsfi_dist.analysis.numbers import MISSING, number, percent
from hgsfi_dist.analysis.statistics.across_tables import AcrossTables
from hgsfi_dist.analysis.statistics.results import Results, Row
from hgsfi_dist.analysis.tables.published_formulas import published_formula_tables
from hgsfi_dist.analysis.tables.rate_cells import count_notes, interval, mean_and_margin, run_count, unscored_note
from hgsfi_dist.analysis.tables.study import ranks_table, scores_table
from hgsfi_dist.analysis.tables.table import Table
from hgsfi_dist.analysis.tables.thesis import published_pairs, thesis_tables
from hgsfi_dist.data.problems import StudyTable
from hgsfi_dist.text import spelled

# Of a study over many tables, the terminal shows this much.
_SCREEN_ROWS, _SCREEN_SETTINGS = 12, 6


def main_tables(results: Results) -> Iterator[Table]:
    """For the terminal."""
    across = AcrossTables(results)
    if not _is_study(across) or len(results.rows) <= _SCREEN_ROWS:
        yield from (table for table in all_tables(across) if table.name != "scores")
        return
    if len(across.scores) <= _SCREEN_ROWS and len(across.block.settings) <= _SCREEN_SETTINGS:
        yield scores_table(across)
    if _has_rates(results):
        yield totals_table(results).abridged(_SCREEN_ROWS)
    ranks = ranks_table(across).abridged(_SCREEN_ROWS)
    yield replace(ranks, notes=(*ranks.notes, "report.html has every problem's scores and formulas, and the figures."))


def all_tables(across: AcrossTables) -> Iterator[Table]:
    results = across.results
    pairs = published_pairs(results)
    yield from thesis_tables(results, pairs)
    if len({pair.ours.cell_id for pair in pairs if pair.theirs.tables}) < len(results.cells):
        yield general_table(results)
        if len(results.problems) > 1 and _has_rates(results):
            yield totals_table(results)
    if _is_study(across):
        yield from (scores_table(across), ranks_table(across))
    yield from published_formula_tables(results)


def _is_study(across: AcrossTables) -> bool:
    """One setting on a few tables of one's own is a search for their answers."""
    results = across.results
    compared = len(results.totals) > 1 or any(problem.in_suite for problem in results.problems.values())
    return bool(across) and compared and len(across.scores) > 1


def _has_rates(results: Results) -> bool:
    return any(problem.in_suite and (problem.truth or problem.criterion) for problem in results.problems.values())


def general_table(results: Results) -> Table:
    # A generation of one method is not a generation of another.
    one_method = len(results.methods) == 1
    rows = [
        {
            "Problem": results.titles[row.problem_id],
            **settings,
            **_counts(row),
            **_rate("Success", row.success_rate, row.success_low, row.success_high),
            "Correct\n%": percent(row.correct_rate),
            "Median R²\ntraining": number(row.median_r2, ".6f") if pd.isna(row.correct_rate) else MISSING,
            "Median R²\nheld out": number(row.tested_r2_median, ".6f"),
            "Held out\nquartiles": _quartiles(row) if _has_splits(results, row) else MISSING,
            "Median\nsize": number(row.median_size, ",.0f") if pd.notna(row.tested_r2_median) else MISSING,
            "Mean\ngens": number(row.mean_generations if one_method else None, ".1f"),
            "CPU s\na run": number(row.mean_cpu_seconds, ".3f"),
        }
        for row, settings in zip(results.rows, _setting_columns(results, results.rows), strict=True)
    ]
    title = f"Results of {', '.join(results.methods)}"
    generations = one_method and results.summary["mean_generations"].notna().any()
    notes = [
        "Mean gens: generations to success, in successful runs." if generations else "",
        *count_notes(results.rows),
        unscored_note(results.rows),
    ]
    return _tidied(Table.of("results", title, rows, notes))


def totals_table(results: Results) -> Table:
    totals = results.totals
    rows = [
        {
            "Method": total.method,
            **{heading: value for heading, value in settings.items() if heading != "method"},
            "Runs": run_count(total),
            **_rate("Success", total.success_rate, total.success_low, total.success_high),
            **_rate("Correct", total.correct_rate, total.correct_low, total.correct_high),
            "Recovered\nmostly": f"{total.mostly}/{total.known}" if total.known else MISSING,
            "Recovered\never": f"{total.ever}/{total.known}" if total.known else MISSING,
        }
        for total, settings in zip(totals, _setting_columns(results, totals), strict=True)
    ]
    notes = [
        "Recovered: problems whose true formula was found in over half of the runs, or in any.",
        *count_notes(totals)[1:],
    ]
    return _tidied(Table.of("totals", "Totals over all problems", rows, notes))


def effort_table(results: Results) -> Table:
    one_method = len(results.methods) == 1
    rows = [
        {
            "Problem": results.titles[row.problem_id],
            **settings,
            "Runs": run_count(row),
            "Success %": percent(row.success_rate),
            "Generations to success\nmean": mean_and_margin(row.mean_generations, row.margin_generations)
            if one_method
            else MISSING,
            "Generations to success\nSD": number(row.sd_generations if one_method else None, ".1f"),
            "CPU s a run\nmean": number(row.mean_cpu_seconds),
            "CPU s a run\nSD": number(row.sd_cpu_seconds),
            "Expected cost of a success\nCPU s": number(row.expected_cpu_seconds),
            "Expected cost of a success\nmodels": number(row.expected_evaluations),
            "Expected cost of a success\ngenerations": number(row.expected_generations if one_method else None),
            "Koza's effort": number(row.koza_effort, ",.0f"),
        }
        for row, settings in zip(results.rows, _setting_columns(results, results.rows), strict=True)
    ]
    notes = [
        "The expected cost is all that the runs spent, the unsuccessful ones too, divided by the successes. "
        "It is inf where no run succeeded.",
        "Koza's effort is the number of individuals that gives a success with 99% certainty, if runs are "
        "restarted at the best generation.",
        *count_notes(results.rows)[1:],
    ]
    return _tidied(Table.of("effort", "The cost of a success", rows, notes))


def _has_splits(results: Results, row: Row) -> bool:
    problem = results.problems[row.problem_id]
    return isinstance(problem, StudyTable) and bool(problem.splits) and row.runs > 1


def _quartiles(row: Row) -> str:
    return f"{number(row.tested_r2_q1, '.4f')} to {number(row.tested_r2_q3, '.4f')}"


def _rate(name: str, rate: float, low: float, high: float) -> dict[str, str]:
    return {f"{name}\n%": percent(rate), f"{name}\n95% CI": interval(low, high)}


def _counts(row: Row) -> Mapping[str, Any]:
    return {"Runs": run_count(row), "Failed": row.failed or MISSING, "Budget\nstops": row.budget_stopped or MISSING}


def _setting_columns(results: Results, rows: Sequence[Row]) -> list[dict[str, str]]:
    """A column for each setting that varies. A name breaks over two lines, to keep its column narrow."""
    settings = [results.settings[row.cell_id] for row in rows]
    headings = {key: _broken(key) for values in settings for key in values}
    return [
        {heading: spelled(values[key]) if key in values else MISSING for key, heading in headings.items()}
        for values in settings
    ]


def _broken(key: str) -> str:
    cut = max(key.rfind("_"), key.rfind("."))
    return key if cut < 0 else f"{key[: cut + 1]}\n{key[cut + 1 :]}"


def _tidied(table: Table) -> Table:
    """Without its empty columns. Those before Runs name the row."""
    table = table.without_empty_columns()
    return replace(table, naming_columns=list(table.frame).index("Runs"))
