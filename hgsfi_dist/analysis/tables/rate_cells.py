"""Entries and notes that several tables share."""

from collections.abc import Sequence

import pandas as pd

from hgsfi_dist.analysis.numbers import MISSING, number, percent
from hgsfi_dist.analysis.statistics.results import Row
from hgsfi_dist.text import counted

INCOMPLETE = "†"


def run_count(row: Row) -> str:
    """Runs that ended, out of those planned if they are fewer."""
    return str(row.runs) if row.runs >= row.planned else f"{row.runs}/{row.planned}{INCOMPLETE}"


def interval(low: float, high: float) -> str:
    return MISSING if pd.isna(low) else f"{percent(low, '.0f')} to {percent(high, '.0f')}"


def mean_and_margin(mean: float, margin: float) -> str:
    return number(mean, ".1f") + ("" if pd.isna(margin) else f" ± {number(margin, '.1f')}")


def unscored_note(rows: Sequence[Row]) -> str:
    if not (count := sum(row.unscored for row in rows)):
        return ""
    return f"No held-out score for {counted(count, 'run')}: failed, or not finite there. Each counts as the worst."


def count_notes(rows: Sequence[Row]) -> list[str]:
    planned, finished, failed, stopped = (
        sum(getattr(row, count) for row in rows) for count in ("planned", "finished", "failed", "budget_stopped")
    )
    notes = [f"Runs: {planned:,} planned, {finished:,} finished, {failed:,} failed, {stopped:,} stopped by budget."]
    if failed:
        notes.append("Failed runs count as misses.")
    if finished + failed < planned:
        notes.append(f"{INCOMPLETE} incomplete. Successes finish first, so these rates may be too high.")
    return notes
