"""The methods by name: ours, the peers, the baselines, and a module or a regressor by its import path."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.protocol import Method
from hgsfi_dist.methods.regressors import BASELINES, RegressorMethod, difference, imported_method

# Each is a module of this package that defines METHOD and imports nothing heavy.
SEARCHES = ("hgsfi", "miso", "frontier", "operon", "gplearn")
BUILT_IN = (*SEARCHES, *BASELINES)
DEFAULT_METHOD = "frontier"


def find_method(name: str) -> Method:
    if name in tuple(BASELINES):
        return BASELINES[name]
    found = _named(name)
    if isinstance(found, type):
        return imported_method(name, found)
    if not isinstance(method := getattr(found, "METHOD", None), Method):
        raise InputError(
            f"{name} is not a method: a module must define METHOD = Method(...), and a regressor is named by its class"
        )
    # The stored name must lead back to the module when a run is resumed or replayed.
    return replace(method, name=name)


def differences(names: Iterable[str]) -> list[str]:
    """One line for each of these methods that departs from the common budget, primitives or stopping."""
    notes = {
        method.name: difference(method)
        if isinstance(method, RegressorMethod)
        else getattr(_named(method.name), "DIFFERENCES", None)
        for method in map(find_method, names)
    }
    return [f"{name}: {note}" for name, note in notes.items() if note]


def _named(name: str) -> Any:
    """A module, or something that a module holds."""
    if name in SEARCHES:
        return import_module(f"hgsfi_dist.methods.{name}")
    if not isinstance(name, str) or not all(part.isidentifier() for part in name.split(".")):
        raise _unknown(name)
    # `python -m` and Ray's workers look in the working directory; the console script would not.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    parent, _, last = name.rpartition(".")
    if module := _module(name, name):
        return module
    if not (parent and (module := _module(parent, name))):
        raise _unknown(name)
    if not hasattr(module, last):
        hint = "".join(f"; did you mean {near}?" for near in get_close_matches(last, dir(module), 1))
        raise InputError(f"unknown method {name!r}: {parent} has no {last}{hint}")
    return getattr(module, last)


def _module(path: str, method: str) -> ModuleType | None:
    """None if there is no such module."""
    try:
        return import_module(path)
    except ImportError as error:
        if f"{path}.".startswith(f"{error.name}."):
            return None
        raise InputError(f"method {method} cannot be imported: {error}") from error


def _unknown(name: object) -> InputError:
    hint = get_close_matches(str(name), BUILT_IN, 1) or [
        *BUILT_IN,
        "or the import path of your own module or of a regressor",
    ]
    return InputError(f"unknown method {name!r}; try {', '.join(hint)}")
