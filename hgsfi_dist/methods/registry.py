"""The methods by name: ours, the peers, and a researcher's own by its import path."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from types import ModuleType

from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.protocol import Method

# Each is a module of this package that defines METHOD and imports nothing heavy.
BUILT_IN = ("hgsfi", "miso", "frontier", "operon", "gplearn")
DEFAULT_METHOD = "frontier"


def find_method(name: str) -> Method:
    method = getattr(_module_of(name), "METHOD", None)
    if not isinstance(method, Method):
        raise InputError(f"module {name} is not a method: it must define METHOD = Method(...)")
    # The stored name must lead back to the module when a run is resumed or replayed.
    return replace(method, name=name)


def differences(names: Iterable[str]) -> list[str]:
    """One line for each of these methods that departs from the common budget, primitives or stopping."""
    notes = {name: getattr(_module_of(name), "DIFFERENCES", None) for name in names}
    return [f"{name}: {note}" for name, note in notes.items() if note]


def _module_of(name: str) -> ModuleType:
    if name in BUILT_IN:
        return import_module(f"hgsfi_dist.methods.{name}")
    if not isinstance(name, str) or not all(part.isidentifier() for part in name.split(".")):
        raise _unknown(name)
    # `python -m` and Ray's workers look in the working directory; the console script would not.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return import_module(name)
    except ImportError as error:
        if f"{name}.".startswith(f"{error.name}."):
            raise _unknown(name) from None
        raise InputError(f"method {name} cannot be imported: {error}") from error


def _unknown(name: object) -> InputError:
    hint = get_close_matches(str(name), BUILT_IN, 1) or [*BUILT_IN, "or your own module's import path"]
    return InputError(f"unknown method {name!r}; try {', '.join(hint)}")
