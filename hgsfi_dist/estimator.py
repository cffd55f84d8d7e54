"""Every method as a scikit-learn regressor."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    check_random_state,
    column_or_1d,
)

from hgsfi_dist.analysis.statistics.finding import Finding
from hgsfi_dist.analysis.statistics.held_out import Check, Unseen, check_of
from hgsfi_dist.analysis.tables.answer import summary_of
from hgsfi_dist.data.columns import Column, Kind
from hgsfi_dist.data.dataset import Dataset, Heading
from hgsfi_dist.data.names import aliases
from hgsfi_dist.data.splits import default_folds, folds_of
from hgsfi_dist.data.unit_text import split_header
from hgsfi_dist.errors import InputError
from hgsfi_dist.estimator_rows import checked_weights, columns_of, labels_in, new_inputs, training_rows, weighted
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import Floats, Ints
from hgsfi_dist.fitting.model import Constant, Model
from hgsfi_dist.fitting.new_groups import with_groups_fitted
from hgsfi_dist.fitting.noise import Noise
from hgsfi_dist.methods.continuing import as_earlier
from hgsfi_dist.methods.meter import Fitter, Meter
from hgsfi_dist.methods.protocol import Method
from hgsfi_dist.methods.registry import DEFAULT_METHOD, find_method
from hgsfi_dist.scoring.alternatives import Alternative
from hgsfi_dist.scoring.answer import Answer, alternatives_of, prepare, search_for
from hgsfi_dist.scoring.validation import cross_validated, fold_budget
from hgsfi_dist.settings import KNOWLEDGE, TABLE_SECONDS, Budget, Settings

_UNTESTED = "All rows were fitted. To see how the search does on new rows, score it on others."
_ROWS = ("inputs", "target", "weights", "repeats", "groups", "units")
_FRONT_COLUMNS = ["size", "formula", "r2", "rmse", "chosen", "description_length"]


class SymbolicRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Finds a formula for `y` in the columns of `X`.

    Parameters
    ----------
    method : "frontier", "hgsfi", "miso", "operon", "gplearn", or the import path of your own.
    max_seconds, max_evaluations : Limits of the search, or None. It keeps the best formula so far.
    settings : The method's settings by their command-line keys, such as `{"ga.population": 200}`.
    group, units, template, constraints, functions : What you know of the law; see docs/knowledge.md.
    warm_start : Each `fit` goes on from the formulas of the last.
    n_jobs : Cores to use, or -1 for all. More than one starts a local Ray for each `fit`.
    random_state : Gives the same formula each time, unless `max_seconds` ends the search.

    Attributes
    ----------
    formula_ : The model, as a NumPy expression in `variables_`.
    display_ : The same with short constants, which give the same predictions within the noise.
    constants_ : A DataFrame of the constants, with their standard errors.
    alternatives_ : A DataFrame of the model and of other formulas that the rows allow, with the evidence for each.
    variables_ : The name of each column in a formula: its own, an alias, or x0, x1, ... for an array.
    front_ : A DataFrame of the best formula at each size.
    model_ : The formula with its constants, their covariance, its noise model and its columns.
    noise_, outliers_ : That noise model, and the positions of the training rows that were set aside.
    stop_reason_, n_evaluations_ : Why the search ended, and how many models it scored.
    """

    formula_: str
    variables_: tuple[str, ...]
    stop_reason_: str
    n_evaluations_: int
    _to_validate: tuple[Any, ...] | None  # a small table and its search, until `summary` has cross-validated it

    def __init__(
        self,
        method: str = "frontier",
        *,
        max_seconds: float | None = TABLE_SECONDS,
        max_evaluations: int | None = None,
        settings: Mapping[str, Any] | None = None,
        group: str | None = None,
        units: Mapping[str, str] | str | None = None,
        template: str | None = None,
        constraints: Sequence[str] | None = None,
        functions: Sequence[str] | None = None,
        warm_start: bool = False,
        n_jobs: int | None = 1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.method = method
        self.max_seconds = max_seconds
        self.max_evaluations = max_evaluations
        self.settings = settings
        self.group = group
        self.units = units
        self.template = template
        self.constraints = constraints
        self.functions = functions
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _settings_for(self, method: Method) -> Settings:
        if not method.has_formula:
            raise InputError(f"method {method.name} gives no formula; use that regressor itself, or run it in a batch")
        if not isinstance(self.settings, Mapping | None):
            raise InputError(f"settings must be a dict by key, not {self.settings!r}")
        given, known = {**method.table_defaults, **(self.settings or {})}, method.settings.specs()
        for key in "group", *KNOWLEDGE:
            if (value := getattr(self, key)) is None or value == [] or value == {}:
                continue
            if method.check_knowledge is None or not (key in known or key == "group"):
                raise InputError(f"{method.name} cannot honour {key}; leave that out, or use method={DEFAULT_METHOD!r}")
            if key in given:
                raise InputError(f"give {key} as a parameter or in settings, not both")
            if key != "group" and not (key == "units" and value == "header"):
                given[key] = [value] if isinstance(value, str) and known[key].kind is tuple else value
        if self.warm_start and method.earlier_key is None:
            raise InputError(f"{method.name} cannot go on from an earlier fit; leave out warm_start")
        if self.warm_start and method.earlier_key and hasattr(self, "formula_"):
            given[method.earlier_key] = self._earlier
        return method.settings.from_keys(given)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A row of weight 2 counts as two rows. A failed or interrupted fit leaves the last one whole."""
        method = find_method(self.method)
        settings, budget = self._settings_for(method), Budget(self.max_seconds, self.max_evaluations)
        random = check_random_state(self.random_state)
        seed = int(self.random_state) % 2**31 if isinstance(self.random_state, Integral) else random.randint(2**31 - 1)

        seen = type(self)()  # takes what scikit-learn notes about the columns, until the fit has succeeded
        data, positions = training_rows(seen, X, y, sample_weight, self.group, self.units == "header")
        if method.check:
            method.check(settings, data.names)
        if method.check_knowledge:
            method.check_knowledge(settings, lambda: data)
        with _fitter(self.n_jobs) as fitter:
            prepare(method)
            meter = Meter(budget, fitter)
            answer = search_for(method, data, settings, seed, meter, merged=True)
            budget_of_folds = fold_budget(meter, default_folds(len(data)) or 1)
        alternatives = [one.renumbered(positions) for one in alternatives_of(answer, data)]
        alternatives[0] = alternatives[0]._replace(model=replace(alternatives[0].model, fitted_inputs=data.inputs))
        target = aliases([split_header(data.heading.target)[0] if data.units else data.heading.target])[0]
        finding = Finding(alternatives, target, tuple(columns_of(seen)), len(data), Check(_UNTESTED))
        front = _front(answer, data)

        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update({name: value for name, value in vars(seen).items() if name.endswith("_")})
        self._holding(finding, front, answer.outcome.stop_reason, meter.evaluations)
        if default_folds(len(data)):
            rows = {name: copy(getattr(data, name)) for name in _ROWS} | {"heading": tuple(data.heading)}
            self._to_validate = rows, positions, self.method, settings.changed(), seed, budget_of_folds.changed()
        if answer.model.contradiction:
            warnings.warn(answer.model.contradiction, stacklevel=2)
        return self

    def _holding(
        self, finding: Finding, front: Sequence[Mapping[str, Any]], stop_reason: str, evaluations: int
    ) -> Self:
        """Only text and numbers are kept, so that a pickle holds nothing compiled and no class of ours but this."""
        model = finding.model
        self.formula_, self.variables_ = model.formula, model.names
        self.stop_reason_, self.n_evaluations_ = stop_reason, evaluations
        self._front = [{name: row[name] for name in _FRONT_COLUMNS} for row in front]
        self._records = [alternative.record() for alternative in finding.alternatives]
        self._earlier = as_earlier([*self._records, *front])
        self._column_records: list[Any] = [(*column[:1], str(column.kind), *column[2:]) for column in model.columns]
        self._probes = copy(model.probes)
        self._target, self._rows, self._row_numbers = finding.target, finding.rows, dict(finding.row_numbers)
        self._check: tuple[Any, ...] = tuple(finding.check)
        self._to_validate = None
        return self

    def predict(self, X: ArrayLike, typical: bool = False) -> Floats:
        """A DataFrame's columns are matched by name. Where the formula is undefined, the result is NaN.

        A group that was not fitted is refused, unless it is to get the `typical` constants.
        """
        model, (inputs, places) = self.model_, new_inputs(self, X)
        if len(model.varying):
            return model.predict(inputs[:, places], _groups_in(X, model, typical))
        # Pointing the tree at the columns is cheaper than moving them.
        tree = model.tree.copy()
        variables = tree["op"] == Op.VARIABLE
        tree["slot"][variables] = places[tree["slot"][variables]]
        return replace(model, tree=tree).predict(inputs)

    def predict_interval(
        self, X: ArrayLike, level: float = 0.95, sample_weight: ArrayLike | None = None, typical: bool = False
    ) -> tuple[Floats, Floats]:
        """The bounds that hold a new observation with this probability.

        After a fit with precisions such as 1/σ², `sample_weight` gives those of these rows; the default is typical.
        """
        model, (inputs, places) = self.model_, new_inputs(self, X)
        precisions = None if sample_weight is None else checked_weights(sample_weight, len(inputs))
        return model.predict_interval(inputs[:, places], level, precisions, _groups_in(X, model, typical))

    def extrapolates(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Marks the rows in which an input of the formula lies outside the range that was fitted."""
        model, (inputs, places) = self.model_, new_inputs(self, X)
        return model.extrapolates(inputs[:, places])

    def choose(self, number: int) -> Self:
        """A copy whose model is that row of `alternatives_`."""
        finding, chosen = self._finding.choose(number), copy(self)
        if not number:
            return chosen
        return chosen._with(finding)

    def fit_groups(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A copy that also knows the groups in these rows. Only their own constants are fitted."""
        finding, (inputs, places) = self._finding, new_inputs(self, X)
        if finding.model.groups is None:
            raise InputError("this model was fitted without groups")
        _, labels, groups = labels_in(X, finding.model.groups.column)
        target = column_or_1d(check_array(y, ensure_2d=False, dtype=np.float64, input_name="y"))
        check_consistent_length(inputs, target)
        data = Dataset(self.variables_, inputs[:, places], target, groups=groups, heading=Heading(group_labels=labels))
        data = weighted(data, sample_weight)[0]
        fitted = [one._replace(model=with_groups_fitted(one.model, data)) for one in finding.alternatives]
        extended = copy(self)._with(replace(finding, alternatives=fitted))
        extended._to_validate = self._to_validate
        return extended

    def _with(self, finding: Finding) -> Self:
        front, earlier = (
            [row | {"chosen": row["formula"] == finding.model.formula} for row in self._front],
            self._earlier,
        )
        self._holding(finding, [], self.stop_reason_, self.n_evaluations_)
        self._front, self._earlier = front, earlier
        return self

    def summary(self) -> str:
        """What the command prints. After a fit to a small table, the first call cross-validates the search."""
        check_is_fitted(self)
        if self._to_validate:
            self._check, self._to_validate = tuple(self._cross_validated(*self._to_validate)), None
        return summary_of(self._finding)

    def _cross_validated(
        self, rows: Any, positions: Ints, name: str, settings: dict[str, Any], seed: int, budget: dict[str, Any]
    ) -> Check:
        data = Dataset(self.variables_, **rows | {"heading": Heading(*rows["heading"])})
        method, model = find_method(name), self.model_
        folds = folds_of(data, default_folds(len(data)), 0)
        prepare(method)
        found = cross_validated(
            method, data, folds, method.settings.from_keys(settings), seed, Budget.from_keys(budget)
        )
        model = replace(model, wild_rows=tuple(np.searchsorted(positions, model.wild_rows).tolist()))
        return check_of(model, data, found and Unseen(found.predicted, folds))

    @property
    def front_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return pd.DataFrame(self._front, columns=_FRONT_COLUMNS)

    @property
    def model_(self) -> Model:
        return self._alternative(0).model

    @property
    def display_(self) -> str:
        return self.model_.display

    @property
    def constants_(self) -> pd.DataFrame:
        model = self.model_
        table = pd.DataFrame(
            [one for one in model.constants_table if one.status != "typical"], columns=Constant._fields
        )
        return table.drop(columns=["unit"] * (not model.units) + ["group"] * (not model.groups))

    @property
    def alternatives_(self) -> pd.DataFrame:
        finding = self._finding
        rows = [
            (model.formula, len(model.tree), model.display, r2, rmse, model.description_length)
            for model, r2, rmse in finding.alternatives
        ]
        frame = pd.DataFrame(rows, columns=["formula", "size", "display", "r2", "rmse", "description_length"])
        return frame.assign(extra_nats=finding.extra_nats, probability=finding.probabilities)

    @property
    def noise_(self) -> Noise | None:
        return self.model_.noise

    @property
    def outliers_(self) -> Ints:
        return np.array(self.model_.wild_rows, np.int64)

    def sympy(self) -> Any:
        """The model as a SymPy expression, with a plain symbol for each column's own name."""
        return self.model_.sympy(columns_of(self))

    def latex(self, digits: int | None = None) -> str:
        """Rounded as `display_` is. `digits` asks for more; a constant never gets fewer than it needs."""
        return self.model_.latex(digits, columns_of(self))

    def to_python(self) -> str:
        """The source of `predict(...)`, with an argument for each of `variables_`."""
        return self.model_.to_python()

    def to_c(self) -> str:
        """The source of `double predict(const double x[])`, with the inputs in the order of `variables_`."""
        return self.model_.to_c()

    def _alternative(self, number: int) -> Alternative:
        check_is_fitted(self)
        columns = tuple(Column(name, Kind(kind), *rest) for name, kind, *rest in self._column_records)
        return Alternative.from_record(self._records[number], columns, self._probes)

    @property
    def _finding(self) -> Finding:
        check_is_fitted(self)
        alternatives, labels = list(map(self._alternative, range(len(self._records)))), tuple(columns_of(self))
        return Finding(alternatives, self._target, labels, self._rows, Check(*self._check), self._row_numbers)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first release kept the formula alone, and no description lengths."""
        if "formula_" in state and "_records" not in state:
            state["_front"] = [dict(zip(_FRONT_COLUMNS, [*row, None], strict=True)) for row in state["_front"]]
            state["_records"] = [next(row for row in state["_front"] if row["chosen"]) | {"formula": state["formula_"]}]
            state["_column_records"] = [
                (name, Kind.CONTINUOUS.value, np.nan, np.nan, 0) for name in state["variables_"]
            ]
            state |= {"_target": "y", "_row_numbers": {}, "_check": (_UNTESTED,)}
            state |= dict.fromkeys(("_probes", "_rows", "_to_validate"))
            state["_earlier"] = as_earlier(state["_front"])
        super().__setstate__({**dict.fromkeys(("group", *KNOWLEDGE)), "warm_start": False, **state})


def _groups_in(frame: Any, model: Model, typical: bool) -> Ints | None:
    if model.groups is None or not len(model.varying):
        return None
    if typical and model.groups.column not in getattr(frame, "columns", ()):
        return None
    advice = "pass typical=True for the typical constants, or fit a few of its rows with fit_groups"
    return model.groups.places_of(*labels_in(frame, model.groups.column)[1:], None if typical else advice)


def _front(answer: Answer, data: Dataset) -> list[dict[str, Any]]:
    fits = (Alternative.on(data, entry.model) for entry in answer.front)
    return [{**entry.record(), "r2": fit.r2, "rmse": fit.rmse} for entry, fit in zip(answer.front, fits, strict=True)]


def _fitter(n_jobs: int | None) -> AbstractContextManager[Fitter | None]:
    if n_jobs is None or n_jobs == 1:
        return nullcontext()
    if not isinstance(n_jobs, int | np.integer) or not (n_jobs > 1 or n_jobs == -1):
        raise InputError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}")
    from hgsfi_dist.batch.fit_pool import pooled_fitter

    return pooled_fitter(None if n_jobs == -1 else int(n_jobs))
