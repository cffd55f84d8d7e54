"""The fit of one formula. A constant that differs by group has one entry for each, named as in `Vm[treated]`."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from hgsfi_dist.data.names import listed
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.tree import FIXED, Floats, Ints
from hgsfi_dist.fitting.estimate import Estimate
from hgsfi_dist.fitting.formula import Reading
from hgsfi_dist.fitting.model import Model
from hgsfi_dist.fitting.noise import Noise
from hgsfi_dist.fitting.problem import rows_by_group
from hgsfi_dist.formula_fits.source import Frame, Source

if TYPE_CHECKING:
    import pandas as pd

MAX_PROFILED = 100  # each group's profile refits all groups
MAX_COVARIANCE = 5000
_MOST_PROFILING = 4e6  # constants reported, times rows, times the square of the constants in the formula


@dataclass(frozen=True, eq=False, repr=False)
class FormulaFit:
    reading: Reading
    source: Source
    estimate: Estimate

    def __repr__(self) -> str:
        return f"FormulaFit({self.formula!r}, converged={self.converged})"

    @cached_property
    def places(self) -> dict[str, tuple[int, int]]:
        """Each constant's group and slot, by name."""
        places: dict[str, tuple[int, int]] = {}
        for slot, (name, varies) in enumerate(zip(self.reading.constants, self.estimate.problem.varying, strict=True)):
            names = [f"{name}[{label}]" for label in self.source.labels] if varies else [name]
            places |= {name: (group, slot) for group, name in enumerate(names)}
        return places

    def _named(self, values: Any) -> dict[str, Any]:
        return {name: values[place].item() for name, place in self.places.items()}

    @cached_property
    def constants(self) -> dict[str, float]:
        return self._named(self.estimate.values)

    @cached_property
    def standard_errors(self) -> dict[str, float]:
        """Infinite for an undetermined constant, 0 for a held one, and NaN if no rows are left over."""
        return self._named(self.estimate.errors)

    @property
    def undetermined(self) -> tuple[str, ...]:
        """The constants that the data cannot determine: other values fit just as well."""
        return tuple(name for name, error in self.standard_errors.items() if error == math.inf)

    @property
    def at_bounds(self) -> tuple[str, ...]:
        """The constants that a bound has stopped."""
        bounds = self.estimate.problem.bounds
        stopped = self._named(bounds.reached_by(self.estimate.values) & ~bounds.held)
        return tuple(name for name in stopped if stopped[name])

    @property
    def converged(self) -> bool:
        return self.estimate.solution.descent.converged

    @property
    def stop_reason(self) -> str:
        return self.estimate.solution.descent.ending.value

    @property
    def iterations(self) -> int:
        return self.estimate.solution.descent.iterations

    @property
    def searched(self) -> bool:
        """Whether the constants come from a search for starting values, not from `start`."""
        return self.estimate.solution.searched

    @property
    def residual_sum_of_squares(self) -> float:
        """Weighted, if the rows are: with `sigma` it is χ². Rows that were set aside do not count."""
        return self.estimate.squared

    @property
    def degrees_of_freedom(self) -> int:
        return self.estimate.degrees_of_freedom

    @property
    def noise(self) -> Noise:
        return self.estimate.noise

    @property
    def outliers(self) -> Ints:
        """Positions of the rows that `loss="auto"` set aside."""
        return np.flatnonzero(self.estimate.scatter.wild)

    @property
    def residuals(self) -> Floats:
        """Observed less predicted."""
        return self.source.data.target - self.estimate.residuals.predicted

    @property
    def standardised_residuals(self) -> Floats:
        """In multiples of each row's spread."""
        at = self.estimate.residuals
        return at.values / self.noise.spreads(at)

    @property
    def log_likelihood(self) -> float:
        return self.estimate.log_likelihood

    @property
    def aic(self) -> float:
        """From the whole likelihood, with the noise's spread as one more parameter unless it is known."""
        return 2 * (self.estimate.n_parameters - self.log_likelihood)

    @property
    def aicc(self) -> float:
        """Corrected for few rows."""
        count = self.estimate.n_parameters
        spare = len(self.source.data) - count - 1
        return self.aic + 2 * count * (count + 1) / spare if spare > 0 else math.inf

    @property
    def bic(self) -> float:
        return self.estimate.n_parameters * math.log(len(self.source.data)) - 2 * self.log_likelihood

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each constant: name, value, standard_error, and group where there are groups."""
        import pandas as pd

        groups, slots = np.array(list(self.places.values())).T
        values, errors = self.estimate.values[groups, slots], self.estimate.errors[groups, slots]
        table = pd.DataFrame(
            {"name": np.array(self.reading.constants)[slots], "value": values, "standard_error": errors}
        )
        if self.source.labels:
            table["group"] = np.where(self.estimate.problem.varying[slots], np.array(self.source.labels)[groups], "")
        return table

    @cached_property
    def covariance(self) -> "pd.DataFrame":
        import pandas as pd

        if len(names := list(self.places)) > MAX_COVARIANCE:
            raise InputError(f"the covariance is given for up to {MAX_COVARIANCE:,} constants, not {len(names):,}")
        return pd.DataFrame(self.estimate.covariance.among(*np.array(list(self.places.values())).T), names, names)

    @property
    def correlations(self) -> "pd.DataFrame":
        errors = np.array(list(self.standard_errors.values()))
        return self.covariance / errors / errors[:, None]

    def confidence_intervals(
        self, level: float = 0.95, names: Iterable[str] | None = None, *, profile: bool = True
    ) -> dict[str, tuple[float, float]]:
        """By name, from the profile of the likelihood, or else from the standard errors. A limit may be infinite."""
        if not (isinstance(level, Real) and 0 < level < 1):
            raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level!r}")
        wanted = list(self.places if names is None else [names] if isinstance(names, str) else names)
        for name in set(wanted).difference(self.places):
            raise InputError(f"there is no constant {name!r}; the constants are {listed(list(self.places))}")
        profiled = profile & (~self.estimate.problem.varying | (len(wanted) <= MAX_PROFILED))
        return {name: self.estimate.interval(*(at := self.places[name]), level, profiled[at[1]]) for name in wanted}

    @property
    def reports_profiles(self) -> bool:
        """Whether a summary has the time for them."""
        work = len(self.places) * len(self.source.data) * len(self.reading.constants) ** 2
        return len(self.places) <= MAX_PROFILED and work <= _MOST_PROFILING

    @cached_property
    def reported_intervals(self) -> dict[str, tuple[float, float]]:
        return self.confidence_intervals(profile=self.reports_profiles)

    @cached_property
    def models(self) -> dict[str, Model]:
        """By the group's label."""
        return {
            label: self.estimate.model(group, self.reading.constants) for group, label in enumerate(self.source.labels)
        }

    @cached_property
    def model(self) -> Model:
        if self._varies:
            raise InputError("each group has its own model; see `models`")
        return self.estimate.model(0, self.reading.constants)

    @property
    def _varies(self) -> bool:
        return bool(self.estimate.problem.varying.any())

    @property
    def formula(self) -> str:
        """With the fitted values written in, at full precision. A constant that differs by group keeps its name."""
        problem, constants = self.estimate.problem, self.reading.constants
        if not self._varies:
            return spell(problem.form.at(self.estimate.solution.descent.constants[0]), self.reading.inputs)
        tree = self.reading.form.at(self.estimate.values[0])
        tree["slot"][self.reading.form.places[~problem.varying[self.reading.form.slots]]] = FIXED
        return spell(tree, self.reading.inputs, constants=constants)

    def predict(self, frame: Any) -> Floats:
        table = Frame(frame)
        inputs = table.inputs(self.reading.inputs)
        predicted = np.empty(len(inputs))
        for model, rows in self._models_for(table, len(inputs)):
            predicted[rows] = model.predict(inputs[rows])
        return predicted

    def predict_interval(self, frame: Any, level: float = 0.95) -> tuple[Floats, Floats]:
        """Holds a new observation with this probability. The frame's weights or σ are used if it has that column."""
        table, weights = Frame(frame), self.source.weights
        inputs, precisions = table.inputs(self.reading.inputs), None
        if weights in table.columns:
            precisions = table.precisions(table.find(weights, "predict"), self.source.data.known_errors, len(inputs))
        return self._intervals(self._models_for(table, len(inputs)), inputs, level, precisions)

    def fitted_intervals(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """`predict_interval` for the rows that were fitted."""
        data = self.source.data
        return self._intervals(
            self._split(self.source.labels, self.estimate.problem.groups), data.inputs, level, data.weights
        )

    def _intervals(
        self, parts: Iterable[tuple[Model, Any]], inputs: Floats, level: float, precisions: Floats | None
    ) -> tuple[Floats, Floats]:
        low, high = np.empty((2, len(inputs)))
        for model, rows in parts:
            low[rows], high[rows] = model.predict_interval(
                inputs[rows], level, None if precisions is None else precisions[rows]
            )
        return low, high

    def _models_for(self, table: Frame, n_rows: int) -> Iterator[tuple[Model, Any]]:
        if not self._varies:
            return self._split((), np.empty(0, np.int64))
        labels, groups = table.groups(table.find(self.source.group, "predict"), n_rows)
        for label in set(labels).difference(self.models):
            raise InputError(f"no group {label!r} was fitted; the groups are {listed(self.source.labels)}")
        return self._split(labels, groups)

    def _split(self, labels: tuple[str, ...], groups: Ints) -> Iterator[tuple[Model, Any]]:
        """Each model with its rows."""
        if not self._varies:
            return iter([(self.model, slice(None))])
        return zip(map(self.models.__getitem__, labels), rows_by_group(groups, len(labels)), strict=False)

    def summary(self) -> str:
        """What `hgsfi fit` prints of the fit."""
        from hgsfi_dist.formula_fits.wording import as_text, fit_parts

        return as_text(fit_parts(self))
