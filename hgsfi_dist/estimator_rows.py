"""The estimator's `X`, `y` and `sample_weight` as checked rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d, validate_data

from hgsfi_dist.data.dataset import Dataset, Heading
from hgsfi_dist.data.groups import BLANK, numbered
from hgsfi_dist.data.measures import check_squarable
from hgsfi_dist.data.names import aliases, find_name, listed
from hgsfi_dist.data.unit_text import split_header, split_headers
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import NODE, Floats, Ints
from hgsfi_dist.fitting.frames import numbers_in, place

_FLOATS = {"dtype": np.float64, "ensure_all_finite": False}  # `_check_finite` names the cell
_MAX_COLUMNS = np.iinfo(NODE["slot"]).max


def columns_of(estimator: Any) -> list[str]:
    if hasattr(estimator, "feature_names_in_"):
        return list(estimator.feature_names_in_)
    return [f"x{column}" for column in range(estimator.n_features_in_)]


def training_rows(
    estimator: Any, X: Any, y: Any, sample_weight: ArrayLike | None, group: str | None, units_in_headers: bool
) -> tuple[Dataset, Ints]:
    """And their positions in `X`. The estimator takes what scikit-learn notes about the columns."""
    heading, groups = Heading(target=name if isinstance(name := getattr(y, "name", None), str) else "y"), None
    if group is not None:
        group, labels, groups = labels_in(X, group)
        heading, X = heading._replace(group=group, group_labels=labels), X.drop(columns=group)
    _check_numeric(X, "; if it labels groups, name it with group=" * (group is None))
    inputs, target = validate_data(estimator, X, y, validate_separately=(_FLOATS, _FLOATS | {"ensure_2d": False}))
    target, columns = column_or_1d(target, warn=True), columns_of(estimator)
    check_consistent_length(inputs, target)
    if inputs.shape[1] > _MAX_COLUMNS:
        raise InputError(f"X has {inputs.shape[1]:,} columns; the limit is {_MAX_COLUMNS:,}")
    _check_finite(inputs, columns, X)
    _check_finite(target[:, None], ["y"], y)
    check_squarable(target)
    data = Dataset(aliases(columns), inputs, target, groups=groups, heading=heading._replace(labels=tuple(columns)))
    if units_in_headers:
        (names, units), target_unit = split_headers(columns), split_header(heading.target)[1]
        if not (any(units) or target_unit):
            raise InputError('units="header" needs column names like "speed (m/s)", and there is none')
        data = replace(data, names=aliases(names), units=units, heading=data.heading._replace(target_unit=target_unit))
    return weighted(data, sample_weight)


def labels_in(frame: Any, group: str) -> tuple[str, tuple[str, ...], Ints]:
    """The column's name as the frame spells it, its labels, and each row's number among them."""
    if not (hasattr(frame, "iloc") and isinstance(group, str)):
        raise InputError(f"with groups, X must be a DataFrame that has the column of labels {group!r}")
    position = find_name(group, list(map(str, frame.columns)), "group")
    labels, numbers = numbered(frame.iloc[:, position])
    if (numbers == BLANK).any():
        raise InputError(f"{place(frame, numbers.argmin(), group)}: the group's label is blank")
    return frame.columns[position], labels, numbers


def new_inputs(estimator: Any, frame: Any) -> tuple[Floats, Ints]:
    """The checked numbers, and the place among their columns of each fitted one."""
    wanted = columns_of(estimator)
    if not (hasattr(estimator, "feature_names_in_") and hasattr(frame, "columns")):
        inputs = validate_data(estimator, frame, reset=False, **_FLOATS)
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


def _check_numeric(frame: Any, advice: str = "") -> None:
    """scikit-learn would not say where a word is, and would read dates as numbers."""
    if hasattr(frame, "iloc") and frame.ndim == 2:
        try:
            numbers_in(frame, [label for label, dtype in frame.dtypes.items() if dtype.kind not in "fiub"])
        except InputError as error:
            raise InputError(f"{error}{advice * str(error).endswith('is not a number')}") from None


def _check_finite(inputs: Floats, columns: list[str], given: Any) -> None:
    # This sum is the fastest pass over the memory. It can overflow, so a second look decides.
    if np.isfinite(np.einsum("ij->", inputs)) or (finite := np.isfinite(inputs)).all():
        return
    row, column = divmod(int(finite.argmin()), inputs.shape[1])
    found = "NaN or blank" if np.isnan(inputs[row, column]) else "infinite"
    frame = given if hasattr(given, "iloc") else None
    raise InputError(f"{place(frame, row, columns[column])}: the cell is {found}")


def checked_weights(sample_weight: ArrayLike, rows: int) -> Floats:
    given = np.full(rows, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights: Floats = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has shape {weights.shape}, but there are {rows} rows")
    if weights.min() < 0 or weights.max() == 0:
        raise InputError("sample_weight must not be negative, nor zero for all rows")
    return weights


def weighted(data: Dataset, sample_weight: ArrayLike | None) -> tuple[Dataset, Ints]:
    """Whole numbers are repeats. Any others are precisions, such as 1/σ², of which only the ratios count."""
    if sample_weight is None:
        return data, np.arange(len(data))
    weights = checked_weights(sample_weight, len(data))
    kept, repeats = np.flatnonzero(weights), weights if (weights == np.rint(weights)).all() else None
    return replace(data, weights=weights, repeats=repeats).take(kept), kept
