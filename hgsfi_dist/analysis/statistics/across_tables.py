"""How settings do on the unseen rows of many tables. A table counts once, however many splits and runs it has."""

from functools import cached_property

import numpy as np
import pandas as pd

from hgsfi_dist.analysis.statistics.blocks import Block, main_block
from hgsfi_dist.analysis.statistics.ranks import Ranking
from hgsfi_dist.analysis.statistics.results import Results, Row, ranked
from hgsfi_dist.analysis.statistics.summary import is_tested
from hgsfi_dist.data.problems import TableProblem

_EQUAL_DECIMALS = 9  # two exact formulas differ in R² by rounding alone
_MEDIANS = ["tested_r2", "size", "cpu_seconds"]


class AcrossTables:
    def __init__(self, results: Results) -> None:
        self.results = results
        begun = {total.setting for total in results.totals if total.runs}
        self.rows = [
            row for row in results.rows if row.setting in begun and is_tested(results.problems[row.problem_id])
        ]

    def __bool__(self) -> bool:
        return len({row.problem_id for row in self.rows}) > 1 and not self.scores.empty

    @cached_property
    def block(self) -> Block:
        tables_of: dict[str, list[str]] = {}
        for row in self.rows:
            tables_of.setdefault(row.setting, []).append(row.problem_id)
        return main_block(tables_of)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """The outcomes of the block, on those splits of each table that all its settings have run."""
        settings, problems = map(set, self.block)
        rows = [row for row in self.rows if row.setting in settings and row.problem_id in problems]
        cells = pd.DataFrame(
            [(row.cell_id, row.problem_id, row.setting) for row in rows], columns=["cell_id", "problem_id", "setting"]
        )
        runs = self.results.outcomes.merge(cells, on="cell_id")
        return runs[runs.groupby(["problem_id", "repeat"])["setting"].transform("nunique") == len(settings)]

    @cached_property
    def medians(self) -> pd.DataFrame:
        """By problem_id and setting."""
        return self.runs.groupby(["problem_id", "setting"], sort=False)[_MEDIANS].median()

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The median held-out R², with a row for each table and a column for each setting."""
        scores = self.medians["tested_r2"].round(_EQUAL_DECIMALS).reset_index()
        wide = scores.pivot(index="problem_id", columns="setting", values="tested_r2")
        return wide.reindex(index=self.block.problems, columns=self.block.settings).dropna()

    @cached_property
    def best(self) -> pd.DataFrame:
        """Marks the scores that no rival beats."""
        scores = self.scores
        return scores.eq(scores.max(axis=1), axis=0) & np.isfinite(scores) & (scores.shape[1] > 1)

    @cached_property
    def ranking(self) -> Ranking | None:
        named = self.scores.rename(index=self.results.titles).rename_axis("problem")
        return Ranking(named) if min(named.shape) > 1 else None

    @cached_property
    def by_setting(self) -> pd.DataFrame:
        """Best first, with the medians over the tables of each table's medians."""
        figures = self.medians.groupby("setting", sort=False).median().rename(columns={"tested_r2": "held_out_r2"})
        figures = figures.add_prefix("median_")
        figures = figures.join(self.runs.groupby("setting")[["runs", "failed", "unscored"]].sum())
        if self.ranking is None:
            return figures.sort_values("median_held_out_r2", ascending=False, kind="stable")
        return (
            pd.DataFrame({"mean_rank": self.ranking.mean_ranks}).join(self.best.sum().rename("best_on")).join(figures)
        )

    @cached_property
    def has_copies(self) -> bool:
        """Whether one table stands here several times, as in a sweep over `data.*` keys."""
        problems = [self.results.problems[problem_id] for problem_id in self.scores.index]
        targets = {np.sort(one.all_rows.target).tobytes() for one in problems if isinstance(one, TableProblem)}
        return len(targets) < len(problems)

    @cached_property
    def standings(self) -> list[Row]:
        """The totals of the settings that can be ranked, best first."""
        ranks = self.ranking.mean_ranks if self.ranking else pd.Series()
        return ranked(self.results.shared_totals, ranks.to_dict())
