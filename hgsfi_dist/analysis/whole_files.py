"""A report's files are written whole or not at all, so a full disk leaves the earlier one as it was."""

import secrets
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    # The draft has a name of its own, since a report may be written while its batch holds the folder.
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(4)}.unfinished")
    try:
        draft.write_bytes(content)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
