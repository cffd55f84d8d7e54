"""A method's settings: each declared once, with its key, default, meaning and allowed values."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, NamedTuple, Self, TypeVar, cast, get_args, get_origin

from hgsfi_dist.errors import InputError

T = TypeVar("T")

TABLE_SECONDS = 30.0  # the default time limit on a user's table, for the command and the estimator alike
KNOWLEDGE = ("units", "template", "constraints", "functions")  # settings that a method must honour, or refuse


class Rule(NamedTuple):
    key: str  # as typed on the command line
    meaning: str
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()
    by_column: bool = False  # given as a mapping, and kept as sorted `column: text` entries


class Spec(NamedTuple):
    column: str  # the field's name, and its column in runs/
    kind: type  # bool, int, float, str, or tuple (of strings)
    optional: bool
    default: Any
    rule: Rule

    def checked(self, value: Any) -> Any:
        """The value in its canonical type, so that equal settings have one identity."""
        if value is None and self.optional:
            return None
        if self.kind is tuple:
            return self._texts(value)
        if self.kind is str:
            return self._text(value)
        if self.kind is bool:
            if value not in (True, False):
                raise self._refusal("true or false", value)
            return bool(value)
        return self._number(value)

    def _texts(self, value: Any) -> tuple[str, ...]:
        if self.rule.by_column and isinstance(value, Mapping):
            value = sorted(f"{column}: {text}" for column, text in value.items())
        if not isinstance(value, list | tuple):
            raise self._refusal("a mapping by column" if self.rule.by_column else "a list", value)
        texts = tuple(map(self._text, value))
        if not self.rule.choices:
            return texts
        if not texts:
            raise InputError(f"{self.rule.key} must name at least one of {' '.join(self.rule.choices)}")
        # Among fixed choices, order and repeats mean nothing, so they must not make another setting.
        return tuple(choice for choice in self.rule.choices if choice in texts)

    def _text(self, value: Any) -> str:
        if self.rule.choices and value not in self.rule.choices:
            raise self._refusal(f"one of {' '.join(self.rule.choices)}", value)
        if not isinstance(value, str):
            raise self._refusal("text", value)
        return value

    def _number(self, value: Any) -> Any:
        low, high = self.rule.low, self.rule.high
        if isinstance(value, bool) or not isinstance(value, Real) or not -1e308 < cast(float, value) < 1e308:
            raise self._refusal("a finite number", value)
        if self.kind is int and not (isinstance(value, Integral) or float(value).is_integer()):
            raise self._refusal("a whole number", value)
        if not low <= float(value) <= high:
            raise self._refusal(f"at least {low:g}" if high == math.inf else f"{low:g} to {high:g}", value)
        return self.kind(value)

    def _refusal(self, wanted: str, value: Any) -> InputError:
        return InputError(f"{self.rule.key} must be {wanted}, not {value!r}")


def setting(
    default: T, key: str, meaning: str, low: float = -math.inf, high: float = math.inf, choices: tuple[str, ...] = ()
) -> T:
    return field(default=default, metadata={"rule": Rule(key, meaning, low, high, choices)})


def setting_by_column(key: str, meaning: str) -> tuple[str, ...]:
    return field(default=(), metadata={"rule": Rule(key, meaning, by_column=True)})


@dataclass(frozen=True)
class Settings:
    """Subclasses are frozen dataclasses whose fields all come from `setting`."""

    def __post_init__(self) -> None:
        for spec in self.specs().values():
            object.__setattr__(self, spec.column, spec.checked(getattr(self, spec.column)))

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        """Every setting, by key."""
        specs = {}
        for entry in fields(cls):
            kinds = get_args(entry.type) if isinstance(entry.type, UnionType) else (entry.type,)
            rule = entry.metadata["rule"]
            kind = get_origin(kinds[0]) or kinds[0]
            specs[rule.key] = Spec(entry.name, kind, NoneType in kinds, entry.default, rule)
        return specs

    @classmethod
    def from_keys(cls, values: Mapping[str, Any]) -> Self:
        specs = cls.specs()
        for key in sorted(values.keys() - specs.keys()):
            hint = "".join(f"; did you mean {near}?" for near in get_close_matches(key, specs, 1))
            raise InputError(f"unknown setting {key}{hint}")
        return cls(**{specs[key].column: value for key, value in values.items()})

    def value_of(self, key: str) -> Any:
        return getattr(self, self.specs()[key].column)

    def idle_keys(self) -> Collection[str]:
        """The settings that have no effect, given the values of the others."""
        return ()

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults, by key. A setting added later leaves this as it was."""
        values = {key: (getattr(self, spec.column), spec.default) for key, spec in self.specs().items()}
        return {key: value for key, (value, default) in values.items() if value != default}


@dataclass(frozen=True)
class Budget(Settings):
    max_seconds: float | None = setting(None, "budget.seconds", "Wall time for one run's search", low=1e-3)
    max_evaluations: int | None = setting(None, "budget.evaluations", "Models scored in one run", 1, 1e18)
