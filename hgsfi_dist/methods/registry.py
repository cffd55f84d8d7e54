"""The methods by name."""

from difflib import get_close_matches
from importlib import import_module

from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.protocol import Method

# Each is a module of this package that defines METHOD and imports nothing heavy.
BUILT_IN = ("hgsfi", "miso", "frontier", "operon", "gplearn")


def find_method(name: str) -> Method:
    if name not in BUILT_IN:
        hint = get_close_matches(name, BUILT_IN, 1) or BUILT_IN
        raise InputError(f"unknown method {name!r}; try {', '.join(hint)}")
    method: Method = import_module(f"hgsfi_dist.methods.{name}").METHOD
    return method
