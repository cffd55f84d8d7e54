"""`hgsfi status FOLDER`: how far a running or stopped batch has come."""

from hgsfi_dist.errors import InputError
from hgsfi_dist.planning.options import as_path
from hgsfi_dist.text import printable

_USAGE = "hgsfi status FOLDER..."


def main(arguments: list[str]) -> int:
    if arguments in (["-h"], ["--help"]):
        print(f"Shows a running or stopped batch, and changes nothing in its folder.\nUsage: {_USAGE}")
        return 0
    if not arguments:
        raise InputError(f"expected {_USAGE}")

    from hgsfi_dist.running.status import Status

    statuses = [Status(as_path(folder)) for folder in arguments]
    print("\n\n".join("\n".join(map(printable, status.lines())) for status in statuses))
    return 0
