"""scikit-learn regressors as methods: three baselines by name, and any other by its import path."""

import sys
from dataclasses import dataclass
from functools import partial
from importlib import import_module, metadata
from types import ModuleType

from hgsfi_dist.methods.protocol import Engine, Method, Regressor
from hgsfi_dist.methods.regressors.settings import BoostingSettings, ForestSettings, ImportedSettings, RidgeSettings
from hgsfi_dist.settings import Settings

_FITTING = "hgsfi_dist.methods.regressors.fitting"
_VERSION = 1


@dataclass(frozen=True)
class RegressorMethod(Method):
    """All share one module, which tells them apart by name."""

    def engine(self) -> Engine:
        return Engine(partial(self._module().search, self.name), partial(self._module().prepare, self.name))

    def regressor(self) -> Regressor:
        return partial(self._module().fit, self.name)

    def _module(self) -> ModuleType:
        return import_module(self.engine_module)


def _baseline(name: str, settings: type[Settings]) -> Method:
    version = f"{_VERSION}+{metadata.version('scikit-learn')}"
    return RegressorMethod(name, version, settings, _FITTING, stopping_keys=(f"{name}.trees",), has_formula=False)


BASELINES = {
    "ridge": _baseline("ridge", RidgeSettings),
    "forest": _baseline("forest", ForestSettings),
    "boosting": _baseline("boosting", BoostingSettings),
}


def imported_method(path: str, kind: type) -> Method:
    """Another release of the class's package may fit differently."""
    from hgsfi_dist.methods.regressors.imported import check_class, check_parameters

    check_class(path, kind)
    release = getattr(sys.modules[path.partition(".")[0]], "__version__", None)
    version = f"{_VERSION}+{release}" if release else str(_VERSION)
    check = partial(check_parameters, path)
    return RegressorMethod(path, version, ImportedSettings, _FITTING, check=check, has_formula=hasattr(kind, "sympy"))


def difference(method: Method) -> str:
    """How it departs from the terms of a search."""
    notes = [] if method.has_formula else ["gives no formula, and so is never correct"]
    if method.name in ("forest", "boosting"):
        notes.append("counts each tree as an evaluation")
    else:
        notes.append("is fitted in one call, which no budget can cut short")
    return "; ".join(notes)
