"""Every method as a scikit-learn regressor."""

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
    validate_data,
)

from hgsfi_dist.analysis.statistics.finding import Finding
from hgsfi_dist.analysis.statistics.held_out import Check, Unseen, check_of
from hgsfi_dist.analysis.tables.answer import summary_of
from hgsfi_dist.data.columns import Column, Kind
from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import Measures, check_squarable
from hgsfi_dist.data.names import aliases, listed
from hgsfi_dist.data.splits import default_folds, folds_of, predicted_by_fold
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import NODE, Floats, Ints
from hgsfi_dist.fitting.frames import numbers_in, place
from hgsfi_dist.fitting.model import Constant, Model
from hgsfi_dist.fitting.noise import Noise
from hgsfi_dist.methods.meter import Fitter, Meter
from hgsfi_dist.methods.registry import find_method
from hgsfi_dist.scoring.alternatives import Alternative
from hgsfi_dist.scoring.answer import Answer, alternatives_of, prepare, search_for
from hgsfi_dist.scoring.validation import fold_budget, fold_formulas
from hgsfi_dist.settings import TABLE_SECONDS, Budget

_FLOATS = {"dtype": np.float64, "ensure_all_finite": False}  # `_check_finite` names the cell
_MAX_COLUMNS = np.iinfo(NODE["slot"]).max
_UNTESTED = "All rows were fitted. To see how the search does on new rows, score it on others."
_FRONT_COLUMNS = ["size", "formula", "r2", "rmse", "chosen", "description_length"]


class SymbolicRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Finds a formula for `y` in the columns of `X`.

    Parameters
    ----------
    method : "frontier", "hgsfi", "miso", "operon", "gplearn", or the import path of your own.
    max_seconds, max_evaluations : Limits of the search, or None. It keeps the best formula so far.
    settings : The method's settings by their command-line keys, such as `{"ga.population": 200}`.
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
        n_jobs: int | None = 1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.method = method
        self.max_seconds = max_seconds
        self.max_evaluations = max_evaluations
        self.settings = settings
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A row of weight 2 counts as two rows. A failed or interrupted fit leaves the last one whole."""
        method = find_method(self.method)
        if not method.has_formula:
            raise InputError(f"method {method.name} gives no formula; use that regressor itself, or run it in a batch")
        if not isinstance(self.settings, Mapping | None):
            raise InputError(f"settings must be a dict by key, not {self.settings!r}")
        settings = method.settings.from_keys({**method.table_defaults, **(self.settings or {})})
        budget = Budget(self.max_seconds, self.max_evaluations)
        random = check_random_state(self.random_state)
        seed = int(self.random_state) % 2**31 if isinstance(self.random_state, Integral) else random.randint(2**31 - 1)

        seen = type(self)()  # takes what scikit-learn notes about the columns, until the fit has succeeded
        data, positions = seen._training_rows(X, y, sample_weight)
        if method.check:
            method.check(settings, data.names)
        with _fitter(self.n_jobs) as fitter:
            prepare(method)
            meter = Meter(budget, fitter)
            answer = search_for(method, data, settings, seed, meter, merged=True)
            budget_of_folds = fold_budget(meter, default_folds(len(data)) or 1)
        alternatives = [one.renumbered(positions) for one in alternatives_of(answer, data)]
        alternatives[0] = alternatives[0]._replace(model=replace(alternatives[0].model, fitted_inputs=data.inputs))
        target = aliases([name if isinstance(name := getattr(y, "name", None), str) else "y"])[0]
        finding = Finding(alternatives, target, tuple(seen._columns()), len(data), Check(_UNTESTED))
        front = _front(answer, data)

        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update({name: value for name, value in vars(seen).items() if name.endswith("_")})
        self._holding(finding, front, answer.outcome.stop_reason, meter.evaluations)
        if default_folds(len(data)):
            rows = data.inputs.copy(), data.target.copy(), copy(data.weights), copy(data.repeats)
            self._to_validate = rows, positions, self.method, settings.changed(), seed, budget_of_folds.changed()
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
        self._column_records: list[Any] = [(*column[:1], str(column.kind), *column[2:]) for column in model.columns]
        self._probes = copy(model.probes)
        self._target, self._rows, self._row_numbers = finding.target, finding.rows, dict(finding.row_numbers)
        self._check: tuple[Any, ...] = tuple(finding.check)
        self._to_validate = None
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """A DataFrame's columns are matched by name. Where the formula is undefined, the result is NaN."""
        model = self.model_
        inputs, places = self._inputs(X)
        # Pointing the tree at the columns is cheaper than moving them.
        tree = model.tree.copy()
        variables = tree["op"] == Op.VARIABLE
        tree["slot"][variables] = places[tree["slot"][variables]]
        return replace(model, tree=tree).predict(inputs)

    def predict_interval(
        self, X: ArrayLike, level: float = 0.95, sample_weight: ArrayLike | None = None
    ) -> tuple[Floats, Floats]:
        """The bounds that hold a new observation with this probability.

        After a fit with precisions such as 1/σ², `sample_weight` gives those of these rows; the default is typical.
        """
        model, (inputs, places) = self.model_, self._inputs(X)
        precisions = None if sample_weight is None else _weights(sample_weight, len(inputs))
        return model.predict_interval(inputs[:, places], level, precisions)

    def extrapolates(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Marks the rows in which an input of the formula lies outside the range that was fitted."""
        model, (inputs, places) = self.model_, self._inputs(X)
        return model.extrapolates(inputs[:, places])

    def choose(self, number: int) -> Self:
        """A copy whose model is that row of `alternatives_`."""
        finding, chosen = self._finding.choose(number), copy(self)
        if not number:
            return chosen
        front = [row | {"chosen": row["formula"] == finding.model.formula} for row in self._front]
        return chosen._holding(finding, front, self.stop_reason_, self.n_evaluations_)

    def summary(self) -> str:
        """What the command prints. After a fit to a small table, the first call cross-validates the search."""
        check_is_fitted(self)
        if self._to_validate:
            self._check, self._to_validate = tuple(self._cross_validated(*self._to_validate)), None
        return summary_of(self._finding)

    def _cross_validated(
        self, rows: Any, positions: Ints, name: str, settings: dict[str, Any], seed: int, budget: dict[str, Any]
    ) -> Check:
        data, method, model = Dataset(self.variables_, *rows), find_method(name), self.model_
        folds = folds_of(data, default_folds(len(data)), 0)
        prepare(method)
        trees = fold_formulas(method, data, folds, method.settings.from_keys(settings), seed, Budget.from_keys(budget))
        model = replace(model, wild_rows=tuple(np.searchsorted(positions, model.wild_rows).tolist()))
        return check_of(model, data, Unseen(predicted_by_fold(trees, data.inputs, folds), folds))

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
        return pd.DataFrame(self.model_.constants_table, columns=Constant._fields)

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
        return self.model_.sympy(self._columns())

    def latex(self, digits: int | None = None) -> str:
        """Rounded as `display_` is. `digits` asks for more; a constant never gets fewer than it needs."""
        return self.model_.latex(digits, self._columns())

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
        alternatives, labels = list(map(self._alternative, range(len(self._records)))), tuple(self._columns())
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
        super().__setstate__(state)

    def _columns(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return [f"x{column}" for column in range(self.n_features_in_)]

    def _training_rows(self, X: Any, y: Any, sample_weight: ArrayLike | None) -> tuple[Dataset, Ints]:
        """And their positions in `X`."""
        _check_numeric(X)
        inputs, target = validate_data(self, X, y, validate_separately=(_FLOATS, _FLOATS | {"ensure_2d": False}))
        target = column_or_1d(target, warn=True)
        check_consistent_length(inputs, target)
        if inputs.shape[1] > _MAX_COLUMNS:
            raise InputError(f"X has {inputs.shape[1]:,} columns; the limit is {_MAX_COLUMNS:,}")
        _check_finite(inputs, self._columns(), X)
        _check_finite(target[:, None], ["y"], y)
        check_squarable(target)
        data = Dataset(aliases(self._columns()), inputs, target)
        return (data, np.arange(len(data))) if sample_weight is None else _weighted(data, sample_weight)

    def _inputs(self, frame: Any) -> tuple[Floats, Ints]:
        """The checked numbers, and the place among their columns of each fitted one."""
        wanted = self._columns()
        if not (hasattr(self, "feature_names_in_") and hasattr(frame, "columns")):
            inputs = validate_data(self, frame, reset=False, **_FLOATS)
            _check_finite(inputs, wanted, frame)
            return inputs, np.arange(len(wanted))
        if missing := [name for name in wanted if name not in frame.columns]:
            raise InputError(f"X lacks the columns {listed(missing)}; it has {listed(list(frame.columns))}")
        if len(frame.columns) > len(wanted):
            frame = frame[wanted]
        given = list(frame.columns)
        if len(given) > len(wanted):
            raise InputError(f"X has several columns of one name: {listed(given)}")
        _check_numeric(frame)
        inputs = np.asarray(frame, np.float64)
        _check_finite(inputs, given, frame)
        return inputs, np.array([given.index(name) for name in wanted])


def _check_numeric(frame: Any) -> None:
    """scikit-learn would not say where a word is, and would read dates as numbers."""
    if hasattr(frame, "iloc") and frame.ndim == 2:
        numbers_in(frame, [label for label, dtype in frame.dtypes.items() if dtype.kind not in "fiub"])


def _check_finite(inputs: Floats, columns: list[str], given: Any) -> None:
    # This sum is the fastest pass over the memory. It can overflow, so a second look decides.
    if np.isfinite(np.einsum("ij->", inputs)) or (finite := np.isfinite(inputs)).all():
        return
    row, column = divmod(int(finite.argmin()), inputs.shape[1])
    found = "NaN or blank" if np.isnan(inputs[row, column]) else "infinite"
    frame = given if hasattr(given, "iloc") else None
    raise InputError(f"{place(frame, row, columns[column])}: the cell is {found}")


def _weights(sample_weight: ArrayLike, rows: int) -> Floats:
    given = np.full(rows, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights: Floats = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has shape {weights.shape}, but there are {rows} rows")
    if weights.min() < 0 or weights.max() == 0:
        raise InputError("sample_weight must not be negative, nor zero for all rows")
    return weights


def _weighted(data: Dataset, sample_weight: ArrayLike) -> tuple[Dataset, Ints]:
    """Whole numbers are repeats. Any others are precisions, such as 1/σ², of which only the ratios count."""
    weights = _weights(sample_weight, len(data))
    kept, repeats = np.flatnonzero(weights), weights if (weights == np.rint(weights)).all() else None
    return replace(data, weights=weights, repeats=repeats).take(kept), kept


def _front(answer: Answer, data: Dataset) -> list[dict[str, Any]]:
    fits = (
        Measures(replace(answer.model, tree=entry.tree).predict(data.inputs), data.target, data.weights)
        for entry in answer.front
    )
    return [
        {**entry.record(data.names), "r2": fit.r2, "rmse": fit.rmse}
        for entry, fit in zip(answer.front, fits, strict=True)
    ]


def _fitter(n_jobs: int | None) -> AbstractContextManager[Fitter | None]:
    if n_jobs is None or n_jobs == 1:
        return nullcontext()
    if not isinstance(n_jobs, int | np.integer) or not (n_jobs > 1 or n_jobs == -1):
        raise InputError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}")
    from hgsfi_dist.batch.fit_pool import pooled_fitter

    return pooled_fitter(None if n_jobs == -1 else int(n_jobs))
