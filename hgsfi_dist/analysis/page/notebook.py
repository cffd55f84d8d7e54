"""The report's tables and figures as objects, for a notebook or a paper."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import pandas as pd

from hgsfi_dist.analysis.figures.figure import Figure
from hgsfi_dist.analysis.page.rendering import write_page
from hgsfi_dist.analysis.page.sections import Sections
from hgsfi_dist.analysis.statistics.comparisons import comparison_frame
from hgsfi_dist.analysis.statistics.ranks import Ranking
from hgsfi_dist.analysis.statistics.results import Results
from hgsfi_dist.analysis.tables.run_report import run_report
from hgsfi_dist.analysis.tables.table import Table
from hgsfi_dist.analysis.whole_files import write_whole
from hgsfi_dist.errors import InputError
from hgsfi_dist.store.confirmation import comparable
from hgsfi_dist.store.schema import OK
from hgsfi_dist.store.stored_batch import StoredBatch

Named = TypeVar("Named", Table, Figure)

_TABLE_FORMATS = {"csv": Table.to_csv, "md": Table.to_markdown, "tex": Table.to_latex}
_FIGURE_FORMATS = ("svg", "pdf")
FORMATS = (*_TABLE_FORMATS, *_FIGURE_FORMATS)
_MAX_NAME = 100


class Report:
    """The report on one or more batches, each given as its folder or as what `load_results` returns."""

    def __init__(self, *batches: StoredBatch | str | os.PathLike[str]) -> None:
        if not batches:
            raise InputError("a report needs at least one batch")
        stored = [one if isinstance(one, StoredBatch) else StoredBatch(one) for one in batches]
        self.results = Results(list(map(comparable, stored)))
        self.sections = Sections(self.results)

    @property
    def summary(self) -> pd.DataFrame:
        return self.results.summary

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return comparison_frame(self.sections.comparisons)

    @property
    def scores(self) -> pd.DataFrame:
        """The median held-out R² of each measured table (a row) under each setting (a column)."""
        return self.sections.across.scores.rename(index=self.results.titles).rename_axis("problem")

    @property
    def ranks(self) -> pd.DataFrame:
        """A row for each setting, best first: its mean rank over the tables, and its median accuracy and size."""
        return self.sections.across.by_setting

    @property
    def friedman(self) -> Ranking:
        """The test of those ranks, with `statistic`, `p`, `resolved`, `critical_difference` and `groups`."""
        if (ranking := self.sections.across.ranking) is None:
            raise InputError("ranks need two settings with held-out scores on the same two measured tables, or more")
        return ranking

    @cached_property
    def tables(self) -> dict[str, Table]:
        return _by_name(self.sections.tables())

    @cached_property
    def figures(self) -> dict[str, Figure]:
        return _by_name(self.sections.figures())

    def run_report(self, run_id: str) -> str:
        """The thesis's summary report of one run."""
        holders = [batch for batch in self.results.batches if (batch.runs["run_id"] == run_id).any()]
        if not holders:
            raise InputError(f"no run has the run_id {run_id!r}")
        return run_report(max(holders, key=lambda batch: batch.row(run_id)["status"] == OK), run_id)

    def write_html(self, path: str | os.PathLike[str]) -> None:
        write_page(self.sections, Path(path))

    def export(self, folder: str | os.PathLike[str], formats: Iterable[str] = FORMATS) -> list[Path]:
        """Write every table and figure in each of these formats that suits it."""
        formats, written = list(formats), []
        for unknown in sorted({*formats} - {*FORMATS}):
            raise InputError(f"unknown format {unknown!r}; choose from {' '.join(FORMATS)}")
        Path(folder).mkdir(parents=True, exist_ok=True)
        for suffix in formats:
            for name, item in (self.tables if suffix in _TABLE_FORMATS else self.figures).items():
                written.append(Path(folder, f"{name}.{suffix}"))
                if isinstance(item, Table):
                    write_whole(written[-1], _TABLE_FORMATS[suffix](item).encode())
                else:
                    item.save(written[-1])
        return written


def _by_name(items: Iterable[Named]) -> dict[str, Named]:
    """Names that are safe for a file, and differ even where a file system ignores case."""
    named: dict[str, Named] = {}
    taken: set[str] = set()
    for item in items:
        name = re.sub(r"[^A-Za-z0-9_.]+", "-", item.name).strip("-.")[:_MAX_NAME]
        while name.lower() in taken:
            name += f"-{len(named)}"
        taken.add(name.lower())
        named[name] = item
    return named
