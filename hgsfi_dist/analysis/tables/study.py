"""The tables of a study over many measured tables."""

from collections.abc import Iterator

from hgsfi_dist.analysis.numbers import MISSING, number
from hgsfi_dist.analysis.statistics.across_tables import AcrossTables
from hgsfi_dist.analysis.statistics.labels import some_of
from hgsfi_dist.analysis.statistics.ranks import Ranking
from hgsfi_dist.analysis.tables.rate_cells import INCOMPLETE, count_notes, unscored_note
from hgsfi_dist.analysis.tables.table import Table
from hgsfi_dist.text import counted


def scores_table(across: AcrossTables) -> Table:
    """Each table's median for each setting, as it is ranked."""
    titles, scores = across.results.titles, across.scores
    unscored = across.runs.groupby(["problem_id", "setting"])["unscored"].sum()
    splits = across.runs.groupby("problem_id")["repeat"].nunique()
    rows = [
        {"Table": titles[problem_id], "Splits": splits[problem_id]}
        | {
            f"Median held-out R²\n{setting}": "*" * bool(across.best.loc[problem_id, setting])
            + number(score, ".4f")
            + "‡" * bool(unscored[problem_id, setting])
            for setting, score in own.items()
        }
        for problem_id, own in scores.iterrows()
    ]
    notes = ["* the best on its table." * (scores.shape[1] > 1), "‡ some runs have no score." * bool(unscored.any())]
    return Table.of("scores", "Scores by table", rows, [" ".join(notes).strip()])


def ranks_table(across: AcrossTables) -> Table:
    rows = [
        {
            "Setting": row.Index,
            "Mean\nrank": number(getattr(row, "mean_rank", None), ".2f"),
            "Best\non": getattr(row, "best_on", MISSING),
            "Median over the tables\nheld-out R²": number(row.median_held_out_r2, ".4f"),
            "Median over the tables\nsize": number(row.median_size, ",.0f"),
            "Median over the tables\nCPU s": number(row.median_cpu_seconds),
            "Runs": row.runs,
            "No\nscore": row.unscored or MISSING,
        }
        for row in across.by_setting.itertuples()
    ]
    notes = [
        *(_conclusions(across.ranking) if across.ranking else ()),
        *_cautions(across),
        unscored_note(across.results.rows),
        count_notes(across.results.rows)[0],
    ]
    title = f"Held-out R² over {counted(len(across.scores), 'table')}, from each table's median over its splits"
    return Table.of("ranks", title, rows, notes).without_empty_columns()


def _conclusions(ranking: Ranking) -> Iterator[str]:
    shuffled = "" if ranking.shuffled_p is None else f" ({ranking.shuffled_p:.2g} by shuffling, which decides)"
    test = (
        f"Friedman's test: χ²({ranking.scores.shape[1] - 1}) = {ranking.statistic:.2f}, p = {ranking.p:.2g}{shuffled}."
    )
    if not ranking.resolved:
        yield f"{test} Whether the mean ranks differ is not resolved."
        return
    yield f"{test} The mean ranks differ."
    leader, *others = ranking.mean_ranks.index
    close = next((group[1:] for group in ranking.groups if leader in group), [])
    findings = {"is ahead of {} by more": others[len(close) :], "is within it of {}": close}
    claims = ", and ".join(text.format(some_of(names)) for text, names in findings.items() if names)
    yield f"Nemenyi's critical difference is {ranking.critical_difference:.2f}: {leader} {claims}."


def _cautions(across: AcrossTables) -> Iterator[str]:
    results = across.results
    if absent := [total.setting for total in results.totals if total.setting not in across.block.settings]:
        yield f"Not run on all these tables, and so not ranked: {some_of(absent)}."
    if others := [title for problem_id, title in results.titles.items() if problem_id not in across.scores.index]:
        yield f"Only measured tables with test rows and runs of all these settings count. Left out: {some_of(others)}."
    if across.has_copies:
        yield "Some of these tables have the same rows, so they are not independent and the tests overstate."
    if any(row.runs < row.planned for row in results.rows):
        yield f"{INCOMPLETE} incomplete. Only the splits that all these settings have run are counted."
