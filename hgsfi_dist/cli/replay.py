"""`hgsfi replay FOLDER RUN_ID`: run a stored run again, and say whether it gives the same result."""

from hgsfi_dist.errors import InputError
from hgsfi_dist.text import printable

_USAGE = "hgsfi replay FOLDER RUN_ID, with a run_id from the folder's runs/"
_COMPARED = ("formula", "generations", "evaluations", "r2", "test_value")


def main(arguments: list[str]) -> int:
    if arguments in (["-h"], ["--help"]):
        print(f"Runs a stored run again, in this process and from its folder alone.\nUsage: {_USAGE}")
        return 0
    if len(arguments) != 2:
        raise InputError(f"expected {_USAGE}")

    from hgsfi_dist.batch.replay import replay

    result, stored = replay(arguments[0], arguments[1])
    print(printable(f"Run {stored['run']} of {stored['method']} on {stored['problem']}, seed {stored['seed']}"))
    again = {column: getattr(result.row, column) for column in _COMPARED}
    for column, value in again.items():
        difference = "" if value == stored[column] else f" (stored: {stored[column]})"
        print(printable(f"  {column}: {value}{difference}"))
    same = all(value == stored[column] for column, value in again.items())
    print("Identical to the stored run." if same else "This differs from the stored run.")
    return 0 if same else 1
