"""The model: a formula, its constants and their covariance, its noise and its columns."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count, islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hgsfi_dist.data.columns import Column
from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.groups import BLANK
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.calls import Functions, abridged, parts_of, read_functions, written_by_name
from hgsfi_dist.expression.export import to_latex, to_sympy
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.expression.printing import spell, spell_number
from hgsfi_dist.expression.programs import Lookup, to_c, to_python
from hgsfi_dist.expression.tree import FIXED, Floats, Ints, Tree, constants_of, nest, with_constants
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.fitting.group_constants import GroupConstants, fed
from hgsfi_dist.fitting.intervals import half_widths, is_well_conditioned, variances_by_rows
from hgsfi_dist.fitting.noise import Known, Noise, Residuals, restored
from hgsfi_dist.fitting.rounding import digits_needed, probes_of

_SHORT = 6  # digits
_ROWS_FOR_KERNELS = 2048  # below this, NumPy is as fast, and nothing need be loaded


class Constant(NamedTuple):
    """A row of the table of constants."""

    name: str  # a held constant goes by its number
    value: float
    standard_error: float  # NaN if it is held
    status: str  # "fitted", "tied" (fitted once for several places), "undetermined", "held", or "unknown" if unsaved
    unit: str | None = None
    group: str | None = None  # a constant that differs has a line for each group, after a "typical" one


@dataclass(frozen=True, eq=False)
class Model:
    tree: Tree  # with its fitted constants numbered; the others are held
    columns: tuple[Column, ...]
    constant_names: tuple[str, ...]
    covariance: Floats  # infinite for a constant that the data cannot determine; NaN if no rows are left to tell
    noise: Noise | None = None  # None where the release that stored it kept none
    wild_rows: tuple[int, ...] = ()  # positions of the training rows that the fit set aside
    description_length: float | None = None
    degrees_of_freedom: float = math.nan  # observations kept, less the constants that they determine
    typical_precision: float = 1.0  # of a row, under weights or known σ: one over their mean variance
    fitted_inputs: Floats | None = None  # all or some training rows; rounding is judged on them
    groups: GroupConstants | None = None  # the tree then has the typical constants
    functions: Functions = ()  # the user's own
    units: tuple[str | None, ...] = ()  # of the constants, if the columns' are known
    contradiction: str | None = None  # what the rows say against the constraints

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def used(self) -> list[int]:
        """Positions of the inputs that the formula reads."""
        return sorted(set(self.tree["slot"][self.tree["op"] == Op.VARIABLE].tolist()))

    @property
    def varying(self) -> Ints:
        """The slots of the constants that differ by group."""
        return self.groups.varying if self.groups else np.empty(0, np.int64)

    @cached_property
    def fed_tree(self) -> Tree:
        """With those constants as further inputs."""
        return fed(self.tree, self.varying, len(self.columns))

    def symbols(self, labels: Sequence[str] = ()) -> list[str]:
        """Of the variables of `fed_tree`."""
        return [*(labels or self.names), *(self.constant_names[slot] for slot in self.varying)]

    @property
    def formula(self) -> str:
        """With the constants written in, at full precision. Those that differ by group go by their names."""
        return spell(self.fed_tree, self.symbols())

    @property
    def form(self) -> str:
        """With each fitted constant by its name, so a tied one appears several times, and a held one as a number."""
        return spell(self.tree, self.names, constants=self.constant_names)

    @property
    def named(self) -> str:
        """The same, with the held constants and the user's functions as `display` has them."""
        write = partial(spell, digits=self.digits, constants=self.constant_names)
        return written_by_name(self.tree, self.functions, self.names, write)

    @property
    def display(self) -> str:
        """With short constants, which give the same predictions within the noise, and the user's functions by name."""
        return written_by_name(self.fed_tree, self.functions, self.symbols(), partial(spell, digits=self.digits))

    @cached_property
    def probes(self) -> Floats | None:
        return None if self.fitted_inputs is None else probes_of(self.fitted_inputs)

    @cached_property
    def digits(self) -> dict[float, int]:
        """That each constant needs, by its value. Without rows to judge by, none is rounded."""
        if self.probes is None:
            return {}
        spreads = self.spreads(self.predict(self.probes)) if self.noise and self.degrees_of_freedom > 0 else 0.0
        needed = digits_needed(self.tree, self.probes, spreads, self._observations)
        # A short number that was not fitted, such as 273.15, is known to its last digit.
        held = self.tree["value"][(self.tree["op"] == Op.CONSTANT) & (self.tree["slot"] == FIXED)].tolist()
        return needed | {value: _SHORT for value in held if self.noise and float(f"{value:.{_SHORT}g}") == value}

    @property
    def _observations(self) -> float:
        return max(1.0, self.degrees_of_freedom + len(self.constant_names))

    @property
    def constants_table(self) -> list[Constant]:
        """The fitted constants in order, then the numbers that are held."""
        shown = [part for part in parts_of(abridged(nest(self.tree), self.functions)) if part.op == Op.CONSTANT]
        uses = Counter(part.slot for part in shown)
        table, units = [], self.units or [None] * len(self.constant_names)
        fitted = zip(self.constant_names, self.constants.tolist(), self.standard_errors.tolist(), units, strict=True)
        for slot, (name, value, error, unit) in enumerate(fitted):
            status = "undetermined" if error == math.inf else "tied" if uses[slot] > 1 else "fitted"
            table.append(Constant(name, value, error, "typical" if slot in self.varying else status, unit))
            if self.groups and slot in self.varying:
                values, errors = self.groups.values[:, slot].tolist(), self.groups.covariances[:, slot, slot] ** 0.5
                own = zip(self.groups.labels, values, errors.tolist(), strict=False)
                table += [Constant(name, value, error, "by group", unit, label) for label, value, error in own]
        held = dict.fromkeys(part.value for part in shown if part.slot == FIXED)
        status = "held" if self.noise else "unknown"
        return table + [Constant(spell_number(value, self.digits), value, math.nan, status) for value in held]

    @property
    def constants(self) -> Floats:
        return constants_of(self.tree)

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    def groups_of(self, data: Dataset) -> Ints | None:
        """For `predict`: each row's place among the fitted groups, or `BLANK`."""
        if self.groups is None or data.groups is None:
            return None
        return self.groups.places_of(data.heading.group_labels, data.groups)

    def _fed_inputs(self, inputs: Floats, groups: Ints | None) -> Floats:
        if self.groups is None or not len(self.varying):
            return inputs
        own = self.groups.values[:, self.varying][np.full(len(inputs), BLANK) if groups is None else groups]
        return np.hstack([inputs, own])

    def predict(self, inputs: Floats, groups: Ints | None = None) -> Floats:
        """Without the rows' groups, or where one is `BLANK`, the constants are the typical ones."""
        tree, inputs = (self.tree, inputs) if groups is None else (self.fed_tree, self._fed_inputs(inputs, groups))
        if len(inputs) < _ROWS_FOR_KERNELS:
            return values_of(tree, inputs)
        from hgsfi_dist.kernels.predict import predict

        return predict(tree, inputs)

    @np.errstate(all="ignore")
    def predict_interval(
        self, inputs: Floats, level: float = 0.95, precisions: Floats | None = None, groups: Ints | None = None
    ) -> tuple[Floats, Floats]:
        """Holds a new observation with this probability. `precisions` are the new rows' weights or 1/σ², if known."""
        predicted = self.predict(inputs, groups)
        noise, spreads = self._known_noise, self.spreads(predicted, precisions)
        freedom = math.inf if isinstance(noise, Known) else self.degrees_of_freedom
        variances = self.curve_variances(inputs, groups)
        widths = half_widths(noise, spreads, variances, freedom, level)
        if self.groups and len(self.varying):  # only the groups tell how far a new one may lie
            wider = half_widths(noise, spreads, variances, min(freedom, len(self.groups.labels) - 1), level)
            widths = wider if groups is None else np.where(groups == BLANK, wider, widths)
        return predicted - widths, predicted + widths

    def extrapolates(self, inputs: Floats) -> NDArray[np.bool_]:
        """Marks the rows in which an input of the formula lies outside the range that was fitted."""
        low, high = (np.array([getattr(self.columns[i], end) for i in self.used]) for end in ("low", "high"))
        return np.asarray(((inputs[:, self.used] < low) | (inputs[:, self.used] > high)).any(axis=1))

    def spreads(self, predicted: Floats, precisions: Floats | None = None) -> Floats:
        """Of the noise around these predictions, in the target's units."""
        spreads = self._known_noise.spreads(Residuals(predicted, predicted, predicted, predicted, 0.0))
        return np.full(len(predicted), spreads / np.sqrt(self.typical_precision if precisions is None else precisions))

    @np.errstate(all="ignore")
    def curve_variances(self, inputs: Floats, groups: Ints | None = None) -> Floats:
        """Of the predictions, from the uncertainty of the constants alone."""
        if not (self.constant_names and len(inputs)):
            return np.zeros(len(inputs))
        from hgsfi_dist.kernels.predict import jacobian

        if self.groups and len(self.varying):
            slopes = jacobian(fed(self.tree, self.varying, len(self.columns), True), self._fed_inputs(inputs, groups))
            places = np.full(len(inputs), BLANK) if groups is None else groups
            by_slot = (
                slopes[:, at] * (slopes * self.groups.covariances[places, at]).sum(axis=1)
                for at in range(slopes.shape[1])
            )
            return np.asarray(sum(by_slot)).clip(0)
        slopes = jacobian(self.tree, inputs)
        if self.probes is None or is_well_conditioned(self.covariance):
            variances: Floats = np.einsum("ij,ij->i", slopes @ self.covariance, slopes).clip(0)
            return variances
        roots = math.sqrt(self._observations / len(self.probes)) / self.spreads(self.predict(self.probes))
        return variances_by_rows(slopes, jacobian(self.tree, self.probes) * roots[:, None])

    @property
    def _known_noise(self) -> Noise:
        if self.noise is None:
            raise InputError("this model was saved without its noise, so it has no intervals; fit it again")
        return self.noise

    def sympy(self, labels: Sequence[str] = ()) -> Any:
        return to_sympy(self.fed_tree, self.symbols(labels))

    def latex(self, digits: int | None = None, labels: Sequence[str] = ()) -> str:
        """Rounded as `display` is. `digits` asks for more; a constant never gets fewer than it needs."""
        needed = {value: max(count, digits or 0) for value, count in self.digits.items()}
        return to_latex(self.fed_tree, self.symbols(labels), needed, self.functions)

    def to_python(self) -> str:
        return to_python(self.fed_tree, self.symbols(), self.functions, self._lookup)

    def to_c(self) -> str:
        return to_c(self.fed_tree, self.symbols(), self.functions, self._lookup)

    @property
    def _lookup(self) -> Lookup | None:
        if self.groups is None or not len(self.varying):
            return None
        return Lookup(self.groups.column, self.groups.labels, self.groups.values[:-1, self.varying].tolist())

    def record(self) -> dict[str, Any]:
        """Its columns of runs/. A pickle holds the same, so that it outlives this class."""
        errors = self.standard_errors
        return {
            "formula": self.formula,
            "form": self.form,
            "constant_names": self.constant_names,
            "constants": tuple(self.constants.tolist()),
            "standard_errors": tuple(errors.tolist()),
            "undetermined": tuple(np.flatnonzero(np.isinf(errors)).tolist()),
            "covariance": tuple(self.covariance.ravel().tolist()),
            "noise_model": self.noise and self.noise.name,
            "noise_parameters": self.noise and json.dumps(self.noise.record()),
            "wild_rows": self.wild_rows,
            "description_length": self.description_length,
            "degrees_of_freedom": self.degrees_of_freedom,
            "typical_precision": self.typical_precision,
            "group_constants": self.groups and json.dumps(self.groups.record()),
            "definitions": tuple(function.definition for function in self.functions) or None,
            "constant_units": tuple(unit or "" for unit in self.units) or None,
            "contradiction": self.contradiction,
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any], columns: tuple[Column, ...], inputs: Floats | None = None) -> Self:
        """The first release stored only the formula, so all its constants come back as held."""
        names = [column.name for column in columns]
        if not isinstance(record.get("form"), str):
            return cls(parse(record["formula"], names), columns, (), np.empty((0, 0)), fitted_inputs=inputs)
        constant_names, length = tuple(record["constant_names"]), record["description_length"]
        return cls(
            with_constants(parse(record["form"], names, constant_names), np.array(record["constants"], float)),
            columns,
            constant_names,
            np.array(record["covariance"], float).reshape(2 * [len(constant_names)]),
            restored(record["noise_model"], json.loads(record["noise_parameters"])),
            tuple(map(int, record["wild_rows"])),
            None if length is None else float(length),
            float(record["degrees_of_freedom"]),
            float(record["typical_precision"]),
            inputs,
            GroupConstants.from_record(json.loads(groups)) if (groups := _text(record, "group_constants")) else None,
            read_functions(_texts(record, "definitions")),
            tuple(unit or None for unit in _texts(record, "constant_units")),
            _text(record, "contradiction"),
        )


def _text(record: Mapping[str, Any], key: str) -> str | None:
    return value if isinstance(value := record.get(key), str) else None


def _texts(record: Mapping[str, Any], key: str) -> tuple[str, ...]:
    return tuple(value) if np.ndim(value := record.get(key, ())) else ()


def fresh_names(how_many: int, taken: Sequence[str]) -> tuple[str, ...]:
    return tuple(islice((name for number in count(1) if (name := f"c{number}") not in taken), how_many))
