"""What a report holds, for the page, the export and a notebook alike."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import pandas as pd

from hgsfi_dist.analysis.figures.answer import answer_figures
from hgsfi_dist.analysis.figures.figure import Figure
from hgsfi_dist.analysis.figures.one_run import fit_figures, front_figure, progress_figure
from hgsfi_dist.analysis.figures.rates import leaders, overview_figures, success_figures, sweep_figures
from hgsfi_dist.analysis.figures.study import study_figures
from hgsfi_dist.analysis.numbers import number
from hgsfi_dist.analysis.statistics.across_tables import AcrossTables
from hgsfi_dist.analysis.statistics.comparisons import POOLED, Comparison, compare
from hgsfi_dist.analysis.statistics.finding import StoredFinding, findings_in
from hgsfi_dist.analysis.statistics.labels import some_of
from hgsfi_dist.analysis.statistics.results import Best, Results, Row
from hgsfi_dist.analysis.tables.answer import alternatives_table, constants_table, errors_table, groups_table
from hgsfi_dist.analysis.tables.overview import all_tables, effort_table
from hgsfi_dist.analysis.tables.paired import comparison_table
from hgsfi_dist.analysis.tables.table import Table
from hgsfi_dist.expression.export import to_latex
from hgsfi_dist.expression.parsing import names_in, parse
from hgsfi_dist.expression.tree import Tree
from hgsfi_dist.fitting.rounding import digits_on
from hgsfi_dist.store.schema import FAILED, FRONTS, GENERATIONS
from hgsfi_dist.text import counted

_MAX_CAUSE = 300
_DIGITS = 4  # of a formula with groups, which cannot be evaluated by itself


class Sections:
    def __init__(self, results: Results) -> None:
        self.results, self.across = results, AcrossTables(results)

    @cached_property
    def findings(self) -> dict[str, StoredFinding | None]:
        return findings_in(self.results)

    @property
    def answers(self) -> list[StoredFinding]:
        return list(filter(None, self.findings.values()))

    def answer_tables(self, stored: StoredFinding) -> Iterator[Table]:
        finding = stored.finding
        of_model = constants_table(finding.model), groups_table(finding.model)
        for table in filter(None, (*of_model, errors_table(finding), alternatives_table(finding))):
            yield replace(table, name=f"{stored.title}-{table.name}")

    def latex(self, formula: str, problem_id: str) -> str:
        """Of a formula that a run found, with constants as short as the problem's rows allow."""
        problem = self.results.problems[problem_id]
        tree, names = parse_found(formula, problem.names)
        return to_latex(tree, names, digits_on(problem.sample(0).train, tree) if names == problem.names else _DIGITS)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return compare(self.across)

    @cached_property
    def comparisons_by_problem(self) -> dict[str, list[Comparison]]:
        found = defaultdict(list)
        for comparison in self.comparisons:
            found[comparison.problem].append(comparison)
        return found

    @property
    def conclusions(self) -> list[Comparison]:
        """The comparisons over all problems, which may be just one."""
        return self.comparisons_by_problem[POOLED] if len(self.results.problems) > 1 else self.comparisons

    @property
    def has_pairs(self) -> bool:
        return bool(self.results.runs.duplicated(["problem_id", "seed"]).any())

    @property
    def verdict(self) -> str:
        """The conclusions about the setting that ranks first, in a sentence or two."""
        if not self.results.shared_totals:
            return "No problem was run under all of these settings, so none ranks first."
        leader = self.across.standings[0].setting
        rivals = {name for one in self.conclusions if leader in (pair := (one.first, one.second)) for name in pair}
        resolved = [one for one in self.conclusions if one.resolved]
        beaten = {one.second for one in resolved if one.first == leader}
        ahead = {one.first for one in resolved if one.second == leader}
        findings = {
            "It beats {} beyond sampling error on at least one measure, and loses on none.": beaten - ahead,
            "Against {} it wins on some measures and loses on others.": beaten & ahead,
            "It loses to {} on at least one measure.": ahead - beaten,
            "Its differences from {} are not resolved.": rivals - beaten - ahead - {leader},
        }
        sentences = [text.format(_listed(names)) for text, names in findings.items() if names]
        return " ".join([f"{leader} ranks first in these runs.", *sentences, *self._scope()])

    def _scope(self) -> Iterator[str]:
        results, (settings, problems) = self.results, self.results.shared
        if len(problems) < len(results.problems):
            titles = some_of([results.titles[problem_id] for problem_id in problems])
            yield f"The ranking covers {len(problems):,} of {counted(len(results.problems), 'problem')}: {titles}."
        if absent := [total.setting for total in results.totals if total.setting not in settings]:
            yield f"Not ranked, for lack of some of its problems, but compared within the others: {some_of(absent)}."

    def result_tables(self) -> list[Table]:
        """A study's conclusions come before its details."""
        return sorted(all_tables(self.across), key=lambda table: (table.name != "ranks", table.name != "scores"))

    def overview_figures(self) -> Iterator[Figure]:
        yield from study_figures(self.across)
        yield from overview_figures(self.results)

    def tables(self) -> Iterator[Table]:
        for stored in self.answers:
            yield from self.answer_tables(stored)
        yield from self.result_tables()
        yield from filter(None, (self.effort(), self.failures()))
        if self.comparisons:
            yield comparison_table(self.comparisons)
        if self.results.best_runs:
            yield self._formulas()

    def figures(self) -> Iterator[Figure]:
        for stored in self.answers:
            yield from answer_figures(stored)
        yield from self.overview_figures()
        for problem_id in self.results.problems:
            yield from self.problem_figures(problem_id)

    def effort(self) -> Table | None:
        return effort_table(self.results) if self.results.summary["success_rate"].notna().any() else None

    def failures(self) -> Table | None:
        failed = self.results.runs[self.results.runs["status"] == FAILED]
        settings = {row.cell_id: row.setting for row in self.results.rows}
        causes = failed.assign(error=failed["error"].fillna("").str[:_MAX_CAUSE])
        groups = causes.groupby(["problem_id", "cell_id", "error"], sort=False)["run_id"].agg(["size", "first"])
        rows = [
            {
                "Problem": self.results.titles[problem_id],
                "Setting": settings[cell_id],
                "Runs": count,
                "Cause": cause,
                "First run_id": run_id,
            }
            for (problem_id, cell_id, cause), count, run_id in groups.itertuples()
        ]
        return Table.of("failures", "Failed runs", rows, ["Running the command again retries them."]) if rows else None

    @cached_property
    def bests(self) -> dict[str, list[Best]]:
        """By problem_id: the best run of each leading setting, and each method's best of all."""
        runs, bests = self.results.best_runs, {}
        for problem_id, rows in self.results.by_problem.items():
            shown = [row for row, _ in self.results.best_by_method[problem_id].values()] + leaders(rows)
            cell_ids = {row.cell_id for row in shown} & runs.keys()
            bests[problem_id] = [Best(row, runs[row.cell_id]) for row in rows if row.cell_id in cell_ids]
        return bests

    def front(self, problem_id: str) -> list[Row]:
        """The best run's formula at each size, where there is no true formula to say which is right."""
        bests = list(self.results.best_by_method[problem_id].values())
        front = self._fronts.get(bests[0].run.run_id) if bests else None
        return [] if front is None or self.results.problems[problem_id].truth else list(front.itertuples())

    def problem_figures(self, problem_id: str) -> Iterator[Figure]:
        results, stem = self.results, self.results.titles[problem_id]
        rows = results.by_problem[problem_id]
        yield from sweep_figures(results, rows, f"{stem}-sweep", f"on {stem}")
        yield from success_figures(results, rows, stem)
        for row, run in results.best_by_method[problem_id].values():
            yield from fit_figures(results.problems[problem_id], row, run, stem)
        yield from front_figure(self._formulas_by_size(leaders(rows)), stem)
        for method in dict.fromkeys(row.method for row in rows):
            own = leaders([best.row for best in self.bests[problem_id] if best.row.method == method])
            if own:
                kind = results.cells[own[0].cell_id].history
                alike = [row for row in own if results.cells[row.cell_id].history == kind]
                yield from progress_figure(self._of_best_runs(alike, self._histories), kind, method, stem)

    def _formulas_by_size(self, rows: Sequence[Row]) -> dict[str, pd.DataFrame]:
        """The front of each setting's best run, and the answers of all its runs on that split, a baseline's too."""
        fronts, found = self._of_best_runs(rows, self._fronts), {}
        for row in rows:
            runs = self.results.runs.iloc[self.results.positions.get(row.cell_id, [])]
            best = self.results.best_runs.get(row.cell_id)
            answers = runs.loc[runs["repeat"] == (best.repeat if best else 0), ["size", "rmse", "held_out_rmse"]]
            found[row.setting] = pd.concat([fronts.get(row.setting), answers.astype(float).assign(chosen=False)])
        return found

    def _of_best_runs(self, rows: Sequence[Row], stored: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        runs = {row.setting: self.results.best_runs.get(row.cell_id) for row in rows}
        return {setting: stored[run.run_id] for setting, run in runs.items() if run and run.run_id in stored}

    @cached_property
    def _fronts(self) -> dict[str, pd.DataFrame]:
        return self.results.read(FRONTS, self._best_ids)

    @cached_property
    def _histories(self) -> dict[str, pd.DataFrame]:
        return self.results.read(GENERATIONS, self._best_ids)

    @property
    def _best_ids(self) -> list[str]:
        return [best.run.run_id for bests in self.bests.values() for best in bests]

    def _formulas(self) -> Table:
        rows = [
            {
                "Problem": self.results.titles[problem_id],
                "Setting": row.setting,
                "Size": int(run.size),
                "R²": number(run.r2, ".6f"),
                "Formula": run.formula,
            }
            for problem_id, bests in self.bests.items()
            for row, run in bests
        ]
        maths = {run.formula: self.latex(run.formula, key) for key, bests in self.bests.items() for _, run in bests}
        return replace(Table.of("formulas", "The best formula of each leading setting", rows), maths=maths)


def parse_found(formula: str, inputs: tuple[str, ...]) -> tuple[Tree, tuple[str, ...]]:
    """The tree and its variables: the inputs, and then the constants that differ by group."""
    names = (*inputs, *(name for name in names_in(formula) if name not in inputs))
    return parse(formula, names), names


def _listed(settings: set[str]) -> str:
    return " and ".join(sorted(settings)) if len(settings) < 3 else f"{len(settings)} other settings"
