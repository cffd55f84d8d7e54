"""The thesis's Tables 4 to 6 and 8 to 11, with our figures beside the published ones."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from hgsfi_dist.analysis.numbers import number, percent
from hgsfi_dist.analysis.statistics.estimates import LEVEL, fisher_p, holm, published_mean_p
from hgsfi_dist.analysis.statistics.labels import changed_settings, label, setting_of
from hgsfi_dist.analysis.statistics.results import Results, Row
from hgsfi_dist.analysis.tables.rate_cells import count_notes, interval, mean_and_margin, run_count
from hgsfi_dist.analysis.tables.table import Table
from hgsfi_dist.data.problems import Figures

# The thesis itself varies these from problem to problem.
_OWN_KEYS = {"lm.enabled", "primitives", "ga.convergence"}
_MARKS = "* differs from the thesis beyond sampling error (p < 0.05); ** also after Holm's correction."
_CORRECT = "A correct model has the true form, up to a constant term, and R² above 0.999999."


class Pair(NamedTuple):
    ours: Row
    theirs: Figures


def published_pairs(results: Results) -> list[Pair]:
    """Each published row with the cell that repeats it. Of several, the one on the thesis's settings."""
    # Each suite shows its own tables, so a problem that two batches share may come with two sets of rows.
    problems = {id(cell.problem): cell.problem for batch in results.batches for cell in batch.cells}
    published = dict.fromkeys((p.problem_id, row) for p in problems.values() for row in p.published.figures)
    pairs = []
    for problem_id, theirs in published:
        rows = [row for row in results.by_problem[problem_id] if _same_arm(results, row, theirs)]
        if len(rows) > 1:
            rows = [row for row in rows if not _departures(results, row)]
        if len(rows) == 1:
            pairs.append(Pair(rows[0], theirs))
    return pairs


def thesis_tables(results: Results, pairs: list[Pair]) -> Iterator[Table]:
    successes: dict[int, dict[str, Pair]] = defaultdict(dict)
    corrects: dict[int, dict[str, Pair]] = defaultdict(dict)
    for pair in pairs:
        for tables, numbers in ((successes, pair.theirs.tables), (corrects, pair.theirs.correct_tables)):
            for table in numbers:
                tables[table][pair.ours.cell_id] = pair
    for table in sorted({*successes, *corrects}):
        if shown := list(successes[table].values()):
            yield _success_table(results, table, shown)
            yield _accuracy_table(results, table, shown)
        if shown := list(corrects[table].values()):
            yield _correct_table(results, table, shown)


def _success_table(results: Results, table: int, pairs: list[Pair]) -> Table:
    rate_marks = _marks([_rate_p(pair, pair.ours.success_runs, pair.theirs.success_rate) for pair in pairs])
    mean_marks = _marks([_generations_p(pair) for pair in pairs])
    rows = [
        {
            "Problem": results.titles[ours.problem_id],
            "Runs": run_count(ours),
            "Success %\nours": percent(ours.success_rate),
            "Success %\n95% CI": interval(ours.success_low, ours.success_high),
            "Success %\nthesis": rate_mark + percent(theirs.success_rate),
            "Generations\nours": mean_and_margin(ours.mean_generations, ours.margin_generations),
            "Generations\nSD": number(ours.sd_generations, ".1f"),
            "Generations\nthesis": mean_mark + number(theirs.mean_generations, "g"),
            "CPU s\nours": number(ours.mean_cpu_seconds, ".3f"),
            "CPU min\nthesis": number(theirs.cpu_minutes, "g"),
        }
        for (ours, theirs), rate_mark, mean_mark in zip(pairs, rate_marks, mean_marks, strict=True)
    ]
    notes = [
        "Generations: the mean over successful runs, ± its 95% interval. CPU: per run.",
        _MARKS if any(rate_marks + mean_marks) else "",
        *_cautions(results, pairs),
    ]
    return Table.of(f"table-{table}", f"Table {table}: success {_arm(pairs[0])}", rows, notes)


def _accuracy_table(results: Results, table: int, pairs: list[Pair]) -> Table:
    groups = {
        "Test, successes": "test_value_of_successes",
        "Test, all runs": "test_value_of_all",
        "R², successes": "r2_of_successes",
    }
    rows = [
        {"Problem": results.titles[pair.ours.problem_id]}
        | {
            f"{group}\n{side}": number(getattr(figures, name), ".6f")
            for group, name in groups.items()
            for side, figures in zip(("ours", "thesis"), pair, strict=True)
        }
        for pair in pairs
    ]
    title = f"Table {table}, continued: accuracy {_arm(pairs[0])}"
    return Table.of(f"table-{table}-accuracy", title, rows, ["Means of the test value (equation 3.3) and of R²."])


def _correct_table(results: Results, table: int, pairs: list[Pair]) -> Table:
    marks = _marks([_rate_p(pair, pair.ours.thesis_correct_runs, pair.theirs.correct_rate) for pair in pairs])
    rows: dict[str, dict[str, str]] = {}
    for pair, mark in zip(pairs, marks, strict=True):
        ours, theirs, arm = *pair, "With LM" if pair.theirs.lm else "Without LM"
        rows.setdefault(ours.problem_id, {"Problem": results.titles[ours.problem_id]}).update(
            {
                f"{arm}\nruns": run_count(ours),
                f"{arm}\nours %": percent(ours.thesis_correct_rate),
                f"{arm}\n95% CI": interval(ours.thesis_correct_low, ours.thesis_correct_high),
                f"{arm}\nthesis %": mark + percent(theirs.correct_rate, ".2f"),
            }
        )
    notes = [_CORRECT, _MARKS if any(marks) else "", *_cautions(results, pairs)]
    return Table.of(f"table-{table}", f"Table {table}: runs that found the correct model", rows.values(), notes)


def _arm(pair: Pair) -> str:
    return "with LM" if pair.theirs.lm else "without LM"


def _same_arm(results: Results, row: Row, theirs: Figures) -> bool:
    lm = setting_of(results.cells[row.cell_id], "lm.enabled")
    return (row.method, lm) == (theirs.method, theirs.lm)


def _departures(results: Results, row: Row) -> str:
    cell = results.cells[row.cell_id]
    changed = {key: value for key, value in changed_settings(cell).items() if key not in _OWN_KEYS}
    convergence = setting_of(cell, "ga.convergence")
    if cell.problem.criterion and convergence != cell.problem.criterion.threshold:
        changed["ga.convergence"] = convergence
    return label(changed)


def _cautions(results: Results, pairs: list[Pair]) -> list[str]:
    departures = dict.fromkeys(filter(None, (_departures(results, pair.ours) for pair in pairs)))
    unlike = [f"Unlike the thesis, these runs had {'; '.join(departures)}."] if departures else []
    return [*count_notes([pair.ours for pair in pairs]), *unlike]


def _rate_p(pair: Pair, hits: float, published_rate: float) -> float:
    ours, theirs = pair
    if not ours.complete or math.isnan(hits):
        return math.nan
    return fisher_p(int(hits), ours.runs, round(published_rate * theirs.runs), theirs.runs)


def _generations_p(pair: Pair) -> float:
    ours, theirs = pair
    if not ours.complete or theirs.mean_generations is None:
        return math.nan
    difference, successes = ours.mean_generations - theirs.mean_generations, theirs.success_rate * theirs.runs
    return published_mean_p(difference, ours.sd_generations, ours.success_runs, round(successes))


def _marks(p_values: list[float]) -> list[str]:
    """They go before a figure, so that its digits stay in line with the others."""
    stars = [int(p < LEVEL) + int(corrected < LEVEL) for p, corrected in zip(p_values, holm(p_values), strict=True)]
    return [f"{'*' * count} ".lstrip() for count in stars]
