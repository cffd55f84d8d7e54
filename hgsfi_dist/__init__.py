"""Symbolic regression: find the formula behind a table, once or thousands of times."""

from importlib import import_module
from typing import TYPE_CHECKING

from hgsfi_dist.errors import InputError

__all__ = [
    "FormulaComparison",
    "FormulaFit",
    "InputError",
    "Interval",
    "Report",
    "SymbolicRegressor",
    "fit_formula",
    "load_model",
    "load_results",
    "read_table",
    "run_batch",
]

if TYPE_CHECKING:
    from hgsfi_dist.analysis.page.notebook import Report
    from hgsfi_dist.data.reading.frame import read_table
    from hgsfi_dist.estimator import SymbolicRegressor
    from hgsfi_dist.formula_fits.calling import fit_formula
    from hgsfi_dist.formula_fits.comparison import FormulaComparison
    from hgsfi_dist.formula_fits.result import FormulaFit
    from hgsfi_dist.loading import load_results
    from hgsfi_dist.running.calling import run_batch
    from hgsfi_dist.stored_model import load_model
    from hgsfi_dist.tuning.options import Interval
else:
    # Each is imported at its first use, because scikit-learn, Numba and pandas are slow to import.
    _HOMES = {
        "Report": "analysis.page.notebook",
        "SymbolicRegressor": "estimator",
        "FormulaComparison": "formula_fits.comparison",
        "FormulaFit": "formula_fits.result",
        "fit_formula": "formula_fits.calling",
        "load_model": "stored_model",
        "load_results": "loading",
        "read_table": "data.reading.frame",
        "run_batch": "running.calling",
        "Interval": "tuning.options",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return __all__
