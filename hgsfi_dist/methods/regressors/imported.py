"""A regressor that is named by its import path."""

from pkgutil import resolve_name
from typing import Any

from sklearn.base import BaseEstimator, RegressorMixin

from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.regressors.settings import ImportedSettings


def check_class(path: str, kind: type) -> None:
    if not (issubclass(kind, RegressorMixin) and issubclass(kind, BaseEstimator)):
        raise InputError(
            f"{path} is not a scikit-learn regressor: it must derive from RegressorMixin and BaseEstimator"
        )


def check_parameters(path: str, settings: ImportedSettings, names: tuple[str, ...]) -> None:
    try:
        model = unfitted(path, settings, seed=0)
        if hasattr(model, "_parameter_constraints"):
            model._validate_params()
    except (TypeError, ValueError) as error:
        raise InputError(f"regressor.parameters do not suit {path}: {' '.join(str(error).split())}") from None
    if settings.standardise and hasattr(model, "sympy"):
        raise InputError(f"regressor.standardise would take the formula of {path} out of the data's units")


def unfitted(path: str, settings: ImportedSettings, seed: int) -> Any:
    """With the run's seed and one core, unless its parameters say otherwise."""
    given = settings.arguments()
    model = resolve_name(path)(**given)
    ours, open_to_us = {"random_state": seed, "n_jobs": 1}, model.get_params().keys() - given.keys()
    return model.set_params(**{name: ours[name] for name in ours.keys() & open_to_us})
