"""What a search on a user's table found. The terminal, the page and the estimator all present this."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np

from hgsfi_dist.analysis.statistics.disagreement import Disagreement, widest_disagreement
from hgsfi_dist.analysis.statistics.held_out import Check, Unseen, check_of
from hgsfi_dist.analysis.statistics.results import Results, Row, best_of_cells
from hgsfi_dist.data.names import find_name, listed
from hgsfi_dist.data.problems import TableProblem
from hgsfi_dist.data.splits import predicted_by_fold
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.tree import Floats, Ints
from hgsfi_dist.expression.values import freed_for, values_of
from hgsfi_dist.fitting.model import Model
from hgsfi_dist.scoring.alternatives import Alternative
from hgsfi_dist.store.fitted_rows import read_row_numbers
from hgsfi_dist.store.schema import OK

RULED_OUT = 10.0  # nats: odds of 22,000 to 1


@dataclass(frozen=True, eq=False)
class Finding:
    alternatives: list[Alternative]  # the first is the model
    target: str
    labels: tuple[str, ...]  # the inputs as the user names them
    rows: int | None  # that the constants were fitted to
    check: Check
    row_numbers: Mapping[int, int] = field(default_factory=dict)  # in the user's file, of positions that are set aside

    @property
    def model(self) -> Model:
        return self.alternatives[0].model

    @cached_property
    def extra_nats(self) -> Floats:
        """How much longer each description is than the shortest."""
        lengths = np.array([one.model.description_length for one in self.alternatives], float)
        extra: Floats = lengths - np.fmin.reduce(lengths)
        return extra

    @property
    def probabilities(self) -> Floats:
        """Of each formula, supposing that one of these is right."""
        odds = np.exp(-self.extra_nats)
        return odds / (float(np.nansum(odds)) or math.nan)

    @cached_property
    def contenders(self) -> list[int]:
        """The model, and the alternatives that the rows do not rule out."""
        return [number for number, extra in enumerate(self.extra_nats) if extra < RULED_OUT or not number]

    @cached_property
    def disagreement(self) -> Disagreement | None:
        return widest_disagreement([self.alternatives[number].model for number in self.contenders])

    def choose(self, number: int) -> Self:
        if not (isinstance(number, Integral) and 0 <= number < len(self.alternatives)):
            raise InputError(f"there is no alternative {number!r}; choose from 0 to {len(self.alternatives) - 1}")
        if not number:
            return self
        others = list(self.alternatives)
        untested = Check("You chose this formula. The test on unseen rows was of the search's own choice.")
        return replace(self, alternatives=[others.pop(number), *others], check=untested)


class StoredFinding:
    """The best of some runs on one table. Its arrays are in the order of the user's file."""

    def __init__(self, results: Results, run: Row, among: int) -> None:
        self.run, self.among, self.title = run, among, results.titles[run.problem_id]
        self.cell = results.cells[run.cell_id]
        assert isinstance(self.cell.problem, TableProblem)
        self.problem = problem = self.cell.problem
        folder = next(batch.path for batch in results.batches if run.problem_id in batch.manifest.problems)
        numbers = read_row_numbers(folder, problem)
        self._order = (
            np.argsort(numbers) if numbers is not None and problem.refitted else np.arange(len(problem.all_rows))
        )
        self.row_numbers: Ints | None = None if numbers is None else numbers[self._order]
        self.data = problem.all_rows.take(self._order)
        self.held_out = self._order >= len(problem.train)
        self.refitted = isinstance(run.final_formula, str)

    @cached_property
    def unseen(self) -> Unseen | None:
        problem, names = self.problem, self.problem.names
        stored = self.run.unseen_predictions
        if stored is not None and self.run.fold_formulas is not None:
            return Unseen(np.array(stored), problem.fold_of_rows)
        if self.run.fold_formulas is not None:
            trees, folds = [parse(formula, names) for formula in self.run.fold_formulas], problem.fold_of_rows
            return Unseen(predicted_by_fold(trees, self.data.inputs, folds), folds)
        if problem.held_out is None:
            return None
        if stored is None:
            predicted = values_of(parse(self.run.formula, names), self.data.inputs)
        else:
            predicted = np.concatenate([np.full(len(problem.train), np.nan), stored])[self._order]
        return Unseen(np.where(self.held_out, predicted, np.nan), np.where(self.held_out, 0, -1), self.refitted)

    @cached_property
    def finding(self) -> Finding:
        fitted = self.data if self.refitted else self.problem.train
        if isinstance(self.run.alternatives, str):
            records: list[dict[str, Any]] = json.loads(self.run.alternatives)
            found = [Alternative.from_record(record, fitted.columns, fitted.inputs) for record in records]
        else:
            found = [Alternative.on(fitted, self._model_from_formula())]
        found = [one.renumbered(self._order.argsort()) for one in found]
        wild = {row for one in found for row in one.model.wild_rows}
        return Finding(
            found,
            self.problem.target_name,
            self.problem.columns or self.problem.names,
            len(fitted),
            check_of(found[0].model, self.data, self.unseen),
            {} if self.row_numbers is None else {row: int(self.row_numbers[row]) for row in wild},
        )

    def _model_from_formula(self) -> Model:
        """The first release stored no noise model, and took every constant as fitted."""
        from hgsfi_dist.fitting.description import Evidence
        from hgsfi_dist.fitting.uncertainty import model_of

        train = self.problem.train
        return model_of(Evidence(train), freed_for(parse(self.run.formula, train.names), train.inputs))


def findings_in(results: Results) -> dict[str, StoredFinding | None]:
    """By problem_id, for the tables of each batch's last command on any; None where no run has finished."""
    planned: dict[str, int] = {}
    for batch in results.batches:
        stated = [config["answered_by"] for _, config, *_ in batch.commands if "answered_by" in config]
        planned |= (
            stated[-1] if stated else {cell.cell_id: cell.runs for cell in batch.cells if not cell.problem.in_suite}
        )
    planned = {cell_id: runs for cell_id, runs in planned.items() if cell_id in results.cells}
    found: dict[str, StoredFinding | None] = {results.cells[cell_id].problem.problem_id: None for cell_id in planned}
    runs = results.runs[results.runs["formula"].notna()]
    finished = runs[(runs["run"] < runs["cell_id"].map(planned).astype(float)) & (runs["status"] == OK)]
    for problem_id, own in finished.groupby("problem_id"):
        found[problem_id] = StoredFinding(results, next(best_of_cells(own).itertuples()), len(own))
    return found


def one_finding(results: Results, problem: str | None, key: str) -> StoredFinding:
    """`problem` names one of several tables, and `key` is how the user gives it."""
    findings, folder = findings_in(results), results.batches[0].path
    titles = [results.titles[problem_id] for problem_id in findings]
    if not findings:
        raise InputError(f"{folder} holds no search on a table of your own; such a search starts with data.path")
    if problem is None and len(findings) > 1:
        raise InputError(f"{folder} has an answer for each of {listed(titles)}; name one with {key}")
    position = 0 if problem is None else find_name(problem, titles, key, "problem")
    if (found := list(findings.values())[position]) is None:
        raise InputError(f"no run on {titles[position]!r} in {folder} has finished with a formula")
    return found
