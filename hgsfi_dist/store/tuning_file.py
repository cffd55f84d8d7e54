"""tuning.json: what a tuning found. Importing this is quick."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from hgsfi_dist.store.manifest import Manifest

TUNING_FILE = "tuning.json"


def read_tuning(folder: Path, manifest: Manifest) -> dict[str, Any] | None:
    """None unless the folder's last command is a tuning that has ended."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        record: dict[str, Any] = json.loads((folder / TUNING_FILE).read_bytes())
        return record if record["command"] == manifest.commands[-1]["command"] else None
    return None
