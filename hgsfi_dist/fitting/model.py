"""The model: a formula, its constants and their covariance, its noise and its columns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Any, Self

import numpy as np

from hgsfi_dist.data.columns import Column
from hgsfi_dist.expression.export import to_latex, to_sympy
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.tree import Floats, Tree, constants_of, with_constants
from hgsfi_dist.expression.values import values_of
from hgsfi_dist.fitting.noise import Noise, restored

_ROWS_FOR_KERNELS = 2048  # below this, NumPy is as fast, and nothing need be loaded


@dataclass(frozen=True, eq=False)
class Model:
    tree: Tree  # with its fitted constants numbered; the others are held
    columns: tuple[Column, ...]
    constant_names: tuple[str, ...]
    covariance: Floats  # infinite for a constant that the data cannot determine; NaN if no rows are left to tell
    noise: Noise | None = None  # None where the release that stored it kept none
    wild_rows: tuple[int, ...] = ()  # positions of the training rows that the fit set aside
    description_length: float | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def formula(self) -> str:
        """With the constants written in, at full precision."""
        return spell(self.tree, self.names)

    @property
    def form(self) -> str:
        """With each fitted constant by its name, so a tied one appears several times, and a held one as a number."""
        return spell(self.tree, self.names, constants=self.constant_names)

    @property
    def constants(self) -> Floats:
        return constants_of(self.tree)

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    def predict(self, inputs: Floats) -> Floats:
        if len(inputs) < _ROWS_FOR_KERNELS:
            return values_of(self.tree, inputs)
        from hgsfi_dist.kernels.predict import predict

        return predict(self.tree, inputs)

    def sympy(self, labels: Sequence[str] = ()) -> Any:
        return to_sympy(self.tree, labels or self.names)

    def latex(self, digits: int = 6, labels: Sequence[str] = ()) -> str:
        return to_latex(self.tree, labels or self.names, digits)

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
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any], columns: tuple[Column, ...]) -> Self:
        """The first release stored only the formula, so all its constants come back as held."""
        names = [column.name for column in columns]
        if not isinstance(record.get("form"), str):
            return cls(parse(record["formula"], names), columns, (), np.empty((0, 0)))
        constant_names, length = tuple(record["constant_names"]), record["description_length"]
        return cls(
            with_constants(parse(record["form"], names, constant_names), np.array(record["constants"], float)),
            columns,
            constant_names,
            np.array(record["covariance"], float).reshape(2 * [len(constant_names)]),
            restored(record["noise_model"], json.loads(record["noise_parameters"])),
            tuple(map(int, record["wild_rows"])),
            None if length is None else float(length),
        )


def fresh_names(how_many: int, taken: Sequence[str]) -> tuple[str, ...]:
    return tuple(islice((name for number in count(1) if (name := f"c{number}") not in taken), how_many))
