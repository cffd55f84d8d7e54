"""Words for people. Importing this is quick, so that an error message need not wait for pandas."""

import json
from typing import Any


def printable(text: object) -> str:
    """Text on one line, with nothing in it that a terminal would obey."""
    return "".join(mark if mark.isprintable() else " " for mark in str(text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def spelled(value: Any) -> str:
    """A setting's value as the command line takes it."""
    if isinstance(value, list | tuple):
        return f"[{','.join(value)}]"
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
