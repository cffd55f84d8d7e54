"""Fits a regressor to a run's rows, on one thread."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.methods.history import FIGURE_19
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.methods.protocol import GENERATION, Outcome, Predictor
from hgsfi_dist.methods.regressors.formulas import formula_of
from hgsfi_dist.methods.regressors.imported import unfitted
from hgsfi_dist.methods.regressors.settings import BoostingSettings, ForestSettings, RidgeSettings
from hgsfi_dist.methods.regressors.sizes import size_of

_FITTED = "fitted"  # the stop reason of a regressor that no budget cut short
_PENALTIES = np.logspace(-8, 3, 45)  # for each row
_BOOSTING_STEP = 10  # trees between looks at the clock; each step bins the rows again
_LEAF_ROWS = 20  # scikit-learn's, which would leave a small table unsplit


def prepare(name: str) -> None:
    if name not in _BASELINES:
        resolve_name(name)


def fit(name: str, data: Dataset, settings: Any, seed: int, meter: Meter) -> Predictor:
    scaled = name in _BASELINES or settings.standardise
    inputs, target = (
        StandardScaler(with_mean=scaled, with_std=scaled).fit(values, sample_weight=data.weights)
        for values in (data.inputs, data.target[:, None])
    )
    rows = Dataset(
        data.names, inputs.transform(data.inputs), target.transform(data.target[:, None])[:, 0], data.weights
    )
    with threadpool_limits(1):
        if name in _BASELINES:
            model, stop_reason = _BASELINES[name](rows, settings, seed, meter)
        else:
            model, stop_reason = _at_once(unfitted(name, settings, seed), rows, meter)

    def predict(new: Floats) -> Floats:
        with threadpool_limits(1):
            values: Floats = np.asarray(model.predict(inputs.transform(new)), float).reshape(len(new))
        return values * target.scale_[0] + target.mean_[0] if scaled else values

    return Predictor(predict, size_of(model), stop_reason)


def search(name: str, data: Dataset, settings: Any, seed: int, meter: Meter) -> Outcome:
    """For a regressor that has a formula, which is then treated as that of any other method."""
    with threadpool_limits(1):
        model, stop_reason = _at_once(unfitted(name, settings, seed), data, meter)
        tree = formula_of(model, data)
    history = np.array([(0, meter.evaluations, *[np.nan] * len(FIGURE_19.figures))], GENERATION)
    return Outcome(tree, Measures(values_of(tree, data.inputs), data.target, data.weights).r2, stop_reason, history)


def _ridge(rows: Dataset, settings: RidgeSettings, seed: int, meter: Meter) -> tuple[Any, str]:
    penalty = settings.ridge_penalty
    return _at_once(RidgeCV(_PENALTIES * len(rows)) if penalty is None else Ridge(penalty), rows, meter)


def _forest(rows: Dataset, settings: ForestSettings, seed: int, meter: Meter) -> tuple[Any, str]:
    model = RandomForestRegressor(
        max_features=settings.input_share, min_samples_leaf=settings.leaf_rows, random_state=seed, warm_start=True
    )
    while step := meter.allowance(min(1, settings.trees - meter.evaluations)):
        _fit(model.set_params(n_estimators=meter.evaluations + step), rows)
        meter.spend(step)
    return model, _ending(meter, meter.evaluations == settings.trees)


def _boosting(rows: Dataset, settings: BoostingSettings, seed: int, meter: Meter) -> tuple[Any, str]:
    model = HistGradientBoostingRegressor(
        learning_rate=settings.learning_rate,
        max_leaf_nodes=settings.leaves,
        min_samples_leaf=int(np.clip(len(rows) // 20, 2, _LEAF_ROWS)),
        early_stopping=False,
        random_state=seed,
        warm_start=True,
    )
    while step := meter.allowance(min(_BOOSTING_STEP, settings.trees - meter.evaluations)):
        _fit(model.set_params(max_iter=meter.evaluations + step), rows)
        meter.spend(step)
    return model, _ending(meter, meter.evaluations == settings.trees)


_BASELINES: dict[str, Callable[..., tuple[Any, str]]] = {"ridge": _ridge, "forest": _forest, "boosting": _boosting}


def _ending(meter: Meter, whole: bool) -> str:
    return _FITTED if whole else str(meter.stop_reason)


def _at_once(model: Any, rows: Dataset, meter: Meter) -> tuple[Any, str]:
    _fit(model, rows)
    meter.spend(1)
    return model, _FITTED


def _fit(model: Any, rows: Dataset) -> None:
    """Weights get a mean of 1, so that their unit does not change what a penalty means. PySR has its own word."""
    words = [word for word in ("sample_weight", "weights") if has_fit_parameter(model, word)]
    weights = {words[0]: rows.weights / rows.weights.mean()} if words and rows.weights is not None else {}
    model.fit(rows.inputs.copy(), rows.target.copy(), **weights)
