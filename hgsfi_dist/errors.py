"""The error that users can fix themselves."""


class InputError(ValueError):
    """Bad input. The message is one line that names the cause; the command prints it with no traceback."""
