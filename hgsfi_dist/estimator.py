"""Every method as a scikit-learn regressor."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    check_random_state,
    column_or_1d,
    validate_data,
)

from hgsfi_dist.data.columns import Column, Kind
from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import Measures, check_squarable
from hgsfi_dist.data.names import aliases, listed
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.tree import NODE, Floats, Ints
from hgsfi_dist.fitting.frames import numbers_in, place
from hgsfi_dist.fitting.model import Model
from hgsfi_dist.fitting.noise import Noise
from hgsfi_dist.methods.meter import Fitter, Meter
from hgsfi_dist.methods.registry import find_method
from hgsfi_dist.scoring.answer import Answer, prepare, search_for
from hgsfi_dist.settings import TABLE_SECONDS, Budget

_FLOATS = {"dtype": np.float64, "ensure_all_finite": False}  # `_check_finite` names the cell
_MAX_COLUMNS = np.iinfo(NODE["slot"]).max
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
        model = replace(answer.model, wild_rows=tuple(positions[list(answer.model.wild_rows)].tolist()))
        front = _front(answer, data)

        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update({name: value for name, value in vars(seen).items() if name.endswith("_")})
        self.formula_, self.variables_ = model.formula, data.names
        self.stop_reason_, self.n_evaluations_ = answer.outcome.stop_reason, meter.evaluations
        # Only text and numbers are kept, so that a pickle holds nothing compiled and no class of ours but this.
        self._front, self._record, self._probes = front, model.record(), model.probes
        self._column_records: list[Any] = [(*column[:1], str(column.kind), *column[2:]) for column in model.columns]
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """A DataFrame's columns are matched by name. Where the formula is undefined, the result is NaN."""
        model = self.model_
        if hasattr(self, "feature_names_in_") and hasattr(X, "columns"):
            inputs, model = self._matched_by_name(X, model)
        else:
            inputs = validate_data(self, X, reset=False, **_FLOATS)
            _check_finite(inputs, self._columns(), X)
        return model.predict(inputs)

    @property
    def front_(self) -> Any:
        import pandas

        check_is_fitted(self)
        return pandas.DataFrame(self._front, columns=_FRONT_COLUMNS)

    @property
    def model_(self) -> Model:
        check_is_fitted(self)
        columns = tuple(Column(name, Kind(kind), *rest) for name, kind, *rest in self._column_records)
        return Model.from_record(self._record, columns, self._probes)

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
        return self.model_.latex(digits, self._columns())

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first release kept the formula alone, and no description lengths."""
        if "formula_" in state and "_record" not in state:
            state["_record"] = {"formula": state["formula_"]}
            state["_probes"] = None
            state["_column_records"] = [
                (name, Kind.CONTINUOUS.value, np.nan, np.nan, 0) for name in state["variables_"]
            ]
            state["_front"] = [dict(zip(_FRONT_COLUMNS, row, strict=False)) for row in state["_front"]]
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

    def _matched_by_name(self, frame: Any, model: Model) -> tuple[Floats, Model]:
        wanted = self._columns()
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
        # Pointing the tree at the columns is cheaper than moving them.
        tree = model.tree.copy()
        variables = tree["op"] == Op.VARIABLE
        tree["slot"][variables] = [given.index(wanted[slot]) for slot in tree["slot"][variables]]
        return inputs, replace(model, tree=tree)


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


def _weighted(data: Dataset, sample_weight: ArrayLike) -> tuple[Dataset, Ints]:
    """Whole numbers are repeats. Any others are precisions, such as 1/σ², of which only the ratios count."""
    given = np.full(len(data), sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != data.target.shape:
        raise InputError(f"sample_weight has shape {weights.shape}, but there are {len(data)} rows")
    if weights.min() < 0 or weights.max() == 0:
        raise InputError("sample_weight must not be negative, nor zero for all rows")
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
