"""Words for people. Importing this is quick, so that an error message need not wait for pandas."""


def printable(text: object) -> str:
    """Text on one line, with nothing in it that a terminal would obey."""
    return "".join(mark if mark.isprintable() else " " for mark in str(text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
